"""How the test got from page to page.

A tab's history is cut into legs, each starting at a call that may navigate. A leg leads to the
first page on which a locator then held, or else to its last page, so pages that only redirect are
passed over.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from qamem.domain.runs import Step, Transition, TransitionKind
from qamem.domain.timeline.events import (
    HISTORY,
    NAVIGATING,
    TRIGGERS,
    TYPING,
    BrowserCall,
    Moment,
    Timeline,
)
from qamem.domain.timeline.page_tracking import moment_of


class _Stop(NamedTuple):
    page: str
    arrival: Moment


@dataclass
class _Leg:
    tab: str
    cause: BrowserCall | None  # None: the tab has just opened
    seen: list[Moment] = field(default_factory=list)
    used: set[str | None] = field(default_factory=set)  # pages on which a locator held


def transitions_in(timeline: Timeline, steps: Mapping[BrowserCall, Step]) -> tuple[Transition, ...]:
    found = (way for leg in _legs(timeline, steps) for way in _ways(leg, timeline, steps))
    return tuple(dict.fromkeys(way for way in found if way.source != way.target))


def _legs(timeline: Timeline, steps: Mapping[BrowserCall, Step]) -> list[_Leg]:
    happenings: list[tuple[float, str, Moment | BrowserCall]] = []
    for call in steps:
        if call.tab is not None:
            moment = moment_of(call)
            happenings += [(call.before.at, call.tab, call.before), (moment.at, call.tab, moment)]
            happenings.append((moment.at, call.tab, call))
            happenings.append((call.after.at, call.tab, call.after))
    happenings += [(moment.at, tab, moment) for tab, moment in timeline.seen]
    legs: list[_Leg] = []
    current: dict[str, _Leg] = {}
    for _, tab, happening in sorted(happenings, key=lambda each: each[0]):
        if tab not in current:
            legs.append(current.setdefault(tab, _Leg(tab, None)))
        if isinstance(happening, Moment):
            current[tab].seen.append(happening)
            continue
        if steps[happening].verdict == "held":
            current[tab].used.add(steps[happening].page)
        if happening.action in NAVIGATING | TYPING:
            current[tab] = _Leg(tab, happening)
            legs.append(current[tab])
    return legs


def _ways(leg: _Leg, timeline: Timeline, steps: Mapping[BrowserCall, Step]) -> Iterator[Transition]:
    cause = leg.cause
    if cause and (cause.action in HISTORY or not cause.ok):
        return
    source = steps[cause].page if cause and cause.action != "goto" else None
    stops = _stops(leg, source, timeline)
    if stops and (first := _first_way(leg, stops[0], timeline, steps)):
        yield first
    # A record may leave out the call that moved the page.
    kind: TransitionKind = "navigation" if timeline.addresses == "stated" else "redirect"
    yield from (Transition(one.page, other.page, kind) for one, other in pairwise(stops))


def _stops(leg: _Leg, source: str | None, timeline: Timeline) -> list[_Stop]:
    stops: list[_Stop] = []
    for moment in leg.seen:
        page = timeline.page(moment.url)
        if page and page != (stops[-1].page if stops else source):
            stops.append(_Stop(page, moment))
    return [stop for stop in stops[:-1] if stop.page in leg.used] + stops[-1:]


def _first_way(
    leg: _Leg, stop: _Stop, timeline: Timeline, steps: Mapping[BrowserCall, Step]
) -> Transition | None:
    cause = leg.cause or _opener(leg.tab, timeline)
    if cause is None:
        return None
    step = steps[cause]
    if cause.action == "goto":
        return Transition(step.target, stop.page, "redirect") if step.target and leg.cause else None
    kind = _kind(cause, stop.arrival, timeline) if leg.cause else "popup"
    via = step.locator if cause.action in TRIGGERS and step.verdict == "held" else None
    return Transition(step.page, stop.page, kind, via) if step.page and kind else None


def _opener(tab: str, timeline: Timeline) -> BrowserCall | None:
    """The last call that could have opened a popup."""
    calls = (
        call
        for popup in timeline.popups
        if popup.tab == tab
        for call in reversed(timeline.calls)
        if call.tab == popup.opener and call.action in NAVIGATING and call.before.at <= popup.at
    )
    return next(calls, None)


def _kind(cause: BrowserCall, arrival: Moment, timeline: Timeline) -> TransitionKind | None:
    """None if the evidence does not tell."""
    left = moment_of(cause)
    if (left.url or "").partition("#")[0] == (arrival.url or "").partition("#")[0]:
        return "hash"
    if timeline.addresses == "watched":
        loads = (load.at for load in timeline.loads if load.tab == cause.tab)
        return "navigation" if any(left.at <= at <= arrival.at for at in loads) else "pushState"
    # A call logs a navigation only when it has waited for a new document.
    return "navigation" if timeline.addresses == "stated" or arrival == cause.after else None
