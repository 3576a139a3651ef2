"""Run records: the neutral input, for any runner.

A record says what was done and how it ended. What that proves is decided by the same rules as for
a trace, so a record cannot declare that a locator held. Unknown fields are ignored.
"""

import re
from collections.abc import Iterator
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, from_code, from_selector
from qamem.domain.runs import Case, Observation, StackFrame, Status
from qamem.domain.timeline.error_text import javascript_name
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.evidence.files import limits
from qamem.evidence.files.paths import normal
from qamem.evidence.files.text import json_at, line_of, moment, shaped, whole_letters
from qamem.evidence.readers.draft import Draft

FORMAT = "qamem.run/1"

_Name = Annotated[str, Meta(min_length=1, max_length=limits.NAME_CHARS)]
_Word = Annotated[str, Meta(pattern=r"^[A-Za-z][\w.]{0,63}$")]
_Count = Annotated[int, Meta(ge=0, le=2**31 - 1)]
# No selector begins like this, so it is code that was put under `selector`.
_CODE = re.compile(r"(?:page\.)?(?:getBy\w+|get_by_\w+|locator)\(")
# Blank space, and what a package manager prints around a script's output.
_GAP = re.compile(r"(?>(?:[\s\ufeff\x1a]|^(?:>|npm |yarn |\$ |Done in ).*)*)", re.M)


class _Step(Struct, rename="camel"):
    action: _Word
    ok: bool
    url: str | None = None
    selector: str | None = None
    locator: str | None = None
    matcher: _Word | None = None
    negated: bool | None = field(default=None, name="not")
    expected: str | bool | int | float | list[str] | None = None
    state: str | None = None
    value: object = None
    text: object = None
    file: _Name | None = None
    line: _Count | None = None
    timeout_ms: _Count | None = None
    confidence: object = None
    error: str | None = None


class _Git(Struct):
    commit: Annotated[str, Meta(pattern="^[0-9a-fA-F]{7,64}$")] | None = None
    branch: _Name | None = None


class _Record(Struct, rename="camel"):
    spec_path: _Name
    title: _Name
    status: Status
    started_at: str
    duration_ms: Annotated[float, Meta(ge=0, le=limits.DURATION_MS)] | None = None
    attempt: Annotated[int, Meta(ge=0, le=limits.ATTEMPTS)] | None = None
    groups: Annotated[tuple[_Name, ...], Meta(max_length=limits.NESTING)] | None = None
    project: Annotated[str, Meta(max_length=limits.NAME_CHARS)] | None = None
    scripts: dict[_Name, Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")] | None] | None = None
    steps: Annotated[list[_Step], Meta(max_length=limits.STEPS)] | None = None
    error: str | None = None
    git: _Git | None = None


def is_run_record(head: str) -> bool:
    return re.search(r'"format"\s*:\s*"qamem\.run\\?/', head) is not None


def read_run_records(text: str) -> Draft:
    draft = Draft()
    text = whole_letters(text)
    for offset, value in _values(text):
        try:
            _add(_record(value), draft)
        except InputError as error:
            raise InputError(f"line {line_of(text, offset)}: {error}") from error
    return draft


def _values(text: str) -> Iterator[tuple[int, object]]:
    """Objects one after another, on a line each or not, or in an array."""
    offset = _past_gap(text, 0)
    while offset < len(text):
        value, end = json_at(text, offset, "run record")
        for item in value if isinstance(value, list) else [value]:
            yield offset, item
        offset = _past_gap(text, end)


def _past_gap(text: str, offset: int) -> int:
    found = _GAP.match(text, offset)
    return found.end() if found else offset


def _record(value: object) -> _Record:
    if not isinstance(value, dict) or value.get("format") != FORMAT:
        raise InputError(
            f'a run record is an object with "format": "{FORMAT}". '
            "If this one is of a later format, upgrade qamem."
        )
    try:
        return shaped(value, _Record)
    except InputError as error:
        statuses = " It is one of passed, failed, timedOut, skipped, interrupted."
        fix = statuses if str(error).startswith("`status`") else " Correct the record."
        raise InputError(f"{error}{fix}") from error


def _add(record: _Record, draft: Draft) -> None:
    steps = record.steps or ()
    calls = [_call(step, index) for index, step in enumerate(steps)]
    values = {
        value: call.locator.selector if call.locator else ""
        for step, call in zip(steps, calls, strict=True)
        for value in (step.value, step.text, "Value" in (call.matcher or "") and step.expected)
        if isinstance(value, str)
    }
    scripts: dict[str, str | None] = {normal(step.file): None for step in steps if step.file}
    for path, content in (record.scripts or {}).items():
        scripts[normal(path)] = content and content.lower()
    git = record.git or _Git()
    attempt = Observation(
        source="record",
        case=Case(record.spec_path, record.title, record.groups or (), record.project or ""),
        at=moment(record.started_at, "startedAt"),
        duration_ms=round(record.duration_ms or 0),
        attempt=record.attempt,
        scripts=scripts,
        git_commit=git.commit and git.commit.lower(),
        git_branch=git.branch,
    )
    draft.add(attempt, Timeline(calls, "stated", record.status, [record.error or ""]), values)


def _call(step: _Step, index: int) -> BrowserCall:
    locator = _locator(step, f"steps[{index}]")
    action = javascript_name(step.action.rpartition(".")[2])
    matcher = re.fullmatch(r"(not[._])?(.+)", step.matcher or "")
    return BrowserCall(
        action=action,
        ok=step.ok,
        before=Moment(index, None if action == "goto" else step.url),
        after=Moment(index + 0.5),
        target=step.url if action == "goto" else None,
        locator=locator,
        matcher=javascript_name(matcher[2]) if matcher else None,
        negated=bool(step.negated or (matcher and matcher[1])),
        expected=_expected(step) if matcher or action.startswith("waitFor") else None,
        timeout_ms=step.timeout_ms,
        stack=(StackFrame(step.file, step.line or 0, ""),) if step.file else (),
        low_confidence=step.confidence == "low",
        error=step.error,
    )


def _locator(step: _Step, where: str) -> Locator | None:
    try:
        if step.selector:
            return (from_code if _CODE.match(step.selector) else from_selector)(step.selector)
        return from_code(step.locator) if step.locator else None
    except InputError as error:
        name, kind = ("selector", "selector") if step.selector else ("locator", "locator's code")
        raise InputError(
            f"`{where}.{name}` is not a Playwright {kind}. Give `selector` as `page.locator()` "
            "takes it, or `locator` as code such as getByRole('button')."
        ) from error


def _expected(step: _Step) -> str | None:
    match step.state or step.expected:
        case False:
            return "hidden" if re.search("visible|attached", step.matcher or "", re.I) else None
        case None | True:
            return None
        case list(texts):
            return msgspec.json.encode(texts).decode()
        case float(number) if number.is_integer():
            return str(int(number))
        case value:
            return str(value)
