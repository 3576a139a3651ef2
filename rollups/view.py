"""One consistent reading of the rollups: now, or as an earlier commit left them."""

import sqlite3
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cached_property
from typing import Any, TypeVar, cast

from msgspec import msgpack

from qamem.domain.base import Record, digest
from qamem.domain.learning.facts import Fact
from qamem.domain.learning.former_ids import successors
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.learning.lines import Line
from qamem.domain.pages.templates import Templates
from qamem.domain.runs import Run, Scripts
from qamem.rollups.codec import AMONG, array, fingerprint, pack, unpack_fact
from qamem.rollups.rows import RECORDS, RUNS, RunDecoder, decoder_for, record_from
from qamem.rollups.tallies import Cited, Rows, Tallies, TallyCache

R = TypeVar("R", bound=Record)
T = TypeVar("T")

EVERY_RUN = Line()
_MOST_ANSWERS = 512
_FACTS_AT_ONCE = 2000


class LineConnection(sqlite3.Connection):
    """A connection whose SQL can ask whether a line believes a run."""

    lines: list[Line]

    def prepare(self) -> None:
        lines = self.lines = []
        self.create_function("believed", 3, lambda line, *run: lines[line].believes(*run))


class View:
    """It sees only the runs that its line believes, but finds any run or record by its id.

    Learnings and their scripts honour `as_of`. Runs, records and look-ups are always today's.
    """

    def __init__(
        self,
        db: LineConnection,
        cache: TallyCache,
        line: Line = EVERY_RUN,
        as_of: int | None = None,
        latest: int | None = None,
    ) -> None:
        """`latest` is today's position. A writer's is ahead of the last commit."""
        self.db = db
        self.line = line
        self.as_of = as_of
        self._cache = cache
        if latest is None:
            latest = db.execute("SELECT max(position) FROM positions").fetchone()[0] or 0
        self._latest = latest
        self.position = latest if as_of is None else as_of
        self._past: tuple[TallyCache, Rows] | None = None

    def on(self, line: Line) -> "View":
        return self if line is self.line else self._like(line, self.as_of)

    def at_position(self, position: int | None) -> "View":
        return self._like(self.line, position)

    def at(self, commit: str) -> "View | None":
        """The view as of a commit, unless it is off the chain that these rollups followed."""
        row = self.db.execute("SELECT position FROM positions WHERE hash = ?", (commit,)).fetchone()
        return self.at_position(row[0]) if row else None

    @cached_property
    def commit(self) -> str | None:
        query = "SELECT hash FROM positions WHERE position = ?"
        return next((found for [found] in self.db.execute(query, (self.position,))), None)

    @property
    def generation(self) -> str:
        """Changes with each rebuild. Positions of different generations cannot be compared."""
        return str(self._meta("generation"))

    @cached_property
    def has_probes(self) -> bool:
        return bool(self.db.execute("SELECT 1 FROM probes LIMIT 1").fetchone())

    @cached_property
    def tallies(self) -> Tallies:
        cache = self._past[0] if self._past and self.as_of is not None else self._cache
        return cache.get(self.db, self.position, self.line)

    @property
    def sees_all(self) -> bool:
        """Whether the counts in the `facts` table are its own."""
        return not self.line.elsewhere and self.as_of is None

    @cached_property
    def believed(self) -> str:
        """A condition on the table `runs`."""
        if not self.line.elsewhere:
            return "true"
        self.db.lines.append(self.line)
        passed_with = "IIF(runs.grade > 0, runs.scripts, NULL)"
        return f"believed({len(self.db.lines) - 1}, runs.revision, {passed_with})"

    def remembered(self, question: Hashable, work: Callable[[], T]) -> T:
        """`work()`, done once for each commit and line. Its result is shared."""
        answers = self._today.answers
        found = answers.get((question, self.as_of), answers)
        if found is answers:
            if len(answers) >= _MOST_ANSWERS:
                answers.clear()
            found = answers[question, self.as_of] = work()
        return cast(T, found)

    @property
    def templates(self) -> Templates:
        return self.decoder.templates

    def learning(self, fact_id: str) -> Learning | None:
        """By its id, or by one that it had before more was learned of its page."""
        found = self.learnings([fact_id]).get(fact_id)
        if found is None and (today := self.current_id(fact_id)) != fact_id:
            return self.learnings([today]).get(today)
        return found

    def learnings(self, ids: Iterable[str]) -> dict[str, Learning]:
        return self.tallies.learnings(self.db, ids, self._rows)

    def all_learnings(self) -> Iterator[Learning]:
        cursor = self.db.execute("SELECT id FROM facts ORDER BY id")
        while ids := [each for [each] in cursor.fetchmany(_FACTS_AT_ONCE)]:
            yield from self.learnings(ids).values()

    def last_known(self, fact_id: str) -> Fact | None:
        """A fact as it was last described, even if it has no evidence now."""
        query = "SELECT body FROM facts JOIN wordings ON wordings.id = wording WHERE facts.id = ?"
        return next((unpack_fact(body) for [body] in self.db.execute(query, (fact_id,))), None)

    def current_id(self, fact_id: str) -> str:
        """The id of what a fact has become, as more was learned of its page."""
        fact = self.last_known(fact_id)
        ids = [fact_id, *(each.id for each in successors(fact, self.templates))] if fact else []
        return next(iter(self.on(EVERY_RUN).learnings(ids)), fact_id)

    def marks_of(self, *facts: str) -> list[tuple[int, Mark, Cited]]:
        return self.tallies.marks_of(self.db, facts, self._rows)

    def latest_scripts(self, learning: Learning) -> Scripts:
        """The newest set of scripts among its own supporting runs."""
        number = self.tallies.latest_scripts(self.db, learning.id, _vouching(learning))
        return {} if number is None else self.tallies.scripts(self.db, number)

    def scripts_behind(self, learning: Learning) -> Iterator[Scripts]:
        """Each distinct set of scripts among its supporting runs, the newest first."""
        numbers = {number for cited in self._behind(learning) for number in cited.scripts}
        return (self.tallies.scripts(self.db, each) for each in sorted(numbers, reverse=True))

    def files_behind(self, learning: Learning) -> list[list[str]]:
        """The paths of each established set of scripts among them: once, however often edited."""
        numbers = {number for cited in self._behind(learning) for number in cited.files}
        rows = self.db.execute(f"SELECT body FROM lists WHERE id {AMONG}", (array(numbers),))
        return sorted(msgpack.decode(files) for [files] in rows)

    def is_behind(self, learning: Learning, scripts: Scripts) -> bool:
        """Whether one of its supporting runs had exactly these scripts."""
        query = "SELECT id FROM script_sets WHERE digest = ?"
        row = self.db.execute(query, (fingerprint(pack(scripts)),)).fetchone()
        return bool(row) and any(row[0] in cited.scripts for cited in self._behind(learning))

    def run(self, run_id: str) -> Run | None:
        """The run with this id, or with an observation that once gave it this id."""
        where = "runs.id IN (SELECT run FROM observations WHERE alias = ?)"
        return next(self.runs(where, run_id), None)

    def runs(self, where: str, *values: object) -> Iterator[Run]:
        return map(self.decoder.run, self.db.execute(f"{RUNS} WHERE {where}", values))

    def run_count(self) -> int:
        """Of every line of history."""
        return int(self._meta("runs"))

    def knows(self, key: str) -> bool:
        """Whether the store has this record, retracted or not."""
        return bool(self.db.execute("SELECT 1 FROM records WHERE key = ?", (key,)).fetchone())

    def is_live(self, key: str) -> bool:
        query = "SELECT 1 FROM records WHERE key = ? AND live"
        return bool(self.db.execute(query, (key,)).fetchone())

    def record(self, kind: type[R], key: str) -> R | None:
        """A stored record, retracted or not."""
        rows = self.db.execute(f"{RECORDS} WHERE key = ? AND kind = ?", (key, kind.__name__))
        return next((record_from(row, kind) for row in rows), None)

    def records_beside(self, record: R) -> list[R]:
        """Those of its kind and time, retracted or not."""
        query = f"{RECORDS} WHERE key > ?1 || '-' AND key < ?1 || '.' AND +kind = ?2"
        rows = self.db.execute(query, (record.key_prefix(), type(record).__name__))
        return [record_from(row, type(record)) for row in rows]

    def records(self, kind: type[R], after: int = 0) -> Iterator[R]:
        """The live records of one kind that came after a position and up to this view's."""
        rows = self.db.execute(
            f"{RECORDS} WHERE kind = ? AND position > ? AND position <= ? AND live",
            (kind.__name__, after, 2**62 if self.as_of is None else self.as_of),
        )
        return (record_from(row, kind) for row in rows)

    def damage(self) -> list[str]:
        """What SQLite finds wrong with the file."""
        return [line for [line] in self.db.execute("PRAGMA integrity_check") if line != "ok"]

    def contents(self) -> dict[str, str]:
        """A digest of each derived table, equal for any two rollups of the same records."""
        tables: dict[str, Iterable[object]] = {
            name: self.db.execute(query) for name, query in _CONTENTS.items()
        }
        tables["tallies"] = self.on(EVERY_RUN).all_learnings()
        return {
            name: f"{sum(int(digest(row, length=32), 16) for row in rows):x}"
            for name, rows in tables.items()
        }

    def _like(self, line: Line, as_of: int | None) -> "View":
        """Counts of the past are shared within one reading, and push out nobody's of today."""
        view = View(self.db, self._cache, line, as_of, self._latest)
        if as_of is not None:
            self._past = self._past or (self._cache.before(self._latest + 1), {})
        view._past = self._past
        return view

    @property
    def _rows(self) -> Rows | None:
        return self._past[1] if self._past and self.as_of is not None else None

    @cached_property
    def _today(self) -> Tallies:
        return self._cache.get(self.db, self._latest, self.line)

    @cached_property
    def decoder(self) -> RunDecoder:
        return self.remembered("decoder", lambda: decoder_for(self._meta("templates")))

    def _behind(self, learning: Learning) -> list[Cited]:
        def work() -> list[Cited]:
            marks = self.marks_of(learning.id, *learning.tally.sources)
            return [cited for _, mark, cited in marks if mark == _vouching(learning)]

        return self.remembered(("behind", learning.id), work)

    def _meta(self, name: str) -> Any:
        return self.db.execute("SELECT value FROM meta WHERE name = ?", (name,)).fetchone()[0]


