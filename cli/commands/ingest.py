import os
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app


@click.command()
@click.argument("paths", nargs=-1, required=True)
@json_option
@pass_app
def command(app: App, paths: tuple[str, ...]) -> None:
    """Store the runs in traces, reports, run records or folders of them."""
    # The tests may have run in this environment, and shown its values.
    variables = {name: text for name, text in os.environ.items() if (name + text).isprintable()}
    with output.progress("Reading"):
        result = app.memory.operate("ingest", paths=[*map(app.path, paths)], variables=variables)
    app.show(result, _render)
    if result["rejected"]:
        raise SystemExit(1)


def _render(result: dict[str, Any]) -> None:
    for refusal in result["rejected"]:
        output.warn(f"{refusal['path']}: {refusal['reason']}")
    known = result["duplicates"] - result["enriched"] - result["retracted"]
    parts = [
        sentence.format(output.count(count, "run"))
        for count, sentence in (
            (result["added"], "Added {}."),
            (result["enriched"], "Learned more of {}."),
            (known, "Already had {}."),
            (
                result["retracted"],
                "Left out {} that a revert took back. Reverting that commit undoes it.",
            ),
        )
        if count > 0
    ]
    commit = f" Commit {result['commit'][:8]}." if result["commit"] else ""
    output.line(" ".join(parts) or "Found no runs.", output.styled(commit, "dim"))
    for note in result["notes"]:
        output.line(output.styled(note, "yellow"))
