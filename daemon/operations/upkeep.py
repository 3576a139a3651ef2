"""Upkeep: check that the store is whole and that all derived from it agrees, and compact it."""

import sqlite3
from typing import NamedTuple

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.memory import Memory
from qamem.dolt_schema.checking import examine
from qamem.domain import progress
from qamem.domain.base import Record
from qamem.domain.errors import StoreError, UnavailableError
from qamem.domain.records import Decision
from qamem.domain.runs import Observation, run_id
from qamem.rollups import View
from qamem.rollups.documents import documents_since

_RESTORE = "Put back a backup, or clone from a remote. qamem never rewrites the store."
_INDEX_SECONDS = 240
_LAST_COMMIT_SECONDS = 10
_REPAIR = "Run `qamem check --repair`."


class CheckArguments(Arguments):
    repair: bool = False


class Part(Result):
    name: str
    summary: str
    problems: list[str] = []
    fix: str | None = None
    checked: bool = True
    repaired: bool = False


class Checked(Result):
    ok: bool
    parts: list[Part]


@operation
def check(call: Call, arguments: CheckArguments) -> Checked:
    """Verify the store, the rollups, every citation and the index. Mend what is derived."""
    memory, citations = call.memory, _Citations()
    with memory.exclusive():
        pass  # the rollups catch up; from here on, writers go on
    # The store is read as of the rollups' commit, so that the two can be compared.
    with progress.shown(lambda: "Checking the rollups"):
        live = _live_rollups(memory)
    with progress.shown(lambda: "Checking the store"):
        parts = [_store(memory, live.commit, citations)]
    if not parts[0].problems:
        with progress.shown(lambda: "Comparing the rollups with a rebuild"):
            parts.append(_rollups(memory, live, citations, repair=arguments.repair))
        if _is_sound(parts[-1]):
            parts.append(citations.part())
    if all(map(_is_sound, parts)):
        with progress.shown(lambda: "Checking the index"):
            parts.append(_index(memory, repair=arguments.repair))
    return Checked(all(map(_is_sound, parts)), parts)


def _is_sound(part: Part) -> bool:
    return part.repaired or not part.problems


class _Citations:
    """Only the end of each key is kept, which is also what a run's id is made of."""

    def __init__(self) -> None:
        self._stored: set[str] = set()
        self._unresolved: list[tuple[str, str]] = []
        self._count = 0

    def add(self, record: Record) -> None:
        self._stored.add(run_id(record.key))
        for key in _cited_by(record):
            self.cite(record.key, key)

    def cite(self, by: str, key: str) -> None:
        self._count += 1
        if run_id(key) not in self._stored:
            self._unresolved.append((by, key))

    def part(self) -> Part:
        problems = [
            f"{by} cites {key}, which is not stored."
            for by, key in self._unresolved
            if run_id(key) not in self._stored
        ]
        fix = "Ingest or import what is missing again, or put back a backup."
        return Part(
            "citations", f"all {self._count:,} resolve", problems, fix if problems else None
        )


def _cited_by(record: Record) -> list[str]:
    """An agent's own claims are left out: they are judged on reading, and may well be false."""
    if isinstance(record, Observation):
        views = {view for visit in record.visits for view in visit.views}
        failures = (record.failure, *record.later_failures)
        return sorted(views | {each.view for each in failures if each and each.view})
    if isinstance(record, Decision) and record.kind == "retract":
        return list(record.targets)
    return []


def _store(memory: Memory, commit: str, citations: _Citations) -> Part:
    problems: list[str] = []
    records = 0
    try:
        for record in examine(memory.store, commit, problems):
            citations.add(record)
            records += 1
        with memory.store.aside() as engine:
            commits = len(engine.log(commit, None))
    except StoreError as error:
        return Part("store", "unreadable", [*problems, str(error)], _RESTORE)
    summary = f"{records:,} records in {commits:,} commits"
    return Part("store", summary, problems, _RESTORE if problems else None)


class _LiveRollups(NamedTuple):
    commit: str
    contents: dict[str, str]
    damage: list[str]


def _live_rollups(memory: Memory) -> _LiveRollups:
    try:
        with memory.rollups.read() as view:
            return _LiveRollups(view.commit or memory.store.head(), view.contents(), view.damage())
    except (StoreError, sqlite3.Error) as error:
        return _LiveRollups(memory.store.head(), {}, [str(error)])


def _rollups(memory: Memory, live: _LiveRollups, citations: _Citations, *, repair: bool) -> Part:
    with memory.rebuilt(live.commit) as scratch, scratch.read() as view:
        problems = _differences(live, view)
        for learning in view.all_learnings():
            for run in learning.tally.evidence:
                citations.cite(learning.id, run)
    if not (problems and repair):
        return Part("rollups", "equal to a rebuild", problems, _REPAIR if problems else None)
    memory.rebuild()
    live = _live_rollups(memory)
    with memory.rebuilt(live.commit) as scratch, scratch.read() as view:
        if left := _differences(live, view):
            return Part(
                "rollups", "", left, "A replay of the history disagrees too. This is a bug."
            )
    return Part("rollups", "equal to a rebuild", problems, repaired=True)


def _differences(live: _LiveRollups, rebuilt: View) -> list[str]:
    expected = rebuilt.contents()
    differing = [name for name, found in live.contents.items() if found != expected[name]]
    return live.damage + [f"The {name} differ from a rebuild." for name in differing]


def _index(memory: Memory, *, repair: bool) -> Part:
    from qamem.pg_index.database import DamagedError

    indexer, summary = memory.indexer, "equal to the rollups"
    if not indexer.enabled:
        return Part("index", "switched off", checked=False)
    problems = _index_differences(memory)
    if problems is None:
        return Part("index", indexer.status().detail or "still catching up", checked=False)
    if problems and repair and indexer.mirror:
        indexer.lost(indexer.mirror, DamagedError("the index differs from the rollups"))
        if _index_differences(memory) == []:
            return Part("index", summary, problems, repaired=True)
    return Part("index", summary, problems, _REPAIR if problems else None)


def _index_differences(memory: Memory) -> list[str] | None:
    """None if the index cannot be read now. It is optional, so that is no fault of the memory."""
    memory.indexer.wait(_INDEX_SECONDS)
    if _compared_with_index(memory) == []:
        return []
    with memory.exclusive():  # a commit during that look would have made them differ
        return _compared_with_index(memory)


def _compared_with_index(memory: Memory) -> list[str] | None:
    from qamem.pg_index.mirror import Document
    from qamem.pg_index.upkeep import differences

    indexer = memory.indexer
    with memory.rollups.read() as view:
        if not indexer.wait(_LAST_COMMIT_SECONDS) or not (mirror := indexer.mirror):
            return None
        feed = documents_since(view, 0)
        try:
            return differences(
                mirror, (Document(*each[:3], each.text) for each in feed if each.text)
            )
        except UnavailableError as error:
            return [str(error)]


class Compacted(Result):
    bytes_before: int | None  # None: the files are on a server's machine
    bytes_after: int | None


@operation(writes=True)
def compact(call: Call, arguments: Arguments) -> Compacted:
    """Collect the store's garbage. Writers wait; no commit is lost."""
    memory = call.host.memory(create=False)
    with memory.store.transferring, memory.exclusive(), call.host.compacting():
        before = memory.store.size()
        memory.store.compact()
        return Compacted(before, memory.store.size())
