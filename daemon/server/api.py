"""The HTTP API. Its routes know nothing of sockets, so any listener can serve them.

The event loop only moves bytes: decoding, the call and encoding all happen on a worker. Reading
tools, writers and other operations each have their own workers, so none can crowd out another.
"""

import asyncio
import errno
import json
import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from qamem.client.version import VERSION
from qamem.client.wire import CALLER_HEADER
from qamem.daemon import registry
from qamem.daemon.calls import Caller
from qamem.daemon.server import dispatch
from qamem.daemon.store.host import Host
from qamem.domain import errors, progress

MAX_REQUEST_BYTES = 64 << 20
_TRANSFERS = ("push", "pull", "clone", "send")  # a silent remote must not use up the writers
_log = logging.getLogger(__name__)
_FAILURES: list[tuple[type[errors.QamemError], int, str]] = [
    (errors.UsageError, 400, "usage"),
    (errors.InputError, 422, "input"),
    (errors.UnavailableError, 503, "unavailable"),
    (errors.QamemError, 409, "store"),
]


class Api:
    def __init__(self, host: Host) -> None:
        self.host = host
        self._readers = ThreadPoolExecutor(8, "read")
        self._writers = ThreadPoolExecutor(4, "write")
        self._operators = ThreadPoolExecutor(16, "operate")

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/health", self._health),
            web.get("/tools", self._list_tools),
            web.post("/tools/{name}", self._call_tool),
            web.post("/operations/{name}", self._operate),
            web.delete("/session", self._end_session),
        ]

    async def _health(self, request: web.Request) -> web.Response:
        root = str(self.host.workspace.root)
        found = {"pid": os.getpid(), "version": VERSION, "workspace": root}
        return web.json_response(found | {"progress": progress.current()})

    async def _list_tools(self, request: web.Request) -> web.Response:
        return await reply(self._readers, lambda: {"tools": dispatch.list_tools()})

    async def _call_tool(self, request: web.Request) -> web.Response:
        entry = registry.lookup("tool", request.match_info["name"])
        body, caller = await request.read(), caller_of(request)
        return await reply(
            self._writers if entry.writes else self._readers,
            lambda: dispatch.call_tool(self.host, entry.name, _decoded(body), caller),
        )

    async def _operate(self, request: web.Request) -> web.Response:
        entry = registry.lookup("operation", request.match_info["name"])
        body, caller = await request.read(), caller_of(request)
        return await reply(
            self._writers if entry.writes and entry.name not in _TRANSFERS else self._operators,
            lambda: dispatch.operate(self.host, entry.name, _decoded(body), caller),
        )

    async def _end_session(self, request: web.Request) -> web.Response:
        caller = caller_of(request)
        return await reply(self._operators, lambda: dispatch.end_session(self.host, caller))


def caller_of(request: web.Request) -> Caller:
    try:
        return msgspec.convert(json.loads(request.headers.get(CALLER_HEADER, "{}")), Caller)
    except (ValueError, msgspec.ValidationError) as error:
        raise errors.UsageError(f"The {CALLER_HEADER} header is not valid: {error}.") from None


def failure(status: int, kind: str, message: str) -> web.Response:
    return web.json_response({"error": {"kind": kind, "message": message}}, status=status)


@web.middleware
async def errors_as_json(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPError as error:
        return failure(error.status, "usage", f"{request.method} {request.path}: {error.reason}.")
    except errors.QamemError as error:
        status, kind = next(row[1:] for row in _FAILURES if isinstance(error, row[0]))
        return failure(status, kind, str(error))
    except Exception as error:
        _log.exception("%s %s failed", request.method, request.path)
        if isinstance(error, OSError) and error.errno in _DISK_FIXES:
            where = error.filename or "The disk"
            return failure(409, "store", f"{where}: {error.strerror}. {_DISK_FIXES[error.errno]}")
        message = f"{type(error).__name__}: {error}. This is a bug: .qamem/daemon.log has more."
        return failure(500, "internal", message)


_DISK_FIXES: dict[int | None, str] = {
    errno.ENOSPC: "Free some space, and try again.",
    errno.EDQUOT: "Free some space, and try again.",
    errno.EROFS: "Work in a copy that you can write to.",
    errno.EACCES: "Check its owner and permissions.",
}


async def reply(workers: ThreadPoolExecutor, work: Callable[[], Any]) -> web.Response:
    body = await asyncio.get_running_loop().run_in_executor(workers, lambda: _encoded(work()))
    return web.Response(body=body, content_type="application/json")


def _decoded(body: bytes) -> object:
    # Unlike msgspec, json carries the lone surrogates that stand for a file name's stray bytes.
    try:
        return json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError) as error:
        raise errors.UsageError(f"The arguments are not valid JSON: {error}.") from None


def _encoded(value: object) -> bytes:
    try:
        return msgspec.json.encode(value)
    except UnicodeEncodeError:
        return json.dumps(value).encode()
