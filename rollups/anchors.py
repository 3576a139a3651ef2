"""Which proven facts vouch for each thing that a note can point at."""

import sqlite3

from qamem.domain.learning.facts import Fact, LocatorFact, VisitFact
from qamem.domain.learning.learnings import Learning
from qamem.domain.locators import from_stored
from qamem.domain.trust.anchors import Anchor, anchors_of
from qamem.rollups.view import View


def put(db: sqlite3.Connection, fact_id: str, learning: Learning | None) -> None:
    db.execute("DELETE FROM anchors WHERE fact = ?", (fact_id,))
    if learning and learning.tally.support:
        rows = [(anchor.kind, anchor.value, fact_id) for anchor in _anchors(learning.fact)]
        db.executemany("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)", rows)


def facts_at(view: View, anchor: Anchor) -> list[str]:
    query = "SELECT fact FROM anchors WHERE (kind, value) = (?, ?) ORDER BY fact"
    return [fact for [fact] in view.db.execute(query, (anchor.kind, anchor.value))]


def own_origins(view: View) -> list[str]:
    return [origin for [origin] in view.db.execute("SELECT origin FROM origins WHERE runs > 0")]


def _anchors(fact: Fact) -> list[Anchor]:
    if isinstance(fact, VisitFact):
        return [Anchor("page", fact.page)]
    if not isinstance(fact, LocatorFact):
        return []
    locator = from_stored(fact.locator)
    return anchors_of(locator, fact.element) if locator else []
