"""One run with its diagnosis and what it proved, and two runs' steps side by side."""

from collections.abc import Collection, Iterator, Sequence
from itertools import zip_longest
from typing import Annotated

from msgspec import Meta

from qamem.daemon.audit.why import RunStory, why
from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.rows import RunRef
from qamem.daemon.registry import Result
from qamem.daemon.repair import diagnosis
from qamem.daemon.repair.rows import Diagnosis
from qamem.daemon.store.reader import Reader
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.domain.diagnosis.alignment import shape, unchanged_pairs
from qamem.domain.errors import UsageError
from qamem.domain.learning.extraction import fact_id_of
from qamem.domain.runs import Case, FailedRequest, Run, Step
from qamem.rollups import View, attempts, revisions
from qamem.rollups.codec import test_of

RunId = Annotated[str, Meta(pattern=r"^run_[0-9a-f]{12}\Z")]
_STEPS = 500


class Query(ListQuery, kw_only=True):
    id: RunId


class TestRef(Result):
    id: str  # the same in every project
    spec_path: str
    groups: tuple[str, ...]
    title: str


class StepRow(Result):
    action: str
    ok: bool
    page_url: str | None
    locator: str | None
    locator_id: str | None
    expected: str | None
    found: str | None
    place: str | None
    part: str | None


class RunView(Result):
    story: RunStory
    test: TestRef | None  # None: it is an agent's browsing, or is from another line of history
    elsewhere: bool
    duration_ms: int
    viewport: str | None
    mocks: tuple[str, ...]
    failed_requests: tuple[FailedRequest, ...]
    attempts: list[RunRef]  # itself among them, in order
    diagnoses: list[Diagnosis]  # of a retry that passed: the attempt before it
    steps: Listed[StepRow]  # the last ones


class StepPair(Result):
    then: StepRow | None
    now: StepRow | None
    differs: bool


class SideBySide(Result):
    then: RunRef | None
    now: RunRef
    steps: list[StepPair]


def show(call: Call, query: Query) -> RunView:
    story = why(call.memory, call.checkout, query.id).run
    with call.memory.read(call.checkout) as reader:
        run = found(reader.view, query.id)
        elsewhere = bool(revisions.not_believed(reader.view, [run.id]))
        tries = attempts.with_retries(reader.view, run)
        failed_before = (each for each in reversed(tries) if each.failed and each.at <= run.at)
        diagnoses = [] if elsewhere else diagnoses_of(call, reader, next(failed_before, run))
    assert story is not None
    known = {bearing.subject.id for bearing in story.bearings}
    steps = query.cut([_step(step, known) for step in reversed(run.steps)], _STEPS)
    return RunView(
        story=story,
        test=None if elsewhere or run.is_browsing else test_ref(run.case),
        elsewhere=elsewhere,
        duration_ms=run.duration_ms,
        viewport=run.viewport,
        mocks=run.mocks,
        failed_requests=run.failed_requests,
        attempts=list(map(rows.run_ref, tries)),
        diagnoses=diagnoses,
        steps=Listed(steps.rows[::-1], steps.total),
    )


def found(view: View, run_id: str) -> Run:
    if (run := view.run(run_id)) is None:
        raise UsageError(f"There is no run {run_id}. It may have been reverted.")
    return run


def test_ref(case: Case) -> TestRef:
    return TestRef(test_of(case), case.spec, case.groups, case.title)


def diagnoses_of(call: Call, reader: Reader, run: Run) -> list[Diagnosis]:
    """None for a run that ended as it was meant to."""
    if run.expected_to_fail and run.failed:
        return []
    each = diagnosis.each_of_run(reader, run.id, call.memory.failure_details)
    return [one for one in each if one.cause != "none"]


def side_by_side(then: Run | None, now: Run) -> SideBySide:
    pairs = [
        StepPair(
            _step(old) if old else None,
            _step(new) if new else None,
            bool(then) and _differ(old, new),
        )
        for old, new in _aligned(then.steps if then else (), now.steps)
    ]
    return SideBySide(rows.run_ref(then) if then else None, rows.run_ref(now), pairs)


def _aligned(old: Sequence[Step], new: Sequence[Step]) -> Iterator[tuple[Step | None, Step | None]]:
    left = right = 0
    for same_left, same_right in (*unchanged_pairs(old, new), (len(old), len(new))):
        yield from zip_longest(old[left:same_left], new[right:same_right])
        if same_left < len(old):
            yield old[same_left], new[same_right]
        left, right = same_left + 1, same_right + 1


def _differ(old: Step | None, new: Step | None) -> bool:
    """Only what both runs recorded is compared."""
    if old is None or new is None:
        return True
    seen = (old.page, new.page), (rows.element_words(old.element), rows.element_words(new.element))
    moved = any(then and now and then != now for then, now in seen)
    return moved or (shape(old), old.ok) != (shape(new), new.ok)


def _step(step: Step, known: Collection[str] = ()) -> StepRow:
    fact_id = fact_id_of(step)
    check = step.matcher and f"{'not.' if step.negated else ''}{step.matcher}"
    return StepRow(
        action=check or step.action,
        ok=step.ok,
        page_url=step.target or step.page,
        locator=step.locator,
        locator_id=fact_id if fact_id in known else None,
        expected=step.expected,
        found=rows.element_words(step.element),
        place=f"{step.file}:{step.line}" if step.file and step.line else step.file,
        part=step.part,
    )
