"""What every command is handed: the client, and whether to print JSON."""

import contextlib
import functools
import os
from collections.abc import Callable
from typing import Any

import click

from qamem.cli import output
from qamem.client import Memory


class App:
    def __init__(self) -> None:
        self.json = False
        self.workspace: str | None = None
        self._started_in: str | None = None

    def enter(self, folder: str) -> None:
        """Name the workspace, and work from it."""
        with contextlib.suppress(FileNotFoundError):
            self._started_in = os.getcwd()
        os.chdir(folder)
        self.workspace = os.getcwd()

    @functools.cached_property
    def memory(self) -> Memory:
        return Memory(self.workspace, transport="cli", on_progress=output.report_progress)

    def path(self, given: str) -> str:
        """A path made absolute. After `-C`, one that exists only where the user stood is theirs."""
        if self._started_in and not os.path.lexists(given):
            theirs = os.path.join(self._started_in, given)
            if os.path.lexists(theirs):
                return os.path.abspath(theirs)
        return os.path.abspath(given)

    def show(self, result: dict[str, Any], render: Callable[[dict[str, Any]], object]) -> None:
        if self.json:
            output.json_value(result)
            return
        if result.get("written") is not False:
            render(result)
        if note := result.get("note"):
            output.line(output.styled(note, "yellow"))


def _set_json(context: click.Context, _: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.ensure_object(App).json = True


pass_app = click.make_pass_decorator(App, ensure=True)
json_option = click.option(
    "--json",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_set_json,
    help="Print one JSON value and nothing else.",
)
