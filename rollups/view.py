"""One consistent reading of the rollups: now, or as an earlier commit left them."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from typing import TypeVar

from msgspec import msgpack

from qamem.domain.base import Record, digest
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.runs import Run, Scripts
from qamem.rollups.codec import inflate, pack, unpack_fact, unpack_tally

R = TypeVar("R", bound=Record)

LEARNINGS = "SELECT facts.id, body, tally FROM facts JOIN wordings ON wordings.id = wording"
_PAST_LEARNINGS = """
    SELECT fact, body, tally FROM json_each(?1) AS wanted
    JOIN fact_history ON fact = wanted.value AND position = (
        SELECT max(position) FROM fact_history WHERE fact = wanted.value AND position <= ?2)
    JOIN wordings ON wordings.id = wording"""
_IN_FORCE = "IIF(?2 IS NULL, until IS NULL, since <= ?2 AND (until IS NULL OR until > ?2))"


class View:
    """Learnings and their scripts honour `as_of`. Runs, records and look-ups are always today's."""

    def __init__(self, db: sqlite3.Connection, as_of: int | None = None) -> None:
        self.db = db
        self.as_of = as_of

    @cached_property
    def position(self) -> int:
        """How many commits have been applied."""
        if self.as_of is not None:
            return self.as_of
        return int(self.db.execute("SELECT max(position) FROM positions").fetchone()[0] or 0)

    @cached_property
    def has_probes(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM probes LIMIT 1").fetchone())

    @cached_property
    def commit(self) -> str | None:
        query = "SELECT hash FROM positions WHERE position = ?"
        return next((found for [found] in self.db.execute(query, (self.position,))), None)

    @property
    def generation(self) -> str:
        """Changes with each rebuild. Positions of different generations cannot be compared."""
        return self._meta("generation")

    def at(self, commit: str) -> "View | None":
        """The view as of a commit, unless it is off the chain that these rollups followed."""
        row = self.db.execute("SELECT position FROM positions WHERE hash = ?", (commit,)).fetchone()
        return View(self.db, row[0]) if row else None

    def at_position(self, position: int | None) -> "View":
        return View(self.db, position)

    def learning(self, fact_id: str) -> Learning | None:
        if self.as_of is not None:
            return self.learnings([fact_id]).get(fact_id)
        return next(
            learnings_in(self.db.execute(f"{LEARNINGS} WHERE facts.id = ?", (fact_id,))), None
        )

    def learnings(self, ids: Iterable[str]) -> dict[str, Learning]:
        wanted = json.dumps(list(ids))
        if self.as_of is None:
            where = "WHERE facts.id IN (SELECT value FROM json_each(?))"
            rows = self.db.execute(f"{LEARNINGS} {where}", (wanted,))
        else:
            rows = self.db.execute(_PAST_LEARNINGS, (wanted, self.as_of))
        return {learning.id: learning for learning in learnings_in(rows)}

    def changed_since(self, position: int) -> list[str]:
        """The ids of the facts that commits after `position`, up to this view's, have touched."""
        query = "SELECT DISTINCT fact FROM fact_history WHERE position > ? AND position <= ?"
        return [fact for [fact] in self.db.execute(query, (position, self.position))]

    def latest_scripts(self, learnings: Iterable[Learning]) -> dict[str, Scripts]:
        """By id, the newest set of scripts among each one's own supporting runs."""
        marks = {learning.id: _vouching(learning) for learning in learnings}
        rows = self.db.execute(
            f"""SELECT wanted.key, body FROM json_each(?1) AS wanted CROSS JOIN script_sets
            ON script_sets.id = (
                SELECT scripts FROM fact_scripts WHERE fact = wanted.key AND mark = wanted.value
                AND {_IN_FORCE} ORDER BY scripts DESC LIMIT 1)""",
            (json.dumps(marks), self.as_of),
        )
        return {fact: unpack_scripts(body) for fact, body in rows}

    def scripts_behind(self, learning: Learning) -> Iterator[Scripts]:
        """Each distinct set of scripts among its supporting runs, the newest first."""
        query = "SELECT body FROM fact_scripts JOIN script_sets ON id = scripts"
        rows = self._behind(learning, query, "ORDER BY scripts DESC")
        return (unpack_scripts(body) for [body] in rows)

    def files_behind(self, learning: Learning) -> list[list[str]]:
        """The paths of each established set of scripts among them: once, however often edited."""
        rows = self._behind(learning, "SELECT DISTINCT files FROM fact_files", "ORDER BY files")
        return [msgpack.decode(files) for [files] in rows]

    def is_behind(self, learning: Learning, scripts: Scripts) -> bool:
        """Whether one of its supporting runs had exactly these scripts."""
        only = "AND scripts = (SELECT id FROM script_sets WHERE digest = ?4)"
        name = digest(pack(scripts), length=24)
        return any(self._behind(learning, "SELECT 1 FROM fact_scripts", only, name))

    def run(self, run_id: str) -> Run | None:
        """The run with this id, or with an observation that once gave it this id."""
        query = "SELECT body FROM observations JOIN runs ON id = run WHERE alias = ?"
        return next((inflate(body, Run) for [body] in self.db.execute(query, (run_id,))), None)

    def run_count(self) -> int:
        return int(self._meta("runs"))

    def knows(self, key: str) -> bool:
        """Whether the store has this record, retracted or not."""
        return bool(self.db.execute("SELECT 1 FROM records WHERE key = ?", (key,)).fetchone())

    def is_live(self, key: str) -> bool:
        query = "SELECT 1 FROM records WHERE key = ? AND live"
        return bool(self.db.execute(query, (key,)).fetchone())

    def record(self, kind: type[R], key: str) -> R | None:
        """A stored record, retracted or not."""
        query = "SELECT body FROM records WHERE key = ? AND kind = ?"
        rows = self.db.execute(query, (key, kind.__name__))
        return next((inflate(body, kind) for [body] in rows), None)

    def records(self, kind: type[R], after: int = 0) -> Iterator[R]:
        """The live records of one kind that came after a position and up to this view's."""
        rows = self.db.execute(
            "SELECT body FROM records WHERE kind = ? AND position > ? AND position <= ? AND live",
            (kind.__name__, after, 2**62 if self.as_of is None else self.as_of),
        )
        return (inflate(body, kind) for [body] in rows)

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        return [line for [line] in self.db.execute("PRAGMA integrity_check") if line != "ok"]

    def contents(self) -> dict[str, str]:
        """A digest of each derived table, equal for any two rollups of the same records."""
        digests = {}
        for name, query in _CONTENTS.items():
            total = sum(int(digest(row, length=32), 16) for row in self.db.execute(query))
            digests[name] = f"{total:x}"
        return digests

    def _behind(self, learning: Learning, start: str, end: str, *more: str) -> sqlite3.Cursor:
        facts, among = learning.id, "= ?1"
        if sources := learning.tally.sources:
            facts, among = json.dumps([facts, *sources]), "IN (SELECT value FROM json_each(?1))"
        return self.db.execute(
            f"{start} WHERE fact {among} AND mark = ?3 AND {_IN_FORCE} {end}",
            (facts, self.as_of, _vouching(learning), *more),
        )

    def _meta(self, name: str) -> str:
        return str(self.db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()[0])


_CONTENTS = {
    "records": "SELECT key, live FROM records WHERE kind != 'JournalEntry'",
    "observations": "SELECT * FROM observations",
    "cases": "SELECT * FROM cases",
    "runs": "SELECT * FROM runs",
    "run count": "SELECT value FROM meta WHERE name = 'runs'",
    "marks": "SELECT fact, mark, at, run, case_id FROM marks",
    "facts": """SELECT facts.id, type, page, locator, recallable, broken, support, held, last_seen,
        body, tally FROM facts JOIN wordings ON wordings.id = wording""",
    "scripts": """SELECT fact, mark, runs, body FROM fact_scripts JOIN script_sets ON id = scripts
        WHERE until IS NULL""",
    "files": "SELECT fact, mark, files, runs FROM fact_files WHERE until IS NULL",
    "tests' facts": "SELECT * FROM case_facts",
    "sessions": "SELECT * FROM sessions",
    "merges": "SELECT * FROM merges",
    "anchors": "SELECT * FROM anchors",
    "probes": "SELECT * FROM probes",
    "documents": """SELECT id, type, page, text, terms FROM documents
        LEFT JOIN lexicon ON lexicon.rowid = number WHERE text IS NOT NULL""",
}


def _vouching(learning: Learning) -> Mark:
    return "support" if learning.tally.support else "held"


def learnings_in(rows: Iterable[tuple[str, bytes, bytes]]) -> Iterator[Learning]:
    return (Learning(each, unpack_fact(body), unpack_tally(tally)) for each, body, tally in rows)


@lru_cache(maxsize=4096)
def unpack_scripts(body: bytes) -> Scripts:
    return msgpack.decode(body, type=dict[str, str | None])
