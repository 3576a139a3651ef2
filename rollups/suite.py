"""Each test's latest run with steps, its flakes and its durations. A case's own index is read."""

from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec import json
from msgspec.structs import replace

from qamem.domain.runs import Case, Run
from qamem.domain.suite.flakes import Ending, Failed
from qamem.rollups.codec import AMONG, array, inflate, unpack_case, unpack_revision, unpack_scripts
from qamem.rollups.lookups import latest
from qamem.rollups.view import View

_DURATIONS_COMPARED = 9


class Window(NamedTuple):
    start: int
    end: int


class Durations(NamedTuple):
    case_id: int
    passes: int
    first: list[int]  # of the earliest passes, oldest first
    last: list[int]  # of the latest, newest first


def last_passes(view: View) -> list[tuple[Run, bool]]:
    """Each test's last pass with steps, newest first, and whether it has failed since.

    Pages have their stored names, which are addresses that a browser can be sent to.
    """

    def work() -> list[tuple[Run, bool]]:
        rows = view.db.execute(
            f"""SELECT pass.at, pass.observations, shapes.body,
                coalesce({latest(view, "at", "grade = -1")}, 0)
                >= max(pass.at, coalesce({latest(view, "at", "grade = 1")}, 0))
            FROM cases CROSS JOIN runs AS pass ON pass.rowid = {latest(view, "rowid", "grade = 2")}
            CROSS JOIN shapes ON shapes.id = pass.shape ORDER BY pass.at DESC, pass.id"""
        )
        return [(_run(at, keys, shape), bool(failed)) for at, keys, shape, failed in rows]

    return view.remembered("last passes", work)


def last_failures(view: View) -> list[Run]:
    """The latest run of each test, if it failed. Its steps may be ones that no pass has."""

    def work() -> list[Run]:
        rows = view.db.execute(
            f"""SELECT failure.at, failure.observations, shapes.body FROM cases
            CROSS JOIN runs AS failure ON failure.rowid = {latest(view, "rowid", "grade = -1")}
            CROSS JOIN shapes ON shapes.id = failure.shape
            WHERE failure.at > coalesce({latest(view, "at", "grade = 2")}, 0)"""
        )
        return [_run(*row) for row in rows]

    return view.remembered("last failures", work)


def newest_shape(view: View) -> int:
    """It grows whenever a run is stored that is unlike every earlier one."""
    return int(view.db.execute("SELECT max(id) FROM shapes").fetchone()[0] or 0)


def shapes_of_last_passes(view: View) -> Iterator[Run]:
    """As `last_passes`, for one look: a large suite's take much memory to keep."""
    rows = view.db.execute(
        f"""SELECT shapes.body
        FROM cases CROSS JOIN runs AS pass ON pass.rowid = {latest(view, "rowid", "grade = 2")}
        CROSS JOIN shapes ON shapes.id = pass.shape"""
    )
    return (inflate(body, Run) for [body] in rows)


def passes_after(view: View, shape: int) -> Iterator[Run]:
    """What is new in the passes of every line. They have no times, commits or ids."""
    rows = view.db.execute("SELECT body FROM shapes WHERE id > ? AND runs", (shape,))
    return (run for [body] in rows if (run := inflate(body, Run)).passed)


def last_passing_commit(view: View) -> str | None:
    query = f"""SELECT body FROM runs CROSS JOIN revisions ON revisions.id = revision
        WHERE grade = 2 AND {view.believed} ORDER BY at DESC LIMIT 1"""
    revision = next((unpack_revision(body) for [body] in view.db.execute(query)), None)
    return revision.commit if revision and revision.is_known else None


def newest_run_at(view: View) -> int | None:
    query = f"SELECT at FROM runs WHERE outcome AND {view.believed} ORDER BY at DESC LIMIT 1"
    return next((at for [at] in view.db.execute(query)), None)


def cases(view: View, ids: Collection[int]) -> dict[int, Case]:
    query = f"SELECT id, body FROM cases WHERE id {AMONG} ORDER BY spec, title, name"
    return {number: unpack_case(body) for number, body in view.db.execute(query, (array(ids),))}


