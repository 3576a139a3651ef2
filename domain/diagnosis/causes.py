"""Why a test failed. The step that timed out is often only the symptom.

The rules run in the order in which things go wrong: the page, its requests, the steps before the
failure, the screen, and last the failing step itself. The first that fits is the cause.
"""

from dataclasses import dataclass
from typing import Literal

from qamem.domain.diagnosis import comparison
from qamem.domain.diagnosis.incidents import Incident, StepPair, is_check
from qamem.domain.diagnosis.proof import expected_texts, quoted, shows_texts
from qamem.domain.learning.learnings import is_established
from qamem.domain.learning.projects import may_be_of_two_projects
from qamem.domain.matching.identity import label_of
from qamem.domain.pages.layout import Position
from qamem.domain.runs import FailedRequest, Run
from qamem.domain.timeline.failures import fingerprint

# `none`: nothing is failing. `unknown`: the evidence points at none of the three.
Blame = Literal["locator", "app", "flaky", "unknown", "none"]
# The first difference from the last pass. `step`: the failing step's own error.
Difference = Literal[
    "error_page", "request", "earlier_step", "page", "screen", "menu", "late", "text", "gone",
    "step",
]  # fmt: skip
_MOST_REQUESTS = 3


@dataclass(frozen=True)
class Finding:
    blame: Blame
    reason: str
    difference: Difference
    pair: StepPair  # the step at fault, or else the one that failed
    opener: Position | None = None  # of the menu into which the element may have moved

    @property
    def spares_locator(self) -> bool:
        """Whether the failing step's locator is innocent, though it found nothing."""
        return self.difference not in ("step", "gone", "text")

    @property
    def is_elsewhere(self) -> bool:
        """Whether the test never got to the screen on which its failing step belongs."""
        return self.difference in ("request", "page", "screen")


def cause_of(incident: Incident, next_pass: Run | None = None) -> Finding:
    """`next_pass` is a pass straight after the run, if there is one."""
    found = _first_difference(incident)
    run = incident.run
    if next_pass and (next_pass.attempt or 0) > (run.attempt or 0):
        reason = "it passed on a retry, with nothing changed"
    elif next_pass and found.difference != "error_page" and _is_same_test(incident, next_pass):
        reason = "it passed the next time, with the same scripts"
    else:
        return found
    if found.spares_locator:
        reason += f"; when it failed, {found.reason}"
    return Finding("flaky", reason, found.difference, found.pair)


def cause_without_error(run: Run, next_pass: Run | None) -> tuple[Blame, str]:
    """For a run that has no failure to look at."""
    if run.expected_to_fail and run.status == "passed":
        return "app", "it is marked as expected to fail, and it passed"
    if not run.failed:
        return "none", "the run did not fail"
    if next_pass and (next_pass.attempt or 0) > (run.attempt or 0):
        return "flaky", "it passed on a retry, with nothing changed"
    return "unknown", "no artefact says why it failed"


def cause_without_failure(*, missed: bool, probe_failed: bool) -> tuple[Blame, str]:
    """For a locator on which no test has failed since it held."""
    if missed:
        return "locator", "it matched nothing, in a test that went on without it"
    if probe_failed:
        return "locator", "no run has failed on it yet, but a live page would"
    return "none", "it held when last used"


def shared_cause(incident: Incident, found: Finding) -> tuple[object, ...]:
    """Equal for failures that one fix would mend. When in doubt, it differs."""
    failure, step = incident.failure, found.pair.step
    if found.difference == "request":
        requests = comparison.new_failed_requests(incident.run, incident.last_pass)
        return found.blame, requests[0]
    if found.difference in ("error_page", "page", "screen") or failure.page_error:
        error = failure.page_error or failure.http_status
        return found.blame, found.difference, failure.page, error or failure.view or found.reason
    if step.locator:
        element = found.pair.element
        # A header or a dialog is the same on every page that shows it.
        where = (element.regions, element.name) if element and element.regions else step.page
        how = None if found.blame == "locator" else (fingerprint(failure), step.expected)
        return found.blame, found.difference, step.locator, where, how
    if failure.cause in ("unreachable", "thrown", "page_error"):
        return found.blame, failure.page, fingerprint(failure)
    # "toBe did not hold" or a timeout says nothing of what two tests have in common.
    case = incident.run.case
    line = (step.file, step.line) if step.line else (case.spec, case.groups, case.title)
    return found.blame, line, fingerprint(failure)


