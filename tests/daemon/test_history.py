"""Log, tag, SQL and revert."""

import pytest

from qamem.domain.base import sealed
from qamem.domain.errors import QamemError, UsageError
from qamem.domain.records import Session
from tests.support.answers import answers, selector
from tests.support.records import record, step

PAY = step("click", "#pay")


def test_the_log_is_empty_before_the_first_run_and_creates_nothing(local):
    assert local.operate("log")["commits"] == []
    with pytest.raises(QamemError, match="Memory is empty"):
        local.operate("tag", name="v1")
    assert not (local.root / ".qamem").exists()


def test_the_log_lists_commits_with_their_tags(local):
    first, second = (local.ingest_records(record(PAY))["commit"] for _ in range(2))
    local.operate("tag", name="v1", ref="HEAD~1")
    log = local.operate("log", limit=2)
    assert [(each["hash"], each["tags"]) for each in log["commits"]] == [
        (second, []),
        (first, ["v1"]),
    ]
    assert log["more"] and not local.operate("log")["more"]
    assert local.operate("log", ref="v1")["commits"][0]["hash"] == first


def test_sql_says_when_it_has_left_rows_out(local):
    local.ingest_records(record(PAY, PAY, PAY))
    found = local.operate("sql", query="SELECT locator, 1e999 AS n FROM selector_history", limit=2)
    assert found == {
        "columns": ["locator", "n"],
        "rows": [["locator('#pay')", "inf"]] * 2,
        "more": True,
    }


def test_the_journal_tells_of_a_locator_once_it_is_a_learning(local):
    query = "SELECT was, became FROM journal"
    local.ingest_records(record(PAY))
    assert local.operate("sql", query=query)["rows"] == []
    local.ingest_records(record(PAY))
    assert [was for was, _ in local.operate("sql", query=query)["rows"]] == ["seen"]


def test_reverting_an_old_ingest_is_as_if_it_had_never_been_made(local, make_local):
    runs = [record(PAY), record(step("click", "#pay", ok=False)), record(PAY), record(PAY)]
    commits = [local.ingest_records(run)["commit"] for run in runs]
    with_it = answers(local)
    without = make_local()
    without.ingest_records(runs[0], *runs[2:])

    reverted = local.operate("revert", ref=commits[1][:8], reason="a broken build")
    assert (reverted["runsRemoved"], answers(local)) == (1, answers(without))
    assert local.ingest_records(runs[1])["commit"] is None
    assert local.operate("revert", ref=commits[1])["commit"] is None

    assert local.operate("revert", ref=reverted["commit"])["runsRestored"] == 1
    assert answers(local) == with_it
    assert local.operate("check")["ok"]


def test_an_artefact_stays_stored_or_reverted_when_its_text_has_become_data(local):
    spec = local.root / "tests/checkout.spec.ts"
    spec.parent.mkdir(exist_ok=True)
    spec.write_text("await page.click('#pay'); await page.getByText('Thank you').click();")
    thanks = step("click", locator="getByText('Thank you')")
    kept, reverted = (record(PAY, thanks, minute=minute) for minute in (1, 2))
    local.ingest_records(kept)
    local.operate("revert", ref=local.ingest_records(reverted)["commit"])
    spec.write_text("await page.click('#pay'); await page.getByText(greeting).click();")
    again = local.ingest_records(kept, reverted, record(PAY, thanks, minute=3))
    assert (again["added"], again["duplicates"], again["retracted"]) == (1, 2, 1)
    stored = local.operate("sql", query="SELECT locator FROM selector_history")["rows"]
    assert ["getByText('${value}')"] in stored and len(stored) == 6


def test_one_run_can_be_reverted(local):
    local.ingest_records(record(PAY), record(PAY))
    newest, oldest = local.call("memory_get_test_history")["runs"]
    local.operate("revert", ref=newest["id"])
    assert local.call("memory_get_test_history")["runs"] == [oldest]
    assert not selector(local, "#pay")["stable"]
    with pytest.raises(UsageError, match="revert that commit"):
        local.operate("revert", ref=newest["id"])


def test_a_revert_spares_the_sessions_that_travelled_with_the_commit(local):
    session = sealed(Session(at=1, session="one", consulted=True))
    local.memory.deferred.add(session)
    local.operate("revert", ref=local.ingest_records(record(PAY))["commit"])
    with local.memory.read() as reader:
        assert reader.view.is_live(session.key)


def test_an_edit_is_not_evidence_and_cannot_be_reverted(local):
    local.write("tests/checkout.spec.ts", "await page.click('#pay')")
    local.ingest_records(record(PAY))
    local.write("tests/checkout.spec.ts", "await page.click('#buy')")
    assert local.operate("log")["commits"][0]["message"].startswith("Edit")
    refused = local.operate("revert", ref="HEAD")
    assert refused["commit"] is None
    assert "undo the edit in the file" in refused["note"]
