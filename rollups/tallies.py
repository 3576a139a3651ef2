"""Tallies, counted when they are asked for: for one commit, and one line of history.

What has been counted is kept in memory. The next commit's tallies start from it, and add only the
citations that the commit brought. So a read costs the same however many runs there are.
"""

import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from qamem.domain.learning.counting import Runs, tally_of, together
from qamem.domain.learning.facts import BACKGROUND, Fact, LocatorFact
from qamem.domain.learning.learnings import BY_AGENTS, Learning, Mark, Tally
from qamem.domain.learning.lines import Line
from qamem.domain.runs import Case, Scripts
from qamem.rollups.codec import (
    AMONG,
    array,
    unpack_case,
    unpack_fact,
    unpack_numbers,
    unpack_scripts,
)

_MOST_FACTS = 20_000  # each takes about 3 KB
_MOST_TALLIES, _MOST_OF_A_LINE = 8, 2
_TESTS_NAMED = 3
_WORDINGS_OF_AGENTS = 3
# The weight of an observation that has an agent's words for the element.
WORDED = -1

_CITATIONS = """SELECT mark_set, at, run, wordings, scripts, files, revision, passed_with,
    since, until FROM citations LEFT JOIN script_sets ON script_sets.id = scripts"""
_MEMBERS = "SELECT fact, mark_set, mark, place, weight FROM members"
Rows = dict[int, list[Any]]


class Cited(NamedTuple):
    """The runs that cite one set of marks."""

    case: Case | None
    runs: Runs
    wordings: int  # how the latest of them described the facts
    scripts: frozenset[int]  # those that they vouch for
    files: frozenset[int]
    since: int  # the last position that added one

    def __or__(self, other: "Cited") -> "Cited":
        newer = max(self, other, key=lambda each: each.runs.latest[0])
        return Cited(
            self.case,
            together([self.runs, other.runs]),
            newer.wordings,
            self.scripts if other.scripts <= self.scripts else self.scripts | other.scripts,
            self.files | other.files,
            max(self.since, other.since),
        )


class _Member(NamedTuple):
    fact: str
    mark_set: int
    mark: Mark
    place: int
    weight: int


class _Evidence(NamedTuple):
    """All that is needed of a fact's marks."""

    marks: dict[tuple[str, Mark], Runs]
    best: tuple[int, tuple[int, str], Mark, int, int]  # weight, run, mark, wordings, place
    tests: tuple[tuple[str, str], ...]
    scripts: dict[Mark, int]  # the newest
    worded: dict[int, tuple[tuple[int, str], int, int]]  # by set: run, wordings, place


