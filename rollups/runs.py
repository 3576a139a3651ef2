"""Join observations into runs, and mark what each run proves.

An observation can only change the runs that it overlaps in time, and a run can only change how
the same test's next runs read, up to its next pass. So only those are worked out again.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.diagnosis.failure_marks import failure_sightings
from qamem.domain.diagnosis.fragility import fragile_sightings
from qamem.domain.diagnosis.repairs import STREAK_LIMIT, repair_sightings
from qamem.domain.learning.extraction import sightings
from qamem.domain.learning.projects import side_by_side
from qamem.domain.runs import Observation, Run, run_id
from qamem.domain.timeline.joining import join, join_key, span
from qamem.rollups.codec import deflate, inflate
from qamem.rollups.ledger import Entry, Ledger

FAILED, OTHER, PASSED, PASSED_WITH_STEPS = -1, 0, 1, 2
# The cases that share a history. Some artefacts name no project, and may be of any.
_KIN = "SELECT id FROM cases WHERE test = ?2 AND (?1 IN (id, test) OR id = test)"


class RunChanges(NamedTuple):
    before: list[Run]
    after: list[Run]


def rejoin(
    db: sqlite3.Connection,
    ledger: Ledger,
    arrived: Sequence[Observation],
    left: Sequence[Observation],
) -> RunChanges:
    """Bring runs and their marks up to date. Returns the runs that differ, as they were and are."""
    old_ids: set[str] = set()
    for observation in left:
        gone = db.execute(
            "DELETE FROM observations WHERE (join_key, ends, key) = (?, ?, ?) RETURNING run",
            (join_key(observation), span(observation)[1], observation.key),
        )
        old_ids.update(run for [run] in gone if run)
    db.executemany(
        "INSERT INTO observations VALUES (?, ?, ?, ?, ?, NULL)",
        [(join_key(o), span(o)[1], o.key, span(o)[0], run_id(o.key)) for o in arrived],
    )
    at_hand = {observation.key: observation for observation in arrived}
    joined: list[Run] = []
    for group in _groups(db, [*arrived, *left]):
        old_ids.update(run for run in group.values() if run)
        runs = join([at_hand.get(key) or _observation(db, key) for key in sorted(group)])
        owners = {key: run.id for run in runs for key in run.observations}
        moved = [(owners.get(key), run_id(key)) for key in group if owners.get(key) != group[key]]
        db.executemany("UPDATE observations SET run = ? WHERE alias = ?", moved)
        joined += runs
    old = {run.id: run for each in sorted(old_ids) for run in _runs(db, "id = ?", each)}
    new = {run.id: run for run in joined}
    changes = RunChanges(
        before=[run for run in old.values() if new.get(run.id) != run],
        after=[run for run in joined if old.get(run.id) != run],
    )
    _replace(db, ledger, changes)
    _reread_histories(db, ledger, changes)
    return changes


def _groups(db: sqlite3.Connection, changed: list[Observation]) -> Iterable[dict[str, str | None]]:
    """Each set of observations whose spans chain to a changed one, as keys to their old run ids."""
    done: set[str] = set()
    for observation in changed:
        if observation.key in done:
            continue
        reach, key = span(observation), join_key(observation)
        while True:
            rows = db.execute(
                "SELECT key, run, starts, ends FROM observations "
                "WHERE join_key = ? AND ends >= ? AND starts <= ?",
                (key, *reach),
            ).fetchall()
            wider = min([reach[0], *(r[2] for r in rows)]), max([reach[1], *(r[3] for r in rows)])
            if wider == reach:
                break
            reach = wider
        group = {row[0]: row[1] for row in rows if row[0] not in done}
        done.update(group)
        yield group


def _replace(db: sqlite3.Connection, ledger: Ledger, changes: RunChanges) -> None:
    for run in changes.before:
        db.execute("DELETE FROM runs WHERE id = ?", (run.id,))
        db.execute(
            "DELETE FROM cases WHERE id = ?1 "
            "AND NOT EXISTS (SELECT 1 FROM runs WHERE case_id = ?1)",
            (run.case.id,),
        )
        ledger.put(f"steps:{run.id}", [])
        ledger.put(f"history:{run.id}", [])
    for run in changes.after:
        case, failure = run.case, run.failure
        db.execute(
            "INSERT OR IGNORE INTO cases VALUES (?, ?, ?, ?, ?)",
            (case.id, case.spec, case.spec.casefold(), case.title, _names(run)[1]),
        )
        db.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(run.id, case.id, case.spec, case.title, run.at, run.status, run.attempt),
                *(run.duration_ms, failure and failure.kind, failure and failure.locator),
                *(_grade(run), deflate(run)),
            ),
        )
        ledger.put(f"steps:{run.id}", map(Entry.of, sightings(run)))
    db.executemany(
        "INSERT INTO origins VALUES (?1, ?2) ON CONFLICT DO UPDATE SET runs = runs + ?2",
        [(r.origin, n) for n, runs in zip((-1, 1), changes, strict=True) for r in runs if r.origin],
    )
    growth = len(changes.after) - len(changes.before)
    db.execute("UPDATE meta SET value = value + ? WHERE name = 'runs'", (growth,))


def _reread_histories(db: sqlite3.Connection, ledger: Ledger, changes: RunChanges) -> None:
    """Mark failures and repairs, for each changed run and the later runs that look back on it."""
    places: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for run in (*changes.before, *changes.after):
        _, test = _names(run)
        for [case_id] in db.execute("SELECT id FROM cases WHERE test = ?", (test,)):
            places[case_id].append((run.at, run.id))
    at_hand = {run.id: run for run in changes.after}
    for case_id, changed in places.items():
        reached = (-1, "")
        for place in sorted(changed):
            if place < reached:
                continue
            until = _next_baseline(db, case_id, place)
            rows = db.execute(
                """SELECT id FROM runs WHERE case_id = ? AND grade IN (-1, 1, 2)
                AND (at, id) >= (?, ?) AND (at, id) <= (?, ?)""",
                (case_id, *place, *until),
            )
            for [each] in rows.fetchall():
                _mark_history(db, ledger, at_hand.get(each) or _runs(db, "id = ?", each)[0])
            reached = until


def _next_baseline(db: sqlite3.Connection, case_id: str, after: tuple[int, str]) -> tuple[int, str]:
    found: tuple[int, str] | None = db.execute(
        "SELECT at, id FROM runs WHERE (case_id, grade) = (?, 2) AND (at, id) > (?, ?) "
        "ORDER BY at, id LIMIT 1",
        (case_id, *after),
    ).fetchone()
    return found or (2**62, "")


def _mark_history(db: sqlite3.Connection, ledger: Ledger, run: Run) -> None:
    failures = [each for each in failures_before(db, run) if not side_by_side(each, run)]
    baseline = baseline_of(db, run) if failures or run.failed else None
    found = failure_sightings(run, baseline) + repair_sightings(run, failures, baseline)
    found += fragile_sightings(run, failures, baseline)
    ledger.put(f"history:{run.id}", map(Entry.of, found))


def failures_before(db: sqlite3.Connection, run: Run) -> list[Run]:
    """The test's failed runs between its last pass and this run, oldest first."""
    failures: list[Run] = []
    names = _names(run)
    # Each failure is settled by one pass: one with no project by the next pass in any.
    for [case_id] in db.execute(_KIN, names).fetchall():
        last_pass = db.execute(
            f"""SELECT at, id FROM runs WHERE case_id IN ({_KIN}) AND grade IN (1, 2)
            AND (at, id) < (?, ?) ORDER BY at DESC, id DESC LIMIT 1""",
            (case_id, names[1], run.at, run.id),
        ).fetchone()
        where = """(case_id, grade) = (?, -1) AND (at, id) < (?, ?) AND (at, id) > (?, ?)
            ORDER BY at DESC, id DESC LIMIT ?"""
        failures += _runs(
            db, where, case_id, run.at, run.id, *(last_pass or (-1, "")), STREAK_LIMIT
        )
    return sorted(failures, key=lambda each: (each.at, each.id))[-STREAK_LIMIT:]


def baseline_of(db: sqlite3.Connection, run: Run) -> Run | None:
    """The test's last pass with steps before this run."""
    where = f"""case_id IN ({_KIN}) AND grade = 2 AND (at, id) < (?, ?)
        ORDER BY at DESC, id DESC LIMIT 1"""
    return next(iter(_runs(db, where, *_names(run), run.at, run.id)), None)


def _names(run: Run) -> tuple[str, str]:
    """The id of its case, with and without the project."""
    return run.case.id, replace(run.case, project="").id


def _runs(db: sqlite3.Connection, where: str, *values: object) -> list[Run]:
    rows = db.execute(f"SELECT body FROM runs WHERE {where}", values)
    return [inflate(body, Run) for [body] in rows]


def _observation(db: sqlite3.Connection, key: str) -> Observation:
    [body] = db.execute("SELECT body FROM records WHERE key = ?", (key,)).fetchone()
    return inflate(body, Observation)


def _grade(run: Run) -> int:
    if run.passed:
        return PASSED_WITH_STEPS if run.steps and not run.partial else PASSED
    return FAILED if run.failed else OTHER
