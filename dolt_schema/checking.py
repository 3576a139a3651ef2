"""Is the store whole? Read all of it, and hold each record to its key. Writers go on meanwhile."""

from collections.abc import Iterator

from qamem.dolt_schema.engine import Database
from qamem.dolt_schema.store import Store
from qamem.dolt_schema.tables import RUNS, STEPS, STEPS_POINTER, TABLE_OF
from qamem.domain.base import Record, sealed


def examine(store: Store, commit: str, problems: list[str]) -> Iterator[Record]:
    """Every record at `commit`. What is wrong with the store is added to `problems`, in words."""
    with store.reading() as engine:
        changed = engine.run("SELECT DISTINCT table_name FROM dolt_status").rows
    problems += [f"{table} has changes that were never committed." for (table,) in changed]
    with store.aside() as engine:
        problems += [f"The engine reports: {line}" for line in engine.damage()]
        problems += orphans(engine)
    for record in store.stream(None, commit, afresh=True):
        if sealed(record).key != record.key:
            table = TABLE_OF[type(record)].name
            problems.append(f"{record.key} in {table} was altered: it no longer fits its key.")
        yield record


def orphans(database: Database) -> list[str]:
    [(count,)] = database.run(
        f"SELECT COUNT(*) FROM {STEPS.name} "
        f"WHERE test_run_id NOT IN (SELECT id FROM {RUNS.name}) AND test_run_id NOT IN ("
        f"    SELECT DISTINCT {STEPS_POINTER} FROM {RUNS.name} WHERE {STEPS_POINTER} IS NOT NULL)"
    ).rows
    return [f"{STEPS.name} has {count} rows that belong to no run."] if count else []
