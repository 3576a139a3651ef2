"""Every locator that a run has used, with those in trouble first."""

from collections import Counter
from contextlib import suppress
from typing import Annotated

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries.locator_lookup import typed_locator
from qamem.daemon.queries.rows import Scoped, element_words, scope_of
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.store.reader import Reader
from qamem.domain.errors import InputError
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LocatorFact
from qamem.domain.learning.learnings import Belief
from qamem.domain.times import iso
from qamem.rollups import lookups

Status = policy.State
_ORDER: tuple[Status, ...] = (
    "broken", "contradicted", "stale", "trusted", "seen", "observed", "retired",
)  # fmt: skip
_ROWS = 200


class Query(Arguments):
    q: Annotated[str, Meta(max_length=2000)] = ""
    status: Status | None = None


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
    counts: dict[Status, int]  # of all that match the words
    locators: list[LocatorRow]


def show(call: Call, query: Query) -> Locators:
    with call.memory.read(call.checkout) as reader:
        rows = listed(reader, query.q)
    wanted = [row for row in rows if query.status in (None, row.group)]
    return Locators(counted(rows), wanted[:_ROWS])


def listed(reader: Reader, sought: str = "") -> list[LocatorRow]:
    """Those that hold every word sought, or that are the locator sought, however it is written."""
    words, code = sought.casefold().split(), None
    with suppress(InputError):
        code = typed_locator(sought).code if words else None
    rows = [
        row_of(reader, reader.judge(learning))
        for learning in lookups.best_facts(reader.view, "stable_locator")
        if isinstance(fact := learning.fact, LocatorFact)
        and (fact.locator == code or _holds(fact, words))
    ]
    return sorted(rows, key=lambda row: _ORDER.index(row.group))


def counted(rows: list[LocatorRow]) -> dict[Status, int]:
    return dict(Counter(row.group for row in rows))


def row_of(reader: Reader, belief: Belief) -> LocatorRow:
    fact, tally = belief.learning.fact, belief.learning.tally
    assert isinstance(fact, LocatorFact)
    return LocatorRow(
        id=belief.learning.id,
        locator=fact.locator,
        page_url=fact.page,
        finds=element_words(fact.element),
        status=policy.state_of(belief),
        retired=belief.retired,
        passing_runs=tally.support,
        failures=tally.failures,
        streak=tally.streak,
        last_seen=iso(tally.last_seen),
        **scope_of(reader.view, belief.learning),
    )


def _holds(fact: LocatorFact, words: list[str]) -> bool:
    text = f"{fact.locator} {fact.page or ''} {element_words(fact.element) or ''}".casefold()
    return all(word in text for word in words)
