"""Look-ups into the chain of commits. A position is a commit's place in that chain."""

from collections.abc import Collection, Iterator
from heapq import merge
from typing import NamedTuple

from qamem.domain.learning.learnings import HOLDS, STABLE_AFTER, Mark
from qamem.domain.records import Decision
from qamem.rollups.codec import AMONG, array, inflate, number_for, unpack_case
from qamem.rollups.lookups import MarkRow, citations_of, latest_marks
from qamem.rollups.view import View


class Arrival(NamedTuple):
    """A run of which some commit brought an observation."""

    run: str
    at: int
    outcome: int
    position: int


def commit_at(view: View, position: int) -> tuple[str, int] | None:
    """A commit's hash and time."""
    query = "SELECT hash, at FROM positions WHERE position = ?"
    return next(view.db.execute(query, (position,)), None)


def hash_starting(view: View, prefix: str) -> str | None:
    """The one hash that starts so, if there is just one."""
    query = "SELECT hash FROM positions WHERE hash >= ?1 AND hash < ?1 || '~' LIMIT 2"
    found = [each for [each] in view.db.execute(query, (prefix,))]
    return found[0] if len(found) == 1 else None


def evidence_between(view: View, low: int, high: int) -> set[str]:
    """The keys of the observations and decisions that came after `low`, up to `high`."""
    query = """SELECT key FROM records
        WHERE kind IN ('Observation', 'Decision') AND position > ? AND position <= ?"""
    return {key for [key] in view.db.execute(query, (low, high))}


def arrivals(view: View, keys: Collection[str]) -> list[Arrival]:
    """The runs that these records belong to. One that has since been retracted is not found."""
    rows = view.db.execute(
        f"""SELECT runs.id, runs.at, outcome, min(position) FROM records
        CROSS JOIN observations ON record = number
        CROSS JOIN runs ON runs.id = run
        WHERE records.key {AMONG} AND {view.believed} GROUP BY runs.id""",
        (array(keys),),
    )
    return list(map(Arrival._make, rows))


def retractions(view: View, keys: Collection[str]) -> list[tuple[int, Decision]]:
    """The retractions among some records, with their positions, newest first."""
    rows = view.db.execute(
        f"""SELECT position, body FROM records
        WHERE key {AMONG} AND +kind = 'Decision' ORDER BY position DESC""",
        (array(keys),),
    )
    decisions = ((position, inflate(body, Decision)) for position, body in rows)
    return [each for each in decisions if each[1].kind == "retract"]


def last_edit(view: View, checkout: str, path: str, position: int) -> int:
    query = "SELECT max(position) FROM edits WHERE (checkout, path) = (?, ?) AND position <= ?"
    return int(view.db.execute(query, (checkout, path, position)).fetchone()[0] or 0)


def runs_left_out(view: View, other: View) -> list[Arrival]:
    """The runs that one view believes and another does not."""
    rows = view.db.execute(
        f"""SELECT runs.id, runs.at, outcome, min(position) FROM runs
        CROSS JOIN observations ON alias = runs.id CROSS JOIN records ON number = record
        WHERE runs.revision {AMONG} AND {view.believed} GROUP BY runs.id""",
        (array(other.line.elsewhere - view.line.elsewhere),),
    )
    return list(map(Arrival._make, rows))


def facts_marked(view: View, low: int, high: int) -> set[str]:
    """The ids of the facts that commits after `low`, up to `high`, have marked or merged."""
    rows = view.db.execute(
        """SELECT fact FROM members WHERE mark_set IN (
            SELECT mark_set FROM citations WHERE since > ?1 AND since <= ?2 UNION
            SELECT mark_set FROM citations WHERE until > ?1 AND until <= ?2)""",
        (low, high),
    )
    marked = {fact for [fact] in rows}
    was, now = (view.at_position(each).tallies.families for each in (low, high))
    regrouped = {fact for fact in (*was, *now) if was.get(fact) != now.get(fact)}
    return marked.union(regrouped, *(now.get(fact, ()) for fact in marked))


def facts_of_runs(view: View, runs: Collection[str]) -> set[str]:
    origins = (number_for(f"{rule}:{run}") for run in runs for rule in ("steps", "history"))
    query = f"""SELECT fact FROM members WHERE mark_set IN (
        SELECT mark_set FROM citations WHERE origin {AMONG} AND until IS NULL)"""
    return {fact for [fact] in view.db.execute(query, (array(origins),))}


def marks_during(view: View, fact_id: str, mark: Mark, start: int, end: int) -> Iterator[MarkRow]:
    """Newest first, and read lazily."""
    streams = [
        citations_of(view, number, mark, start, end)
        for number, own, cited in view.marks_of(fact_id)
        if own == mark and cited.runs.first_at <= end and cited.runs.last_at >= start
    ]
    return merge(*streams, key=lambda row: (row.at, row.run), reverse=True)


def last_marked(view: View, fact_id: str, *marks: Mark) -> MarkRow | None:
    """The latest run to say one of these things of a fact."""
    return next(iter(latest_marks(view, fact_id, 1, marks)), None)


class Milestones(NamedTuple):
    """The positions at which something happened to a fact, each list in order."""

    changes: list[int]
    turns: list[int]  # where a commit may have done more than bear it out once again
    new_scripts: list[int]


def milestones_of(view: View, fact_id: str) -> Milestones:
    def work() -> Milestones:
        rows = view.db.execute(
            f"""SELECT since, until, mark, cases.body, scripts, revision, passed_with
            FROM members CROSS JOIN mark_sets ON mark_sets.id = mark_set
            LEFT JOIN cases ON cases.id = case_id CROSS JOIN citations USING (mark_set)
            WHERE fact {AMONG} ORDER BY since""",
            (array(view.tallies.families.get(fact_id, [fact_id])),),
        )
        query = "SELECT position FROM merges WHERE instr(members, ?)"
        turns = {position for [position] in view.db.execute(query, (fact_id,))}
        changes: set[int] = set()
        first_with: dict[int | None, int] = {}
        supports, sound = 0, set[str]()
        for since, until, mark, case, scripts, *run in rows:
            project = unpack_case(case).project if case else ""
            if view.line.believes(*run):
                changes.add(since)
                first_with.setdefault(scripts, since)
                supports += mark == "support"
                if mark not in HOLDS:
                    sound.clear()
                if project not in sound or (mark == "support" and supports <= STABLE_AFTER):
                    turns.add(since)
                sound.update([project] if mark in HOLDS else ())
                turns.update([until] if until else ())
        first_with.pop(None, None)
        return Milestones(sorted(changes | turns), sorted(turns), sorted(first_with.values()))

    return view.remembered(("milestones", fact_id), work)


def last_change(view: View, fact_id: str, position: int) -> int:
    """The last position up to this one at which a fact changed, or 0."""
    row = view.db.execute(
        """SELECT max(IIF(until <= ?2, until, since)) FROM members CROSS JOIN citations
        USING (mark_set) WHERE fact = ?1 AND since <= ?2""",
        (fact_id, position),
    ).fetchone()
    return int(row[0] or 0)
