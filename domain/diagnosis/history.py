"""The marks that a run leaves on facts, once it is read against its test's earlier runs."""

from collections.abc import Iterator, Sequence

from qamem.domain.diagnosis.causes import cause_of
from qamem.domain.diagnosis.fragility import fragile_sightings
from qamem.domain.diagnosis.incidents import Incident, Trees, incidents_in
from qamem.domain.diagnosis.repairs import failure_at, locator_fact, repair_sightings
from qamem.domain.learning.extraction import Sighting, assertion_in, distinct, label_of, page_of
from qamem.domain.learning.facts import FailureFact
from qamem.domain.runs import Run
from qamem.domain.timeline.failures import fingerprint, is_unexplained


def history_sightings(
    run: Run, failures: Sequence[Run], last_pass: Run | None, trees: Trees
) -> list[Sighting]:
    """`failures` are the test's failed runs since it last passed, oldest first."""
    found = [each for one in incidents_in(run, last_pass, trees) for each in _of_failure(one)]
    found += repair_sightings(run, failures, last_pass, trees)
    return distinct(found + fragile_sightings(run, failures, last_pass))


def _of_failure(incident: Incident) -> Iterator[Sighting]:
    """A failure counts against what caused it: a locator, a check, or neither."""
    run, failure = incident.run, incident.failure
    yield Sighting(_failure_fact(incident), "support", run)
    finding = cause_of(incident)
    pair = finding.pair
    check = assertion_in(pair.step) if pair.index is not None else None
    if finding.difference == "earlier_step":
        yield Sighting(locator_fact(failure_at(pair.step, failure), pair.step), "failed", run)
    elif finding.spares_locator:
        return
    elif failure.locator and (failure.blames_locator or is_unexplained(failure)):
        # Text that the app has stopped showing puts a check's locator in doubt, and no more.
        is_cause = failure.blames_locator and not (finding.difference == "text" and pair.passed)
        yield Sighting(locator_fact(failure, pair.step), "failed" if is_cause else "missed", run)
    elif check and failure.cause == "wrong_value":
        yield Sighting(check, "failed", run)


def _failure_fact(incident: Incident) -> FailureFact:
    run, failure, last_pass = incident.run, incident.failure, incident.last_pass
    steps = run.steps + (last_pass.steps if last_pass else ())
    return FailureFact(
        page=page_of(failure),
        scope=failure.scope,
        locator=failure.locator,
        fingerprint=fingerprint(failure),
        kind=failure.kind,
        cause=failure.cause,
        message=failure.message,
        title=run.case.title,
        label=label_of(failure.page, failure.locator, steps),
    )
