"""Whose fault a failure is. An element is often missing for reasons that no new locator mends."""

from typing import Literal, NamedTuple

from qamem.domain.diagnosis.wrong_page import is_on_wrong_page
from qamem.domain.learning.learnings import is_established
from qamem.domain.learning.projects import may_be_of_two_projects
from qamem.domain.runs import Failure, Run

# `none`: nothing is failing. `unknown`: the evidence points at none of the three.
Blame = Literal["locator", "app", "flaky", "unknown", "none"]


class Finding(NamedTuple):
    blame: Blame
    reason: str


def blame_for(run: Run, failure: Failure, last_pass: Run | None, next_pass: Run | None) -> Finding:
    """`next_pass` is a pass straight after the run."""
    if next_pass and (next_pass.attempt or 0) > (run.attempt or 0):
        return Finding("flaky", "it passed on a retry, with nothing changed")
    if _is_error_page(run, failure):
        status = f"HTTP {failure.http_status}" if failure.http_status else "an error"
        return Finding("app", f"{'the page' if failure.page else 'the server'} answered {status}")
    if last_pass and next_pass and _is_same_test(run, failure, next_pass):
        return Finding("flaky", "it passed the next time, with the same scripts")
    if failure.blames_locator:
        return _blame_for_element(run, failure, last_pass)
    if failure.page_error or failure.cause == "page_error":
        return Finding("app", f"the page threw an error: {failure.page_error or failure.message}")
    match failure.cause:
        case "wrong_value":
            found = "the locator found its element, and " if failure.locator else ""
            return Finding("app", f"{found}the value was not what the test expects")
        case "not_actionable":
            return Finding("app", "the locator found its element, which never became ready")
        case "unreachable":
            return Finding("app", "the page was not reached")
        case "thrown":
            return Finding("unknown", "the test's own code threw an error")
    return Finding("unknown", "it ran out of time, and not while looking for an element")


def _is_error_page(run: Run, failure: Failure) -> bool:
    """Some apps serve a working page with a 404, so a 4xx counts only if nothing held there."""
    worked = any((step.page, step.verdict) == (failure.page, "held") for step in run.steps)
    status = failure.http_status or 0
    return failure.cause == "http_error" or status >= (500 if worked else 400)


def _is_same_test(run: Run, failure: Failure, next_pass: Run) -> bool:
    """A file that only defines locators is not among the scripts, so the steps must agree too."""
    if may_be_of_two_projects(run, next_pass):
        return False
    used = {None, *(step.locator for step in next_pass.steps)}
    return (
        is_established(run.scripts) and run.scripts == next_pass.scripts and failure.locator in used
    )


def _blame_for_element(run: Run, failure: Failure, last_pass: Run | None) -> Finding:
    steps = last_pass.steps if last_pass else ()
    pages = {step.page for step in steps if step.locator == failure.locator and step.page}
    if failure.page and pages and failure.page not in pages:
        expected = " or ".join(sorted(pages))
        return Finding("app", f"the test was on {failure.page}, and not on {expected} as before")
    if is_on_wrong_page(run, failure, last_pass):
        return Finding("unknown", f"the test was sent to {failure.page}, where nothing held")
    if failure.cause == "ambiguous":
        return Finding("locator", "it matches several elements")
    return Finding("locator", "it matches nothing")
