"""`qamem slow`."""

import click

from qamem.cli import output, trends
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import Json


@click.command()
@trends.options
@click.option("--by-change", is_flag=True, help="Put first those that have slowed by most.")
@json_option
@pass_app
def command(app: App, days: int, spec: str | None, limit: int, by_change: bool) -> None:
    """List the tests that take longest, and how that has changed."""
    result = app.memory.call(
        "memory_get_slow", days=days, specPath=spec, limit=limit, byChange=by_change
    )
    app.show(result, _render)


def _render(result: Json) -> None:
    rows = [
        (trends.duration(t), trends.change(t), trends.since(t), t["attempts"], trends.name(t))
        for t in result["tests"]
    ]
    if rows:
        output.table(["Takes", "Change", "Since", "Attempts", "Test"], rows)
    if result["end"]:
        trends.summary(result, "test")
