"""Which uses of a locator are one fact.

On one page they are, unless they were in different dialogs, tab panels, menus or frames. On
different pages they are not, unless they found the same element in a region that pages share.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

from qamem.domain.base import Value, digest
from qamem.domain.pages.regions import DIALOGS, LAYOUT, OPENED, REPEATED, must_be_open, role_of
from qamem.domain.pages.tree import TEST_IDS, Element
from qamem.domain.runs import LocatorScope, Run, Step

T = TypeVar("T")


class LocatorUse(Value, frozen=True, tag=True):
    """A locator that held."""

    page: str
    locator: str
    region: str = ""  # what had to be open
    turn: str = ""  # in a region: which test it was, and which of its uses of the locator
    opener: str = ""  # in a region: the locator of the last step before it that was outside
    mark: str = ""  # equal for one element of a shared region, on whatever page


class UseGroup(Value, frozen=True):
    """The uses of a locator on one page that are one fact."""

    scope: LocatorScope
    regions: tuple[str, ...]  # several, if the region's name has changed
    turns: tuple[str, ...] = ()
    openers: tuple[str, ...] = ()


def uses_in(run: Run) -> Iterator[LocatorUse]:
    for index, (step, turn) in enumerate(zip(run.steps, turns_in(run), strict=True)):
        region = region_of(step.element)
        if region is None or step.verdict != "held":
            continue
        if step.element and step.page and step.locator:
            opener = _opener(run.steps[:index], region) if region else None
            way = (turn, opener.locator or "" if opener else "") if region else ("", "")
            yield LocatorUse(step.page, step.locator, region, *way, _mark(step.element, opener))


def turns_in(run: Run) -> Iterator[str]:
    test = digest(run.case.spec, run.case.groups, run.case.title, length=8)
    count: Counter[str | None] = Counter()
    for step in run.steps:
        count[step.locator] += 1
        yield f"{test}.{count[step.locator]}"


def region_of(element: Element | None) -> str | None:
    """What had to be open. None if that is not known, as of one stored before regions were."""
    if element is None or (not element.regions and must_be_open(element.ancestors)):
        return None
    return must_be_open(element.regions)


def groups_of(uses: Sequence[LocatorUse]) -> dict[str, tuple[UseGroup, ...]]:
    """By page, the facts of one locator. A page with one fact, which is its own, is left out."""
    on_pages = _joined(uses, _same_region)
    facts_on = Counter(group[0].page for group in on_pages)
    found: defaultdict[str, list[UseGroup]] = defaultdict(list)
    for family in _joined(on_pages, lambda group: [use.mark for use in group if use.mark]):
        page, region = min((use.page, use.region) for group in family for use in group)
        shared = any(group[0].page != page for group in family)
        scope = LocatorScope(page, region if facts_on[page] > 1 else "", shared=shared)
        for group in family:
            if facts_on[group[0].page] > 1:
                turns, openers = _set(u.turn for u in group), _set(u.opener for u in group)
                regions = tuple(sorted({use.region for use in group}))
                found[group[0].page].append(UseGroup(scope, regions, turns, openers))
            elif shared:
                found[group[0].page].append(UseGroup(scope, ()))
    return {page: tuple(sorted(each, key=lambda g: g.regions)) for page, each in found.items()}


def scope_among(
    groups: Sequence[UseGroup], element: Element | None, turn: str, before: Step | None
) -> LocatorScope | None:
    """A step that found nothing counts where the test found it before, or else where it stood.

    None: none of these regions was open, so it says nothing of them.
    """
    if len(groups) == 1:
        return groups[0].scope
    region = region_of(element)
    previous = region_of(before.element) if before else None
    choices = [
        [group for group in groups if region in group.regions],
        [group for group in groups if turn in group.turns],
        [group for group in groups if before and before.locator in group.openers],
        [group for group in groups if "" in group.regions],
        [group for group in groups if previous in group.regions],
    ]
    return next((choice[0].scope for choice in choices if len(choice) == 1), None)


def _same_region(use: LocatorUse) -> Iterator[Hashable]:
    yield use.page, use.region
    # Where the same step of the same test was opened the same way, the region was only renamed.
    yield use.page, use.turn, use.opener
    # A menu is named for its button, which may show who is signed in.
    if use.opener and role_of(use.region) == "menu":
        yield use.page, "menu", use.opener


def _opener(earlier: Sequence[Step], region: str) -> Step | None:
    acted = (step for step in reversed(earlier) if step.verdict == "held" and not step.matcher)
    return next((step for step in acted if region_of(step.element) != region), None)


def _mark(element: Element, opener: Step | None) -> str:
    roles = set(map(role_of, element.regions))
    handles = (element.attributes.get(key) for key in (*TEST_IDS, "id"))
    identity = (element.role, next(filter(None, handles), element.name or element.text))
    itself = (element.regions, identity)
    if not roles & OPENED:
        return digest(itself, length=8) if _is_repeated(element) else ""
    if roles & OPENED == {"menu"}:
        # Two tables may each have a menu of Edit and Delete, so it goes by what opened it.
        if opener and opener.element and _is_repeated(opener.element):
            return digest(opener.locator, identity, length=8)
        return digest(itself, length=8) if _is_repeated(element) else ""
    named = any(role_of(region) in DIALOGS and " " in region for region in element.regions)
    if not named or roles & {"iframe", "tabpanel"}:
        return ""
    # Two pages may each have a dialog called Edit.
    return digest(itself, element.neighbours, length=8)


def _is_repeated(element: Element) -> bool:
    return any(role_of(region) in REPEATED or region == LAYOUT for region in element.regions)


def _set(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(filter(None, values))))


def _joined(items: Sequence[T], keys_of: Callable[[T], Iterable[Hashable]]) -> list[list[T]]:
    """The items in groups, where any two that have a key in common are together."""
    leaders = list(range(len(items)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    first: dict[Hashable, int] = {}
    for index, item in enumerate(items):
        for key in keys_of(item):
            leaders[leader(index)] = leader(first.setdefault(key, index))
    groups: defaultdict[int, list[T]] = defaultdict(list)
    for index, item in enumerate(items):
        groups[leader(index)].append(item)
    return list(groups.values())
