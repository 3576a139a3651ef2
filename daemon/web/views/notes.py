"""Each line that a person or an agent has written down, marked as agents are given it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, get_args

from qamem.daemon.calls import Call
from qamem.daemon.queries import notes
from qamem.daemon.queries.notes import NoteLine
from qamem.daemon.registry import Result
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.domain.errors import InputError
from qamem.domain.trust.gate import Verdict

# The worst first. `withheld`: recall gives an agent's note whole or not at all.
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
        try:
            written, problem = notes.file_lines(reader), None
        except InputError as error:
            written, problem = [], str(error)
        saved: defaultdict[str, list[NoteLine]] = defaultdict(list)
        for line in notes.insight_lines(reader):
            saved[line.source].append(line)
    agents = (
        _row(line, is_whole=all(each.verdict.accepted for each in note))
        for note in saved.values()
        for line in note
    )
    return Notes(
        file=notes.LEARNINGS_FILE,
        problem=problem,
        people=query.cut(_worst_first(map(_row, written)), _LINES),
        agents=query.cut(_worst_first(agents), _LINES),
    )


def _row(line: NoteLine, is_whole: bool = True) -> NoteRow:
    said = line.verdict
    status = _standing(said, is_whole)
    return NoteRow(said.line, status, said.reason, said.evidence, line.source, line.spec)


def _standing(verdict: Verdict, is_whole: bool) -> Standing:
    if not verdict.accepted:
        return "rejected"
    if not is_whole:
        return "withheld"
    return "contradicted" if verdict.failing else "stale" if verdict.stale else "accepted"


def _worst_first(rows: Iterable[NoteRow]) -> list[NoteRow]:
    return sorted(rows, key=lambda row: get_args(Standing).index(row.status))
