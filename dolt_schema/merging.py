"""Merging two lines of history, which qamem's own rows can always do.

One kind of conflict is no disagreement: format 1 wrote a pass in full, and another clone has the
same record as a short row. The short row stays.
"""

from qamem.dolt_schema.engine import Cell, Engine, EngineError, commit_all, hash_of
from qamem.dolt_schema.tables import POINTERS, RUN_COLUMNS, RUNS, SHARED_TABLES

_SHARED = {*POINTERS, *(name for table in SHARED_TABLES for name in table.columns)}


def merge(engine: Engine, theirs: str, message: str, at: int) -> None:
    """All or nothing. Raises EngineError if the two disagree."""
    ours = hash_of(engine, "HEAD")
    with engine.transaction():
        try:
            engine.call("merge", "--no-commit", theirs)
        except EngineError as error:  # Dolt counts its conflicts, and doltlite fails on them
            if error.trouble or not _conflicted(engine):
                raise
        if tables := _conflicted(engine):
            if tables != [RUNS.name]:
                raise EngineError(f"the two have different rows in {' and '.join(tables)}")
            _keep_short_rows(engine)
        if hash_of(engine, "HEAD") == ours:  # else it was a fast-forward
            commit_all(engine, message, at, "--allow-empty")


def _conflicted(engine: Engine) -> list[str]:
    return [str(row[0]) for row in engine.run("SELECT * FROM dolt_conflicts").rows]


def _keep_short_rows(engine: Engine) -> None:
    found = engine.run(f"SELECT * FROM dolt_conflicts_{RUNS.name}")
    theirs_kept: list[tuple[Cell, ...]] = []
    for row in found.rows:
        cells = dict(zip(found.columns, row, strict=True))
        ours, theirs = (
            {name: cells.get(f"{side}_{name}") for name in RUN_COLUMNS} for side in ("our", "their")
        )
        differing = {name for name in RUN_COLUMNS if ours[name] != theirs[name]}
        if cells["base_id"] or differing - _SHARED or differing.isdisjoint(POINTERS):
            raise EngineError(f"the two have different rows for {ours['id'] or theirs['id']}")
        if not any(ours[name] for name in POINTERS):
            theirs_kept.append(tuple(theirs.values()))
    engine.call("conflicts_resolve", "--ours", RUNS.name)
    for row in theirs_kept:
        engine.run(f"DELETE FROM {RUNS.name} WHERE id = ?", [row[RUN_COLUMNS.index("id")]])
        engine.insert(RUNS.name, RUN_COLUMNS, [row])
