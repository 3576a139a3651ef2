"""How the attempt ended, as far as the trace proves it.

An error on a call may have been caught, and a clean trace may be of a test that skipped itself.
Where the trace cannot tell, the status is None and a report has to supply it.
"""

from collections.abc import Sequence

from qamem.domain.runs import Status
from qamem.domain.timeline.events import BrowserCall
from qamem.domain.timeline.failing_calls import printed_error
from qamem.domain.timeline.failures import first_error, is_interruption, is_test_timeout
from qamem.evidence.readers.trace.identity import after_hooks
from qamem.evidence.readers.trace.recording import RUNNER_FILE, Recording
from qamem.evidence.readers.trace.sources import Sources


def annotations_of(recording: Recording) -> set[str] | None:
    """None in versions that do not record them."""
    given = next((c.annotations for c in recording.contexts if c.annotations is not None), None)
    return None if given is None else {annotation.type for annotation in given}


def ending_of(
    recording: Recording, calls: Sequence[BrowserCall], sources: Sources
) -> tuple[Status | None, list[str]]:
    """The status, and the errors that the attempt ended with."""
    if errors := recording.errors:
        status: Status = "timedOut" if any(map(is_test_timeout, errors)) else "failed"
        return None if is_interruption(first_error(errors)) else status, errors
    last = next((call for call in reversed(calls) if call.part != "cleanup"), None)
    if any(context.origin == "testRunner" for context in recording.contexts):
        hooks = after_hooks(recording)
        whole = hooks and hooks.after and RUNNER_FILE not in recording.cut_files
        return _clean_status(recording, last, sources) if whole else None, []
    # Python, or a runner too old to record the test's error: did it end on a failing call?
    if last is None or last.ok or not last.has_own_error or recording.cut_files:
        return None, []
    error = printed_error(last)
    proven = not sources.may_catch(last.stack) and not is_interruption(error)
    return "failed" if proven else None, [error]


def _clean_status(
    recording: Recording, last: BrowserCall | None, sources: Sources
) -> Status | None:
    annotations = annotations_of(recording)
    if annotations and annotations & {"skip", "fixme"}:
        return "skipped"
    if last and not last.ok and (not last.error or is_interruption(last.error)):
        return None
    return None if annotations is None and sources.may_skip() else "passed"
