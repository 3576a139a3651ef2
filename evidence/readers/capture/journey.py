"""Visits and transitions, from each tab's navigations and the calls between them.

A leg begins with a call that can move the page, and ends where the page comes to rest: at the next
such call, or when a locator holds there. So a click leads to the page where its redirects end.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from qamem.domain.pages.names import page_name
from qamem.domain.runs import Step, Transition, TransitionKind, Visit
from qamem.evidence.readers.capture.shapes import Called, Event, Navigated, Viewed
from qamem.evidence.readers.capture.views import Views
from qamem.evidence.readers.trace.moves import BLIND_TRIGGERS, HISTORY, TRIGGERS, TYPING

_JUMPS = HISTORY | {"goto"}
_MOVES = TRIGGERS | BLIND_TRIGGERS | TYPING
_VIEWS_PER_PAGE = 3


@dataclass
class _Leg:
    source: str | None
    via: str | None = None
    kind: TransitionKind | None = None
    target: str | None = None

    def transition(self) -> Transition | None:
        if self.source and self.target and self.kind and self.source != self.target:
            return Transition(self.source, self.target, self.kind, self.via)
        return None


def transitions(
    events: Iterable[Event], steps: Iterable[Step], origin: str | None
) -> tuple[Transition, ...]:
    """`steps` are those of the calls among `events`."""
    found = (leg.transition() for leg in list(_legs(events, iter(steps), origin)))
    return tuple(dict.fromkeys(filter(None, found)))


def _legs(events: Iterable[Event], steps: Iterator[Step], origin: str | None) -> Iterator[_Leg]:
    """Each is yielded as it begins, and filled in afterwards."""
    current: dict[str, _Leg] = {}
    for event in events:
        leg = current.get(event.tab)
        if isinstance(event, Called):
            if begun := _begun_by(next(steps), leg):
                current[event.tab] = begun
                yield begun
        elif isinstance(event, Navigated):
            if leg is None:
                leg = current[event.tab] = _opened_in(current.get(event.opener or ""))
                yield leg
            _arrive(leg, page_name(event.url, origin), event.new_document)


def _opened_in(opener: _Leg | None) -> _Leg:
    if opener is None:
        return _Leg(None)
    if opener.target is None:
        return _Leg(opener.source, opener.via, "popup")
    return _Leg(opener.target, kind="popup")


def _begun_by(step: Step, leg: _Leg | None) -> _Leg | None:
    if step.action in _JUMPS:
        return _Leg(step.target if step.action == "goto" and step.ok else None, kind="redirect")
    if step.action in TRIGGERS and step.ok:
        return _Leg(step.page, step.locator)
    if step.action in _MOVES:
        return _Leg(step.page)
    is_at_rest = step.verdict == "held" and leg and leg.target and leg.target == step.page
    return _Leg(step.page) if is_at_rest else None


def _arrive(leg: _Leg, page: str | None, is_new_document: bool) -> None:
    if page is None or (leg.target is None and page == leg.source and leg.kind is None):
        return
    leg.target = page
    if leg.kind in ("redirect", "popup"):
        return
    if is_new_document:
        leg.kind = "navigation"
    elif leg.kind != "navigation":
        same_path = page.partition("#")[0] == (leg.source or "").partition("#")[0]
        leg.kind = "hash" if same_path else "pushState"


def visits(events: Iterable[Event], views: Views, origin: str | None) -> tuple[Visit, ...]:
    """Each page with its last few states. The first may be from before it had its content."""
    seen: dict[str, list[int]] = {}
    for event in events:
        if isinstance(event, Viewed) and (page := views.page(event.view)):
            seen.setdefault(page, []).append(event.view)
        elif isinstance(event, Called | Navigated) and (page := page_name(event.url or "", origin)):
            seen.setdefault(page, [])
    return tuple(
        Visit(page, tuple(dict.fromkeys(filter(None, map(views.key, states[-_VIEWS_PER_PAGE:])))))
        for page, states in seen.items()
    )
