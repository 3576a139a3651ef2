"""CSS selectors, parsed: those in a page's stylesheets, and those in a test's locators.

The grammar: https://www.w3.org/TR/selectors-4/#grammar
Playwright's additions: https://playwright.dev/docs/other-locators#css-locator
"""

import re
from functools import lru_cache
from typing import NamedTuple

NAME = r"(?>(?:[\w\-\u0080-\U0010ffff]|\\[0-9a-fA-F]{1,6}[ ]?|\\.)+)"
_STRING = r""""(?>(?:[^"\\]|\\.)*)"|'(?>(?:[^'\\]|\\.)*)'"""
_SIMPLE = re.compile(
    rf"""\s*+(?P<combinator>[>+~])\s*+ | (?P<space>\s++) | (?P<kind>[.\#]|::?)?(?P<name>{NAME}) | \*
    | \[\s*+(?P<key>{NAME})\s*+
      (?:(?P<operator>[~|^$*]?=)\s*+(?P<value>{_STRING}|{NAME})\s*+(?P<case>[is])?\s*+)?\]""",
    re.VERBOSE,
)
_STRUCTURE = re.compile(rf"{_STRING}|\\.|[(),]")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")
_MAX_LENGTH = 1000


class Attribute(NamedTuple):
    key: str
    operator: str = ""
    value: str = ""
    any_case: bool = False

    def accepts(self, found: str | None) -> bool:
        if found is None:
            return False
        wanted, found = (
            (self.value.lower(), found.lower()) if self.any_case else (self.value, found)
        )
        match self.operator:
            case "=":
                return found == wanted
            case "~=":
                return wanted in found.split()
            case "|=":
                return found == wanted or found.startswith(wanted + "-")
            case "^=":
                return found.startswith(wanted)
            case "$=":
                return found.endswith(wanted)
        return wanted in found


class Compound(NamedTuple):
    """What one element must be. An id or a class is a test of that attribute."""

    combinator: str  # how the compound before relates to this one: " ", ">", "+" or "~"
    tag: str
    attributes: tuple[Attribute, ...]
    pseudos: tuple[tuple[str, str], ...]  # name and argument


Selector = tuple[Compound, ...]


@lru_cache(maxsize=8192)
def parse(text: str) -> Selector | None:
    """None for a list of selectors, or for anything that is not CSS."""
    text = text.strip()
    if not 0 < len(text) <= _MAX_LENGTH:
        return None
    done: list[Compound] = []
    current, at = Compound(" ", "", (), ()), 0
    while at < len(text):
        token = _SIMPLE.match(text, at)
        if token is None:
            return None
        at = token.end()
        if token["combinator"] or token["space"]:
            done.extend([current] if token.start() else [])
            current = Compound(token["combinator"] or " ", "", (), ())
        elif (token["kind"] or "").startswith(":"):
            end = _closing(text, at) if text.startswith("(", at) else at
            pseudo = token["name"].lower(), text[at + 1 : end - 1]
            current, at = current._replace(pseudos=(*current.pseudos, pseudo)), end
        elif token["kind"] or token["key"]:
            current = current._replace(attributes=(*current.attributes, _attribute(token)))
        else:
            current = current._replace(tag=(token["name"] or "").lower())
    return (*done, current)


def _attribute(token: re.Match[str]) -> Attribute:
    if token["kind"]:
        key, operator = ("id", "=") if token["kind"] == "#" else ("class", "~=")
        return Attribute(key, operator, unescaped(token["name"]))
    value = token["value"] or ""
    value = value[1:-1] if value.startswith(("'", '"')) else value
    key = unescaped(token["key"]).lower()
    return Attribute(key, token["operator"] or "", unescaped(value), token["case"] == "i")


def _closing(text: str, start: int) -> int:
    depth = 0
    for mark in _STRUCTURE.finditer(text, start):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if depth == 0:
            return mark.end()
    return len(text)


def split_list(text: str) -> list[str]:
    """The selectors of a comma-separated list."""
    if "(" not in text and "[" not in text and "\\" not in text:
        return text.split(",")
    selectors, start, depth = [], 0, 0
    for mark in _STRUCTURE.finditer(text):
        depth += (mark[0] == "(") - (mark[0] == ")")
        if mark[0] == "," and depth == 0:
            selectors.append(text[start : mark.start()])
            start = mark.end()
    return [*selectors, text[start:]]


def unescaped(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return escape[2] or chr(min(int(escape[1], 16), 0x10FFFF))

    return _ESCAPE.sub(character, text) if "\\" in text else text
