"""A pasted error, restated as memory states a failure.

Most of what a runner prints is the same for every failure: "Timeout 30000ms exceeded", the log's
headings, a stack. Searched as it stands, it finds whichever failure says "timeout" most often.
"""

import re
from typing import NamedTuple

from qamem.domain.reading.error_text import without_colours
from qamem.domain.reading.failures import classify
from qamem.domain.search.terms import handles

_SIGNS = (
    r"\b(?:[Ll]ocator|[Pp]age|[Ff]rame)\.\w{1,30}:(?=\s)|Call log:|Timed out \d{1,9}ms"
    r"|(?:Test )?[Tt]imeout (?:of )?[\d.]{1,9}ms exceeded\.?"
)
_CLASS = r"[\w.]{0,60}(?:Error|Exception):(?=\s)"
_WAITING = r"waiting for (?=locator\(|get_?[Bb]y|frame_?[Ll]ocator\()"
# A class proves an error only at the start of a line: 'Error: try again' may be a text on a page.
_ERROR = re.compile(
    rf"{_SIGNS}|^E?[ \t]{{0,20}}{_CLASS}|strict mode violation:|(?:^|- ){_WAITING}", re.M
)
_BOILERPLATE = re.compile(
    rf"{_SIGNS}|(?<![\w.]){_CLASS}|expect\((?:locator|page|received)\)\.|\(expected\)"
    rf"|{_WAITING}|strict mode violation:|resolved to \d+ elements"
    # What follows in an error that was folded onto one line: its log, matches, snippet or stack.
    r"| (?:- (?:locator|element|attempting|retrying|unexpected) |\d+\) <|\d+ \| |at \S+:\d+).*"
)
# A line of a log, a listing or a stack, where the asker's own would start at the margin.
_PRINTED = re.compile(r"[\s>=`_-]|E(?: |$)|\S+:\d+\b|(?:Locator|Expected|Received|Timeout)[\w ]*:")
# The heading of a further failure, from Playwright's runner or from pytest.
_NEXT_FAILURE = re.compile(r"^(?: *\d+\) .* \u203a |_{3,} \S)", re.M)
_HOW_LONG = re.compile(r" — \w[\w .]* waited .*")
_LONGEST_TEXT, _LONGEST_ERROR, _LONGEST_LINE = 200_000, 20_000, 300
_LINES_AT_EACH_END = 3


class Restated(NamedTuple):
    subject: str
    around: str = ""  # the asker's own words, but also a runner's headings and totals
    aside: str = ""  # how its locator failed, which many other locators have done too


def restated(text: str) -> Restated:
    """The first failure in a text. Any other text is its own subject."""
    plain = without_colours(text[:_LONGEST_TEXT]).strip()
    if not (sign := _ERROR.search(plain)):
        return Restated(text)
    start = plain.rfind("\n", 0, sign.start()) + 1
    failure = classify(_NEXT_FAILURE.split(plain[start:][:_LONGEST_ERROR], maxsplit=1)[0])
    finding, around = _HOW_LONG.sub("", failure.message), _around(plain)
    if failure.locator:
        return Restated(f"{failure.locator} failed", around, finding)
    if handles(around):
        return Restated(f"failed {around}", aside=finding)
    is_mid_sentence = plain[start : sign.start()].strip() and not _has_printed_lines(plain)
    return Restated(text) if is_mid_sentence else Restated(f"failed: {finding}", around)


def _around(text: str) -> str:
    first, *others = text.splitlines()
    own = [first, *(line for line in others if line and not _PRINTED.match(line))]
    del own[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    return " ".join(_BOILERPLATE.sub(" ", line[:_LONGEST_LINE]) for line in own)


def _has_printed_lines(text: str) -> bool:
    return any(map(_PRINTED.match, text.splitlines()))
