"""A tiny app on loopback, a real Playwright suite, and qamem as its user sees it.

Tests get a `Scenario` from the `scenario` fixture. Its app has two releases.
"""

import json
import os
import socket
import subprocess
import tempfile
import textwrap
from pathlib import Path

from qamem.evidence.live.browser import QUIET_ARGUMENTS, find_chromium
from tests.support import suites
from tests.support.workspaces import Live

PLAYWRIGHT = ("node", "node_modules/@playwright/test/cli.js", "test")

_SERVER = """
const app = require('./app.cjs');
const head = '<!doctype html><meta name=viewport content="width=device-width"><title>App</title>';
module.exports = async () => {
  const v2 = require('fs').readFileSync('release.txt', 'utf8') === '2';
  const server = require('http').createServer((request, response) => {
    const reply = app(new URL(request.url, 'http://app'), v2, request);
    if (typeof reply === 'object')
      return response.writeHead(reply.status, reply.headers).end(reply.body);
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(head + reply);
  });
  await new Promise(listening => server.listen(+process.env.PORT, '127.0.0.1', listening));
  return () => { server.close(); server.closeAllConnections(); };
};
"""
_CONFIG = """
module.exports = {
  workers: 1, reporter: 'line', timeout: 30000, expect: { timeout: 2000 },
  globalSetup: './server.cjs',
  use: {
    baseURL: `http://127.0.0.1:${process.env.PORT}`, actionTimeout: 2000,
    launchOptions: JSON.parse(process.env.LAUNCH_OPTIONS),
  },
  %s
};
"""


class Scenario(Live):
    def __init__(self, root):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        launch = {"executablePath": str(find_chromium()), "args": QUIET_ARGUMENTS}
        compiled = Path(tempfile.gettempdir(), f"qamem-tests-node-{os.getuid()}")
        environ = {
            "PORT": str(port),
            "LAUNCH_OPTIONS": json.dumps(launch),
            "NODE_COMPILE_CACHE": str(compiled),
            "QAMEM_INDEX": "false",
            "QAMEM_IDLE_SECONDS": "120",
        }
        super().__init__(root, environ)
        self.url = f"http://127.0.0.1:{port}"
        self.last = None
        (self.root / "node_modules").symlink_to(suites.node_modules())
        self.write("server.cjs", _SERVER)
        self.write("release.txt", "1")
        self.write(".gitignore", "node_modules\ntest-results\n")
        self.config()
        self.git("init", "-b", "main")

    # The repository

    def write(self, relative, text):
        return super().write(relative, textwrap.dedent(text).lstrip("\n"))

    def edit(self, old, new, name="a.spec.js"):
        text = (self.root / name).read_text()
        assert old in text, f"{name} lacks {old}"
        super().write(name, text.replace(old, new))

    def config(self, more=""):
        self.write("playwright.config.cjs", _CONFIG % more)

    def given(self, app, spec):
        """`app` is an expression in `url`, `v2` and `request`: HTML or {status, headers, body}."""
        self.write("app.cjs", f"module.exports = (url, v2, request) => {app.strip()};\n")
        imports = "const { test, expect } = require('@playwright/test');"
        self.write("a.spec.js", imports + textwrap.dedent(spec))
        self.commit()

    def release(self):
        self.write("release.txt", "2")
        self.commit()

    def shell(self, *argv, **options):
        environ = os.environ | self.environ
        return subprocess.run(
            argv, cwd=self.root, env=environ, text=True, capture_output=True, **options
        )

    def git(self, *argv):
        author = ("-c", "user.name=QA", "-c", "user.email=qa@example.com")
        return self.shell("git", *author, *argv, check=True).stdout.strip()

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", "Change")

    # The suite

    def test(self, *argv):
        """Runs the suite under `qamem run`, and says whether it passed."""
        self.last = self.cli("run", "--", *PLAYWRIGHT, *argv)
        return self.last.returncode == 0

    def passes(self, *argv):
        assert self.test(*argv), self.last.stdout + self.last.stderr

    def fails(self, *argv):
        assert not self.test(*argv), "The suite should fail here."

    def breaks(self):
        self.passes()
        self.release()
        self.fails()

    def mended(self):
        self.cli("explain", "--apply")
        return self.test()

    # What memory says

    def qamem(self, *argv, **options):
        return self.cli(*argv, **options)

    def json(self, *argv):
        """Whatever the exit status, since some commands exit 1 on a finding."""
        done = self.cli("--json", *argv)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    def tool(self, name, /, **arguments):
        return self.call(name, **arguments)

    def explained(self):
        return self.cli("explain").stdout

    def diagnoses(self):
        return self.json("explain")["diagnoses"]

    def causes(self):
        return {diagnosis["cause"] for diagnosis in self.diagnoses()}

    def blamed(self):
        """The locators that are named as a cause, one a line."""
        at_fault = (each for each in self.diagnoses() if each["cause"] == "locator")
        return "\n".join(each["locator"] or "" for each in at_fault)

    def patch(self):
        """The lines that `explain` would remove or add."""
        lines = (self.json("explain")["patch"] or "").splitlines()
        changed = (line for line in lines if line.startswith(("+", "-")))
        return "\n".join(line for line in changed if not line.startswith(("+++", "---")))

    def learnings(self, kind):
        return self.tool("memory_recall", types=[kind], limit=200)["items"]

    def selectors(self, part=""):
        rows = self.tool("memory_get_selectors", limit=1000)["selectors"]
        return [row for row in rows if part in row["locator"]]

    def trusted(self, part):
        return any(
            row["stable"] and not any(row.get(doubt) for doubt in ("broken", "failing", "stale"))
            for row in self.selectors(part)
        )

    def stored(self):
        """Every byte that qamem keeps, and its export."""
        exported = self.cli("export").stdout.encode()
        self.client.stop()
        folders = [self.root / ".qamem", *(self.root / ".git").glob("*qamem*")]
        files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
        return exported + b"".join(path.read_bytes() for path in files)
