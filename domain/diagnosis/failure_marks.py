"""What a failed run counts against: a locator, a check, or neither."""

from msgspec.structs import replace

from qamem.domain.diagnosis.wrong_page import is_on_wrong_page
from qamem.domain.learning.extraction import Sighting, assertion_in, label_of
from qamem.domain.learning.facts import FailureFact, LocatorFact
from qamem.domain.locators import from_stored
from qamem.domain.runs import Failure, Run
from qamem.domain.timeline.failures import fingerprint, is_unexplained


def failure_sightings(run: Run, last_pass: Run | None) -> list[Sighting]:
    """What a run's failure proves. `last_pass` is the test's last pass with steps before it."""
    failure = failure_of(run, last_pass)
    if failure is None:
        return []
    pattern = FailureFact(
        page=failure.page,
        locator=failure.locator,
        fingerprint=fingerprint(failure),
        kind=failure.kind,
        cause=failure.cause,
        message=failure.message,
        title=run.case.title,
        label=label_of(
            failure.page, failure.locator, run.steps + (last_pass.steps if last_pass else ())
        ),
    )
    found = [Sighting(pattern, "support", run)]
    if is_on_wrong_page(run, failure, last_pass):
        return found
    step = run.steps[failure.step] if failure.step is not None and run.steps else None
    if failure.locator and (failure.blames_locator or is_unexplained(failure)):
        selector = step.selector if step else _selector_of(failure.locator)
        blamed = LocatorFact(page=failure.page, locator=failure.locator, selector=selector)
        found.append(Sighting(blamed, "failed" if failure.blames_locator else "missed", run))
    elif step and failure.cause == "wrong_value" and (check := assertion_in(step)):
        found.append(Sighting(check, "failed", run))
    return found


def failure_of(run: Run, last_pass: Run | None) -> Failure | None:
    """A failed run's failure. A report names no page, but the test's last pass may settle it."""
    failure = run.failure
    if failure is None or not run.failed:
        return None
    if failure.page is None and failure.locator and last_pass:
        pages = {step.page for step in last_pass.steps if step.locator == failure.locator}
        if len(pages) == 1:
            return replace(failure, page=pages.pop())
    return failure


def _selector_of(code: str) -> str | None:
    locator = from_stored(code)
    return locator.selector if locator else None
