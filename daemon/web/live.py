"""Tells each open page when memory has changed, and keeps the daemon from leaving under it.

A WebSocket is silent while nothing happens, and shows at once that either end has gone. An event
stream would need a heartbeat for that, and six tabs would use up the browser's connections.
"""

import asyncio
from contextlib import suppress

from aiohttp import WSCloseCode, web

from qamem.daemon.server.lifetime import Lifetime
from qamem.daemon.store.host import Host


class Live:
    def __init__(self, host: Host, lifetime: Lifetime) -> None:
        self._lifetime = lifetime
        self._pages: dict[web.WebSocketResponse, asyncio.Event] = {}
        loop = asyncio.get_running_loop()
        host.subscribe(lambda: loop.call_soon_threadsafe(self._changed))

    async def follow(self, request: web.Request) -> web.WebSocketResponse:
        page = web.WebSocketResponse(timeout=1.0, max_msg_size=1024, compress=False)
        await page.prepare(request)
        self._pages[page] = changed = asyncio.Event()
        telling = asyncio.create_task(_tell(page, changed))
        try:
            with self._lifetime.watched():
                async for _ in page:
                    pass
        finally:
            telling.cancel()
            del self._pages[page]
        return page

    async def close(self) -> None:
        await asyncio.gather(*(page.close(code=WSCloseCode.GOING_AWAY) for page in self._pages))

    def _changed(self) -> None:
        for changed in self._pages.values():
            changed.set()


async def _tell(page: web.WebSocketResponse, changed: asyncio.Event) -> None:
    with suppress(ConnectionError):
        while await changed.wait():
            changed.clear()
            await page.send_str("changed")
