"""What memory came to believe, and stopped believing, between any two commits.

The rollups keep each fact as every commit of one chain left it. A commit from the other side of a
merge is not on that chain. It is reached from the head instead, by retracting what it lacks in a
transaction that is then undone. Either way the cost follows the difference, not the history.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from msgspec import field

from qamem.daemon.audit.causes import CommitRange, FactEvent
from qamem.daemon.queries.rows import CommitRef
from qamem.daemon.registry import Result
from qamem.daemon.store.checkout import Checkout, Hashes
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.reader import Reader
from qamem.dolt_schema import Commit
from qamem.domain.base import sealed
from qamem.domain.learning.changes import KINDS, Kind, change_between
from qamem.domain.learning.facts import LocatorFact
from qamem.domain.learning.learnings import Belief, is_current
from qamem.domain.learning.lines import Line
from qamem.domain.records import Decision, JournalEntry
from qamem.domain.times import iso
from qamem.rollups import View, history, lookups, scripts
from qamem.rollups.runs import FAILED, PASSED

_SURE_PREFIX = 8
_TYPES_FIRST = ("healing_outcome", "stable_locator")


class End(CommitRef):
    message: str


class RunCounts(Result):
    """The runs that one end has evidence of and the other lacks, less any retracted since."""

    total: int
    passed: int
    failed: int


class MemoryDiff(Result):
    start: End = field(name="from")
    end: End = field(name="to")
    backward: bool  # `to` is the older
    runs: RunCounts
    edits: list[str]
    counts: dict[Kind, int]
    changes: list[FactEvent]  # what needs attention first


class _Side(NamedTuple):
    """A commit as the chain's `position`, less some records, which `moved` some facts."""

    reader: Reader
    position: int
    lacks: frozenset[str] = frozenset()
    moved: frozenset[str] = frozenset()


def review(memory: Memory, root: Path, start: str | None = None, end: str = "HEAD") -> MemoryDiff:
    """Each ref is a hash, HEAD~n, a tag or a time. With no start, what `end` itself changed."""
    checkout = memory.checkout(root)
    checkout.watcher.flush()
    new = _commit(memory, end)
    old = _commit(memory, start or _commit_before(memory, new))
    with _side(memory, checkout, old.hash) as first:
        hashes = _hashes(first.reader)
    with _side(memory, checkout, new.hash) as second:
        edited = {path for path, now in _hashes(second.reader).items() if hashes.get(path) != now}
        low, high = sorted((first.position, second.position))
        ids = history.facts_marked(second.reader.view, low, high) | first.moved | second.moved
        ids |= _resting_on_edits(second.reader, hashes, edited)
        ids |= _followers(second.reader.view, ids)
        after = _beliefs(second.reader, ids)
    with _side(memory, checkout, old.hash) as first:
        before = _beliefs(first.reader, ids)
    with memory.read(root) as reader:
        keys = history.evidence_between(reader.view, low, high) ^ first.lacks ^ second.lacks
        span = CommitRange(reader, high, keys, edited)
        # A fact whose page has since got a template is the same fact, under a new id.
        for gone in before.keys() - after.keys():
            if (today := reader.view.current_id(gone)) != gone:
                before.setdefault(today, before.pop(gone))
        on_chain = not (first.lacks or second.lacks)
        backward = second.position < first.position if on_chain else new.at < old.at
        return _compared(_end(old), _end(new), span, before, after, edited, backward=backward)


def review_branch(memory: Memory, root: Path, base: str | None) -> MemoryDiff | None:
    """What the checkout believes, set against the commit where it left `base`.

    None if git knows no such branch, or if none is named and the checkout is on the main one.
    """
    checkout = memory.checkout(root)
    checkout.watcher.flush()
    with memory.read(root) as reader:
        view = reader.view
        fork = checkout.lines.fork(view.on(Line()), base)
        if fork is None or (base is None and fork.is_own):
            return None
        then = Reader(view.on(fork.line), checkout, fork.history.hashes(scripts.cited_paths(view)))
        runs, hashes = history.runs_left_out(view, then.view), _hashes(then)
        edited = {path for path, now in _hashes(reader).items() if hashes[path] != now}
        ids = history.facts_of_runs(view, [each.run for each in runs])
        ids |= _resting_on_edits(reader, hashes, edited)
        ids |= _followers(view, ids)
        head = _end(memory.store.commit_of(view.commit or "HEAD"))
        date = iso(at) if (at := fork.history.committed_at()) is not None else head.date
        start = End(fork.history.head, date, f"git, where this branch left {fork.name}")
        span = CommitRange(reader, view.position, (), edited, runs)
        return _compared(start, head, span, _beliefs(then, ids), _beliefs(reader, ids), edited)


