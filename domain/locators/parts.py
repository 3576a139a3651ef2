"""The typed parts of a locator. Each narrows or moves from what the parts before it found.

How each matches: https://playwright.dev/docs/locators
"""

import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias

from qamem.domain.base import Value

# Each level of nesting doubles a selector's backslashes, so depth needs a bound of its own.
MAX_DEPTH = 8
MAX_LENGTH = 20_000

# In the order in which Playwright writes them.
STATES = ("checked", "disabled", "selected", "expanded", "includeHidden", "level", "pressed")

_REGEX_PIECE = re.compile(r"\\.|\[(?>(?:\\.|[^\]\\])*)\]?|[/\n\r]", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)|>>", re.DOTALL)
_REGEX_FLAGS = {"i": re.IGNORECASE, "m": re.MULTILINE, "s": re.DOTALL}


class Text(Value, frozen=True):
    value: str
    exact: bool = False

    def matches(self, text: str) -> bool:
        wanted, found = " ".join(self.value.split()), " ".join(text.split())
        return wanted == found if self.exact else wanted.lower() in found.lower()


class Regex(Value, frozen=True):
    """A regular expression, in JavaScript's syntax."""

    source: str
    flags: str = ""

    def matches(self, text: str) -> bool:
        """False, too, for the few expressions that Python cannot read."""
        compiled = _compiled(self.source, self.flags)
        return compiled is not None and compiled.search(text) is not None


Pattern: TypeAlias = Text | Regex
State: TypeAlias = tuple[str, bool | int | str]
ByKind: TypeAlias = Literal["text", "label", "placeholder", "alt", "title", "testid"]
NestedKind: TypeAlias = Literal["has", "has-not", "and", "or", "chain"]


class RawSelector(Value, frozen=True):
    """What is passed to `locator()`: CSS, XPath, or any other engine's `name=body`."""

    engine: str
    body: str


class Role(Value, frozen=True):
    role: str
    name: Pattern | None = None
    description: Pattern | None = None
    states: tuple[State, ...] = ()


class By(Value, frozen=True):
    """A `getBy…` call other than by role. `attribute` is where a test id is looked up."""

    kind: ByKind
    pattern: Pattern
    attribute: str = "data-testid"


class HasText(Value, frozen=True):
    pattern: Pattern
    negated: bool = False


class Visible(Value, frozen=True):
    visible: bool


class Nth(Value, frozen=True):
    index: int


class EnterFrame(Value, frozen=True):
    pass


class Nested(Value, frozen=True):
    kind: NestedKind
    parts: tuple["Part", ...]


Part: TypeAlias = RawSelector | Role | By | HasText | Visible | Nth | EnterFrame | Nested

ANY_FRAME = RawSelector("internal:control", "any-frame")


def walk(parts: tuple[Part, ...]) -> Iterator[Part]:
    for part in parts:
        yield part
        if isinstance(part, Nested):
            yield from walk(part.parts)


def regex(source: str, flags: str) -> Regex:
    """One spelling for an expression, whichever language or selector it was read from."""
    unicode = "u" in flags or "v" in flags

    def in_selector(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0] if unicode else r"\>\>"
        return match[1] if match[1] in "\"'`" else match[0]

    def in_literal(match: re.Match[str]) -> str:
        return r"\/" if match[0] == "/" else match[0].replace("\n", r"\n").replace("\r", r"\r")

    source = _REGEX_PIECE.sub(in_literal, _ESCAPE.sub(in_selector, source))
    return Regex(source or "(?:)", "".join(sorted(set(flags))))


@lru_cache(maxsize=256)
def _compiled(source: str, flags: str) -> re.Pattern[str] | None:
    options = sum(_REGEX_FLAGS.get(flag, 0) for flag in flags)
    try:
        with warnings.catch_warnings(action="ignore"):
            return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", source), options)
    except (re.error, OverflowError, RecursionError):
        return None
