"""One long test, traced by Playwright in Chromium: 180 calls on 20 pages of 1,000 elements.

No two pages are alike, so nothing that is worked out for one serves another.
"""

import random
from pathlib import Path

from playwright.sync_api import Page, expect

from benchmarks.ratios import stores
from qamem.evidence.live.browser import launch_chromium
from tests.support.sites import site

_PAGES, _ROWS = 20, 140
_PAGE = """<!doctype html><title>Depot {number}</title>
<style>.note {{ display: none }} .actions {{ display: flex }}</style>
<nav aria-label="Main"><a href="/depot-{following}">Next depot</a></nav>
<main><h1>Depot {number}</h1><label>Search <input name="search"></label>
<button id="more" onclick="total.textContent++">More</button> <output id="total">0</output>
<table>{rows}</table></main>"""
_ROW = """<tr class="order"><td><a href="/orders/{order}">Order {order}</a>
<td class="amount">{amount:.2f}<td class="actions">
<button onclick="this.textContent = 'Packed'">Pack</button><span class="note">On hold</span>"""


def recorded(take: int) -> Path:
    """A trace, which is made once and kept. Each take has other orders."""
    trace = stores.CACHE / "journeys" / str(take) / "trace.zip"
    if not trace.exists():
        pages = {f"/depot-{number}": _page(number, take) for number in range(_PAGES + 1)}
        with site(pages) as server, launch_chromium() as browser:
            context = browser.new_context(base_url=server.url)
            context.tracing.start(screenshots=True, snapshots=True, sources=True)
            test_packs_an_order_in_each_depot(context.new_page())
            context.tracing.stop(path=trace)
    return trace


def test_packs_an_order_in_each_depot(page: Page) -> None:
    page.goto("/depot-0")
    for number in range(_PAGES):
        expect(page.get_by_role("heading", name=f"Depot {number}")).to_be_visible()
        page.get_by_label("Search").fill("mug")
        page.get_by_label("Search").press("Tab")
        page.locator("#more").click()
        expect(page.locator("#total")).to_have_text("1")
        page.locator(".order").nth(number).get_by_role("button").click()
        expect(page.get_by_role("button", name="Packed")).to_be_visible()
        page.get_by_role("link", name="Next depot").click()
        expect(page).to_have_url(f"/depot-{number + 1}")


def _page(number: int, take: int) -> str:
    chance = random.Random(take * 100 + number)
    orders = chance.sample(range(100_000), _ROWS)
    rows = "".join(_ROW.format(order=order, amount=chance.uniform(1, 900)) for order in orders)
    return _PAGE.format(number=number, following=number + 1, rows=rows)
