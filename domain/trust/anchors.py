"""Anchors: the things in a line of free text that evidence can confirm.

Both sides are reduced to the same normal values, so grounding is a test of equality. `#save` is
never confirmed by `#save-draft`, nor `/cart` by `/cart/items`.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from qamem.domain.base import Value
from qamem.domain.locators import (
    By,
    EnterFrame,
    Locator,
    Nested,
    Part,
    Query,
    Role,
    Text,
    find_in_prose,
    from_parts,
)
from qamem.domain.pages.names import is_loopback, page_name
from qamem.domain.pages.tree import Element

_VALUE = r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>[\w-]+(?:[.:/][\w-]+)*))"""
_IN_PROSE = re.compile(
    rf"""
      (?P<url>\bhttps?://[^\s<>"'`]+)
    | (?<![^\s("'`\[=→\u2018\u201c*,])(?P<path>/(?![/*>])[^\s<>"'`,*\u2019\u201d]*)
    | (?<![\w-])(?P<key>data-[\w-]+|id(?=\s*=))(?:\s*=\s*{_VALUE})?
    | (?<![&\#/])\#(?P<id>(?:[^\W\d]|-[^\W\d])(?:[\w-]|\\[^\w\s])*)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_IN_CSS = re.compile(
    rf"""
      \[\s*(?P<key>[\w-]+)\s*(?:=\s*{_VALUE}\s*)?\]
    | \#(?P<id>(?:[\w-]|\\[0-9a-fA-F]{{1,6}}[ ]?|\\.)+)
    | (?P<open>\() | (?P<close>\)) | "[^"]*" | '[^']*' | \[[^\[\]]*\] | \\.
    """,
    re.VERBOSE,
)
_IN_XPATH = re.compile(rf"\[\s*@(?P<key>[\w-]+)\s*=\s*{_VALUE}\s*\]")
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")


class Anchor(Value, frozen=True):
    """`value` is a page's name, an id, `data-x=value` or a bare `data-x`, or a locator's code."""

    kind: Literal["page", "id", "attribute", "locator"]
    value: str


def anchors_in(line: str, own_origins: Iterable[str] = ()) -> list[Anchor]:
    """In order, each once. A locator is one anchor, whatever its arguments hold.

    A URL on this machine or at one of `own_origins` names the application's own page.
    """
    origins = tuple(own_origins)
    anchors: list[Anchor] = []
    done = 0
    for mention in find_in_prose(line):
        anchors += _in_prose(line[done : mention.start], origins)
        anchors.append(Anchor("locator", mention.locator.code))
        done = mention.end
    anchors += _in_prose(line[done:], origins)
    return list(dict.fromkeys(anchors))


def anchors_of(locator: Locator, element: Element | None = None) -> list[Anchor]:
    """What is known to exist once `locator` has held, and resolved to `element`."""
    anchors = [Anchor("locator", locator.code)]
    if not locator.union:
        anchors += _proven_by(locator.parts)
    for key, value in element.attributes.items() if element else ():
        anchors += _attribute_anchors(key, value)
    return list(dict.fromkeys(anchors))


def _in_prose(text: str, origins: tuple[str, ...]) -> Iterator[Anchor]:
    for match in _IN_PROSE.finditer(text):
        if match["id"]:
            yield Anchor("id", _unescaped(match["id"]))
        elif match["key"]:
            # With no value, "data-driven" is a word unless it is set off as code.
            if _value(match) is not None or text[: match.start()].endswith(("[", "`")):
                yield from _attribute(match["key"], _value(match))
        elif name := _page(match, origins):
            yield Anchor("page", name)


def _page(match: re.Match[str], origins: tuple[str, ...]) -> str | None:
    url = match[0].rstrip(".,;:!?")
    for opener, closer in ("()", "[]"):
        if url.endswith(closer) and url.count(closer) > url.count(opener):
            url = url.rstrip(f"{closer}.,;:!?")
    if url == "/" and not match.string[: match.start()].endswith(("`", "'", '"')):
        return None
    if match["path"] or is_loopback(url):
        return page_name(url)
    names = [page_name(url, origin) for origin in (*origins, "")]
    return min(filter(None, names), key=len, default=None)


def _proven_by(parts: tuple[Part, ...]) -> Iterator[Anchor]:
    """Every prefix of a chain found something, and so did each finder in it.

    A finder inside a frame says nothing of the page around it, so it does not stand alone.
    """
    in_frame = False
    for at, part in enumerate(parts):
        in_frame = in_frame or isinstance(part, EnterFrame)
        if isinstance(parts[0], Query | Role | By):
            yield Anchor("locator", from_parts(parts[: at + 1]).code)
        if isinstance(part, Query | Role | By) and not in_frame:
            yield Anchor("locator", from_parts([part]).code)
        match part:
            case By("testid", Text(value), attribute):
                yield from _attribute_anchors(attribute, value)
            case Query():
                yield from _in_query(part)
            case Nested(kind, inner) if kind != "has-not":
                found = _proven_by(inner)
                yield from (anchor for anchor in found if not in_frame or anchor.kind != "locator")


def _in_query(query: Query) -> Iterator[Anchor]:
    if query.engine == "xpath":
        if not re.search(r"\bnot\s*\(|\bor\b", query.body):
            for match in _IN_XPATH.finditer(query.body):
                yield from _attribute_anchors(match["key"], _value(match))
    elif query.engine != "css":
        yield from _attribute_anchors(query.engine, query.body.strip("\"'"))
    else:
        # What stands in :not(…) or :is(…) need not exist.
        depth = 0
        for match in _IN_CSS.finditer(query.body):
            depth += bool(match["open"]) - bool(match["close"])
            if depth == 0 and (match["id"] or match["key"]):
                value = match["id"] or _value(match)
                yield from _attribute_anchors(match["key"] or "id", value and _unescaped(value))


def _attribute_anchors(key: str, value: str | None) -> Iterator[Anchor]:
    """An attribute that exists, in each of the ways that a note may name it."""
    yield from _attribute(key, value)
    if key != "id":
        yield from _attribute(key, None)
    if value and key == "data-testid":
        yield Anchor("locator", from_parts([By("testid", Text(value))]).code)
    if value and key == "id" and re.fullmatch(r"[^\W\d][\w-]*", value):
        yield Anchor("locator", from_parts([Query("css", f"#{value}")]).code)


def _attribute(key: str, value: str | None) -> Iterator[Anchor]:
    key = key.lower()
    if key == "id" and value:
        yield Anchor("id", value)
    elif key.startswith("data-"):
        yield Anchor("attribute", key if value is None else f"{key}={value}")


def _value(match: re.Match[str]) -> str | None:
    values = (match[quoting] for quoting in ("double", "single", "bare"))
    return next((value for value in values if value is not None), None)


def _unescaped(css: str) -> str:
    return _CSS_ESCAPE.sub(lambda match: match[2] or chr(min(int(match[1], 16), 0x10FFFF)), css)
