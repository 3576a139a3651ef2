"""Small artefacts made to order, and the runs that a set of files adds up to."""

import io
import json
import zipfile
from pathlib import Path

from qamem.domain.timeline.joining import join
from qamem.evidence import read_artefacts
from tests.support.corpus import SHOP

CORPUS = SHOP.parent
NOWHERE = Path("/no/such/checkout")
HOST = "http://localhost:3000"
MISSING = "locator.click: Timeout 3000ms exceeded.\nCall log:\n  - waiting for locator('#pay')"


def harvest_of(*paths, checkout=NOWHERE):
    return read_artefacts(paths, checkout)


def runs_of(*paths, checkout=NOWHERE):
    harvest = read_artefacts(paths, checkout)
    assert harvest.rejected == []
    return join(harvest.observations + harvest.provenance)


def reason_for(path):
    harvest = harvest_of(path)
    assert harvest.observations == []
    [(_, reason)] = harvest.rejected
    return reason


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(entries, method=zipfile.ZIP_DEFLATED):
    """`entries` is a folder, or names with their content."""
    if isinstance(entries, Path):
        files = (file for file in sorted(entries.rglob("*")) if file.is_file())
        entries = {file.relative_to(entries).as_posix(): file.read_bytes() for file in files}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in entries.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def run_record(**fields):
    return {
        "format": "qamem.run/1",
        "specPath": "tests/pay.spec.ts",
        "title": "pays",
        "status": "passed",
        "startedAt": "2026-05-15T14:00:00Z",
        "durationMs": 900,
        **fields,
    }


def json_report(root, file="pay.spec.ts", tests="tests", metadata=None, **result):
    """One attempt of one test, in a suite whose configuration lies in `root`."""
    slash = "\\" if "\\" in str(root) else "/"
    result = {"status": "passed", "duration": 900, "startTime": "2026-05-15T14:00:00Z", **result}
    spec = {"title": "pays", "tests": [{"projectName": "chromium", "results": [result]}]}
    config = {
        "configFile": f"{root}{slash}playwright.config.ts",
        "rootDir": f"{root}{slash}{tests}",
        "metadata": metadata,
    }
    return {"config": config, "suites": [{"title": file, "file": file, "specs": [spec]}]}
