"""The loopback port. It serves the page, the page's views, and MCP: none of the operations.

Only the files of `static/`, which are the same in every installation, need no token: a module's
imports cannot carry one.
"""

from __future__ import annotations

import asyncio
import importlib
import logging
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from aiohttp import web
from aiohttp.typedefs import Handler

from qamem.daemon.calls import Caller
from qamem.daemon.server import api
from qamem.daemon.server.lifetime import Lifetime
from qamem.daemon.store.host import Host
from qamem.daemon.web import views
from qamem.daemon.web.access import HEADERS, LOOPBACK, Access
from qamem.daemon.web.live import Live

if TYPE_CHECKING:
    from qamem.daemon.web.mcp_http import McpEndpoint

_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_MAX_REQUEST_BYTES = 4 << 20
# aiohttp logs the first line of a request that it cannot parse, and a token would be in it.
_UNLOGGED = logging.Logger(__name__, logging.CRITICAL)


class Site:
    def __init__(self, host: Host, lifetime: Lifetime) -> None:
        self._host = host
        self._lifetime = lifetime
        self._listener = socket.create_server((LOOPBACK, 0))
        self._access = Access(self._listener.getsockname()[1])
        self._live = Live(host, lifetime)
        self._workers = ThreadPoolExecutor(8, "page")
        self._mcp: McpEndpoint | None = None
        self._opened = ExitStack()
        self._runner = web.AppRunner(
            self._application(),
            access_log=None,
            logger=_UNLOGGED,
            shutdown_timeout=1.0,
            max_line_size=_MAX_REQUEST_BYTES,  # a pasted console comes in the address
        )

    async def start(self) -> None:
        await self._runner.setup()
        await web.SockSite(self._runner, self._listener).start()

    def links(self, caller: Caller) -> dict[str, str]:
        origin, token = self._access.origin, self._access.grant(caller)
        url = f"{origin}/?token={token}"
        return {"url": url, "mcp": f"{origin}/mcp?token={token}", "opener": self._opener(url)}

    async def close(self) -> None:
        await self._live.close()
        await self._runner.cleanup()
        if self._mcp:
            await self._mcp.close()
        self._opened.close()

    def _opener(self, url: str) -> str:
        """A private file that leads to the page. Other users can read a browser's arguments."""
        with tempfile.NamedTemporaryFile(
            "w", prefix="qamem-", suffix=".html", delete=False
        ) as file:
            file.write(f'<!doctype html><meta http-equiv="refresh" content="0;url={url}">')
        path = Path(file.name)
        self._opened.callback(path.unlink, missing_ok=True)
        return path.as_uri()

    def _application(self) -> web.Application:
        application = web.Application(
            middlewares=[api.errors_as_json, self._admit], client_max_size=_MAX_REQUEST_BYTES
        )
        application.on_response_prepare.append(_add_headers)
        application.add_routes(
            [
                web.get("/", self._page),
                web.get("/live", self._live.follow),
                web.get("/views/{name}", self._view),
                web.post("/mcp", self._answer_mcp),
                web.delete("/mcp", self._answer_mcp),
                *(_file_route(path) for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES),
            ]
        )
        return application

    @web.middleware
    async def _admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        self._access.check_source(request)
        if request.path.startswith("/static/"):
            return await handler(request)
        try:
            self._access.holder(request)
        except web.HTTPUnauthorized as refusal:
            if request.path != "/":
                raise
            return web.Response(status=refusal.status, text=f"{refusal.reason}.")
        if request.path == "/live":  # an open page is no call under way, and delays no exit
            return await handler(request)
        self._lifetime.call_started()
        try:
            return await handler(request)
        finally:
            self._lifetime.call_ended(answered=False)

    async def _page(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(_STATIC / "index.html", headers={"Content-Type": "text/html"})

    async def _view(self, request: web.Request) -> web.Response:
        name, caller = request.match_info["name"], self._access.holder(request)
        query = {key: value for key, value in request.query.items() if key != "token"}
        return await api.reply(self._workers, lambda: views.show(self._host, name, query, caller))

    async def _answer_mcp(self, request: web.Request) -> web.Response:
        # The SDK takes over a second to import, which the page should not wait for.
        module = await asyncio.to_thread(importlib.import_module, f"{__package__}.mcp_http")
        self._mcp = self._mcp or module.McpEndpoint(self._host)
        return await self._mcp.answer(request, self._access.holder(request))


def _file_route(path: Path) -> web.RouteDef:
    async def send(request: web.Request) -> web.FileResponse:
        media_type = f"{_MEDIA_TYPES[path.suffix]}; charset=utf-8"
        return web.FileResponse(path, headers={"Content-Type": media_type})

    return web.get(f"/static/{path.relative_to(_STATIC).as_posix()}", send)


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
