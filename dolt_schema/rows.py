"""Records to rows, with the plain SQL that inserts them. `reading` goes the other way."""

from base64 import b32hexencode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec

from qamem.dolt_schema.engine import Cell, Database, Row, marks
from qamem.dolt_schema.tables import (
    COLUMNS_OF,
    RECORD_TABLES,
    RUN_COLUMNS,
    RUNS,
    SHARED_TABLES,
    STEPS,
    STEPS_POINTER,
    TABLE_OF,
    TEST_COLUMNS,
    TRANSITIONS,
    Column,
    Table,
)
from qamem.domain.base import Record, Value, digest
from qamem.domain.errors import InputError
from qamem.domain.runs import Observation
from qamem.domain.times import iso

_KEYS_AT_ONCE = 500
_LONGEST_KEY = 255


def insert_new(database: Database, records: Iterable[Record]) -> list[Record]:
    """Insert the records whose keys are not there yet, and return them."""
    by_type: defaultdict[type[Value], dict[str, Record]] = defaultdict(dict)
    for record in records:
        by_type[type(record)][record.key] = record
    inserted: list[Record] = []
    for holds, by_key in by_type.items():
        table = TABLE_OF[holds]
        new = [by_key[key] for key in _absent(database, table.name, by_key)]
        if table is RUNS:
            _insert_runs(database, [run for run in new if isinstance(run, Observation)])
        else:
            _insert(database, table.name, [_record_row(table, record) for record in new])
        inserted += new
    return inserted


def check_fit(record: Record) -> None:
    """Raises InputError for what no column can hold."""
    _record_row(TABLE_OF[type(record)], record)
    if isinstance(record, Observation):
        _step_rows(record.key, record)


def any_record(database: Database) -> bool:
    return any(database.run(f"SELECT 1 FROM {table.name} LIMIT 1").rows for table in RECORD_TABLES)


def batches(keys: Sequence[str]) -> Iterator[Sequence[str]]:
    return (keys[start : start + _KEYS_AT_ONCE] for start in range(0, len(keys), _KEYS_AT_ONCE))


def _insert_runs(database: Database, runs: Sequence[Observation]) -> None:
    rows: list[Row] = []
    shared: defaultdict[str, dict[str, Row]] = defaultdict(dict)
    with_steps: dict[str, Observation] = {}
    for run in runs:
        cells = dict(zip(RUNS.names, _record_row(RUNS, run), strict=True))
        if not (run.failure or run.status in ("failed", "timedOut")):
            cells = _shortened(run, cells, shared)
        if run.steps:
            with_steps[str(cells.get(STEPS_POINTER, run.key))] = run
        rows.append(tuple(map(cells.get, RUN_COLUMNS)))
    _insert(database, RUNS.name, rows)
    for batch in batches(_absent(database, STEPS.name, with_steps, "AND seq = 0")):
        steps = [row for key in batch for row in _step_rows(key, with_steps[key])]
        _insert(database, STEPS.name, steps)
    ways = (_row(TRANSITIONS, way) for way in {way for run in runs for way in run.transitions})
    shared[TRANSITIONS.name] = {digest(way, length=16): way for way in ways}
    for name, by_id in shared.items():
        _insert(database, name, [(key, *by_id[key]) for key in _absent(database, name, by_id)])


def _shortened(
    run: Observation, cells: Mapping[str, Cell], shared: Mapping[str, dict[str, Row]]
) -> dict[str, Cell]:
    """The short row. What it points at is added to `shared`, by table."""
    short = dict(cells)
    for table in SHARED_TABLES:
        row = tuple(short.pop(name) for name in table.columns)
        if any(cell is not None for cell in row):
            short[table.pointer] = key = _shared_id(row)
            shared[table.name][key] = row
    if run.steps:
        short[STEPS_POINTER] = "s" + _shared_id(run.steps)  # after the keys that start with a time
    # A checkout's row stands beside its run's own, which names the test.
    return short | {name: "" if run.source == "checkout" else cells[name] for name in TEST_COLUMNS}


def _shared_id(content: object) -> str:
    """60 bits, in few characters: every pass stores several."""
    return b32hexencode(bytes.fromhex(digest(content, length=16)))[:12].decode().lower()


def _insert(database: Database, table: str, rows: Sequence[Row]) -> None:
    if rows:
        database.insert(table, COLUMNS_OF[table], rows)


def _absent(
    database: Database, table: str, by_key: Mapping[str, object], also: str = ""
) -> list[str]:
    """The keys that have no row yet, in order."""
    column, keys = "test_run_id" if table == STEPS.name else "id", sorted(by_key)
    present: set[Cell] = set()
    for batch in batches(keys):
        sql = f"SELECT {column} FROM {table} WHERE {column} IN ({marks(batch)}) {also}"
        present.update(key for (key,) in database.run(sql, batch).rows)
    return [key for key in keys if key not in present]


@contextmanager
def _fitting(record: Record) -> Iterator[None]:
    try:
        yield
    except OverflowError as error:
        table = TABLE_OF[type(record)].name
        raise InputError(f"{record.key[:80]} does not fit {table}: {error}.") from None


def _record_row(table: Table, record: Record) -> Row:
    with _fitting(record):
        if not 0 < len(record.key) <= _LONGEST_KEY:
            raise OverflowError(f"its key must have 1 to {_LONGEST_KEY} characters")
        return _row(table, record)


def _step_rows(key: str, run: Observation) -> list[Row]:
    with _fitting(run):
        return [(key, seq, *_row(STEPS, step)) for seq, step in enumerate(run.steps)]


def _row(table: Table, value: Value) -> Row:
    return tuple(_cell(column, value) for column in table.columns)


def _cell(column: Column, value: Any) -> Cell:
    for name in column.path:
        if (value := getattr(value, name)) is None:
            return None
    match column.kind:
        case "text":
            return str(value)
        case "integer" | "boolean":
            if not -(2**63) < value < 2**63:
                raise OverflowError(f"{column.name} is too large")
            return int(value)
        case "time":
            return iso(value)
        case "times":
            value = [iso(at) for at in value]
    return msgspec.json.encode(value, order="sorted").decode() if value else None
