"""Which runs a checkout believes, worked out again only when it may have changed."""

import logging
import threading
from functools import lru_cache, partial
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from qamem.client.git import working_copy_name
from qamem.domain.learning.learnings import is_current
from qamem.domain.learning.lines import Line, line_checksums, revisions_elsewhere, was_committed
from qamem.rollups import View, revisions
from qamem.watch import ScriptHashes
from qamem.watch.git_history import GitHistory, GitRepository

log = logging.getLogger(__name__)

# Each call looks at the files that decide the newest runs. A change to any other is noticed once
# git's index has moved, or the watcher has seen it.
_FILES_CHECKED = 8


class Fork(NamedTuple):
    name: str  # of the branch that was left
    history: GitHistory
    line: Line
    is_own: bool  # the checkout is still on that branch, or at its commit


class _Found(NamedTuple):
    line: Line
    stamp: list[object]
    files: list[tuple[ScriptHashes, str, str | None]]


class _NotedHashes(dict[str, str | None]):
    def __init__(self, hashes: ScriptHashes) -> None:
        self.hashes = hashes

    def __missing__(self, path: str) -> str | None:
        return self.setdefault(path, self.hashes.hash_of(path))

    def checksums_of(self, path: str) -> frozenset[int]:
        return _checksums(self.hashes, path, self[path])


@lru_cache(maxsize=256)
def _checksums(hashes: ScriptHashes, path: str, content: str | None) -> frozenset[int]:
    return line_checksums(hashes.text_of(path) or "") if content else frozenset()


class Lines:
    def __init__(self, hashes: ScriptHashes) -> None:
        self._hashes = self._top_hashes = hashes
        self._repository = GitRepository(hashes.root)
        self._lock = threading.Lock()
        self._last = Line()

    def scoped(self, view: View) -> View:
        """A view of every run, narrowed to those that the checkout believes."""
        kept: list[_Found] = view.remembered(("line", self._hashes.root), list)
        found = kept[0] if kept else None
        if found is None or not self._still_holds(found):
            with self._lock:
                kept[:] = [found := self._find(view)]
        return view.on(found.line)

    def history(self) -> GitHistory | None:
        with self._lock:
            return self._repository.history()

    def fork(self, view: View, base: str | None) -> Fork | None:
        """Where the checkout left another branch, and what a checkout of that commit believes."""
        with self._lock:
            history = self._repository.history()
            fork = history and history.fork_from(base)
            if not (history and fork):
                return None
            line = _line_at(view, fork, "", _NotedHashes(self._top_hashes))
            same = fork.head == history.head or (fork.branch or "") == history.branch
            return Fork(fork.branch or "its target", fork, line, same)

    def _still_holds(self, found: _Found) -> bool:
        unchanged = all(hashes.hash_of(path) == then for hashes, path, then in found.files)
        return unchanged and (not found.stamp or found.stamp == self._repository.stamp())

    def _find(self, view: View) -> _Found:
        if not revisions.known(view):
            return _Found(Line(), [], [])
        stamp, history = self._repository.stamp(), self._repository.history()
        if history is None:
            return _Found(Line(), stamp, [])
        if self._top_hashes.root != self._repository.top:
            self._top_hashes = ScriptHashes(self._repository.top)
        edits, scripts = _NotedHashes(self._top_hashes), _NotedHashes(self._hashes)
        try:
            name = working_copy_name(self._hashes.root)
            line = _line_at(view, history, name, edits)
        except OSError as error:
            log.warning("Every branch's runs count for now: %s", error)
            return _Found(Line(), [None], [])
        unproven = revisions.passed_only(view, line.elsewhere)
        here = (number for number, cited in unproven if is_current(cited, scripts.__getitem__))
        line = replace(line, unproven=frozenset(here))
        # The same object each time, so that comparing lines costs nothing.
        self._last = line = self._last if line == self._last else line
        files = [
            (noted.hashes, *file)
            for noted in (edits, scripts)
            for file in islice(noted.items(), _FILES_CHECKED)
        ]
        return _Found(line, stamp, files)


def _line_at(view: View, history: GitHistory, name: str, files: _NotedHashes) -> Line:
    """What git decides. `name` and `files` are the working copy's."""
    known = revisions.known(view)
    pairs = {(e.after.commit, e.commit) for e in known.values() if e.after and e.commit}
    ancestry = history.ancestry(
        {commit for each in known.values() for commit in each.commits},
        {(first, second) for first, second in pairs if first},
    )
    first_run_at = partial(revisions.first_run_at, view)
    elsewhere = revisions_elsewhere(
        known, ancestry, name, files.__getitem__, files.checksums_of, first_run_at
    )
    edits = {
        number: each.uncommitted
        for number in elsewhere
        if (each := known[number]).uncommitted and each.commit in ancestry.ancestors
    }
    passes = revisions.passed_too(view, edits, elsewhere)
    committed = (each[:2] for each in passes if was_committed(edits[each[0]], each[2]))
    return Line(elsewhere, committed=frozenset(committed))
