"""The test's calls in order: the browser's side and the runner's, put together.

The browser knows the selector, the log and the page. Only the runner knows the error as the user
saw it, the hook that a call was made in, and the assertions on plain values.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from qamem.client.capture.rules import RULES
from qamem.domain.runs import Part, StackFrame
from qamem.domain.timeline.events import NAVIGATING, TYPING, BrowserCall, Moment
from qamem.evidence.files.paths import is_library
from qamem.evidence.readers.protocol import Parameters, action_of, argument_of, check_of, locator_of
from qamem.evidence.readers.trace import events, versions
from qamem.evidence.readers.trace.recording import Recording, Span

_WITHOUT_LOCATOR = NAVIGATING - {"close", "newPage"} | TYPING | {"expect", "fetch"}
_HOOKS: dict[str, Part] = {"Before Hooks": "setup", "After Hooks": "cleanup"}
_ASKED = re.compile(r'(?:navigating|waiting for navigation) to "(.*?)"')
_ARRIVED = re.compile(r'navigated to "(.*)"')
_RESOLVED = "locator resolved to"
_HANDLER = "intercepting action to run the handler"


@dataclass(eq=False)
class TracedCall:
    """One call of the test. A check of a plain value has the runner's side for its `span` too."""

    action: str
    span: Span
    step: Span | None  # the runner's side
    in_browser: bool
    stack: list[events.StackFrame]

    @property
    def params(self) -> Parameters:
        return self.span.params if self.in_browser else Parameters()

    @property
    def ok(self) -> bool:
        if self.span.after and versions.has_failed(self.span.after, self.params.is_not):
            return False
        after = self.step.after if self.step and self.step.after else self.span.after
        return after is not None and after.error is None

    @property
    def reported_error(self) -> str:
        after = self.step.after if self.step else None
        return after.error.message if after and after.error else ""

    @property
    def start(self) -> float:
        return (self.step or self.span).start


def traced_calls(recording: Recording) -> list[TracedCall]:
    return sorted(_paired(recording), key=lambda call: call.start)


def lacks_calls(recording: Recording, calls: list[TracedCall]) -> bool:
    """Whether the runner used a locator that the browser's side does not show."""
    shown = {versions.step_key(call.step.before) for call in calls if call.in_browser and call.step}
    return any(
        step.params.selector
        and versions.step_key(step.before) not in shown
        and versions.category_of(step.before) == "pw:api"
        for step in recording.steps.values()
    )


def typed_values(calls: list[TracedCall]) -> Iterator[tuple[str, str]]:
    """What was typed or expected in a field, each with all that is known of that field."""
    focused = None
    for call in calls:
        params = call.params
        focused = call if params.selector and call.action != "expect" else focused
        if call.action in TYPING and focused:
            values, field = [params.value or params.text], focused
        elif params.expression in ("to.have.value", "to.have.values"):
            values, field = [text.string for text in params.expected_text or ()], call
        else:
            continue
        # The log shows the field's markup, even in a trace with no snapshots.
        markup = [line.partition(">")[0] for line in field.span.log if line.startswith(_RESOLVED)]
        selector = field.params.selector or ""
        into = f"{markup[-1]} >> {selector.rpartition(' >> ')[2]}" if markup else selector
        yield from ((value, into) for value in values if isinstance(value, str))


def as_events(recording: Recording, calls: list[TracedCall]) -> list[BrowserCall]:
    tabs = {call.span.tab for call in calls if call.span.tab} | set(recording.tabs)
    # With no snapshots a call may not name its tab.
    only_tab = None if len(tabs) > 1 else next(iter(tabs), "the only one")
    intercepted = [call.span for call in calls if any(_HANDLER in line for line in call.span.log)]
    return [_event(call, recording, only_tab, intercepted) for call in calls]


def _paired(recording: Recording) -> Iterator[TracedCall]:
    by_key: dict[str, list[Span]] = {}
    for step in recording.steps.values():
        for key in {step.before.call_id, versions.step_key(step.before)}:
            by_key.setdefault(key, []).append(step)
    shown = set()
    for span in recording.calls.values():
        begun = span.before
        linked = _step_of(span, by_key.get(versions.step_key_of_call(begun), []))
        action = action_of(begun.method, begun.title, begun.api_name, span.params)
        is_check = linked is not None and versions.category_of(linked.before) == "expect"
        if is_check and action != "expect":
            continue
        if span.params.selector or action in _WITHOUT_LOCATOR or action.startswith("wait"):
            shown.add(linked)
            stack = recording.stacks.get(versions.stack_key(begun.call_id))
            yield TracedCall(action, span, linked, True, stack or (linked or span).before.stack)
    for step in recording.steps.values():
        begun = step.before
        is_check = versions.category_of(begun) == "expect" or versions.is_retrying(begun)
        if is_check and step not in shown:
            yield TracedCall("expect", step, step, False, begun.stack)


