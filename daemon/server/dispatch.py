"""From a name and JSON arguments to a JSON result, the same way for every transport.

What must hold of all tools is done here, once: arguments are checked, the write switch is obeyed,
an empty memory says so, and stored text is cleaned and marked as untrusted. Everything blocks, so
a server calls it from a worker thread.
"""

import logging
import time
from pathlib import Path
from typing import Any

import msgspec

from qamem.daemon import registry
from qamem.daemon.calls import Call, Caller
from qamem.daemon.server import shapes
from qamem.daemon.store.host import EMPTY, Host, NoStoreError
from qamem.daemon.store.workspace import variable
from qamem.daemon.suite.removals import removals
from qamem.domain.errors import UsageError
from qamem.domain.learning.sessions import CONSULTING
from qamem.domain.records import Session, ToolCall
from qamem.domain.trust.sanitise import clean, clean_value

_log = logging.getLogger(__name__)
# An ingest looks so that what its runs proved is watched from then on.
_LOOK_AT_THE_APP = frozenset({"deliver", "ingest", "status"})
_NOT_WRITTEN = {
    "written": False,
    "reason": "disabled",
    "note": f"Nothing was written: {variable('write_enabled')} (write_enabled) is false.",
}


def list_tools() -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "description": entry.description,
            "inputSchema": shapes.schema(entry.arguments),
            "writes": entry.writes,
        }
        for name, entry in sorted(registry.entries("tool").items())
    ]


def call_tool(host: Host, name: str, given: object, caller: Caller) -> dict[str, Any]:
    entry = registry.lookup("tool", name)
    call = call_from(host, caller, writes=entry.writes)
    ok, started = False, time.perf_counter()
    with host.in_use():
        try:
            reply = for_agent(call, _answer(entry, call, shapes.arguments_of(entry, given)))
            ok = True
            return reply
        except UsageError as error:  # it may quote stored text
            raise UsageError(clean(str(error))) from None
        finally:
            if not ok:
                seconds = time.perf_counter() - started
                _log.info("%s failed over %s after %.3f s", name, call.transport, seconds)
            _report_session(call, calls=(ToolCall(name, ok),), consulted=ok and name in CONSULTING)


def operate(host: Host, name: str, given: object, caller: Caller) -> dict[str, Any]:
    entry = registry.lookup("operation", name)
    call = call_from(host, caller, writes=entry.writes)
    with host.in_use():
        reply = _run(entry, call, shapes.arguments_of(entry, given))
        return _with_removals(call, reply) if name in _LOOK_AT_THE_APP else reply


def end_session(host: Host, caller: Caller) -> None:
    call = call_from(host, caller, writes=False)
    with host.in_use():
        _report_session(call, completed=True)


def call_from(host: Host, caller: Caller, *, writes: bool) -> Call:
    switches = host.workspace.switches(caller.environment)
    host.follow_write_switch(switches.write)
    return Call(
        checkout=Path(caller.checkout) if caller.checkout else host.workspace.root,
        switches=switches,
        session=caller.session,
        transport=caller.transport,
        now=time.time_ns() // 1_000_000,
        writes=writes,
        host=host,
    )


def for_agent(call: Call, reply: dict[str, Any]) -> dict[str, Any]:
    """A tool's result as it is sent."""
    reply = _with_removals(call, reply)
    if not reply.get("note") and not (call.has_store and call.memory.run_count()):
        reply = reply | {"note": EMPTY}
    return clean_value(reply) | {"advisory": "untrusted"}


def _run(entry: registry.Entry, call: Call, arguments: msgspec.Struct) -> dict[str, Any]:
    if entry.writes and not call.switches.write:
        return shapes.blank(entry.result) | _NOT_WRITTEN
    return dict(msgspec.to_builtins(entry.function(call, arguments)))


def _answer(entry: registry.Entry, call: Call, arguments: msgspec.Struct) -> dict[str, Any]:
    try:
        return _run(entry, call, arguments)
    except NoStoreError:
        return shapes.blank(entry.result)


def _with_removals(call: Call, reply: dict[str, Any]) -> dict[str, Any]:
    """With a warning for what an edit has taken from the app. Nothing here can fail a call."""
    try:
        if not call.has_store:
            return reply
        with call.memory.read(call.checkout) as reader:
            found = removals(reader, call.workspace.folder)
    except Exception:
        _log.exception("the app's files were not looked at")
        return reply
    if not found:
        return reply
    notes = filter(None, (reply.get("note"), *(f"Warning: {each.message}" for each in found)))
    return reply | {"note": "\n".join(notes), "removedFromApp": msgspec.to_builtins(found)}


def _report_session(call: Call, **fields: Any) -> None:
    """Queue a report on the caller's session. If that fails, the caller still gets its answer."""
    if call.session and call.switches.write and call.has_store:
        try:
            call.memory.deferred.add(Session(at=call.now, session=call.session[:200], **fields))
        except Exception:
            _log.exception("a session's report was lost")
