"""A pasted error, restated as memory states a failure.

Most of what a runner prints is the same for every failure: "Timeout 30000ms exceeded", the log's
headings, a stack. Searched as it stands, it finds whichever failure says "timeout" most often.
"""

import re
from typing import NamedTuple

from qamem.domain.locators import find_in_prose
from qamem.domain.runs import Failure
from qamem.domain.search import consoles
from qamem.domain.search.cues import FRAMING
from qamem.domain.search.terms import handles, terms
from qamem.domain.timeline.error_text import without_colours
from qamem.domain.timeline.failures import classify

_SIGNS = (
    r"\b(?:[Ll]ocator|[Pp]age|[Ff]rame)\.\w{1,30}:(?=\s)|Call log:|Timed out \d{1,9}ms"
    r"|(?:Test )?[Tt]imeout (?:of )?[\d.]{1,9}ms exceeded\.?"
)
_CLASS = r"[\w.]{0,60}(?:Error|Exception):(?=\s)"
_WAITING = r"waiting for (?=locator\(|get_?[Bb]y|frame_?[Ll]ocator\()"
_SUMMARY = re.compile(r"^(?:FAILED|ERROR) \S+::.{1,300}? - ", re.M)
# A class proves an error only at the start of a line: 'Error: try again' may be a text on a page.
_ERROR = re.compile(
    rf"{_SIGNS}|^E?[ \t]{{0,20}}{_CLASS}|strict mode violation:|(?:^|- ){_WAITING}"
    rf"|^E {{3}}|{_SUMMARY.pattern}",
    re.M,
)
# Nor does anything that a locator looks for.
_LABEL = re.compile(r"""(?:[Bb]y_?\w{4,12}\(|(?:name|has_?[Tt]ext)[:=] ?)(['"]).{1,200}?\1""")
_LOCATOR_LINE = re.compile(rf"(?:{_WAITING}|\bLocator: +)(.+)")
_BOILERPLATE = re.compile(
    rf"{_SIGNS}|(?<![\w.]){_CLASS}|expect\((?:locator|page|received)\)\.|\(expected\)"
    rf"|{_WAITING}|strict mode violation:|resolved to \d+ elements"
    r"|while (?:running|setting up|tearing down) \".*"
    # What follows in an error that was folded onto one line: its log, matches, snippet or stack.
    r"| (?:- (?:locator|element|attempting|retrying|unexpected) |\d+\) <|\d+ \| |at \S+:\d+).*"
)
# A line of a log, a listing or a stack, where the asker's own would start at the margin.
_PRINTED = re.compile(r"[\s>=`_-]|E(?: |$)|\S+:\d+\b|(?:Locator|Expected|Received|Timeout)[\w ]*:")
_HOW_LONG = re.compile(r" — \w[\w .]* waited .*")
_LONGEST_TEXT, _LONGEST_ERROR, _LONGEST_LINE = 200_000, 20_000, 300
_LINES_AT_EACH_END = 3


class Restated(NamedTuple):
    subject: str
    around: str = ""  # the asker's own words, but also a runner's headings and totals
    aside: str = ""  # how its locator failed, which many other locators have done too


def restated(text: str) -> Restated:
    """The first failure in a text. Any other text is its own subject."""
    text = text[:_LONGEST_TEXT]
    plain = consoles.as_printed(text)
    unlabelled = _LABEL.sub(lambda label: " " * len(label[0]), plain)
    sign = _ERROR.search(unlabelled, consoles.report_start(plain)) or _ERROR.search(unlabelled)
    if not sign:
        return Restated(without_colours(text))
    start = plain.rfind("\n", 0, sign.start()) + 1
    failure = _failure(consoles.up_to_next_failure(plain[start:][:_LONGEST_ERROR]))
    finding, around = _HOW_LONG.sub("", failure.message), _around(plain)
    if failure.locator:
        return Restated(f"{failure.locator} failed", around, finding)
    if consoles.is_console(plain) or _SUMMARY.match(plain, start):
        return Restated(f"failed: {finding}", around)
    if plain[start : sign.start()].strip() and not (handles(around) or _has_printed_lines(plain)):
        return Restated(plain)  # an error in the middle of a sentence
    # A bare timeout could be any test's, so whatever is said beside it is the subject.
    is_bare = failure.cause in ("wait_timeout", "test_timeout")
    if handles(around) or (is_bare and not FRAMING.issuperset(terms(around))):
        return Restated(f"failed {around}", aside=finding)
    return Restated(f"failed: {finding}", around)


def _failure(error: str) -> Failure:
    """A runner ends the line after the locator. Whoever pastes it may go on, or close a quote."""
    failure = classify(error := _SUMMARY.sub("", error, count=1))
    if failure.locator or not (line := _LOCATOR_LINE.search(error)):
        return failure
    for mention in find_in_prose(line[1])[:1]:
        failure = classify(error[: line.start(1) + mention.end] + error[line.end() :])
    return failure


def _around(text: str) -> str:
    first, *others = text.splitlines()
    own = [first, *(line for line in others if line and not _PRINTED.match(line))]
    del own[_LINES_AT_EACH_END:-_LINES_AT_EACH_END]
    return " ".join(_BOILERPLATE.sub(" ", line[:_LONGEST_LINE]) for line in own)


def _has_printed_lines(text: str) -> bool:
    return any(map(_PRINTED.match, text.splitlines()))
