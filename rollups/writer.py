"""Apply one commit's records to the rollups, inside the caller's transaction."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple, TypeVar

from qamem.domain.base import Record
from qamem.domain.learning.merging import families
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.records import Decision, Discovery, Insight, JournalEntry, Probe, Session
from qamem.domain.runs import Observation
from qamem.domain.trust.gate import note_fact
from qamem.rollups import documents, pages
from qamem.rollups.codec import AMONG, Interner, array, inflate
from qamem.rollups.ledger import Ledger
from qamem.rollups.marking import Marker
from qamem.rollups.rows import decoder_for, record_row
from qamem.rollups.runs import RunChanges, rejoin
from qamem.rollups.sessions import reweigh
from qamem.rollups.tallies import TallyCache
from qamem.rollups.view import LineConnection, View

R = TypeVar("R", bound=Record)

# The kinds whose coming and going changes a learning. The others are only looked up.
_COUNTED = {kind.__name__: kind for kind in (Observation, Insight, Session, Decision, Discovery)}
# Later runs share a page view, and the journal is history: neither can be taken back.
_PERMANENT = (PageView.__name__, JournalEntry.__name__)
_AT_ONCE = 1000


class Applied(NamedTuple):
    runs: RunChanges
    facts: list[str]  # the ids of those whose marks changed


class Writer:
    def __init__(self, db: LineConnection, cache: TallyCache) -> None:
        self._db = db
        self._position = View(db, cache).position + 1
        self._cache = cache.before(self._position)
        self._interner = Interner(db)
        self._ledger = Ledger(db, self._interner, self._position)
        self._unsettled: set[str] = set()
        # Not a method: a cycle would keep each writer's tallies until a full garbage collection.
        self._tree_of = lru_cache(maxsize=64)(partial(_read_tree, db))
        self._marker = Marker(db, self._interner, self.view.decoder, self._tree_of)

    @property
    def view(self) -> View:
        """The rollups with all that has been applied so far."""
        return View(self._db, self._cache, latest=self._position)

    @property
    def counted(self) -> TallyCache:
        """The tallies of the commits that it has reached, for readers to go on from."""
        return self._cache.before(self._position)

    def apply(self, records: Iterable[Record]) -> Applied:
        """Take in records of the commit that `reach` will name. Known ones are passed over."""
        return Applied(self._add(records), self.settle())

    def stream(self, records: Iterable[Record]) -> int:
        """As `apply`, for any number of records, which it counts. `settle` must follow."""
        records, count = iter(records), 0
        while batch := list(islice(records, _AT_ONCE)):
            self._add(batch)
            count += len(batch)
        return count

    def settle(self) -> list[str]:
        """Bring what search and listings go by up to date. Returns the facts that it looked at."""
        query = f"SELECT DISTINCT fact FROM members WHERE mark_set {AMONG}"
        marked = self._db.execute(query, (array(self._ledger.changed_sets),))
        touched = self._unsettled.union(fact for [fact] in marked)
        self._unsettled, self._ledger.changed_sets = set(), set()
        view = self.view
        ids = sorted(touched.union(*(view.tallies.families.get(each, ()) for each in touched)))
        for start in range(0, len(ids), _AT_ONCE):
            self._settle(view, ids[start : start + _AT_ONCE])
        return ids

    def reach(self, commit: str, at: int) -> None:
        self._db.execute("INSERT INTO positions VALUES (?, ?, ?)", (self._position, commit, at))
        self._position = self._ledger.position = self._position + 1

    def undo(self) -> None:
        self._db.rollback()

    def see_scripts(self, checkout: str, hashes: Mapping[str, str | None]) -> None:
        rows = [(checkout, path, content) for path, content in hashes.items()]
        self._db.executemany("INSERT OR REPLACE INTO seen_scripts VALUES (?, ?, ?)", rows)

    def see_computed(self, locators: Iterable[str]) -> None:
        rows = [(locator,) for locator in locators]
        self._db.executemany("INSERT OR IGNORE INTO computed_locators VALUES (?)", rows)

    def _add(self, records: Iterable[Record]) -> RunChanges:
        db, ledger = self._db, self._ledger
        fresh = {record.key: record for record in records if self._insert(record)}
        arrived, left = self._settle_retractions(fresh)
        changed = arrived + left
        if not changed:
            return RunChanges([], [])
        runs = rejoin(db, self._interner, _only(Observation, arrived), _only(Observation, left))
        new_clues = pages.count_clues(db, self._interner, runs, self._tree_of)
        renamed = self._relearn() if new_clues or _only(Discovery, changed) else []
        self._marker.mark(ledger, runs)
        if renamed:
            self._marker.mark_again(ledger, renamed)
        for note in _only(Insight, left):
            ledger.put(f"note:{note.key}", [])
        for note in _only(Insight, arrived):
            ledger.put(f"note:{note.key}", [ledger.note(note_fact(note), note.at, note.key)])
        self._cache = self.counted
        reweigh(self.view, ledger, _only(Session, changed), runs)
        if renamed or any(decision.kind == "merge" for decision in _only(Decision, changed)):
            self._regroup()
        self._cache = self.counted
        return runs

    def _relearn(self) -> list[int]:
        old, decoder = self._marker.decoder, decoder_for(pages.relearn(self._db))
        self._marker = Marker(self._db, self._interner, decoder, self._tree_of)
        return pages.shapes_renamed(self._db, old.templates, decoder.templates)

    def _regroup(self) -> None:
        """Follow the merges that are live now.

        Marks stay with the fact that they were made on. A survivor is counted over its whole
        family's, so a run that arrives later reaches it, and a revert has nothing to move back.
        """
        view = self.view
        merges = [each for each in view.records(Decision) if each.kind == "merge"]
        grouped = families(merges, view.current_id)
        self._unsettled.update(view.tallies.families, *grouped)
        row = self._position, json.dumps(grouped)
        self._db.execute("INSERT OR REPLACE INTO merges VALUES (?, ?)", row)

    def _settle(self, view: View, ids: Sequence[str]) -> None:
        learnings = view.learnings(ids)
        query = f"SELECT id, described FROM facts WHERE id {AMONG}"
        for fact_id, was in self._db.execute(query, (array(ids),)).fetchall():
            learning = learnings.get(fact_id)
            wording = learning and self._ledger.describe(learning.fact)
            described = wording if learning and learning.recallable else None
            tally = learning and learning.tally
            counts = (tally.broken, tally.support, tally.held, tally.last_seen) if tally else ()
            self._db.execute(
                """UPDATE facts SET wording = coalesce(?, wording), described = ?,
                (broken, support, held, last_seen) = (?, ?, ?, ?) WHERE id = ?""",
                (wording, described, *(counts or [None] * 4), fact_id),
            )
            if described != was:
                documents.put(self._db, self._position, fact_id, learning)

    def _insert(self, record: Record) -> bool:
        if self._db.execute("SELECT 1 FROM records WHERE key = ?", (record.key,)).fetchone():
            return False
        row = record.key, type(record).__name__, self._position, *record_row(record, self._interner)
        self._db.execute("INSERT INTO records VALUES (NULL, ?, ?, ?, 0, ?, ?, ?)", row)
        if isinstance(record, Decision) and record.kind == "retract":
            targets = [(target, record.key) for target in record.targets]
            self._db.executemany("INSERT OR IGNORE INTO retractions VALUES (?, ?)", targets)
        if isinstance(record, Probe):
            probe = (record.locator, record.at, record.key)
            self._db.execute("INSERT INTO probes VALUES (?, ?, ?)", probe)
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
                RETURNING kind, live""",
                (key, *_PERMANENT),
            ).fetchone()
            if row is None or row[0] not in _COUNTED:
                continue
            record = fresh.get(key) or self.view.record(_COUNTED[row[0]], key)
            assert record is not None
            if flipped.pop(key, None) is None:
                flipped[key] = (record, row[1])
            if isinstance(record, Decision) and record.kind == "retract":
                pending += record.targets
        arrived = [record for record, live in flipped.values() if live]
        return arrived[::-1], [record for record, live in flipped.values() if not live]


def _read_tree(db: LineConnection, key: str) -> Node | None:
    row = db.execute("SELECT body FROM records WHERE key = ?", (key,)).fetchone()
    return inflate(row[0], PageView).tree if row else None


def _only(kind: type[R], records: Iterable[Record]) -> list[R]:
    return [record for record in records if isinstance(record, kind)]
