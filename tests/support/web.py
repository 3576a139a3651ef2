"""Driving the page, and serving it from a workspace in this process."""

import asyncio
import threading
from contextlib import contextmanager

from playwright.sync_api import expect

from qamem.client.location import Address
from qamem.daemon.server.lifetime import Lifetime
from qamem.daemon.web.site import Site


@contextmanager
def served(workspace):
    """The real site, which gives a `Local` its `url`. It saves starting a daemon."""

    async def start():
        site = Site(workspace.host, Lifetime(workspace.host, Address(str(workspace.root))))
        await site.start()
        return site

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    site = asyncio.run_coroutine_threadsafe(start(), loop).result()
    workspace.url = site.links(workspace.caller())["url"]
    try:
        yield workspace
    finally:
        asyncio.run_coroutine_threadsafe(site.close(), loop).result()
        loop.call_soon_threadsafe(loop.stop)


def visit(page, workspace, view):
    page.goto(f"{workspace.url}#/{view}")
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    expect(page.get_by_text("Comparing…")).to_have_count(0)


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def rows(page, name):
    """Of a panel, without the lists inside them."""
    return region(page, name).locator("> .rows > li")
