"""Each line that a person or an agent has written down, with the gate's verdict on it."""

from itertools import chain, islice

from qamem.daemon.calls import Call
from qamem.daemon.queries import notes
from qamem.daemon.registry import Arguments, Result

_LINES = 500


class NoteRow(Result):
    line: str
    accepted: bool
    stale: bool
    reason: str
    evidence: tuple[str, ...]
    source: str
    spec_path: str | None


class Notes(Result):
    file: str
    notes: list[NoteRow]
    more: bool


def show(call: Call, query: Arguments) -> Notes:
    with call.memory.read(call.checkout) as reader:
        lines = chain(notes.file_lines(reader), notes.insight_lines(reader))
        found = [
            NoteRow(said.line, said.accepted, said.stale, said.reason, said.evidence, source, spec)
            for said, source, spec in islice(lines, _LINES + 1)
        ]
    return Notes(notes.LEARNINGS_FILE, found[:_LINES], more=len(found) > _LINES)
