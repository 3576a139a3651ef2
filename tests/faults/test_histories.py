"""Two clones ingest, edit, undo, revert, consolidate, merge and switch branches, in any order."""

import hashlib
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from qamem.domain.runs import Observation, run_id
from tests.support.beliefs import contents
from tests.support.effort import soak_only, times
from tests.support.postgres import shared_dsn
from tests.support.records import record, step
from tests.support.repos import commit, git
from tests.support.workspaces import Local

SPEC = "tests/checkout.spec.ts"
ELEMENTS = ("#pay", "#buy", "#order")
BRANCHES = ("main", "feature", "other")
sides = st.sampled_from([0, 1])
# Few enough that both clones often ingest the very same run.
attempts = st.tuples(
    st.integers(0, 5),
    st.sampled_from(["pays", "pays again"]),
    st.sampled_from(ELEMENTS),
    st.sampled_from([True, True, False]),
    st.sampled_from(["", "desktop", "phone"]),
    st.sampled_from([None, *BRANCHES]),
)


def script(element):
    return f"await page.locator('{element}').click()"


def run_of(heads, minute, title, element, passed, project="", branch=None):
    steps = [step("goto", page="/"), step("click", element, ok=passed)]
    if passed:
        steps.append(step("expect", "#done", page="/thanks", matcher="toBeVisible"))
    scripts = {SPEC: hashlib.sha256(script(element).encode()).hexdigest()}
    where = branch and {"commit": heads[branch], "branch": branch}
    return record(
        *steps, minute=minute, title=title, scripts=scripts, project=project or None, git=where
    )


class Clones(RuleBasedStateMachine):
    def __init__(self, environ, done):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory(prefix="qamem-tests-")
        self.clones = [Local(Path(self.folder.name, name), environ) for name in "ab"]
        self.texts = [[script("#pay")], [script("#pay")]]
        self.commits = [[], []]
        self.done = done

    def teardown(self):
        for clone in self.clones:
            clone.close()
        self.folder.cleanup()

    @initialize()
    def share(self):
        remote = str(Path(self.folder.name, "remote.db"))
        first, second = self.clones
        git(first.root, "init", "-b", "main")
        self.heads = {"main": commit(first.root)}
        for branch in BRANCHES[1:]:
            git(first.root, "checkout", "-b", branch, "main")
            self.heads[branch] = commit(first.root, branch)
        git(second.root, "init", "-b", "unborn")
        git(second.root, "fetch", first.root, "refs/heads/*:refs/heads/*")
        for clone in self.clones:
            git(clone.root, "checkout", "main")
            clone.write(SPEC, script("#pay"))
        self.ingest(0, [(0, "pays", "#pay", True), (1, "pays", "#pay", True)])
        first.operate("add_remote", name="origin", url=remote)
        first.operate("push")
        second.operate("clone", url=remote)

    @rule(side=sides, runs=st.lists(attempts, min_size=1, max_size=4))
    def ingest(self, side, runs):
        records = [run_of(self.heads, *each) for each in runs]
        self.verify("ingest", side, self.clones[side].ingest_records(*records))
        assert self.clones[side].ingest_records(*records)["commit"] is None

    @rule(side=sides, element=st.sampled_from([*ELEMENTS, "#unknown"]))
    def edit(self, side, element):
        self.texts[side].append(script(element))
        self.save("edit", side)

    @rule(side=sides)
    def undo(self, side):
        if len(self.texts[side]) > 1:
            self.texts[side].pop()
            self.save("undo", side)

    @rule(side=sides, back=st.integers(1, 4))
    def revert(self, side, back):
        if self.commits[side]:
            ref = self.commits[side][-back:][0]
            self.verify("revert", side, self.clones[side].operate("revert", ref=ref))

    @rule(side=sides, element=st.sampled_from(ELEMENTS), end=st.sampled_from(".!"))
    def consolidate(self, side, element, end):
        clone = self.clones[side]
        for note in (f"Wait for {element}", f"wait for {element}{end}"):
            clone.call("memory_save_insight", category="timing", content=note)
            self.commits[side].append(clone.memory.store.head())
        self.verify("consolidate", side, clone.operate("consolidate"))

    @rule(side=sides)
    def merge(self, side):
        ours, theirs = self.clones[side], self.clones[1 - side]
        for clone in (theirs, ours):
            clone.operate("pull")
            clone.operate("push")
        self.verify("merge", side, {"commit": ours.memory.store.head()})
        theirs.operate("pull")
        self.verify("merge", 1 - side, {"commit": None})
        assert contents(ours) == contents(theirs)

    @rule(side=sides, branch=st.sampled_from(BRANCHES))
    def switch(self, side, branch):
        git(self.clones[side].root, "checkout", branch)
        self.verify("switch", side, {"commit": None})
        self.done.add("switch")

    def save(self, action, side):
        clone = self.clones[side]
        before = clone.memory.store.head()
        clone.write(SPEC, self.texts[side][-1])
        head = clone.operate("status")["head"]
        self.verify(action, side, {"commit": head if head != before else None})

    def verify(self, action, side, result):
        clone = self.clones[side]
        if result["commit"]:
            self.commits[side].append(result["commit"])
            self.done.add(action)
        parts = clone.operate("check")["parts"]
        assert [part for part in parts if part["problems"]] == []
        assert parts[-1]["checked"] == clone.memory.indexer.enabled
        with clone.memory.read() as kept, clone.memory.rebuilt() as fresh, fresh.read() as view:
            counted_afresh = kept.checkout.lines.scoped(view).all_learnings()
            assert list(kept.view.all_learnings()) == list(counted_afresh)
        store = clone.memory.store
        records = store.changes(None, store.head())
        stored = {run_id(each.key) for each in records if isinstance(each, Observation)}
        live = {run["id"] for run in clone.call("memory_get_test_history", limit=1000)["runs"]}
        question = "wait for pay buy order done cart thanks"
        for item in clone.call("memory_recall", query=question, limit=50)["items"]:
            assert item["evidence"], item
            assert set(item["evidence"]) <= stored & live, item
            self.done.add("recall")


@pytest.mark.parametrize(
    "index", [False, pytest.param(True, marks=soak_only)], ids=["rollups", "index"]
)
def test_derived_stores_equal_a_rebuild_and_recalled_facts_cite_stored_runs(index):
    environ = {"QAMEM_INDEX": str(index), "QAMEM_PG_DSN": shared_dsn() if index else ""}
    done = set()
    effort = settings(
        max_examples=5 if index else times(3, 30),
        stateful_step_count=times(16, 25),
        suppress_health_check=list(HealthCheck),
        phases=times([Phase.generate], list(Phase)),
    )
    run_state_machine_as_test(lambda: Clones(environ, done), settings=effort)
    wanted = (
        {"ingest", "edit", "revert", "consolidate", "merge", "switch"} if not index else {"ingest"}
    )
    assert done >= {"recall", *wanted}
