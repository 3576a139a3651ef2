"""Each line that a person or an agent has written down, marked as agents are given it."""

from collections.abc import Iterable
from typing import Literal, get_args

from qamem.daemon.calls import Call
from qamem.daemon.queries import notes
from qamem.daemon.queries.notes import NoteLine
from qamem.daemon.registry import Result
from qamem.daemon.web.views.listing import Listed, ListQuery

# The worst first.
Standing = Literal["rejected", "withheld", "contradicted", "stale", "accepted"]
_LINES = 300


class NoteRow(Result):
    line: str
    status: Standing
    reason: str
    evidence: tuple[str, ...]
    source: str
    spec_path: str | None


class Notes(Result):
    file: str
    problem: str | None  # why the file cannot be read
    people: Listed[NoteRow]
    agents: Listed[NoteRow]


def show(call: Call, query: ListQuery) -> Notes:
    with call.memory.read(call.checkout) as reader:
        written, problem = notes.readable_file_lines(reader)
        agents = list(map(_row, notes.insight_lines(reader)))
    return Notes(
        file=notes.LEARNINGS_FILE,
        problem=problem,
        people=query.cut(_worst_first(map(_row, written)), _LINES),
        agents=query.cut(_worst_first(agents), _LINES),
    )


def _row(line: NoteLine) -> NoteRow:
    said = line.verdict
    return NoteRow(said.line, _standing(line), said.reason, said.evidence, line.source, line.spec)


def _standing(line: NoteLine) -> Standing:
    verdict = line.verdict
    if not verdict.accepted:
        return "rejected"
    if line.withheld:
        return "withheld"
    return "contradicted" if verdict.failing else "stale" if verdict.stale else "accepted"


def _worst_first(rows: Iterable[NoteRow]) -> list[NoteRow]:
    return sorted(rows, key=lambda row: get_args(Standing).index(row.status))
