"""The words in a locator that a person would search by."""

import re
from collections.abc import Iterator

from qamem.domain.locators.locator import Locator
from qamem.domain.locators.parts import By, HasText, Nested, Part, Pattern, RawSelector, Role, Text

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~]+")
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_REGEX_SYNTAX = re.compile(r"\\[pP]\{\w*\}|\\.|\[[^\[\]]*\]|\{[\d,]*\}|\(\?<\w+>")
_QUERY_SYNTAX = re.compile(
    r"""("[^"]*"|'[^']*')"""
    r"|(?<![\w-])[\w-]++(?:\s*+[~|^$*]?=|::|\()"
    r"|\(\d+\)|\[\d+\]|(?<!\\):[\w-]++(?:\(\d+\))?|@[\w-]+"
    r"|(?<![\w.#-])(?:div|span|a|p|li|ul|tr|td|tbody|and|or|i|s)(?![\w-])"
)


def words(locator: Locator | tuple[Part, ...]) -> tuple[str, ...]:
    """In lower case and in order, each once. Identifiers are split, and syntax is left out."""
    parts = locator.parts if isinstance(locator, Locator) else locator
    found = (word for text in _texts(parts) for word in _WORD.findall(_HUMP.sub(" ", text)))
    return tuple(dict.fromkeys(word.lower() for word in found if any(map(str.isalnum, word))))


def _texts(parts: tuple[Part, ...]) -> Iterator[str]:
    for part in parts:
        match part:
            case Role(role, name, description):
                yield from (role, _plain(name), _plain(description))
            case By(pattern=pattern) | HasText(pattern, negated=False):
                yield _plain(pattern)
            case Nested(kind, inner) if kind != "has-not":
                yield from _texts(inner)
            case RawSelector("css" | "xpath" | "role", body):
                yield _QUERY_SYNTAX.sub(lambda match: f" {match[1] or ''} ", body)
            case RawSelector(engine, body) if not engine.startswith("internal:"):
                literal = re.fullmatch(r"/(.*)/[a-z]*", body)
                yield _REGEX_SYNTAX.sub(" ", literal[1]) if literal else body


def _plain(pattern: Pattern | None) -> str:
    if pattern is None:
        return ""
    return pattern.value if isinstance(pattern, Text) else _REGEX_SYNTAX.sub(" ", pattern.source)
