"""A scripted agent orders a product on Playwright's MCP server, cold and with memory.

python -m benchmarks.agent

No language model takes part. The agent knows its task as a role and a few words for each step. It
uses a locator that memory has told it of, if one fits, and otherwise searches the page.
"""

import json
import os
import re
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import quantiles
from urllib.parse import urlsplit

from tests.support.agents import ECHO, browser_server, connected, wrapped
from tests.support.scenarios import Scenario
from tests.support.workspaces import QAMEM, Local

TASK = [
    ("click", "link", "All products"),
    ("click", "link", "Copper kettle"),
    ("click", "button", "Add to basket"),
    ("click", "button", "Check out"),
    ("fill", "textbox", "Full name"),
    ("click", "button", "Place order"),
    ("expect", "heading", "Thank you"),
]
CUSTOMER = "A customer"
SESSIONS_TIMED = 10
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


class Meter:
    """Counts each call, and every byte that the agent writes or reads for it."""

    def __init__(self):
        self.calls = self.bytes = self.descriptions = 0
        self.replies = []

    def call(self, server, tool, **arguments):
        reply = server.call(tool, **arguments)
        assert not reply.failed, reply.text
        self.calls += 1
        self.bytes += len((tool + json.dumps(arguments) + reply.text + reply.block).encode())
        self.replies.append((tool, reply.text))
        return reply


def descriptions(server):
    listed = json.dumps(server.request("tools/list"), separators=(",", ":"))
    return len((listed + server.server.get("instructions", "")).encode())


def step_by_step(browser, origin, search="browser_find"):
    meter = Meter()
    told = meter.call(browser, "browser_navigate", url=origin).block
    seen = ""
    for action, role, words in TASK:
        known = re.search(rf"getByRole\('{role}', {{ name: '{words}'[^)]*\)", told)
        ref = re.compile(rf'{role} "{words}".*\[ref=(\w+)\]')
        # The last step is a check, so the agent looks for itself whatever it was told.
        if (not known or action == "expect") and not ref.search(seen):
            arguments = {"text": words} if search == "browser_find" else {}
            seen = meter.call(browser, search, **arguments).text
        target = ref.search(seen)[1] if action == "expect" or not known else known[0]
        if action == "click":
            told, seen = meter.call(browser, "browser_click", target=target).block, ""
        elif action == "fill":
            meter.call(browser, "browser_type", target=target, text=CUSTOMER)
    return meter


def by_flow(browser, memory, origin):
    meter, asked = Meter(), {"to": "/done", "baseUrl": origin}
    meter.descriptions = descriptions(memory)
    reply = meter.call(memory, "memory_get_flow", **asked).text
    if lacking := re.search(r"with values for (\w+)", reply):
        reply = meter.call(memory, "memory_get_flow", **asked, values={lacking[1]: CUSTOMER}).text
    file = reply.split()[-1]
    assert "/done" in meter.call(browser, "browser_run_code_unsafe", filename=file).text
    return meter


def pass_twice(project, origin):
    calls = {"click": "await {}.click();", "fill": f"await {{}}.fill('{CUSTOMER}');"}
    lines = (
        calls.get(action, "await expect({}).toBeVisible();").format(
            f"page.getByRole('{role}', {{ name: '{words}' }})"
        )
        for action, role, words in TASK
    )
    body = "\n".join([f"await page.goto('{origin}');", *lines])
    project.given("''", f"\ntest('orders a kettle', async ({{ page }}) => {{\n{body}\n}});")
    project.config("use: { launchOptions: JSON.parse(process.env.LAUNCH_OPTIONS) },")
    project.passes("--repeat-each=2")


def added_milliseconds(project, replies):
    """The real server's replies are played back by one that answers at once."""
    times = {}
    for name, command in (("plain", ECHO), ("wrapped", (QAMEM, "wrap", "--", *ECHO))):
        times[name] = []
        for _ in range(SESSIONS_TIMED):
            with connected(command, project.root, project.environ) as server:
                server.call("browser_wait_for")  # as a browser starts, qamem has time to get ready
                for tool, text in replies:
                    began = time.perf_counter()
                    server.call(tool, text=text)
                    times[name].append(1000 * (time.perf_counter() - began))
    added = [slow - quick for quick, slow in zip(*times.values(), strict=True)]
    return quantiles(added, n=20)


def processor_milliseconds(project, replies):
    """What the daemon spends on each reply, which other work on the machine changes little."""
    project.reopen()
    spent = []
    with closing(Local(project.root, project.environ)) as daemon:
        for session in range(SESSIONS_TIMED):
            daemon.session = str(session)
            daemon.operate("agent_began")
            for tool, text in replies:
                began = time.thread_time()
                daemon.operate("agent_replied", tool=tool, text=text)
                spent.append(1000 * (time.thread_time() - began))
            daemon.operate("agent_ended")
    return quantiles(spent, n=20)


def measure(project, origin):
    server, meters = browser_server(project.root), {}
    with connected(server, project.root, project.environ) as browser:
        playwrights = descriptions(browser)
        meters["cold, with `browser_find`"] = step_by_step(browser, origin)
        meters["cold, with snapshots"] = step_by_step(browser, origin, "browser_snapshot")
    for name in ("wrapped, with an empty memory", "wrapped, after that one visit"):
        with wrapped(project, *server) as browser:
            meters[name] = step_by_step(browser, origin)
    pass_twice(project, origin)
    with wrapped(project, *server) as browser:
        meters["wrapped, after a test passed twice"] = step_by_step(browser, origin)
    # @playwright/mcp prints the code of a file that it runs, and Playwright's own server does not.
    own = ("node", "node_modules/@playwright/test/cli.js", "mcp", *server[2:])
    with connected([QAMEM, "mcp", "--brief"], project.root, project.environ) as memory:
        for name, command in (
            ("by `memory_get_flow`", server),
            ("the same, on `playwright mcp`", own),
        ):
            with wrapped(project, *command) as browser:
                meters[name] = by_flow(browser, memory, origin)
    return meters, playwrights


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Scenario(Path(folder))) as project,
        shop() as origin,
    ):
        meters, playwrights = measure(project, origin)
        cold = next(iter(meters.values()))
        print("| Agent | Calls | Bytes | qamem's descriptions | Fewer calls | Fewer bytes |")
        print("| --- | ---: | ---: | ---: | ---: | ---: |")
        for name, each in meters.items():
            ratios = cold.calls / each.calls, cold.bytes / (each.bytes + each.descriptions)
            cells = name, each.calls, f"{each.bytes:,}", f"{each.descriptions:,}"
            print("|", *(f"{cell} |" for cell in (*cells, *(f"{r:.1f}" for r in ratios))))
        print(f"Playwright's own descriptions, for every agent: {playwrights:,} bytes", flush=True)
        replies = meters["wrapped, after a test passed twice"].replies
        for name, timing in (("CPU", processor_milliseconds), ("Wait", added_milliseconds)):
            times, load = timing(project, replies), os.getloadavg()[0]
            said = f"{times[9]:.1f} ms, and {times[18]:.1f} ms at p95, under a load of {load:.1f}"
            print(f"{name} added to a reply: {said}", flush=True)


if __name__ == "__main__":
    main()
