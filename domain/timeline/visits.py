"""What the pages looked like: each locator's element, and a few states of each page.

A page keeps its last state, its first, and those between that alone show an element on which a
locator held. So a later repair finds the page as it was when the broken locator last worked.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.base import digest
from qamem.domain.pages.tree import Element, PageView, listed_elements
from qamem.domain.runs import Step, Visit
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.domain.timeline.page_tracking import moment_of

_ELEMENTS_PER_RUN = 200
_VIEWS_PER_PAGE = 4
_VIEWS_PER_RUN = 24


class _State(NamedTuple):
    moment: Moment
    call: BrowserCall | None = None  # the one that did its work then


class Tour(NamedTuple):
    visits: tuple[Visit, ...]
    elements: dict[BrowserCall, Element]
    views: dict[str, PageView]  # by the keys that the visits cite


def tour_of(timeline: Timeline, steps: Mapping[BrowserCall, Step]) -> Tour:
    """A page at a time, since its elements and its views are built from the same snapshots."""
    states = _states_by_page(timeline, steps)
    resolved = _resolved_by_page(steps)
    with_views = list(states)[-_VIEWS_PER_RUN:]
    most = max(1, min(_VIEWS_PER_PAGE, _VIEWS_PER_RUN // max(len(states), 1)))
    visits: list[Visit] = []
    elements = _elements(timeline, resolved[None])
    views: dict[str, PageView] = {}
    for page, seen in states.items():
        elements |= _elements(timeline, resolved[page])
        chosen = _views(timeline, page, seen, elements, most) if page in with_views else []
        keyed = {view_key(view): view for view in chosen}
        views |= keyed
        visits.append(Visit(page, tuple(keyed)))
    return Tour(tuple(visits), elements, views)


def view_key(view: PageView) -> str:
    """What an observation cites a view by, until both are sealed."""
    return digest(view, length=16)


def view_at(timeline: Timeline, moment: Moment, page: str, whole: bool) -> PageView | None:
    if timeline.screens is None or moment.snapshot is None:
        return None
    view = timeline.screens.view(moment.snapshot, whole)
    return view and replace(view, page=page, tree=view.tree if whole else view.tree.enabled())


def _states_by_page(
    timeline: Timeline, steps: Mapping[BrowserCall, Step]
) -> dict[str, list[_State]]:
    states: dict[str, list[_State]] = {}
    for call, step in steps.items():
        if step.page:
            states.setdefault(step.page, []).append(_State(moment_of(call), call))
        if after := timeline.page(call.after.url):
            states.setdefault(after, []).append(_State(call.after))
    for _, moment in timeline.seen:
        if moment.snapshot is not None and (page := timeline.page(moment.url)) in states:
            states[page or ""].append(_State(moment))
    return {page: sorted(seen, key=lambda state: state.moment.at) for page, seen in states.items()}


def _resolved_by_page(
    steps: Mapping[BrowserCall, Step],
) -> defaultdict[str | None, list[BrowserCall]]:
    resolved = [
        call
        for call, step in steps.items()
        if step.locator and call.element is not None and (step.verdict == "held" or not step.ok)
    ]
    by_page = defaultdict(list)
    for call in resolved[-_ELEMENTS_PER_RUN:]:
        by_page[steps[call].page].append(call)
    return by_page


def _elements(timeline: Timeline, calls: list[BrowserCall]) -> dict[BrowserCall, Element]:
    screens = timeline.screens
    return {call: found for call in calls if screens and (found := screens.element(call.element))}


def _views(
    timeline: Timeline,
    page: str,
    states: list[_State],
    elements: Mapping[BrowserCall, Element],
    most: int,
) -> list[PageView]:
    chosen: list[PageView] = []
    shown: set[tuple[str, str]] = set()
    # Just after a navigation a page may still be loading, or be the old one under a new name.
    first = next((state for state in states if state.call in elements), states[-1])
    for state in reversed(states):
        element = elements.get(state.call) if state.call else None
        is_news = element and element.name and (element.role, element.name) not in shown
        if len(chosen) < most and (not chosen or is_news or state is first):
            view = view_at(timeline, state.moment, page, whole=False)
            if view and all(view.tree != other.tree for other in chosen):
                chosen.append(view)
                shown.update(listed_elements(view.tree))
    return chosen[::-1]
