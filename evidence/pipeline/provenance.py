"""What the working copy can vouch for about a run.

An artefact must read the same everywhere, so what only this checkout knows is kept beside it, in an
observation of its own. A witness says nothing that it would have to guess.
"""

import os
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from qamem.client.text import decode
from qamem.domain.base import script_hash
from qamem.domain.runs import Observation, Run, Scripts
from qamem.domain.scripts.definers import Suite
from qamem.domain.scripts.unreached import failed_step, unreached_after
from qamem.domain.timeline.joining import is_undated
from qamem.evidence.files import limits

_GIT_SECONDS = 10


class _File(NamedTuple):
    hash: str
    written: int
    text: str


class WorkingCopy:
    """The checkout as it is now. Each file and each answer of git's is read once."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: dict[str, _File | None] = {}
        self._suites: dict[tuple[str, ...], Suite] = {}
        self._committed: dict[str, str | None] = {}

    def witness(self, run: Run, anchor: Observation, here: bool, began: int) -> Observation | None:
        """`anchor` is one of the run's observations, and `began` when its scripts were loaded."""
        if is_undated(anchor):
            return None

        def proven(path: str) -> str | None:
            content = self.unchanged_since(path, began) if here or is_record else None
            # A run here may have had edits that its commit lacks.
            if run.git_commit and not here and not content:
                return self._at_commit(path, run.git_commit)
            return content

        is_record = "record" in run.sources
        unknown = (path for path, content in run.scripts.items() if content is None)
        vouched: dict[str, str | None] = {path: now for path in unknown if (now := proven(path))}
        scripts = {**run.scripts, **vouched}
        matches = all(content and self.hash(path) == content for path, content in scripts.items())
        if matches and not is_record:
            vouched |= self._definers(run, proven)
        at_head = not run.git_commit and (
            (here and self._is_head_older(began)) or (matches and self._is_at_head(scripts))
        )
        commit, _, branch = self._head if at_head and self._head else (None, None, None)
        step = failed_step(run) if matches and not run.unreached else None
        unreached = unreached_after(step, self.text(step.file or "") or "") if step else ()
        if not (vouched or commit or unreached):
            return None
        return Observation(
            source="checkout",
            case=anchor.case,
            at=anchor.at,
            duration_ms=anchor.duration_ms,
            attempt=anchor.attempt,
            window=anchor.window,
            alias=anchor.alias,
            scripts=vouched,
            git_commit=commit,
            git_branch=branch,
            unreached=unreached,
        )

    def _definers(self, run: Run, proven: Callable[[str], str | None]) -> Scripts:
        """A file that still defines the run's locators is as good as the one that ran."""
        scripts = tuple(run.scripts)
        if scripts not in self._suites:
            self._suites[scripts] = Suite(self.text, scripts)
        found = [self._suites[scripts].definers(step) for step in run.steps]
        sure = {path: proven(path) or self.hash(path) for each in found for path in each.sure}
        return sure | {path: proven(path) for each in found for path in each.doubtful}

    def _is_head_older(self, began: int) -> bool:
        return self._head is not None and self._head[1] <= began

    def _is_at_head(self, scripts: Scripts) -> bool:
        if self._head is None or not scripts:
            return False
        commit = self._head[0]
        return all(self._at_commit(path, commit) == then for path, then in scripts.items())

    def unchanged_since(self, path: str, began: int) -> str | None:
        file = self._file(path)
        return file.hash if file and file.written <= began else None

    def hash(self, path: str) -> str | None:
        return file.hash if (file := self._file(path)) else None

    def text(self, path: str) -> str | None:
        return file.text if (file := self._file(path)) else None

    def _file(self, path: str) -> _File | None:
        if path not in self._files:
            self._files[path] = None
            file = self._root / path
            inside = not path.startswith(("/", "../"))
            with suppress(OSError, ValueError):
                if inside and file.is_file() and file.stat().st_size <= limits.LINE_BYTES:
                    content = file.read_bytes()
                    written = file.stat().st_mtime_ns // 1_000_000
                    text = decode(content)
                    self._files[path] = _File(script_hash(content), written, text)
        return self._files[path]

    def _at_commit(self, path: str, commit: str) -> str | None:
        name = f"{commit}:./{path}"
        if name not in self._committed:
            content = self.git("cat-file", "blob", "--end-of-options", name)
            self._committed[name] = None if content is None else script_hash(content)
        return self._committed[name]

    @cached_property
    def _head(self) -> tuple[str, int, str | None] | None:
        """The commit, its time and the branch."""
        described = self.git("log", "-1", "--no-show-signature", "--format=%H %ct")
        if not described:
            return None
        commit, seconds = described.decode().split()
        branch = self.git("symbolic-ref", "--quiet", "--short", "HEAD") or b""
        return commit, int(seconds) * 1000, branch.decode(errors="replace").strip() or None

    def git(self, *arguments: str) -> bytes | None:
        # A daemon started from a git hook inherits variables that name some other repository.
        inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
        try:
            done = subprocess.run(
                ["git", "-C", str(self._root), *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_GIT_SECONDS,
                env=inherited | {"GIT_NO_LAZY_FETCH": "1"},
            )
        except (OSError, subprocess.TimeoutExpired):
            return None
        return done.stdout if done.returncode == 0 else None
