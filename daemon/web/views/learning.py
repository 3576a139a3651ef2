"""One learning with its life."""

from contextlib import suppress
from typing import Annotated

from msgspec import Meta

from qamem.daemon.audit.life import Life
from qamem.daemon.audit.why import why
from qamem.daemon.calls import Call
from qamem.daemon.queries.probes import warning_for
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.repair import diagnosis
from qamem.daemon.repair.rows import Diagnosis
from qamem.daemon.store.failure_details import FailureDetails
from qamem.daemon.store.reader import Reader
from qamem.daemon.tools.why import Why, WhyArguments, memory_why
from qamem.daemon.web.views.locators import Status, status_of
from qamem.daemon.web.views.runs import TestRef, test_ref
from qamem.domain.errors import InputError, UsageError
from qamem.domain.learning import policy
from qamem.domain.learning.facts import FailureFact, LocatorFact
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.times import iso
from qamem.rollups import cases, lookups

_MARKS = 60


class Query(Arguments):
    id: Annotated[str, Meta(pattern=r"^[a-z]+_[0-9a-f]{12}\Z")]


class Tick(Result):
    run: str
    at: str
    mark: Mark


class LearningView(Result):
    life: Life
    why: Why | None = None  # None: all its evidence has been retracted
    status: Status | None = None
    ticks: list[Tick] = []  # its latest runs, oldest first
    tests: list[TestRef] = []
    repair: Diagnosis | None = None


def show(call: Call, query: Query) -> LearningView:
    lives = why(call.memory, call.checkout, query.id).lives
    if not lives:
        raise UsageError(f"{query.id} is a run, not a learning.")
    with call.memory.read(call.checkout) as reader:
        reader = reader.knowing(query.id)
        learning = reader.view.learning(query.id)
        if learning is None:
            return LearningView(lives[0])
        status = status_of(policy.state_of(reader.judge(learning)), lives[0].flaky)
        marks = lookups.latest_marks(reader.view, learning.id, _MARKS)[::-1]
        tests = {ref.id: ref for ref in map(test_ref, cases.cases_of(reader.view, learning.id))}
        repair = _repair(reader, learning, call.memory.failure_details)
    return LearningView(
        life=lives[0],
        why=memory_why(call, WhyArguments(query.id)),
        status=status,
        ticks=[Tick(row.run, iso(row.at), row.mark) for row in marks if row.mark != "noted"],
        tests=list(tests.values()),
        repair=repair,
    )


def _repair(reader: Reader, learning: Learning, details: FailureDetails) -> Diagnosis | None:
    fact, tally = learning.fact, learning.tally
    if isinstance(fact, FailureFact):
        return diagnosis.of_failure_pattern(reader, learning, details)
    if isinstance(fact, LocatorFact) and (tally.streak or warning_for(reader.view, learning)):
        with suppress(InputError):  # a run may have used a locator that cannot be read back
            return diagnosis.of_locator(reader, fact.locator, fact.page, details)
    return None
