"""One capture file as one observation."""

import math
import re
from collections.abc import Sequence
from itertools import takewhile

import msgspec
from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, from_selector
from qamem.domain.privacy.secrets import REDACTED
from qamem.domain.runs import Case, Failure, Observation, Step
from qamem.domain.timeline.failures import classify, first_error, is_test_timeout
from qamem.domain.timeline.verdicts import verdict
from qamem.evidence.files import limits
from qamem.evidence.readers.calls import Call, account_of
from qamem.evidence.readers.capture import journey
from qamem.evidence.readers.capture.shapes import (
    Called,
    Capture,
    Event,
    Navigated,
    PageError,
    Viewed,
)
from qamem.evidence.readers.capture.views import Views
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.assertions import Check, shape_of
from qamem.evidence.readers.trace.events import Before

# A call that the test's timeout cut off sooner than this was only the last straw.
_FAIR_WAIT_MS = 1000
_LONE_SURROGATE = re.compile(r"(\\\\)|\\ud[89a-f][0-9a-f]{2}")


def read_capture(text: str) -> Draft:
    capture = _decoded(text)
    draft = Draft(root=capture.checkout or capture.root)
    events = _without_repeats(capture.events)
    called = [event for event in events if isinstance(event, Called)]
    error = first_error(capture.errors) or None
    account = account_of(
        [_call(event) for event in called], capture.status, error, draft.secrets, capture.base_url
    )
    views = Views(capture.views, account.origin, draft)
    steps = [
        _completed(step, event, views) for step, event in zip(account.steps, called, strict=True)
    ]
    failure = account.failure
    if failure and error:
        failure = _explained(failure, error, events, views)
    if failure and failure.step is not None:
        step = steps[failure.step]
        steps[failure.step] = replace(step, verdict=verdict(step, failure))
    if capture.faults:
        draft.notes.append(f"the recording has gaps ({', '.join(capture.faults)[:200]}).")
    *groups, title = capture.title_path
    observation = Observation(
        source="capture",
        case=Case(capture.spec, title, tuple(groups), capture.project),
        at=limits.checked_time(capture.at),
        duration_ms=limits.checked_duration(capture.duration_ms),
        attempt=capture.attempt,
        status=capture.status,
        expected_to_fail=capture.expected_to_fail,
        failure=failure,
        origin=account.origin,
        steps=tuple(steps),
        visits=journey.visits(events, views, account.origin),
        transitions=journey.transitions(events, steps, account.origin),
        scripts=capture.scripts,
        partial=bool(capture.faults),
    )
    draft.observations.append(observation)
    return draft


def _decoded(text: str) -> Capture:
    try:
        # JavaScript may cut a text between the halves of a surrogate pair.
        return msgspec.json.decode(_LONE_SURROGATE.sub(r"\1", text), type=Capture)
    except msgspec.ValidationError as error:
        raise InputError(f"this capture is not valid: {error}. Is it from a newer qamem?") from None
    except (msgspec.DecodeError, RecursionError):
        raise InputError("this capture is damaged or cut short. Run the tests again.") from None


def _without_repeats(events: Sequence[Event]) -> list[Event]:
    """Of what `toPass` and `expect.poll` repeat, the last try. Their number is mere timing."""

    def slot(index: int, event: Event) -> object:
        if isinstance(event, Called) and event.retried_by:
            return event.retried_by, event.file, event.line, event.method, event.selector
        return index

    last = {slot(index, event): index for index, event in enumerate(events)}
    return [events[index] for index in sorted(last.values())]


def _call(event: Called) -> Call:
    named = Before("", event.at, method=event.method, title=event.title, api_name=event.api_name)
    action = versions.action_of(named, event.omit_return_value)
    if event.expression:
        # The URL that a check expects becomes a page's name later, with the run's origin.
        check = shape_of(event, lambda url: url)
    elif event.method.startswith("expect"):
        action, check = "expect", Check(*(versions.matcher_in_title(named) or ("unnamed", False)))
    else:
        check = Check(expected=event.state if isinstance(event.state, str) else None)
    timeout = event.wait_timeout or event.timeout or 0
    return Call(
        action=action,
        ok=event.ok,
        url=event.url,
        locator=_locator(event),
        matcher=check.matcher,
        negated=check.negated,
        expected=check.expected,
        target=event.target,
        timeout_ms=int(timeout) if 0 < timeout <= limits.DURATION_MS else None,
        file=event.file,
        line=event.line,
        error=event.error,
    )


def _locator(event: Called) -> Locator | None:
    """Older versions check a page's URL or title through a dummy `:root`."""
    is_dummy = event.expression in ("to.have.url", "to.have.title")
    if not event.selector or event.scoped or is_dummy or REDACTED in event.selector:
        return None
    try:
        return from_selector(event.selector)
    except InputError:
        return None


def _completed(step: Step, event: Called, views: Views) -> Step:
    """With what the page said: the element, or that it was an error page."""
    if step.verdict == "held" and event.element:
        return replace(step, element=views.element(*event.element))
    if step.verdict == "failed" and event.error:
        own = classify(
            event.error, locator=step.locator, http_status=views.error_status(event.view)
        )
        has_left = (views.page(event.view) or own.page) not in (None, step.page)
        return replace(step, verdict=None if has_left else verdict(step, own))
    return step


def _explained(failure: Failure, error: str, events: Sequence[Event], views: Views) -> Failure:
    """The failure, judged again with the page on which it happened."""
    calls = [event for event in events if isinstance(event, Called)]
    begun = calls if failure.step is None else calls[: failure.step + 1]
    last = next((call for call in reversed(begun) if call.tab), None)
    if last is None:
        return failure
    # The story of that call's tab, until the test's next call.
    following = calls[len(begun)] if len(calls) > len(begun) else None
    view, page_error = None, None
    for event in takewhile(lambda event: event is not following, events):
        if isinstance(event, Navigated) and event.new_document and event.tab == last.tab:
            view, page_error = None, None
        elif isinstance(event, Viewed) and event.tab == last.tab:
            view = event.view
        elif isinstance(event, PageError) and event.tab == last.tab:
            page_error = page_error or event.message
    if last is begun[-1] and failure.step is not None:
        view = view if last.view is None else last.view
        if last.error and last.error.startswith(error.partition(": ")[2] + "\n"):
            # Python's client once left the call's name and its log out of the exception.
            error = f"page.{last.method}: {last.error}"
    judged = classify(
        error,
        locator=failure.locator,
        page=failure.page or views.page(view),
        step=failure.step,
        http_status=views.error_status(view),
        page_error=page_error,
    )
    waited = (last.ended_at or math.inf) - last.at
    if judged.blames_locator and waited < _FAIR_WAIT_MS and is_test_timeout(error):
        judged = replace(judged, kind="timeout", cause="test_timeout")
    if judged.blames_locator:
        judged = replace(judged, page=views.page(view) or judged.page)
    return replace(judged, view=None if view is None else views.key(view))
