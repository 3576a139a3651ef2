"""Marks in, tallies out.

Every count is a function of the marks that are present, whatever order they came and went in.
That is why catching up, rebuilding and ingesting in another order all agree. A change costs a few
index look-ups per fact, however long the fact's history is.
"""

import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct, msgpack
from msgspec.structs import replace

from qamem.domain.base import digest
from qamem.domain.learning.changes import is_turn
from qamem.domain.learning.extraction import Sighting
from qamem.domain.learning.facts import BACKGROUND, Fact, LocatorFact, VisitFact
from qamem.domain.learning.learnings import CITED_RUNS, Learning, Mark, Tally, is_established
from qamem.domain.runs import Scripts
from qamem.rollups import anchors, documents, merges
from qamem.rollups.codec import pack, unpack_fact, unpack_tally
from qamem.rollups.view import unpack_scripts

_END_OF_TIME = 2**62
_TESTS_NAMED, _CASES_READ = 3, 12


class Entry(NamedTuple):
    """A mark, as rules hand it over. `run` is whatever it cites: a run's id or a record's key."""

    fact: Fact
    mark: Mark
    at: int
    run: str
    case_id: str | None = None
    scripts: Scripts | None = None

    @classmethod
    def of(cls, seen: Sighting) -> "Entry":
        run = seen.run
        vouches = seen.vouches and seen.mark in ("support", "held")
        scripts = run.scripts if vouches else None
        return cls(seen.fact, seen.mark, run.at, run.id, run.case.id, scripts)


class _Row(NamedTuple):
    fact: str
    mark: Mark
    at: int
    run: str
    case_id: str | None
    scripts: int | None
    wording: int
    weight: int


class _Counters(Struct):
    marks: dict[str, int] = {}
    # The (weight, at, run, wording) of the mark that describes the fact. None: look for it.
    best: tuple[int, int, str, int] | None = (-1, 0, "", 0)


