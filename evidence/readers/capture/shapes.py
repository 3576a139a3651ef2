"""The format `qamem.capture/1`. Calls keep the names of Playwright's protocol."""

from typing import Annotated, Any, Literal

import msgspec

from qamem.domain.runs import Part, Status
from qamem.evidence.files import limits
from qamem.evidence.readers.protocol import Parameters

_Name = Annotated[str, msgspec.Meta(max_length=limits.NAME_CHARS)]
_Number = Annotated[int, msgspec.Meta(ge=-1, le=2**31 - 1)]


class Called(Parameters, tag="call", kw_only=True):
    """A check of a plain value is a call too, with a title and no tab."""

    method: str
    title: str = ""
    api_name: str = ""
    tab: str = ""  # its `url` is the one that it had when the call began
    at: float = 0
    found_at: float | None = None  # when its locator last resolved
    ended_at: float | None = None
    ok: bool = False
    error: str | None = None
    scoped: bool = False  # the selector starts from an element or an inner frame
    target: str | None = None  # the URL that was asked for
    query_keys: list[str] = []  # of a goto's
    verb: str | None = None  # a request's method
    retried_by: str | None = None  # the `toPass` or `expect.poll` around it
    file: str | None = None
    line: _Number | None = None
    stack: list[tuple[str, _Number, str]] = []  # if it has more than that one frame
    part: Part | None = None
    element: tuple[int, int] | None = None  # a view, and an element's place in document order
    looked_at: float | None = None  # when the page had been asked for its state, after a failure


class _Event(msgspec.Struct, rename="camel", kw_only=True):
    tab: str
    at: float = 0


class Navigated(_Event, tag="navigated"):
    url: str
    new_document: bool = False
    opener: str | None = None


class Viewed(_Event, tag="view"):
    view: int


class Errored(_Event, tag="pageError"):
    message: str
    logged: bool = False  # to the console, and not thrown


Event = Called | Navigated | Viewed | Errored


class Document(msgspec.Struct):
    url: str
    dom: list[Any]  # the body, in the notation of a trace's snapshots
    frame: str = ""  # for an inner one, its place among its parent's frames: `.0`, `.0.1`
    title: str = ""
    status: _Number | None = None


class Capture(msgspec.Struct, rename="camel", kw_only=True):
    format: Literal["qamem.capture/1"]
    checkout: str | None = None
    root: str | None = None
    spec: _Name
    title_path: Annotated[list[_Name], msgspec.Meta(min_length=1, max_length=limits.NESTING)]
    project: _Name = ""
    base_url: str | None = None
    attempt: Annotated[int, msgspec.Meta(ge=0, le=limits.ATTEMPTS)] = 0
    status: Status
    expected_to_fail: bool = False
    at: float
    duration_ms: float = 0
    scripts: dict[str, str | None] = {}
    errors: list[str] = []
    events: Annotated[list[Event], msgspec.Meta(max_length=limits.STEPS)] = []
    views: list[Document] = []
    failed_requests: list[tuple[_Name, str, _Number, float]] = []  # method, URL, status and time
    viewport: _Name | None = None
    mocks: list[_Name] = []
    preconditions: list[_Name] = []
    entered: list[tuple[str, str]] = []  # what was typed or sent and then shown, and its field
    parts: list[str] = []  # the words of other values, with `*` for all that was not shown
    faults: list[str] = []  # the recorder's own
