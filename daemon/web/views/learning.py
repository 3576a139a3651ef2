"""One learning with its life, or one run with what it proved."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta

from qamem.daemon.audit.life import Life
from qamem.daemon.audit.why import RunStory, why
from qamem.daemon.calls import Call
from qamem.daemon.queries.probes import warning_for
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.repair import diagnosis
from qamem.daemon.repair.rows import Diagnosis
from qamem.daemon.store.reader import Reader
from qamem.daemon.tools.why import Why, WhyArguments, memory_why
from qamem.daemon.web.views.locators import Status
from qamem.domain.errors import InputError, UsageError
from qamem.domain.learning import policy
from qamem.domain.learning.extraction import fact_id_of
from qamem.domain.learning.facts import FailureFact, LocatorFact
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.runs import Step
from qamem.domain.times import iso
from qamem.rollups import lookups

_MARKS = 60
_STEPS = 500


class Query(Arguments):
    id: Annotated[str, Meta(pattern=r"^[a-z]+_[0-9a-f]{12}\Z")]


class Tick(Result):
    run: str
    at: str
    mark: Mark


class LearningView(Result):
    life: Life
    why: Why | None = None  # None: all its evidence has been retracted
    status: Status | None = None  # of a locator
    ticks: list[Tick] = []  # its latest runs, oldest first
    repair: Diagnosis | None = None


class StepRow(Result):
    action: str
    ok: bool
    page_url: str | None
    locator: str | None
    locator_id: str | None
    place: str | None


class RunView(Result):
    story: RunStory
    duration_ms: int
    steps: list[StepRow]
    earlier_steps: int


def show(call: Call, query: Query) -> LearningView:
    lives = why(call.memory, call.checkout, query.id).lives
    if not lives:
        raise UsageError(f"{query.id} is a run, not a learning.")
    with call.memory.read(call.checkout) as reader:
        reader = reader.knowing(query.id)
        learning = reader.view.learning(query.id)
        if learning is None:
            return LearningView(lives[0])
        is_locator = isinstance(learning.fact, LocatorFact)
        status = policy.state_of(reader.judge(learning)) if is_locator else None
        marks = lookups.latest_marks(reader.view, learning.id, _MARKS)[::-1]
        repair = _repair(reader, learning)
    ticks = [Tick(row.run, iso(row.at), row.mark) for row in marks if row.mark != "noted"]
    return LearningView(lives[0], memory_why(call, WhyArguments(query.id)), status, ticks, repair)


def show_run(call: Call, query: Query) -> RunView:
    story = why(call.memory, call.checkout, query.id).run
    with call.memory.read(call.checkout) as reader:
        run = reader.view.run(query.id)
    if story is None or run is None:
        raise UsageError(f"{query.id} is not a run.")
    known = {bearing.subject.id for bearing in story.bearings}
    steps = [_step(step, known) for step in run.steps[-_STEPS:]]
    return RunView(story, run.duration_ms, steps, len(run.steps) - len(steps))


def _repair(reader: Reader, learning: Learning) -> Diagnosis | None:
    fact, tally = learning.fact, learning.tally
    if isinstance(fact, FailureFact):
        return diagnosis.of_failure_pattern(reader, learning)
    if isinstance(fact, LocatorFact) and (tally.streak or warning_for(reader.view, learning)):
        with suppress(InputError):  # a run may have used a locator that cannot be read back
            return diagnosis.of_locator(reader, fact.locator, fact.page)
    return None


def _step(step: Step, known: set[str]) -> StepRow:
    fact_id = fact_id_of(step)
    check = step.matcher and f"{'not.' if step.negated else ''}{step.matcher}"
    return StepRow(
        action=check or step.action,
        ok=step.ok,
        page_url=step.target or step.page,
        locator=step.locator,
        locator_id=fact_id if fact_id in known else None,
        place=f"{step.file}:{step.line}" if step.file and step.line else step.file,
    )
