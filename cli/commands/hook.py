"""`qamem hook`. It always exits with 0: to a host, 2 means that the agent must not go on."""

import json
import sys

import click

from qamem.cli.app import App, pass_app
from qamem.client.agents import hooks
from qamem.client.text import decode


@click.command()
@click.argument("host", type=click.Choice(hooks.HOSTS, case_sensitive=False))
@pass_app
def command(app: App, host: str) -> None:
    """Answer one hook event of an agent's host, from standard input.

    It does for Playwright's CLI and for test commands what `wrap` does for an MCP server. It also
    gives a brief when a session starts, and reviews edited tests when the agent stops.
    `qamem init --agent HOST` sets it up.
    """
    try:
        event = json.loads(decode(sys.stdin.buffer.read()))
        if not isinstance(event, dict):
            raise ValueError("the event is not a JSON object")
        reply = hooks.answer(host, event, app.workspace)
    except Exception as fault:
        click.echo(f"qamem: the agent goes on without memory: {fault}", err=True)
        return
    if reply:
        click.echo(json.dumps(reply))
