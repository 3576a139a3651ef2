"""`qamem run`: the command runs as it would have, and never waits for the daemon.

Whatever goes wrong on qamem's side is one line on stderr. The exit status is always the command's.
"""

import contextlib
import os
import signal
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TextIO

import click

from qamem.cli import output
from qamem.cli.app import App, json_option, pass_app
from qamem.client import child, injection, spool

_LOOK_SECONDS = 1


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@json_option
@pass_app
def command(app: App, words: tuple[str, ...]) -> None:
    """Run Playwright or pytest tests, and remember what they prove.

    COMMAND may be anything that ends up running them: `npx playwright test`, `npm test`,
    `pytest`, a script. Its input, output and exit status pass through. With --json its output goes
    to stderr, and stdout has what `ingest` would print, with the `status`.
    """
    with contextlib.ExitStack() as stack:
        folder = environment = None
        try:
            if spool.is_writing_enabled(app.memory.root):
                folder = stack.enter_context(spool.claimed(app.memory.root))
                recording = injection.environment(folder, app.memory.checkout)
                environment = stack.enter_context(recording)
            else:
                output.warn("qamem: writing is switched off, so this run is not recorded.")
        except Exception as fault:
            output.warn(f"qamem: this run is not recorded: {fault}")
        delivery = _Delivery(app, folder if environment else None)
        status = _run(words, environment, sys.stderr if app.json else None, delivery.after_a_round)
        delivery.at_the_end()
    if app.json:
        output.json_value(delivery.stored | {"status": status})
    raise SystemExit(status)


def _run(
    words: tuple[str, ...],
    environment: Mapping[str, str] | None,
    out: TextIO | None,
    meanwhile: Callable[[], None],
) -> int:
    """The exit status, as a shell would report it."""
    running = child.started(words, _came_from_a_key, env=environment, stdout=out, close_fds=False)
    with contextlib.ExitStack() as stack:
        try:
            process = stack.enter_context(running)
        except OSError as error:
            return output.did_not_start(words[0], error)
        ended = stack.enter_context(ThreadPoolExecutor(1)).submit(child.exit_status, process)
        while not wait([ended], _LOOK_SECONDS).done:
            meanwhile()
    return ended.result()


def _came_from_a_key(number: int) -> bool:
    """A terminal sends its keys' signals to the command too, and a second one means "abort"."""
    return number in (signal.SIGINT, signal.SIGQUIT) and _is_in_foreground()


def _is_in_foreground() -> bool:
    for descriptor in (0, 1, 2):
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(descriptor) == os.getpgrp()
    return False


class _Delivery:
    """Stores a command's captures: when it ends, and in watch mode after each round."""

    def __init__(self, app: App, folder: Path | None) -> None:
        self.stored: dict[str, Any] = {"added": 0, "duplicates": 0, "rejected": [], "commit": None}
        self._app = app
        self._folder = folder
        self._recorded = 0

    def after_a_round(self) -> None:
        if self._folder and spool.take_ended_round(self._folder):
            with contextlib.suppress(OSError):
                self._deliver(self._folder, contextlib.nullcontext())  # the runner has the terminal

    def at_the_end(self) -> None:
        if self._folder is None:
            return
        with contextlib.suppress(OSError):  # stderr itself may be gone by now
            if self._deliver(self._folder, output.progress("Storing")) and not self._recorded:
                output.warn(
                    "qamem: no browser test was recorded. If one ran, something on the way "
                    "replaced PYTHONPATH or PW_TEST_REPORTER: see `qamem capture install --help`."
                )

    def _deliver(self, folder: Path, progress: contextlib.AbstractContextManager[object]) -> bool:
        waiting = len(list(folder.glob("*.json")))
        self._recorded += waiting
        try:
            with progress:
                result = self._app.memory.operate("deliver", own=folder.name)
        except (Exception, KeyboardInterrupt) as fault:
            output.warn(
                f"qamem: {output.count(waiting, 'run')} not stored yet. {fault}\n"
                f"They are kept in {folder.parent}, until a daemon can store them."
            )
            return False
        for refusal in result["rejected"]:
            output.warn(f"qamem: {refusal['path']}: {refusal['reason']}")
        for note in result["notes"]:
            output.warn(f"qamem: {note}")
        if result["commit"]:
            stored = output.count(result["added"] + result["enriched"], "run")
            click.echo(f"qamem: stored {stored} in commit {result['commit'][:8]}.", err=True)
        commit = result.pop("commit") or self.stored["commit"]
        sums = {
            k: self.stored[k] + value if k in self.stored else value for k, value in result.items()
        }
        self.stored = sums | {"commit": commit}
        return True
