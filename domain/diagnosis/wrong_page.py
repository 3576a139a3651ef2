"""Failures on a page that the test never meant to be on, as when its session has expired.

The locator did match nothing there, but it was not the cause.
"""

import re

from qamem.domain.runs import Failure, Run

_SIGN_IN = re.compile(r"(?<![a-z])(?:(?:log|sign)[-_]?[io]n|o?auth|sso)(?![a-z])", re.I)


def is_on_wrong_page(run: Run, failure: Failure, last_pass: Run | None) -> bool:
    """`last_pass`, the test's last pass, shows where it should have been."""
    page = failure.page
    if page is None or not failure.blames_locator:
        return False
    passed = last_pass.steps if last_pass else ()
    if usual := {step.page for step in passed if step.locator == failure.locator and step.page}:
        return page not in usual
    steps = (*passed, *run.steps)
    if any(step.target == page or (step.page, step.verdict) == (page, "held") for step in steps):
        return False
    redirected = any((each.target, each.kind) == (page, "redirect") for each in run.transitions)
    return redirected or _SIGN_IN.search(page) is not None
