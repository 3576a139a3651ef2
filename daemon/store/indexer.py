"""Keeps the mirror in Postgres caught up with the rollups, in the background.

One thread loads the model. Another copies changed text, then fills in vectors, then sleeps until
the next commit. Neither can fail a call: while a part is down, recall does without it, and the
thread tries again at growing intervals, or at once for someone who is waiting.
"""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Literal

import msgspec

from qamem.daemon.store.workspace import Workspace
from qamem.domain.errors import QamemError, UnavailableError
from qamem.rollups import View, documents, lexicon

if TYPE_CHECKING:
    from qamem.pg_index.embedder import Embedder
    from qamem.pg_index.link import MirrorConnector
    from qamem.pg_index.mirror import Mirror

Part = Literal["postgres", "model"]
State = Literal["off", "starting", "installing", "indexing", "ready", "degraded"]

_log = logging.getLogger(__name__)
_VECTORS_AT_ONCE = 32
# The first and the longest pause. Trying a download is dear, and trying a connection is not.
_RETRY_SECONDS, _RECONNECT_SECONDS = (5.0, 300.0), (1.0, 10.0)
_COLD_START_SECONDS = 15
# A backlog that takes a few seconds is worth waiting for.
_SHORT_BACKLOG = 500


class IndexStatus(msgspec.Struct, rename="camel"):
    state: State
    pending: int = 0
    detail: str = ""
    degraded: list[Part] = []
    postgres_pid: int | None = None


