"""A checkout believes the runs of its own git history."""

import json
import re
import shutil
import time

import pytest

from qamem.domain.errors import UsageError
from qamem.domain.times import iso
from tests.support.beliefs import equals_a_rebuild, selectors
from tests.support.repos import SPEC, commit, git, ran, use


@pytest.fixture
def shop(local):
    """On main, `#pay` has passed twice."""
    git(local.root, "init", "-b", "main")
    local.write("app.js", "version 1")
    use(local.root, "#pay")
    commit(local.root)
    local.ingest_records(ran(local.root), ran(local.root))
    return local


def states(shop):
    return {locator[9:-2]: row["state"] for locator, row in selectors(shop).items()}


def repairs(shop):
    items = shop.call("memory_recall", types=["healing_outcome"])["items"]
    return [(item["oldLocator"][9:-2], item["locator"][9:-2]) for item in items]


def failing(shop):
    return bool(shop.operate("explain")["diagnoses"])


def break_on_a_branch(shop, name="feature"):
    git(shop.root, "checkout", "-b", name)
    shop.write("app.js", name)
    commit(shop.root)
    shop.ingest_records(ran(shop.root, ok=False), ran(shop.root, ok=False))


def mend(shop, element="#buy"):
    use(shop.root, element)
    commit(shop.root)
    shop.ingest_records(ran(shop.root), ran(shop.root))


def test_every_answer_follows_a_switch_with_no_run_and_no_commit(shop):
    break_on_a_branch(shop)
    head = shop.memory.store.head()
    for branch, broken in [("main", False), ("feature", True), ("main", False)]:
        git(shop.root, "checkout", branch)
        assert states(shop) == {"#pay": "broken" if broken else "trusted"}
        assert failing(shop) == broken
        assert len(shop.call("memory_get_test_history")["runs"]) == (4 if broken else 2)
        assert bool(shop.call("memory_get_page_model")["pages"][0]["elements"]) != broken
        assert bool(shop.call("get_project_memory")["repeated_failures"]) == broken
        assert bool(shop.call("memory_check_learnings", text="Use #pay")["rejected"]) == broken
        recalled = {item["type"] for item in shop.call("memory_recall", query="pay")["items"]}
        assert recalled == {"failure_pattern" if broken else "stable_locator"}
    assert shop.memory.store.head() == head


@pytest.mark.parametrize("how", ["merge", "squash", "uncommitted squash", "rebase"])
def test_a_branch_arrives_however_it_is_merged(shop, how):
    break_on_a_branch(shop)
    mend(shop)
    git(shop.root, "checkout", "main")
    shop.write("other.js", "main has moved on")
    commit(shop.root)
    assert (states(shop), repairs(shop)) == ({"#pay": "trusted"}, [])
    if how == "rebase":
        git(shop.root, "rebase", "main", "feature")
        git(shop.root, "checkout", "main")
    git(shop.root, "merge", "--squash" if "squash" in how else "--no-edit", "feature")
    if how == "squash":
        commit(shop.root)
    git(shop.root, "branch", "-D", "feature")
    # Only a true merge brings the branch's failures.
    assert states(shop) == {"#buy": "trusted", "#pay": "broken" if how == "merge" else "retired"}
    assert (repairs(shop), failing(shop)) == ([("#pay", "#buy")], False)


def test_runs_from_elsewhere_stop_filling_in_once_the_scripts_have_run_here(shop):
    git(shop.root, "checkout", "-b", "feature")
    mend(shop)
    git(shop.root, "checkout", "main")
    use(shop.root, "#buy")
    assert states(shop)["#buy"] == "trusted"
    commit(shop.root, "The same edit")
    shop.ingest_records(ran(shop.root, ok=False))
    assert states(shop)["#buy"] == "broken"


def test_a_pass_on_a_branch_does_not_mend_main(shop):
    shop.ingest_records(ran(shop.root, ok=False), ran(shop.root, ok=False))
    git(shop.root, "checkout", "-b", "fix")
    mend(shop)
    assert (repairs(shop), failing(shop)) == ([("#pay", "#buy")], False)
    git(shop.root, "checkout", "main")
    assert (states(shop), repairs(shop), failing(shop)) == ({"#pay": "broken"}, [], True)


