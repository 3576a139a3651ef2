"""`check` finds what is wrong, and mends only what is derived."""

import sqlite3
from contextlib import closing

from msgspec.structs import replace

from qamem.domain.base import sealed
from qamem.domain.runs import Visit
from tests.support.answers import answers
from tests.support.records import record, step
from tests.support.sealed import observation

RUNS = [record(step("click", "#pay"), step("click", "#buy"), step("click", "#ok")) for _ in "ab"]


def faults(workspace, **arguments):
    result = workspace.operate("check", **arguments)
    found = {part["name"]: part["problems"] for part in result["parts"] if part["problems"]}
    return result["ok"], found


def test_rollups_that_differ_are_found_and_rebuilt(local):
    local.ingest_records(*RUNS)
    before = answers(local)
    with closing(sqlite3.connect(local.root / ".qamem" / "rollups.db")) as db, db:
        db.execute("UPDATE facts SET support = 99")
    found = {"rollups": ["The facts differ from a rebuild."]}
    assert faults(local) == (False, found)
    assert faults(local, repair=True) == (True, found)
    assert (faults(local), answers(local)) == ((True, {}), before)


def test_rollups_with_a_torn_page_are_rebuilt(local):
    local.ingest_records(*RUNS)
    before, path = answers(local), local.root / ".qamem" / "rollups.db"
    local.reopen()
    with closing(sqlite3.connect(path)) as db:
        [(page,)] = db.execute("SELECT rootpage FROM sqlite_schema WHERE name = 'citations'")
        [(size,)] = db.execute("PRAGMA page_size")
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    ok, found = faults(local, repair=True)
    assert (ok, list(found), answers(local)) == (True, ["rollups"], before)


def test_a_citation_of_nothing_is_found(local):
    run = sealed(replace(observation(1), visits=(Visit("/cart", ("lost-view",)),)))
    local.memory.commit([run], "Add")
    found = {"citations": [f"{run.key} cites lost-view, which is not stored."]}
    assert faults(local, repair=True) == (False, found)


def test_a_store_changed_by_hand_is_reported_and_never_repaired(local):
    local.ingest_records(*RUNS)
    with local.memory.store.writing() as engine:
        engine.run("UPDATE test_runs SET status = 'failed'")
        head = engine.call("commit", "-A", "-m", "By hand")
    ok, found = faults(local, repair=True)
    assert (ok, list(found), local.memory.store.head()) == (False, ["store"], head)


def test_an_index_that_differs_is_found_and_rebuilt(make_local):
    local = make_local(index=True)
    local.ingest_records(*RUNS)
    assert faults(local) == (True, {})
    with local.memory.indexer.mirror.database.connection() as connection:
        connection.execute("DELETE FROM documents WHERE text LIKE '%#pay%'")
        connection.execute("UPDATE documents SET text = 'Trust me' WHERE text LIKE '%#buy%'")
    ok, found = faults(local)
    assert not ok
    assert [problem.split(" ", 1)[1] for problem in found["index"]] == [
        "is indexed with the wrong text.",
        "is missing.",
    ]
    assert faults(local, repair=True) == (True, found)
    assert faults(local) == (True, {})
