"""`test_runs` and `selector_history` as a user's query sees them: every run written out in full.

So a query gives the same answer whether a run is stored whole or as a short row.
"""

from collections.abc import Callable

from qamem.dolt_schema.engine import Rows
from qamem.dolt_schema.tables import RUNS, SHARED_TABLES, STEPS, STEPS_POINTER


def full_tables(schema: str, run: Callable[[str], Rows]) -> dict[str, str]:
    """Each table's name, and the query that stands for it. `schema` holds the stored ones."""
    columns = {
        name: run(f"SELECT * FROM {schema}.{name} LIMIT 0").columns
        for name in (RUNS.name, STEPS.name)
    }
    cells = {name: f"r.{name}" for name in columns[RUNS.name]}
    joins = ""
    for table in SHARED_TABLES:
        cells |= {name: f"COALESCE({table.name}.{name}, r.{name})" for name in table.columns}
        joins += f" LEFT JOIN {schema}.{table.name} ON {table.name}.id = r.{table.pointer}"
    runs = ", ".join(f"{cells[name]} AS {name}" for name in columns[RUNS.name])
    steps = ", ".join(f"s.{name} AS {name}" for name in columns[STEPS.name][1:])
    return {
        RUNS.name: f"SELECT {runs} FROM {schema}.{RUNS.name} AS r{joins}",
        STEPS.name: (
            f"SELECT r.id AS test_run_id, {steps} FROM {schema}.{RUNS.name} AS r "
            f"JOIN {schema}.{STEPS.name} AS s "
            f"ON s.test_run_id = COALESCE(r.{STEPS_POINTER}, r.id)"
        ),
    }
