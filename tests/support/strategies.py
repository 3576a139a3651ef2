"""Any record at all, built from its type, so that a new field is covered without being named."""

from hypothesis import strategies as st
from msgspec import inspect

from qamem.dolt_schema.tables import RECORD_TABLES
from qamem.domain.base import sealed
from qamem.domain.times import from_iso

# Fields that are worked out on reading, and so have no column.
DERIVED_FIELDS = frozenset({"scope"})
_AWKWARD = [
    "",
    "\0",
    "a\0b",
    "null",
    "1e3",
    "007",
    "[]",
    "'\"\\%s?",
    " x ",
    "\r\n",
    "\ufeff😀\u2028",
]
TEXT = st.sampled_from(_AWKWARD) | st.text(max_size=12)
_TIME = st.integers(from_iso("0001-01-01"), from_iso("9999-12-31"))
_SPECIAL = {"at": _TIME, "window": st.none() | st.tuples(_TIME, _TIME), "key": st.just("")}


def _of(info, depth):
    match info:
        case inspect.StrType():
            return TEXT
        case inspect.IntType():
            return st.integers(-(2**63) + 1, 2**63 - 1)
        case inspect.BoolType():
            return st.booleans()
        case inspect.NoneType():
            return st.none()
        case inspect.LiteralType():
            return st.sampled_from(info.values)
        case inspect.UnionType():
            return st.one_of(_of(each, depth) for each in info.types)
        case inspect.VarTupleType():
            items = st.lists(_of(info.item_type, depth - 1), max_size=2) if depth else st.just([])
            return items.map(tuple)
        case inspect.DictType():
            return st.dictionaries(TEXT, _of(info.value_type, depth), max_size=2)
    fields = {
        field.name: _SPECIAL[field.name] if field.name in _SPECIAL else _of(field.type, depth)
        for field in info.fields
        if field.name not in DERIVED_FIELDS
    }
    return st.builds(info.cls, **fields)


def records():
    """One sealed record of each kind."""
    kinds = (_of(inspect.type_info(table.holds), 2) for table in RECORD_TABLES)
    return st.tuples(*(kind.map(sealed) for kind in kinds)).map(list)
