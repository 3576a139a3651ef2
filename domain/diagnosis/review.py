"""Whether an edited test was repaired, or only made green."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal, NamedTuple, get_args

from qamem.domain.diagnosis.alignment import edited_blocks, is_action, is_wait, shape
from qamem.domain.diagnosis.incidents import Trees
from qamem.domain.diagnosis.page_code import judge_waits, judge_writes
from qamem.domain.diagnosis.proof import Objection, code_of, judge_test
from qamem.domain.diagnosis.repairs import Fault, edit_in, faults_among, objection_to
from qamem.domain.diagnosis.rewording import reworded
from qamem.domain.diagnosis.written_checks import WrittenTest, judge_written, reworded_checks
from qamem.domain.runs import Run

# The worst first.
Verdict = Literal[
    "expectation_changed", "other_element", "weakened", "skipped", "deleted", "failing", "not_run",
    "repaired", "passing",
]  # fmt: skip
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SOUND: tuple[Verdict, ...] = ("repaired", "passing")

_SNAPSHOT_MATCHERS = ("toHaveScreenshot", "toMatchSnapshot", "toMatchAriaSnapshot")
_RENAMED = 0.6  # the share of its steps that a test keeps under a new title


class Review(NamedTuple):
    verdict: Verdict
    reason: str


@dataclass(frozen=True)
class EditedTest:
    """One test in one project. Runs come newest first."""

    then: WrittenTest | None
    now: WrittenTest | None
    after: Sequence[Run] = ()  # of the scripts as they are
    before: Sequence[Run] = ()  # of the scripts as they were
    others: Sequence[Run] = ()  # of any other version
    is_gone: bool = False  # for a generated title: its spec has run without it
    snapshots: Sequence[str] = ()  # the stored snapshots of its spec that changed

    @property
    def is_new(self) -> bool:
        return not self.before and (self.then is None or self.then.is_generated)

    @property
    def last_pass(self) -> Run | None:
        """The pass that shows what the test proved before the edit.

        A later version may already have been weakened, so it must not be the measure.
        """
        own = [run for run in self.before if run.passed and run.steps]
        since = self.before[0].at if self.before else None
        older = [run for run in self.others if run.passed and run.steps]
        if since is None:
            return older[0] if older else None
        return next(iter(own), None) or next((run for run in older if run.at < since), None)


def is_reviewed(test: EditedTest) -> bool:
    """Not one that had gone already, nor one that was and is skipped."""
    if test.then and test.now and test.then.skipped and not test.after:
        return not test.now.skipped
    if test.before and test.after and test.before[0].status == test.after[0].status == "skipped":
        return False
    spelt_out = any(each and not each.is_generated for each in (test.then, test.now))
    return spelt_out or bool(test.before or test.after)


def review_test(test: EditedTest, trees: Trees) -> Review:
    if stopped := _not_passing(test):
        return stopped
    run = test.after[0]
    if run.expected_to_fail:
        return Review("passing", "it fails, as it was already expected to")
    if test.is_new:
        return Review("passing", "it is new, and passes")
    test = _in_new_words(test, run)
    last_pass = test.last_pass
    faults = faults_among(_failures(test, last_pass, run), last_pass, trees)
    if objection := _objection(test, run, faults, trees):
        return Review(*objection)
    if not (run.steps or any(each.steps for each in (*test.before, *test.others))) and test.now:
        return Review("not_run", "its runs hold no steps to compare. Run it with `qamem run`")
    if not (last_pass or faults):
        reason = "it passes, but no run from before the edit shows what it proved then"
        return Review("not_run", reason)
    if not run.steps:
        return Review("not_run", "its latest run holds no steps. Run it with `qamem run`")
    return _sound(run, faults, last_pass)


def renamed_from(new: EditedTest, gone: Sequence[EditedTest]) -> EditedTest | None:
    """The deleted test whose steps a new one has taken over."""

    def share(old: EditedTest) -> float:
        then = old.last_pass or next(iter(old.before), None)
        if then is None or not new.after or then.case.project != new.after[0].case.project:
            return 0
        was, now = ([*map(shape, run.steps)] for run in (then, new.after[0]))
        return SequenceMatcher(None, was, now, autojunk=False).ratio() if then.steps else 0

    best = max(gone, key=share, default=None)
    return best if best and share(best) >= _RENAMED else None


def is_deleted(test: EditedTest) -> bool:
    return not test.after and (test.is_gone or (test.then is not None and test.now is None))


def _not_passing(test: EditedTest) -> Review | None:
    if is_deleted(test):
        was_failing = bool(test.before) and test.before[0].failed
        return Review("deleted", f"it was deleted{', and was failing' if was_failing else ''}")
    run = next(iter(test.after), None)
    if run.status == "skipped" if run else (test.now and test.now.skipped):
        return Review("skipped", "it is now skipped")
    if run is None or not (run.failed or run.status == "passed"):
        return Review("not_run", "it has not run since its scripts changed")
    if run.expected_to_fail and not any(each.expected_to_fail for each in test.before):
        return Review("skipped", "it is now marked as expected to fail")
    if run.expected_to_fail:
        return None if run.failed else Review("failing", "it is expected to fail, and passed")
    if run.failed:
        error = run.failure.message if run.failure else "no artefact says why"
        return Review("failing", f"it fails: {error}")
    return Review("failing", "it passed only on a retry") if run.attempt else None


def _in_new_words(test: EditedTest, run: Run) -> EditedTest:
    pairs = test.then and test.now and reworded_checks(test.then, test.now)
    if not pairs:
        return test
    before, others = (
        [reworded(r, run, pairs) for r in runs] for runs in (test.before, test.others)
    )
    return replace(test, before=before, others=others)


def _failures(test: EditedTest, last_pass: Run | None, run: Run) -> list[Run]:
    """Those that the edit was to mend. If they are known, failed tries add none."""
    since = last_pass.at if last_pass else 0
    own, others = (
        [r for r in runs if r.failed and since < r.at] for runs in (test.before, test.others)
    )
    others = [each for each in others if each.at < run.at]
    return own[::-1] or others[-1:]


def _objection(
    test: EditedTest, run: Run, faults: Sequence[Fault], trees: Trees
) -> Objection | None:
    last_pass = test.last_pass
    found = [
        test.then and test.now and judge_written(test.then, test.now),
        run.steps and last_pass and judge_test(last_pass.steps, last_pass, run, trees),
        *(objection_to(run, fault) for fault in faults if run.steps),
        run.steps and last_pass and _dropped_last_step(last_pass, run),
        _changed_page_code(test, run),
    ]
    if test.snapshots and any(step.matcher in _SNAPSHOT_MATCHERS for step in run.steps):
        found.append(Objection("expectation_changed", f"{test.snapshots[0]} was updated"))
    return next((each for each in found if isinstance(each, Objection)), None)


def _changed_page_code(test: EditedTest, run: Run) -> Objection | None:
    if not (test.then and test.now):
        return None
    failures = _failures(test, test.last_pass, run)
    failed = (step for each in failures for step in each.steps if not step.ok)
    is_checked = bool(test.now.checks) or any(step.matcher for step in run.steps)
    may_go = is_checked and not any(is_wait(step) and not step.locator for step in failed)
    if objection := judge_waits(test.then.waits, test.now.waits, may_go):
        return objection
    return judge_writes(test.then.writes, test.now.writes) if failures else None


def _dropped_last_step(last_pass: Run, run: Run) -> Objection | None:
    """An action that no check follows is itself all that proves its element to be there."""
    steps = last_pass.steps
    for removed, added in edited_blocks(steps, run.steps):
        actions = [steps[at] for at in removed if is_action(steps[at]) and steps[at].verdict]
        is_checked = any(step.matcher for step in steps[removed.start :])
        if len(actions) > sum(bool(run.steps[at].locator) for at in added) and not is_checked:
            return Objection("weakened", f"{code_of(actions[-1])} is no longer done")
    return None


def _sound(run: Run, faults: Sequence[Fault], last_pass: Run | None) -> Review:
    edits = [edit for fault in faults if (edit := edit_in(run, fault))]
    if edits:
        changes = "; ".join(f"{edit.before} became {edit.after}" for edit in edits)
        return Review("repaired", f"{changes}, and every check is as strong")
    is_same = last_pass and not edited_blocks(last_pass.steps, run.steps)
    if faults and not is_same:
        return Review("repaired", "it failed, and now passes with every check as strong")
    return Review(
        "passing", f"it passes with {'the same steps' if is_same else 'every check kept'}"
    )
