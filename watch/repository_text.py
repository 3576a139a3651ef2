"""The text of a repository's files, now or at a commit. Paths are from the workspace's folder.

A workspace may be one folder of its repository, with the app beside it, so a path may start `../`.
"""

import os
import posixpath
import stat
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path

from qamem.client.git import files_at, git
from qamem.client.text import decode

Stamp = tuple[int, int, int]

_LARGEST = 2_000_000
_FILES_AT_ONCE = 200
_MOST_WORDS = 40  # git tries each in turn, so for more it is quicker to read every file
_NEVER = {"node_modules", "__pycache__", "site-packages", "test-results", "playwright-report"}


class RepositoryText:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._prefix = f"{root}{os.sep}"

    @cached_property
    def top(self) -> Path | None:
        """None outside git."""
        output = git(self._root, "rev-parse", "--show-toplevel")
        return Path(os.fsdecode(output.rstrip(b"\n"))) if output else None

    def files(self) -> list[str]:
        """Those that git tracks, or would."""
        listed = self._names("ls-files", "-z", "--cached", "--others", "--exclude-standard", ":/")
        return list(self._walk()) if listed is None else listed

    def holding(self, words: Collection[str], commit: str | None = None) -> list[str]:
        """At least the files that have one of some words, in any case."""
        patterns = [part for word in words for part in ("-e", word)]
        is_quick = len(words) <= _MOST_WORDS and all(map(str.isascii, words))
        if commit:
            then = self._names("grep", "-zlIFi", *patterns, commit, "--", ":/") or []
            return [name.removeprefix(f"{commit}:") for name in then]
        searching = "grep", "-zlIFi", "--untracked", *patterns, "--", ":/"
        found = self._names(*searching) if is_quick else None
        return self.files() if found is None else found

    def stamp(self, path: str) -> Stamp | None:
        try:
            status = os.stat(self._prefix + path)  # noqa: PTH116 (a Path would triple the cost)
        except (OSError, ValueError):
            return None
        return status.st_ino, status.st_size, status.st_ctime_ns

    def read(self, path: str) -> str | None:
        """None for what is missing, large, no text, or a link."""
        try:
            descriptor = os.open(self._prefix + path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        except (OSError, ValueError):
            return None
        try:
            is_plain = stat.S_ISREG((status := os.fstat(descriptor)).st_mode)
            fits = is_plain and status.st_size <= _LARGEST
            return _text(os.read(descriptor, _LARGEST)) if fits else None
        finally:
            os.close(descriptor)

    def read_at(self, commit: str | None, paths: list[str]) -> Iterator[tuple[str, str | None]]:
        """Each path with its text then. A merge may bring thousands, so git is asked for many."""
        for start in range(0, len(paths), _FILES_AT_ONCE):
            some = paths[start : start + _FILES_AT_ONCE]
            found = files_at(self._root, commit, some) if commit else {}
            for path in some:
                content = found.get(path)
                yield path, None if content is None or len(content) > _LARGEST else _text(content)

    def commit(self, ref: str) -> str | None:
        output = git(self._root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        return output.decode().strip() if output else None

    def fork_point(self, commit: str) -> str:
        """Where the head left it. What it has gained since is no change of this checkout's."""
        output = git(self._root, "merge-base", commit, "HEAD")
        return output.decode().strip() if output else commit

    def refs(self) -> list[str]:
        output = git(self._root, "for-each-ref", "--count=2000", "--format=%(refname:short)")
        return os.fsdecode(output or b"").split()

    def changed_since(self, commit: str) -> list[str] | None:
        """With the working copy's edits and its new files. None if git fails."""
        assert self.top
        edited = self._names("diff", "-z", "--name-only", "--no-renames", "--no-relative", commit)
        new = self._names("ls-files", "-z", "--others", "--exclude-standard", ":/")
        if edited is None or new is None:
            return None
        here = self._root.resolve()
        return sorted({*(os.path.relpath(self.top / each, here) for each in edited), *new})

    def _names(self, *arguments: str) -> list[str] | None:
        # git grep ends with 1 when it finds nothing.
        output = git(self._root, *arguments, fine=(0, 1) if arguments[0] == "grep" else (0,))
        names = None if output is None else filter(None, os.fsdecode(output).split("\0"))
        return None if names is None else [name for name in names if _is_ours(name)]

    def _walk(self) -> Iterator[str]:
        for folder, folders, names in os.walk(self._root):
            folders[:] = [each for each in folders if each[0] != "." and each not in _NEVER]
            start = os.path.relpath(folder, self._root)
            yield from (posixpath.normpath(posixpath.join(start, name)) for name in names)


def _is_ours(path: str) -> bool:
    return _NEVER.isdisjoint(parts := path.split("/")) and ".qamem" not in parts


def _text(content: bytes) -> str | None:
    text = decode(content)
    return None if "\0" in text[:8000] else text
