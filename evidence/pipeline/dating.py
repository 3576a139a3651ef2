"""Setting a JUnit report's clock by the artefacts that lie beside it.

Older pytest writes local time with no zone, and `merge-reports` writes the time of the merge. Left
as they are, their tests would count as runs of their own, next to the traces of the same attempts.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from qamem.domain.runs import Observation
from qamem.domain.timeline.joining import day_before
from qamem.domain.times import DAY_MS
from qamem.evidence.readers.draft import Clock

_ZONE_STEP_MS = 15 * 60_000
_FARTHEST_ZONE_MS = 14 * 3_600_000


def reset(
    report: Sequence[Observation], clock: Clock, beside: Sequence[Observation]
) -> Sequence[Observation]:
    """`beside` are timed observations of the report's tests. In doubt, no time changes."""
    moved = _set_by(beside, report, clock)
    if moved is None and clock == "merged":
        return [replace(each, window=day_before(each.window[0])) for each in report if each.window]
    return moved or report


def _set_by(
    beside: Sequence[Observation], report: Sequence[Observation], clock: Clock
) -> Sequence[Observation] | None:
    windows = [each.window for each in report if each.window]
    if not windows or not beside:
        return None
    began, ended = min(start for start, _ in windows), max(end for _, end in windows)
    first = min(each.at for each in beside)
    last = max(each.at + each.duration_ms for each in beside)
    if clock == "local":
        shift = (first - began) // _ZONE_STEP_MS * _ZONE_STEP_MS
        if abs(shift) > _FARTHEST_ZONE_MS or max(each.at for each in beside) > ended + shift:
            return None
        window = began + shift, ended + shift
    else:
        # Shards start apart, so no length of time tells one run of the suite from two.
        traces = len({(each.case, each.at) for each in beside if each.source == "trace"})
        outcomes = {each.status for each in report}
        agree = all(each.status in (None, *outcomes) for each in beside)
        if not (last <= began <= last + DAY_MS and agree and traces <= len(report)):
            return None
        shift, window = first - began, (first, last)
    return [replace(each, at=each.at + shift, window=window) for each in report]