def side_notes(incident: Incident, found: Finding) -> list[str]:
    """What else went wrong in the run, and is not taken for the cause."""
    run, failure = incident.run, incident.failure
    notes = []
    if failure.page_error and failure.page_error not in found.reason:
        notes.append(f"The page also threw an error: {failure.page_error}")
    requests = comparison.new_failed_requests(run, incident.last_pass)
    if incident.last_pass is None:
        requests = [each for each in run.failed_requests if not 0 < each.status < 500]
    if requests and found.difference not in ("request", "error_page"):
        notes.append(f"A request also failed: {_listed(requests)}.")
    if any(step.part == "cleanup" and not step.ok for step in run.steps if step != found.pair.step):
        notes.append("The test's clean-up then failed too.")
    return notes


def _first_difference(incident: Incident) -> Finding:
    failure, pair = incident.failure, incident.pair
    if _is_error_page(incident):
        status = f"HTTP {failure.http_status}" if failure.http_status else "an error"
        reason = f"{'the page' if failure.page else 'the server'} answered {status}"
        return Finding("app", reason, "error_page", pair)
    return (
        _failed_request(incident)
        or _earlier_step(incident)
        or _another_page(incident)
        or (failure.cause == "missing" and failure.locator and _missing_element(incident))
        or _own_error(incident)
    )


def _failed_request(incident: Incident) -> Finding | None:
    requests = comparison.new_failed_requests(incident.run, incident.last_pass)
    if not requests or incident.failure.cause == "unreachable" or _is_plain_rename(incident):
        return None
    reason = f"{_listed(requests)}, which did not happen in the last pass"
    return Finding("app", reason + _now_showing(incident.pair), "request", incident.pair)


def _earlier_step(incident: Incident) -> Finding | None:
    pair = comparison.step_that_found_another(incident)
    if pair is None or pair.element is None or pair.step.element is None:
        return None
    if _is_plain_rename(incident) and pair.step.element.role == pair.element.role == "link":
        return None  # another record's link led to the same screen
    failed = incident.failure.locator or "a later step"
    reason = (
        f"it found {label_of(pair.step.element)}, and not {label_of(pair.element)} as in the last "
        f"pass, so {failed} then failed"
    )
    return Finding("locator", reason, "earlier_step", pair)


def _another_page(incident: Incident) -> Finding | None:
    page, pair = incident.failure.page, incident.pair
    if expected := comparison.expected_pages(incident):
        reason = f"the test was on {page}, and not on {' or '.join(expected)} as before"
        return Finding("app", reason + _now_showing(pair), "page", pair)
    if comparison.was_sent_away(incident):
        asked = comparison.page_asked_for(incident)
        reason = f"the test {f'asked for {asked} and ' if asked else ''}was sent to {page}"
        return Finding("unknown", f"{reason}, where nothing held", "page", pair)
    return None


