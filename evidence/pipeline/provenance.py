"""What the working copy can vouch for about a run.

An artefact must read the same everywhere, so what only this checkout knows is kept beside it, in an
observation of its own: the run's provenance. It says nothing that it would have to guess.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qamem.client.git import git
from qamem.client.text import decode
from qamem.domain.base import script_hash
from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Observation, Run, Scripts
from qamem.domain.scripts.definers import Suite
from qamem.domain.scripts.unreached import failed_step, unreached_after
from qamem.domain.timeline.joining import is_undated
from qamem.evidence.files import limits
from qamem.evidence.pipeline.git_state import GitState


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
        self._git = GitState(root)

    def provenance(
        self, run: Run, anchor: Observation, here: bool, began: int
    ) -> Observation | None:
        """`anchor` is one of the run's observations, and `began` when its scripts were loaded."""
        if is_undated(anchor):
            return None

        def proven(path: str) -> str | None:
            content = self.unchanged_since(path, began) if here or is_record else None
            # A run here may have had edits that its commit lacks.
            if run.git_commit and not here and not content:
                return self._git.script_at(run.git_commit, path)
            return content

        is_record = "record" in run.sources
        unknown = (path for path, content in run.scripts.items() if content is None)
        vouched: dict[str, str | None] = {path: now for path in unknown if (now := proven(path))}
        scripts = {**run.scripts, **vouched}
        matches = all(content and self.hash(path) == content for path, content in scripts.items())
        if matches and not is_record:
            vouched |= self._definers(run, proven)
        revision = self._revision(run, scripts, began, here=here, matches=matches)
        step = failed_step(run) if matches and not run.unreached else None
        unreached = unreached_after(step, self.text(step.file or "") or "") if step else ()
        if not (vouched or revision.commit or revision.uncommitted or unreached):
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
            git_commit=revision.commit,
            git_branch=revision.branch,
            uncommitted=revision.uncommitted,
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

    def _revision(
        self, run: Run, scripts: Scripts, began: int, *, here: bool, matches: bool
    ) -> Revision:
        """What its artefacts do not say of the code that it tested."""
        found = self._git.revision_at(began, scripts) if here else None
        if run.git_commit:
            agrees = found and str(found.commit).startswith(run.git_commit)
            return replace(found, commit=None) if found and agrees else Revision()
        return found or (self._git.head_with(scripts) if matches else None) or Revision()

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

    def git(self, *arguments: str) -> bytes | None:
        return git(self._root, *arguments)
