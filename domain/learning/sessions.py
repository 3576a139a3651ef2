"""Agents' sessions: what their reports add up to, and how good each one was."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from qamem.domain.base import Value, digest
from qamem.domain.learning.facts import EpisodeFact
from qamem.domain.records import Session, ToolCall
from qamem.domain.runs import Run
from qamem.domain.times import DAY_MS

CALLS_KEPT = 200
CONSULTING = frozenset({"get_project_memory", "memory_get_flow", "memory_recall"})

# Out of 100. The worst verified session (60 - 10) beats the best unverified one (40).
_VERIFIED, _COMPLETED, _RELIABLE, _ARTEFACTS, _RECENT = 60, 16, 12, 8, 4
_PER_FAILED_CALL, _MOST_FOR_FAILED_CALLS = 2, 10
_ENOUGH_ARTEFACTS = 2
_HALF_LIFE_MS = 14 * DAY_MS


class WeighedSession(Value, frozen=True):
    """A session, weighed against the stored runs that it cites."""

    session: Session
    verified_by: tuple[str, ...]
    merit: float  # the score, but for recency

    @property
    def tools(self) -> tuple[str, ...]:
        """Its calls' names, with a call that was repeated or retried counted once."""
        return tuple(name for name, _ in groupby(call.name for call in self.session.calls))

    @property
    def sequence(self) -> str | None:
        return "seq_" + digest(self.tools) if self.tools else None

    @property
    def episode(self) -> EpisodeFact | None:
        goal = self.session.goal
        return EpisodeFact(goal=goal, tools=self.tools) if goal and self.verified_by else None


def tool_name(name: str) -> str:
    """One name for a tool, however a client has prefixed or cased it."""
    return re.sub(r"^mcp__.+?__", "", name.strip().lower())


def added_up(reports: Iterable[Session]) -> Session:
    """One session from its reports. An agent's own account replaces what was only observed."""
    ordered = sorted(reports, key=lambda report: (report.at, report.key))
    own = next((report for report in reversed(ordered) if report.goal), None)
    observed: list[ToolCall] = [call for report in ordered for call in report.calls]
    return Session(
        at=ordered[-1].at,
        session=ordered[-1].session,
        goal=own.goal if own else "",
        calls=(own.calls if own and own.calls else tuple(observed))[:CALLS_KEPT],
        runs=own.runs if own else tuple(dict.fromkeys(r for each in ordered for r in each.runs)),
        consulted=any(report.consulted for report in ordered),
        reused=tuple(sorted({each for report in ordered for each in report.reused})),
        completed=own.completed if own else any(report.completed for report in ordered),
        artefacts=own.artefacts if own else 0,
    )


def weigh(session: Session, runs: Sequence[Run | None]) -> WeighedSession:
    """`runs` are those that it cites, with None for each that is not stored."""
    stored = sorted(filter(None, runs), key=lambda run: (run.at, run.id))
    endings = {run.case.id: run for run in stored}.values()
    verified = bool(stored) and None not in runs and all(run.passed for run in endings)
    failed = sum(not call.ok for call in session.calls)
    merit = (
        _VERIFIED * verified
        + _COMPLETED * session.completed
        + _RELIABLE * (1 - failed / len(session.calls) if session.calls else 0)
        + _ARTEFACTS * min(1, (session.artefacts + len(stored)) / _ENOUGH_ARTEFACTS)
        - min(_PER_FAILED_CALL * failed, _MOST_FOR_FAILED_CALLS)
    )
    return WeighedSession(session, tuple(run.id for run in endings) if verified else (), merit)


def score(merit: float, at: int, now: int) -> float:
    recency: float = 0.5 ** (max(now - at, 0) / _HALF_LIFE_MS)
    return round(max(merit + _RECENT * recency, 0), 2)
