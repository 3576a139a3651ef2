"""One pass over a trace's files, keeping only what the rules need.

Memory stays bounded however large the trace: logs keep their two ends, bodies are not kept, and
`markup` decides which snapshots are.
"""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from qamem.client.capture.given import Given
from qamem.client.capture.rules import RULES
from qamem.domain.errors import InputError
from qamem.domain.timeline.events import Moment, Opened, PageError, RequestFailure
from qamem.evidence.files import limits
from qamem.evidence.files.archive import Archive
from qamem.evidence.readers.protocol import Parameters, preconditions_in
from qamem.evidence.readers.trace import events, versions
from qamem.evidence.readers.trace.events import StackFrame, loose
from qamem.evidence.readers.trace.leaks import Leaks
from qamem.evidence.readers.trace.markup import Markup

RUNNER_FILE = "test.trace"
_DOCUMENTS = 5000
_STYLESHEETS = 1000
_LOG_LINES = 24
_LONGEST_LOG_LINE = 2000
# A request that the page gave up, as when it moves on, has not failed.
_CALLED_OFF = re.compile(RULES["calledOff"], re.IGNORECASE)
_FAILED_LOAD = re.compile(r"Failed to load resource: .* status of (\d{3})")


class Document(NamedTuple):
    time: float
    frame: str
    url: str
    status: int


@dataclass(eq=False, slots=True)
class Span:
    """A call in the browser, or a step of the test runner."""

    before: events.Before
    params: Parameters = field(default_factory=Parameters)
    after: events.After | None = None
    log: list[str] = field(default_factory=list)
    tab: str = ""
    seen: dict[str, Moment] = field(default_factory=dict)  # by phase
    marked: set[tuple[str, bool]] = field(default_factory=set)  # phase, and if in the main frame

    @property
    def start(self) -> float:
        return self.before.start_time

    @property
    def end(self) -> float:
        return self.after.end_time if self.after else float("inf")


@dataclass
class Recording:
    contexts: list[events.Context] = field(default_factory=list)
    steps: dict[str, Span] = field(default_factory=dict)
    calls: dict[str, Span] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    stacks: dict[str, list[StackFrame]] = field(default_factory=dict)
    tabs: dict[str, Opened] = field(default_factory=dict)
    main_frames: dict[str, str] = field(default_factory=dict)  # by tab
    documents: deque[Document] = field(default_factory=lambda: deque(maxlen=_DOCUMENTS))
    page_errors: list[PageError] = field(default_factory=list)
    failed_requests: list[RequestFailure] = field(default_factory=list)
    preconditions: list[str] = field(default_factory=list)
    mocks: list[str] = field(default_factory=list)
    sent: dict[str, str] = field(default_factory=dict)  # by the test, each with its key
    given: Given = field(default_factory=Given)
    stylesheets: list[bytes] = field(default_factory=list)
    markup: Markup = field(default_factory=Markup)
    cut_files: list[str] = field(default_factory=list)


def record(archive: Archive, leaks: Leaks) -> Recording:
    reader = _Reader(leaks)
    for name in archive.names:
        if name.endswith((".trace", ".network")) and not _lost_its_requests(archive, name):
            for event, line in events.events_in(archive.lines(name)):
                reader.take(event, line, name)
        elif name.endswith(".stacks"):
            reader.recording.stacks |= _stacks(archive.read(name))
    return reader.recording


def _lost_its_requests(archive: Archive, name: str) -> bool:
    """Without them, a browser's side would hide redirects, and the cookies to scrub."""
    requests = name.rpartition(".")[0] + ".network"
    return not archive.is_whole and name != RUNNER_FILE and requests not in archive