class Ledger:
    """The changes of one commit. Nothing is counted until `settle`."""

    def __init__(self, db: sqlite3.Connection, position: int) -> None:
        self._db = db
        self._position = position
        self._touched: dict[str, _Counters] = {}
        self._wordings: dict[bytes, int] = {}
        self._script_sets: dict[bytes, int] = {}
        self._staged: dict[str, list[_Row]] = {}

    def put(self, origin: str, entries: Iterable[Entry]) -> None:
        """Make these the only marks that come from `origin`."""
        self._staged[origin] = [self._row(entry) for entry in entries]

    def touch(self, facts: Iterable[str]) -> None:
        """Have these recounted, though their own marks may not change."""
        for fact in facts:
            self._counters(fact)

    def settle(self) -> list[str]:
        """Recount the facts whose marks changed, and return the ids of those that differ."""
        leaving: list[_Row] = []
        arriving: dict[_Row, str] = {}
        for origin, rows in self._staged.items():
            query = f"SELECT {', '.join(_Row._fields)} FROM marks WHERE origin = ?"
            present = set(map(_Row._make, self._db.execute(query, (origin,))))
            leaving += present.difference(rows)
            arriving |= {row: origin for row in rows if row not in present}
        # In this order, since a mark may be moving from one origin to another.
        self._remove(leaving)
        self._add(arriving)
        families = merges.elect(self._db, self._touched)
        self.touch(families)
        return [fact for fact in self._touched if self._recount(fact, families.get(fact, []))]

    def _row(self, entry: Entry) -> _Row:
        scripts = None if entry.scripts is None else self._script_set(entry.scripts)
        wording = self._intern("wordings", pack(entry.fact), self._wordings)
        weight = _weight(entry)
        return _Row(
            entry.fact.id, entry.mark, entry.at, entry.run, entry.case_id, scripts, wording, weight
        )

    def _script_set(self, scripts: Scripts) -> int:
        body = pack(scripts)
        known = body in self._script_sets
        number = self._intern("script_sets", body, self._script_sets)
        if not known:
            files = [(path, number) for path in scripts]
            self._db.executemany("INSERT OR IGNORE INTO script_files VALUES (?, ?)", files)
        return number

    def _intern(self, table: str, body: bytes, known: dict[bytes, int]) -> int:
        if body not in known:
            name = digest(body, length=24)
            row = self._db.execute(f"SELECT id FROM {table} WHERE digest = ?", (name,)).fetchone()
            insert = f"INSERT INTO {table} (digest, body) VALUES (?, ?) RETURNING id"
            known[body] = (row or self._db.execute(insert, (name, body)).fetchone())[0]
        return known[body]

    def _add(self, rows: dict[_Row, str]) -> None:
        """Each mark comes with its origin."""
        insert = f"INSERT INTO marks (origin, {', '.join(_Row._fields)}) VALUES (?,?,?,?,?,?,?,?,?)"
        self._db.executemany(insert, [(origin, *row) for row, origin in rows.items()])
        self._count(rows, +1)
        for row in rows:
            counters = self._touched[row.fact]
            if counters.best is not None:
                counters.best = max(counters.best, (row.weight, row.at, row.run, row.wording))

    def _remove(self, rows: list[_Row]) -> None:
        delete = "DELETE FROM marks WHERE (fact, mark, at, run) = (?, ?, ?, ?)"
        self._db.executemany(delete, [row[:4] for row in rows])
        self._count(rows, -1)
        for row in rows:
            counters = self._touched[row.fact]
            if counters.best == (row.weight, row.at, row.run, row.wording):
                counters.best = None

    def _counters(self, fact: str) -> _Counters:
        if fact not in self._touched:
            kept = self._db.execute("SELECT counters FROM facts WHERE id = ?", (fact,)).fetchone()
            self._touched[fact] = msgpack.decode(kept[0], type=_Counters) if kept else _Counters()
        return self._touched[fact]

    def _count(self, rows: Collection[_Row], sign: int) -> None:
        """Many runs of one commit say the same of a fact, so each count is written once."""
        for row in rows:
            marks = self._counters(row.fact).marks
            marks[row.mark] = marks.get(row.mark, 0) + sign
        self._count_cases(Counter((r.case_id, r.fact) for r in rows if r.case_id is not None), sign)
        uses = Counter((r.fact, r.mark, r.scripts) for r in rows if r.scripts is not None)
        files = {scripts: self._files_of(scripts) for scripts in {use[2] for use in uses}}
        for (fact, mark, scripts), runs in uses.items():
            if self._count_use("scripts", (fact, mark, scripts), sign * runs) and files[scripts]:
                self._count_use("files", (fact, mark, files[scripts]), sign)

    def _count_cases(self, marks: Counter[tuple[str, str]], sign: int) -> None:
        self._db.executemany(
            "INSERT INTO case_facts VALUES (?, ?, ?3) ON CONFLICT DO UPDATE SET marks = marks + ?3",
            [(*key, sign * count) for key, count in marks.items()],
        )
        if sign < 0:
            unused = "DELETE FROM case_facts WHERE (case_id, fact, marks) = (?, ?, 0)"
            self._db.executemany(unused, marks)

    def _files_of(self, script_set: int) -> bytes | None:
        """Its paths, packed. None unless the content of each is known."""
        query = "SELECT body FROM script_sets WHERE id = ?"
        scripts = unpack_scripts(self._db.execute(query, (script_set,)).fetchone()[0])
        return pack(sorted(scripts)) if is_established(scripts) else None

    def _count_use(self, of: str, use: tuple[str, Mark, object], change: int) -> bool:
        """Count in `fact_scripts` or `fact_files`. True if the use begins or ends with this."""
        values = (*use, self._position, change)
        counted = self._db.execute(
            f"""UPDATE fact_{of} SET runs = runs + ?5, until = IIF(runs + ?5 = 0, ?4, NULL)
            WHERE (fact, mark, {of}) = (?1, ?2, ?3) AND (until IS NULL OR until = ?4)
            RETURNING runs""",
            values,
        ).fetchall()
        if not counted:
            self._db.execute(f"INSERT INTO fact_{of} VALUES (?, ?, ?, ?, NULL, ?)", values)
        return counted in ([], [(max(change, 0),)])

    def _recount(self, fact_id: str, family: list[str]) -> bool:
        db, counters = self._db, self._touched[fact_id]
        query = "SELECT wording, tally FROM facts WHERE id = ?"
        before = db.execute(query, (fact_id,)).fetchone()
        if not any(counters.marks.values()):
            return before is not None and self._forget(fact_id)
        counters.best = (
            counters.best
            or db.execute(
                "SELECT weight, at, run, wording FROM marks WHERE fact = ? "
                "ORDER BY weight DESC, at DESC, run DESC LIMIT 1",
                (fact_id,),
            ).fetchone()
        )
        fact, wording = self._described(fact_id, counters.best[3])
        tally = _tally_in_family(db, fact_id, counters.marks, family)
        learning, packed = Learning(fact_id, fact, tally), pack(tally)
        db.execute(
            "INSERT OR REPLACE INTO facts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                *(fact_id, fact.type, fact.page, fact.locator, learning.recallable, tally.broken),
                *(tally.support, tally.held, tally.last_seen, wording, packed, pack(counters)),
            ),
        )
        if before == (wording, packed):
            return False
        was = Learning(fact_id, fact, unpack_tally(before[1])) if before else None
        self._remember(fact_id, wording, packed, turn=was is None or is_turn(was, learning))
        reworded = was is None or before[0] != wording
        if reworded or (was and was.recallable != learning.recallable):
            documents.put(db, self._position, fact_id, learning)
        if reworded or (was and bool(was.tally.support) != bool(tally.support)):
            anchors.put(db, fact_id, learning)
        return True

    def _described(self, fact_id: str, wording: int) -> tuple[Fact, int]:
        """A fact with some of its tests, and the wording that holds both."""
        [body] = self._db.execute("SELECT body FROM wordings WHERE id = ?", (wording,)).fetchone()
        fact = unpack_fact(body)
        if fact.type in BACKGROUND:
            return fact, wording
        tests = self._db.execute(
            "SELECT spec, title FROM case_facts CROSS JOIN cases ON id = case_id WHERE fact = ? "
            "ORDER BY case_id LIMIT ?",
            (fact_id, _CASES_READ),
        )
        fact = replace(fact, tests=tuple(dict.fromkeys(tests))[:_TESTS_NAMED])
        return fact, self._intern("wordings", pack(fact), self._wordings)

    def _forget(self, fact_id: str) -> bool:
        self._db.execute("DELETE FROM facts WHERE id = ?", (fact_id,))
        self._remember(fact_id, None, None, turn=True)
        documents.put(self._db, self._position, fact_id, None)
        anchors.put(self._db, fact_id, None)
        return True

    def _remember(
        self, fact_id: str, wording: int | None, tally: bytes | None, *, turn: bool
    ) -> None:
        row = (self._position, fact_id, wording, tally, turn)
        self._db.execute("INSERT OR REPLACE INTO fact_history VALUES (?, ?, ?, ?, ?)", row)


