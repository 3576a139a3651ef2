"""The files of a repository that are worth parsing.

Only the repository's own .gitignore files decide what is left out. Git is not asked, and a user's
global excludes play no part, so every machine sees the same files. No link is followed.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

from qamem.client.text import decode
from qamem.domain.base import digest
from qamem.domain.errors import InputError
from qamem.evidence.repo_scan.findings import Problem

_WANTED = re.compile(
    r"""(?!.*\.(?:min|bundle|d)\.[cm]?[jt]s$) .+\.(?:py|[cm]?[jt]s|[jt]sx|vue|svelte|astro|mdx)
    | package\.json | (?i: readme(?:\.(?:md|markdown|rst|txt))? )""",
    re.VERBOSE,
)
_NEVER = {"node_modules", "__pycache__", "site-packages", "bower_components"}
# What marks a folder as an environment, or as a checkout of its own.
_FOREIGN = {"pyvenv.cfg", "conda-meta", ".git"}
_SIZE_LIMIT = 1_000_000

_Rules = tuple[tuple[str, GitIgnoreSpec], ...]


class Files:
    def __init__(self, root: Path, only: tuple[str, bytes] | None = None) -> None:
        """`only` is one file with the content to take for it. Then the rest are those above it."""
        self.root = root
        self._only = only
        self.unlisted: list[Problem] = []
        self.stamps = dict(sorted(self._walk())) | ({only[0]: (0, 0, 0)} if only else {})

    def __contains__(self, path: str) -> bool:
        return path in self.stamps

    def __iter__(self) -> Iterator[str]:
        return iter(self.stamps)

    @property
    def fingerprint(self) -> str:
        return digest(self.stamps, length=32)

    def read(self, path: str) -> bytes:
        if self._only and path == self._only[0]:
            return self._only[1]
        try:
            return _content(self.root / path)
        except OSError as error:
            raise InputError(f"cannot be read: {error.strerror}") from None

    def _walk(self) -> Iterator[tuple[str, tuple[int, int, int]]]:
        pending: list[tuple[str, _Rules]] = [("", ())]
        while pending:
            folder, rules = pending.pop()
            try:
                entries = {entry.name: entry for entry in os.scandir(self.root / folder)}
            except OSError as error:
                self.unlisted.append(Problem(folder, f"cannot be listed: {error.strerror}"))
                continue
            if folder and not _FOREIGN.isdisjoint(entries):
                continue
            if (ignore := entries.get(".gitignore")) and ignore.is_file(follow_symlinks=False):
                rules = ((folder, _ignore_file(Path(ignore.path))), *rules)
            for name, entry in entries.items():
                path = folder + name
                if name.startswith(".") or name in _NEVER or not name.isprintable():
                    continue
                if entry.is_dir(follow_symlinks=False):
                    is_wanted = not self._only or self._only[0].startswith(f"{path}/")
                    if is_wanted and not _is_ignored(f"{path}/", rules):
                        pending.append((f"{path}/", rules))
                elif _is_source(entry) and not _is_ignored(path, rules):
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        yield path, (status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def fingerprint(root: Path) -> str:
    """A value that changes whenever a scan's result might. It reads no source."""
    return Files(root).fingerprint


def _is_source(entry: os.DirEntry[str]) -> bool:
    return bool(_WANTED.fullmatch(entry.name)) and entry.is_file(follow_symlinks=False)


def _content(path: Path) -> bytes:
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        content = file.read(_SIZE_LIMIT + 1)
    if len(content) > _SIZE_LIMIT:
        raise InputError("is larger than 1 MB. If it is generated, name it in .gitignore")
    return content


def _ignore_file(path: Path) -> GitIgnoreSpec:
    lines = []
    with suppress(OSError, InputError):
        for line in decode(_content(path)).splitlines():
            # Git passes over a line that it cannot read.
            with suppress(ValueError, re.error):
                GitIgnoreSpec.from_lines([line])
                lines.append(line)
    return GitIgnoreSpec.from_lines(lines)


def _is_ignored(path: str, rules: _Rules) -> bool:
    """The nearest .gitignore that speaks of a path decides."""
    verdicts = (spec.check_file(path.removeprefix(folder)).include for folder, spec in rules)
    return next((verdict for verdict in verdicts if verdict is not None), False)
