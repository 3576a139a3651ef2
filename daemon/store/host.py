"""The owner of a workspace's Memory: opens it when needed, and closes it only between calls.

A workspace may have no store yet, and one that fails to open may open at the next try, so neither
stops the daemon: the error goes to whoever asked. While Memory is open, `.qamem/` itself is
locked. That lock travels with a move and is absent from a copy, and so is the store's only writer.
"""

from __future__ import annotations

import fcntl
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from qamem.client.location import identity
from qamem.daemon.store.workspace import Workspace
from qamem.domain.errors import QamemError, StoreError

if TYPE_CHECKING:
    from qamem.daemon.store.memory import Memory

EMPTY = (
    "Memory is empty: no run has been stored here yet. Fill it with "
    "`qamem run -- npx playwright test`, or with `qamem ingest test-results`."
)
WAIT_SECONDS = 120.0
LOCK_SECONDS = 10.0


class NoStoreError(QamemError):
    """A read came before the first write."""


class _Files(NamedTuple):
    folder: str | None
    store: int | None
    size: int


class Host:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._memory: Memory | None = None
        self._opening = threading.RLock()
        self._folder_lock: int | None = None
        self._opened: _Files | None = None
        self._gate = threading.Condition()
        self._calls = 0
        self._exclusive = False
        self._writing: bool | None = None
        self._subscribers: list[Callable[[], object]] = []
        self._last_writes: list[Callable[[], object]] = []

    def memory(self, *, create: bool) -> Memory:
        if (memory := self._memory) is not None:
            return memory
        with self._opening:
            if self._memory is None:
                if not (create or self.workspace.has_store):
                    raise NoStoreError(EMPTY)
                from qamem.daemon.store.memory import Memory

                self._lock_folder()
                self._memory = Memory(self.workspace, record_edits=self._may_write())
                # A call may have come meanwhile.
                self._memory.checkouts.record_edits(self._may_write())
                self._opened = self._files()
                self._memory.subscribe(self._announce)
                self._announce()
            return self._memory

    def follow_write_switch(self, writing: bool) -> None:
        """An edit has no caller, so the watcher obeys the latest one."""
        self._writing = writing
        if memory := self._memory:
            memory.checkouts.record_edits(writing)

    def subscribe(self, callback: Callable[[], object]) -> None:
        """Call this after each commit, and when a store is opened, on the thread that did it."""
        self._subscribers.append(callback)

    def before_close(self, callback: Callable[[], object]) -> None:
        """Call this once, while the store can still be written to. It must not raise."""
        self._last_writes.append(callback)

    def is_replaced(self) -> bool:
        """Whether the open store was deleted, swapped or cut short from outside."""
        opened, now = self._opened, self._files()
        if opened is None or opened is not self._opened:
            return False
        return (now.folder, now.store) != (opened.folder, opened.store) or now.size < opened.size

    @contextmanager
    def compacting(self) -> Iterator[None]:
        """The one time that the store's file may shrink, or get a new inode."""
        self._opened = None
        try:
            yield
        finally:
            self._opened = self._files()

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Held for the length of each call."""
        with self._gate:
            if not self._gate.wait_for(lambda: not self._exclusive, WAIT_SECONDS):
                raise StoreError("The store is being replaced. Try again in a moment.")
            self._calls += 1
        try:
            yield
        finally:
            with self._gate:
                self._calls -= 1
                self._gate.notify_all()

    @contextmanager
    def closed(self) -> Iterator[None]:
        """From inside a call: wait for the others, close Memory, and keep new calls out."""
        with self._gate:
            if self._exclusive:
                raise StoreError("The store is already being replaced. Try again in a moment.")
            self._exclusive = True
        try:
            with self._gate:
                if not self._gate.wait_for(lambda: self._calls <= 1, WAIT_SECONDS):
                    raise StoreError("Another call is still using the store. Try again later.")
            self._close_memory()
            self._lock_folder()
            yield
        finally:
            with self._gate:
                self._exclusive = False
                self._gate.notify_all()

    def close(self) -> None:
        while self._last_writes and not self.is_replaced():
            self._last_writes.pop()()
        with self._opening:
            try:
                self._close_memory()
            finally:
                self._unlock_folder()

    def _may_write(self) -> bool:
        """Until the first call, the latest caller is whoever started the daemon."""
        return self.workspace.settings.write_enabled if self._writing is None else self._writing

    def _announce(self) -> None:
        if self._opened is not None and not self.is_replaced():
            self._opened = self._files()
        for callback in self._subscribers:
            callback()

    def _close_memory(self) -> None:
        with self._opening:
            memory, self._memory, self._opened = self._memory, None, None
            if memory is not None:
                memory.close()

    def _files(self) -> _Files:
        folder = identity(str(self.workspace.folder))
        try:
            store = self.workspace.store_file.stat()
        except OSError:
            return _Files(folder, None, 0)
        return _Files(folder, store.st_ino, store.st_size)

    def _lock_folder(self) -> None:
        folder = self.workspace.folder
        self._unlock_folder()
        if os.path.lexists(folder) and not os.access(folder, os.R_OK | os.X_OK):
            raise StoreError(f"{folder} is not a folder that you can read. Check its permissions.")
        if self.workspace.is_writable or not folder.is_dir():
            self.workspace.create_folder()
        self._folder_lock = os.open(folder, os.O_RDONLY)
        deadline = time.monotonic() + LOCK_SECONDS
        while not _try_lock(self._folder_lock):
            if time.monotonic() > deadline:
                raise StoreError(
                    f"{folder} is in use by a daemon that cannot be reached from here: another "
                    "user's, a container's, or that of a workspace linked to the same folder. "
                    "Run `qamem stop` there."
                )
            time.sleep(0.05)

    def _unlock_folder(self) -> None:
        if self._folder_lock is not None:
            os.close(self._folder_lock)
            self._folder_lock = None


def _try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        raise StoreError(
            f"The workspace's file system cannot lock a folder ({error.strerror}), so the store "
            "would not be safe there. Keep the workspace on a local disk."
        ) from None
    return True
