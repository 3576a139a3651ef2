"""Free text through the gate: agents' insights, and the learnings file that people edit."""

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from qamem.daemon.store.reader import Reader
from qamem.domain.errors import InputError
from qamem.domain.learning.facts import NoteFact
from qamem.domain.privacy.details import scrubbed_prose
from qamem.domain.privacy.secret_patterns import scrub_patterns
from qamem.domain.trust.gate import Verdict
from qamem.evidence.files.text import plain_text
from qamem.evidence.pipeline.repository import secrets_around
from qamem.rollups import lookups

LEARNINGS_FILE = "qa-learnings.md"
MOST_CHARACTERS = 200_000
_MARKUP = re.compile(r"#{1,6}\s.*|[-=*_+>|:\s]*|(?:```|~~~)[`~\w +-]*")
_FRONT_MATTER = re.compile(r"\A---\r?\n(?:(?:[\w-]+:|[ \t]).*\n)+---\r?\n")
# A comment's opening may be quoted as code, and then it opens nothing.
_CODE_OR_COMMENT = re.compile(r"(`[^`\n]*`)|<!--(?:(?!<!--).)*?-->", re.DOTALL)


class NoteLine(NamedTuple):
    verdict: Verdict
    source: str  # an insight's id, or the file's name
    spec: str | None = None
    withheld: bool = False  # an agent's note is given whole or not at all


def storable(text: str, checkout: Path) -> str:
    """An agent's words, without secrets, codes or people's addresses."""
    return scrubbed_prose(text, secrets_around(checkout, (), os.environ))


def claims_in(text: str) -> str:
    """Markdown's headings, rules, comments and tables' heads claim nothing, and are skipped."""
    body = _FRONT_MATTER.sub("", text.removeprefix("\ufeff"))
    lines = [line.strip() for line in _CODE_OR_COMMENT.sub(r"\1", body).splitlines()]
    claims = (
        line
        for line, following in pairwise([*lines, ""])
        if not (_MARKUP.fullmatch(line) or _is_table_rule(following))
    )
    return scrub_patterns("\n".join(claims))


def _is_table_rule(line: str) -> bool:
    return {"|", "-"} <= set(line) <= set("|-: \t")


def readable_file_lines(reader: Reader) -> tuple[list[NoteLine], str | None]:
    """For a reply that is about more than the file: its lines, or else why it cannot be read."""
    try:
        return file_lines(reader), None
    except InputError as error:
        return [], str(error)


def file_lines(reader: Reader) -> list[NoteLine]:
    path = reader.checkout.root / LEARNINGS_FILE
    if not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            content = file.read(MOST_CHARACTERS + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > MOST_CHARACTERS:
        raise InputError(f"{path}: is over {MOST_CHARACTERS:,} bytes. Keep one line per learning.")
    verdicts = reader.check_text(claims_in(plain_text(content)))
    return [NoteLine(verdict, LEARNINGS_FILE) for verdict in verdicts]


def insight_lines(reader: Reader) -> Iterator[NoteLine]:
    """Newest first, judged as they are asked for."""
    for note in lookups.best_facts(reader.view, "insight"):
        if isinstance(note.fact, NoteFact):
            verdicts = reader.check_text(note.fact.content)
            withheld = not all(verdict.accepted for verdict in verdicts)
            yield from (NoteLine(each, note.id, note.fact.spec, withheld) for each in verdicts)


def score(verdicts: list[Verdict]) -> int:
    """The share of lines that are accepted, out of 100. Only a clean sheet rounds to 100."""
    return 100 * sum(verdict.accepted for verdict in verdicts) // max(len(verdicts), 1)