def test_main_running_in_between_makes_no_repair_and_no_flake_and_hides_none(shop):
    git(shop.root, "checkout", "-b", "feature")
    use(shop.root, "#wrong")
    commit(shop.root)
    shop.ingest_records(ran(shop.root, ok=False))
    git(shop.root, "checkout", "main")
    shop.ingest_records(ran(shop.root))
    git(shop.root, "checkout", "feature")
    mend(shop)
    git(shop.root, "checkout", "main")
    git(shop.root, "merge", "feature")
    assert repairs(shop) == [("#wrong", "#buy")]
    steps = shop.call("get_project_memory")["fragile_steps"]
    assert [step["reasons"] for step in steps] == [["repaired"]]
    assert equals_a_rebuild(shop)


def test_an_id_from_another_branch_still_resolves(shop):
    git(shop.root, "checkout", "-b", "feature")
    mend(shop)
    fact = selectors(shop)["locator('#buy')"]["stableId"]
    run = shop.call("memory_get_test_history")["runs"][0]["id"]
    git(shop.root, "checkout", "main")
    assert shop.call("memory_why", id=fact)["state"] == "elsewhere"
    for asked in (fact, "#buy"):
        [life] = shop.operate("why", id=asked)["lives"]
        assert "outside this checkout's history" in life["verdict"]
    assert shop.operate("why", id=run)["run"]["run"]["gitBranch"] == "feature"


def test_a_commit_that_was_never_fetched_is_elsewhere_and_no_commit_is_everywhere(shop):
    unfetched = {"commit": "d" * 40, "branch": "main"}
    stored = shop.ingest_records(*(ran(shop.root, ok=False, git=unfetched) for _ in range(2)))
    run = re.search(r"2 runs failed outside.*explain (\w+)", stored["notes"][-1])[1]
    assert shop.operate("explain", asked=run)["diagnoses"][0]["cause"] == "locator"
    assert states(shop) == {"#pay": "trusted"}
    shop.ingest_records(ran(shop.root, ok=False, git=None, scripts={}))
    assert states(shop) == {"#pay": "contradicted"}


def test_with_no_git_every_run_counts(shop, make_local):
    break_on_a_branch(shop)
    git(shop.root, "checkout", "main")
    plain = make_local()
    shop.operate("export", path=str(plain.root / "all.jsonl"))
    shutil.copytree(shop.root / "tests", plain.root / "tests")
    plain.operate("import", path="all.jsonl")
    assert states(plain) == {"#pay": "broken"}


@pytest.mark.parametrize("depth", [None, 1])
def test_a_ci_job_on_a_merge_commit_sees_main_and_its_own_branch(shop, tmp_path, depth):
    for _ in range(2):
        commit(shop.root)
    shop.ingest_records(ran(shop.root))
    break_on_a_branch(shop, "other")
    git(shop.root, "checkout", "-b", "feature", "main")
    mend(shop)
    git(shop.root, "checkout", "--detach", "main")
    git(shop.root, "merge", "--no-ff", "--no-edit", "feature")
    git(shop.root, "update-ref", "refs/pull/1/merge", "HEAD")
    git(tmp_path, "init")
    shallow = [f"--depth={depth}"] if depth else []
    git(tmp_path, "fetch", *shallow, shop.root.as_uri(), "refs/pull/1/merge")
    git(tmp_path, "checkout", "FETCH_HEAD")
    shop.checkout = tmp_path
    shop.ingest_records(ran(tmp_path))
    counts = {k[9:-2]: (r["passingRuns"], r["failureCount"]) for k, r in selectors(shop).items()}
    assert counts == {"#buy": (3, 0), "#pay": (3, 0)}
    review = shop.operate("diff", branch=True)
    assert review["runs"] == {"total": 3, "passed": 3, "failed": 0}
    git(shop.root, "checkout", "main")
    shop.checkout = shop.root
    assert states(shop) == {"#pay": "trusted"}


def test_a_diff_of_a_branch_tells_what_it_changed_and_nothing_of_others(shop):
    break_on_a_branch(shop)
    git(shop.root, "checkout", "-b", "other", "main")
    mend(shop, "#other")
    git(shop.root, "checkout", "feature")
    mend(shop)
    review = shop.operate("diff", branch=True)
    assert (review["runs"], review["edits"]) == ({"total": 4, "passed": 2, "failed": 2}, [SPEC])
    changes = {(each["kind"], each["subject"]["locator"][9:-2]) for each in review["changes"]}
    assert changes == {
        ("broken", "#pay"), ("failed", "#pay"), ("repaired", "#buy"), ("gained", "#buy"),
    }  # fmt: skip
    assert shop.operate("diff", base="main") == review
    with pytest.raises(UsageError, match="fetch that branch"):
        shop.operate("diff", base="--no-such-branch")


