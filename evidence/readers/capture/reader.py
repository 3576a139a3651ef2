"""One capture file as one attempt's events."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, cast

import msgspec

from qamem.client.capture.rules import RULES
from qamem.domain.errors import InputError
from qamem.domain.pages.tree import Element, PageView
from qamem.domain.runs import Case, Observation, StackFrame
from qamem.domain.timeline.events import (
    BrowserCall,
    Loaded,
    Moment,
    Opened,
    PageError,
    RequestFailure,
    Seen,
    Timeline,
)
from qamem.evidence.files import limits
from qamem.evidence.page_tree import Snapshots
from qamem.evidence.readers.capture import shapes
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.protocol import action_of, argument_of, check_of, locator_of

NO_CALLS = (
    "the tests drove a browser, but qamem saw none of their calls, so it learned no locator. This "
    "Playwright may be newer than this qamem: upgrade qamem, or turn tracing on and ingest that."
)
_LONE_SURROGATE = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")


def read_capture(text: str) -> Draft:
    capture = _decoded(text)
    draft = Draft(root=capture.checkout or capture.root)
    if RULES["noCalls"] in capture.faults:
        draft.notes.append(NO_CALLS)
    elif capture.faults:
        draft.notes.append(f"the recording has gaps ({', '.join(capture.faults)[:200]}).")
    *groups, title = capture.title_path
    attempt = Observation(
        source="capture",
        case=Case(capture.spec, title, tuple(groups), capture.project),
        at=limits.checked_time(capture.at),
        duration_ms=limits.checked_duration(capture.duration_ms),
        attempt=capture.attempt,
        expected_to_fail=capture.expected_to_fail,
        scripts=capture.scripts,
        viewport=capture.viewport,
        mocks=tuple(capture.mocks),
        preconditions=tuple(sorted(capture.preconditions)),
        partial=bool(capture.faults),
    )
    parts = (tuple(each.split()) for each in capture.parts)
    draft.add(attempt, _timeline(capture), dict(capture.entered), parts)
    return draft


def _decoded(text: str) -> shapes.Capture:
    try:
        # JavaScript may cut a text between the halves of a surrogate pair.
        return msgspec.json.decode(_LONE_SURROGATE.sub(r"\1", text), type=shapes.Capture)
    except msgspec.ValidationError as error:
        raise InputError(f"this capture is not valid: {error}. Is it from a newer qamem?") from None
    except (msgspec.DecodeError, RecursionError):
        raise InputError("this capture is damaged or cut short. Run the tests again.") from None


def _timeline(capture: shapes.Capture) -> Timeline:
    tabs = _Tabs(capture)
    called = [event for event in capture.events if isinstance(event, shapes.Called)]
    return Timeline(
        [_call(event, tabs) for event in sorted(called, key=lambda event: event.at)],
        "watched",
        capture.status,
        capture.errors,
        capture.base_url,
        seen=tabs.seen,
        loads=tabs.loads,
        popups=tabs.popups,
        page_errors=tabs.errors,
        requests=[RequestFailure(*request) for request in capture.failed_requests],
        screens=_Screens(capture.views),
    )


class _Tabs:
    """What happened in the tabs, between calls and during them."""

    def __init__(self, capture: shapes.Capture) -> None:
        self.seen: list[Seen] = []
        self.loads: list[Loaded] = []
        self.popups: list[Opened] = []
        self.errors: list[PageError] = []
        self._documents = dict(enumerate(capture.views))
        self._addresses: defaultdict[str, list[Moment]] = defaultdict(list)
        self._states: defaultdict[str, list[Moment]] = defaultdict(list)
        self._frames: defaultdict[str, dict[str, int]] = defaultdict(dict)  # each one's last view
        at = -math.inf
        for event in capture.events:
            at = event.at or math.nextafter(at, math.inf)
            self._take(event, at)

    def _take(self, event: shapes.Event, at: float) -> None:
        match event:
            case shapes.Navigated():
                self._addresses[event.tab].append(Moment(at, event.url))
                self.seen.append(Seen(event.tab, Moment(at, event.url)))
                if event.new_document:
                    self.loads.append(Loaded(at, event.tab))
                    self._frames[event.tab].clear()
                self.popups += [Opened(at, event.tab, event.opener)] if event.opener else []
            case shapes.Viewed() if document := self._documents.get(event.view):
                self._viewed(event.tab, at, event.view, document)
            case shapes.Errored():
                self.errors.append(PageError(at, event.tab, event.message, not event.logged))

    def _viewed(self, tab: str, at: float, view: int, document: shapes.Document) -> None:
        frames = self._frames[tab]
        frames[document.frame] = view
        if "" in frames:
            views = tuple(frames[frame] for frame in sorted(frames))
            self._states[tab].append(Moment(at, self._documents[frames[""]].url, views))
            self.seen.append(Seen(tab, self._states[tab][-1]))
        own = [index for index, load in enumerate(self.loads) if load.tab == tab]
        if own and not document.frame:
            self.loads[own[-1]] = self.loads[own[-1]]._replace(status=document.status)

    def moment(self, call: shapes.Called, at: float, looked_at: float | None = None) -> Moment:
        """A view counts only if it is of the address that the tab had then."""
        url = _latest(self._addresses[call.tab], at).url or call.url
        state = _latest(self._states[call.tab], looked_at or at)
        return Moment(at, url, state.snapshot if state.url == url else None)


def _latest(moments: list[Moment], at: float) -> Moment:
    known = bisect_right(moments, at, key=lambda moment: moment.at)
    return moments[known - 1] if known else Moment()


def _call(event: shapes.Called, tabs: _Tabs) -> BrowserCall:
    action = action_of(event.method, event.title, event.api_name, event)
    check = check_of(action, event.api_name or event.title, event)
    found_at = event.found_at or (event.at if event.element else None)
    found = tabs.moment(event, found_at) if found_at else None
    said, _, log = (event.error or "").partition("\nCall log:")
    frames = event.stack or ([(event.file, event.line or 0, "")] if event.file else [])
    return BrowserCall(
        action=action,
        ok=event.ok,
        before=Moment(event.at, event.url),
        found=found,
        after=tabs.moment(event, event.ended_at or math.inf, event.looked_at),
        tab=event.tab or None,
        # From an element or an inner frame, a selector does not mean what it would from the page.
        locator=None if event.scoped else locator_of(event),
        element=event.element and (*event.element, found and found.snapshot),
        matcher=check.matcher,
        negated=check.negated,
        expected=check.expected,
        target=event.target,
        argument=event.verb or argument_of(action, event, event.query_keys),
        timeout_ms=event.wait_timeout or event.timeout,
        stack=tuple(StackFrame(*frame) for frame in frames),
        part=event.part,
        retried_by=event.retried_by,
        browser_error=said if event.error else None,
        log=tuple(filter(None, map(str.strip, log.splitlines()))),
    )


class _Screens:
    """A snapshot is the numbers of a tab's documents, the main one first.

    An element is its document's number, its place in that document's order, and its snapshot.
    """

    def __init__(self, documents: Sequence[shapes.Document]) -> None:
        self._documents = documents
        # Steps come in the order of their views, so few are wanted at a time.
        self._read = lru_cache(maxsize=4)(lambda views: _read([documents[n] for n in views]))
        self._paths = lru_cache(maxsize=4)(lambda view: list(_paths(documents[view].dom, (1,))))

    def view(self, snapshot: Hashable, whole: bool) -> PageView | None:
        seen = self._read(snapshot).view("", "action", whole=whole)
        if seen is None:
            return None
        return PageView(page="", source=seen.source, tree=seen.tree, title=seen.title)

    def element(self, element: Hashable) -> Element | None:
        view, place, views = cast("tuple[int, int, tuple[int, ...] | None]", element)
        if not (0 <= view < len(self._documents) and 0 <= place < len(self._paths(view))):
            return None
        views = views if views and view in views else (view,)
        frame = self._documents[view].frame if view != views[0] else ""
        target = self._read(views).target_at("", self._paths(view)[place], frame)
        return target.element if target else None


def _read(documents: Sequence[shapes.Document]) -> Snapshots:
    """By the same rules as a trace's DOM snapshots."""
    snapshots = Snapshots(lambda _: None)
    for document in documents:
        html: list[Any] = ["HTML", {}, ["HEAD", {}, ["TITLE", {}, document.title]], document.dom]
        frame = {"frameId": document.frame, "isMainFrame": document is documents[0]}
        snapshot = {**frame, "frameUrl": document.url, "phase": "action", "html": html}
        snapshots.add({"type": "frame-snapshot", "snapshot": snapshot})
    return snapshots


def _paths(node: Any, path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The way down to each element, as indexes among children."""
    match node:
        case [str(), dict(), *children]:
            yield path
            for index, child in enumerate(children):
                yield from _paths(child, (*path, index))
