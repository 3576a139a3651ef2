"""How the test got from page to page.

A tab's history is cut into legs, each starting at a call that may navigate. A leg leads to the
first page on which the test then did something, or else to its last page, so pages that only
redirect are passed over. Going back and reloading teach nothing about the application.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from qamem.domain.runs import Step, Transition, TransitionKind
from qamem.evidence.readers.trace.moves import HISTORY, TRIGGERS, TYPING, Move
from qamem.evidence.readers.trace.recording import Recording, Sighting
from qamem.evidence.readers.trace.whereabouts import NAVIGATING, Whereabouts


@dataclass
class _Leg:
    tab: str
    cause: Move | None  # None: the tab has just opened
    seen: list[Sighting] = field(default_factory=list)
    used: set[str | None] = field(default_factory=set)  # pages on which a locator held


def transitions_in(
    recording: Recording, steps: Mapping[Move, Step], where: Whereabouts
) -> tuple[Transition, ...]:
    router = _Router(recording, steps, where)
    found = (route for leg in _legs(steps, where) for route in router.routes(leg))
    return tuple(dict.fromkeys(route for route in found if route.source != route.target))


def _legs(steps: Mapping[Move, Step], where: Whereabouts) -> list[_Leg]:
    legs: list[_Leg] = []
    current: dict[str, _Leg] = {}
    for move, step in steps.items():
        call, place = move.call, where.place(move)
        if call.tab not in current:
            legs.append(current.setdefault(call.tab, _Leg(call.tab, None)))
        leg = current[call.tab]
        leg.seen += [call.seen[phase] for phase in ("before", "action") if phase in call.seen]
        if step.verdict == "held":
            leg.used.add(step.page)
        acted = step.ok or "action" in call.seen or not move.selector
        if acted and move.action in NAVIGATING | TYPING:
            legs.append(leg := _Leg(call.tab, move))
            current[call.tab] = leg
        if "after" in call.seen:
            leg.seen.append(call.seen["after"])
        elif place.url_after:
            leg.seen.append(Sighting(call.end, place.url_after))
    return legs


@dataclass
class _Router:
    recording: Recording
    steps: Mapping[Move, Step]
    where: Whereabouts

    def routes(self, leg: _Leg) -> Iterator[Transition]:
        cause = leg.cause
        if cause and (cause.action in HISTORY or not cause.ok):
            return
        source = self.where.page(cause) if cause and cause.action != "goto" else None
        stops = self._stops(leg, source)
        if not stops:
            return
        if first := self._first_hop(leg, *stops[0]):
            yield first
        for (page, _), (following, _) in pairwise(stops):
            yield Transition(page, following, "redirect")

    def _stops(self, leg: _Leg, source: str | None) -> list[tuple[str, Sighting]]:
        pages: list[tuple[str, Sighting]] = []
        for sighting in sorted(leg.seen):
            page = self.where.name(sighting.url)
            if page and page != (pages[-1][0] if pages else source):
                pages.append((page, sighting))
        return [stop for stop in pages[:-1] if stop[0] in leg.used] + pages[-1:]

    def _first_hop(self, leg: _Leg, target: str, arrival: Sighting) -> Transition | None:
        cause = leg.cause or self._opener(leg.tab)
        if cause is None:
            return None
        if cause.action == "goto":
            asked = self.where.name(self.where.asked(cause))
            return Transition(asked, target, "redirect") if asked and leg.cause else None
        step = self.steps[cause]
        kind = self._kind(cause, arrival) if leg.cause else "popup"
        via = step.locator if cause.action in TRIGGERS and step.verdict == "held" else None
        return Transition(step.page, target, kind, via) if step.page and kind else None

    def _opener(self, tab: str) -> Move | None:
        opened = self.recording.tabs.get(tab)
        if opened is None or not opened.opener:
            return None
        earlier = (move for move in reversed(list(self.steps)) if move.call.start <= opened.opened)
        on_opener = (move for move in earlier if move.call.tab == opened.opener)
        return next((move for move in on_opener if move.action in NAVIGATING), None)

    def _kind(self, cause: Move, arrival: Sighting) -> TransitionKind | None:
        left = self.where.place(cause).url or ""
        if left.partition("#")[0] == arrival.url.partition("#")[0]:
            return "hash"
        frame = self.recording.main_frames.get(cause.call.tab)
        if frame is None:
            # With no network log, only a click that waited for a new document tells its kind.
            return "navigation" if self.where.place(cause).url_after == arrival.url else None
        loads = (d.time for d in self.recording.documents if d.frame == frame)
        acted = cause.call.seen.get("action")
        since = acted.time if acted else cause.call.start
        loaded = any(since <= time <= arrival.time for time in loads)
        return "navigation" if loaded else "pushState"
