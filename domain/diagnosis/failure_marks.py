"""Until the rollups call `history_sightings`."""

from qamem.domain.diagnosis.history import history_sightings
from qamem.domain.learning.extraction import Sighting
from qamem.domain.runs import Run


def failure_sightings(run: Run, last_pass: Run | None) -> list[Sighting]:
    return history_sightings(run, [], last_pass, lambda _: None)