class Indexer:
    """`mirror` and `embedder` are None while they cannot be used."""

    def __init__(
        self, workspace: Workspace, project: str, read: Callable[[], AbstractContextManager[View]]
    ) -> None:
        self.enabled = workspace.settings.index
        self.mirror: Mirror | None = None
        self.embedder: Embedder | None = None
        self._workspace = workspace
        self._project = project
        self._read = read
        self._link: MirrorConnector | None = None
        self._changed = threading.Condition()
        self._due: set[Part] = {"postgres", "model"}
        self._working: set[Part] = set()
        self._faults: dict[Part, str] = {}
        self._progress: dict[Part, str] = {}
        self._cursor = ""
        self._unembedded = 0
        self._damaged = self._closed = False
        self._warm_at = time.monotonic() + _COLD_START_SECONDS
        jobs: dict[Part, Callable[[], None]] = {"postgres": self._index, "model": self._load_model}
        self._threads = [
            threading.Thread(target=self._keep, args=job, name=f"qamem-{job[0]}", daemon=True)
            for job in jobs.items()
            if self.enabled
        ]
        for thread in self._threads:
            thread.start()

    def wake(self) -> None:
        """Say that the rollups have moved."""
        with self._changed:
            if "postgres" not in self._faults:
                self._due.add("postgres")
                self._changed.notify_all()

    def wait(self, timeout: float) -> bool:
        """Catch up now. False if that takes too long, or if a part has just been tried in vain."""
        if not self.enabled:
            return True
        with self._changed:
            self._due |= {"postgres", *(self._faults.keys() - self._working)}
            self._changed.notify_all()
            return self._changed.wait_for(self._at_rest, timeout) and not self._faults

    def warm_up(self) -> None:
        """Just after a start, give Postgres and the model the few seconds that they need."""
        if time.monotonic() < self._warm_at:
            self.settle(self._warm_at - time.monotonic())
            self._warm_at = 0

    def settle(self, timeout: float) -> None:
        """Wait for vectors that are about to arrive, but not for a long backlog."""

        def settled() -> bool:
            parts: dict[Part, object] = {"postgres": self.mirror, "model": self.embedder}
            started = all(up or part in self._faults for part, up in parts.items())
            futile = bool(self._faults) or self._unembedded > _SHORT_BACKLOG
            return self._at_rest() or (started and futile)

        with self._changed:
            self._changed.wait_for(settled, timeout if self.enabled else 0)

    def lost(self, mirror: Mirror, error: UnavailableError) -> None:
        """Say that a mirror has failed a call. It is not offered again until it is mended."""
        from qamem.pg_index.database import DamagedError

        with self._changed:
            if self.mirror is mirror and not self._closed:
                _log.warning("postgres: %s", error)
                self.mirror = None
                self._damaged = isinstance(error, DamagedError)
                self._due.add("postgres")
                self._changed.notify_all()

    def behind(self, view: View) -> int:
        """How many of the view's documents the mirror lacks, or has an older text for."""
        return lexicon.changes_since(view, _position(self._cursor, view))

    def pending(self, view: View) -> int:
        return self.behind(view) + self._unembedded if self.enabled else 0

    def status(self) -> IndexStatus:
        if not self.enabled:
            return IndexStatus("off")
        if mirror := self.mirror:
            try:
                mirror.cursor()
            except UnavailableError as error:
                self.lost(mirror, error)
        with self._read() as view:
            pending = self.pending(view)
        with self._changed:
            detail = " ".join((self._faults | self._progress).values())
            pid = self._link.pid if self._link else None
            return IndexStatus(self._state(pending), pending, detail, sorted(self._faults), pid)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(2)
        # This ends a long statement. A server that is still starting is left to the thread.
        if self._link and self.mirror:
            self._link.close()

    def _state(self, pending: int) -> State:
        if self._progress:
            return "installing"
        if self._faults:
            return "degraded"
        if not ((mirror := self.mirror) and self.embedder):
            return "starting"
        return "indexing" if pending or mirror.lacks_graph else "ready"

    def _at_rest(self) -> bool:
        return self._closed or not (self._due or self._working)

    def _keep(self, part: Part, job: Callable[[], None]) -> None:
        """Do a part's job whenever it is due, and again after a while if it fails."""
        remote = part == "postgres" and self._workspace.settings.pg_dsn
        first, longest = _RECONNECT_SECONDS if remote else _RETRY_SECONDS
        retry: float | None = None
        while self._take_turn(part, retry):
            fault = _fault_of(job)
            with self._changed:
                if fault and fault != self._faults.get(part) and not self._closed:
                    _log.warning("%s: %s", part, fault)
                self._faults.pop(part, None)
                if fault:
                    self._faults[part] = fault
                self._progress.pop(part, None)
                self._working.discard(part)
                self._changed.notify_all()
            retry = min(2 * retry if retry else first, longest) if fault else None
        if part == "postgres" and self._link:
            self._link.close()

    def _take_turn(self, part: Part, timeout: float | None) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: part in self._due or self._closed, timeout)
            self._due.discard(part)
            self._working.add(part)
            return not self._closed

    def _model(self) -> str:
        from qamem.pg_index.embedder import MODEL

        return self._workspace.settings.model or MODEL

    def _load_model(self) -> None:
        from qamem.pg_index.embedder import Embedder

        self.embedder = Embedder(lambda line: self._report("model", line), self._model())
        self.wake()

    def _report(self, part: Part, line: str) -> None:
        with self._changed:
            self._progress[part] = line + "."

    def _index(self) -> None:
        """A first failure is most often a connection that has died, so there is a second try."""
        for last in (False, True):
            mirror = self.mirror or self._connect()
            try:
                self._copy_text(mirror)
                self._fill_vectors(mirror)
                return
            except UnavailableError as error:
                self.lost(mirror, error)
                with self._changed:
                    self._due.discard("postgres")
                if last or self._closed:
                    raise

    def _connect(self) -> Mirror:
        from qamem.pg_index.link import MirrorConnector

        if not self._link:
            folder, settings = self._workspace.folder, self._workspace.settings
            self._link = MirrorConnector(
                folder, self._project, settings.team or "", settings.pg_dsn, self._model()
            )
        mirror = self._link.open(lambda line: self._report("postgres", line), fresh=self._damaged)
        with self._changed:
            self.mirror, self._cursor, self._unembedded = mirror, "", 0
            self._damaged = False
            self._faults.pop("postgres", None)
            self._progress.pop("postgres", None)
            self._changed.notify_all()
        return mirror

    def _copy_text(self, mirror: Mirror) -> None:
        cursor = mirror.cursor()
        with self._read() as view:
            target = f"{view.generation}:{view.commit}"
            if cursor != target:
                position = _position(cursor, view)
                feed = documents.documents_since(view, position)
                mirror.follow(self._until_closed(feed), target, whole=not position)
        if self._cursor != target or cursor != target:
            self._unembedded, self._cursor = mirror.pending(), target

    def _until_closed(self, feed: Iterator[documents.Document]) -> Iterator[documents.Document]:
        for document in feed:
            if self._closed:
                raise UnavailableError("The daemon is stopping.")
            yield document

    def _fill_vectors(self, mirror: Mirror) -> None:
        """New text comes first, so this gives way as soon as another commit is due."""
        while self.embedder and not (self._closed or "postgres" in self._due):
            filled = mirror.embed_some(self.embedder.embed_documents, _VECTORS_AT_ONCE)
            with self._changed:
                self._unembedded = max(0, self._unembedded - filled) if filled else 0
                self._changed.notify_all()
            if not filled:
                mirror.build_graph()
                return


def _position(cursor: str, view: View) -> int:
    """Where a cursor stands in these rollups. 0 if it was made from others."""
    generation, _, commit = cursor.partition(":")
    reached = view.at(commit) if generation == view.generation else None
    return reached.position if reached else 0


def _fault_of(job: Callable[[], None]) -> str | None:
    try:
        job()
    except QamemError as error:
        return str(error)
    except Exception as error:
        _log.exception("indexing failed")
        return f"Indexing failed with {type(error).__name__}. See .qamem/daemon.log."
    return None
