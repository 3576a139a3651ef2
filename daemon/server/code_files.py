"""Code that a browser tool can load by a file's name, so that the agent never has to carry it.

Given as text, a flow's code is read once, written once and echoed once. It may hold the caller's
values, which must not reach the disk, so each file is a named pipe that this process feeds.
"""

import os
import shutil
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from qamem.client import location

_KEPT = 4


class CodeFiles:
    """They last until `close`, or until a few newer ones have been offered."""

    def __init__(self, checkout: str) -> None:
        self._checkout = Path(checkout)
        self._folder: Path | None = None
        self._offered = 0
        self._lock = threading.Lock()

    def offer(self, code: str) -> str | None:
        """The file's path in the checkout.

        Playwright reads nothing outside the agent's folder. So there is no file for an agent in a
        worktree, or in a folder of the checkout.
        """
        if self._checkout in Path.cwd().parents:
            return None
        with self._lock, suppress(OSError):
            home = self._checkout / location.FOLDER
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="flow-", dir=home))
            self._offered += 1
            (self._folder / f"{self._offered - _KEPT}.js").unlink(missing_ok=True)
            os.mkfifo(pipe := self._folder / f"{self._offered}.js", 0o600)
            threading.Thread(target=_feed, args=(pipe, code.encode()), daemon=True).start()
            return pipe.relative_to(self._checkout).as_posix()
        return None

    def close(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)


def _feed(pipe: Path, code: bytes) -> None:
    """Each reader gets a pipe of its own, or a slow one would be fed twice."""
    fresh = pipe.with_suffix(".new")
    with suppress(OSError):
        while True:
            with os.fdopen(os.open(pipe, os.O_WRONLY), "wb") as reader:
                os.mkfifo(fresh, 0o600)
                fresh.replace(pipe)
                with suppress(BrokenPipeError):
                    reader.write(code)
