"""The daemon's life: listen on the private socket, serve, and leave in order."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from aiohttp import web
from aiohttp.typedefs import Handler

from qamem.client import spool
from qamem.client.location import Address
from qamem.client.wire import SWITCHES
from qamem.daemon import registry
from qamem.daemon.calls import Caller
from qamem.daemon.server import api, dispatch
from qamem.daemon.server.lifetime import Lifetime
from qamem.daemon.store.host import Host

CHECK_SECONDS = 2.0
QUIET_CHECKS = 2
DRAIN_SECONDS = 20.0
_log = logging.getLogger(__name__)


class PageServer(Protocol):
    """What serves the web page."""

    async def start(self) -> None: ...
    async def close(self) -> None: ...
    def links(self, caller: Caller) -> dict[str, str]: ...


class Server:
    def __init__(
        self, host: Host, address: Address, new_site: Callable[[Host, Lifetime], PageServer]
    ) -> None:
        # Imported now, so that an upgrade cannot leave the process with parts of two versions.
        registry.entries("tool")
        registry.entries("operation")
        self._host = host
        self._address = address
        self._listener = _listen(Path(address.socket))
        self._lifetime = Lifetime(host, address)
        self._waiting: list[Path] = []
        self._quiet_checks = 0
        self._leaving = asyncio.Event()
        self._new_site = new_site
        self._site: PageServer | None = None

    async def serve(self, ready: Callable[[], None]) -> None:
        """Serve until there is a reason to leave, then give the calls under way time to end."""
        application = web.Application(
            middlewares=[api.errors_as_json, self._admit], client_max_size=api.MAX_REQUEST_BYTES
        )
        own = [web.post("/stop", self._stop), web.post("/operations/ui", self._open_site)]
        application.add_routes([*own, *api.Api(self._host).routes()])
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=1.0)
        await runner.setup()
        await web.SockSite(runner, self._listener).start()
        loop = asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            loop.add_signal_handler(number, self._leave, f"it was sent {number.name}")
        ready()
        self._in_the_background(self._open_early)
        await self._watch()
        if self._lifetime.owns_socket():
            Path(self._address.socket).unlink(missing_ok=True)
        deadline = loop.time() + DRAIN_SECONDS
        while self._lifetime.calls and loop.time() < deadline:
            await asyncio.sleep(0.02)
        if self._site:
            await self._site.close()
        await runner.cleanup()

    async def _watch(self) -> None:
        period = min(CHECK_SECONDS, self._lifetime.idle_seconds)
        while not self._leaving.is_set():
            if reason := self._lifetime.reason_to_leave():
                self._leave(reason)
            elif self._lifetime.is_idle():
                self._leave("it is idle")
            elif not self._lifetime.calls and self._has_new_captures():
                self._in_the_background(self._deliver)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._leaving.wait(), period)

    def _leave(self, reason: str) -> None:
        if not self._leaving.is_set():
            _log.info("leaving: %s", reason)
            self._leaving.set()

    def _in_the_background(self, work: Callable[[], None]) -> None:
        self._lifetime.call_started()
        done = asyncio.get_running_loop().run_in_executor(None, work)
        done.add_done_callback(lambda _: self._lifetime.call_ended(answered=False))

    def _has_new_captures(self) -> bool:
        """Once they have stopped coming, so that a run is one commit. Each lot is tried once."""
        waiting = spool.waiting(self._host.workspace.root)
        self._quiet_checks = self._quiet_checks + 1 if waiting == self._waiting else 0
        self._waiting = waiting
        return bool(waiting) and self._quiet_checks == QUIET_CHECKS

    def _deliver(self) -> None:
        try:
            if spool.waiting(self._host.workspace.root):
                starter = {name: os.environ.get(name, "") for name in SWITCHES.values()}
                dispatch.operate(self._host, "deliver", {}, Caller(environment=starter))
        except Exception:
            _log.exception("the captures in the spool were not stored")

    def _open_early(self) -> None:
        """Take in runs captured while no daemon ran, and start the watcher and the index."""
        self._deliver()
        try:
            with self._host.in_use():
                if self._host.workspace.has_store:
                    self._host.memory(create=False)
        except Exception:
            # Whoever needs the store next meets the same error, and is told.
            _log.exception("the store did not open at start")

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        caller = api.caller_of(request)
        if caller.workspace not in (None, self._address.workspace):
            return api.failure(421, "daemon", "This daemon serves another workspace.")
        if reason := self._lifetime.reason_to_leave(caller):
            self._leave(reason)
        if self._leaving.is_set() and request.path != "/stop":
            return api.failure(503, "leaving", "The daemon is leaving. Send the request again.")
        self._lifetime.call_started()
        try:
            return await handler(request)
        finally:
            self._lifetime.call_ended()

    async def _open_site(self, request: web.Request) -> web.Response:
        """No port is open until someone asks for the page."""
        if self._site is None:
            self._site = self._new_site(self._host, self._lifetime)
            await self._site.start()
        return web.json_response(self._site.links(api.caller_of(request)))

    async def _stop(self, request: web.Request) -> web.Response:
        self._leave("it was asked to")
        return web.json_response({})


def _listen(path: Path) -> socket.socket:
    """The caller holds the lock, so a socket found here is a dead daemon's."""
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o600)
    listener.listen()
    return listener
