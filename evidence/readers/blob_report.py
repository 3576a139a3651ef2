"""Playwright's blob report: the events that a reporter was given, one to a line.

It has every attempt, and in recent versions each step with its locator, but no page's URL. The
traces and error contexts among its resources are read as artefacts of their own.
"""

import dataclasses
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, from_code
from qamem.domain.runs import Case, StackFrame, Status
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.evidence.files import limits
from qamem.evidence.files.text import shaped, whole_letters
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.report_results import Attachment, Config, Error, Name, Retry, attempt_of

_EXPECT = re.compile(r'Expect "(?:soft )?(not )?(to\w+)"')
_ACTIONS = {
    "Navigate": "goto", "Click": "click", "Double click": "dblclick", "Tap": "tap",
    "Hover": "hover", "Focus": "focus", "Fill": "fill", "Type": "type", "Press": "press",
    "Check": "check", "Uncheck": "uncheck", "Select option": "selectOption",
    "Set input files": "setInputFiles", "Wait for timeout": "waitForTimeout",
}  # fmt: skip
# An option can turn these into checks for absence, and a blob leaves options out.
_NEEDS_ITS_OPTIONS = frozenset({"toBeAttached"})
_CUT_LOCATOR_CHARS = 200


class _Location(Struct):
    file: Name = ""
    line: int = 0


class _Entry(Struct, rename="camel"):
    """A file, a group or a test. The first format kept groups and tests in lists of their own."""

    title: Name = ""
    test_id: str | None = None
    entries: list["_Entry"] = []
    suites: list["_Entry"] = []
    tests: list["_Entry"] = []


class _Project(Struct):
    name: Name = ""
    suites: list[_Entry] = []


class _Result(Struct, rename="camel"):
    id: str
    retry: Retry = 0
    start_time: float = 0
    duration: float = 0
    status: Status = "interrupted"
    errors: list[Error] = []
    attachments: list[Attachment] = []


class _Step(Struct):
    id: str
    title: str = ""
    category: str = ""
    params: dict[str, object] | None = None
    location: _Location | None = None
    error: Error | None = None


class _Test(Struct, rename="camel"):
    expected_status: str = "passed"


class _Parameters(Struct, rename="camel"):
    config: Config | None = None
    project: _Project | None = None
    test_id: str = ""
    test: _Test | None = None
    result_id: str = ""
    result: _Result | None = None
    step: _Step | None = None
    attachments: list[Attachment] = []


@dataclass
class _Attempt:
    case: Case
    begun: _Result
    attachments: list[Attachment] = field(default_factory=list)
    calls: dict[str, BrowserCall] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)


def is_blob_report(head: str) -> bool:
    return re.match(r'\s*\{.{0,1000}"method"\s*:\s*"onBlobReportMetadata"', head) is not None


def read_blob_report(lines: Iterable[str]) -> Draft:
    replay = _Replay()
    whole = False
    for number, line in enumerate(lines, start=1):
        try:
            event = json.loads(whole_letters(line)) if line.strip() else {}
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"line {number}: the blob report is damaged. Copy it again."
            ) from error
        method = event.get("method") if isinstance(event, dict) else None
        whole = whole or method == "onEnd"
        if method in _Replay.METHODS:
            try:
                replay.take(method, shaped(event.get("params"), _Parameters))
            except InputError as error:
                raise InputError(f"line {number}: {error} Is the blob report whole?") from error
    if not whole:
        replay.draft.notes.append("the report ends early, so later tests are missing.")
    return replay.draft


