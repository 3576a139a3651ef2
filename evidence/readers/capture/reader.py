"""One capture file as one attempt's events."""

import math
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from typing import Any, cast

import msgspec

from qamem.domain.errors import InputError
from qamem.domain.pages.tree import Element, PageView
from qamem.domain.privacy.secrets import REDACTED
from qamem.domain.runs import Case, Observation, StackFrame
from qamem.domain.timeline.events import (
    Call,
    Loaded,
    Moment,
    Opened,
    PageError,
    Request,
    Seen,
    Timeline,
)
from qamem.evidence.files import limits
from qamem.evidence.page_tree import Snapshots
from qamem.evidence.readers.capture import shapes
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.protocol import action_of, check_of, locator_of

_LONE_SURROGATE = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")


def read_capture(text: str) -> Draft:
    capture = _decoded(text)
    draft = Draft(root=capture.checkout or capture.root)
    if capture.faults:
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
        partial=bool(capture.faults),
    )
    draft.add(attempt, _timeline(capture))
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
        requests=[Request(*request) for request in capture.failed_requests],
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
        at = -math.inf
        for event in capture.events:
            at = event.at or math.nextafter(at, math.inf)
            self._take(event, at)

    def _take(self, event: shapes.Event, at: float) -> None:
        match event:
            case shapes.Navigated():
                self._addresses[event.tab].append(Moment(at, event.url))
                self.seen.append(Seen(event.tab, Moment(at, event.url)))
                self.loads += [Loaded(at, event.tab)] * event.new_document
                self.popups += [Opened(at, event.tab, event.opener)] if event.opener else []
            case shapes.Viewed() if document := self._documents.get(event.view):
                self.seen.append(Seen(event.tab, Moment(at, document.url, event.view)))
                own = [n for n, load in enumerate(self.loads) if load.tab == event.tab]
                if own:
                    self.loads[own[-1]] = self.loads[own[-1]]._replace(status=document.status)
            case shapes.Errored():
                self.errors.append(PageError(at, event.tab, event.message, not event.logged))

    def moment(self, tab: str, at: float, view: int | None = None) -> Moment:
        """A view counts only if it is of the address that the tab had then."""
        addresses = self._addresses[tab]
        known = bisect_right(addresses, at, key=lambda moment: moment.at)
        url = addresses[known - 1].url if known else None
        document = None if view is None else self._documents.get(view)
        return Moment(at, url, view if document and document.url == url else None)


def _call(event: shapes.Called, tabs: _Tabs) -> Call:
    action = action_of(event.method, event.title, event.api_name, event)
    check = check_of(action, event.api_name or event.title, event)
    view = event.element[0] if event.element else None
    found = event.found_at or (event.at if event.element else None)
    after = tabs.moment(event.tab, event.ended_at or math.inf, event.view)
    said, _, log = (event.error or "").partition("\nCall log:")
    # From an element or an inner frame, a selector does not mean what it would from the page.
    is_usable = not event.scoped and REDACTED not in (event.selector or "")
    frames = event.stack or ([(event.file, event.line or 0, "")] if event.file else [])
    return Call(
        action=action,
        ok=event.ok,
        before=Moment(event.at, event.url),
        found=tabs.moment(event.tab, found, view) if found else None,
        after=after._replace(url=after.url or event.url),
        tab=event.tab or None,
        locator=locator_of(event) if is_usable else None,
        element=event.element,
        matcher=check.matcher,
        negated=check.negated,
        expected=check.expected,
        target=event.target,
        timeout_ms=event.wait_timeout or event.timeout,
        stack=tuple(StackFrame(*frame) for frame in frames),
        part=event.part,
        retried_by=event.retried_by,
        browser_error=said if event.error else None,
        log=tuple(filter(None, map(str.strip, log.splitlines()))),
    )


class _Screens:
    """A snapshot is a document's number. An element is that, and its place in document order."""

    def __init__(self, documents: Sequence[shapes.Document]) -> None:
        self._count = len(documents)
        # Steps come in the order of their views, so few are wanted at a time.
        self._read = lru_cache(maxsize=4)(lambda index: _read(documents[index]))

    def view(self, snapshot: Hashable) -> PageView | None:
        seen = self._read(snapshot)[0].view("", "action")
        if seen is None:
            return None
        return PageView(page="", source=seen.source, tree=seen.tree, title=seen.title)

    def element(self, element: Hashable) -> Element | None:
        index, place = cast("tuple[int, int]", element)
        if not 0 <= index < self._count:
            return None
        snapshots, paths = self._read(index)
        target = snapshots.target_at("", paths[place]) if 0 <= place < len(paths) else None
        return target.element if target else None


def _read(document: shapes.Document) -> tuple[Snapshots, list[tuple[int, ...]]]:
    """By the same rules as a trace's DOM snapshots."""
    html: list[Any] = ["HTML", {}, ["HEAD", {}, ["TITLE", {}, document.title]], document.dom]
    frame = {"frameId": "", "frameUrl": document.url, "isMainFrame": True, "phase": "action"}
    snapshots = Snapshots(lambda _: None)
    snapshots.add({"type": "frame-snapshot", "snapshot": {**frame, "html": html}})
    return snapshots, list(_paths(document.dom, (1,)))


def _paths(node: Any, path: tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """The way down to each element, as indexes among children."""
    match node:
        case [str(), dict(), *children]:
            yield path
            for index, child in enumerate(children):
                yield from _paths(child, (*path, index))
