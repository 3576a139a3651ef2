"""What artefacts say of test attempts, and the runs that they add up to.

A `page` is a name from `domain.pages`, or None where the artefact does not prove it. A `locator`
is code as `domain.locators` prints it, and `selector` is the same locator for `page.locator()`.
"""

from collections.abc import Mapping
from typing import Literal

from qamem.domain.base import Dated, Value, digest
from qamem.domain.pages.tree import Element

Status = Literal["passed", "failed", "timedOut", "skipped", "interrupted"]
FailureClass = Literal["locator", "timeout", "assertion", "navigation", "execution"]
Cause = Literal[
    "missing", "ambiguous", "not_actionable", "wrong_value", "http_error", "page_error",
    "unreachable", "test_timeout", "wait_timeout", "thrown",
]  # fmt: skip
# `checkout` is no artefact: it is what the working copy could vouch for when a run was ingested.
# `agent` is no test: it is what an agent did in a browser of its own.
Source = Literal[
    "trace", "capture", "record", "blob", "json", "html", "junit", "error-context", "checkout",
    "agent",
]  # fmt: skip
TransitionKind = Literal["navigation", "pushState", "hash", "redirect", "popup"]
# In a before hook or a fixture, in an after hook, or in a locator handler.
Part = Literal["setup", "cleanup", "handler"]
# Path to content hash. None: the run used the file, and its content then is not known.
Scripts = Mapping[str, str | None]


class Case(Value, frozen=True):
    """A test. `project` is Playwright's, such as `chromium`; empty when unnamed or unknown."""

    spec: str
    title: str
    groups: tuple[str, ...] = ()
    project: str = ""

    @property
    def id(self) -> str:
        return "case_" + digest(self.spec, self.groups, self.title, self.project)


BROWSING = Case("", "An agent's browsing")


class StackFrame(Value, frozen=True):
    """A place in the user's own code."""

    file: str
    line: int
    function: str = ""


class LocatorScope(Value, frozen=True):
    """Where a locator's fact is kept, if not simply under its page. Never stored in Dolt."""

    page: str  # for a region that pages share, the first of them
    region: str = ""  # only where the page has the same locator in another region too
    language: str = ""
    shared: bool = False


class Step(Value, frozen=True):
    """One call of a test. A placeholder stands for any data in its locator or its check."""

    action: str  # JavaScript's name for it: goto, click, fill, expect, waitForTimeout
    ok: bool
    page: str | None = None
    locator: str | None = None
    selector: str | None = None
    # held: it resolved and the step succeeded. failed: it was itself why the step did not.
    # None: the step proves nothing of it, as with a check for absence or a wrong value.
    verdict: Literal["held", "failed"] | None = None
    matcher: str | None = None  # JavaScript's name for it: toHaveText
    negated: bool = False
    expected: str | None = None  # text as it is, a number in digits, a pattern as /source/flags
    target: str | None = None  # the page that a goto or waitForURL asked for
    timeout_ms: int | None = None
    file: str | None = None
    line: int | None = None
    element: Element | None = None
    low_confidence: bool = False
    scope: LocatorScope | None = None  # set by `Templates.run`
    # The user's frames, innermost first. Empty if the call is in the test's own body.
    stack: tuple[StackFrame, ...] = ()
    part: Part | None = None
    # What else the call was given, as far as that is no data: a named key, a click's modifiers and
    # button (`Shift+right`), a request's method and path, or the keys of a goto's query (`a&b`).
    argument: str | None = None
    agent_words: str | None = None  # what an agent called the element. For search, and no fact.


class Failure(Value, frozen=True):
    """One error of an attempt."""

    kind: FailureClass
    cause: Cause
    message: str
    locator: str | None = None  # the one in the failing call, even if it resolved
    page: str | None = None
    step: int | None = None  # an index into the same observation's steps
    http_status: int | None = None
    page_error: str | None = None
    view: str | None = None  # the key of the PageView at the failure
    scope: LocatorScope | None = None  # set by `Templates.run`

    @property
    def blames_locator(self) -> bool:
        return self.locator is not None and self.cause in ("missing", "ambiguous")


class FailedRequest(Value, frozen=True, order=True):
    method: str
    path: str  # named as a page is
    status: int  # 0: there was no answer


class Visit(Value, frozen=True):
    """A page that an attempt was on, with the keys of the states that it saw there, in order."""

    page: str
    views: tuple[str, ...] = ()


class Transition(Value, frozen=True):
    source: str
    target: str
    kind: TransitionKind = "navigation"
    via: str | None = None


class Uncommitted(Value, frozen=True):
    """Edits that a run had and its commit lacks."""

    checkout: str  # the working copy's name
    # Up to five of the files, each with the start of the hash that it has at the commit.
    files: Mapping[str, str | None]
    # For those that are no scripts: checksums of a few lines that the edit added, and removed.
    added: Mapping[str, tuple[int, ...]] = {}
    removed: Mapping[str, tuple[int, ...]] = {}


class Attempt(Dated, frozen=True, kw_only=True):
    """The fields that an observation and a run share. `at` is the start."""

    case: Case
    duration_ms: int = 0
    attempt: int | None = None
    status: Status | None = None  # None: nothing proves how it ended
    expected_to_fail: bool = False
    failure: Failure | None = None  # the first in time
    steps: tuple[Step, ...] = ()
    visits: tuple[Visit, ...] = ()
    transitions: tuple[Transition, ...] = ()
    scripts: Scripts = {}
    origin: str | None = None  # the run's own, which its pages' names leave out
    git_commit: str | None = None
    git_branch: str | None = None
    uncommitted: Uncommitted | None = None
    unreached: tuple[str, ...] = ()  # what was written after the failed step: see `unreached`
    viewport: str | None = None  # such as 390x800
    later_failures: tuple[Failure, ...] = ()  # of soft checks and clean-up, in order
    failed_requests: tuple[FailedRequest, ...] = ()  # sorted, each once; a pass has them too
    mocks: tuple[str, ...] = ()  # the patterns of the routes that the test answered itself
    # What the browser was given first: storage_state, cookies, init_script, http_credentials.
    preconditions: tuple[str, ...] = ()

    @property
    def failures(self) -> tuple[Failure, ...]:
        return (self.failure, *self.later_failures) if self.failure else ()


class Observation(Attempt, frozen=True, kw_only=True):
    """What one artefact says of one attempt."""

    source: Source
    # Where an artefact gives only an estimate of `at`: the span in which the attempt must lie.
    window: tuple[int, int] | None = None
    # A lossy name for the test, where that is all some artefact of it has: pytest's folder slug.
    alias: str | None = None
    partial: bool = False  # the artefact was cut short, so later steps may be missing


class Run(Attempt, frozen=True, kw_only=True):
    """One attempt of one test: its observations, joined. Derived, and never stored in Dolt."""

    observations: tuple[str, ...]  # keys; the first gives the run its id
    sources: tuple[Source, ...] = ()
    partial: bool = False

    @property
    def id(self) -> str:
        return run_id(self.observations[0])

    @property
    def is_browsing(self) -> bool:
        return "agent" in self.sources

    @property
    def passed(self) -> bool:
        return self.status == "passed" and not self.expected_to_fail

    @property
    def failed(self) -> bool:
        return self.status in ("failed", "timedOut")


def run_id(observation_key: str) -> str:
    """Each observation lends its run an id, so an id handed out early still resolves later."""
    return "run_" + observation_key[-12:]