def _weight(entry: Entry) -> int:
    """How well a mark describes its fact. Among equals, the latest one is used."""
    fact = entry.fact
    detailed = (isinstance(fact, LocatorFact) and fact.element is not None) or (
        isinstance(fact, VisitFact) and bool(fact.views)
    )
    return (entry.mark in ("support", "held")) + (detailed or bool(fact.label))


def _tally_in_family(
    db: sqlite3.Connection, fact: str, counts: dict[str, int], family: list[str]
) -> Tally:
    """A survivor alone has no counters to go by, and costs a pass over its family's marks."""
    if len(family) < 2:
        return _tally(db, fact, counts, "marks")
    if fact != family[0]:
        return replace(_tally(db, fact, counts, "marks"), merged_into=family[0])
    query = "SELECT mark, count(*) FROM gathered_marks WHERE fact = ? GROUP BY mark"
    gathered = _tally(db, fact, dict(db.execute(query, (fact,))), "gathered_marks")
    return replace(gathered, sources=tuple(sorted(family[1:])))


def _tally(db: sqlite3.Connection, fact: str, counts: dict[str, int], marks: str) -> Tally:
    spans = {
        mark: db.execute(
            f"SELECT (SELECT min(at) FROM {marks} WHERE (fact, mark) = (?1, ?2)), "
            f"(SELECT max(at) FROM {marks} WHERE (fact, mark) = (?1, ?2))",
            (fact, mark),
        ).fetchone()
        for mark, count in counts.items()
        if count
    }
    holds: Sequence[tuple[int, int]] = [spans[m] for m in ("support", "held") if m in spans]
    first = min((span[0] for span in holds), default=None)
    last = max((span[1] for span in holds), default=None)
    against = counts.get("failed", 0) + counts.get("missed", 0)

    def against_between(start: int, end: int) -> int:
        query = f"""SELECT count(*) FROM {marks}
            WHERE fact = ? AND mark IN ('failed', 'missed') AND at >= ? AND at < ?"""
        return int(db.execute(query, (fact, start, end)).fetchone()[0]) if against else 0

    latest = db.execute(
        f"SELECT run FROM {marks} WHERE (fact, mark) = (?, 'support') "
        "ORDER BY at DESC, run DESC LIMIT ?",
        (fact, CITED_RUNS),
    )
    return Tally(
        support=counts.get("support", 0),
        held=counts.get("support", 0) + counts.get("held", 0),
        failures=counts.get("failed", 0),
        contradictions=0 if first is None else against - against_between(-_END_OF_TIME, first),
        streak=against if last is None else against_between(last, _END_OF_TIME),
        replaced="replaced" in spans and (last is None or spans["replaced"][1] > last),
        notes=counts.get("noted", 0),
        first_at=first,
        last_at=last,
        last_seen=max(
            span[1] for mark, span in spans.items() if mark != "replaced" or len(spans) < 2
        ),
        evidence=tuple(run for [run] in latest),
    )
