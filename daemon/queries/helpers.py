"""A helper, as every reply shows it."""

from qamem.daemon.registry import Result
from qamem.daemon.store.suite import Suite
from qamem.domain.suite.helpers import Helper, import_of

_MOST_STEPS = 8


class HelperRow(Result, rename={"statement": "import"}):
    name: str
    kind: str
    file: str
    line: int
    parameters: tuple[str, ...]
    statement: str | None  # None: its spec keeps it to itself, or pytest finds it unasked
    does: str


def helper_row(helper: Helper, suite: Suite) -> HelperRow:
    where = helper.file, helper.line
    statement = import_of(helper, suite.sources)
    return HelperRow(helper.name, helper.kind, *where, helper.parameters, statement, _does(helper))


def _does(helper: Helper) -> str:
    said = [
        f"{step.matcher or step.action} {subject}"
        for step in helper.steps
        if (subject := step.locator or step.target or step.argument)
    ]
    more = [f"and {len(said) - _MOST_STEPS} more"] if len(said) > _MOST_STEPS else []
    return "; ".join(said[:_MOST_STEPS] + more)
