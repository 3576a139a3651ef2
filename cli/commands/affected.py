"""`qamem affected`."""

from itertools import groupby

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import Json


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--since", metavar="REF", help="Compare with where this git branch or commit forked.")
@click.option("--list", "listed", is_flag=True, help="Print a file for Playwright's --test-list.")
@json_option
@pass_app
def command(app: App, paths: tuple[str, ...], since: str | None, listed: bool) -> None:
    """Name the tests that a change bears on.

    With no PATH, the change is all that differs from git's HEAD, or from --since. If some file
    cannot be judged, --list names every test.
    """
    given = [app.path(path) for path in paths]
    result = app.memory.call("memory_get_affected", paths=given, since=since, listed=listed)
    if app.json or not listed:
        app.show(result, _render)
        return
    if not result["total"]:
        raise click.ClickException("No test is known, so none can be left out. Run them all.")
    for line in result["testList"]:
        output.line(line)
    if unknown := result["unknown"]:
        output.warn(f"Every test is listed, since these cannot be judged: {', '.join(unknown[:5])}")


def _render(result: Json) -> None:
    for spec, tests in groupby(result["tests"], key=lambda test: test["specPath"]):
        output.line(output.styled(spec, "cyan"))
        for test in tests:
            title = " > ".join([*test["groups"], test["title"]])
            output.line("  ", title, output.styled(f"  {test['reason']}", "dim"))
    if result["unknown"]:
        output.line(output.styled("These cannot be judged, and may bear on any test:", "yellow"))
        for path in result["unknown"]:
            output.line("  ", path)
    if result["changed"]:
        total, files = (
            output.count(result["total"], "test"),
            output.count(result["changed"], "file"),
        )
        least = "At least " if result["unknown"] else ""
        output.line(f"{least}{len(result['tests']):,} of {total}, from {files}.")
    elif result["total"]:
        output.line("Nothing has changed.")