def report_here(shop, root, ok):
    """Playwright's JSON report, which names no commit, of a run that begins now."""
    time.sleep(0.02)
    error = "locator.click: Timeout 3000ms exceeded.\nCall log:\n  - waiting for locator('#pay')"
    result = {
        "status": "passed" if ok else "failed",
        "startTime": iso(time.time_ns() // 1_000_000),
        "duration": 5,
        "retry": 0,
        "errors": [] if ok else [{"message": error}],
    }
    spec = {
        "title": "places an order",
        "file": "checkout.spec.ts",
        "tests": [{"results": [result]}],
    }
    suite = {"title": spec["file"], "file": spec["file"], "specs": [spec]}
    path = shop.root.with_name(f"{shop.root.name}.json")
    path.write_text(json.dumps({"config": {"rootDir": str(root / "tests")}, "suites": [suite]}))
    return str(path)


def fails_in(shop, root):
    shop.checkout = root
    path = report_here(shop, root, ok=False)
    assert shop.operate("ingest", paths=[path])["added"] == 1


def test_uncommitted_edits_in_a_worktree_count_there_alone(shop, tmp_path):
    git(shop.root, "worktree", "add", "-b", "agent", tmp_path / "agent")
    (tmp_path / "agent/app.js").write_text("the agent's edit")
    fails_in(shop, tmp_path / "agent")
    assert failing(shop)
    commit(tmp_path / "agent")
    assert failing(shop)
    shop.checkout = shop.root
    shop.write("app.js", "an edit of the same file")
    assert (failing(shop), states(shop)) == (False, {"#pay": "trusted"})


def test_a_pass_of_an_edited_script_counts_for_everyone_once_that_is_committed(shop, tmp_path):
    git(shop.root, "worktree", "add", "-b", "agent", tmp_path / "agent")
    shop.checkout = tmp_path / "agent"
    with (shop.checkout / SPEC).open("a") as spec:
        spec.write("// edited")
    shop.operate("ingest", paths=[report_here(shop, shop.checkout, ok=True)])
    commit(shop.checkout)
    shop.checkout = shop.root
    assert len(shop.call("memory_get_test_history")["runs"]) == 2
    git(shop.root, "merge", "agent")
    assert len(shop.call("memory_get_test_history")["runs"]) == 3
    fails_in(shop, shop.root)
    assert len(shop.call("memory_get_test_history")["runs"]) == 4


def test_a_failure_goes_and_comes_back_with_the_edits_that_it_had(shop):
    shop.write("app.js", "an experiment")
    fails_in(shop, shop.root)
    git(shop.root, "stash")
    assert not failing(shop)
    git(shop.root, "stash", "pop")
    git(shop.root, "checkout", "-b", "carried")
    assert failing(shop)
    shop.write("app.js", "version 1")
    assert not failing(shop)


@pytest.mark.parametrize("experiment", ["Pay now\nTotal\n", "Order\nthrow\nTotal\n", "Total\n"])
def test_an_edit_that_was_thrown_away_does_not_return_with_the_next(shop, experiment):
    shop.write("app.js", "Order\nTotal\n")
    commit(shop.root)
    shop.write("app.js", experiment)
    fails_in(shop, shop.root)
    shop.write("app.js", f"{experiment}// more work\n")
    assert failing(shop)
    git(shop.root, "checkout", "app.js")
    shop.write("app.js", "Order\nTotal\n// other work\n")
    assert not failing(shop)
    commit(shop.root)
    assert (failing(shop), states(shop)) == (False, {"#pay": "trusted"})
    shop.write("app.js", experiment)
    assert failing(shop)


def test_a_report_that_is_read_after_a_switch_belongs_to_the_branch_that_ran(shop):
    git(shop.root, "checkout", "-b", "feature")
    shop.write("app.js", "version 2")
    commit(shop.root)
    path = report_here(shop, shop.root, ok=False)
    time.sleep(1)  # the reflog counts in seconds
    git(shop.root, "checkout", "main")
    shop.operate("ingest", paths=[path])
    assert not failing(shop)
    git(shop.root, "checkout", "feature")
    assert failing(shop)


def test_a_generated_spec_that_git_ignores_is_no_edit(shop, tmp_path):
    git(shop.root, "rm", "--cached", SPEC)
    shop.write(".gitignore", "tests\n")
    commit(shop.root)
    git(shop.root, "worktree", "add", "--detach", tmp_path / "other")
    fails_in(shop, shop.root)
    shop.checkout = tmp_path / "other"
    assert states(shop) == {"#pay": "contradicted"}
