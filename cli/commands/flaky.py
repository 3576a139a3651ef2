"""`qamem flaky`."""

import click

from qamem.cli import output, trends
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.phrases import Json


@click.command()
@trends.options
@json_option
@pass_app
def command(app: App, days: int, spec: str | None, limit: int) -> None:
    """List the tests that both fail and pass on the same code."""
    app.show(app.memory.call("memory_get_flaky", days=days, specPath=spec, limit=limit), _render)


def _render(result: Json) -> None:
    for test in result["tests"]:
        rate = f"{test['rate']:4.0%}  "
        output.line(output.styled(rate, "yellow"), output.styled(trends.name(test), "bold"))
        if test["step"]:
            page = f" on {test['pageUrl']}" if test["pageUrl"] else ""
            output.line(" " * len(rate), output.styled(test["step"], "cyan"), page)
        facts = (
            f"{test['flakes']} of {output.count(test['attempts'], 'attempt')}",
            f"since {trends.since(test)}",
            f"takes {trends.duration(test)} {trends.change(test)}".strip(),
            test["evidence"][0],
        )
        output.line(" " * len(rate), output.styled(", ".join(facts), "dim"))
    if result["end"]:
        trends.summary(result, "flaky test")
