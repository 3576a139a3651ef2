"""What probes have to say. A probe warns, and that is all: a later run overrules it."""

from qamem.domain.learning.former_ids import id_on
from qamem.domain.learning.learnings import Learning
from qamem.domain.times import iso
from qamem.rollups import View, failures

_TROUBLE = {"missing": "did not find it", "ambiguous": "found it several times"}


def warning_for(view: View, learning: Learning) -> str | None:
    fact = learning.fact
    if view.as_of is not None or fact.type == "failure_pattern" or not fact.locator:
        return None
    probe = failures.latest_probe(view, fact.rests_on or learning.id, fact.locator)
    if probe is None or probe.result == "found" or probe.at < (learning.tally.last_at or 0):
        return None
    return f"`qamem verify` {_TROUBLE[probe.result]} at {probe.origin} on {iso(probe.at)}."


def live_result(view: View, page: str | None, locator: str) -> str | None:
    if page is None or not view.has_probes:
        return None
    probe = failures.latest_probe(view, id_on(page, locator, view.templates), locator)
    return probe.result if probe else None
