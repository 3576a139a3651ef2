"""A scripted agent orders a product cold, and again with memory: `python benchmarks/agent.py`.

No language model takes part. The agent knows its task as a role and a few words for each step.
Cold, it finds each element in a snapshot, taken once a page. With memory it looks among the
locators that it was told of, and takes a snapshot only if none fits.
"""

import asyncio
import hashlib
import json
import os
import re
import sys
import tempfile
import threading
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from mcp import Client, StdioServerParameters
from playwright.async_api import async_playwright, expect

from qamem.client import Memory
from qamem.evidence.live.browser import QUIET_ARGUMENTS, find_chromium

SPEC = "order.txt"
TASK = [
    ("click", "link", "All products"),
    ("click", "link", "Copper kettle"),
    ("click", "button", "Add to basket"),
    ("click", "button", "Check out"),
    ("fill", "textbox", "Full name"),
    ("click", "button", "Place order"),
    ("expect", "heading", "Thank you"),
]
GOODS = [
    f"{material} {thing}"
    for material in ("Copper", "Enamel", "Steel", "Glass", "Stone", "Oak")
    for thing in ("kettle", "jug", "bowl", "tray", "pan", "jar", "mug", "dish")
]


def _links(word, count):
    items = (f'<li><a href="/{word}/{n}">{word.title()} {n}</a></li>' for n in range(count))
    return f"<ul>{''.join(items)}</ul>"


def _cards(goods):
    return "".join(
        f'<article><h3><a href="/product/{GOODS.index(name)}">{name}</a></h3><p>Made to last, and '
        f"sent within two days.</p><p>£24.00</p><button>Save for later</button></article>"
        for name in goods
    )


def _form(action, button, *labels):
    fields = "".join(f"<label>{label} <input></label>" for label in labels)
    return f'<form action="{action}">{fields}<button>{button}</button></form>'


PAGES = {
    "/": f'<h1>Kitchen shop</h1><a href="/products">All products</a>{_cards(GOODS[8:20])}',
    "/products": f"<h1>Products</h1>{_cards(GOODS)}",
    "/product/0": f"<h1>Kettle</h1>{_form('/basket', 'Add to basket')}{_cards(GOODS[1:9])}",
    "/basket": f"<h1>Basket</h1>{_form('/checkout', 'Check out', 'Voucher')}{_cards(GOODS[1:5])}",
    "/checkout": _form("/done", "Place order", "Full name", "Street", "Town", "Postcode"),
    "/done": "<h1>Thank you</h1>",
}


class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        main = PAGES.get(urlsplit(self.path).path, "")
        self.send_response(200 if main else 404)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        frame = f"<nav>{_links('department', 30)}</nav><main>{main}</main>"
        self.wfile.write(f"<!doctype html>{frame}<footer>{_links('help', 20)}</footer>".encode())

    def log_message(self, *_):
        pass


@contextmanager
def shop():
    with ThreadingHTTPServer(("127.0.0.1", 0), Shop) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@dataclass
class Cost:
    browser_calls: int = 0
    snapshots: int = 0
    snapshot_bytes: int = 0
    memory_bytes: int = 0


async def attempt(browser, origin, cost, remembered=()):
    """Do the task, and return the steps as they happened. A step that fails raises."""
    page = await browser.new_page()
    await page.goto(origin)
    cost.browser_calls += 1
    steps, snapshots = [{"action": "goto", "url": page.url, "ok": True}], {}
    for action, role, words in TASK:
        url, wanted = page.url, re.compile(rf"{role}\W+(?:name: ')?({words}[^'\"]*)")
        here = re.sub(r"/\d+", "/:id", urlsplit(url).path)
        found = wanted.search("\n".join(locator for where, locator in remembered if where == here))
        if not found and url not in snapshots:
            snapshots[url] = await page.locator("body").aria_snapshot()
            cost.browser_calls += 1
            cost.snapshots += 1
            cost.snapshot_bytes += len(snapshots[url].encode())
        name = (found or wanted.search(snapshots[url]))[1]
        element = page.get_by_role(role, name=name)
        step = {"action": action, "locator": f"getByRole('{role}', {{ name: '{name}' }})"}
        if action == "click":
            async with page.expect_navigation():
                await element.click()
        elif action == "fill":
            await element.fill("A customer")
        else:
            await expect(element).to_be_visible()
            step["matcher"] = "toBeVisible"
        cost.browser_calls += 1
        steps.append(step | {"url": url, "ok": True})
    await page.close()
    return steps


def store(memory, started, steps):
    spec = Path(memory.root, SPEC)
    spec.write_text("\n".join(" ".join(step) for step in TASK))
    record = {
        "format": "qamem.run/1",
        "specPath": SPEC,
        "title": "orders a kettle",
        "status": "passed",
        "startedAt": started.isoformat(),
        "durationMs": int((datetime.now(UTC) - started).total_seconds() * 1000),
        "scripts": {SPEC: hashlib.sha256(spec.read_bytes()).hexdigest()},
        "steps": steps,
    }
    spec.with_name("run.json").write_text(json.dumps(record))
    memory.operate("ingest", paths=[str(spec.with_name("run.json"))])


async def consult(client, cost, thorough):
    """Each page and locator that memory gives. Every byte of every reply is counted."""

    async def ask(tool, **arguments):
        text = (await client.call_tool(tool, arguments)).content[0].text
        cost.memory_bytes += len(text.encode())
        return json.loads(text)

    known = await ask("get_project_memory", specPath=SPEC)
    found = [(each["page"], each["locator"]) for each in known["stable_locators"]]
    if thorough:
        ways = (await ask("memory_get_navigation"))["transitions"]
        items = (await ask("memory_recall", query="place the order", limit=3))["items"]
        found += [(each["fromUrl"], each["via"]) for each in ways]
        found += [(each["pageUrl"], each["locator"]) for each in items]
    return [(page, locator) for page, locator in found if locator]


async def measure(memory, chromium):
    command = str(Path(sys.executable).with_name("qamem"))
    server = StdioServerParameters(
        command=command, args=["mcp"], cwd=memory.root, env=dict(os.environ)
    )
    costs = {}
    async with async_playwright() as playwright, Client(server) as client:
        browser = await playwright.chromium.launch(executable_path=chromium, args=QUIET_ARGUMENTS)
        with shop() as origin:
            for _ in range(2):  # a locator is stable after two passes
                costs["cold"], started = Cost(), datetime.now(UTC)
                store(memory, started, await attempt(browser, origin, costs["cold"]))
            for name, thorough in (("project memory", False), ("with navigation and recall", True)):
                costs[name] = cost = Cost()
                await attempt(browser, origin, cost, await consult(client, cost, thorough))
        tools = (await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True)
        return costs, len(tools.encode()) + len((client.instructions or "").encode())


def main():
    with tempfile.TemporaryDirectory() as folder:
        memory = Memory(folder)
        try:
            costs, fixed = asyncio.run(measure(memory, find_chromium()))
        finally:
            memory.stop()
    for name, cost in costs.items():
        ratio = costs["cold"].snapshot_bytes / (cost.snapshot_bytes + cost.memory_bytes)
        print(f"{name}: {asdict(cost)}, {ratio:.1f} times fewer bytes than cold")
    print(f"Once a connection, tool descriptions and instructions: {fixed} bytes")


if __name__ == "__main__":
    main()
