"""How runs have been ending: by the day, by the pass through a suite, and since a fact's last mark.

Each reads a bounded stretch of an index, however many runs came before it.
"""

from collections import Counter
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


def by_day(view: View, last: int, days: int) -> list[Outcomes]:
    """Some days in a row, oldest first. The last of them begins at `last`."""
    query = f"""SELECT outcome, count(*) FROM runs
        WHERE at >= ? AND at < ? AND {view.believed} GROUP BY outcome"""
    starts = range(last - (days - 1) * DAY_MS, last + 1, DAY_MS)
    return [
        _outcomes(at, Counter(dict(view.db.execute(query, (at, at + DAY_MS))))) for at in starts
    ]


def by_round(view: View, limit: int) -> list[Outcomes]:
    """The latest passes through the suite, oldest first. One ends where a test comes up again."""
    rows = view.db.execute(
        f"""SELECT at, case_id, attempt, outcome FROM runs
        WHERE +grade != {BROWSED} AND {view.believed} ORDER BY at DESC, id DESC LIMIT ?""",
        (_MOST_ROUND_RUNS,),
    )
    rounds: list[Outcomes] = []
    begun: set[int] = set()
    endings: Counter[int] = Counter()
    start = 0
    for at, case_id, attempt, ending in rows:
        if case_id in begun:
            rounds.append(_outcomes(start, endings))
            begun, endings = set(), Counter()
            if len(rounds) == limit:
                break
        # Read backwards, a test's retries come before the attempt that began it.
        if not attempt:
            begun.add(case_id)
        endings[ending] += 1
        start = at
    if endings:
        rounds.append(_outcomes(start, endings))
    return rounds[::-1]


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
