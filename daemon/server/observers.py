"""The one place that hears of each tool call, and of each session's end.

Both run on the calling thread, whatever the transport, and only where there is a store. An
observer that fails is logged, and never costs the caller its answer.
"""

import logging
from dataclasses import dataclass
from typing import Any

import msgspec

from qamem.daemon.calls import Call
from qamem.domain import records
from qamem.domain.learning.sessions import CONSULTING

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: msgspec.Struct | None
    """None if they were refused."""
    reply: dict[str, Any] | None
    """None if the call failed."""
    seconds: float


def tool_called(call: Call, event: ToolCall) -> None:
    if event.reply is None:
        _log.info("%s failed over %s after %.3f s", event.name, call.transport, event.seconds)
    ok = event.reply is not None
    consulted = ok and event.name in CONSULTING
    _report(call, calls=(records.ToolCall(event.name, ok),), consulted=consulted)


def session_ended(call: Call) -> None:
    _report(call, completed=True)


def _report(call: Call, **fields: Any) -> None:
    if call.session and call.switches.write:
        call.memory.deferred.add(records.Session(at=call.now, session=call.session[:200], **fields))
