"""The mapping between records and columns, which no engine has a part in."""

import pytest
from msgspec import inspect
from msgspec.structs import replace

from qamem.dolt_schema.rows import rows_of
from qamem.dolt_schema.tables import RECORD_TABLES, TABLE_OF
from qamem.domain import records, runs
from qamem.domain.base import Dated, Record, sealed
from qamem.domain.errors import InputError
from qamem.domain.pages import tree
from tests.support.sealed import observation

TABLES = [each for table in RECORD_TABLES for each in (table, *table.parts.values())]


def test_every_kind_of_record_has_a_table():
    kinds = {
        kind
        for module in (records, runs, tree)
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Record)
    }
    assert kinds - {Record, Dated, runs.Attempt, runs.Run} == set(TABLE_OF)


@pytest.mark.parametrize("table", TABLES, ids=lambda table: table.name)
def test_every_field_has_a_column(table):
    held = {*table.fields.values(), *table.parts}
    for field in inspect.type_info(table.holds).fields:
        if field.name not in held:
            options = getattr(field.type, "types", [field.type])
            inner = [each.name for kind in options for each in getattr(kind, "fields", ())]
            assert inner, f"{field.name} needs a column, in a new file in formats/"
            assert {f"{field.name}.{name}" for name in inner} <= held


def test_the_order_of_a_mapping_does_not_reach_its_row():
    one = sealed(replace(observation(1), scripts={"a.ts": "1", "b.ts": None}))
    other = sealed(replace(observation(1), scripts={"b.ts": None, "a.ts": "1"}))
    table = TABLE_OF[runs.Observation]
    assert rows_of(table, [one]) == rows_of(table, [other])


@pytest.mark.parametrize("change", [{"duration_ms": 2**63}, {"window": (0, 2**62)}, {"key": ""}])
def test_what_no_column_can_hold_is_refused(change):
    with pytest.raises(InputError, match="does not fit test_runs"):
        rows_of(TABLE_OF[runs.Observation], [replace(observation(1), **change)])
