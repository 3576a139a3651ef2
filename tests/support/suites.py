"""The two real suites in tests/suites, and the small library site that they test."""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from qamem.evidence.live.browser import QUIET_ARGUMENTS, find_chromium

SUITES = Path(__file__).parents[1] / "suites"
SECRETS = ("FAKE-phrase-0815", "FAKE-query-4711", "FAKE-header-1234")
TYPED = "typed-by-the-test"

# The phrase is a password by its type alone, and the shelf prints what it was sent.
_PAGES = {
    "/door": """<form method="post"><label>Member <input name="member"></label>
        <label>Phrase <input name="phrase" type="password"></label>
        <button id="open" class="primary">Enter</button></form>""",
    "/shelf": """<h1>Shelf</h1><p>{echo}</p><iframe src="/hours"></iframe>
        <button onclick="history.pushState({{}}, '', '/shelf/loans')">Loans</button>
        <a href="/rules" target="_blank">Rules</a> <a href="/books/1851">Moby Dick</a>
        <button style="display: none">Staff only</button>""",
    "/hours": '<button id="hours">Opening hours</button>',
    "/notice": f"<p>The phrase is {SECRETS[0]}</p>",
    "/rules": "<h1>Rules</h1>",
    "/books/1851": "<h1>Moby Dick</h1>",
}


class _Library(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        if path == "/old-shelf":
            return self._answer(302, "", Location="/shelf")
        echo = " ".join(SECRETS) if "X-Api-Key" in self.headers else ""
        body = _PAGES.get(path, "<h1>Out of order</h1>").format(echo=echo)
        return self._answer(200 if path in _PAGES else 500, body)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        if self.path != "/door" and not self.path.startswith("/door?"):
            return self._answer(404, "")
        return self._answer(303, "", Location="/shelf")

    def _answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(f"<!doctype html><title>Library</title>{body}".encode())

    def log_message(self, *_):
        pass


@contextmanager
def site():
    """Serves the site, and gives the environment that a suite needs."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Library) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield environment_for(f"http://127.0.0.1:{server.server_port}")
        server.shutdown()


def environment_for(url):
    launch = {"executablePath": str(find_chromium()), "args": QUIET_ARGUMENTS}
    return {
        "SITE_URL": url,
        "LAUNCH_OPTIONS": json.dumps(launch),
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTEST_ADDOPTS": "",
        "npm_config_update_notifier": "false",
    }


def put_suite(name, root):
    modules = node_modules() if name == "js" else None
    ignore = shutil.ignore_patterns("node_modules", "__pycache__")
    shutil.copytree(SUITES / name, root, ignore=ignore, dirs_exist_ok=True)
    if modules:
        (root / "node_modules").symlink_to(modules)


def require_node():
    if not shutil.which("npm"):
        if os.environ.get("CI"):
            pytest.fail("CI must run the Playwright suite, and has no npm.")
        pytest.skip("Node.js is not installed, so the Playwright suite cannot run.")


def node_modules():
    """Installed on first use, by one test process at a time."""
    require_node()
    folder = SUITES / "js"
    with (folder / "package.json").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "node_modules" / ".package-lock.json").exists():
            subprocess.run(["npm", "ci", "--no-audit", "--no-fund"], cwd=folder, check=True)
    return folder / "node_modules"
