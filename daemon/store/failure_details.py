"""`.qamem/failures/`: each recent failure in full. It is never pushed, exported or embedded."""

import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from qamem.domain.privacy.details import FailureDetail
from qamem.domain.runs import Observation, Run
from qamem.domain.timeline.failures import fingerprint

KEPT_SECONDS = 30 * 86_400
MOST_BYTES = 64 << 20

_Kept = list[tuple[str, FailureDetail]]  # each with its failure's fingerprint


class FailureDetails:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._prune()

    def keep(self, details: Sequence[tuple[Observation, Sequence[FailureDetail]]]) -> None:
        """A full disk costs only the detail: the failure itself is in the store."""
        with suppress(OSError):
            for observation, each in details:
                self._folder.mkdir(mode=0o700, exist_ok=True)
                kept = list(zip(map(fingerprint, observation.failures), each, strict=False))
                self._file(observation.key).write_bytes(msgspec.json.encode(kept))
        if details:
            self._prune()

    def of(self, run: Run) -> tuple[FailureDetail, ...]:
        """One for each of the run's failures. Empty if they expired, or ran elsewhere."""
        artefacts = list(filter(None, map(self._read, run.observations)))
        details = []
        for index, failure in enumerate(run.failures if artefacts else ()):
            # Soft checks in a loop fail alike, and are told apart by their order.
            mark = fingerprint(failure)
            turn = [fingerprint(earlier) for earlier in run.failures[:index]].count(mark)
            alike = ([detail for name, detail in kept if name == mark] for kept in artefacts)
            known = [each[turn] for each in alike if len(each) > turn]
            fullest = max(known, key=_fullness, default=None)
            details.append(fullest or FailureDetail(failure.message))
        return tuple(details)

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def _file(self, key: str) -> Path:
        return self._folder / f"{key[-16:]}.json"

    def _read(self, key: str) -> _Kept:
        with suppress(OSError, msgspec.MsgspecError):
            if time.time() - self._file(key).stat().st_mtime < KEPT_SECONDS:
                return msgspec.json.decode(self._file(key).read_bytes(), type=_Kept)
        return []

    def _prune(self) -> None:
        with suppress(OSError):
            files = [(file.stat(), file) for file in self._folder.iterdir()]
            size = 0
            for status, file in sorted(files, key=lambda pair: -pair[0].st_mtime):
                size += status.st_size
                if size > MOST_BYTES or time.time() - status.st_mtime > KEPT_SECONDS:
                    file.unlink()


def _fullness(detail: FailureDetail) -> tuple[bool, bool, int]:
    return detail.view is not None, detail.file is not None, len(detail.error)
