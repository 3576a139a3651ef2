"""What Playwright's JSON, blob and HTML reports share: one model of results, in three spellings."""

import posixpath
import re
from collections.abc import Mapping, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from qamem.domain.runs import Case, Observation, Status
from qamem.domain.timeline.failures import classify, distinct_errors
from qamem.evidence.files import limits
from qamem.evidence.files.paths import normal
from qamem.evidence.readers.draft import Draft

Name = Annotated[str, Meta(max_length=limits.NAME_CHARS)]
Retry = Annotated[int, Meta(ge=0, le=limits.ATTEMPTS)]

_FRAME = re.compile(r"^ +at (?:[^(\n]*\()?((?:file:|[/\\]|[A-Za-z]:[/\\]).*?):\d+:\d+\)?$", re.M)


class Error(Struct):
    message: str | None = None
    stack: str | None = None
    value: str | None = None  # what was thrown, if it was no Error

    @property
    def text(self) -> str:
        return self.message or self.stack or self.value or ""

    @property
    def with_stack(self) -> str:
        frames = (found[0] for found in _FRAME.finditer(self.stack or ""))
        return "\n".join((self.text, *frames))


class Attachment(Struct):
    path: str | None = None


class Config(Struct, rename="camel"):
    root_dir: Name = ""  # the folder that test files are named from
    config_file: Name | None = None
    metadata: dict[str, object] | None = None

    def path(self, file: str) -> str:
        return normal(posixpath.join(normal(self.root_dir), normal(file)))

    @property
    def root(self) -> str | None:
        tests = normal(self.root_dir)
        if not tests.startswith("/"):
            return None
        if not self.config_file:
            return tests
        return posixpath.commonpath([tests, posixpath.dirname(self.path(self.config_file))])

    def git(self) -> tuple[str | None, str | None]:
        """The commit and branch that `captureGitInfo`, or a CI service, put in the report."""
        metadata = self.metadata or {}
        commit = _field(metadata, "gitCommit", "hash") or _field(metadata, "ci", "commitHash")
        branch = _field(metadata, "ci", "branch") or _field(metadata, "gitCommit", "branch")
        is_hash = re.fullmatch("[0-9a-f]{7,64}", commit or "")
        return commit if is_hash else None, None if branch == "HEAD" else branch


def _field(metadata: Mapping[str, object], section: str, name: str) -> str | None:
    fields = metadata.get(section)
    value = fields.get(name) if isinstance(fields, dict) else None
    return value[: limits.NAME_CHARS] if isinstance(value, str) else None


def attempt_of(
    case: Case,
    config: Config,
    draft: Draft,
    *,
    at: int,
    duration_ms: float,
    retry: int,
    status: Status,
    expected_status: str,
    errors: Sequence[Error],
) -> Observation:
    """`case.spec` is named from the test folder down, as the report has it."""
    texts = [text for error in errors for text in (error.text, error.stack) if text]
    for text in texts:
        draft.secrets.text(text)
    failed = status in ("failed", "timedOut")
    files = [config.path(case.spec), *(file for text in texts for file in _FRAME.findall(text))]
    commit, branch = config.git()
    distinct = distinct_errors(error.with_stack for error in errors) or [""]
    failures = [classify(each) for each in distinct]
    observation = Observation(
        source="json",
        case=case,
        at=at,
        # An attempt that never ended is given a duration of -1.
        duration_ms=limits.checked_duration(0 if duration_ms == -1 else duration_ms),
        attempt=retry,
        status=status,
        expected_to_fail=expected_status == "failed",
        failure=failures[0] if failed else None,
        later_failures=tuple(failures[1:]) if failed else (),
        scripts=dict.fromkeys(files),
        git_commit=commit,
        git_branch=branch,
    )
    return draft.with_errors(observation, distinct if failed else ())