def _compared(
    start: End,
    end: End,
    span: CommitRange,
    before: dict[str, Belief],
    after: dict[str, Belief],
    edited: set[str],
    *,
    backward: bool = False,
) -> MemoryDiff:
    changes = [
        span.event(kind, before.get(each), after.get(each))
        for each in {*before, *after}
        if (kind := change_between(before.get(each), after.get(each)))
    ]
    changes.sort(key=_order)
    outcomes = [each.outcome for each in span.arrivals.values()]
    return MemoryDiff(
        start=start,
        end=end,
        backward=backward,
        runs=RunCounts(len(outcomes), outcomes.count(PASSED), outcomes.count(FAILED)),
        edits=sorted(edited),
        counts=dict(Counter(change.kind for change in changes)),
        changes=changes,
    )


def _commit(memory: Memory, ref: str) -> Commit:
    """The store finds a short hash by reading its whole log, and the chain has an index."""
    if len(ref) >= _SURE_PREFIX and ref not in memory.store.tags():
        with memory.read() as reader:
            ref = history.hash_starting(reader.view, ref) or ref
    return memory.store.commit_of(ref)


def _end(commit: Commit) -> End:
    return End(commit.hash, iso(commit.at), commit.message.partition("\n")[0])


def _commit_before(memory: Memory, commit: Commit) -> str:
    """Of a merge's parents, the one that this workspace came by. A pull brought the rest."""
    with memory.read() as reader:
        return next(filter(reader.view.at, commit.parents), (*commit.parents, commit.hash)[0])


@contextmanager
def _side(memory: Memory, checkout: Checkout, commit: str) -> Iterator[_Side]:
    with memory.read(checkout.root) as reader:
        if view := reader.view.at(commit):
            yield _Side(Reader(view, checkout), view.position)
            return
    with memory.exclusive(), memory.rollups.write() as writer:
        later = memory.store.changes(commit, memory.store.head())
        lacks = frozenset(record.key for record in later)
        rewind = Decision(at=0, kind="retract", targets=tuple(lacks), reason="")
        moved = frozenset(writer.apply([sealed(rewind)]).facts)
        journal = [each for each in later if isinstance(each, JournalEntry)]
        hashes = {
            entry.subject: entry.before
            for entry in sorted(journal, key=lambda entry: -entry.at)
            if (entry.kind, entry.checkout) == ("edit", checkout.name)
        }
        view = checkout.lines.scoped(writer.view)
        yield _Side(Reader(view, checkout, hashes), view.position - 1, lacks, moved)
        writer.undo()


def _hashes(reader: Reader) -> Hashes:
    return {path: reader.hash_of(path) for path in scripts.cited_paths(reader.view)}


def _resting_on_edits(reader: Reader, before: Hashes, edited: set[str]) -> set[str]:
    turned = [
        number
        for number, cited in scripts.script_sets_with(reader.view, edited)
        if is_current(cited, before.get) != is_current(cited, reader.hash_of)
    ]
    return set(scripts.facts_resting_on(reader.view, turned))


def _followers(view: View, ids: set[str]) -> set[str]:
    """Facts that can change with no mark of their own: notes, and what rests on a locator."""
    facts = (view.last_known(each) for each in ids if each.startswith("loc_"))
    locators = {fact.locator for fact in facts if isinstance(fact, LocatorFact)}
    resting = [each for code in locators for each in lookups.facts_with_locator(view, code)]
    return {each.id for each in (*resting, *lookups.best_facts(view, "insight"))}


def _beliefs(reader: Reader, ids: Iterable[str]) -> dict[str, Belief]:
    return {each: reader.judge(found) for each, found in reader.view.learnings(ids).items()}


def _order(change: FactEvent) -> tuple[object, ...]:
    about = change.subject
    rank = about.type not in _TYPES_FIRST
    return KINDS.index(change.kind), rank, about.type, about.page_url or "", about.label
