import sys
from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client.text import decode


@click.command()
@click.argument("query")
@click.option("-n", "--limit", type=int, help="The most rows to return.  [default: 1000]")
@click.option("--timeout", type=float, help="Stop the query after these seconds.  [default: 30]")
@json_option
@pass_app
def command(app: App, query: str, limit: int | None, timeout: float | None) -> None:
    """Run one read-only SQL query on the store.

    Dolt's own tables are there too, such as dolt_log and dolt_diff_selector_history.
    A QUERY of - is read from standard input.
    """
    if query == "-":
        query = decode(sys.stdin.buffer.read())
    with output.progress("Running"):
        result = app.memory.operate("sql", query=query, limit=limit, seconds=timeout)
    app.show(result, _render)


def _render(result: dict[str, Any]) -> None:
    output.table(result["columns"], result["rows"])
    if result["more"]:
        output.warn(f"Stopped after {output.count(len(result['rows']), 'row')}: raise --limit.")
