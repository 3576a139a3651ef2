"""`memory_check_learnings`: the gate, on request."""

from typing import Annotated

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries import notes
from qamem.daemon.registry import Arguments, Result, described, tool
from qamem.domain.trust.gate import Verdict, judge_text


class LinesArguments(Arguments):
    text: Annotated[
        Annotated[str, Meta(max_length=notes.MOST_CHARACTERS)] | None,
        described(f"One learning a line. By default, the project's {notes.LEARNINGS_FILE}."),
    ] = None


class AcceptedLine(Result):
    line: str
    stale: bool
    failing: bool
    evidence: tuple[str, ...]


class RejectedLine(Result):
    line: str
    reason: str


class CheckedLines(Result):
    accepted: list[AcceptedLine]
    rejected: list[RejectedLine]
    score: int


@tool
def memory_check_learnings(call: Call, arguments: LinesArguments) -> CheckedLines:
    """Check notes against the evidence, storing nothing. A line is accepted if it names a URL, an
    element id, a data-* attribute or a locator, and passing runs have proved each one it names.
    """
    verdicts = _verdicts(call, arguments.text)
    return CheckedLines(
        accepted=[
            AcceptedLine(v.line, v.stale, v.failing, v.evidence) for v in verdicts if v.accepted
        ],
        rejected=[RejectedLine(v.line, v.reason) for v in verdicts if not v.accepted],
        score=notes.score(verdicts),
    )


def _verdicts(call: Call, text: str | None) -> list[Verdict]:
    if text is not None and not call.has_store:
        return judge_text(notes.claims_in(text), lambda anchor: [], [])
    with call.memory.read(call.checkout) as reader:
        if text is None:
            return [line.verdict for line in notes.file_lines(reader)]
        return reader.check_text(notes.claims_in(text))
