"""Queued reports of sessions travel with other commits, and must be counted once."""

from qamem.rollups.sessions import weighed_session
from tests.support.records import record, step


def calls_of(local, session):
    with local.memory.read() as reader:
        standing = weighed_session(reader.view, session)
    return len(standing.session.calls) if standing else 0


def consult(local, session):
    local.session = session
    local.call("memory_get_selectors")
    local.session = None


def test_a_queue_that_outlives_its_commit_is_not_stored_again(local):
    local.ingest_records(record(step("click", "#pay")))
    consult(local, "agent")
    queue = local.root / ".qamem/deferred.jsonl"
    committed = queue.read_bytes()
    local.reopen()
    queue.write_bytes(committed)
    consult(local, "agent")
    local.reopen()
    assert calls_of(local, "agent") == 2


def test_reverting_one_agents_session_spares_anothers(local):
    local.ingest_records(record(step("click", "#pay")))
    consult(local, "bystander")
    local.session = "author"
    local.call("memory_record_session", goal="Pay for an order", toolCalls=[{"name": "click"}])
    local.session = None
    assert local.operate("revert", ref="HEAD")["records"] == 1
    assert calls_of(local, "bystander") == 1
