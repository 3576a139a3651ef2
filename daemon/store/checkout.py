"""One working copy of the project. Git worktrees share a store, and each has its own scripts."""

import socket
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from qamem.daemon.store.cache import Memo
from qamem.domain.base import digest
from qamem.domain.locators import appears_in, from_stored
from qamem.watch import ScriptHashes, Watcher

Hashes = dict[str, str | None]


class Checkout:
    def __init__(self, root: Path, on_edit: Callable[["Checkout", Hashes], None]) -> None:
        self.root = root
        # The journal is shared, so the name tells checkouts apart without giving away a path.
        self.name = f"{root.name[:40]}-{digest(socket.gethostname(), str(root), length=6)}"
        self.hashes = ScriptHashes(root)
        self.watcher = Watcher(self.hashes, partial(on_edit, self))
        self.uses = lru_cache(maxsize=4096)(self._uses)
        self.memo = Memo(room=500_000)

    def _uses(self, locator: str, scripts: tuple[tuple[str, str], ...]) -> bool:
        """Whether some scripts still hold a locator. Their hashes are there to key the cache."""
        texts = filter(None, (self.hashes.text_of(path) for path, _ in scripts))
        parsed = from_stored(locator)
        return parsed is not None and appears_in(parsed, texts)
