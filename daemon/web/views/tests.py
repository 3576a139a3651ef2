"""Every test with how it stands, and one test's history in each project."""

from collections import Counter, defaultdict
from typing import Annotated, Literal, get_args

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.flakiness import flaked_runs
from qamem.daemon.queries.rows import RunRef
from qamem.daemon.queries.trends import DAYS, Figures, Trends
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.repair.rows import Diagnosis
from qamem.daemon.store.reader import Reader
from qamem.daemon.web.views import runs
from qamem.daemon.web.views.failures import failing_runs
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.daemon.web.views.runs import RunId, SideBySide, TestRef, test_ref
from qamem.domain.errors import UsageError
from qamem.domain.runs import Case, Run
from qamem.domain.times import iso
from qamem.rollups import View, attempts, failures
from qamem.rollups.attempts import Latest
from qamem.rollups.runs import PASSED

# The worst first. `unknown`: its last run was skipped or cut short, or nothing says how it ended.
Standing = Literal["failing", "flaky", "passing", "unknown", "deleted"]
_ORDER: tuple[Standing, ...] = get_args(Standing)
_ROWS, _ATTEMPTS = 200, 60


class Query(ListQuery):
    q: str = ""
    status: Standing | None = None


class TestQuery(Arguments):
    id: Annotated[str, Meta(pattern=r"^case_[0-9a-f]{12}\Z")]
    run: RunId | None = None  # to set beside another, in place of its last failure
    beside: RunId | None = None  # in place of the last pass before that


class InProject(Result):
    project: str
    status: Standing
    figures: Figures


class TestRow(Result):
    test: TestRef
    status: Standing  # the worst among its projects
    projects: list[InProject]
    last_run: str


class Tests(Result):
    counts: dict[Standing, int]
    days: int
    tests: Listed[TestRow]


class AttemptRow(Result):
    run: RunRef
    retry: int
    duration_ms: int
    flake: bool


class TestView(Result):
    row: TestRow
    days: int
    histories: list[list[AttemptRow]]  # for each of the row's projects, newest first
    compared: SideBySide | None
    diagnoses: list[Diagnosis]


def show(call: Call, query: Query) -> Tests:
    words = query.q.casefold().split()
    with call.memory.read(call.checkout) as reader:
        found = [row for row in listed(reader) if all(word in _text(row) for word in words)]
    wanted = [row for row in found if query.status in (None, row.status)]
    return Tests(dict(Counter(row.status for row in found)), DAYS, query.cut(wanted, _ROWS))


def show_test(call: Call, query: TestQuery) -> TestView:
    with call.memory.read(call.checkout) as reader:
        view = reader.view
        own = _by_test(view).get(query.id)
        if own is None:
            raise UsageError("No run in this checkout's history is of that test.")
        failing = {run.case: run for run in failing_runs(reader)}
        histories = [failures.runs_of(view, each.case, _ATTEMPTS) for each in own.values()]
        still_failing = [failing[each.case] for each in own.values() if each.case in failing]
        failed = still_failing or [run for each in histories for run in each if _is_failure(run)]
        latest = max(failed, key=lambda run: run.at, default=None)
        run = runs.found(view, query.run) if query.run else latest
        beside = runs.found(view, query.beside) if query.beside else None
        beside = beside or (failures.last_pass(view, run) if run else None)
        return TestView(
            row=_row(reader, Trends(reader), set(failing), own),
            days=DAYS,
            histories=[[_attempt(view, each) for each in history] for history in histories],
            compared=runs.side_by_side(beside, run) if run else None,
            diagnoses=runs.diagnoses_of(call, reader, run) if run else [],
        )


def listed(reader: Reader) -> list[TestRow]:
    trends, failing = Trends(reader), {run.case for run in failing_runs(reader)}
    found = [_row(reader, trends, failing, own) for own in _by_test(reader.view).values()]
    return sorted(found, key=lambda row: (_ORDER.index(row.status), -_flake_rate(row), _text(row)))


def _by_test(view: View) -> dict[str, dict[int, Latest]]:
    def work() -> dict[str, dict[int, Latest]]:
        tests: defaultdict[str, dict[int, Latest]] = defaultdict(dict)
        cases = attempts.latest_of_each_case(view).items()
        for number, latest in sorted(cases, key=lambda each: each[1].case.project):
            tests[test_ref(latest.case).id][number] = latest
        return dict(tests)

    return view.remembered("cases by test", work)


def _row(reader: Reader, trends: Trends, failing: set[Case], own: dict[int, Latest]) -> TestRow:
    case = next(iter(own.values())).case
    is_deleted = reader.is_deleted(case.spec, case.title)

    def in_project(number: int, latest: Latest) -> InProject:
        figures = trends.figures(number)
        holds = is_deleted, latest.case in failing, figures.flakes, latest.outcome == PASSED
        names: tuple[Standing, ...] = ("deleted", "failing", "flaky", "passing")
        status = next((name for name, is_so in zip(names, holds, strict=True) if is_so), None)
        return InProject(latest.case.project, status or "unknown", figures)

    projects = [in_project(*each) for each in own.items()]
    worst = _ORDER[min(_ORDER.index(each.status) for each in projects)]
    return TestRow(test_ref(case), worst, projects, iso(max(each.at for each in own.values())))


def _is_failure(run: Run) -> bool:
    return run.failed and not run.expected_to_fail


def _attempt(view: View, run: Run) -> AttemptRow:
    is_flake = run.id in flaked_runs(view)
    return AttemptRow(rows.run_ref(run), run.attempt or 0, run.duration_ms, is_flake)


def _flake_rate(row: TestRow) -> float:
    return max(each.figures.flakes / max(each.figures.attempts, 1) for each in row.projects)


def _text(row: TestRow) -> str:
    projects = (each.project for each in row.projects)
    return " ".join((row.test.spec_path, *row.test.groups, row.test.title, *projects)).casefold()