def failures(view: View, window: Window) -> Iterator[tuple[int, Failed]]:
    """Each failure with its case, and the passes on either side. Oldest first within a case."""
    own, elsewhere = _own(view)

    def neighbour(grade: int, side: str, order: str) -> str:
        return f"""(SELECT json_array(at, duration_ms, attempt, revision, scripts) FROM runs
            WHERE (case_id, grade) = (f.case_id, {grade}) AND at {side} f.at AND {own}
            ORDER BY at {order} LIMIT 1)"""

    sides = [neighbour(grade, *side) for side in (("<", "DESC"), (">", "ASC")) for grade in (1, 2)]
    rows = view.db.execute(
        f"""SELECT case_id, f.id, json_array(at, duration_ms, attempt, revision, scripts),
            {", ".join(sides)}
        FROM cases CROSS JOIN runs AS f ON (case_id, grade) = (cases.id, -1)
        WHERE at BETWEEN :start AND :end AND outcome = -1 AND {own}""",
        window._asdict() | elsewhere,
    )
    revision = lru_cache(None)(lambda number: unpack_revision(_body(view, "revisions", number)))
    scripts = lru_cache(None)(lambda number: unpack_scripts(_body(view, "script_sets", number)))

    def ending(packed: str) -> Ending:
        at, duration, attempt, revision_id, scripts_id = json.decode(packed)
        return Ending(at, duration, attempt or 0, revision(revision_id), scripts(scripts_id))

    for case_id, run_id, failed, *passes in rows:
        before, after = (
            [ending(each) for each in side if each] for side in (passes[:2], passes[2:])
        )
        earlier = max(before, key=lambda each: each.at, default=None)
        later = min(after, key=lambda each: each.at, default=None)
        yield case_id, Failed(run_id, ending(failed), earlier, later)


def failure_counts(view: View, window: Window) -> dict[int, int]:
    own, elsewhere = _own(view)
    query = f"""SELECT case_id, count(*)
        FROM cases CROSS JOIN runs ON (case_id, grade) = (cases.id, -1)
        WHERE at BETWEEN :start AND :end AND outcome = -1 AND {own} GROUP BY cases.id"""
    return dict(view.db.execute(query, window._asdict() | elsewhere))


def durations(view: View, window: Window) -> list[Durations]:
    """Of the passes of each case that has one."""
    own, elsewhere = _own(view)

    def of(grade: int) -> str:
        return f"""FROM runs WHERE (case_id, grade) = (cases.id, {grade})
            AND at BETWEEN :start AND :end AND {own}"""

    def ends(order: str) -> str:
        both = " UNION ALL ".join(f"SELECT at, duration_ms {of(grade)}" for grade in (1, 2))
        return f"""(SELECT json_group_array(duration_ms)
            FROM ({both} ORDER BY at {order} LIMIT {_DURATIONS_COMPARED}))"""

    rows = view.db.execute(
        f"""SELECT id, (SELECT count(*) {of(1)}) + (SELECT count(*) {of(2)}),
            {ends("ASC")}, {ends("DESC")} FROM cases""",
        window._asdict() | elsewhere,
    )
    return [
        Durations(c, n, json.decode(first), json.decode(last)) for c, n, first, last in rows if n
    ]


def passes_of(
    view: View, case_id: int, window: Window, most: int | None = None
) -> list[tuple[int, int, str]]:
    """The start, duration and id of each, or of the latest few. Oldest first."""
    own, elsewhere = _own(view)
    grades = (
        f"""SELECT at, duration_ms, id FROM runs WHERE (case_id, grade) = (:case, {grade})
        AND at BETWEEN :start AND :end AND {own}"""
        for grade in (1, 2)
    )
    return view.db.execute(
        f"{' UNION ALL '.join(grades)} ORDER BY at DESC LIMIT :most",
        window._asdict() | elsewhere | {"case": case_id, "most": most or -1},
    ).fetchall()[::-1]


def _own(view: View) -> tuple[str, dict[str, str]]:
    """A condition for the runs of the checkout's own history. Others only fill in for facts."""
    if not view.line.elsewhere:
        return "true", {}
    condition = "revision NOT IN (SELECT value FROM json_each(:elsewhere))"
    return condition, {"elsewhere": array(view.line.elsewhere)}


def _body(view: View, table: str, number: int) -> bytes:
    body: bytes = view.db.execute(f"SELECT body FROM {table} WHERE id = ?", (number,)).fetchone()[0]
    return body


def _run(at: int, keys: str, shape: bytes) -> Run:
    return replace(_shape(shape), at=at, observations=tuple(keys.split()))


@lru_cache(maxsize=8192)
def _shape(body: bytes) -> Run:
    return inflate(body, Run)
