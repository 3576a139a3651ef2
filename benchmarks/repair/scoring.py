"""Asks each method for a repair of each break, and has the browser say what that repair finds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec.structs import replace

from benchmarks.repair.answers import answers
from benchmarks.repair.apps import App
from benchmarks.repair.recording import found_by, read_trace, record, role_tree, visit
from qamem.domain.diagnosis.causes import Finding
from qamem.domain.diagnosis.incidents import StepPair
from qamem.domain.diagnosis.suggestions import Known, suggest
from qamem.domain.locators import Locator, from_selector
from qamem.domain.matching import candidates
from qamem.domain.matching.resolving import Resolver
from qamem.domain.matching.writing import LocatorWriter
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import Element, Node, PageView
from qamem.domain.privacy.structure import Structure
from qamem.domain.privacy.written import Written
from qamem.domain.runs import Case, Observation, Step

# The right answers come from these, so a fair matcher must not see them.
_BEHAVIOUR = ("href", "name", "action")


@dataclass
class Break:
    page: str
    kind: str  # of the locator: the sturdiest kind that broke
    locator: Locator
    element: Element
    before: Node
    after: Node
    after_roles: Node
    right: list[str]  # XPaths in the new release. None are right if the element was removed.

    @cached_property
    def stored(self) -> "Break":
        """As the store keeps it: without the page's data, but for what the locator spells out."""
        written = Written([f"page.{self.locator.code}"], "exact")
        attempt = Observation(source="trace", at=0, case=Case("a.spec.js", "a"))
        views = [PageView(page="/", source="dom", tree=each) for each in self.trees]
        filters = [Structure(attempt, [view], written, {}, {}) for view in views]
        before, after, roles = (
            each.view(view).tree for each, view in zip(filters, views, strict=True)
        )
        step = Step("click", True, "/", self.locator.code, element=self.element)
        structure = Structure(replace(attempt, steps=(step,)), views[:1], written, {}, {})
        element = structure.observation().steps[0].element
        return Break(self.page, self.kind, self.locator, element, before, after, roles, self.right)

    @property
    def trees(self) -> tuple[Node, ...]:
        return self.before, self.after, self.after_roles


@dataclass
class Outcome:
    case: Break
    suggested: Locator | None
    found: list[str]

    @property
    def verdict(self) -> str:
        if not self.case.right:
            return "false" if self.suggested else "silent"
        if self.suggested is None:
            return "abstained"
        return "right" if len(self.found) == 1 and self.found[0] in self.case.right else "wrong"


def _blind(seen: Node | Element) -> Node | Element:
    attributes = {key: value for key, value in seen.attributes.items() if key not in _BEHAVIOUR}
    if isinstance(seen, Element):
        return replace(seen, attributes=attributes)
    return replace(seen, attributes=attributes, children=tuple(map(_blind, seen.children)))


def _first(case: Break, before: Node | None, after: Node) -> Locator | None:
    found = candidates(case.locator, _blind(case.element), before and _blind(before), _blind(after))
    return found[0].locator if found else None


def _with_behaviour(case: Break) -> Locator | None:
    found = candidates(case.locator, case.element, case.before, case.after)
    return found[0].locator if found else None


def _patch(case: Break, *, blind: bool) -> Locator | None:
    """What `explain` would write for a click, once it has blamed the locator."""
    seen = case.element, case.before, case.after
    element, before, after = map(_blind, seen) if blind else seen
    step = Step("click", False, "/", case.locator.code, verdict="failed")
    pair = StepPair(step, 0, replace(step, element=element), 0, before, after)
    options = suggest(Finding("locator", "", "step", pair), Known()).options
    return options[0].locator if options else None


def _by_name(case: Break) -> Locator | None:
    """The first element with the same name, case aside; one with the same role if there is one."""
    layout, name = Layout(_blind(case.after)), (case.element.name or case.element.text).casefold()
    named = [
        p for p in layout.places if name and p.words.casefold() == name and p.node.role != "text"
    ]
    named.sort(key=lambda place: place.node.role != case.element.role)
    return LocatorWriter(layout).locator(named[0], case.locator) if named else None


def _as_stored(method: Callable[[Break], Locator | None]) -> Callable[[Break], Locator | None]:
    return lambda case: method(case.stored)


METHODS: dict[str, Callable[[Break], Locator | None]] = {
    "qamem": _as_stored(lambda case: _first(case, case.before, case.after)),
    "name only": _by_name,
    "qamem, all of the page's text": lambda case: _first(case, case.before, case.after),
    "qamem, role tree at the failure": _as_stored(lambda c: _first(c, c.before, c.after_roles)),
    "qamem, no earlier page": _as_stored(lambda case: _first(case, None, case.after)),
    "qamem, link targets and field names shown": _as_stored(_with_behaviour),
    "patches": _as_stored(lambda case: _patch(case, blind=True)),
    "patches, link targets and field names shown": _as_stored(lambda c: _patch(c, blind=False)),
}


def offers_another(outcome: Outcome) -> bool:
    """Whether something is still offered once the right element is taken out of the new tree."""
    case = outcome.case.stored
    (right,) = Resolver(Layout(case.after), past_data=True).find(outcome.suggested.parts)

    def without(node: Node) -> Node:
        return replace(
            node, children=tuple(without(c) for c in node.children if c is not right.node)
        )

    return _first(case, case.before, without(case.after)) is not None


def breaks(app: App, cache: Path) -> Iterator[Break]:
    for old, new in record(app, cache):
        before, remembered = read_trace(cache / old.trace)
        after, roles = read_trace(cache / new.trace)[0], role_tree(new)
        right = answers(app.name, old, new)
        for each in old.elements:
            if each.broken and each.xpath in right:
                kind = each.broken[0]
                locator, element = from_selector(each.locators[kind]), remembered[each.xpath]
                yield Break(
                    old.page, kind, locator, element, before, after, roles, right[each.xpath]
                )


def outcomes(app: App, cache: Path) -> dict[str, list[Outcome]]:
    cases = list(breaks(app, cache))
    suggested = {name: [(case, method(case)) for case in cases] for name, method in METHODS.items()}
    asked = {(c.page, each.selector) for pairs in suggested.values() for c, each in pairs if each}
    found = _ask_browser(app, asked, cache)
    return {
        name: [Outcome(c, each, found[c.page][each.selector] if each else []) for c, each in pairs]
        for name, pairs in suggested.items()
    }


def _ask_browser(
    app: App, asked: set[tuple[str, str]], cache: Path
) -> dict[str, dict[str, list[str]]]:
    """What each selector finds on its page of the new release. Answers are kept in the cache."""
    saved = cache / f"{app.name}-found.json"
    found = msgspec.json.decode(saved.read_bytes()) if saved.exists() else {}
    unknown = [(page, selector) for page, selector in asked if selector not in found.get(page, {})]
    if unknown:
        surveyed = {new.page: new.elements for _, new in record(app, cache)}
        for name, page in visit(app, app.new, cache):
            for selector in (selector for where, selector in unknown if where == name):
                found.setdefault(name, {})[selector] = found_by(page, selector, surveyed[name])
        saved.write_bytes(msgspec.json.encode(found))
    return found
