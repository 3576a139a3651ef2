"""One workspace's memory: the store, what is derived from it, and the checkouts that it serves.

A write goes into an open rollups transaction first, because the journal has to say what the
commit changes. Then comes the Dolt commit, and only then does the transaction end. After a crash
the rollups are at worst one commit behind the store, and they catch up by diff.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from qamem.daemon.store import journal, replay
from qamem.daemon.store.checkout import Checkout, Checkouts, Hashes
from qamem.daemon.store.deferred import Deferred
from qamem.daemon.store.failure_details import FailureDetails
from qamem.daemon.store.indexer import Indexer
from qamem.daemon.store.reader import Reader
from qamem.daemon.store.workspace import Workspace
from qamem.dolt_schema import open_store
from qamem.domain.base import Record
from qamem.domain.errors import QamemError, StoreError
from qamem.rollups import Applied, Rollups, View, Writer, scripts

log = logging.getLogger(__name__)

_WRITE_WAIT_SECONDS = 600
Message = str | Callable[[Applied], str]


class Committed(NamedTuple):
    commit: str | None  # None: nothing was new
    applied: Applied


class Memory:
    def __init__(self, workspace: Workspace, *, record_edits: bool = True) -> None:
        self.workspace = workspace
        self.checkouts = Checkouts(self.commit_edits, self._last_seen, recording=record_edits)
        self.deferred = Deferred(workspace.folder / "deferred.jsonl")
        self.failure_details = FailureDetails(workspace.folder / "failures")
        self._lock = threading.RLock()
        self._rebuilding = threading.Lock()
        self._depth = self._writer = 0
        self._moved = self._behind = False
        self._unwatched: set[str] = set()
        self._subscribers: list[Callable[[], None]] = []
        with ExitStack() as opened:
            self.store = open_store(workspace.folder, workspace.engine_settings)
            opened.callback(lambda: self.store.close())
            self._rollups_file = opened.enter_context(replay.rollups_file(workspace))
            self.rollups = self._open_rollups()
            opened.callback(lambda: self.rollups.close())
            self._catch_up()
            with self.rollups.read() as view:
                self.deferred.drop_stored(view.knows)
            opened.callback(self.checkouts.close)
            self.checkout(workspace.root)
            self.indexer = Indexer(workspace, self.store.project_id, self._whole_view)
            opened.callback(self.indexer.close)
            self.subscribe(self.indexer.wake)
            self._opened = opened.pop_all()

    @contextmanager
    def read(self, root: Path | None = None, as_of: str | None = None) -> Iterator[Reader]:
        """One snapshot, judged against a checkout. `as_of` is a commit, a tag or a date."""
        self._mend_rollups()
        checkout = self.checkout(root)
        if as_of is not None and not self._lock_is_mine():
            checkout.watcher.flush()
        commit = None if as_of is None else self.store.resolve(as_of)
        with ExitStack() as reading:
            now = reading.enter_context(self._whole_view())
            now = checkout.lines.scoped(now)
            view = now if commit is None else now.at(commit)
            if view is not None:
                yield Reader(view, checkout)
                return
        # A commit from the other side of a merge.
        with self.rebuilt(commit) as scratch, scratch.read() as view:
            yield Reader(checkout.lines.scoped(view), checkout)

    def commit(
        self, records: Sequence[Record], message: Message, root: Path | None = None
    ) -> Committed:
        """Store sealed records as one commit. Edits made before it are committed before it."""
        checkout = self.checkout(root)
        if not self._lock_is_mine():
            checkout.watcher.flush()
        with self.exclusive(), self.rollups.read() as view, self.rollups.write() as writer:
            fresh = [record for record in records if not view.knows(record.key)]
            applied = writer.apply(fresh)
            if not fresh:
                return Committed(None, applied)
            before, after = (
                Reader(checkout.lines.scoped(v), checkout) for v in (view, writer.view)
            )
            writer.see_computed(after.computed_locators(applied.runs.after, before))
            entries = journal.state_changes(before, after, applied.facts, now_ms())
            text = message if isinstance(message, str) else message(applied)
            commit = self._store(writer, [*fresh, *entries], text, known=len(fresh))
            self._unwatched.update(path for run in applied.runs.after for path in run.scripts)
            return Committed(commit, applied)

    def commit_edits(self, checkout: Checkout, hashes: Hashes) -> None:
        """Journal those scripts that differ from when they were last seen, as one commit."""
        if not (self.workspace.is_writable and checkout.root.is_dir()):
            return
        with self.exclusive(), self.rollups.read() as view, self.rollups.write() as writer:
            seen = scripts.seen_scripts(view, checkout.name, hashes)
            edited = {path: now for path, now in hashes.items() if seen.get(path, now) != now}
            writer.see_scripts(checkout.name, hashes)
            if edited:
                own = checkout.lines.scoped(view)
                before, after = Reader(own, checkout, seen), Reader(own, checkout, hashes)
                entries = journal.script_edits(before, after, edited, now_ms())
                self._store(writer, [*entries], journal.edit_message(entries))

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other writers out. Whatever happens to the store inside, the rollups follow it."""
        if not self._lock.acquire(timeout=_WRITE_WAIT_SECONDS):
            raise StoreError("Another write has held the store for ten minutes. Try again later.")
        self._writer = threading.get_ident()
        self._depth += 1
        try:
            self._catch_up()
            try:
                yield
            finally:
                self._catch_up()
        finally:
            self._depth -= 1
            outermost = not self._depth
            moved, unwatched = self._moved, self._unwatched
            if outermost:
                self._moved, self._unwatched = False, set()
                self.rollups.trim_log()
            self._lock.release()
            # A watcher holds its own lock while it waits for this one, so it is told only now.
            if outermost and moved:
                self._announce(unwatched)

    def checkout(self, root: Path | None) -> Checkout:
        if not self._lock_is_mine():
            self.checkouts.forget_removed()
        return self.checkouts.get(root or self.workspace.root)

    def subscribe(self, callback: Callable[[], None]) -> None:
        """Call this after each commit, on the thread that made it."""
        self._subscribers.append(callback)

    def run_count(self) -> int:
        with self._whole_view() as view:
            return view.run_count()

    def rebuilt(self, commit: str | None = None) -> AbstractContextManager[Rollups]:
        """Scratch rollups, made afresh from the store."""
        return replay.rebuilt(self.store, commit or self.store.head())

    def rebuild(self) -> None:
        """Replay the history into new rollups beside the old. Only the swap holds writers up."""
        aside = self._rollups_file.with_suffix(".db.new")
        with self._rebuilding:
            Rollups(aside, "").delete()
            with closing(Rollups(aside, self.store.project_id)) as fresh:
                replay.catch_up(fresh, self.store, self.store.head())
            with self._lock:
                self.rollups.delete()
                aside.replace(self._rollups_file)
                fresh = self._open_rollups()
                replay.catch_up(fresh, self.store, self.store.head())
                self.rollups, self._moved = fresh, True
                with fresh.read() as view:
                    self._unwatched.update(scripts.cited_paths(view))
        with self.exclusive():
            pass  # the checkouts and the index hear of it

    def close(self) -> None:
        with self._opened:
            self.checkouts.close()
            if self.deferred.waiting():
                try:
                    with self.exclusive(), self.rollups.write() as writer:
                        self._store(writer, [], "Record agents' sessions")
                except QamemError as error:
                    log.warning("Sessions stay queued: %s", error)

    def _store(
        self, writer: Writer, records: list[Record], message: str, known: int = 0
    ) -> str | None:
        """Commit records, with all that is queued. The first `known` are applied already."""
        at = now_ms()
        with self.deferred.taken() as queued:
            writer.apply([*records[known:], *queued])
            commit = self.store.commit([*records, *queued], message, at)
        if commit is not None:
            writer.reach(commit, at)
            self._moved = True
        return commit

    def _last_seen(self, checkout: Checkout, paths: set[str] | None) -> Hashes:
        with self.rollups.read() as view:
            paths = set(scripts.cited_paths(view)) if paths is None else paths
            seen = scripts.seen_scripts(view, checkout.name, paths)
        new = {path: checkout.hashes.hash_of(path) for path in paths - seen.keys()}
        if new and checkout.root.is_dir():
            with self.exclusive(), self.rollups.write() as writer:
                writer.see_scripts(checkout.name, new)
        return seen | new

    @contextmanager
    def _whole_view(self) -> Iterator[View]:
        """The rollups as they are for no checkout in particular."""
        self._mend_rollups()
        with ExitStack() as reading:
            try:
                view = reading.enter_context(self.rollups.read())
            except StoreError:  # a rebuild may have swapped them this instant
                self._mend_rollups()
                view = reading.enter_context(self.rollups.read())
            yield view

    def _lock_is_mine(self) -> bool:
        return bool(self._depth) and self._writer == threading.get_ident()

    def _open_rollups(self) -> Rollups:
        return Rollups(self._rollups_file, self.store.project_id)

    def _mend_rollups(self) -> None:
        """Rollups that a full disk has left behind the store still answer, until there is room."""
        if self._behind or not self.rollups.usable:
            try:
                with self.exclusive():
                    pass
            except StoreError:
                if not self.rollups.usable:
                    raise

    def _catch_up(self) -> None:
        try:
            self._follow(self.store.head())
        except StoreError:
            self._behind = True
            raise
        self._behind = False

    def _follow(self, head: str) -> None:
        if self.rollups.usable and self.rollups.commit == head:
            return
        if not self.rollups.serves(self.store.project_id) or not self._replay(head):
            self._replace_rollups(head)
        self._moved = True
        with self.rollups.read() as view:
            self._unwatched.update(scripts.cited_paths(view))

    def _replay(self, head: str) -> bool:
        return replay.catch_up(self.rollups, self.store, head)

    def _replace_rollups(self, head: str) -> None:
        """Readers wait for the whole of the new ones: half of them would give wrong answers."""
        self.rollups.delete()
        fresh = self._open_rollups()
        try:
            replay.catch_up(fresh, self.store, head)
        except BaseException:
            fresh.close()
            raise
        self.rollups = fresh

    def _announce(self, paths: set[str]) -> None:
        self.checkouts.watch(paths)
        for callback in list(self._subscribers):
            callback()


def now_ms() -> int:
    return time.time_ns() // 1_000_000