class _Reader:
    def __init__(self, leaks: Leaks) -> None:
        self.recording = Recording()
        self._leaks = leaks
        self._question = ""  # of the last dialog

    def take(self, event: events.Event | events.Unreadable, line: bytes, file: str) -> None:
        recording = self.recording
        calls = recording.steps if file == RUNNER_FILE else recording.calls
        match event:
            case events.Log():
                self._log(calls.get(event.call_id), event.message)
            case events.FrameSnapshot() | events.RoleSnapshot():
                self._snapshot(event, line)
            case events.Before():
                self._begin(event, calls)
            case events.After() if event.call_id in calls:
                calls[event.call_id].after = event
            case events.Resource():
                self._exchange(event.snapshot, line)
            case events.Notice():
                self._notice(event)
            case events.Console():
                self._console(event)
            case events.Context():
                self._leaks.secrets.data(event.options)
                recording.contexts.append(event)
                recording.preconditions += preconditions_in(event.options)
            case events.TestError():
                self._leaks.secrets.text(event.message)
                frames = (f"\n    at {frame.file}:{frame.line}:0" for frame in event.stack or ())
                recording.errors.append(event.message + "".join(frames))
            case events.Unreadable():
                recording.cut_files.append(file)

    def _begin(self, event: events.Before, calls: dict[str, Span]) -> None:
        if len(calls) >= limits.STEPS:
            raise InputError(f"the trace has more calls than the limit of {limits.STEPS:,}.")
        call = calls[event.call_id] = Span(event, tab=event.page_id)
        params = loose(event.params)
        event.params = msgspec.Raw()  # it would keep the whole line alive
        if event.owner not in ("Frame", "Test"):
            self._leaks.parameters(params)
            self._set_up(event.method, params if isinstance(params, dict) else {})
        if event.owner == "Test":
            named = isinstance(params, dict) and (params.get("selector") or params.get("locator"))
            call.params.selector = named if isinstance(named, str) else None
        else:
            call.params = _parameters(event, params)
            given = self.recording.given.take(event.method, params)
            for answer in given if event.method == "accept" else ():
                self._leaks.secrets.typed(answer, into=self._question)

    def _set_up(self, method: str, params: dict[str, Any]) -> None:
        recording = self.recording
        # As an option `storageState` gives a session. The call of that name only saves one.
        recording.preconditions += preconditions_in({method: method != "storageState"})
        if method == "setNetworkInterceptionPatterns" and isinstance(params.get("patterns"), list):
            patterns = (each for each in params["patterns"] if isinstance(each, dict))
            recording.mocks += (
                str(p.get("glob") or f"/{p.get('regexSource', '.*')}/") for p in patterns
            )
        if isinstance(body := params.get("jsonData"), str):
            recording.sent |= _strings(loose(body.encode()))

    def _log(self, call: Span | None, message: str) -> None:
        if call is not None:
            if len(call.log) == _LOG_LINES:
                del call.log[_LOG_LINES // 3]
            call.log.append(message[:_LONGEST_LOG_LINE].strip())

    def _snapshot(self, event: events.FrameSnapshot | events.RoleSnapshot, line: bytes) -> None:
        state = event.snapshot if isinstance(event, events.FrameSnapshot) else event
        self.recording.markup.add(
            line, isinstance(state, events.FrameState) and state.is_main_frame
        )
        call = self.recording.calls.get(state.call_id)
        if call is None:
            return
        call.tab = state.page_id
        if isinstance(state, events.FrameState):
            phase = versions.phase_of(state)
            if phase != "before" and versions.marks_target(line, state.call_id):
                call.marked.add((phase, state.is_main_frame))
            if state.is_main_frame:
                call.seen[phase] = Moment(state.timestamp, state.frame_url)
                self.recording.main_frames[state.page_id] = state.frame_id
                self._leaks.url(state.frame_url)

    def _exchange(self, exchange: events.Exchange, line: bytes) -> None:
        self._leaks.exchange(exchange)
        request, response = exchange.request, exchange.response
        has_failed = response.failure_text and not _CALLED_OFF.search(response.failure_text)
        if response.status >= 400 or has_failed:
            failed = RequestFailure(
                request.method[:20], request.url, min(max(response.status, 0), 999), exchange.time
            )
            self.recording.failed_requests.append(failed)
        if "css" in response.content.mime_type:
            if len(self.recording.stylesheets) < _STYLESHEETS:
                self.recording.stylesheets.append(line)
        elif versions.is_document(exchange):
            document = Document(exchange.time, exchange.frame, request.url, response.status)
            self.recording.documents.append(document)

    def _notice(self, event: events.Notice) -> None:
        if event.method not in ("page", "__create__", "pageError", "dialog"):
            return
        match loose(event.params):
            case {"error": {"error": {"message": str(message), "name": str(name)}}}:
                error = PageError(event.time, event.page_id, f"{name}: {message}"[:2000])
                self.recording.page_errors.append(error)
            case {"type": "prompt", "message": str(question)}:
                self._question = question
            case params if opened := versions.opened_tab(event.method, params):
                self.recording.tabs[opened[0]] = Opened(event.time, *opened)

    def _console(self, event: events.Console) -> None:
        """With snapshots off there is no network log, but the console tells of an error page."""
        if event.location and (failed := _FAILED_LOAD.match(event.text)):
            document = Document(event.time, "", event.location.url, int(failed[1]))
            self.recording.documents.append(document)
        elif event.message_type == "error" and len(self.recording.page_errors) < _DOCUMENTS:
            error = PageError(event.time, event.page_id, event.text[:2000], uncaught=False)
            self.recording.page_errors.append(error)


def _parameters(call: events.Before, given: object) -> Parameters:
    try:
        params = msgspec.convert(given, Parameters)
    except msgspec.ValidationError:
        return Parameters()
    if call.method == "dragAndDrop":
        params.selector = params.source
    if call.method != "expect":
        params.expression = ""  # a script, of any size
    params.source = None
    return params


def _strings(body: object, key: str = "") -> dict[str, str]:
    if isinstance(body, dict):
        return {text: name for each in body for text, name in _strings(body[each], each).items()}
    if isinstance(body, list):
        return {text: name for each in body for text, name in _strings(each, key).items()}
    return {body: key} if isinstance(body, str) else {}


class _Stacks(msgspec.Struct):
    files: list[str]
    stacks: list[tuple[str | int, list[tuple[int, int, int, str | None]]]]


def _stacks(content: bytes) -> dict[str, list[StackFrame]]:
    try:
        given = msgspec.json.decode(content, type=_Stacks)
        return {
            versions.stack_key(call): [
                StackFrame(given.files[file], line, function) for file, line, _, function in frames
            ]
            for call, frames in given.stacks
        }
    except (ValueError, IndexError, RecursionError, msgspec.MsgspecError):
        return {}
