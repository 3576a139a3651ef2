import sys
from pathlib import Path
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client.text import decode


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("mistake", nargs=-1, metavar="")
@click.option("--data", is_flag=True, help="Take out all data that would not be stored today.")
@click.option("--dry-run", is_flag=True, help="Count what holds the secret, and change nothing.")
@click.option("-o", "--output", "file", metavar="FILE", help="Only write a clean export to FILE.")
@json_option
@pass_app
def command(
    app: App, mistake: tuple[str, ...], data: bool, dry_run: bool, file: str | None
) -> None:
    """Take a secret out of all history, by moving to a new store.

    The secret is asked for, or read from standard input, one a line. With --data none is: pages
    lose their text, and locators their values, as new runs do. The old store and its backups are
    deleted. The new one shares no history with any remote or clone.
    """
    if mistake:  # click's own refusal would print it
        raise click.UsageError(
            "A secret does not belong on a command line, where shells and process lists keep it. "
            "Run `qamem purge` alone, and it will ask."
        )
    if data:
        given = ""
    elif sys.stdin.isatty():
        given = click.prompt("Secret", hide_input=True, confirmation_prompt=True, err=True)
    else:
        given = decode(sys.stdin.buffer.read())
    secrets = [line.strip() for line in given.splitlines() if line.strip()]
    path = file and str(Path(file).absolute())
    with output.progress("Purging"):
        result = app.memory.operate("purge", secrets=secrets, data=data, path=path, dryRun=dry_run)
    app.show(result, lambda result: _render(result, None if dry_run else path, data))
    if result["replaced"] and result["remaining"]:
        raise SystemExit(1)


def _render(result: dict[str, Any], path: str | None, data: bool) -> None:
    records = output.count(result["records"], "record")
    found = f"{records} and {output.count(result['messages'], 'commit message')}"
    it = "data" if data else "it"
    if result["replaced"]:
        advice = "" if data else " Treat it as leaked all the same, and change it."
        output.line(f"Took {it} out of {found}.{advice}")
    elif path:
        output.line(f"Wrote {path}, with {it} taken out of {found}. The store still holds it.")
    else:
        output.line(f"{it.capitalize()} is in {found}. Nothing was changed.")
    for url in result["remotes"]:
        output.warn(f"{url} and its clones still hold it. Replace them with a new remote.")
    for file in result["remaining"]:
        output.warn(f"{file} still holds it.")
