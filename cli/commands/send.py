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
    """Add this workspace's runs to a remote without cloning it, as a CI job does."""
    with output.progress("Sending"):
        result = app.memory.operate("send", url=located(app, url), user=user)
    app.show(result, _render)


def _render(result: dict[str, Any]) -> None:
    if not result["added"]:
        output.line("The remote has it all already.")
        return
    output.line(
        f"Sent {output.count(result['added'], 'record')} ",
        f"in {output.count(result['commits'], 'commit')}.",
        output.styled(f" The remote is now at {result['head'][:8]}.", "dim"),
    )