class Tallies:
    """Threads may share it: an entry is only ever added, and any of them would add the same."""

    def __init__(self, db: sqlite3.Connection, position: int, line: Line) -> None:
        self.position = position
        self.line = line
        self.answers: dict[Hashable, Any] = {}  # whatever else follows from the two
        self._last_revision = db.execute("SELECT max(id) FROM revisions").fetchone()[0] or 0
        self._sets: dict[int, Cited | None] = {}
        self._evidence: dict[str, _Evidence | None] = {}
        self._learnings: dict[str, Learning | None] = {}
        self._scripts: dict[int, Scripts] = {}
        self.families = _families(db, position)

    def leads_to(self, position: int, line: Line) -> bool:
        """Whether the runs that it has counted are believed there too, and no others as old."""
        filled_in = self.line.unproven, self.line.committed
        if self.position > position or filled_in != (line.unproven, line.committed):
            return False
        return self.line is line or self.line.elsewhere == {
            number for number in line.elsewhere if number <= self._last_revision
        }

    def followed(self, db: sqlite3.Connection, position: int, line: Line) -> "Tallies":
        later = Tallies(db, position, line)
        later._sets, later._evidence = self._sets.copy(), self._evidence.copy()
        if later.families == self.families:
            kept = self._learnings.copy()
            later._learnings = {k: v for k, v in kept.items() if k not in self.families}
        if later._sets or later._evidence or later._learnings:
            later._catch_up(db, self.position)
        return later

    def learnings(
        self, db: sqlite3.Connection, ids: Iterable[str], rows: Rows | None = None
    ) -> dict[str, Learning]:
        """`rows` keeps citations for a caller that will ask about many commits."""
        known = self._learnings
        found = {each: known.get(each) for each in ids}
        if missing := [each for each, learning in found.items() if learning is None]:
            if len(self._evidence) > _MOST_FACTS:
                self._evidence, self._learnings = {}, {}
            found |= self._count(db, missing, rows)
        return {each: learning for each, learning in found.items() if learning}

    def latest_scripts(self, db: sqlite3.Connection, fact: str, mark: Mark) -> int | None:
        evidence = self._evidence.get(fact) or self._evidence_of(db, [fact], None)[fact]
        return evidence.scripts.get(mark) if evidence else None

    def scripts(self, db: sqlite3.Connection, number: int) -> Scripts:
        if number not in self._scripts:
            self._scripts[number] = unpack_scripts(_bodies(db, "script_sets", [number])[number])
        return self._scripts[number]

    def marks_of(
        self, db: sqlite3.Connection, facts: Collection[str], rows: Rows | None = None
    ) -> list[tuple[int, Mark, Cited]]:
        """Each set that marks one of some facts, with the runs that cite it."""
        members = _members(db, "fact", facts)
        sets = self.sets(db, {member.mark_set for member in members}, rows)
        marks = {(member.mark_set, member.mark) for member in members}
        return [(number, mark, sets[number]) for number, mark in marks if number in sets]

    def sets(
        self, db: sqlite3.Connection, numbers: Collection[int], rows: Rows | None = None
    ) -> dict[int, Cited]:
        """Those that some believed run cites."""
        for number, case, listed in _headings(db, [n for n in numbers if n not in self._sets]):
            citations = rows.get(number) if rows else None
            if citations is None:
                citations = db.execute(f"{_CITATIONS} WHERE mark_set = ?", (number,)).fetchall()
            if rows is not None:
                rows[number] = citations
            self._sets[number] = self._cited(citations, case, listed)
        return {number: cited for number in numbers if (cited := self._sets.get(number))}

    def _cited(self, citations: list[Any], case: Case | None, listed: bool) -> Cited | None:
        position, elsewhere, believes = self.position, self.line.elsewhere, self.line.believes
        live = [r for r in citations if r[8] <= position and (r[9] is None or r[9] > position)]
        if elsewhere:
            live = [row for row in live if believes(row[6], row[7])]
        if not live:
            return None
        _, times, runs, wordings, scripts, files, *_, since, _ = zip(*live, strict=True)
        return Cited(
            case,
            Runs.of(zip(times, runs, strict=True), listed),
            max(zip(times, runs, wordings, strict=True))[2],
            frozenset(scripts) - {None},
            frozenset(files) - {None},
            max(since),
        )

    def _catch_up(self, db: sqlite3.Connection, start: int) -> None:
        """Add what came after a position. What lost a citation is counted afresh when asked for."""
        span = start, self.position
        query = "SELECT DISTINCT mark_set FROM citations WHERE until > ? AND until <= ?"
        lessened = {number for [number] in db.execute(query, span)}
        arrivals: Rows = defaultdict(list)
        for row in db.execute(f"{_CITATIONS} WHERE since > ? AND since <= ?", span):
            arrivals[row[0]].append(row)
        added = {
            number: cited
            for number, case, listed in _headings(db, arrivals)
            if (cited := self._cited(arrivals[number], case, listed))
        }
        for number in added.keys() & self._sets.keys():
            earlier = self._sets[number]
            self._sets[number] = earlier | added[number] if earlier else added[number]
        for number in lessened:
            self._sets.pop(number, None)
        for fact, members in _by_fact(_members(db, "mark_set", {*added, *lessened})).items():
            self._learnings.pop(fact, None)
            evidence = self._evidence.pop(fact, None)
            if evidence and lessened.isdisjoint(member.mark_set for member in members):
                self._evidence[fact] = _add_up(members, added, evidence)

    def _evidence_of(
        self, db: sqlite3.Connection, ids: Collection[str], rows: Rows | None
    ) -> dict[str, _Evidence | None]:
        known = self._evidence
        found = {each: known.get(each) for each in ids}
        if missing := [each for each, evidence in found.items() if evidence is None]:
            members = _members(db, "fact", missing)
            sets = self.sets(db, {member.mark_set for member in members}, rows)
            for fact, own in _by_fact(members).items():
                found[fact] = known[fact] = _add_up(own, sets)
        return found

    def _count(
        self, db: sqlite3.Connection, ids: Collection[str], rows: Rows | None
    ) -> dict[str, Learning | None]:
        relatives = (member for each in ids for member in self.families.get(each, ()))
        evidence = self._evidence_of(db, {*ids, *relatives}, rows)
        present = {each: found for each in ids if (found := evidence[each])}
        lists = _bodies(db, "lists", {found.best[3] for found in present.values()})
        wordings = {k: unpack_numbers(lists[v.best[3]])[v.best[4]] for k, v in present.items()}
        bodies = _bodies(db, "wordings", wordings.values())
        counted: dict[str, Learning | None] = {}
        for each, found in present.items():
            fact, tally = unpack_fact(bodies[wordings[each]]), tally_of(found.marks)
            if not tally.last_seen and all(mark in BY_AGENTS for _, mark in found.marks):
                counted[each] = None  # no test knows it, and the last agent did not find it
                continue
            survivor, *sources = [m for m in self.families.get(each, [each]) if evidence[m]]
            if survivor != each:
                tally = replace(tally, merged_into=survivor)
            elif sources:
                tally = replace(self._tally_of_family(db, each), sources=tuple(sorted(sources)))
            fact = fact if fact.type in BACKGROUND else replace(fact, tests=found.tests)
            fact = _with_agent_words(db, fact, found) if found.worded else fact
            counted[each] = self._learnings[each] = Learning(each, fact, tally)
        return counted

    def _tally_of_family(self, db: sqlite3.Connection, survivor: str) -> Tally:
        """A run that marks two members alike counts once."""
        parts: defaultdict[tuple[str, Mark], list[Runs]] = defaultdict(list)
        for _, mark, cited in self.marks_of(db, self.families[survivor]):
            parts[cited.case.project if cited.case else "", mark].append(cited.runs)
        return tally_of({key: together(runs) for key, runs in parts.items()})


