"""The mapping between records and columns, which no engine has a part in."""

import pytest
from msgspec import inspect
from msgspec.structs import replace

from qamem.dolt_schema.rows import check_fit
from qamem.dolt_schema.tables import RECORD_TABLES, STEPS, TABLE_OF
from qamem.domain import records, runs
from qamem.domain.base import Dated, Record
from qamem.domain.errors import InputError
from qamem.domain.pages import tree
from tests.support.sealed import observation
from tests.support.strategies import DERIVED_FIELDS

TABLES = [*RECORD_TABLES, STEPS]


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
    held = {*table.fields.values(), "steps", *DERIVED_FIELDS}
    for field in inspect.type_info(table.holds).fields:
        if field.name not in held:
            options = getattr(field.type, "types", [field.type])
            inner = [each.name for kind in options for each in getattr(kind, "fields", ())]
            inner = set(inner) - DERIVED_FIELDS
            assert inner, f"{field.name} needs a column, in a new file in formats/"
            assert {f"{field.name}.{name}" for name in inner} <= held


@pytest.mark.parametrize("change", [{"duration_ms": 2**63}, {"window": (0, 2**62)}, {"key": ""}])
def test_what_no_column_can_hold_is_refused(change):
    with pytest.raises(InputError, match="does not fit test_runs"):
        check_fit(replace(observation(1), **change))