# Rows that only name something, such as cases and wordings, outlive its evidence and are left out.
_CONTENTS = {
    "records": "SELECT key, live FROM records WHERE kind != 'JournalEntry'",
    "observations": """SELECT key, join_key, starts, ends, alias, run FROM observations
        JOIN records ON number = record""",
    "runs": """SELECT runs.id, cases.name, runs.spec, at, attempt, duration_ms, grade, outcome,
        observations, revisions.digest, shapes.digest, script_sets.digest FROM runs
        JOIN cases ON cases.id = case_id JOIN revisions ON revisions.id = revision
        JOIN shapes ON shapes.id = shape JOIN script_sets ON script_sets.id = scripts""",
    "run count": "SELECT value FROM meta WHERE name = 'runs'",
    "templates": "SELECT value FROM meta WHERE name = 'templates'",
    "marks": """SELECT origin, at, run, (SELECT digest FROM mark_sets WHERE id = mark_set),
        (SELECT digest FROM lists WHERE id = wordings),
        (SELECT digest FROM script_sets WHERE id = scripts),
        (SELECT digest FROM script_sets WHERE id = passed_with),
        (SELECT digest FROM revisions WHERE id = revision) FROM citations WHERE until IS NULL""",
    "facts": """SELECT id, type, page, locator, broken, support, held, last_seen FROM facts
        WHERE last_seen IS NOT NULL""",
    "sessions": "SELECT * FROM sessions",
    "probes": "SELECT * FROM probes",
    "documents": """SELECT id, type, page, text, terms FROM documents
        LEFT JOIN lexicon ON lexicon.rowid = number WHERE text IS NOT NULL""",
}


def _vouching(learning: Learning) -> Mark:
    return "support" if learning.tally.support else "held"
