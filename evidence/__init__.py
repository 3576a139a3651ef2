"""Traces, reports, a repository or a live page in; records out.

finding ─ a reader ─ Draft ─ placing ─ sealing ─ Harvest, with provenance and gaps
"""

from qamem.evidence.pipeline.batch import Harvest, read_artefacts
from qamem.evidence.pipeline.finding import Rejection

__all__ = ["Harvest", "Rejection", "read_artefacts"]
