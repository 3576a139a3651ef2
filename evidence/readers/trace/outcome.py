"""How the attempt ended, as far as the trace proves it.

An error on a call may have been caught, and a clean trace may be of a test that skipped itself.
Where the trace cannot tell, the status is None and a report has to supply it.
"""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.runs import Failure, Status, Step
from qamem.domain.timeline.failures import classify, first_error, is_interruption, is_test_timeout
from qamem.evidence.readers.trace.identity import after_hooks
from qamem.evidence.readers.trace.moves import Move
from qamem.evidence.readers.trace.recording import RUNNER_FILE, Recording
from qamem.evidence.readers.trace.sources import Sources
from qamem.evidence.readers.trace.steps import error_of, failure_of
from qamem.evidence.readers.trace.whereabouts import Whereabouts


class Outcome(NamedTuple):
    status: Status | None = None
    failure: Failure | None = None
    scene: Move | None = None  # the call whose snapshot shows the page at the failure


def annotations_of(recording: Recording) -> set[str] | None:
    """None in versions that do not record them."""
    given = next((c.annotations for c in recording.contexts if c.annotations is not None), None)
    return None if given is None else {annotation.type for annotation in given}


def outcome_of(
    recording: Recording, steps: Mapping[Move, Step], where: Whereabouts, sources: Sources
) -> Outcome:
    hooks = after_hooks(recording)
    body = [move for move in steps if hooks is None or move.start < hooks.start]
    if recording.errors:
        error = first_error(recording.errors)
        culprit = _culprit(error, steps, body)
        if culprit and not culprit.reported_error and "Call log:" not in error:
            error += "\n" + error_of(culprit, steps[culprit])
        status: Status = "timedOut" if any(map(is_test_timeout, recording.errors)) else "failed"
        failure, scene = _failure(steps, where, error, culprit or _last(body), culprit)
        return Outcome(None if is_interruption(error) else status, failure, scene)
    if any(context.origin == "testRunner" for context in recording.contexts):
        whole = hooks and hooks.after and RUNNER_FILE not in recording.cut_files
        return Outcome(_clean_status(recording, body, sources) if whole else None)
    # Python, or a runner too old to record the test's error: did it end on a failing call?
    last = body[-1] if body else None
    if last is None or last.ok or recording.cut_files:
        return Outcome()
    error = error_of(last, steps[last])
    if not (last.reported_error or last.call.after):
        return Outcome()
    proven = not sources.may_catch(last.stack) and not is_interruption(error)
    failure, scene = _failure(steps, where, error, last, last)
    return Outcome("failed" if proven else None, failure, scene)


def _clean_status(recording: Recording, body: list[Move], sources: Sources) -> Status | None:
    annotations = annotations_of(recording)
    if annotations and annotations & {"skip", "fixme"}:
        return "skipped"
    last = body[-1] if body else None
    if last and not last.ok and (not last.reported_error or is_interruption(last.reported_error)):
        return None
    return None if annotations is None and sources.may_skip() else "passed"


def _culprit(error: str, steps: Mapping[Move, Step], body: list[Move]) -> Move | None:
    """The call that raised the error. Under `toPass`, that is the inner one."""
    failed = [move for move in reversed(list(steps)) if not move.ok]
    raised = [move for move in failed if move.reported_error and move.reported_error in error]
    locator = classify(error).locator
    for move in raised + failed:
        if locator and steps[move].locator == locator:
            return move
    if raised:
        return raised[0]
    last = body[-1] if body else None
    cut_off = last and not last.ok and last.call.after is None and is_test_timeout(error)
    return last if cut_off else None


def _last(moves: list[Move]) -> Move | None:
    return next((move for move in reversed(moves) if move.in_browser), None)


def _failure(
    steps: Mapping[Move, Step],
    where: Whereabouts,
    error: str,
    scene: Move | None,
    culprit: Move | None,
) -> tuple[Failure, Move | None]:
    order = list(steps)
    index = order.index(culprit) if culprit else None
    if scene and not scene.in_browser:
        scene = _last(order[: order.index(scene)])
    if scene is None:
        return classify(error, step=index), None
    step = steps[scene]
    if scene is not culprit:
        step = Step("", False, page=where.name(where.place(scene).url_after))
    return replace(failure_of(scene, step, error, where), step=index), scene
