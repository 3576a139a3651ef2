"""A page's elements as it was last seen, with the locators that runs have proved on them."""

from qamem.daemon.queries.probes import warning_for
from qamem.daemon.queries.rows import Scoped, scope_of
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LocatorFact, VisitFact
from qamem.rollups import lookups

_ELEMENTS = 300


class ElementRow(Scoped, gc=False):
    role: str | None
    name: str
    locator: str | None
    stale: bool = False
    failing: bool = False
    warning: str | None = None


def elements_of(reader: Reader, visit: VisitFact) -> list[ElementRow]:
    """Proven elements first, so that they survive a cut."""
    proven = _proven(reader, visit.page)
    named = {(row.role or "", row.name) for row in proven}
    listed = (each for key in visit.views for each in lookups.elements_listed(reader.view, key))
    others = (each for each in dict.fromkeys(listed) if each not in named)
    return [*proven, *(ElementRow(role or None, name, None) for role, name in others)][:_ELEMENTS]


def _proven(reader: Reader, page: str) -> list[ElementRow]:
    used = lookups.best_facts(reader.view, "stable_locator", [page], _ELEMENTS)
    rows = []
    held = [each for each in used if each.tally.held or each.tally.observed]
    for belief in policy.offered(reader.judge_all(held)):
        if isinstance(fact := belief.learning.fact, LocatorFact):
            role, name = fact.described
            warning = warning_for(reader.view, belief.learning)
            rows.append(
                ElementRow(
                    role or None,
                    name,
                    fact.locator,
                    belief.stale,
                    belief.failing,
                    warning,
                    **scope_of(reader.view, belief.learning),
                )
            )
    return rows
