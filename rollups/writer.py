"""Apply one commit's records to the rollups, inside the caller's transaction."""

import sqlite3
from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeVar

from qamem.domain.base import Record
from qamem.domain.pages.tree import PageView
from qamem.domain.records import Decision, Insight, JournalEntry, Probe, Session
from qamem.domain.runs import Observation
from qamem.domain.trust.gate import note_fact
from qamem.rollups import merges
from qamem.rollups.codec import deflate, inflate
from qamem.rollups.ledger import Entry, Ledger
from qamem.rollups.runs import RunChanges, rejoin
from qamem.rollups.sessions import reweigh
from qamem.rollups.view import View

R = TypeVar("R", bound=Record)

# The kinds whose coming and going changes a learning. The others are only looked up.
_COUNTED = {kind.__name__: kind for kind in (Observation, Insight, Session, Decision)}
# Later runs share a page view, and the journal is history: neither can be taken back.
_PERMANENT = (PageView.__name__, JournalEntry.__name__)


class Applied(NamedTuple):
    runs: RunChanges
    facts: list[str]  # the ids of those that changed


class Writer:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._position: int = View(db).position + 1

    @property
    def view(self) -> View:
        """The rollups with all that has been applied so far."""
        return View(self._db)

    def apply(self, records: Iterable[Record]) -> Applied:
        """Take in records of the commit that `reach` will name. Known ones are passed over."""
        fresh = {record.key: record for record in records if self._insert(record)}
        arrived, left = self._settle_retractions(fresh)
        ledger = Ledger(self._db, self._position)
        runs = rejoin(self._db, ledger, _only(Observation, arrived), _only(Observation, left))
        for note in _only(Insight, left):
            ledger.put(f"note:{note.key}", [])
        for note in _only(Insight, arrived):
            ledger.put(f"note:{note.key}", [Entry(note_fact(note), "noted", note.at, note.key)])
        reweigh(self._db, ledger, _only(Session, arrived + left), runs)
        if any(decision.kind == "merge" for decision in _only(Decision, arrived + left)):
            ledger.touch(merges.regroup(self._db))
        return Applied(runs, ledger.settle())

    def reach(self, commit: str, at: int) -> None:
        self._db.execute("INSERT INTO positions VALUES (?, ?, ?)", (self._position, commit, at))
        self._position += 1

    def undo(self) -> None:
        self._db.rollback()

    def see_scripts(self, checkout: str, hashes: Mapping[str, str | None]) -> None:
        rows = [(checkout, path, content) for path, content in hashes.items()]
        self._db.executemany("INSERT OR REPLACE INTO seen_scripts VALUES (?, ?, ?)", rows)

    def _insert(self, record: Record) -> bool:
        row = (record.key, type(record).__name__, self._position, deflate(record))
        insert = "INSERT OR IGNORE INTO records VALUES (?, ?, ?, 0, ?)"
        if not self._db.execute(insert, row).rowcount:
            return False
        if isinstance(record, Decision) and record.kind == "retract":
            targets = [(target, record.key) for target in record.targets]
            self._db.executemany("INSERT OR IGNORE INTO retractions VALUES (?, ?)", targets)
        if isinstance(record, Probe):
            probe = (record.page, record.locator, record.at, record.key)
            self._db.execute("INSERT INTO probes VALUES (?, ?, ?, ?)", probe)
        if isinstance(record, JournalEntry) and record.kind == "edit":
            self._db.execute(
                "INSERT OR REPLACE INTO edits VALUES (?, ?, ?, ?, ?, ?)",
                (
                    *(record.checkout, record.subject, self._position),
                    *(record.at, record.before, record.after),
                ),
            )
        return True

    def _settle_retractions(self, fresh: dict[str, Record]) -> tuple[list[Record], list[Record]]:
        """The records that became live, and those that stopped being so.

        A record is live unless a live decision retracts it. A decision's key covers its targets'
        keys, so decisions cannot form a cycle and this ends.
        """
        flipped: dict[str, tuple[Record, bool]] = {}
        pending = list(fresh)
        while pending:
            key = pending.pop()
            row = self._db.execute(
                """UPDATE records SET live = NOT live WHERE key = ?1 AND live != (
                    kind IN (?2, ?3) OR NOT EXISTS (
                        SELECT 1 FROM retractions JOIN records AS cause ON cause.key = decision
                        WHERE target = ?1 AND cause.live))
                RETURNING kind, live, body""",
                (key, *_PERMANENT),
            ).fetchone()
            if row is None or row[0] not in _COUNTED:
                continue
            record = fresh.get(key) or inflate(row[2], _COUNTED[row[0]])
            if flipped.pop(key, None) is None:
                flipped[key] = (record, row[1])
            if isinstance(record, Decision) and record.kind == "retract":
                pending += record.targets
        arrived = [record for record, live in flipped.values() if live]
        return arrived, [record for record, live in flipped.values() if not live]


def _only(kind: type[R], records: Iterable[Record]) -> list[R]:
    return [record for record in records if isinstance(record, kind)]
