"""The first screen: what needs attention, how runs have been ending, and how memory itself is."""

from typing import Annotated, Literal

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.rows import RunRef
from qamem.daemon.queries.trends import DAYS
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.store.indexer import IndexStatus
from qamem.daemon.tools.graph import GraphSummary, summary_of
from qamem.daemon.web.views import failures, locators, tests
from qamem.daemon.web.views.failures import OpenFailure, PastFailure
from qamem.daemon.web.views.listing import Listed, first
from qamem.daemon.web.views.locators import FAILING, LocatorRow, Status
from qamem.daemon.web.views.tests import TestRow
from qamem.domain.times import DAY_MS, iso
from qamem.rollups import View, attempts, lexicon, lookups, trends
from qamem.rollups.sessions import all_sessions

_ROUNDS = 30
_DAYS_FOR_A_TREND = 5
_ROWS = 5


class Query(Arguments):
    utc_offset_minutes: Annotated[int, Meta(ge=-1440, le=1440)] = 0


class Bar(Result):
    at: str
    passed: int
    failed: int


class Trend(Result):
    unit: Literal["day", "round"]
    bars: list[Bar]


class Overview(Result):
    latest_runs: list[RunRef]
    runs_elsewhere: int  # among the summary's, those that this checkout does not believe
    counts: dict[Status, int]
    failing_locators: Listed[LocatorRow]
    stale_locators: Listed[LocatorRow]
    open_failures: Listed[OpenFailure]
    failing_tests: int
    past_failures: Listed[PastFailure]
    flaky_tests: Listed[TestRow]
    trend: Trend
    summary: GraphSummary
    index: IndexStatus


def show(call: Call, query: Query) -> Overview:
    index, queued = call.memory.indexer.status(), call.memory.deferred.waiting()
    with call.memory.read(call.checkout) as reader:
        view = reader.view
        known, suite = locators.listed(reader, locators.on_page(reader)), tests.listed(reader)
        return Overview(
            latest_runs=[rows.run_ref(run) for run in lookups.latest_runs(view, None, _ROWS)],
            runs_elsewhere=attempts.left_out(view),
            counts=locators.counted(known),
            failing_locators=first([row for row in known if row.group in FAILING], _ROWS),
            stale_locators=first([row for row in known if row.group == "stale"], _ROWS),
            open_failures=first(failures.still_open(reader), _ROWS),
            failing_tests=sum(row.status == "failing" for row in suite),
            past_failures=first(failures.past(reader), _ROWS),
            flaky_tests=first([row for row in suite if row.status == "flaky"], _ROWS),
            trend=_trend(view, query.utc_offset_minutes * 60_000),
            summary=summary_of(view, all_sessions(view, queued)),
            index=index,
        )


def _trend(view: View, utc_offset: int) -> Trend:
    """By the day, once there are enough days to show a trend."""
    newest = lexicon.newest_evidence(view)
    days = trends.by_day(view, newest - (newest + utc_offset) % DAY_MS, DAYS)
    active = [index for index, day in enumerate(days) if day.passed or day.failed]
    daily = len(active) >= _DAYS_FOR_A_TREND
    outcomes = days[active[0] :] if daily else trends.by_round(view, _ROUNDS)
    bars = [Bar(iso(each.at), each.passed, each.failed) for each in outcomes]
    return Trend("day" if daily else "round", bars)
