"""`qamem ui`."""

from typing import Any

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app


@click.command()
@click.option("--no-open", is_flag=True, help="Print the link without opening a browser.")
@json_option
@pass_app
def command(app: App, no_open: bool) -> None:
    """Open a local page that shows what memory believes, and why."""
    with output.progress("Starting"):
        links = app.memory.operate("ui")
    opener = links.pop("opener")
    app.show(links, _render)
    if not no_open:
        _open(opener)


def _render(links: dict[str, Any]) -> None:
    output.line(output.styled("Page  ", "dim"), links["url"])
    output.line(output.styled("MCP   ", "dim"), links["mcp"])
    output.line(output.styled("The links hold a secret, and last until the daemon stops.", "dim"))


def _open(url: str) -> None:
    """From a process of its own: a browser may stay in the foreground, or write to our output."""
    import subprocess
    import sys

    subprocess.Popen(
        [sys.executable, "-P", "-m", "webbrowser", "-t", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
