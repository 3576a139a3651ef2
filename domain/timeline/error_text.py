"""An error as runners print it, taken apart: what it says, and Playwright's log of the call.

One failure is printed in many ways: with colours, inside a pytest traceback, or followed by a
source snippet that may show a neighbouring test's password. Only the error's own words pass here.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile
from textwrap import dedent

_LONGEST_LINE = 4000
# XML cannot hold an escape character, so JUnit writers spell it out.
_COLOUR = re.compile(r"(?:\x1b|#x1B|\\u001b)\[[0-9;]{0,20}m")
_PYTEST_LINE = re.compile(r"E(?: {3}|$)")
_SNIPPET_OR_STACK = re.compile(r"\s*(?:>?\s*\d+ \||at .*(?::\d+(?::\d+)?\)?|<anonymous>\)?)$)")
_LOG_START = re.compile(r"call log:|=+ logs =+", re.IGNORECASE)
_LOG_END = re.compile(r"=+$|Aria snapshot:")
_DASH = r"[-\u2010-\u2015\u2022]"
_BULLET = re.compile(rf"(?:{_DASH} +)?(?:\d+ \u00d7 )?")
# Where a log begins in a text that lost its heading or its line ends.
_RUN_ON_LOG = re.compile(r"waiting for (?:locator|getBy\w+|get_by_\w+)\((?!.* failed: )")
_RUN_ON_ENTRY = re.compile(rf" {_DASH} (?=(?:\d+ . )?(?:locator|element|attempting|unexpected) )")
_CAPITALS = {"url": "URL", "html": "HTML", "css": "CSS", "js": "JS", "ok": "OK"}


@dataclass(frozen=True)
class ErrorText:
    lines: tuple[str, ...]
    log: tuple[str, ...]

    @property
    def headline(self) -> str:
        return self.lines[0] if self.lines else ""

    def find(self, pattern: str) -> re.Match[str] | None:
        return re.search(pattern, "\n".join(self.lines), re.MULTILINE)

    def logged(self, pattern: str) -> re.Match[str] | None:
        """The latest line of the log that starts with the pattern."""
        return next(filter(None, map(re.compile(pattern).match, reversed(self.log))), None)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text)


@lru_cache(maxsize=4)  # several rules in a row ask about one error
def parse_error(text: str) -> ErrorText:
    said: list[str] = []
    log: list[str] = []
    section: list[str] | None = said
    printed = [line[:_LONGEST_LINE] for line in without_colours(text).splitlines()]
    for line in map(str.strip, _with_log_apart(_last_exception(printed))):
        if _LOG_START.match(line):
            section = log
        elif _SNIPPET_OR_STACK.match(line) or _LOG_END.match(line):
            section = None
        elif line and section is not None:
            section.append(_BULLET.sub("", line, count=1) if section is log else line)
    return ErrorText(tuple(said), tuple(log))


def without_source(text: str) -> str:
    """The whole error as it was printed, up to the source and the stack that follow it."""
    lines = _last_exception([line[:_LONGEST_LINE] for line in without_colours(text).splitlines()])
    said = takewhile(lambda line: not _SNIPPET_OR_STACK.match(line), lines)
    return dedent("\n".join(said)).strip()


def javascript_name(name: str) -> str:
    """`to_have_url` is `toHaveURL`. A JavaScript name is returned as it is."""
    first, *rest = name.split("_")
    return first + "".join(_CAPITALS.get(word, word.title()) for word in rest)


def _with_log_apart(lines: list[str]) -> list[str]:
    """Other runners and log files fold an error onto one line, or drop the log's heading."""
    for index, line in enumerate(lines):
        if _LOG_START.fullmatch(line.strip()) or _SNIPPET_OR_STACK.match(line):
            break
        if found := _RUN_ON_LOG.search(line):
            said = _LOG_START.split(line[: found.start()])[0]
            entries = _RUN_ON_ENTRY.split(line[found.start() :])
            return [*lines[:index], said, "Call log:", *entries, *lines[index + 1 :]]
    return lines


def _last_exception(lines: list[str]) -> list[str]:
    """The exception that ended a Python traceback, without its frames. Other text is unchanged."""
    marked = [n for n, line in enumerate(lines) if _PYTEST_LINE.match(line)]
    if marked:
        first = last = marked.pop()
        while marked and marked.pop() == first - 1:
            first -= 1
        return [line[1:] for line in lines[first : last + 1]]
    starts = [n for n, line in enumerate(lines) if line.startswith("Traceback (most recent")]
    if not starts:
        return lines
    after = lines[starts[-1] + 1 :]
    return after[next((n for n, line in enumerate(after) if line[:1].strip()), len(after)) :]
