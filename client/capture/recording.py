"""What one attempt did, over all its connections, and the scripts that it did it from."""

from __future__ import annotations

import functools
import sys
import sysconfig
import time
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any

from .redaction import Redaction
from .rules import FOLDER, RULES

_NOT_THE_USERS = (sysconfig.get_path("stdlib"), str(FOLDER))
# Held by an object, where a library that freezes time does not look for it.
_time = functools.partial(time.time)
_LIBRARIES = frozenset({"site-packages", "dist-packages"})


class Recording:
    def __init__(self) -> None:
        self.events: list[dict[str, Any]] = []
        self.views: list[dict[str, Any]] = []
        self.files: set[str] = set()
        self.faults: set[str] = set()
        self.failed_requests: list[list[object]] = []
        self.mocks: dict[str, None] = {}
        self.preconditions: dict[str, None] = {}
        self.viewport: str | None = None
        self.part: str | None = "setup"
        self.handlers = 0  # how many locator handlers are running
        self._messages = 0

    def note(self, **event: object) -> dict[str, Any]:
        event["at"] = now()
        self._messages += event["type"] == "pageError"
        if event["type"] != "pageError" or self._messages <= RULES["mostNotes"]:
            self.events.append(event)
        return event

    def request_failed(self, method: str, url: str, status: int) -> None:
        if len(self.failed_requests) < RULES["mostNotes"]:
            self.failed_requests.append([method, url, status, now()])

    def cite(self, view: dict[str, Any] | None) -> int | None:
        if view is None:
            return None
        known = next((index for index, each in enumerate(self.views) if each is view), None)
        if known is None:
            self.views.append(view)
        return len(self.views) - 1 if known is None else known

    def locate(self, location: dict[str, Any] | None) -> dict[str, Any]:
        """Where the current call is made. Every script on its stack is noted."""
        frames = (frame for frame in _stack() if is_script(frame.f_code.co_filename))
        stack = [[frame.f_code.co_filename, frame.f_lineno, _name(frame)] for frame in frames]
        if location and not stack and is_script(location["file"]):
            stack = [[location["file"], location["line"], ""]]
        self.files.update(str(frame[0]) for frame in stack)
        file, line, _ = stack[0] if stack else (None, None, None)
        part = "handler" if self.handlers else self.part
        return {"file": file, "line": line, "stack": stack[1:] and stack, "part": part}


class Session:
    """What the taps of a process share. Each attempt puts a new recording in place."""

    def __init__(self) -> None:
        self.recording = Recording()
        self.redaction = Redaction()


def now() -> float:
    return _time() * 1000


def _name(frame: FrameType) -> str:
    return str(getattr(frame.f_code, "co_qualname", frame.f_code.co_name))


def _stack() -> Iterator[FrameType]:
    """Under the sync API the test waits in a parent greenlet, whose frames are not on our stack."""
    import greenlet  # type: ignore[import-untyped, unused-ignore]

    fiber, frame = greenlet.getcurrent(), sys._getframe().f_back
    while fiber is not None:
        while frame is not None:
            yield frame
            frame = frame.f_back
        fiber = fiber.parent
        frame = fiber.gr_frame if fiber is not None else None


@functools.lru_cache(maxsize=1024)
def is_script(file: str) -> bool:
    if not file.endswith(".py") or file.startswith(_NOT_THE_USERS):
        return False
    return _LIBRARIES.isdisjoint(Path(file).parts)
