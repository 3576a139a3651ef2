"""What is failing now, by cause, and what failed more than once and has passed since."""

from collections.abc import Iterable

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.flakiness import flaked_runs
from qamem.daemon.queries.rows import RunRef, Subject
from qamem.daemon.queries.trends import DAYS
from qamem.daemon.registry import Result
from qamem.daemon.repair.findings import Findings
from qamem.daemon.store.reader import Reader
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.domain.diagnosis import causes
from qamem.domain.diagnosis.causes import Blame
from qamem.domain.runs import Run
from qamem.domain.times import DAY_MS, iso
from qamem.rollups import View, cases, failures, lexicon, lookups, trends

_ROWS = 100


class OpenFailure(Result):
    """One cause, as `qamem explain` groups them."""

    cause: Blame
    reason: str
    locator: str | None
    page_url: str | None
    tests: int
    runs: list[RunRef]  # the latest of each test in each project, newest first


class PastFailure(Result):
    subject: Subject
    runs: int
    tests: list[str]
    last_seen: str


class Failures(Result):
    open: Listed[OpenFailure]
    past: Listed[PastFailure]


def show(call: Call, query: ListQuery) -> Failures:
    with call.memory.read(call.checkout) as reader:
        return Failures(query.cut(still_open(reader), _ROWS), query.cut(past(reader), _ROWS))


def failing_runs(reader: Reader) -> list[Run]:
    """The last failure of each test that has not passed since, not even on a retry."""

    def work() -> list[Run]:
        runs = filter(None, map(reader.view.run, failures.failing_now(reader.view)))
        return [run for run in runs if not failures.sequel_of(reader.view, run)]

    runs = reader.view.remembered("failing runs", work)
    return [run for run in runs if not reader.is_deleted(run.case.spec, run.case.title)]


def still_open(reader: Reader) -> list[OpenFailure]:
    """The widest first. A run counts once, under its first failure."""
    runs = failing_runs(reader)
    question = "open failures", *(run.id for run in runs)
    return reader.view.remembered(question, lambda: _by_cause(Findings(reader), runs))


def past(reader: Reader) -> list[PastFailure]:
    """Not flakes, which have a list of their own. A holiday clears nothing."""
    view = reader.view
    since = lexicon.newest_evidence(view) - DAYS * DAY_MS
    repeated = (
        each
        for each in lookups.best_facts(view, "failure_pattern")
        if each.tally.support > 1 and each.tally.last_seen >= since
    )
    return [
        PastFailure(
            subject=rows.subject(each.fact),
            runs=each.tally.support,
            tests=[title for _, title in cases.tests_of(view, each.id)],
            last_seen=iso(each.tally.last_seen),
        )
        for each in repeated
        if not _are_flakes(view, each.tally.evidence)
        and not trends.tests_not_passed_since(view, each.id, "support")
    ]


def _are_flakes(view: View, runs: Iterable[str]) -> bool:
    return flaked_runs(view).issuperset(runs)


def _by_cause(findings: Findings, runs: list[Run]) -> list[OpenFailure]:
    groups: dict[object, list[Run]] = {}
    for run in runs:
        first = next(iter(findings.of(run)), None)
        groups.setdefault(causes.shared_cause(*first) if first else run.id, []).append(run)
    found = [_open_failure(findings, group) for group in groups.values()]
    return sorted(found, key=lambda failure: -failure.tests)


def _open_failure(findings: Findings, runs: list[Run]) -> OpenFailure:
    tests = len({(run.case.spec, run.case.groups, run.case.title) for run in runs})
    refs = list(map(rows.run_ref, runs))
    if not findings.of(runs[0]):
        return OpenFailure(*causes.cause_without_error(runs[0], None), None, None, tests, refs)
    first = findings.of(runs[0])[0]
    cause, reason = first.finding.blame, first.finding.reason
    return OpenFailure(cause, reason, first.locator, first.page, tests, refs)
