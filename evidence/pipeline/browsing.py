"""An agent's browsing, made fit to store by the same rules as a test's run."""

from pathlib import Path

from msgspec.structs import replace

from qamem.evidence.pipeline.provenance import WorkingCopy
from qamem.evidence.pipeline.repository import Repository, secrets_around
from qamem.evidence.pipeline.sealing import Sealed, Sealer
from qamem.evidence.readers.draft import Draft


def seal_browsing(draft: Draft, checkout: Path) -> Sealed:
    """It keeps no origin: only a test can say where the application is."""
    [observation] = draft.observations
    secrets = secrets_around(checkout, (), {})
    secrets.update(draft.secrets)
    sealer, repository = Sealer(secrets), Repository(WorkingCopy(checkout))

    def sealed() -> Sealed:
        written = repository.written_for(observation, (), here=True)
        private = draft.private_of(observation)
        return sealer.seal(replace(observation, origin=None), private, draft.views, written)

    first = sealed()
    return sealed() if repository.answer(repository.take_questions()) else first
