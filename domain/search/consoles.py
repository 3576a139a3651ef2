"""A runner's console as it gets pasted: in colour, through a CI log, with failures in a row."""

import re
from collections import Counter
from itertools import takewhile

from qamem.domain.timeline.error_text import without_colours

# Each failure's heading, from Playwright's runner or from pytest.
_HEADING = re.compile(r"^(?: *\d+\) .* \u203a |_{3,} \S)", re.M)
_REPORT = re.compile(r"^(?: *1\) .* \u203a .*|=+ (?:FAILURES|ERRORS) =+)$", re.M)
_NUMBER = re.compile(r"\d+")
# What a time, a service's name or a quotation mark holds, and a bullet or pytest's `E` does not.
_PREFIX_MARK = re.compile(r"[0|:\]>]|\t")
_LONGEST_PREFIX, _FEWEST_PREFIXED = 200, 3


def as_printed(text: str) -> str:
    """Without colours, or whatever a log has put before most lines."""
    lines = without_colours(text).strip().splitlines()
    if prefix := _prefix_of(lines):
        lines = [prefix.sub("", line) for line in lines]
    return "\n".join(lines).strip()


def report_start(console: str) -> int:
    """Where the runner begins to list its failures. An error before that failed no test."""
    found = _REPORT.search(console)
    return found.end() if found else 0


def up_to_next_failure(text: str) -> str:
    """An error that was folded onto one line may begin with its own heading."""
    found = _HEADING.search(text, 1)
    return text[: found.start()] if found else text


def is_console(text: str) -> bool:
    return bool(_HEADING.search(text) or _REPORT.search(text))


def _prefix_of(lines: list[str]) -> re.Pattern[str] | None:
    """Lines are compared by shape, in which every number is 0."""
    starts = (line[:_LONGEST_PREFIX] for line in lines if line.strip())
    shapes = [_NUMBER.sub("0", start).split(" ") for start in starts]
    if len(shapes) < _FEWEST_PREFIXED:
        return None
    [(first, count)] = Counter(shape[0] for shape in shapes).most_common(1)
    if not first or count < max(_FEWEST_PREFIXED, len(shapes) / 2):
        return None
    columns = map(set, zip(*(shape for shape in shapes if shape[0] == first), strict=False))
    shared = " ".join(word for [word] in takewhile(lambda words: len(words) == 1, columns)).rstrip()
    if not _PREFIX_MARK.search(shared):
        return None
    return re.compile("^" + re.escape(shared).replace("0", r"\d+") + "(?: |$)")
