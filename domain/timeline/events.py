"""What happened in one attempt, as every reader reports it. Nothing here is interpreted yet.

Addresses are whole URLs, and text is as the artefact had it, so none of this may be stored. Times
are milliseconds on any one clock.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Protocol
from urllib.parse import urljoin

from qamem.domain.locators import Locator
from qamem.domain.pages.names import origin_of, page_with_query
from qamem.domain.pages.tree import Element, PageView
from qamem.domain.runs import Part, StackFrame, Status

# Going back or reloading moves the page, and teaches nothing about the application.
HISTORY = frozenset({"close", "goBack", "goForward", "newPage", "reload", "setContent"})
# Done to get somewhere. A navigation that follows one is put down to its locator.
TRIGGERS = frozenset({
    "check", "click", "dblclick", "dispatchEvent", "press", "selectOption", "setChecked", "tap",
    "uncheck",
})  # fmt: skip
# These may navigate too, but name no element that did it.
_BLIND_TRIGGERS = frozenset({
    "evaluate", "evaluateHandle", "elementHandle", "$eval", "keyboard.press", "mouse.click",
    "mouse.up", "touchscreen.tap",
})  # fmt: skip
NAVIGATING = TRIGGERS | _BLIND_TRIGGERS | HISTORY | {"goto"}
TYPING = frozenset({"fill", "pressSequentially", "keyboard.type", "keyboard.insertText"})
ACTING = NAVIGATING | TYPING | {"hover", "dragAndDrop", "setInputFiles"}

# How much an artefact knows of a tab's address.
Addresses = Literal[
    "watched",  # every change: a capture, or a trace with snapshots
    "logged",  # only what calls asked for or logged: a trace without snapshots
    "stated",  # what the runner wrote beside each call: a run record
    "replied",  # what a browser tool told an agent after each call
    "none",  # a blob report
]


class Moment(NamedTuple):
    """A tab at one point in time. `snapshot` is a reader's own name for the page's state then."""

    at: float = math.inf
    url: str | None = None
    snapshot: Hashable = None


_NEVER = Moment()


@dataclass(frozen=True, eq=False, slots=True)
class BrowserCall:
    """One call of the test."""

    action: str  # JavaScript's name for it
    ok: bool
    before: Moment
    after: Moment = _NEVER
    found: Moment | None = None  # when its locator resolved
    tab: str | None = ""  # None: a check of a plain value, which never reaches a browser
    page_changed_first: bool = False  # while it was still waiting for its element
    locator: Locator | None = None
    element: Hashable = None  # a reader's own name for what the locator resolved to
    matcher: str | None = None
    negated: bool = False
    expected: str | None = None  # for a wait, the state
    target: str | None = None  # the URL that a goto, a request or a wait asked for
    argument: str | None = None  # as a step's, but only the method of a request
    timeout_ms: float | None = None
    stack: tuple[StackFrame, ...] = ()  # the user's frames, innermost first
    part: Part | None = None
    retried_by: str | None = None  # the `toPass` or `expect.poll` around it
    low_confidence: bool = False
    agent_words: str | None = None
    error: str | None = None  # as the test saw it, whether or not it caught it
    browser_error: str | None = None  # as the browser reported it, where that is all there is
    log: tuple[str, ...] = ()

    @property
    def has_own_error(self) -> bool:
        """False for a call that the end of the test cut off."""
        return self.error is not None or self.browser_error is not None


class Seen(NamedTuple):
    """A tab's address, between calls or during one."""

    tab: str
    moment: Moment


class Loaded(NamedTuple):
    """A tab began a new document."""

    at: float
    tab: str
    status: int | None = None


class Opened(NamedTuple):
    at: float
    tab: str
    opener: str


class PageError(NamedTuple):
    at: float
    tab: str
    message: str
    uncaught: bool = True  # False: it was only logged to the console


class RequestFailure(NamedTuple):
    """One that failed. With no answer at all, its status is 0."""

    method: str
    url: str
    status: int
    at: float


class Screens(Protocol):
    """Builds what a reader's snapshots show. That is costly, so only a few are asked for."""

    def view(self, snapshot: Hashable, whole: bool) -> PageView | None:
        """With no page name yet. None if the page was blank, or was not recorded.

        Unless it is wanted `whole`, it may lack rows that repeat others.
        """

    def element(self, element: Hashable) -> Element | None: ...


@dataclass(frozen=True)
class Timeline:
    calls: Sequence[BrowserCall]  # in the order in which they began
    addresses: Addresses
    status: Status | None = None
    errors: Sequence[str] = ()  # those that the runner reported for the attempt
    base_url: str | None = None
    seen: Sequence[Seen] = ()
    loads: Sequence[Loaded] = ()
    popups: Sequence[Opened] = ()
    page_errors: Sequence[PageError] = ()
    requests: Sequence[RequestFailure] = ()
    screens: Screens | None = None

    @cached_property
    def origin(self) -> str | None:
        """The run's own: the base URL's, else that of the first page that it asked for or saw."""
        asked = (call.target for call in self.calls if call.action == "goto")
        seen = (moment.url for call in self.calls for moment in (call.before, call.after))
        origins = (origin_of(url) for url in (self.base_url, *asked, *seen) if url)
        return next(filter(None, origins), None)

    def page(self, url: str | None) -> str | None:
        """With the pairs of its query that are words. `privacy` decides which of those stay."""
        try:
            whole = urljoin(self.base_url or "", url) if url else ""
        except ValueError:
            return None
        return page_with_query(whole, self.origin)
