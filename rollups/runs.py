"""Join observations into runs. An observation can only change the runs that it overlaps in time."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qamem.domain.runs import Observation, Run, run_id
from qamem.domain.timeline.joining import join, join_key, span
from qamem.rollups.codec import Interner, number_for
from qamem.rollups.rows import AS_STORED, RECORDS, RUNS, record_from, run_shape

BROWSED, FAILED, OTHER, PASSED, PASSED_WITH_STEPS = -2, -1, 0, 1, 2


class RunChanges(NamedTuple):
    """The runs that differ, as they were and as they are, with their pages' stored names."""

    before: list[Run]
    after: list[Run]


def rejoin(
    db: sqlite3.Connection,
    interner: Interner,
    arrived: Sequence[Observation],
    left: Sequence[Observation],
) -> RunChanges:
    number = "(SELECT number FROM records WHERE key = ?)"
    old_ids: set[str] = set()
    for observation in left:
        delete = f"DELETE FROM observations WHERE record = {number} RETURNING run"
        old_ids.update(run for [run] in db.execute(delete, (observation.key,)) if run)
    db.executemany(
        f"INSERT INTO observations VALUES ({number}, ?, ?, ?, ?, NULL)",
        [(o.key, number_for(join_key(o)), *span(o), run_id(o.key)) for o in arrived],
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
    old = {each: stored_run(db, each) for each in sorted(old_ids)}
    new = {run.id: run for run in joined}
    changes = RunChanges(
        before=[run for run in old.values() if new.get(run.id) != run],
        after=[run for run in joined if old.get(run.id) != run],
    )
    _replace(db, interner, changes)
    return changes


def stored_run(db: sqlite3.Connection, name: str) -> Run:
    return AS_STORED.run(db.execute(f"{RUNS} WHERE runs.id = ?", (name,)).fetchone())


def _groups(db: sqlite3.Connection, changed: list[Observation]) -> Iterable[dict[str, str | None]]:
    """Each set of observations whose spans chain to a changed one, as keys to their old run ids."""
    done: set[str] = set()
    for observation in changed:
        if observation.key in done:
            continue
        reach, key = span(observation), number_for(join_key(observation))
        while True:
            rows = db.execute(
                """SELECT key, run, starts, ends FROM observations JOIN records ON number = record
                WHERE join_key = ? AND ends >= ? AND starts <= ?""",
                (key, *reach),
            ).fetchall()
            wider = min([reach[0], *(r[2] for r in rows)]), max([reach[1], *(r[3] for r in rows)])
            if wider == reach:
                break
            reach = wider
        group = {row[0]: row[1] for row in rows if row[0] not in done}
        done.update(group)
        yield group


def _replace(db: sqlite3.Connection, interner: Interner, changes: RunChanges) -> None:
    db.executemany("DELETE FROM runs WHERE id = ?", [(run.id,) for run in changes.before])
    for run in changes.after:
        db.execute(
            "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(run.id, interner.case(run.case), number_for(run.case.spec), run.at, run.attempt),
                *(run.duration_ms, _grade(run), _outcome(run), interner.revision(run)),
                *(interner.scripts(run.scripts), run_shape(run, interner)),
                " ".join(run.observations),
            ),
        )
    db.executemany(
        "INSERT INTO origins VALUES (?1, ?2) ON CONFLICT DO UPDATE SET runs = runs + ?2",
        [(r.origin, n) for n, runs in zip((-1, 1), changes, strict=True) for r in runs if r.origin],
    )
    if growth := len(changes.after) - len(changes.before):
        db.execute("UPDATE meta SET value = value + ? WHERE name = 'runs'", (growth,))


def _observation(db: sqlite3.Connection, key: str) -> Observation:
    return record_from(db.execute(f"{RECORDS} WHERE key = ?", (key,)).fetchone(), Observation)


def _grade(run: Run) -> int:
    if run.is_browsing:
        return BROWSED
    if run.passed:
        return PASSED_WITH_STEPS if run.steps and not run.partial else PASSED
    return FAILED if run.failed else OTHER


def _outcome(run: Run) -> int:
    """As Playwright counts it: a test that is expected to fail passes by failing."""
    if run.status == "passed" or run.failed:
        expected = "failed" if run.expected_to_fail else "passed"
        return PASSED if run.status == expected else FAILED
    return OTHER
