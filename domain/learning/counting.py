"""From marks to a tally.

Evidence adds up in any order and in any grouping. That is why catching up, rebuilding and
ingesting in another order all agree.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.learning.learnings import (
    AGAINST,
    BY_AGENTS,
    CITED_RUNS,
    HOLDS,
    Mark,
    Tally,
    is_broken,
)
from qamem.domain.times import DAY_MS

# A project that has not used a fact for this long, while others have, has no say in it.
_PROJECT_LAPSES_MS = 30 * DAY_MS
_NEVER = -(2**62)


class Runs(NamedTuple):
    """Some runs, counted. `latest` has a time and an id for each, newest first."""

    total: int
    first_at: int
    latest: tuple[tuple[int, str], ...]
    listed: bool  # `latest` has them all, so one that is cited twice counts once

    @property
    def last_at(self) -> int:
        return self.latest[0][0]

    @classmethod
    def of(cls, runs: Iterable[tuple[int, str]], listed: bool) -> "Runs":
        ordered = sorted(set(runs), reverse=True)
        kept = ordered if listed else ordered[:CITED_RUNS]
        return cls(len(ordered), ordered[-1][0], tuple(kept), listed)


# By Playwright's project. Some artefacts name none, and may be of any.
Marks = Mapping[tuple[str, Mark], Runs]


def together(parts: Sequence[Runs]) -> Runs:
    if len(parts) == 1:
        return parts[0]
    known = [run for part in parts for run in part.latest]
    joined = Runs.of(known, all(part.listed for part in parts))
    total = sum(part.total for part in parts) - (len(known) - joined.total)
    return Runs(total, min(part.first_at for part in parts), joined.latest, joined.listed)


class _InProject(NamedTuple):
    """How a fact has fared in one project."""

    held: bool
    contradictions: int
    streak: int
    replaced: bool

    @property
    def broken(self) -> bool:
        return is_broken(self.streak, self.held, self.replaced)


def tally_of(marks: Marks) -> Tally:
    """What agents observed is counted apart, and changes nothing that tests have shown."""
    by_tests = {key: runs for key, runs in marks.items() if key[1] not in BY_AGENTS}
    seen, lost = (marks.get(("", mark)) for mark in BY_AGENTS)
    if seen is None or (lost and lost.latest[0] >= seen.latest[0]):
        return _tally_of_tests(by_tests) if by_tests else Tally()
    tally = _tally_of_tests(by_tests) if by_tests else Tally(last_seen=seen.last_at)
    cited = tuple(run for _, run in seen.latest[:CITED_RUNS])
    return replace(tally, observed=seen.total, evidence=tally.evidence or cited)


def _tally_of_tests(marks: Marks) -> Tally:
    """Each project is judged by itself, so the order in which they ran changes nothing."""
    by_mark: defaultdict[Mark, list[Runs]] = defaultdict(list)
    for (_, mark), runs in marks.items():
        by_mark[mark].append(runs)
    every = {mark: together(parts) for mark, parts in by_mark.items()}
    holds = [every[mark] for mark in HOLDS if mark in every]
    used = [runs.last_at for mark, runs in every.items() if mark != "replaced" or len(every) < 2]
    support, notes = every.get("support"), every.get("noted")
    tally = Tally(
        support=support.total if support else 0,
        held=sum(runs.total for runs in holds),
        notes=notes.total if notes else 0,
        first_at=min((runs.first_at for runs in holds), default=None),
        last_at=max((runs.last_at for runs in holds), default=None),
        last_seen=max(used),
        evidence=tuple(run for _, run in support.latest[:CITED_RUNS]) if support else (),
    )
    if len(every) > len(holds):
        return _with_failures(tally, marks)
    return replace(tally, holds_in=tuple(_projects_with_a_say(marks)))


def _with_failures(tally: Tally, marks: Marks) -> Tally:
    records = {project: _in_project(marks, project) for project, _ in marks}
    standing = _standing(records, _projects_with_a_say(marks))
    failing = [each for each in standing.values() if each.streak]
    broken = bool(failing) and all(each.broken for each in standing.values())
    unrepaired = max((each.streak for each in failing if broken or not each.replaced), default=0)
    named = {name: each for name, each in standing.items() if name}
    return replace(
        tally,
        failures=sum(runs.total for (_, mark), runs in marks.items() if mark == "failed"),
        contradictions=sum(each.contradictions for each in records.values()),
        recoveries=sum(max(each.contradictions - each.streak, 0) for each in records.values()),
        streak=unrepaired if broken else min(unrepaired, 1),
        broken=broken,
        replaced=all(each.replaced for each in standing.values()),
        holds_in=tuple(name for name, each in named.items() if each.held and not each.streak),
        fails_in=tuple(name for name, each in named.items() if each.streak),
    )


def _projects_with_a_say(marks: Marks) -> list[str]:
    since = max(runs.last_at for runs in marks.values()) - _PROJECT_LAPSES_MS
    return sorted({name for (name, _), runs in marks.items() if name and runs.last_at >= since})


def _standing(records: Mapping[str, _InProject], projects: Sequence[str]) -> dict[str, _InProject]:
    """Failures that name no project count in every one."""
    named = {name: records[name] for name in projects}
    unnamed = records.get("")
    if unnamed is None:
        return named
    if not named:
        return {"": unnamed}
    return {
        name: each._replace(
            streak=each.streak + unnamed.streak, replaced=each.replaced or unnamed.replaced
        )
        for name, each in named.items()
    }


def _in_project(marks: Marks, project: str) -> _InProject:
    def said(wanted: Sequence[Mark], shared: bool) -> list[Runs]:
        return [
            runs
            for (name, mark), runs in marks.items()
            if mark in wanted and (name == project or (shared and not (name and project)))
        ]

    holds = said(HOLDS, shared=True)
    first = min((runs.first_at for runs in holds), default=None)
    last = max((runs.last_at for runs in holds), default=_NEVER)
    against = sorted(at for runs in said(AGAINST, shared=False) for at, _ in runs.latest)
    return _InProject(
        held=bool(holds),
        contradictions=0 if first is None else len(against) - bisect_left(against, first),
        streak=len(against) - bisect_left(against, last),
        replaced=any(runs.last_at > last for runs in said(["replaced"], shared=False)),
    )