def _step_of(call: Span, candidates: list[Span]) -> Span | None:
    """Where a millisecond is the link, steps may share it: the name and the order decide."""
    name = call.before.api_name
    if not call.before.wall_time or call.before.step_id:
        return candidates[0] if candidates else None
    step = next((step for step in candidates if step.before.api_name == name), None)
    if step:
        candidates.remove(step)
    return step


def _event(
    call: TracedCall, recording: Recording, only_tab: str | None, intercepted: list[Span]
) -> BrowserCall:
    span, params = call.span, call.params
    check = check_of(call.action, versions.name_of(span.before), params)
    around = list(_steps_around(call.step, recording))
    retriers = [step.call_id for step in around if versions.is_retrying(step)]
    in_handler = any(other.start < span.start < other.end for other in intercepted)
    hook = _HOOKS.get(versions.name_of(around[-1])) if around else None
    before, found, after = _moments(call)
    failed = span.after is not None and not call.ok
    return BrowserCall(
        action=call.action,
        ok=call.ok,
        before=before,
        found=found,
        after=after,
        tab=(only_tab or span.tab) if call.in_browser and call.action != "fetch" else None,
        page_changed_first=_page_changed_first(call),
        # From a `Frame`, a selector does not mean what it would from the page.
        locator=None if _is_in_child_frame(call) else locator_of(params),
        element=span.before.call_id if span.marked else None,
        matcher=check.matcher,
        negated=check.negated,
        expected=check.expected,
        target=_asked(call),
        argument=_argument(call),
        timeout_ms=params.wait_timeout or params.timeout,
        stack=tuple(_frame(frame) for frame in call.stack if not is_library(frame.file)),
        part="handler" if in_handler else hook,
        retried_by=retriers[-1] if retriers else None,
        error=call.reported_error or None,
        browser_error=_browser_error(span) if failed else None,
        log=tuple(span.log),
    )


def _frame(frame: events.StackFrame) -> StackFrame:
    return StackFrame(frame.file, frame.line if 0 < frame.line < 2**31 else 0, frame.function or "")


def _browser_error(span: Span) -> str:
    return span.after.error.message if span.after and span.after.error else ""


def _steps_around(step: Span | None, recording: Recording) -> Iterator[events.Before]:
    """Innermost first."""
    for _ in range(len(recording.steps) if step else 0):  # a damaged trace may hold a circle
        step = step and recording.steps.get(step.before.parent_id)
        if step is None:
            return
        yield step.before


def _moments(call: TracedCall) -> tuple[Moment, Moment | None, Moment]:
    span = call.span
    ended = span.end if span.after or call.step is None else call.step.end
    before = span.seen.get("before", Moment(span.start))
    after = span.seen.get("after", Moment(ended, _logged_arrival(call)))
    before = before._replace(snapshot=(span.before.call_id, "before"))
    after = after._replace(snapshot=(span.before.call_id, "after"))
    if acted := span.seen.get("action"):
        return before, acted._replace(snapshot=(span.before.call_id, "action")), after
    is_marked = any(phase == "after" for phase, _ in span.marked)
    return before, after if is_marked and call.action not in NAVIGATING else None, after


def _asked(call: TracedCall) -> str | None:
    logged = next(filter(None, map(_ASKED.match, call.span.log)), None)
    return logged[1] if logged else call.params.url


def _argument(call: TracedCall) -> str | None:
    params = call.params
    if call.action == "fetch":
        return params.method if isinstance(params.method, str) else None
    return argument_of(call.action, params, re.findall(RULES["queryKey"], params.url or ""))


def _enters_frame(call: TracedCall) -> bool:
    return "internal:control=" in (call.params.selector or "")


def _is_in_child_frame(call: TracedCall) -> bool:
    in_main = {is_main for _, is_main in call.span.marked}
    in_frame = in_main == {False} or call.span.before.api_name.lower().startswith("frame.")
    return in_frame and not _enters_frame(call)


def _logged_arrival(call: TracedCall) -> str | None:
    """Where the page went after the call had found its element. A frame's moves look the same."""
    if _enters_frame(call) or _is_in_child_frame(call):
        return None
    since = takewhile(lambda line: not line.startswith(_RESOLVED), reversed(call.span.log))
    return next((found[1] for found in map(_ARRIVED.match, since) if found), None)


def _page_changed_first(call: TracedCall) -> bool:
    waiting = takewhile(lambda line: not line.startswith(_RESOLVED), call.span.log)
    return locator_of(call.params) is not None and any(map(_ARRIVED.match, waiting))
