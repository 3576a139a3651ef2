"""The last acknowledged commit, kept outside the store.

A doltlite file that has lost its end opens at an older commit and says nothing. This note is how
the loss is noticed. It may lag the store, after a crash or on a full disk, but never leads it.
"""

from contextlib import suppress
from pathlib import Path

from qamem.dolt_schema.engine import Engine, hash_of
from qamem.dolt_schema.history import CommitGraph
from qamem.domain.errors import StoreError


class LastHead:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, project: str, head: str) -> None:
        draft = self._path.with_name(f"{self._path.name}.new")
        with suppress(OSError):
            draft.write_text(f"{project} {head}\n", encoding="ascii")
            draft.replace(self._path)

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def check(self, engine: Engine, project: str | None) -> None:
        """`project` is None for a store with no tables left. Another project's note is ignored."""
        try:
            noted, head = self._path.read_text(encoding="ascii").split()
        except (OSError, ValueError):
            return
        reached = str(hash_of(engine, "HEAD"))
        if project in (noted, None) and CommitGraph(engine).path(head, reached) is None:
            raise StoreError(
                f"{engine.place} has lost its latest commits: it last reached {head[:8]}, and now "
                "opens at an older one. Was it truncated, or replaced by an older copy? Put back a "
                f"whole copy if you have one. To go on from what is left, delete {self._path}, "
                "then `qamem pull` or ingest the missing runs again."
            )
