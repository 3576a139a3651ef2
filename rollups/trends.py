"""How runs have been ending: by the day, by the pass through a suite, and since a fact's last mark.

Each reads a bounded stretch of an index, however many runs came before it.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from qamem.domain.learning.learnings import Mark
from qamem.domain.times import DAY_MS
from qamem.rollups.lookups import latest_marks
from qamem.rollups.runs import BROWSED, FAILED, PASSED
from qamem.rollups.view import View

_MOST_ROUND_RUNS = 10_000
_LATEST_MARKS = 20


class Outcomes(NamedTuple):
    at: int
    passed: int
    failed: int


class _Attempt(NamedTuple):
    at: int
    end: int
    case: int
    attempt: int | None
    outcome: int


def by_day(view: View, last: int, days: int) -> list[Outcomes]:
    """Some days in a row, oldest first. The last of them begins at `last`."""
    query = f"""SELECT outcome, count(*) FROM runs
        WHERE at >= ? AND at < ? AND {view.believed} GROUP BY outcome"""
    starts = range(last - (days - 1) * DAY_MS, last + 1, DAY_MS)
    return [
        _outcomes(at, Counter(dict(view.db.execute(query, (at, at + DAY_MS))))) for at in starts
    ]


def by_round(view: View, limit: int) -> list[Outcomes]:
    """The latest passes through the suite, or through a part of it, oldest first."""
    rows = view.db.execute(
        f"""SELECT at, at + duration_ms, case_id, attempt, outcome FROM runs
        WHERE +grade != {BROWSED} AND {view.believed} ORDER BY at DESC, id DESC LIMIT ?""",
        (_MOST_ROUND_RUNS,),
    )
    rounds = islice(_rounds(map(_Attempt._make, rows)), limit)
    return [_outcomes(runs[-1].at, Counter(run.outcome for run in runs)) for runs in rounds][::-1]


def _rounds(newest_first: Iterable[_Attempt]) -> Iterator[list[_Attempt]]:
    """Where a test comes up again, a round has ended in between: at the longest pause."""
    runs: list[_Attempt] = []
    begun: dict[int, int] = {}
    for run in newest_first:
        runs.append(run)
        if run.case in begun:
            places = range(begun[run.case] + 1, len(runs))
            _, cut = max((runs[at - 1].at - runs[at].end, at) for at in places)
            yield runs[:cut]
            runs = runs[cut:]
            begun = {each.case: at for at, each in enumerate(runs) if not each.attempt}
        # Read backwards, a test's retries come before the attempt that began it.
        elif not run.attempt:
            begun[run.case] = len(runs) - 1
    if runs:
        yield runs


def tests_not_passed_since(view: View, fact_id: str, mark: Mark) -> list[tuple[str, str]]:
    """The spec and title of each test behind a fact's latest marks that has not gone on to pass."""
    query = f"""SELECT spec, title FROM cases WHERE id = ? AND NOT EXISTS (SELECT 1 FROM runs
        WHERE case_id = cases.id AND grade IN (1, 2) AND at > ? AND {view.believed})"""

    def work() -> list[tuple[str, str]]:
        marks = latest_marks(view, fact_id, _LATEST_MARKS, [mark])
        return list(
            {test for row in marks for test in view.db.execute(query, (row.case_id, row.at))}
        )

    return view.remembered(("not passed", fact_id, mark), work)


def _outcomes(at: int, endings: Counter[int]) -> Outcomes:
    return Outcomes(at, endings[PASSED], endings[FAILED])
