"""Look-ups of tests. A case is one test in one project."""

from qamem.domain.runs import Case, Run
from qamem.rollups.codec import inflate
from qamem.rollups.view import View

_A_RUN_OF_EACH = "SELECT (SELECT body FROM runs WHERE case_id = cases.id LIMIT 1) FROM cases"


def cases_of(view: View, fact_id: str) -> list[Case]:
    """Those that have borne on a fact."""
    where = "id IN (SELECT case_id FROM case_facts WHERE fact = ?)"
    return _cases(view, f"{_A_RUN_OF_EACH} WHERE {where} ORDER BY id", fact_id)


def all_cases(view: View) -> list[Case]:
    return _cases(view, f"{_A_RUN_OF_EACH} ORDER BY spec, title, id")


def _cases(view: View, query: str, *values: str) -> list[Case]:
    return [inflate(body, Run).case for [body] in view.db.execute(query, values) if body]
