"""A store of every format that was ever released still opens, means the same, and merges."""

import re
import shutil
from contextlib import closing
from pathlib import Path

import pytest

from qamem.dolt_schema import exports, open_store, remotes, sending
from qamem.dolt_schema.embedded import Embedded
from qamem.dolt_schema.migrations import MIGRATIONS
from qamem.dolt_schema.transfer import chapters_of
from tests.support.records import record, step
from tests.support.sealed import START, note, observation
from tests.support.stores import examined

pytestmark = pytest.mark.parametrize("number", [migration.format for migration in MIGRATIONS])


@pytest.fixture
def folder(number, local):
    folder = local.root / ".qamem"
    folder.mkdir()
    shutil.copyfile(Path(__file__).with_name(f"{number}.db"), folder / "memory.db")
    return folder


def exported(number):
    chapters = exports.read(Path(__file__).with_name(f"{number}.jsonl").read_bytes(), "fixture")
    return {record.key: record for chapter in chapters for record in chapter.records}


def test_it_holds_what_its_export_says(number, folder):
    with closing(open_store(folder)) as store:
        assert {each.key: each for each in store.changes(None, store.head())} == exported(number)
        assert len(store.changes(None, store.resolve("first"))) == 1


def test_its_export_is_made_again_line_for_line(number, folder):
    released = Path(__file__).with_name(f"{number}.jsonl").read_bytes().splitlines()
    with closing(open_store(folder)) as store:
        today = b"".join(exports.lines(chapters_of(store))).splitlines()
    assert set(released[1:]) <= set(today)


@pytest.mark.parametrize("older_is", ["theirs", "ours"])
def test_it_merges_with_a_clone_that_stored_the_same_records_today(number, tmp_path, older_is):
    """Both go on from the same commit: one as that format did, and one as it is done today."""
    fixture, records = Path(__file__).with_name(f"{number}.db"), exported(number)
    for name in ("older", "today"):
        (tmp_path / name).mkdir()
        shutil.copyfile(fixture, tmp_path / name / "memory.db")
    with closing(Embedded(tmp_path / "today/memory.db")) as engine:
        engine.call("reset", "--hard", "first")
    with closing(open_store(tmp_path / "today")) as today:
        today.commit([*records.values(), note(9)], "Ingest again", START)
    ours, theirs = ("today", "older") if older_is == "theirs" else ("older", "today")
    with closing(open_store(tmp_path / ours)) as store:
        remotes.add(store, "origin", str(tmp_path / theirs))
        remotes.pull(store, "origin", START)
        found, problems = examined(store)
        assert ({each.key: each for each in found}, problems) == (
            records | {note(9).key: note(9)},
            [],
        )
        steps = sum(len(getattr(each, "steps", ())) for each in found)
        assert store.sql("SELECT COUNT(*) FROM selector_history", 1, 30).rows == [(steps,)]


def test_a_remote_of_it_can_be_cloned_and_sent_to(number, folder, tmp_path):
    with (
        closing(open_store(tmp_path / "clone")) as clone,
        closing(open_store(tmp_path / "ci")) as ci,
    ):
        remotes.clone(clone, str(folder), START)
        assert list(clone.tags()) == ["first"]
        ci.commit([observation(9)], "Ingest", START)
        sending.send(ci, str(folder))
        remotes.pull(clone, "origin", START)
        found, problems = examined(clone)
    assert ({each.key for each in found}, problems) == ({*exported(number), observation(9).key}, [])


def test_the_documented_sql_reads_old_and_new_runs(folder, local):
    local.ingest_records(record(step("click", "#new", ok=False)))
    local.ingest_records(*(record(step("click", "#again")) for _ in range(2)))
    manual = Path(__file__).parents[2].joinpath("docs/reference.md").read_text()
    failed, *others = re.findall(r'^qamem sql "(.*)"', manual, re.M)
    assert sorted(local.operate("sql", query=failed)["rows"]) == [
        ["/cart", "locator('#new')"],
        ["/cart", "locator('#pay')"],
    ]
    assert all(local.operate("sql", query=query)["rows"] for query in others)


def test_it_answers_and_passes_its_check(folder, local):
    runs = local.call("memory_get_test_history")["runs"]
    assert [run["status"] for run in runs] == ["failed", "passed", "passed"]
    assert local.operate("check")["ok"]
