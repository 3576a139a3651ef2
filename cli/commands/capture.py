import os
from pathlib import Path

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client import injection, spool


@click.group()
def command() -> None:
    """Record tests from a config line, without `qamem run`."""


@command.command()
@click.argument("folder", default=".", type=click.Path(file_okay=False))
@json_option
@pass_app
def install(app: App, folder: str) -> None:
    """Copy the reporter and the pytest plugin into FOLDER/qamem_capture.

    They need nothing else installed, and work wherever the environment cannot be passed on, as
    under tox or in a container. Run this again after upgrading qamem.
    """
    package = injection.copy_into(Path(folder))

    def render(_: object) -> None:
        output.line(f"Copied to {package}. Add one line, beside it:")
        output.line(
            "  playwright.config.ts  reporter: [['list'], ['./qamem_capture/reporter.cjs']]"
        )
        output.line('  conftest.py           pytest_plugins = ["qamem_capture"]')

    app.show({"folder": str(package.absolute())}, render)


@command.command()
@json_option
@pass_app
def deliver(app: App) -> None:
    """Store the captures that are still waiting in the spool."""
    with output.progress("Storing"):
        result = app.memory.operate("deliver")
    app.show(result, lambda _: output.line(f"Added {output.count(result['added'], 'run')}."))
    for refusal in result["rejected"]:
        output.warn(f"{refusal['path']}: {refusal['reason']}")
    if result["rejected"]:
        raise SystemExit(1)


@command.command("spool", hidden=True)
@json_option
@pass_app
def show_spool(app: App) -> None:
    """Tell the reporter and the plugin where to write: nowhere, if writing is off."""
    root = app.memory.root
    is_wanted = (
        injection.ONLY_WITH_A_STORE not in os.environ or spool.folder_of(root).parent.exists()
    )
    folder = str(spool.create(root)) if is_wanted and spool.is_writing_enabled(root) else None
    output.json_value({"folder": folder, "checkout": app.memory.checkout})
