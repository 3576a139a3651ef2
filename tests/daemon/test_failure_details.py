"""A failure's detail is whole, local, capped and expiring."""

import os
import time

from qamem.daemon.store import failure_details
from tests.support.artefacts import json_report, saved

ERROR = """Error: expect(received).toEqual(expected) // deep equality

  Object {
-   "total": 24,
+   "total": 0,
  }"""


def details(local, hour=14):
    snippet = "\n\n  3 | await page.fill('#pw', 'hunter2!');\n> 4 | expect(cart).toEqual(full);"
    error = {"message": ERROR + snippet, "stack": f"    at {local.root}/tests/pay.spec.ts:4:14"}
    report = json_report(
        local.root, status="failed", errors=[error], startTime=f"2026-05-15T{hour}:00Z"
    )
    local.operate("ingest", paths=[str(saved(local.root / "results.json", report))])
    with local.memory.read() as reader:
        listed = local.call("memory_get_test_history")["runs"]
        return [local.memory.failure_details.of(reader.view.run(each["id"])) for each in listed]


def test_it_has_the_whole_error_and_its_line_and_none_of_that_is_in_the_store(local):
    [[detail]] = details(local)
    assert (detail.error, detail.file, detail.line) == (ERROR, "tests/pay.spec.ts", 4)
    local.operate("export", path=str(local.root / "export.jsonl"))
    assert '"total' not in (local.root / "export.jsonl").read_text().replace("\\", "")


def test_an_old_one_expires_and_is_deleted(local):
    details(local)
    [old] = (local.root / ".qamem/failures").iterdir()
    os.utime(old, (0, time.time() - failure_details.KEPT_SECONDS - 1))
    assert [len(each) for each in details(local, hour=15)] == [1, 0]
    assert not old.exists()


def test_the_oldest_give_way_when_the_folder_is_full(local, monkeypatch):
    details(local)
    [old] = (local.root / ".qamem/failures").iterdir()
    os.utime(old, (0, time.time() - 60))
    monkeypatch.setattr(failure_details, "MOST_BYTES", old.stat().st_size)
    assert [len(each) for each in details(local, hour=15)] == [1, 0]
