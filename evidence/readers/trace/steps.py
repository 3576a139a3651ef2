"""Calls as steps: an allow-list of what each one did, and what that proves of its locator."""

from collections.abc import Mapping

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, from_selector
from qamem.domain.runs import Failure, Step
from qamem.domain.timeline.failures import classify, is_test_timeout
from qamem.domain.timeline.verdicts import verdict
from qamem.evidence.files import limits
from qamem.evidence.files.paths import is_library
from qamem.evidence.readers.trace.assertions import Check, check_of
from qamem.evidence.readers.trace.leaks import Leaks
from qamem.evidence.readers.trace.moves import TYPING, Move
from qamem.evidence.readers.trace.whereabouts import Whereabouts, is_in_child_frame

# A call that the test's timeout cut off sooner than this was only the last straw.
_FAIR_WAIT_MS = 1000
_WAIT_STATES = ("attached", "detached", "hidden", "visible")


def steps_of(moves: list[Move], where: Whereabouts, leaks: Leaks) -> dict[Move, Step]:
    steps: dict[Move, Step] = {}
    typed_into: set[str | None] = set()
    focused: Move | None = None
    for move in moves:
        focused = move if move.selector and move.action != "expect" else focused
        step = _step(move, where)
        if move.action in TYPING:
            typed_into.add(step.locator)
            _report_typed(move.params.value or move.params.text, focused, leaks)
        elif step.matcher in ("toHaveValue", "toHaveValues"):
            for text in move.params.expected_text or ():
                _report_typed(text.string, move, leaks)
        elif step.matcher in ("toHaveText", "toContainText") and step.locator in typed_into:
            step = replace(step, expected=None)
        if move.params.url:
            leaks.url(move.params.url)
        steps[move] = step
    return steps


def without_repeats(steps: Mapping[Move, Step]) -> dict[Move, Step]:
    """Of what `toPass` and `expect.poll` repeat, the last try. Their number is mere timing."""

    def slot(move: Move, step: Step) -> object:
        same = move.retried_by, step.file, step.line, step.action, step.locator, step.matcher
        return same if move.retried_by else move

    last = {slot(move, step): move for move, step in steps.items()}
    return {move: step for move, step in steps.items() if last[slot(move, step)] is move}


def error_of(move: Move, step: Step) -> str:
    """The error as the runner would print it, put together from the browser's side if need be."""
    if move.reported_error:
        return move.reported_error
    error = move.call.after.error if move.call.after else None
    said = error.message if error else ""
    if step.matcher:
        expected = f"\nExpected: {step.expected}" if step.expected else ""
        headline = f"expect(it).{'not.' * step.negated}{step.matcher}() failed{expected}\n{said}"
    else:
        headline = f"page.{move.action.rpartition('.')[2]}: {said}"
    return "\n".join((headline, "Call log:", *move.call.log))


def failure_of(move: Move, step: Step, error: str, where: Whereabouts) -> Failure:
    document = where.document(move)
    status = document.status if document and document.status >= 400 else None
    failure = classify(
        error,
        locator=step.locator,
        page=step.page,
        http_status=status,
        page_error=where.page_error(move),
    )
    waited = (move.step or move.call).end - move.start
    if failure.blames_locator and waited < _FAIR_WAIT_MS and is_test_timeout(error):
        return replace(failure, kind="timeout", cause="test_timeout")
    return failure


def _step(move: Move, where: Whereabouts) -> Step:
    params, locator = move.params, _locator(move.selector)
    check = check_of(move, where.name) if move.action == "expect" else Check()
    state = params.state if params.state in _WAIT_STATES and "wait" in move.action else None
    timeout = params.wait_timeout or params.timeout or 0
    frame = next((frame for frame in move.stack if not is_library(frame.file)), None)
    step = Step(
        action=move.action,
        ok=move.ok,
        page=where.page(move),
        locator=locator.code if locator else None,
        selector=locator.selector if locator else None,
        matcher=check.matcher,
        negated=check.negated,
        expected=check.expected if check.matcher else state,
        target=where.name(where.asked(move)) if move.action != "fetch" else None,
        timeout_ms=int(timeout) if 0 < timeout <= limits.DURATION_MS else None,
        file=frame.file if frame else None,
        line=frame.line if frame and 0 < frame.line < 2**31 else None,
    )
    if is_in_child_frame(move):
        return step
    ended = move.reported_error or move.call.after
    failure = failure_of(move, step, error_of(move, step), where) if ended and not step.ok else None
    return replace(step, verdict=verdict(step, failure))


def _locator(selector: str | None) -> Locator | None:
    try:
        return from_selector(selector) if selector else None
    except InputError:
        return None


def _report_typed(value: object, field: Move | None, leaks: Leaks) -> None:
    if isinstance(value, str) and field:
        leaks.typed(value, field.selector or "", field.call.log)