class TallyCache:
    """The tallies that were last used."""

    def __init__(self, kept: Iterable[Tallies] = ()) -> None:
        self._lock = threading.Lock()
        self._kept = list(kept)

    def get(self, db: sqlite3.Connection, position: int, line: Line) -> Tallies:
        kept = self._kept
        found = next((t for t in kept if t.position == position and t.line == line), None)
        if found is None:
            earlier = (each for each in kept if each.leads_to(position, line))
            start = max(earlier, key=lambda each: each.position, default=None)
            found = start.followed(db, position, line) if start else Tallies(db, position, line)
        if not kept or kept[0] is not found:
            self._keep([found])
        return found

    def before(self, position: int) -> "TallyCache":
        """A copy for one who may change, or undo, this position."""
        return TallyCache(each for each in self._kept if each.position < position)

    def adopt(self, other: "TallyCache") -> None:
        self._keep(other._kept)

    def _keep(self, latest: list[Tallies]) -> None:
        """A suite's commit changes every tally, so a line keeps only a before and an after."""
        with self._lock:
            kept: list[Tallies] = []
            for each in dict.fromkeys([*latest, *self._kept]):
                if sum(other.line == each.line for other in kept) < _MOST_OF_A_LINE:
                    kept.append(each)
            self._kept = kept[:_MOST_TALLIES]


def _add_up(
    members: Sequence[_Member], sets: dict[int, Cited], earlier: _Evidence | None = None
) -> _Evidence | None:
    parts: defaultdict[tuple[str, Mark], list[Runs]] = defaultdict(list)
    best, tests, scripts = [], set(), {}
    worded = dict(earlier.worded) if earlier else {}
    if earlier:
        parts.update((key, [runs]) for key, runs in earlier.marks.items())
        best, tests, scripts = [earlier.best], set(earlier.tests), dict(earlier.scripts)
    for _, number, mark, place, weight in members:
        if cited := sets.get(number):
            case = cited.case
            parts[case.project if case else "", mark].append(cited.runs)
            best.append((weight, cited.runs.latest[0], mark, cited.wordings, place))
            if weight == WORDED:
                wording = cited.runs.latest[0], cited.wordings, place
                worded[number] = max(worded.get(number, wording), wording)
            if case:
                tests.add((case.spec, case.title))
            if cited.scripts:
                scripts[mark] = max(scripts.get(mark, 0), *cited.scripts)
    if not best:
        return None
    marks = {key: together(runs) for key, runs in parts.items()}
    return _Evidence(marks, max(best), tuple(sorted(tests)[:_TESTS_NAMED]), scripts, worded)


def _with_agent_words(db: sqlite3.Connection, fact: Fact, evidence: _Evidence) -> Fact:
    latest = sorted(evidence.worded.values(), reverse=True)[:_WORDINGS_OF_AGENTS]
    lists = _bodies(db, "lists", {wordings for _, wordings, _ in latest})
    numbers = [unpack_numbers(lists[wordings])[place] for _, wordings, place in latest]
    facts = map(unpack_fact, _bodies(db, "wordings", numbers).values())
    said = sorted({each.agent_words for each in facts if isinstance(each, LocatorFact)})
    return replace(fact, agent_words=" ".join(said))


def _members(db: sqlite3.Connection, column: str, among: Iterable[object]) -> list[_Member]:
    rows = db.execute(f"{_MEMBERS} WHERE {column} {AMONG}", (array(among),))
    return list(map(_Member._make, rows))


def _by_fact(members: Iterable[_Member]) -> dict[str, list[_Member]]:
    found: defaultdict[str, list[_Member]] = defaultdict(list)
    for member in members:
        found[member.fact].append(member)
    return found


def _headings(db: sqlite3.Connection, sets: Collection[int]) -> list[tuple[int, Case | None, bool]]:
    query = f"""SELECT mark_sets.id, cases.body, listed FROM mark_sets
        LEFT JOIN cases ON cases.id = case_id WHERE mark_sets.id {AMONG}"""
    rows = db.execute(query, (array(sets),)) if sets else ()
    return [(number, case and unpack_case(case), bool(listed)) for number, case, listed in rows]


def _bodies(db: sqlite3.Connection, table: str, ids: Collection[int]) -> dict[int, bytes]:
    query = f"SELECT id, body FROM {table} WHERE id {AMONG}"
    return dict(db.execute(query, (array(ids),))) if ids else {}


def _families(db: sqlite3.Connection, position: int) -> dict[str, list[str]]:
    """For each merged fact, its whole family, in the order in which they may stand for it."""
    query = "SELECT members FROM merges WHERE position <= ? ORDER BY position DESC LIMIT 1"
    row = db.execute(query, (position,)).fetchone()
    return {member: family for family in json.loads(row[0]) for member in family} if row else {}