class _Replay:
    METHODS = (
        "onConfigure",
        "onProject",
        "onTestBegin",
        "onStepBegin",
        "onStepEnd",
        "onAttach",
        "onTestEnd",
    )

    def __init__(self) -> None:
        self.draft = Draft()
        self._config = Config()
        self._cases: dict[str, Case] = {}
        self._running: dict[str, _Attempt] = {}

    def take(self, method: str, event: _Parameters) -> None:
        if event.config:
            self._config, self.draft.root = event.config, event.config.root
        elif event.project:
            for file in event.project.suites:
                self._list_tests(file, Case(file.title, "", (), event.project.name), depth=0)
        elif method == "onTestBegin" and event.result and event.test_id in self._cases:
            self._running[event.result.id] = _Attempt(self._cases[event.test_id], event.result)
        elif event.step and (attempt := self._running.get(event.result_id)):
            self._take_step(method, event.step, attempt)
        elif event.attachments and (attempt := self._running.get(event.result_id)):
            attempt.attachments += event.attachments
        elif event.test and event.result and event.result.id in self._running:
            self._finish(self._running.pop(event.result.id), event.test, event.result)

    def _list_tests(self, group: _Entry, case: Case, depth: int) -> None:
        if depth > limits.NESTING:
            raise InputError(f"groups are nested past the limit of {limits.NESTING}.")
        for entry in (*group.entries, *group.suites, *group.tests):
            if entry.test_id:
                self._cases[entry.test_id] = replace(case, title=entry.title)
            else:
                groups = (*case.groups, entry.title)
                self._list_tests(entry, replace(case, groups=groups), depth + 1)

    def _take_step(self, method: str, step: _Step, attempt: _Attempt) -> None:
        calls, given = attempt.calls, step.params or {}
        in_field = given.get("expected") if "Value" in step.title else None
        for typed in (given.get("value"), given.get("text"), in_field):
            if isinstance(typed, str):
                attempt.values[typed] = str(given.get("locator", ""))
        if method == "onStepBegin" and (call := _call(step, self._config)):
            calls[step.id] = call
        elif method == "onStepEnd" and step.id in calls:
            error = step.error.text if step.error else None
            calls[step.id] = dataclasses.replace(calls[step.id], ok=error is None, error=error)

    def _finish(self, attempt: _Attempt, test: _Test, result: _Result) -> None:
        reported = attempt_of(
            attempt.case,
            self._config,
            self.draft,
            at=limits.checked_time(attempt.begun.start_time),
            duration_ms=result.duration,
            retry=attempt.begun.retry,
            status=result.status,
            expected_status=test.expected_status,
            errors=result.errors,
        )
        self.draft.attach(reported, (a.path for a in (*attempt.attachments, *result.attachments)))
        calls = list(attempt.calls.values())
        scripts = {**reported.scripts, **{each.file: None for call in calls for each in call.stack}}
        timeline = Timeline(
            calls, "none", result.status, [error.with_stack for error in result.errors]
        )
        self.draft.add(replace(reported, source="blob", scripts=scripts), timeline, attempt.values)


def _call(step: _Step, config: Config) -> BrowserCall | None:
    """The call as it stands until it ends: unsuccessful. None if the step does not say enough."""
    given = step.params or {}
    code, url, expected = given.get("locator"), given.get("url"), given.get("expected")
    check = _EXPECT.fullmatch(step.title) if step.category == "expect" else None
    named = _ACTIONS.get(step.title.partition(' "')[0]) if step.category == "pw:api" else None
    action = "expect" if check else named
    if not action or not given or (check and check[2] in _NEEDS_ITS_OPTIONS):
        return None
    place = step.location
    is_plain = isinstance(expected, str | int) and (code or step.title.endswith('URL"'))
    return BrowserCall(
        action=action,
        ok=False,
        before=Moment(),
        locator=_locator(code),
        matcher=check[2] if check else None,
        negated=bool(check and check[1]),
        expected=str(expected) if is_plain else "[]" if expected == [] else None,
        target=url if action == "goto" and isinstance(url, str) else None,
        stack=(StackFrame(config.path(place.file), place.line, ""),) if place else (),
    )


def _locator(code: object) -> Locator | None:
    """None if the code was cut short, or replaced by a description."""
    try:
        return from_code(code) if isinstance(code, str) and len(code) < _CUT_LOCATOR_CHARS else None
    except InputError:
        return None
