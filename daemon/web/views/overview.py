"""The first screen: what needs attention, how runs have been ending, and how memory itself is."""

from typing import Annotated, Literal

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.rows import RunRef, Subject
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.store.indexer import IndexStatus
from qamem.daemon.store.reader import Reader
from qamem.daemon.tools.graph import GraphSummary, summary_of
from qamem.daemon.web.views import locators
from qamem.daemon.web.views.locators import LocatorRow, Status
from qamem.domain.learning.facts import FactType, FailureFact, FragileFact
from qamem.domain.learning.learnings import Learning
from qamem.domain.times import DAY_MS, iso
from qamem.rollups import View, cases, lexicon, lookups, trends
from qamem.rollups.failures import failing_now, runs_of
from qamem.rollups.sessions import all_sessions

_DAYS = _ROUNDS = 30
_DAYS_FOR_A_TREND = 5
_ROWS = 5
_FAILURES_IN_A_ROW = 3


class Query(Arguments):
    utc_offset_minutes: Annotated[int, Meta(ge=-1440, le=1440)] = 0


class FailureRow(Result):
    subject: Subject
    title: str
    runs: int
    last_seen: str
    ongoing: bool


class FlakyTest(Result):
    id: str  # of its latest flaky step
    spec_path: str
    title: str
    step: str
    last_seen: str


class Bar(Result):
    at: str
    passed: int
    failed: int


class Trend(Result):
    unit: Literal["day", "round"]
    bars: list[Bar]


class Overview(Result):
    """Each list holds its first few rows. The counts are of all."""

    latest_runs: list[RunRef]
    counts: dict[Status, int]
    failing_locators: list[LocatorRow]
    stale_locators: list[LocatorRow]
    failures: list[FailureRow]
    ongoing_failures: int
    flaky: list[FlakyTest]
    flaky_tests: int
    trend: Trend
    summary: GraphSummary
    index: IndexStatus


def show(call: Call, query: Query) -> Overview:
    index, queued = call.memory.indexer.status(), call.memory.deferred.waiting()
    with call.memory.read(call.checkout) as reader:
        view = reader.view
        newest = lexicon.newest_evidence(view)
        known = locators.listed(reader)
        failures, flaky = _failures(reader, newest), _flaky_tests(reader, newest)
        return Overview(
            latest_runs=[rows.run_ref(run) for run in lookups.latest_runs(view, None, _ROWS)],
            counts=locators.counted(known),
            failing_locators=[r for r in known if r.group in ("broken", "contradicted")][:_ROWS],
            stale_locators=[row for row in known if row.status == "stale"][:_ROWS],
            failures=failures[:_ROWS],
            ongoing_failures=sum(failure.ongoing for failure in failures),
            flaky=flaky[:_ROWS],
            flaky_tests=len(flaky),
            trend=_trend(view, newest, query.utc_offset_minutes * 60_000),
            summary=summary_of(view, all_sessions(view, queued)),
            index=index,
        )


def _failures(reader: Reader, newest: int) -> list[FailureRow]:
    """Those whose tests have not passed since, then those that came more than once."""
    found = []
    for each in _recent(reader.view, "failure_pattern", newest):
        waiting = trends.tests_not_passed_since(reader.view, each.id, "support")
        ongoing = any(not reader.is_deleted(*test) for test in waiting)
        if isinstance(fact := each.fact, FailureFact) and (ongoing or not waiting):
            last_seen = iso(each.tally.last_seen)
            found.append(
                FailureRow(rows.subject(fact), fact.title, each.tally.support, last_seen, ongoing)
            )
    notable = [failure for failure in found if failure.ongoing or failure.runs > 1]
    return sorted(notable, key=lambda failure: (not failure.ongoing, -failure.runs))


def _flaky_tests(reader: Reader, newest: int) -> list[FlakyTest]:
    tests: dict[tuple[str, str], FlakyTest] = {}
    for each in _recent(reader.view, "fragile_step", newest):
        if isinstance(each.fact, FragileFact) and each.fact.reason in ("flaky", "intermittent"):
            for test in cases.tests_of(reader.view, each.id):
                flaky = FlakyTest(each.id, *test, each.fact.step, iso(each.tally.last_seen))
                tests.setdefault(test, flaky)
    always_failing = _always_failing(reader.view) if tests else set()
    return [
        f for test, f in tests.items() if not (test in always_failing or reader.is_deleted(*test))
    ]


def _always_failing(view: View) -> set[tuple[str, str]]:
    """The tests whose last few attempts have all failed. They are broken, not flaky."""
    failing = (run.case for run in map(view.run, failing_now(view)) if run)
    return {
        (case.spec, case.title)
        for case in failing
        if sum(run.failed for run in runs_of(view, case, _FAILURES_IN_A_ROW)) == _FAILURES_IN_A_ROW
    }


def _recent(view: View, kind: FactType, newest: int) -> list[Learning]:
    """Latest first. Age is counted from the last run, so a holiday clears nothing."""
    since = newest - _DAYS * DAY_MS
    found = (each for each in lookups.best_facts(view, kind) if each.tally.last_seen >= since)
    return sorted(found, key=lambda each: -each.tally.last_seen)


def _trend(view: View, newest: int, utc_offset: int) -> Trend:
    """By the day, once there are enough days to show a trend."""
    days = trends.by_day(view, newest - (newest + utc_offset) % DAY_MS, _DAYS)
    active = [index for index, day in enumerate(days) if day.passed or day.failed]
    daily = len(active) >= _DAYS_FOR_A_TREND
    outcomes = days[active[0] :] if daily else trends.by_round(view, _ROUNDS)
    bars = [Bar(iso(each.at), each.passed, each.failed) for each in outcomes]
    return Trend("day" if daily else "round", bars)
