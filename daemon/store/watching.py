"""The checkouts that a memory serves, and the commits that their edits become."""

from __future__ import annotations

import logging
from pathlib import Path
from typing import TYPE_CHECKING

from qamem.daemon.store.checkout import Checkout
from qamem.domain.errors import QamemError
from qamem.rollups import scripts

if TYPE_CHECKING:
    from qamem.daemon.store.memory import Memory

log = logging.getLogger(__name__)


class Checkouts:
    """A watcher holds its own lock while it waits for the write lock: call none under that."""

    def __init__(self, memory: Memory, *, recording: bool) -> None:
        self._memory = memory
        self._recording = recording
        self._by_root: dict[Path, Checkout] = {}

    def get(self, root: Path) -> Checkout:
        """A working copy, watched from the first time that it is asked for."""
        if (checkout := self._by_root.get(root)) is None:
            new = Checkout(root, self._memory.commit_edits)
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
        memory = self._memory
        try:
            with memory.rollups.read() as view:
                paths = set(scripts.cited_paths(view)) if paths is None else paths
                seen = scripts.seen_scripts(view, checkout.name, paths)
            new = {path: checkout.hashes.hash_of(path) for path in paths - seen.keys()}
            if new and checkout.root.is_dir():
                with memory.exclusive(), memory.rollups.write() as writer:
                    writer.see_scripts(checkout.name, new)
            checkout.watcher.track(seen | new)
        except QamemError as error:  # reads stay right without the journal
            log.warning("Edits are not being recorded: %s", error)
