"""Which facts may vouch for each thing that a note can point at."""

import sqlite3

from qamem.domain.learning.facts import Fact, LocatorFact, VisitFact
from qamem.domain.learning.learnings import Learning
from qamem.domain.locators import from_stored
from qamem.domain.trust.anchors import Anchor, anchors_of
from qamem.rollups.view import View


def put(db: sqlite3.Connection, fact: Fact) -> None:
    rows = [(anchor.kind, anchor.value, fact.id) for anchor in _anchors(fact)]
    db.executemany("INSERT OR IGNORE INTO anchors VALUES (?, ?, ?)", rows)


def proofs_of(view: View, anchor: Anchor) -> list[Learning]:
    """Those that passing runs support, and that have the anchor as they were last seen."""
    if anchor.kind == "page":
        anchor = Anchor("page", view.templates.name(anchor.value))
    query = "SELECT fact FROM anchors WHERE (kind, value) = (?, ?) ORDER BY fact"
    found = view.learnings(fact for [fact] in view.db.execute(query, (anchor.kind, anchor.value)))
    return [each for each in found.values() if each.tally.support and anchor in _anchors(each.fact)]


def own_origins(view: View) -> list[str]:
    return [origin for [origin] in view.db.execute("SELECT origin FROM origins WHERE runs > 0")]


def _anchors(fact: Fact) -> list[Anchor]:
    if isinstance(fact, VisitFact):
        return [Anchor("page", fact.page)]
    if not isinstance(fact, LocatorFact):
        return []
    locator = from_stored(fact.locator)
    return anchors_of(locator, fact.element) if locator else []
