"""The one reading of a timeline: its steps, pages, transitions and failures."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.pages.names import page_name
from qamem.domain.pages.tree import PageView
from qamem.domain.runs import FailedRequest, Observation, Step
from qamem.domain.timeline.events import TYPING, BrowserCall, Timeline
from qamem.domain.timeline.failing_calls import FailingCall, incidents_in, own_failure
from qamem.domain.timeline.page_tracking import literal, moment_of, with_addresses
from qamem.domain.timeline.transitions import transitions_in
from qamem.domain.timeline.verdicts import verdict
from qamem.domain.timeline.visits import tour_of, view_key
from qamem.domain.times import DAY_MS

_WAITS_FOR_EVENTS = frozenset({
    "waitForEvent", "waitForLoadState", "waitForNavigation", "waitForRequest", "waitForResponse",
    "waitForURL",
})  # fmt: skip
_LONGEST_EXPECTED = 200
_LONGEST_TIMEOUT_MS = 30 * DAY_MS
_MOST_REQUESTS = 20


class Account(NamedTuple):
    observation: Observation
    views: dict[str, PageView]  # by the keys that the observation cites
    calls: list[BrowserCall]  # one for each step
    incidents: list[FailingCall]  # one for each failure


def interpret(attempt: Observation, timeline: Timeline) -> Account:
    """`attempt` says which test ran and when. The result adds all that the timeline shows."""
    timeline = with_addresses(timeline)
    every_step = _steps(timeline)
    steps = _without_repeats(every_step)
    incidents = incidents_in(timeline, steps)
    for failure, _, call, *_ in incidents:
        if call:
            steps[call] = replace(steps[call], verdict=verdict(steps[call], failure))
    tour = tour_of(timeline, steps)
    scenes = {view_key(each.view): each.view for each in incidents if each.view}
    failures = [replace(each.failure, view=each.view and view_key(each.view)) for each in incidents]
    observation = replace(
        attempt,
        status=timeline.status,
        origin=timeline.origin,
        steps=tuple(replace(step, element=tour.elements.get(call)) for call, step in steps.items()),
        visits=tour.visits,
        transitions=transitions_in(timeline, every_step),
        failure=failures[0] if failures else None,
        later_failures=tuple(failures[1:]),
        failed_requests=_failed_requests(timeline, incidents),
    )
    return Account(observation, tour.views | scenes, list(steps), incidents)


def _steps(timeline: Timeline) -> dict[BrowserCall, Step]:
    steps: dict[BrowserCall, Step] = {}
    typed_into = set()
    for call in timeline.calls:
        if call.action in TYPING:
            typed_into.add(call.locator)
        step = _step(call, timeline, _expected(call, timeline, call.locator in typed_into))
        steps[call] = replace(step, verdict=verdict(step, own_failure(call, step, timeline)))
    return steps


def _step(call: BrowserCall, timeline: Timeline, expected: str | None) -> Step:
    place, timeout = call.stack[0] if call.stack else None, call.timeout_ms or 0
    # `waitForURL` reaches the browser as a wait for a navigation to its address.
    action = "waitForURL" if call.action == "waitForNavigation" and call.target else call.action
    target = call.target if action == "goto" else literal(call.target)
    return Step(
        action=action,
        ok=call.ok,
        page=None if _is_on_no_page(call, timeline) else timeline.page(moment_of(call).url),
        locator=call.locator.code if call.locator else None,
        selector=call.locator.selector if call.locator else None,
        matcher=call.matcher,
        negated=call.negated,
        expected=expected if len(expected or "") <= _LONGEST_EXPECTED else None,
        target=None if action == "fetch" else timeline.page(target),
        argument=_request(call, timeline) if action == "fetch" else call.argument,
        timeout_ms=int(timeout) if 0 < timeout <= _LONGEST_TIMEOUT_MS else None,
        file=place.file if place else None,
        line=place.line or None if place else None,
        stack=call.stack if len(call.stack) > 1 else (),
        part=call.part,
        low_confidence=call.low_confidence,
        agent_words=call.agent_words,
    )


def _request(call: BrowserCall, timeline: Timeline) -> str | None:
    path = timeline.page((call.target or "").partition("?")[0])
    return path and f"{call.argument or 'GET'} {path}"


def _is_on_no_page(call: BrowserCall, timeline: Timeline) -> bool:
    """A wait for an event spans other calls, so its page would be a matter of timing."""
    return call.action in _WAITS_FOR_EVENTS and timeline.addresses == "watched"


def _expected(call: BrowserCall, timeline: Timeline, was_typed_into: bool) -> str | None:
    """What a field holds is what the test typed, and is left out."""
    if call.matcher in ("toHaveValue", "toHaveValues"):
        return None
    if call.matcher in ("toHaveText", "toContainText") and call.locator and was_typed_into:
        return None
    if call.matcher == "toHaveURL":
        return timeline.page(literal(call.expected)) or call.expected
    return call.expected


def _without_repeats(steps: Mapping[BrowserCall, Step]) -> dict[BrowserCall, Step]:
    """Of what `toPass` and `expect.poll` repeat, the last try. Their number is mere timing."""

    def slot(call: BrowserCall, step: Step) -> object:
        same = call.retried_by, step.file, step.line, step.action, step.locator, step.matcher
        return same if call.retried_by else call

    last = {slot(call, step): call for call, step in steps.items()}
    return {call: step for call, step in steps.items() if last[slot(call, step)] is call}


def _failed_requests(timeline: Timeline, incidents: list[FailingCall]) -> tuple[FailedRequest, ...]:
    """Those after the test had failed can have caused nothing."""
    ends = [each.call.after.at for each in incidents if each.call and each.call.part != "cleanup"]
    named = {
        FailedRequest(method, path, status)
        for method, url, status, at in timeline.requests
        if (path := page_name(url, timeline.origin)) and at <= max(ends, default=math.inf)
        # Whether a browser asks for its icon at all is a matter of timing.
        if not path.endswith("/favicon.ico")
    }
    return tuple(sorted(named)[:_MOST_REQUESTS])
