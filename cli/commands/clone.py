from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.cli.commands.remote import located, user_option


@click.command()
@click.argument("url")
@user_option
@json_option
@pass_app
def command(app: App, url: str, user: str | None) -> None:
    """Fill this workspace with a remote's memory."""
    with output.progress("Cloning"):
        result = app.memory.operate("clone", url=located(app, url), user=user)
    app.show(result, _render)


def _render(result: dict[str, Any]) -> None:
    runs = output.count(result["runs"], "run")
    output.line(f"Cloned {runs}.", output.styled(f" Commit {result['head'][:8]}.", "dim"))
