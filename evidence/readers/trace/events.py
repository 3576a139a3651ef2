"""The lines of a trace, as far as they are read. Fields and events not named here are skipped.

The types hold every version's fields side by side; `versions` says which to believe.
"""

import json
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, field

from qamem.evidence.readers.protocol import Shape


class StackFrame(Shape):
    file: str = ""
    line: int = 0
    function: str | None = None


class Error(Shape):
    message: str = ""
    name: str = ""


class Annotation(Shape):
    type: str = ""


class Result(Shape):
    matches: bool | None = None


class FrameState(Shape):
    call_id: str = ""
    phase: str = ""
    snapshot_name: str = ""
    page_id: str = ""
    frame_id: str = ""
    frame_url: str = ""
    is_main_frame: bool = False
    timestamp: float = 0


class Pair(Shape):
    name: str = ""
    value: str = ""


class Body(Shape):
    mime_type: str = ""
    text: str = ""
    file: str = field(default="", name="_file")
    sha1: str = field(default="", name="_sha1")


class Request(Shape):
    method: str = ""
    url: str = ""
    headers: list[Pair] = []
    post_data: Body | None = None


class Response(Shape):
    status: int = 0
    failure_text: str = field(default="", name="_failureText")
    headers: list[Pair] = []
    content: Body = field(default_factory=Body)


class Exchange(Shape):
    request: Request
    response: Response
    frame: str = field(default="", name="_frameref")
    time: float = field(default=0, name="_monotonicTime")
    resource_type: str = field(default="", name="_resourceType")


class Location(Shape):
    url: str = ""


class Tagged(Shape, tag_field="type"):
    pass


class Context(Tagged, tag="context-options"):
    origin: str = ""
    title: str = ""
    browser_name: str = ""
    sdk_language: str = ""
    wall_time: float = 0
    monotonic_time: float | None = None
    options: dict[str, Any] = {}
    annotations: list[Annotation] | None = None


class Before(Tagged, tag="before"):
    call_id: str
    start_time: float
    owner: str = field(default="", name="class")
    method: str = ""
    api_name: str = ""
    title: str = ""
    step_id: str = ""
    parent_id: str = ""
    page_id: str = ""
    wall_time: float = 0
    params: Raw = Raw(b"{}")
    stack: list[StackFrame] = []


class After(Tagged, tag="after"):
    call_id: str
    end_time: float = 0
    error: Error | None = None
    result: Result | None = None


class Log(Tagged, tag="log"):
    call_id: str = ""
    message: str = ""


class TestError(Tagged, tag="error"):
    message: str = ""
    stack: list[StackFrame] | None = None


class Notice(Tagged, tag="event"):
    method: str = ""
    time: float = 0
    page_id: str = ""
    params: Raw = Raw(b"{}")


class Console(Tagged, tag="console"):
    message_type: str = ""
    text: str = ""
    time: float = 0
    page_id: str = ""
    location: Location | None = None


class FrameSnapshot(Tagged, tag="frame-snapshot"):
    snapshot: FrameState


class RoleSnapshot(Tagged, tag="aria-snapshot"):
    call_id: str = ""
    page_id: str = ""


class Resource(Tagged, tag="resource-snapshot"):
    snapshot: Exchange


class Input(Tagged, tag="input"):
    """Not read. A common line is named all the same, since an unknown one is decoded twice."""


class Screenshot(Tagged, tag="screencast-frame"):
    """Not read either."""


class Unreadable:
    """A line that is cut or damaged. What follows it may refer to it, so the file ends here."""


class _Head(Shape):
    type: Any = None


Event = (
    Context | Before | After | Log | TestError | Notice | Console
    | FrameSnapshot | RoleSnapshot | Resource | Input | Screenshot
)  # fmt: skip
# Without one of these, what is left would tell another story.
_ESSENTIAL = ("context-options", "before", "after", "error", "frame-snapshot")
_decode = msgspec.json.Decoder(Event).decode
_decode_head = msgspec.json.Decoder(_Head).decode


def events_in(lines: Iterator[bytes]) -> Iterator[tuple[Event | Unreadable, bytes]]:
    for line in lines:
        try:
            yield _decode(line), line
        except (ValueError, RecursionError, msgspec.MsgspecError):
            event, line = _second_try(line)
            if event is not None:
                yield event, line
            if isinstance(event, Unreadable):
                return


def _second_try(line: bytes) -> tuple[Event | Unreadable | None, bytes]:
    try:
        if not line.strip() or _decode_head(line).type not in (*_ESSENTIAL, "log"):
            return None, line
    except (ValueError, RecursionError, msgspec.MsgspecError):
        pass
    try:
        # Playwright cuts text between the halves of an emoji, which only a lenient parser takes.
        line = json.dumps(json.loads(line), ensure_ascii=False).encode(errors="replace")
        kind = _decode_head(line).type
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return Unreadable(), line
    try:
        return _decode(line), line
    except msgspec.ValidationError:
        return (Unreadable() if kind in _ESSENTIAL else None), line


def loose(content: bytes | Raw) -> Any:
    """JSON of no fixed shape, or None."""
    try:
        return msgspec.json.decode(content)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        return None
