"""Every locator that a run has used, with those in trouble first."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from qamem.daemon.calls import Call
from qamem.daemon.queries.locator_lookup import meant_locators
from qamem.daemon.queries.rows import Scoped, element_words, scope_of
from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LocatorFact
from qamem.domain.learning.learnings import Belief, Learning
from qamem.domain.locators import read_pasted
from qamem.domain.times import iso
from qamem.rollups import lookups

Status = Literal[policy.State, "flaky"]
FAILING: tuple[Status, ...] = ("broken", "contradicted")
_ORDER: tuple[Status, ...] = (
    *FAILING, "flaky", "stale", "trusted", "seen", "observed", "retired", "elsewhere",
)  # fmt: skip
_ROWS = 200


class Query(ListQuery):
    q: str = ""
    page: str | None = None
    status: Literal[Status, "failing"] | None = None


class LocatorRow(Scoped):
    id: str
    locator: str
    page_url: str | None
    finds: str | None
    status: Status
    retired: bool  # a broken one can be this too
    passing_runs: int
    failures: int
    streak: int  # failures and misses since it last held
    last_seen: str

    @property
    def group(self) -> Status:
        """A retired locator calls for nothing, so it is listed last even if it is broken."""
        return "retired" if self.retired else self.status


class Locators(Result):
    """A search for a locator keeps what is that locator apart from what only resembles it."""

    counts: dict[Status, int]  # of all that the search finds
    pasted: list[str]  # the locators that the search spells, if it is not words
    locators: Listed[LocatorRow]
    similar: Listed[LocatorRow]


def show(call: Call, query: Query) -> Locators:
    pasted = [each.locator.code for each in read_pasted(query.q)]
    with call.memory.read(call.checkout) as reader:
        known = on_page(reader, query.page)
        meant = meant_locators(reader, query.q) if query.q.strip() else []
        same = [each for each in known if each.fact.locator in meant]
        phrasings = [query.q.split(), *([code] for code in pasted)]
        alike = [each for each in known if each not in same and _holds(each, phrasings)]
        found, similar = (same, alike) if pasted or "(" in query.q else (same + alike, [])
        rows, others = listed(reader, found), listed(reader, similar)
        rows += [] if same or query.page else _elsewhere(reader, meant)
    wanted = FAILING if query.status == "failing" else (query.status,) if query.status else _ORDER
    return Locators(
        counts=counted(rows + others),
        pasted=pasted,
        locators=query.cut([row for row in rows if row.group in wanted], _ROWS),
        similar=query.cut([row for row in others if row.group in wanted], _ROWS),
    )


def on_page(reader: Reader, page: str | None = None) -> list[Learning]:
    return list(lookups.best_facts(reader.view, "stable_locator", [page] if page else None))


def listed(reader: Reader, learnings: list[Learning]) -> list[LocatorRow]:
    rows = [_row(reader, belief) for belief in reader.judge_all(learnings)]
    return sorted(rows, key=lambda row: _ORDER.index(row.group))


def counted(rows: Iterable[LocatorRow]) -> dict[Status, int]:
    return dict(Counter(row.group for row in rows))


def status_of(state: policy.State, flaky: str | None) -> Status:
    """Its state, unless that would pass over its flakes."""
    return "flaky" if flaky and state in ("trusted", "seen", "stale") else state


def _elsewhere(reader: Reader, codes: list[str]) -> list[LocatorRow]:
    """Those that only another branch's runs have used."""
    ids = (fact.id for code in codes for fact in lookups.locator_facts_ever(reader.view, code))
    found = ((wider := reader.knowing(each), wider.view.learning(each)) for each in ids)
    return [_row(wider, wider.judge(learning)) for wider, learning in found if learning]


def _row(reader: Reader, belief: Belief) -> LocatorRow:
    fact, tally = belief.learning.fact, belief.learning.tally
    assert isinstance(fact, LocatorFact)
    scope = scope_of(reader.view, belief.learning)
    return LocatorRow(
        id=belief.learning.id,
        locator=fact.locator,
        page_url=fact.page,
        finds=element_words(fact.element),
        status=status_of(policy.state_of(belief), scope["flaky"]),
        retired=belief.retired,
        passing_runs=tally.support,
        failures=tally.failures,
        streak=tally.streak,
        last_seen=iso(tally.last_seen),
        **scope,
    )


def _holds(learning: Learning, phrasings: list[list[str]]) -> bool:
    fact = learning.fact
    assert isinstance(fact, LocatorFact)
    text = f"{fact.locator} {fact.page or ''} {element_words(fact.element) or ''}".casefold()
    return any(all(word.casefold() in text for word in words) for words in phrasings)
