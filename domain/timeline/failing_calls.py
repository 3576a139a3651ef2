"""Each of an attempt's errors, with the call that raised it and the state of the page then.

A call that did not succeed is no failure by itself, since the test may have caught its error.
"""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.pages.tree import PageView
from qamem.domain.runs import Failure, Step
from qamem.domain.timeline.error_text import parse_error
from qamem.domain.timeline.events import ACTING, BrowserCall, Loaded, Moment, Timeline
from qamem.domain.timeline.failures import (
    call_named_in,
    classify,
    distinct_errors,
    is_test_timeout,
)
from qamem.domain.timeline.page_tracking import moment_of
from qamem.domain.timeline.visits import view_at

# Don't blame a locator that had under 1 s before the test timed out.
_FAIR_WAIT_MS = 1000
_MOST_FAILURES = 20
_SNAPSHOTS_TRIED = 3
_TIMED_OUT = "Test timeout of 0ms exceeded."
_LOG = "Call log:"


class FailingCall(NamedTuple):
    failure: Failure
    error: str
    call: BrowserCall | None
    view: PageView | None
    console: tuple[str, ...]


def incidents_in(timeline: Timeline, steps: Mapping[BrowserCall, Step]) -> list[FailingCall]:
    """In the order in which they happened."""
    if timeline.status in ("passed", "skipped", "interrupted"):
        return []
    unclaimed = [call for call in steps if not call.ok]
    last = next((call for call in reversed(list(steps)) if call.part != "cleanup"), None)
    raised: list[tuple[str, BrowserCall | None]] = []
    # From the end, as a soft check in a loop fails again and again with the same words.
    for error in reversed(_errors(timeline, last)[:_MOST_FAILURES]):
        call = _raiser(error, unclaimed, last)
        if call:
            unclaimed.remove(call)
        raised.insert(0, (error, call))
    return [_incident(*pair, timeline, steps) for pair in _at_the_root(raised, unclaimed)]


def own_failure(call: BrowserCall, step: Step, timeline: Timeline) -> Failure | None:
    """What a call's own error says, whether or not the test went on."""
    if call.ok or not call.has_own_error:
        return None
    return _classified(printed_error(call), call, step, timeline)


def printed_error(call: BrowserCall) -> str:
    """As the runner would print it, put together from the browser's side if need be."""
    if call.error is not None:
        return call.error
    said = call.browser_error or ""
    if call.matcher:
        expected = f"\nExpected: {call.expected}" if call.expected else ""
        headline = f"expect(it).{'not.' * call.negated}{call.matcher}() failed{expected}\n{said}"
    else:
        headline = f"page.{call.action.rpartition('.')[2]}: {said}"
    return "\n".join((headline, _LOG, *call.log))


def _errors(timeline: Timeline, last: BrowserCall | None) -> list[str]:
    if errors := distinct_errors(timeline.errors):
        return errors
    if timeline.status is None:
        return []
    if last and not last.ok and last.has_own_error:
        return [printed_error(last)]
    return [_TIMED_OUT if timeline.status == "timedOut" else ""]


def _raiser(
    error: str, failed: Sequence[BrowserCall], last: BrowserCall | None
) -> BrowserCall | None:
    """Under `toPass`, it is the inner call."""
    locator, named = classify(error).locator, call_named_in(error)

    def signs(call: BrowserCall) -> tuple[bool, bool, bool]:
        code = call.locator.code if call.locator else None
        same_locator = locator is not None and code == locator
        quoted = bool(call.error and call.error in error) or printed_error(call) == error
        # An error may spell a locator in another way, unless the call has an error of its own.
        is_open = not (locator and call.has_own_error)
        same_call = (
            named == (call.matcher or call.action)
            and is_open
            and (call is last or (locator is None and code is None))
        )
        return same_locator, quoted, same_call

    best = max(reversed(failed), key=signs, default=None)
    if best and any(signs(best)):
        return best
    if last not in failed or last is None:
        return None
    said = last.browser_error
    is_silent = not last.has_own_error
    cut_off = is_test_timeout(error) and not locator
    return last if is_silent or cut_off or (said and said in error) else None


def _at_the_root(
    raised: list[tuple[str, BrowserCall | None]], unclaimed: Sequence[BrowserCall]
) -> list[tuple[str, BrowserCall | None]]:
    """A call that waited for a locator handler which failed gives way to the handler's call."""
    claimed = [call for _, call in raised if call]
    found: list[tuple[str, BrowserCall | None]] = []
    for error, call in raised:
        inner = [
            other
            for other in (*claimed, *unclaimed)
            if call and call.part != "handler" == other.part
            if call.before.at <= other.before.at <= call.after.at <= other.after.at
            or (other in claimed and call.before.at <= other.before.at <= call.after.at)
        ]
        if not (call and inner):
            found.append((error, call))
        # It outlasted the call that waited for it, so its own error may only say "Test ended".
        elif call.after.at <= inner[-1].after.at:
            log = inner[-1].log or parse_error(printed_error(inner[-1])).log
            found.append(("\n".join((parse_error(error).headline, _LOG, *log)), inner[-1]))
    return [
        (error, call)
        for at, (error, call) in enumerate(found)
        if call is None or all(call is not earlier for _, earlier in found[:at])
    ]


