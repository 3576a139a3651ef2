"""The client: call a tool by name, and a daemon is there to answer."""

import os
import time
from collections.abc import Callable, Mapping
from typing import Any

from qamem.client import location, wire
from qamem.client.errors import CallError
from qamem.client.version import VERSION

TOOL_SECONDS = 300.0
OPERATION_SECONDS = 3600.0
START_SECONDS = 60.0
_POLL_SECONDS = 0.02


class Memory:
    """A workspace's memory. It keeps no connection, so it is thread-safe and outlives any daemon.

    `workspace` names the folder; without it, the workspace is found from the current folder.
    `session` groups calls as one agent's. `transport` is how they are counted.
    `on_progress` is told, during a long call, what the daemon is doing.
    """

    def __init__(
        self,
        workspace: str | os.PathLike[str] | None = None,
        *,
        session: str | None = None,
        transport: str = "python",
        on_progress: Callable[[str], object] | None = None,
    ) -> None:
        found = location.find() if workspace is None else location.named(workspace)
        self.root = found.root
        self.checkout = found.checkout
        self._session = session
        self._transport = transport
        self._on_progress = on_progress

    def call(self, name: str, /, **arguments: object) -> dict[str, Any]:
        """The result of a tool, such as `memory_recall`. Raises CallError."""
        return self._run("tool", name, arguments, TOOL_SECONDS)

    def operate(self, name: str, /, **arguments: object) -> dict[str, Any]:
        """The result of the operation behind a command, such as `ingest`. Raises CallError."""
        return self._run("operation", name, arguments, OPERATION_SECONDS)

    def tools(self) -> list[dict[str, Any]]:
        """Each tool's `name`, `description`, `inputSchema`, and whether it `writes`."""
        return list(self._request("GET /tools", None, TOOL_SECONDS, repeatable=True)["tools"])

    def end_session(self) -> None:
        """Say that this session is over. It starts no daemon."""
        self._tell("DELETE /session")

    def stop(self) -> bool:
        """Stop the daemon and wait until it has gone. False if none was running."""
        from qamem.client import launch

        address = location.Address(self.root)
        deadline = time.monotonic() + START_SECONDS
        told, running = 0, False
        while (pid := launch.holder(address)) is not None:
            running = True
            if time.monotonic() > deadline:
                raise _stuck(address, "does not stop")
            if told and pid != told:
                break
            if not told and self._tell("POST /stop"):
                told = pid
            time.sleep(_POLL_SECONDS)
        return running

    def _run(
        self, kind: str, name: str, arguments: Mapping[str, object], timeout: float
    ) -> dict[str, Any]:
        if not (name.isascii() and name.replace("-", "_").isidentifier()):
            raise CallError(f"There is no {kind} named {name!r}.", "usage")
        request = f"POST /{kind}s/{name}"
        return dict(self._request(request, arguments, timeout, repeatable=kind == "tool"))

    def _request(self, request: str, body: object, timeout: float, *, repeatable: bool) -> Any:
        deadline = time.monotonic() + START_SECONDS
        while True:
            address = location.Address(self.root)
            try:
                return wire.exchange(
                    address.socket, request, self._caller(address), body, timeout, self._on_progress
                )
            except wire.NotTaken:
                self._await_daemon(address, deadline)
            except wire.Silent:
                raise _stuck(address, "does not answer") from None
            except wire.Dropped:
                if not repeatable:
                    raise CallError(
                        "The daemon ended during the call. What it had committed is safe: "
                        "see `qamem log`, and run the command again."
                    ) from None
                repeatable, deadline = False, time.monotonic() + START_SECONDS

    def _await_daemon(self, address: location.Address, deadline: float) -> None:
        from qamem.client import launch

        if time.monotonic() > deadline:
            raise _stuck(address, "holds the workspace but does not listen")
        if not launch.start(self.root, address, deadline):
            time.sleep(_POLL_SECONDS)

    def _tell(self, request: str) -> bool:
        """Send a request to the daemon if one is running, and say whether it was taken."""
        address = location.Address(self.root)
        try:
            wire.exchange(
                address.socket, request, self._caller(address), None, wire.SILENCE_SECONDS
            )
        except (wire.NotTaken, wire.Dropped):
            return False
        except wire.Silent:
            raise _stuck(address, "does not answer") from None
        return True

    def _caller(self, address: location.Address) -> dict[str, object]:
        return {
            "workspace": address.workspace,
            "version": VERSION,
            "checkout": self.checkout,
            "session": self._session,
            "transport": self._transport,
            "environment": {n: os.environ[n] for n in wire.SWITCHES.values() if n in os.environ},
        }


def _stuck(address: location.Address, problem: str) -> CallError:
    from qamem.client import launch

    if pid := launch.holder(address):
        return CallError(
            f"The daemon (process {pid}) {problem}. End it with `kill -9 {pid}`: "
            "nothing that it acknowledged will be lost."
        )
    return CallError(f"The daemon {problem}. Try again, or run `qamem doctor`.")
