"""MCP's streamable HTTP transport: the SDK's ASGI application, behind an aiohttp route.

The server never speaks first, so each reply is one JSON body, and there is no stream to open.
"""

import asyncio
from typing import Any

import msgspec
from aiohttp import web
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.types import Message

from qamem.daemon.calls import Caller
from qamem.daemon.server import dispatch
from qamem.daemon.server.mcp_server import Context, build_server
from qamem.daemon.store.host import Host


class McpEndpoint:
    def __init__(self, host: Host) -> None:
        self._host = host
        server = build_server(dispatch.list_tools, self._call_tool)
        self._manager = StreamableHTTPSessionManager(server, json_response=True)
        self._running = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    async def answer(self, request: web.Request, holder: Caller) -> web.Response:
        session = request.headers.get(MCP_SESSION_ID_HEADER)
        caller = msgspec.structs.replace(holder, session=session, transport="mcp")
        await self._running.wait()
        response = await self._exchange(request, caller)
        if request.method == "DELETE" and response.status == 200:
            await asyncio.to_thread(dispatch.end_session, self._host, caller)
        return response

    async def close(self) -> None:
        self._task.cancel()
        await asyncio.wait([self._task])

    async def _run(self) -> None:
        async with self._manager.run():
            self._running.set()
            await asyncio.Future()

    def _call_tool(self, context: Context, name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        assert context.request is not None
        return dispatch.call_tool(self._host, name, arguments, context.request.state.caller)

    async def _exchange(self, request: web.Request, caller: Caller) -> web.Response:
        incoming: asyncio.Queue[Message] = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": await request.read()})
        sent: list[Message] = []

        async def send(message: Message) -> None:
            sent.append(message)

        scope = {
            "type": "http",
            "method": request.method,
            "path": request.path,
            "query_string": b"",
            "headers": [(name.lower(), value) for name, value in request.raw_headers],
            "state": {"caller": caller},
        }
        await self._manager.handle_request(scope, incoming.get, send)
        start, *parts = sent
        return web.Response(
            status=start["status"],
            headers=[(name.decode(), value.decode()) for name, value in start["headers"]],
            body=b"".join(part.get("body", b"") for part in parts),
        )
