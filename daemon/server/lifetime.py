"""When a daemon should leave.

It never adapts to a moved workspace, new settings or new code: it leaves, and the next call starts
one that is right. Each check is a few `stat` calls, cheap enough to run before every request.
"""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qamem.client import version
from qamem.client.location import Address, identity
from qamem.daemon.calls import Caller
from qamem.daemon.store.host import Host
from qamem.daemon.store.workspace import Settings
from qamem.domain.errors import InputError


class Lifetime:
    def __init__(self, host: Host, address: Address) -> None:
        self._host = host
        self._address = address
        self._socket = identity(address.socket)
        self._code = _stamp(Path(version.__file__))
        self._config = _stamp(host.workspace.config_file)
        self._last_call = time.monotonic()
        self.calls = 0
        self._open_pages = 0
        try:
            self.idle_seconds = host.workspace.settings.idle_seconds
            self._misconfigured = False
        except InputError:
            self.idle_seconds = Settings().idle_seconds
            self._misconfigured = True
        self._answered = False

    def call_started(self) -> None:
        self.calls += 1

    def call_ended(self, *, answered: bool = True) -> None:
        self.calls -= 1
        self._answered |= answered
        self._last_call = time.monotonic()

    @contextmanager
    def watched(self) -> Iterator[None]:
        """While a page is open the daemon is not idle. Every other reason to leave still holds."""
        self._open_pages += 1
        try:
            yield
        finally:
            self._open_pages -= 1
            self._last_call = time.monotonic()

    def reason_to_leave(self, caller: Caller | None = None) -> str | None:
        if identity(str(self._host.workspace.root)) != self._address.workspace:
            return "the workspace is gone"
        if self._host.is_replaced():
            return "the store was removed or replaced"
        if not self.owns_socket():
            return "the socket is gone"
        # The other reasons can wait for a quiet moment: leaving now would stall every reader
        # until a long ingest had ended.
        return None if self.calls else self._outdated(caller)

    def owns_socket(self) -> bool:
        return identity(self._address.socket) == self._socket

    def is_idle(self) -> bool:
        in_use = self.calls or self._open_pages
        return not in_use and time.monotonic() - self._last_call > self.idle_seconds

    def _outdated(self, caller: Caller | None) -> str | None:
        if _stamp(Path(version.__file__)) != self._code:
            return "qamem was reinstalled"
        # An older client is served: it may be a long-lived one that outlasted an upgrade.
        if caller and _numbers(caller.version or "") > _numbers(version.VERSION):
            return "a newer qamem called"
        if _stamp(self._host.workspace.config_file) != self._config:
            return "the settings changed"
        if self._misconfigured and self._answered:
            return "the settings are not valid, and the next caller's may be"
        return None


def _stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d{1,9}", text)]
