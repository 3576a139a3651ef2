"""`memory_record_session`: a session that happened outside, as its agent tells it."""

import uuid
from typing import Annotated

from msgspec import Meta
from msgspec.structs import replace

from qamem.daemon.calls import Call
from qamem.daemon.queries.notes import storable
from qamem.daemon.registry import Arguments, Result, described, tool
from qamem.domain.base import sealed
from qamem.domain.errors import UsageError
from qamem.domain.learning import sessions
from qamem.domain.records import Session, ToolCall
from qamem.rollups import View
from qamem.rollups.sessions import weighed_session

SessionId = Annotated[str, Meta(min_length=1, max_length=200)]
_GOAL_LIMIT = 300


class ReportedCall(Result):
    """Any other field, such as a call's arguments or output, is dropped unread."""

    name: Annotated[str, Meta(pattern=r"^\s*[\w.:/ -]{1,128}$")]
    ok: bool = True


class SessionArguments(Arguments):
    goal: Annotated[str, described("What the session set out to do, in a sentence.")]
    tool_calls: Annotated[list[ReportedCall], described("Each tool that it called, in order.")]
    run_ids: Annotated[
        tuple[SessionId, ...], Meta(max_length=200), described("Stored runs that show its outcome.")
    ] = ()
    session_id: Annotated[SessionId | None, described("To report on a session again.")] = None
    completed: Annotated[bool | None, described("By default, whether its last call worked.")] = None
    artefacts: Annotated[
        int, Meta(ge=0, le=10_000), described("How many files it kept, besides its runs.")
    ] = 0


class Recorded(Result):
    id: str | None
    score: float
    verified: bool
    reason: str
    sequence: str | None


@tool(writes=True)
def memory_record_session(call: Call, arguments: SessionArguments) -> Recorded:
    """Record a session's goal, tool names and outcome. Only stored, passing runs verify it."""
    report = _report(call, arguments)
    with call.memory.read(call.checkout) as reader:
        known = weighed_session(reader.view, report.session)
    if not known or sessions.added_up([known.session, report]) != replace(
        known.session, at=call.now
    ):
        call.memory.commit([sealed(report)], f"Session: {report.goal[:100]}", call.checkout)
    with call.memory.read(call.checkout) as reader:
        weighed = weighed_session(reader.view, report.session) or sessions.weigh(report, [])
        return Recorded(
            id=report.session,
            score=sessions.score(weighed.merit, weighed.session.at, call.now),
            verified=bool(weighed.verified_by),
            reason=_reason(reader.view, weighed),
            sequence=weighed.sequence,
        )


def _report(call: Call, arguments: SessionArguments) -> Session:
    goal = " ".join(storable(arguments.goal, call.checkout).split())[:_GOAL_LIMIT]
    if not goal:
        raise UsageError("goal is blank. Say in a sentence what the session set out to do.")
    calls = [ToolCall(sessions.tool_name(each.name), each.ok) for each in arguments.tool_calls]
    ended_well = bool(calls) and calls[-1].ok
    return Session(
        at=call.now,
        session=arguments.session_id or f"session_{uuid.uuid4().hex[:12]}",
        goal=goal,
        calls=tuple(calls[: sessions.CALLS_KEPT]),
        runs=tuple(dict.fromkeys(arguments.run_ids)),
        consulted=any(each.ok and each.name in sessions.CONSULTING for each in calls),
        completed=ended_well if arguments.completed is None else arguments.completed,
        artefacts=arguments.artefacts,
    )


def _reason(view: View, weighed: sessions.WeighedSession) -> str:
    cited = weighed.session.runs
    if weighed.verified_by:
        return "each test that it cites ended in a pass"
    if unknown := [each for each in cited if view.run(each) is None]:
        return f"{unknown[0]} is not a stored run; memory_get_test_history lists those that are"
    return "a test that it cites did not end in a pass" if cited else "it cites no run"
