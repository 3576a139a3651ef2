"""Steps that work, but not reliably. Repaired ones are known from `repairs`."""

from collections.abc import Sequence

from qamem.domain.diagnosis.incidents import failure_of
from qamem.domain.diagnosis.repairs import before_this_invocation
from qamem.domain.learning.extraction import Sighting, distinct
from qamem.domain.learning.facts import FragileFact, Fragility
from qamem.domain.learning.learnings import is_established
from qamem.domain.learning.projects import may_be_of_two_projects
from qamem.domain.runs import Run, Step


def fragile_sightings(run: Run, failures: Sequence[Run], last_pass: Run | None) -> list[Sighting]:
    """`failures` are the test's failed runs since it last passed, oldest first."""
    found = [fact for step in run.steps if (fact := _in_step(run, step))]
    earlier = len(before_this_invocation(run, failures))
    for index, failed in enumerate(failures):
        failure = None if failed.expected_to_fail else failure_of(failed, last_pass)
        reason = _after_failure(run, failed, retry=index >= earlier)
        if failure and reason:
            step = failure.locator or f"{failure.kind} failure in {run.case.title}"
            found.append(
                FragileFact(page=failure.page, locator=failure.locator, step=step, reason=reason)
            )
    return distinct([Sighting(fact, "support", run) for fact in found])


def _in_step(run: Run, step: Step) -> FragileFact | None:
    covered_for = run.passed and step.verdict == "failed"
    if not (step.low_confidence or covered_for):
        return None
    return FragileFact(
        page=step.page,
        locator=step.locator,
        step=step.locator or step.action,
        reason="fallback" if covered_for else "low_confidence",
    )


def _after_failure(run: Run, failed: Run, retry: bool) -> Fragility | None:
    if retry:
        return "flaky" if run.passed else "retried"
    if not (run.passed and is_established(run.scripts) and run.scripts == failed.scripts):
        return None
    if may_be_of_two_projects(failed, run):
        return None
    # The same scripts may still have taken a new locator from a file that is in no stack.
    locator = failed.failure.locator if failed.failure else None
    unchanged = not run.steps or any(step.locator == locator for step in run.steps)
    return "intermittent" if unchanged else None
