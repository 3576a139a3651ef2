"""Which page each call was on.

With snapshots, it is the address at the moment that the locator resolved: a call often begins
while the click before it is still taking effect. Without them, it is the address last named by a
`goto`, a logged navigation or a passed `toHaveURL`, until the next call that may navigate.
Such a trace does not show that a `goto` was redirected. A site's root often is, so a `goto` to
the root names no page.
"""

import re
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal
from urllib.parse import urljoin

from qamem.domain.pages.names import origin_of, page_name
from qamem.evidence.readers.trace.moves import BLIND_TRIGGERS, HISTORY, TRIGGERS, TYPING, Move
from qamem.evidence.readers.trace.recording import Document, Recording

Phase = Literal["before", "action", "after"]
_ASKED = re.compile(r'(?:navigating|waiting for navigation) to "(.*?)"')
_ARRIVED = re.compile(r'navigated to "(.*)"')
_RESOLVED = "locator resolved to"
NAVIGATING = TRIGGERS | BLIND_TRIGGERS | HISTORY | {"goto"}
_ACTING = NAVIGATING | TYPING | {"hover", "dragAndDrop", "setInputFiles"}


@dataclass(frozen=True)
class Place:
    url: str | None = None
    phase: Phase = "before"  # the snapshot that shows it
    url_after: str | None = None


class Whereabouts:
    def __init__(self, recording: Recording, moves: list[Move]) -> None:
        self._recording = recording
        bases = (context.options.get("baseURL") for context in recording.contexts)
        self._base = next((base for base in bases if isinstance(base, str)), "")
        moves = [move for move in moves if move.in_browser]
        visited = (self.asked(move) for move in moves if move.action == "goto")
        seen = (seen.url for move in moves for seen in move.call.seen.values())
        origins = (origin_of(url) for url in (self._base, *visited, *seen) if url)
        self.origin = next(filter(None, origins), None)
        if recording.main_frames:
            self._places = {move: _from_snapshots(move) for move in moves}
        else:
            self._places = self._from_logs(moves)

    def place(self, move: Move) -> Place:
        return self._places.get(move, Place())

    def page(self, move: Move) -> str | None:
        return self.name(self.place(move).url)

    def name(self, url: str | None) -> str | None:
        return page_name(url, self.origin) if url else None

    def asked(self, move: Move) -> str | None:
        """The address that a `goto` or a wait named."""
        if logged := next(filter(None, map(_ASKED.match, move.call.log)), None):
            return logged[1]
        try:
            return urljoin(self._base, move.params.url) if move.params.url else None
        except ValueError:
            return None

    def document(self, move: Move) -> Document | None:
        """The response that the call's tab was showing when the call ended."""
        place, frame = self.place(move), self._recording.main_frames.get(move.call.tab)
        url = place.url_after or place.url
        loaded = (
            document
            for document in self._recording.documents
            if document.time <= move.call.end
            and (document.frame == frame if frame else document.url == url)
        )
        return max(loaded, default=None)

    def page_error(self, move: Move) -> str | None:
        """The last uncaught error in that document."""
        document = self.document(move)
        since = document.time if document else 0
        thrown = (
            error.message
            for error in reversed(self._recording.page_errors)
            if since <= error.time <= move.call.end and move.call.tab in ("", error.tab)
        )
        return next(thrown, None)

    def _from_logs(self, moves: list[Move]) -> dict[Move, Place]:
        places: dict[Move, Place] = {}
        # The calls since each tab last may have navigated, and its address.
        stays: dict[str, tuple[list[Move], str | None]] = {}
        tabs = {move.call.tab for move in moves if move.call.tab} | set(self._recording.tabs)
        for move in moves:
            tab = move.call.tab if len(tabs) > 1 else "the only one"
            if not tab:
                continue
            stay, url = stays.get(tab, ([], None))
            told = self._told(move)
            if _arrived_first(move):
                stay, url = [], None
            if move.action in NAVIGATING:
                places[move] = Place(url, "before", told)
                stay, url = [], told
            else:
                if self.name(told) != self.name(url) if told else _checks_address(move):
                    # The address may have changed unseen, at any time during these calls.
                    places |= dict.fromkeys(stay, Place())
                    stay, url = [], told
                places[move] = Place(url, "after", url)
                stay.append(move)
            stays[tab] = stay, url
        return places

    def _told(self, move: Move) -> str | None:
        """The address at which the call says that it ended."""
        if arrival := _logged_arrival(move):
            return arrival
        params = move.params
        if move.ok and params.expression == "to.have.url" and not params.is_not:
            return params.expected_text[0].string if params.expected_text else None
        asked = self.asked(move) if move.ok and move.action == "goto" else None
        return None if asked and page_name(asked) == "/" else asked


def _enters_frame(move: Move) -> bool:
    return "internal:control=" in (move.selector or "")


def is_in_child_frame(move: Move) -> bool:
    """Whether the locator started from a `Frame`, so that it would find nothing from the page."""
    in_main = {is_main for _, is_main in move.call.marked}
    in_frame = in_main == {False} or move.call.before.api_name.lower().startswith("frame.")
    return in_frame and not _enters_frame(move)


def _from_snapshots(move: Move) -> Place:
    urls = {phase: sighting.url for phase, sighting in move.call.seen.items()}
    before, after = urls.get("before"), urls.get("after") or _logged_arrival(move)
    if "action" in urls:
        return Place(urls["action"], "action", after)
    if move.action == "goto" or (move.ok and move.action in _ACTING) or after is None:
        return Place(None if _arrived_first(move) else before, "before", after)
    found_there = any(phase == "after" for phase, _ in move.call.marked)
    if move.ok and move.selector and not found_there and _differ(before, after):
        return Place(None, "after", after)
    return Place(after, "after", after)


def _logged_arrival(move: Move) -> str | None:
    """Where the page went after the call had found its element."""
    if _enters_frame(move) or is_in_child_frame(move):
        return None
    since = takewhile(lambda line: not line.startswith(_RESOLVED), reversed(move.call.log))
    return next((found[1] for found in map(_ARRIVED.match, since) if found), None)


def _differ(before: str | None, after: str) -> bool:
    return before is not None and page_name(before, "") != page_name(after, "")


def _arrived_first(move: Move) -> bool:
    """Whether the page changed while the call was still waiting for its element."""
    for line in move.call.log if move.selector else ():
        if line.startswith(_RESOLVED):
            return False
        if _ARRIVED.match(line):
            return True
    return False


def _checks_address(move: Move) -> bool:
    """A test that waits for an address expects it to have changed."""
    waits = move.action in ("waitForURL", "waitForNavigation")
    return waits or move.params.expression == "to.have.url"
