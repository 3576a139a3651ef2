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
_HOW_LONG = re.compile(r" — \w[\w .]* waited .*")
_LONGEST_LINE = 500


class Restated(NamedTuple):
    subject: str
    aside: str = ""  # how its locator failed, which many other locators have done too


def restated(text: str) -> Restated:
    """What failed, with the words around the error. Any other text is its own subject."""
    plain = without_colours(text).strip()
    if not (sign := _ERROR.search(plain)):
        return Restated(text)
    failure = classify(plain[plain.rfind("\n", 0, sign.start()) + 1 :])
    finding = _HOW_LONG.sub("", failure.message)
    first, *others = plain.splitlines()
    ends = [first, *(line for line in others[-1:] if not _PRINTED.match(line))]
    around = " ".join(_BOILERPLATE.sub(" ", end[:_LONGEST_LINE]) for end in ends)
    if failure.locator or handles(around):
        return Restated(f"{failure.locator or ''} failed {around}", finding)
    return Restated(f"failed: {finding} {around}")
