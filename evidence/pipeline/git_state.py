"""The code that a working copy had when a run began: its commit, its branch and its edits."""

import os
import re
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from qamem.client.git import git, git_lines, working_copy_name
from qamem.client.text import decode
from qamem.domain.base import script_hash
from qamem.domain.learning.lines import Revision, line_checksums
from qamem.domain.runs import Scripts, Uncommitted

_MOVES_READ = 200
_EDITS_KEPT, _EDITS_READ, _HASH_START = 5, 20, 12
_LINES_KEPT, _LARGEST_COMPARED = 4, 1 << 21
_MOVE = re.compile(r"(\w+) \S*@\{(\d+)\} (?:checkout: moving from (\S+) to )?")


class _Head(NamedTuple):
    commit: str
    branch: str | None
    committed_at: int


class GitState:
    """Each answer of git's is read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._hash_at = cache(self._read_hash)
        self._differing = cache(self._read_differing)
        self._is_outside = cache(self._read_is_outside)
        self._is_edited = cache(self._read_is_edited)
        self._changed_lines = cache(self._read_changed_lines)

    def script_at(self, commit: str, path: str) -> str | None:
        return self._hash_at(commit, f"./{path}")

    def revision_at(self, began: int, scripts: Scripts) -> Revision | None:
        """For a run in this working copy, which may have moved on since."""
        if (head := self._head) is None:
            return None
        then = self._head_at(began)
        if then is None:
            then = (head.commit, head.branch) if head.committed_at <= began else None
        elif then[0] != head.commit:
            # Edits that were run and then committed are that commit.
            changed = self._differing(then[0], head.commit)
            if changed and all(written <= began for written, _ in changed):
                then = head.commit, head.branch
        return Revision(*then, self.edits(then[0], began, scripts)) if then else None

    def head_with(self, scripts: Scripts) -> Revision | None:
        """The head, if it has exactly these scripts."""
        head = self._head
        if (
            head
            and scripts
            and all(self.script_at(head.commit, p) == h for p, h in scripts.items())
        ):
            return Revision(head.commit, head.branch)
        return None

    def edits(self, commit: str, began: int, scripts: Scripts) -> Uncommitted | None:
        """What a run here had that its commit lacks: its own scripts first, then the newest.

        A file that git does not track counts only if it is one of the scripts, and not ignored.
        """
        if self._top is None or not self._has(commit):
            return None
        own = [
            os.path.normpath(os.path.join(self._top[1], path))  # noqa: PTH118
            for path, content in scripts.items()
            if content and content != self.script_at(commit, path) and not self._is_outside(path)
        ]
        earlier = [path for written, path in self._differing(commit) if written <= began]
        others = (path for path in earlier[:_EDITS_READ] if self._is_edited(commit, path))
        files = {
            path: (base := self._hash_at(commit, path)) and base[:_HASH_START]
            for path in list(dict.fromkeys([*own, *others]))[:_EDITS_KEPT]
        }
        changed = {path: self._changed_lines(commit, path) for path in files if path not in own}
        added = {path: lines for path, (lines, _) in changed.items() if lines}
        removed = {path: lines for path, (_, lines) in changed.items() if lines}
        return Uncommitted(working_copy_name(self._root), files, added, removed) if files else None

    def _head_at(self, moment: int) -> tuple[str, str | None] | None:
        """By the reflog. None if that does not go back so far."""
        branch = self._head.branch if self._head else None
        for commit, seconds, left in self._moves:
            if int(seconds) * 1000 <= moment:
                return commit, branch
            if left:
                branch = None if re.fullmatch("[0-9a-f]{40,}", left) else left
        return None

    @cached_property
    def _moves(self) -> list[tuple[str, ...]]:
        log = "log", "-g", f"-{_MOVES_READ}", "--no-show-signature", "--date=unix"
        lines = git_lines(self._root, *log, "--format=%H %gd %gs", "HEAD") or ()
        return [move.groups() for line in lines if (move := _MOVE.match(line))]

    @cached_property
    def _head(self) -> _Head | None:
        described = git_lines(self._root, "log", "-1", "--no-show-signature", "--format=%H %ct")
        if not described:
            return None
        commit, seconds = described[0].split()
        branch = git_lines(self._root, "symbolic-ref", "--quiet", "--short", "HEAD")
        return _Head(commit, _text(branch[0]) if branch else None, int(seconds) * 1000)

    @cached_property
    def _top(self) -> tuple[Path, str] | None:
        """The top of the repository, and the way from there to the working copy."""
        lines = git_lines(self._root, "rev-parse", "--show-toplevel", "--show-prefix")
        return (Path(lines[0]), "".join(lines[1:])) if lines else None

    def _has(self, commit: str) -> bool:
        return self._hash_at(commit, "") is not None

    def _read_hash(self, commit: str, path: str) -> str | None:
        kind = "blob" if path else "tree"
        content = git(self._root, "cat-file", kind, "--end-of-options", f"{commit}:{path}")
        return None if content is None else script_hash(content)

    def _read_differing(self, *commits: str) -> list[tuple[int, str]]:
        """Between two commits, or one and the working copy: when each was written, newest first."""
        if self._top is None:
            return []
        top, how = self._top[0], ("--name-only", "-z", "--no-renames", "--ignore-submodules")
        names = git(top, "diff", *how, "--end-of-options", *commits, "--") or b""
        paths = [_text(os.fsdecode(name)) for name in names.split(b"\0") if name]
        return sorted(((_written(top / path), path) for path in paths), reverse=True)

    def _read_is_outside(self, path: str) -> bool:
        """Of the repository: ignored, as generated specs are, or in a submodule, or beyond."""
        listed = "--literal-pathspecs", "ls-files", "--cached", "--others", "--exclude-standard"
        return not git(self._root, *listed, "--", path)

    def _read_is_edited(self, commit: str, path: str) -> bool:
        """A change of mode or of line ends is no edit."""
        file = (self._top[0] if self._top else self._root) / path
        now = None
        with suppress(OSError):
            if file.is_file() and file.stat().st_size > 1 << 24:
                return True
            now = script_hash(file.read_bytes()) if file.is_file() else None
        return now != self._hash_at(commit, path)

    def _read_changed_lines(self, commit: str, path: str) -> tuple[tuple[int, ...], ...]:
        """A few that were added, and a few that were removed. None of a large or deleted file."""
        file = (self._top[0] if self._top else self._root) / path
        with suppress(OSError):
            if file.is_file() and file.stat().st_size <= _LARGEST_COMPARED:
                base = git(self._root, "cat-file", "blob", "--end-of-options", f"{commit}:{path}")
                then, now = (line_checksums(decode(e)) for e in (base or b"", file.read_bytes()))
                return tuple(tuple(sorted(some)[:_LINES_KEPT]) for some in (now - then, then - now))
        return (), ()


def _written(path: Path) -> int:
    """For a file that was deleted, when its folder last changed."""
    for place in (path, *path.parents):
        with suppress(OSError):
            return place.lstat().st_mtime_ns // 1_000_000
    return 0


def _text(name: str) -> str:
    return name.encode(errors="replace").decode()