def _incident(
    error: str, call: BrowserCall | None, timeline: Timeline, steps: Mapping[BrowserCall, Step]
) -> FailingCall:
    if call and call.log and _LOG not in error:
        error += "\n" + printed_error(call)
    calls = list(steps)
    index = calls.index(call) if call else None
    scene, until = _scene(call, calls)
    if scene is None:
        return FailingCall(replace(classify(error), step=index), error, call, None, ())
    moments = _moments(timeline, scene, until)
    if scene is call:
        failure = _in_any_runners_words(error, call, steps[call], timeline)
    else:
        page = timeline.page(_address_after(scene, moments, timeline))
        failure = _classified(error, scene, Step("", False, page=page), timeline, until)
    showing = [moment for moment in moments if timeline.page(moment.url) == failure.page]
    tried = [moment for moment in showing if moment.snapshot is not None][-_SNAPSHOTS_TRIED:]
    views = (
        view_at(timeline, moment, failure.page, whole=True)
        for moment in reversed(tried)
        if failure.page
    )
    console = tuple(_page_errors(timeline, scene, until, uncaught_only=False))
    view = next(filter(None, views), None)
    return FailingCall(replace(failure, step=index), error, call, view, console)


def _scene(call: BrowserCall | None, calls: list[BrowserCall]) -> tuple[BrowserCall | None, float]:
    """The last call in a browser up to the failure, and when the test moved on."""
    if call and call.tab is not None:
        return call, call.after.at
    cleanup = next((n for n, each in enumerate(calls) if each.part == "cleanup"), len(calls))
    end = calls.index(call) if call else cleanup
    earlier = (each for each in reversed(calls[:end]) if _is_on_a_page(each))
    later = (each.before.at for each in calls[end:] if _is_on_a_page(each))
    return next(earlier, None), next(later, math.inf)


def _is_on_a_page(call: BrowserCall) -> bool:
    return call.tab is not None and call.action != "fetch"


def _moments(timeline: Timeline, scene: BrowserCall, until: float) -> list[Moment]:
    """Those of the document that the call's tab showed last, in order."""
    own = [scene.before, moment_of(scene), scene.after]
    others = [moment for tab, moment in timeline.seen if tab == scene.tab and moment.at <= until]
    load = _load(timeline, scene, until)
    current = [moment for moment in (*others, *own) if not load or moment.at >= load.at]
    return sorted(current, key=lambda moment: moment.at)


def _address_after(scene: BrowserCall, moments: list[Moment], timeline: Timeline) -> str | None:
    if timeline.addresses == "watched":
        return next((moment.url for moment in reversed(moments) if moment.url), None)
    return scene.after.url or (None if scene.action in ACTING else scene.before.url)


def _in_any_runners_words(error: str, call: BrowserCall, step: Step, timeline: Timeline) -> Failure:
    """Where the text is not Playwright's, the call still shows what kind of thing failed."""
    read = partial(_classified, call=call, step=step, timeline=timeline)
    failure = read(error)
    if call.has_own_error or call.log or failure.cause not in ("thrown", "wait_timeout"):
        return failure
    if call.matcher and failure.cause == "thrown":
        return read(f"expect().{'not.' * call.negated}{call.matcher}\n{error}")
    is_goto = call.action == "goto"
    return replace(failure, kind="navigation", cause="unreachable") if is_goto else failure


def _classified(
    error: str, call: BrowserCall, step: Step, timeline: Timeline, until: float | None = None
) -> Failure:
    until = call.after.at if until is None else until
    load = _load(timeline, call, until)
    failure = classify(
        error,
        locator=step.locator,
        page=step.page,
        http_status=load.status if load and (load.status or 0) >= 400 else None,
        page_error=next(reversed(_page_errors(timeline, call, until, uncaught_only=True)), None),
    )
    is_timed = timeline.addresses in ("watched", "logged")
    hurried = is_timed and call.after.at - call.before.at < _FAIR_WAIT_MS
    if failure.blames_locator and hurried and is_test_timeout(error):
        return replace(failure, kind="timeout", cause="test_timeout")
    return failure


def _load(timeline: Timeline, call: BrowserCall, until: float) -> Loaded | None:
    loads = (load for load in timeline.loads if load.tab == call.tab and load.at <= until)
    return max(loads, key=lambda load: load.at, default=None)


def _page_errors(
    timeline: Timeline, call: BrowserCall, until: float, uncaught_only: bool
) -> list[str]:
    load = _load(timeline, call, until)
    return [
        error.message
        for error in timeline.page_errors
        if (load.at if load else -math.inf) <= error.at <= until
        if call.tab in ("", error.tab) and (error.uncaught or not uncaught_only)
    ]
