"""Response types for `memory_suggest_repair` and `explain`."""

from typing import Literal

from qamem.daemon.queries.rows import MarkedRun, RunRef, Test
from qamem.daemon.registry import Result
from qamem.domain.diagnosis.causes import Blame, Difference


class Fix(Result):
    id: str
    locator: str | None
    change: str  # the step as it was changed to
    evidence: tuple[str, ...]


class FailedFix(Fix):
    reason: Literal["the test still failed", "it has broken since"]


class Candidate(Result):
    locator: str
    score: float
    why: str
    live: str | None  # what `qamem verify` last made of it
    element: str  # what it finds, such as `button "Save"`
    sign: str | None  # what shows that this is the same element. With none, it is never written.


class Edit(Result):
    """Where a locator is defined. `old` starts at `offset`, in characters after any BOM.

    There is no `new` when there is nothing to suggest, or when the change needs a person.
    """

    file: str
    line: int
    offset: int
    old: str
    new: str | None
    reason: str | None = None  # why it is left as it is, though there is a suggestion


class LaterFailure(Result):
    """Another failure of the same run, which went on after a soft check."""

    cause: Blame
    reason: str
    locator: str | None
    page_url: str | None
    suggestion: str | None
    edit: list[Edit]


class Diagnosis(Result, kw_only=True):
    cause: Blame
    reason: str
    difference: Difference | None = None  # where the run first parts from the last pass
    locator: str | None
    page_url: str | None
    error: str | None = None
    detail: str | None = None  # the whole error, while this machine keeps it
    failed_at: str | None = None  # file and line
    console: list[str] = []
    failures: list[RunRef] = []
    last_pass: RunRef | None = None
    last_held: MarkedRun | None = None
    matched: str | None = None
    page_changes: list[str] = []
    verified: list[Fix] = []
    candidates: list[Candidate] = []
    already_failed: list[FailedFix] = []
    used_by: list[Test] = []
    suggestion: str | None = None  # the locator that `edit` would write
    edit: list[Edit] = []
    advice: str = ""
    warnings: list[str] = []
    later_failures: list[LaterFailure] = []
