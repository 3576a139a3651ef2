"""What probes have to say. A probe warns, and that is all: a later run overrules it."""

from qamem.domain.learning.learnings import Learning
from qamem.domain.records import Probe
from qamem.domain.times import iso
from qamem.rollups import View, failures

_TROUBLE = {"missing": "did not find it", "ambiguous": "found it several times"}


def warning_for(view: View, learning: Learning) -> str | None:
    if view.as_of is not None or learning.fact.type == "failure_pattern":
        return None
    probe = _conclusive(view, learning.fact.page, learning.fact.locator)
    if probe is None or probe.result == "found" or probe.at < (learning.tally.last_at or 0):
        return None
    return f"`qamem verify` {_TROUBLE[probe.result]} at {probe.origin} on {iso(probe.at)}."


def live_result(view: View, page: str | None, locator: str) -> str | None:
    probe = _conclusive(view, page, locator)
    return probe.result if probe else None


def _conclusive(view: View, page: str | None, locator: str | None) -> Probe | None:
    if page is None or locator is None:
        return None
    return failures.latest_probe(view, page, locator)
