"""One run from the observations of one attempt: each field from the source that knows it best.

A runner's report knows the name, the time and the outcome. A trace knows what happened on the way.
"""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from qamem.domain.privacy.placeholders import parameters_in
from qamem.domain.runs import Failure, Observation, Run, Scripts, Source, Status, Step
from qamem.domain.timeline.failures import fingerprint
from qamem.domain.timeline.identity import has_lossy_name

_BY_AUTHORITY: tuple[Source, ...] = (
    "json", "blob", "capture", "record", "html", "trace", "junit", "error-context", "checkout",
    "agent",
)  # fmt: skip
_BY_DETAIL: tuple[Source, ...] = (
    "trace", "capture", "record", "blob", "json", "html", "error-context", "junit", "checkout",
    "agent",
)  # fmt: skip

T = TypeVar("T")


def combine(observations: Iterable[Observation]) -> Run:
    reports = sorted(observations, key=_authority)
    keys = tuple(each.key for each in reports)
    case = min(reports, key=_naming).case
    project = case.project or _first(each.case.project or None for each in reports) or ""
    reports = [_moved_to(each, case.spec) for each in reports]
    accounts = sorted(reports, key=_detail)
    told, timed = accounts[0], reports[0]
    status = _status(reports)
    committed = next((each for each in reports if each.git_commit), timed)
    failures = () if status in ("passed", "skipped") else _failures(accounts)
    return Run(
        observations=keys,
        sources=tuple(dict.fromkeys(each.source for each in reports)),
        case=replace(case, project=project),
        at=timed.at,
        duration_ms=timed.duration_ms,
        attempt=_first(each.attempt for each in reports),
        status=status,
        expected_to_fail=any(each.expected_to_fail for each in reports),
        failure=failures[0] if failures else None,
        later_failures=failures[1:],
        steps=told.steps,
        visits=_first(each.visits or None for each in accounts) or (),
        transitions=_first(each.transitions or None for each in accounts) or (),
        origin=_first(each.origin for each in accounts),
        scripts=_scripts(accounts, case.spec),
        git_commit=committed.git_commit,
        git_branch=committed.git_branch or _first(each.git_branch for each in reports),
        uncommitted=_first(each.uncommitted for each in reports),
        unreached=_first(each.unreached or None for each in accounts) or (),
        viewport=_first(each.viewport for each in accounts),
        failed_requests=tuple(sorted({one for each in accounts for one in each.failed_requests})),
        mocks=_first(each.mocks or None for each in accounts) or (),
        preconditions=tuple(dict.fromkeys(one for each in accounts for one in each.preconditions)),
        partial=told.partial,
    )


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value is not None), None)


def _authority(each: Observation) -> tuple[int, bool, int, str]:
    return _BY_AUTHORITY.index(each.source), each.partial, -len(each.case.spec), each.key


def _naming(each: Observation) -> tuple[bool, bool, bool]:
    """Playwright's JUnit and HTML name a spec only from the test folder down, so they come late."""
    return each.source == "checkout", has_lossy_name(each), each.source in ("junit", "html")


def _detail(each: Observation) -> tuple[bool, bool, bool, int, int, int]:
    """An artefact that is read again after its scripts were edited takes more of them for data."""
    placed = any(step.page for step in each.steps)
    lost = sum(bool(parameters_in(step.locator, step.expected)) for step in each.steps)
    source = _BY_DETAIL.index(each.source)
    is_wanting = each.partial or each.source == "checkout"
    return not each.steps, not placed, is_wanting, source, -len(each.steps), lost


def _status(reports: Sequence[Observation]) -> Status | None:
    """A trace only infers how the test ended. Whatever a runner wrote down comes before it."""
    stated = _first(each.status for each in reports if each.source != "trace")
    return stated or _first(each.status for each in reports)


def _moved_to(observation: Observation, spec: str) -> Observation:
    """Re-root an observation whose reader placed the same suite in another folder."""
    theirs = observation.case.spec
    if spec.endswith("/" + theirs):
        old, new = "", spec.removesuffix(theirs)
    elif theirs.endswith("/" + spec):
        old, new = theirs.removesuffix(spec), ""
    else:
        return observation

    def moved(path: str) -> str:
        return new + path.removeprefix(old)

    def moved_step(step: Step) -> Step:
        stack = tuple(replace(frame, file=moved(frame.file)) for frame in step.stack)
        return replace(step, file=step.file and moved(step.file), stack=stack)

    steps = map(moved_step, observation.steps)
    scripts = {moved(path): content for path, content in observation.scripts.items()}
    return replace(observation, steps=tuple(steps), scripts=scripts)


def _scripts(accounts: Sequence[Observation], spec: str) -> Scripts:
    """The files in the steps' stacks, or for want of steps those in an error's stack.

    Its provenance adds the files that define the steps' locators.
    """
    stepped = any(each.steps for each in accounts)
    used = [each for each in accounts if each.steps or not stepped or each.source == "checkout"]
    paths = {spec}.union(*(each.scripts for each in used)) - {""}  # browsing has no spec
    ranked = sorted(accounts, key=lambda each: _BY_DETAIL.index(each.source))
    return {path: _first(each.scripts.get(path) for each in ranked) for path in sorted(paths)}


def _failures(accounts: Sequence[Observation]) -> tuple[Failure, ...]:
    """The first failure, then the later ones, each pointing into the first account's steps."""
    failures = [(each, each.failure) for each in accounts if each.failure]
    if not failures:
        return ()
    # An artefact that does not know how the test ended may hold an error that the test caught.
    sure = _first(failure for each, failure in failures if each.status and not has_lossy_name(each))
    if sure:
        failures = [pair for pair in failures if fingerprint(pair[1]) == fingerprint(sure)]
    steps = accounts[0].steps

    def placed(failure: Failure, teller: Observation) -> Failure:
        step = failure.step if teller is accounts[0] else _failing_step(failure, steps)
        step_page = steps[step].page if step is not None else None
        return replace(failure, step=step, page=failure.page or step_page)

    teller, failure = failures[0]
    page = _first(each.page for _, each in failures)
    view = _first(each.view for _, each in failures)
    fullest = max((each for each, _ in failures), key=lambda each: len(each.later_failures))
    return (
        placed(replace(failure, page=page, view=view), teller),
        *(placed(later, fullest) for later in fullest.later_failures),
    )


def _failing_step(failure: Failure, steps: Sequence[Step]) -> int | None:
    failed = [index for index, step in enumerate(steps) if not step.ok]
    if failure.locator is None:
        return None
    return _first(index for index in reversed(failed) if steps[index].locator == failure.locator)
