"""Rows back to records, exactly, in memory that does not grow with history.

Only keys are read out of a commit. Rows never change, so the rest comes from the present tables,
where a key is found at once: doltlite can only scan a table of the past.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, cast

import msgspec
from msgspec.structs import replace

from qamem.dolt_schema.engine import Cell, Engine, Row
from qamem.dolt_schema.tables import (
    COLUMNS_OF,
    RECORD_TABLES,
    RUN_COLUMNS,
    RUNS,
    SHARED_TABLES,
    STEPS,
    STEPS_POINTER,
    Table,
)
from qamem.domain.base import Record, Value
from qamem.domain.errors import StoreError
from qamem.domain.runs import Observation, Step
from qamem.domain.times import from_iso

# As `Database.select`.
Select = Callable[[str, Sequence[str], Sequence[str]], list[Row]]
_CACHED_STEPS = 30_000


class StepCache:
    """Shared lists of steps, so that a test's passes are decoded once and hold one copy."""

    def __init__(self) -> None:
        self.lists: dict[str, tuple[Step, ...]] = {}
        self._size = 0

    def add(self, key: str, steps: tuple[Step, ...]) -> None:
        self.lists[key] = steps
        self._size += len(steps)
        while self._size > _CACHED_STEPS:
            self._size -= len(self.lists.pop(next(iter(self.lists))))


def added_keys(engine: Engine, old: str | None, new: str) -> list[tuple[Table, list[str]]]:
    changed = engine.tables_at(new) if old is None else _changed_tables(engine, old, new)
    return [
        (table, sorted(str(key) for (key,) in engine.added_rows(table.name, ["id"], old, new)))
        for table in RECORD_TABLES
        if table.name in changed
    ]


def _changed_tables(engine: Engine, old: str, new: str) -> set[str]:
    found = engine.run("SELECT to_table_name FROM dolt_diff_summary(?, ?)", [old, new])
    return {str(name) for (name,) in found.rows}


def records_at(
    engine: Engine, commit: str, table: Table, keys: Sequence[str], cache: StepCache
) -> list[Record]:
    records = selected(engine.select, table, keys, cache)
    if len(records) == len(keys):
        return records

    # The commit is not one that the head descends from, or rows were deleted by hand.
    def scan(name: str, columns: Sequence[str], wanted: Sequence[str]) -> list[Row]:
        among = set(wanted)
        return [row for row in engine.added_rows(name, columns, None, commit) if row[0] in among]

    return selected(scan, table, keys, StepCache())


def selected(select: Select, table: Table, keys: Sequence[str], cache: StepCache) -> list[Record]:
    """Those of the records that are there, in the order of their keys."""
    columns = COLUMNS_OF[table.name]
    rows = [row[1:] for row in sorted(select(table.name, ["id", *columns], keys), key=_first)]
    if table is RUNS:
        return _runs(select, [dict(zip(RUN_COLUMNS, row, strict=True)) for row in rows], cache)
    return cast("list[Record]", _values(table, rows))


def _runs(select: Select, rows: list[dict[str, Cell]], cache: StepCache) -> list[Record]:
    for table in SHARED_TABLES:
        if wanted := list({str(row[table.pointer]) for row in rows if row[table.pointer]}):
            shared = {
                key: dict(zip(table.columns, cells, strict=True))
                for key, *cells in select(table.name, table.names, wanted)
            }
            for row in rows:
                row.update(shared.get(row[table.pointer], ()))
    owners = [str(row[STEPS_POINTER] or row["id"]) for row in rows]
    steps = {key: cache.lists[key] for key in owners if key in cache.lists}
    pointed_at = {row[STEPS_POINTER] for row in rows}
    for key, listed in _steps(select, list(set(owners) - steps.keys())).items():
        steps[key] = listed
        if key in pointed_at:
            cache.add(key, listed)
    runs = _values(RUNS, [tuple(row[name] for name in RUNS.names) for row in rows])
    return [
        replace(cast("Observation", run), steps=steps.get(owner, ()))
        for run, owner in zip(runs, owners, strict=True)
    ]


def _steps(select: Select, keys: Sequence[str]) -> dict[str, tuple[Step, ...]]:
    rows = sorted(select(STEPS.name, STEPS.names, keys), key=lambda row: row[:2]) if keys else []
    lists: defaultdict[str, list[Step]] = defaultdict(list)
    for row, step in zip(rows, _values(STEPS, [row[2:] for row in rows]), strict=True):
        lists[str(row[0])].append(cast("Step", step))
    return {key: tuple(steps) for key, steps in lists.items()}


def _first(row: Row) -> str:
    return str(row[0])


def _values(table: Table, rows: Sequence[Row]) -> list[Value]:
    read = _FIELDS_OF[table.name]
    try:
        return [msgspec.convert(read(row), table.holds) for row in rows]
    except (ValueError, TypeError) as error:
        raise StoreError(
            f"The table {table.name} has a row that qamem did not write ({error}). "
            "Undo the commit that added it with Dolt's own tools, or restore a backup."
        ) from None


def _fields_of(table: Table) -> Callable[[Row], dict[str, Any]]:
    readers = {"boolean": bool, "time": from_iso, "times": _times, "json": msgspec.json.decode}
    plan: list[tuple[tuple[str, ...], Any]] = [
        (column.path, readers.get(column.kind)) for column in table.columns
    ]
    # NULL stands for None or for an empty collection, which a required field must be told.
    blanks = {
        field.name: () if table.columns[place].kind == "json" else None
        for field in msgspec.structs.fields(table.holds)
        for place, (path, _) in enumerate(plan)
        if field.required and path == (field.name,)
    }

    def read(row: Row) -> dict[str, Any]:
        fields: dict[str, Any] = dict(blanks)
        for (path, convert), cell in zip(plan, row, strict=True):
            if cell is not None:
                holder = fields.setdefault(path[0], {}) if len(path) > 1 else fields
                holder[path[-1]] = convert(cell) if convert else cell
        return fields

    return read


def _times(cell: str) -> list[int]:
    return [from_iso(text) for text in msgspec.json.decode(cell)]


_FIELDS_OF = {table.name: _fields_of(table) for table in (*RECORD_TABLES, STEPS)}
