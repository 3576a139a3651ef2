"""Keeps what each run says of each fact.

A test says much the same every time that it runs. So its marks are kept once, as a set, and a run
only adds a citation of that set. No citation is deleted: each says from which position until which
it stood, so the past can be counted too.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qamem.domain.learning.extraction import Sighting
from qamem.domain.learning.facts import Fact, LocatorFact, VisitFact
from qamem.domain.learning.learnings import AGAINST, BY_AGENTS, HOLDS, Mark
from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Case, Run
from qamem.rollups import anchors
from qamem.rollups.codec import Interner, number_for, pack
from qamem.rollups.tallies import WORDED

# More than one rule may cite a run for these.
_CITED_TWICE = ("healing_outcome", "agent_episode")


class Citation(NamedTuple):
    mark_set: int
    wordings: int
    at: int
    run: str  # or a note's key
    scripts: int | None = None  # those that it makes the facts current for
    revision: int | None = None  # of the run that the rule judged
    passed_with: int | None = None  # that run's scripts, if the marks may fill in elsewhere


class Ledger:
    """It writes at `position`, and notes the sets that gain or lose a citation."""

    def __init__(self, db: sqlite3.Connection, interner: Interner, position: int) -> None:
        self._db = db
        self._interner = interner
        self.position = position
        self.changed_sets: set[int] = set()

    def put(self, origin: str, citations: Iterable[Citation]) -> None:
        """Make these the only citations from `origin`, which names a rule and its input."""
        number, wanted = number_for(origin), dict.fromkeys(citations)
        columns = ", ".join(Citation._fields)
        query = f"SELECT rowid, {columns} FROM citations WHERE origin = ? AND until IS NULL"
        present = {Citation(*row[1:]): row[0] for row in self._db.execute(query, (number,))}
        for citation in present.keys() - wanted.keys():
            update = "UPDATE citations SET until = ? WHERE rowid = ?"
            self._db.execute(update, (self.position, present[citation]))
            self.changed_sets.add(citation.mark_set)
        for citation in (each for each in wanted if each not in present):
            insert = f"INSERT INTO citations (origin, since, {columns}) VALUES ({'?, ' * 8}?)"
            self._db.execute(insert, (number, self.position, *citation))
            self.changed_sets.add(citation.mark_set)

    def citations(
        self, sightings: Iterable[Sighting], judged: Run, after: Revision | None = None
    ) -> list[Citation]:
        """For what a rule made of the run `judged`, set against a failure at `after` if given."""
        groups: defaultdict[tuple[str, bool, bool, bool], list[Sighting]] = defaultdict(list)
        for each in sightings:
            against = each.mark in AGAINST
            listed = against or each.fact.type in _CITED_TWICE
            groups[each.run.id, each.vouches and each.mark in HOLDS, against, listed].append(each)
        found = []
        for (_, vouches, against, listed), group in groups.items():
            run, scripts = group[0].run, self._interner.scripts
            fills_in = judged.passed and not (against or after)
            case = None if run.is_browsing else run.case
            found.append(
                Citation(
                    *self._mark_set([(each.fact, each.mark) for each in group], case, listed),
                    at=run.at,
                    run=run.id,
                    scripts=scripts(run.scripts) if vouches else None,
                    revision=self._interner.revision(judged, after),
                    passed_with=scripts(judged.scripts) if fills_in else None,
                )
            )
        vouched = [(each.scripts, each.mark_set) for each in found if each.scripts]
        self._db.executemany("INSERT OR IGNORE INTO mark_set_scripts VALUES (?, ?)", vouched)
        return found

    def note(self, fact: Fact, at: int, key: str) -> Citation:
        return Citation(*self._mark_set([(fact, "noted")], None, False), at, key)

    def name(self, fact: Fact) -> None:
        """Keep the id of a fact that gets no marks, so that it can be resolved."""
        if not self._db.execute("SELECT 1 FROM facts WHERE id = ?", (fact.id,)).fetchone():
            self.describe(fact)

    def describe(self, fact: Fact) -> int:
        """Keep a wording of a fact. From then on its id is known, with or without marks."""
        number, is_new = self._interner.put("wordings", pack(fact))
        if is_new:
            self._db.execute(
                "INSERT OR IGNORE INTO facts (id, type, page, locator, wording) VALUES (?,?,?,?,?)",
                (fact.id, fact.type, fact.page, fact.locator, number),
            )
            anchors.put(self._db, fact)
        return number

    def _mark_set(
        self, marks: Sequence[tuple[Fact, Mark]], case: Case | None, listed: bool
    ) -> tuple[int, int]:
        """The set, and the list of the wordings that its facts have this time."""
        by_id = dict(sorted({(fact.id, mark): fact for fact, mark in marks}.items()))
        members = [(*key, _weight(fact, key[1])) for key, fact in by_id.items()]
        # Only a set's latest wordings are read, and each agent's words are wanted.
        said = [fact.agent_words for fact in by_id.values() if isinstance(fact, LocatorFact)]
        identity = case, listed, members, "".join(said)
        number, is_new = self._interner.put("mark_sets", b"", pack(identity))
        if is_new:
            update = "UPDATE mark_sets SET case_id = ?, listed = ? WHERE id = ?"
            self._db.execute(update, (case and self._interner.case(case), listed, number))
            rows = [(*member, number, place) for place, member in enumerate(members)]
            self._db.executemany("INSERT INTO members VALUES (?, ?, ?, ?, ?)", rows)
        facts = list(by_id.values())
        wordings = pack([self.describe(fact) for fact in facts])
        return number, self._interner.put("lists", wordings, pack(facts))[0]


def _weight(fact: Fact, mark: Mark) -> int:
    """How well a mark describes its fact. Among equals, the latest one is used."""
    detailed = (isinstance(fact, LocatorFact) and fact.element is not None) or (
        isinstance(fact, VisitFact) and bool(fact.views)
    )
    if mark in BY_AGENTS:  # a test's description always comes first
        is_worded = isinstance(fact, LocatorFact) and bool(fact.agent_words)
        return WORDED if is_worded else WORDED - 3 + (mark == "observed") + detailed
    return (mark in HOLDS) + (detailed or bool(fact.label))