def _missing_element(incident: Incident) -> Finding | None:
    pair, page_error = incident.pair, incident.failure.page_error
    was = label_of(pair.element) if pair.element else "the element"
    if comparison.came_late(pair):
        reason = "the page held the element in the end, so it may have come too late"
        return Finding("unknown", reason, "late", pair)
    if overlay := comparison.closed_overlay(pair):
        reason = f"the {overlay} that held {was} is not open"
        return Finding("app", reason + _now_showing(pair), "screen", pair)
    if comparison.is_another_screen(pair):
        reason = "the page is another screen than in the last pass"
        return Finding("app", reason + _now_showing(pair), "screen", pair)
    if page_error and not comparison.is_still_shown(pair, by_words=False):
        reason = f"the page threw an error, and lacks the element: {page_error}"
        return Finding("app", reason, "screen" if pair.element else "step", pair)
    if stuck := comparison.disabled_lookalike(pair):
        renamed = f" and is now {label_of(stuck)}" if label_of(stuck) != was else ""
        return Finding("app", f"{was} is disabled{renamed}", "screen", pair)
    if opener := comparison.new_menu_opener(pair):
        reason = (
            f"{was} is gone, and may have moved into the menu of the new {label_of(opener.node)}"
        )
        return Finding("app", reason, "menu", pair, opener)
    texts = expected_texts(pair.step) if is_check(pair.step) else []
    if texts and not _may_be_misspelt(incident) and not shows_texts(pair.page_now, pair.step):
        reason = f"the check expects {quoted(texts)}, which the page does not show"
        return Finding("app", reason + _now_showing(pair), "text", pair)
    if comparison.is_gone(pair):
        return Finding("app", f"{was} is gone, and nothing took its place", "gone", pair)
    return None


def _own_error(incident: Incident) -> Finding:
    failure = incident.failure
    blame: Blame = "app"
    if failure.blames_locator:
        several = failure.cause == "ambiguous"
        blame, reason = "locator", f"it matches {'several elements' if several else 'nothing'}"
        if not several and failure.view is None:
            reason += ", on a page that no artefact shows"
    elif failure.page_error or failure.cause == "page_error":
        reason = f"the page threw an error: {failure.page_error or failure.message}"
    elif failure.cause == "wrong_value":
        found = "the locator found its element, and " if failure.locator else ""
        reason = f"{found}the value was not what the test expects"
    elif failure.cause == "not_actionable":
        reason = "the locator found its element, which never became ready"
    elif failure.cause == "unreachable":
        reason = "the page was not reached"
    elif failure.cause == "thrown":
        blame, reason = "unknown", "the test's own code threw an error"
    else:
        blame, reason = "unknown", "it ran out of time, and not while looking for an element"
    return Finding(blame, reason, "step", incident.pair)


def _is_error_page(incident: Incident) -> bool:
    """Some apps serve a working page with a 404, so a 4xx counts only if nothing held there."""
    failure = incident.failure
    worked = any((s.page, s.verdict) == (failure.page, "held") for s in incident.run.steps)
    status = failure.http_status or 0
    return failure.cause == "http_error" or status >= (500 if worked else 400)


def _is_plain_rename(incident: Incident) -> bool:
    """Whether the screen is as it was, with the element on it, and only the locator misses it."""
    pair = incident.pair
    return (
        incident.failure.cause == "missing"
        and comparison.is_still_shown(pair)
        and not comparison.is_another_screen(pair)
    )


def _may_be_misspelt(incident: Incident) -> bool:
    """A check that was edited since it passed may be what is wrong."""
    passed = incident.pair.passed
    return passed is not None and passed.locator != incident.pair.step.locator


def _is_same_test(incident: Incident, next_pass: Run) -> bool:
    """A file that only defines locators is not among the scripts, so the steps must agree too."""
    run = incident.run
    if incident.last_pass is None or may_be_of_two_projects(run, next_pass):
        return False
    used = {None, *(step.locator for step in next_pass.steps)}
    same_scripts = is_established(run.scripts) and run.scripts == next_pass.scripts
    return same_scripts and incident.failure.locator in used


def _now_showing(pair: StepPair) -> str:
    shown = comparison.newly_shown(pair)
    return f"; the page now shows {', '.join(shown)}" if shown else ""


def _listed(requests: list[FailedRequest]) -> str:
    said = [
        f"{each.method} {each.path} "
        + (f"answered {each.status}" if each.status else "got no answer")
        for each in requests[:_MOST_REQUESTS]
    ]
    more = len(requests) - len(said)
    return ", ".join(said) + (f" and {more} more failed" if more else "")
