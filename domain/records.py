"""The records of the store other than observations and page views."""

from collections.abc import Mapping
from typing import Literal

from qamem.domain.base import Dated, Record, Value

Category = Literal["selector_tip", "timing", "navigation", "workaround", "flaky", "general"]


class Insight(Dated, frozen=True, kw_only=True):
    """An agent's note. Whether it is grounded is judged on reading, and is not stored."""

    category: Category
    content: str
    spec: str | None = None
    session: str | None = None


class ToolCall(Value, frozen=True):
    name: str
    ok: bool = True
    from_memory: bool = False  # it used a locator that memory gave, with no look at the page


class Session(Dated, frozen=True, kw_only=True):
    """A report on an agent's session. Reports with one `session` id add up. Never a transcript."""

    session: str
    goal: str = ""
    calls: tuple[ToolCall, ...] = ()
    runs: tuple[str, ...] = ()
    consulted: bool = False
    reused: tuple[str, ...] = ()
    completed: bool = False
    artefacts: int = 0


class Decision(Dated, frozen=True, kw_only=True):
    """A `retract` names record keys, other decisions among them. A `merge` names learning ids."""

    kind: Literal["retract", "merge"]
    targets: tuple[str, ...]
    reason: str
    survivor: str | None = None


class Probe(Dated, frozen=True, kw_only=True):
    """What a live page said of a remembered locator. It is not a run, and adds no support."""

    origin: str
    page: str
    locator: str
    result: Literal["found", "ambiguous", "missing", "unreached"]
    detail: str = ""


class Discovery(Record, frozen=True, kw_only=True):
    """Something a scan found in the repository. `id` stays the same from scan to scan."""

    id: str
    kind: Literal["route", "model", "function", "validation", "test", "claim"]
    name: str
    file: str
    details: Mapping[str, str] = {}

    def key_prefix(self) -> str:
        return self.id


class PlanItem(Dated, frozen=True, kw_only=True):
    """An area or a case of a test plan, with the discoveries that it cites."""

    kind: Literal["area", "case"]
    title: str
    evidence: tuple[str, ...] = ()
    area: str | None = None
    spec: str | None = None


class JournalEntry(Dated, frozen=True, kw_only=True):
    """What a commit changed in one checkout, in words. No present state is computed from it.

    An `edit` is about a script's path, between two content hashes (None: no such file).
    A `state` is about a learning's id, between two states.
    """

    checkout: str
    kind: Literal["edit", "state"]
    subject: str
    before: str | None
    after: str | None
    text: str
