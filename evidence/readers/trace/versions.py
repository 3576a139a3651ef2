"""All that differs between Playwright's versions.

|                          | 1.40             | to 1.52    | from 1.53   | 1.66            |
| ------------------------ | ---------------- | ---------- | ----------- | --------------- |
| a call finds its step by | `wallTime`       | `stepId`   | `stepId`    | `callId`        |
| a call's name            | `apiName`        | `apiName`  | `title`     | `title`         |
| a failed expect          | `result.matches` | and `error`| and `error` | `error`         |
| a snapshot's phase       | `snapshotName`   | the same   | the same    | `phase`         |
| a source file            | `resources/src@` | the same   | the same    | `src/`          |

Nothing here asks for a version's number: each function takes whichever field is there.
"""

import hashlib
import re
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any

from qamem.evidence.readers.trace.events import After, Before, Body, Exchange, FrameState

_RETRYING_TITLE = re.compile(r'(?:expect\.|Expect ")?(?:(?:soft|not)[ .])*(?:poll[ .]|toPass\b)')
_MARK = re.compile(rb'"__playwright_target__": ?"([^"]*)"')


def name_of(call: Before) -> str:
    return call.api_name or call.title


def step_key(step: Before) -> str:
    """What a step of the runner is found by."""
    return str(step.wall_time) if step.wall_time else step.call_id


def step_key_of_call(call: Before) -> str:
    return call.step_id or step_key(call)


def stack_key(call_id: str | int) -> str:
    return str(call_id).removeprefix("call@")


def category_of(step: Before) -> str:
    """`hook`, `fixture`, `expect`, `pw:api` or `test.step`."""
    return step.call_id.partition("@")[0] if step.method == "step" else step.method


def is_retrying(step: Before) -> bool:
    """Whether the step is an `expect.poll` or a `toPass`, which repeat the steps below them."""
    return _RETRYING_TITLE.match(name_of(step)) is not None


def has_failed(after: After, negated: bool) -> bool:
    return after.error is not None or (after.result is not None and after.result.matches == negated)


def phase_of(state: FrameState) -> str:
    phase = state.phase or state.snapshot_name.partition("@")[0]
    return "action" if phase == "input" else phase


def marks_target(line: bytes, call_id: str) -> bool:
    """Whether a snapshot shows the element that a call resolved to. Old marks name their call."""
    return any(mark in (b"", call_id.encode()) for mark in _MARK.findall(line))


def opened_tab(method: str, params: Any) -> tuple[str, str] | None:
    """The tab that an event announces, and the one that opened it, if any."""
    match method, params:
        case "page", {"pageId": str(tab)}:
            return tab, str(params.get("openerPageId", ""))
        case "__create__", {"type": "Page", "guid": str(tab), "initializer": dict(page)}:
            opener = page.get("opener")
            return tab, str(opener.get("guid", "")) if isinstance(opener, dict) else ""
    return None


def is_document(exchange: Exchange) -> bool:
    if exchange.resource_type:
        return exchange.resource_type == "document"
    headers = {header.name.lower(): header.value for header in exchange.request.headers}
    return headers.get("sec-fetch-dest") == "document" or "upgrade-insecure-requests" in headers


def entry_of(body: Body) -> str:
    return body.file or f"resources/{body.sha1}"


@lru_cache(maxsize=1024)
def source_entries(path: str) -> tuple[str, str]:
    """Where a trace may keep a source file: under the SHA-1 of its path."""
    name = hashlib.sha1(path.encode(), usedforsecurity=False).hexdigest()
    return f"src/{name}{PurePosixPath(path).suffix}", f"resources/src@{name}.txt"
