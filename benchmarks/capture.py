"""What `qamem run` adds to a suite's time, beside what Playwright's own tracing adds.

    python -m benchmarks.capture [--tests 30] [--rounds 3] [--runner js|python|tokens]

Each test makes ten calls on two pages of about 1,000 elements, in one worker. The three ways take
turns, and each ratio is the median over rounds of that round's ratio. The time of `qamem run`
includes storing the runs in a daemon that is already up. Its search index is off, because
embedding goes on after the command returns, and would be charged to whatever ran next.

`--runner tokens` has no browser: each test sends a fresh token, which capture must then keep out
of all that follows. Run it at two values of `--tests` to see whether the cost of a test grows.
"""

import argparse
import functools
import os
import statistics
import subprocess
import tempfile
import threading
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import suites

ROWS = "".join(
    f'<tr><td><a href="/item.html?id={n}">Item {n}</a><td>{n}.00<td><button>Add</button>'
    for n in range(160)
)
PAGE = """<!doctype html><title>{0}</title><h1>{0}</h1><label>Search <input></label>
<button id="more" onclick="total.textContent++">More</button> <span id="total">0</span>
<a id="next" href="/item.html">Next</a><table>{1}</table>"""

JS = """import { expect, test } from '@playwright/test';
for (let n = 0; n < COUNT; n++) test(`browses ${n}`, async ({ page }) => {
  await page.goto('/');
  await expect(page.getByRole('heading', { name: 'List' })).toBeVisible();
  await page.getByLabel('Search').fill('mug');
  await page.locator('#more').click();
  await expect(page.locator('#total')).toHaveText('1');
  await page.getByRole('link', { name: 'Next' }).click();
  await expect(page).toHaveURL(/item/);
  await page.getByLabel('Search').fill('cup');
  await page.getByRole('button', { name: 'More' }).click();
  await expect(page.locator('#total')).toHaveText('1');
});
"""
PYTHON = """import re, pytest
from playwright.sync_api import expect
@pytest.mark.parametrize("n", range(COUNT))
def test_browses(page, n):
    page.goto("/")
    expect(page.get_by_role("heading", name="List")).to_be_visible()
    page.get_by_label("Search").fill("mug")
    page.locator("#more").click()
    expect(page.locator("#total")).to_have_text("1")
    page.get_by_role("link", name="Next").click()
    expect(page).to_have_url(re.compile("item"))
    page.get_by_label("Search").fill("cup")
    page.get_by_role("button", name="More").click()
    expect(page.locator("#total")).to_have_text("1")
"""
TOKENS = """import { randomBytes } from 'node:crypto';
import { expect, test } from '@playwright/test';
for (let n = 0; n < COUNT; n++) test(`asks ${n}`, async ({ request }) => {
  const headers = { Authorization: `Bearer ${randomBytes(24).toString('hex')}` };
  await expect(await request.get('/', { headers })).toBeOK();
});
"""
_JS_COMMAND = "npx playwright test speed --workers=1"
RUNNERS = {
    "js": ("tests/speed.spec.ts", JS, _JS_COMMAND, "--trace=on"),
    "tokens": ("tests/speed.spec.ts", TOKENS, _JS_COMMAND, "--trace=on"),
    "python": ("test_speed.py", PYTHON, "pytest -q test_speed.py", "--tracing=on"),
}


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def measure(name, root, environment, tests, rounds):
    spec, source, command, tracing = RUNNERS[name]
    suites.put_suite("python" if name == "python" else "js", root)
    (root / spec).write_text(source.replace("COUNT", str(tests)))
    qamem = ["qamem", "-C", str(root)]

    def seconds(words):
        began = time.perf_counter()
        subprocess.run(words, cwd=root, env=environment, check=True, capture_output=True)
        return time.perf_counter() - began

    plain = command.split()
    ways = (plain, [*qamem, "run", "--", *plain], [*plain, tracing])
    try:
        seconds(ways[1])
        times = [[seconds(way) for way in ways] for _ in range(rounds)]
    finally:
        seconds([*qamem, "stop"])
    alone = statistics.median(row[0] for row in times)
    print(f"{name}: {tests} tests take {alone:.1f} s alone")
    for column, label in ((1, "qamem run"), (2, "tracing on")):
        ratios = sorted(row[column] / row[0] for row in times)
        spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}"
        print(f"  {label:<11} {statistics.median(ratios):.2f}x  ({spread})")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--tests", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--runner", action="append", choices=RUNNERS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "index.html").write_text(PAGE.format("List", ROWS))
        Path(scratch, "item.html").write_text(PAGE.format("Item", ROWS))
        handler = functools.partial(Quiet, directory=scratch)
        with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            site = suites.environment_for(f"http://127.0.0.1:{server.server_port}")
            environment = {**os.environ, **site, "QAMEM_INDEX": "false"}
            for name in options.runner or RUNNERS:
                measure(name, Path(scratch, name), environment, options.tests, options.rounds)
            server.shutdown()


if __name__ == "__main__":
    main()
