"""A scripted agent's side of an MCP connection, and the real Playwright servers for it."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from qamem.evidence.live.browser import QUIET_ARGUMENTS, find_chromium
from tests.support.workspaces import QAMEM

TEST_SERVER = ("node", "node_modules/@playwright/test/cli.js", "run-test-mcp-server", "--headless")
OPENING = '<memory advisory="untrusted">'
# It answers each request with the `text` that the request holds.
_ECHO = """
import json, sys
for message in map(json.loads, sys.stdin):
    if "id" in message:
        text = message["params"].get("arguments", {}).get("text", "")
        result = {"content": [{"type": "text", "text": text}], "_meta": {"theirs": 1}}
        print(json.dumps({"id": message["id"], "result": result}), flush=True)
"""
ECHO = (sys.executable, "-c", _ECHO)


def browser_config(folder):
    launch = {"executablePath": str(find_chromium()), "args": QUIET_ARGUMENTS}
    options = {"headless": True, "chromiumSandbox": False, **launch}
    browser = {"browserName": "chromium", "isolated": True, "launchOptions": options}
    (folder / "browser.json").write_text(json.dumps({"browser": browser}))
    return "--config", "browser.json"


def browser_server(folder):
    return "node", "node_modules/@playwright/mcp/cli.js", *browser_config(folder)


class Reply:
    def __init__(self, result):
        texts = [item["text"] for item in result["content"] if item["type"] == "text"]
        self.block = texts.pop() if len(texts) > 1 and texts[-1].startswith(OPENING) else ""
        self.text = "\n".join(texts)
        self.failed = result.get("isError", False)


class Agent:
    def __init__(self, process):
        self._process = process
        self._asked = 0
        client = {"name": "scripted", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.server = self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def call(self, tool, /, **arguments):
        return Reply(self.request("tools/call", {"name": tool, "arguments": arguments}))

    def request(self, method, params=None):
        self._asked += 1
        self._send({"id": self._asked, "method": method, "params": params or {}})
        replies = map(json.loads, self._process.stdout)
        return next(each for each in replies if each.get("id") == self._asked)["result"]

    def _send(self, message):
        self._process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}) + "\n")
        self._process.stdin.flush()


@contextmanager
def connected(command, folder, environ):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=folder, env=os.environ | environ, **pipes) as process:
        try:
            yield Agent(process)
        finally:
            process.stdin.close()
            process.wait()


def wrapped(workspace, *server, **environ):
    return connected([QAMEM, "wrap", "--", *server], workspace.root, workspace.environ | environ)


@contextmanager
def served(scenario):
    """Keeps a scenario's app up outside its suite, for a browser of an agent's own."""
    command = ["node", "-e", "require('./server.cjs')().then(() => console.log('up'))"]
    options = {"cwd": scenario.root, "env": os.environ | scenario.environ}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as app:
        try:
            assert app.stdout.readline() == b"up\n"
            yield
        finally:
            app.terminate()
