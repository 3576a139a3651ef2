"""Upkeep: check that the store is whole and that all derived from it agrees, and compact it."""

import sqlite3
from collections.abc import Iterator, Sequence

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.memory import Memory
from qamem.dolt_schema.checking import examine
from qamem.domain.base import Record
from qamem.domain.errors import StoreError, UnavailableError
from qamem.domain.records import Decision
from qamem.domain.runs import Observation, run_id
from qamem.rollups import View
from qamem.rollups.documents import documents_since
from qamem.rollups.lookups import all_learnings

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
    memory = call.memory
    with memory.exclusive():
        records, store = _store(memory)
        parts = [store]
        if not store.problems:
            parts.append(_rollups(memory, repair=arguments.repair))
            if _is_sound(parts[-1]):
                parts.append(_citations(memory, records))
    if all(map(_is_sound, parts)):
        parts.append(_index(memory, repair=arguments.repair))
    return Checked(all(map(_is_sound, parts)), parts)


def _is_sound(part: Part) -> bool:
    return part.repaired or not part.problems


def _store(memory: Memory) -> tuple[list[Record], Part]:
    try:
        records, problems = examine(memory.store)
        commits = len(memory.store.log(None))
    except StoreError as error:
        return [], Part("store", "unreadable", [str(error)], _RESTORE)
    summary = f"{len(records):,} records in {commits:,} commits"
    return records, Part("store", summary, problems, _RESTORE if problems else None)


def _rollups(memory: Memory, *, repair: bool) -> Part:
    with memory.rebuilt() as scratch, scratch.read() as view:
        expected = view.contents()

    def differences() -> list[str]:
        try:
            with memory.rollups.read() as view:
                damage = view.damage()
                found = view.contents()
        except (StoreError, sqlite3.Error) as error:
            return [str(error)]
        differing = [name for name in expected if found[name] != expected[name]]
        return damage + [f"The {name} differ from a rebuild." for name in differing]

    problems = differences()
    if problems and repair:
        memory.rebuild()
        if not (left := differences()):
            return Part("rollups", "equal to a rebuild", problems, repaired=True)
        return Part("rollups", "", left, "A replay of the history disagrees too. This is a bug.")
    return Part("rollups", "equal to a rebuild", problems, _REPAIR if problems else None)


def _citations(memory: Memory, records: Sequence[Record]) -> Part:
    stored = {record.key for record in records}
    stored |= {run_id(record.key) for record in records if isinstance(record, Observation)}
    with memory.rollups.read() as view:
        cited = [*_cited_by_records(records), *_cited_by_learnings(view)]
    problems = [f"{by} cites {key}, which is not stored." for by, key in cited if key not in stored]
    fix = "Ingest or import what is missing again, or put back a backup."
    return Part("citations", f"all {len(cited):,} resolve", problems, fix if problems else None)


def _cited_by_records(records: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """An agent's own claims are left out: they are judged on reading, and may well be false."""
    for record in records:
        if isinstance(record, Observation):
            views = {view for visit in record.visits for view in visit.views}
            if record.failure and record.failure.view:
                views.add(record.failure.view)
            yield from ((record.key, view) for view in sorted(views))
        elif isinstance(record, Decision) and record.kind == "retract":
            yield from ((record.key, target) for target in record.targets)


def _cited_by_learnings(view: View) -> Iterator[tuple[str, str]]:
    for learning in all_learnings(view):
        yield from ((learning.id, run) for run in learning.tally.evidence)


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
    from qamem.pg_index.mirror import Document
    from qamem.pg_index.upkeep import differences

    indexer = memory.indexer
    indexer.wait(_INDEX_SECONDS)
    with memory.exclusive(), memory.rollups.read() as view:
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
    with memory.exclusive(), call.host.compacting():
        before = memory.store.size()
        memory.store.compact()
        return Compacted(before, memory.store.size())
