"""The working copies of a project. Git worktrees share a store, and each has its own scripts."""

import logging
import socket
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import msgpack

from qamem.daemon.store.lines import Lines
from qamem.daemon.store.spelling_watch import SpellingWatch
from qamem.domain.base import digest
from qamem.domain.errors import QamemError
from qamem.domain.locators import appears_in, from_stored
from qamem.domain.runs import Scripts
from qamem.watch import ScriptHashes, Watcher

log = logging.getLogger(__name__)

Hashes = dict[str, str | None]


class Conclusion(NamedTuple):
    value: Any
    commit: str | None
    scripts: Scripts  # each one that was looked at, with its hash then


class Memo:
    """The latest conclusion on each of the subjects last asked about. Threads may share it."""

    def __init__(self, room: int) -> None:
        """`room` is in bytes of the subjects and conclusions, were they written out."""
        self._room = room
        self._used = 0
        self._lock = threading.Lock()
        self._kept: OrderedDict[Hashable, tuple[Conclusion, int]] = OrderedDict()

    def get(self, subject: Hashable) -> Conclusion | None:
        with self._lock:
            if subject not in self._kept:
                return None
            self._kept.move_to_end(subject)
            return self._kept[subject][0]

    def keep(self, subject: Hashable, conclusion: Conclusion) -> None:
        size = len(repr(subject)) + len(msgpack.encode(conclusion))
        with self._lock:
            _, replaced = self._kept.pop(subject, (None, 0))
            self._kept[subject] = conclusion, size
            self._used += size - replaced
            while self._used > self._room:
                _, (_, freed) = self._kept.popitem(last=False)
                self._used -= freed


class Checkout:
    def __init__(self, root: Path, on_edit: Callable[["Checkout", Hashes], None]) -> None:
        self.root = root
        # The journal is shared, so the name tells checkouts apart without giving away a path.
        self.name = f"{root.name[:40]}-{digest(socket.gethostname(), str(root), length=6)}"
        self.hashes = ScriptHashes(root)
        self.lines = Lines(self.hashes)
        self.watcher = Watcher(self.hashes, partial(on_edit, self))
        self.spellings = SpellingWatch(root)
        self.uses = lru_cache(maxsize=4096)(self._uses)
        self.memo = Memo(room=500_000)

    def _uses(self, locator: str, scripts: tuple[tuple[str, str], ...]) -> bool:
        """Whether some scripts still hold a locator. Their hashes are there to key the cache."""
        texts = filter(None, (self.hashes.text_of(path) for path, _ in scripts))
        parsed = from_stored(locator)
        return parsed is not None and appears_in(parsed, texts)


class Checkouts:
    """A watcher holds its own lock while it waits for the write lock: call none under that."""

    def __init__(
        self,
        on_edit: Callable[[Checkout, Hashes], None],
        last_seen: Callable[[Checkout, set[str] | None], Hashes],
        *,
        recording: bool,
    ) -> None:
        """`last_seen` gives what some scripts, or all cited ones, held when last looked at."""
        self._on_edit = on_edit
        self._last_seen = last_seen
        self._recording = recording
        self._by_root: dict[Path, Checkout] = {}

    def get(self, root: Path) -> Checkout:
        """A working copy, watched from the first time that it is asked for."""
        if (checkout := self._by_root.get(root)) is None:
            new = Checkout(root, self._on_edit)
            checkout = self._by_root.setdefault(root, new)
            if checkout is new:
                checkout.watcher.pause(not self._recording)
                self._watch(checkout)
            else:
                new.watcher.close()
        return checkout

    def record_edits(self, wanted: bool) -> None:
        """Whether saves become commits. Those that were held back are committed when they may."""
        self._recording = wanted
        for checkout in list(self._by_root.values()):
            checkout.watcher.pause(not wanted)

    def watch(self, paths: set[str]) -> None:
        """Add newly cited scripts to every checkout's watch."""
        for checkout in list(self._by_root.values()) if paths else []:
            self._watch(checkout, paths)

    def forget_removed(self) -> None:
        """Agents make and remove worktrees all day, and each watcher costs threads and polling."""
        for root in list(self._by_root) if len(self._by_root) > 1 else []:
            if not root.is_dir() and (removed := self._by_root.pop(root, None)):
                removed.watcher.close()

    def close(self) -> None:
        while self._by_root:
            self._by_root.popitem()[1].watcher.close()

    def _watch(self, checkout: Checkout, paths: set[str] | None = None) -> None:
        """A script that differs from when it was last seen has been edited since."""
        try:
            checkout.watcher.track(self._last_seen(checkout, paths))
        except QamemError as error:  # reads stay right without the journal
            log.warning("Edits are not being recorded: %s", error)
