"""Look-ups of single attempts: each test's latest, a run's retries, and those of one script."""

from collections.abc import Iterator
from typing import NamedTuple

from qamem.domain.runs import Case, Run
from qamem.rollups.codec import AMONG, array, test_of, unpack_case
from qamem.rollups.view import View

_MOST_RETRIES = 10


class Latest(NamedTuple):
    case: Case
    run: str
    at: int
    outcome: int


def latest_of_each_case(view: View) -> dict[int, Latest]:
    """By the case's number."""

    def work() -> dict[int, Latest]:
        rows = view.db.execute(
            f"""SELECT cases.id, cases.body, last.id, max(last.at), last.outcome
            FROM cases CROSS JOIN json_each('[-1, 0, 1, 2]') AS grades
            CROSS JOIN runs AS last ON last.rowid = (
                SELECT rowid FROM runs WHERE (case_id, grade) = (cases.id, grades.value)
                AND {view.believed} ORDER BY at DESC LIMIT 1)
            GROUP BY cases.id"""
        )
        return {number: Latest(unpack_case(body), *rest) for number, body, *rest in rows}

    return view.remembered("latest of each case", work)


def with_retries(view: View, run: Run) -> list[Run]:
    """Every attempt that the runner made of a test when it made this one, in order."""

    def neighbours(side: str, order: str, direction: int) -> Iterator[Run]:
        where = f"""case_id IN (SELECT id FROM cases WHERE (test, name) = (?, ?))
            AND runs.at {side} ? AND revision = (SELECT revision FROM runs WHERE id = ?)"""
        nearest = f"SELECT rowid FROM runs WHERE {where} ORDER BY at {order} LIMIT {_MOST_RETRIES}"
        values = test_of(run.case), run.case.id, run.at, run.id
        expected = (run.attempt or 0) + direction
        for each in view.runs(f"runs.rowid IN ({nearest}) ORDER BY runs.at {order}", *values):
            if (each.attempt or 0) != expected:
                return
            yield each
            expected += direction

    return [*reversed(list(neighbours("<", "DESC", -1))), run, *neighbours(">", "ASC", 1)]


def latest_with_script(view: View, path: str) -> Iterator[Run]:
    """Of each test that ran some version of a script, the last pass and the last failure."""
    rows = view.db.execute(
        f"""SELECT id, max(at) FROM runs WHERE grade IN (-1, 2) AND {view.believed}
        AND scripts IN (SELECT scripts FROM script_files WHERE path = ?) GROUP BY case_id, grade""",
        (path,),
    )
    return view.runs(f"runs.id {AMONG}", array([run for run, _ in rows]))


def left_out(view: View) -> int:
    """How many runs the view's line does not believe."""
    query = f"SELECT count(*) FROM runs WHERE revision {AMONG} AND NOT {view.believed}"
    return int(view.db.execute(query, (array(view.line.elsewhere),)).fetchone()[0])
