"""A locator handler that fails is the cause, however its race with the waiting call ends."""

import pytest

from qamem.domain.locators import from_selector
from qamem.domain.runs import Case, Observation
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.domain.timeline.interpreter import interpret

URL = "http://localhost:3000/shop"
TIMED_OUT = "TimeoutError: locator.click: Timeout 2000ms exceeded."


def click(selector, start, end, said, **more):
    error = f"{said}\nCall log:\n  - waiting for locator('{selector}')"
    moments = Moment(start, URL), Moment(end, URL)
    return BrowserCall(
        "click", False, *moments, locator=from_selector(selector), error=error, **more
    )


@pytest.mark.parametrize(
    ("end", "said", "is_reported"),
    [
        (1900, TIMED_OUT, True),
        (2100, TIMED_OUT, True),
        (2100, TIMED_OUT, False),
        (2010, "Error: locator.click: Test ended.", True),
    ],
)
def test_the_handlers_locator_is_the_one_failure(end, said, is_reported):
    calls = click("#buy", 0, 2000, TIMED_OUT), click("#agree", 50, end, said, part="handler")
    errors = [call.error for call in calls[: 1 + is_reported]]
    attempt = Observation(source="capture", case=Case("a.spec.js", "buys"), at=1)
    run = interpret(attempt, Timeline(calls, "watched", "failed", errors)).observation
    assert (run.failure.locator, run.failure.cause) == ("locator('#agree')", "missing")
    assert run.later_failures == ()
