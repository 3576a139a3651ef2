import pytest

from tests.support.beliefs import contents, equals_a_rebuild
from tests.support.records import record, step

PAY = step("click", "#pay")
NOTE = "Wait for the total to update before clicking #pay on /cart"


def sees(text, ok=True):
    return step("expect", "#sum", matcher="toHaveText", expected=text, ok=ok)


def save(workspace, content):
    return workspace.call("memory_save_insight", category="timing", content=content)["id"]


def recalled(workspace, query, kind, **arguments):
    items = workspace.call("memory_recall", query=query, types=[kind], **arguments)["items"]
    return [each for item in items for each in (item, *item["also"])]


@pytest.fixture
def checks(local):
    """One check in two spellings, and a run that has both."""
    local.ingest_records(
        record(sees("Total 5"), sees("Total  5")),
        record(sees("Total 5")),
        record(sees("Total  5"), specPath="tests/other.spec.ts"),
        record(sees("Total 5")),
    )
    return local


def test_a_dry_run_shows_what_one_commit_then_merges(checks):
    head = checks.memory.store.head()
    shown = checks.operate("find_duplicates")
    assert checks.memory.store.head() == head
    assert (shown["degraded"], "only texts" in shown["note"]) == (["model"], True)

    applied = checks.operate("consolidate")
    assert applied["groups"] == shown["groups"]
    assert checks.memory.store.commit_of(applied["commit"]).parents == (head,)
    assert checks.operate("consolidate")["commit"] is None
    assert checks.memory.store.head() == applied["commit"]

    [group] = shown["groups"]
    [survivor] = recalled(checks, "total", "assertion_pattern", specPath="other")
    assert (survivor["id"], survivor["supportCount"]) == (group["survivor"]["id"], 4)
    assert len(set(survivor["evidence"])) == 4
    source = checks.call("memory_why", id=group["sources"][0]["id"])
    assert (source["state"], source["mergedInto"]) == ("merged", survivor["id"])
    assert len(checks.call("memory_why", id=survivor["id"])["runs"]) == 4
    assert len(recalled(checks, "total", "assertion_pattern", asOf=head)) == 2
    assert equals_a_rebuild(checks)


def test_later_runs_of_a_source_count_for_and_against_the_survivor(checks):
    checks.operate("consolidate")
    error = (
        "Error: expect(locator).toHaveText(expected) failed\n\nLocator: locator('#sum')\n"
        'Expected: "Total  5"\nReceived: "Total 6"'
    )
    checks.ingest_records(record(sees("Total  5")), record(sees("Total  5", False), error=error))
    [survivor] = recalled(checks, "total", "assertion_pattern")
    assert (survivor["supportCount"], survivor["contradictionCount"]) == (5, 1)
    assert equals_a_rebuild(checks)


def test_a_revert_parts_them_again_and_they_can_be_merged_anew(checks):
    before = contents(checks)
    checks.operate("revert", ref=checks.operate("consolidate")["commit"])
    assert contents(checks) | {"records": ""} == before | {"records": ""}
    assert checks.operate("consolidate")["commit"]


def test_a_source_stands_in_when_the_survivor_is_reverted(local):
    local.ingest_records(record(PAY), record(PAY))
    commits = {save(local, text): local.memory.store.head() for text in (NOTE, NOTE + "!")}
    [group] = local.operate("consolidate")["groups"]
    assert len(local.call("get_project_memory")["grounded_project_learnings"]) == 1
    local.operate("revert", ref=commits[group["survivor"]["id"]])
    [left] = recalled(local, "total", "insight")
    assert left["id"] == group["sources"][0]["id"]
    assert equals_a_rebuild(local)


def test_clones_that_consolidate_differently_agree(make_local, tmp_path):
    ours, theirs, url = make_local(), make_local(), str(tmp_path / "team.db")
    ours.ingest_records(record(PAY), record(PAY))
    save(ours, NOTE)
    ours.operate("add_remote", name="origin", url=url)
    ours.operate("push")
    theirs.operate("clone", url=url)
    for clone, ending in ((ours, "."), (theirs, "!")):
        save(clone, NOTE + ending)
        assert clone.operate("consolidate")["commit"]
    for clone, operation in ((ours, "push"), (theirs, "pull"), (theirs, "push"), (ours, "pull")):
        clone.operate(operation)
    assert contents(ours) == contents(theirs)
    assert len(recalled(ours, "total", "insight")) == 1
    assert equals_a_rebuild(ours) and equals_a_rebuild(theirs)


def test_the_model_merges_a_rewording_and_no_other_claim(make_local):
    local = make_local(index=True)
    local.ingest_records(record(PAY), record(PAY))
    same = {
        save(local, NOTE),
        save(local, "Before clicking #pay on /cart, wait for the total to update"),
        save(local, "Wait for the total to refresh before clicking #pay on /cart"),
    }
    others = {
        save(local, NOTE.replace("total", "captcha")),
        save(local, NOTE.replace("before", "after")),
        save(local, "Sign in as the admin to see #pay on /cart"),
        save(local, "Sign in as the guest to see #pay on /cart"),
    }
    [group] = local.operate("consolidate")["groups"]
    assert {each["id"] for each in (group["survivor"], *group["sources"])} == same
    assert local.memory.indexer.wait(120)
    assert local.memory.indexer.mirror.ids() & (same | others) == {group["survivor"]["id"], *others}
    assert local.operate("check")["ok"]


def test_the_command_says_what_it_would_do_and_how_to_undo_it(live):
    live.ingest_records(record(sees("Total 5"), sees("Total  5")))
    assert "add --apply" in live.cli("consolidate").stdout
    assert "qamem revert" in live.cli("consolidate", "--apply").stdout
    assert "nothing to merge" in live.cli("consolidate", "--apply").stdout
