"""Two ways to drive a workspace, with the same methods.

`Local` goes through the registry in this process, and suits most tests. `Live` uses the real
command, client and daemon.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

from qamem import client
from qamem.daemon.calls import Caller
from qamem.daemon.server import dispatch
from qamem.daemon.store.host import Host
from qamem.daemon.store.workspace import Workspace
from tests.support.corpus import SHOP, put_sources

QAMEM = str(Path(sys.executable).with_name("qamem"))


class _Driver:
    def __init__(self, root, environ):
        root.mkdir(parents=True, exist_ok=True)
        self.root = root.resolve()
        self.environ = environ

    def write(self, relative, text):
        path = self.root / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def ingest_corpus(self, *folders):
        """For each folder in turn, take its sources and ingest it. Returns the last result."""
        for folder in folders:
            put_sources(folder, self.root)
            result = self.operate("ingest", paths=[str(SHOP / folder)])
        return result

    def ingest_records(self, *records):
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "runs.jsonl")
            path.write_text("".join(json.dumps(record) + "\n" for record in records))
            return self.operate("ingest", paths=[str(path)])


class Local(_Driver):
    def __init__(self, root, environ):
        super().__init__(root, environ)
        self.host = Host(Workspace(self.root, environ))
        self.checkout = self.root
        self.session = None

    @property
    def memory(self):
        return self.host.memory(create=True)

    def call(self, name, /, **arguments):
        return _as_json(dispatch.call_tool(self.host, name, _as_json(arguments), self.caller()))

    def operate(self, name, /, **arguments):
        return _as_json(dispatch.operate(self.host, name, _as_json(arguments), self.caller()))

    def caller(self):
        return Caller(
            checkout=str(self.checkout),
            session=self.session,
            transport="python",
            environment=self.environ,
        )

    def reopen(self):
        self.close()
        self.host = Host(Workspace(self.root, self.environ))

    def close(self):
        self.host.close()


class Live(_Driver):
    def __init__(self, root, environ):
        super().__init__(root, environ)
        self.client = client.Memory(self.root)

    def call(self, name, /, **arguments):
        with mock.patch.dict(os.environ, self.environ):
            return self.client.call(name, **arguments)

    def operate(self, name, /, **arguments):
        with mock.patch.dict(os.environ, self.environ):
            return self.client.operate(name, **arguments)

    def cli(self, *arguments, env=None, cwd=None, input=None):
        return subprocess.run(
            [QAMEM, *map(str, arguments)],
            cwd=cwd or self.root,
            env={**os.environ, **self.environ, **(env or {})},
            input=input or "",
            capture_output=True,
            text=True,
            timeout=240,
        )

    def json(self, *arguments, **options):
        done = self.cli("--json", *arguments, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    def pid(self):
        return self.operate("status")["daemon"]["pid"]

    def reopen(self):
        self.client.stop()

    def close(self):
        if self.root.exists():
            self.client.stop()


def _as_json(value):
    return json.loads(json.dumps(value))
