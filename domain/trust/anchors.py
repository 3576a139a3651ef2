"""Anchors: the things in a line of free text that evidence can confirm.

Both sides are reduced to the same normal values, so grounding is a test of equality. `#save` is
never confirmed by `#save-draft`, nor `/cart` by `/cart/items`.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

from qamem.domain.base import Value
from qamem.domain.errors import InputError
from qamem.domain.locators import (
    By,
    EnterFrame,
    Locator,
    Nested,
    Part,
    RawSelector,
    Role,
    Text,
    find_in_prose,
    from_parts,
    from_selector,
)
from qamem.domain.pages.names import is_loopback, page_with_query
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
_SELECTOR_IN_PROSE = re.compile(
    r"""`([^`]{1,200})`|"([^"]{1,200})"|(?<!\w)'([^']{1,200})'"""
    r"|(?<![^\s(])(?:[\w#-]{0,60}(?:\.[A-Za-z_][\w-]*|\[[^\]]{1,100}\])+|(?:text|xpath)=\S+)"
)
_WARNING_BEFORE = re.compile(
    r"(?:\b(?:not|never|no longer)|n['\u2019]t|\b(?:instead of|in place of|rather than|avoid"
    r"|replaces|formerly))(?: (?:use|using|click|the|old))* [`'\"\[]?(?:page\.)?\Z",
    re.IGNORECASE,
)
_WARNING_AFTER = re.compile(
    r"[`'\"\]]? (?:(?:is|was|has been) (?:gone|dead|broken|removed|renamed|replaced)|became"
    r"|no longer (?:works|exists))\b",
    re.IGNORECASE,
)
_LEAD_CHARACTERS, _MOST_SELECTORS = 60, 20
_CSS_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6}) ?|(.))")


class Anchor(Value, frozen=True):
    """`value` is a page's name, an id, `data-x=value` or a bare `data-x`, a locator's code, or
    a helper's name.
    """

    kind: Literal["page", "id", "attribute", "locator", "helper"]
    value: str


def anchors_in(line: str, own_origins: Iterable[str] = ()) -> list[Anchor]:
    """In order, each once. A locator is one anchor, whatever its arguments hold.

    A URL on this machine or at one of `own_origins` names the application's own page.
    """
    return list(dict.fromkeys(anchor for anchor, _, _ in _mentions(line, tuple(own_origins))))


def dismissed_in(line: str) -> set[Anchor]:
    """Those that a line only warns against, as in "use #buy, not #pay". When in doubt, none."""
    verdicts: dict[Anchor, bool] = {}
    for anchor, start, end in _mentions(line, ()):
        before = line[max(start - _LEAD_CHARACTERS, 0) : start]
        warned = _WARNING_BEFORE.search(before) or _WARNING_AFTER.match(line, end)
        verdicts[anchor] = verdicts.get(anchor, True) and bool(warned)
    return {anchor for anchor, warned in verdicts.items() if warned}


def locators_in(line: str) -> list[str]:
    """The code of each locator that a line may name, with the selectors that are no anchor.

    `.total` could as well be a file's ending, so it proves nothing. It still counts against the
    line if runs have used it and failed.
    """
    anchors = anchors_in(line)
    selectors = [f"#{anchor.value}" for anchor in anchors if anchor.kind == "id"]
    selectors += [found[found.lastindex or 0] for found in _SELECTOR_IN_PROSE.finditer(line)]
    codes = [anchor.value for anchor in anchors if anchor.kind == "locator"]
    for selector in selectors[:_MOST_SELECTORS]:
        with suppress(InputError):
            codes.append(from_selector(selector).code)
    return list(dict.fromkeys(codes))


def _mentions(line: str, origins: tuple[str, ...]) -> Iterator[tuple[Anchor, int, int]]:
    done = 0
    for mention in find_in_prose(line):
        yield from _in_prose(line[done : mention.start], done, origins)
        yield Anchor("locator", mention.locator.code), mention.start, mention.end
        done = mention.end
    yield from _in_prose(line[done:], done, origins)


def anchors_of(locator: Locator, element: Element | None = None) -> list[Anchor]:
    """What is known to exist once `locator` has held, and resolved to `element`."""
    anchors = [Anchor("locator", locator.code)]
    if not locator.union:
        anchors += _proven_by(locator.parts)
    for key, value in element.attributes.items() if element else ():
        anchors += _attribute_anchors(key, value)
    return list(dict.fromkeys(anchors))


def _in_prose(
    text: str, offset: int, origins: tuple[str, ...]
) -> Iterator[tuple[Anchor, int, int]]:
    for match in _IN_PROSE.finditer(text):
        for anchor in _matched(match, origins):
            yield anchor, offset + match.start(), offset + match.end()


def _matched(match: re.Match[str], origins: tuple[str, ...]) -> Iterator[Anchor]:
    if match["id"]:
        yield Anchor("id", _unescaped(match["id"]))
    elif match["key"]:
        # With no value, "data-driven" is a word unless it is set off as code.
        if _value(match) is not None or match.string[: match.start()].endswith(("[", "`")):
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
        return page_with_query(url)
    names = [page_with_query(url, origin) for origin in (*origins, "")]
    return min(filter(None, names), key=len, default=None)


def _proven_by(parts: tuple[Part, ...]) -> Iterator[Anchor]:
    """Every prefix of a chain found something, and so did each finder in it.

    A finder inside a frame says nothing of the page around it, so it does not stand alone.
    """
    in_frame = False
    for at, part in enumerate(parts):
        in_frame = in_frame or isinstance(part, EnterFrame)
        if isinstance(parts[0], RawSelector | Role | By):
            yield Anchor("locator", from_parts(parts[: at + 1]).code)
        if isinstance(part, RawSelector | Role | By) and not in_frame:
            yield Anchor("locator", from_parts([part]).code)
        match part:
            case By("testid", Text(value), attribute):
                yield from _attribute_anchors(attribute, value)
            case RawSelector():
                yield from _in_query(part)
            case Nested(kind, inner) if kind != "has-not":
                found = _proven_by(inner)
                yield from (anchor for anchor in found if not in_frame or anchor.kind != "locator")


def _in_query(query: RawSelector) -> Iterator[Anchor]:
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
        yield Anchor("locator", from_parts([RawSelector("css", f"#{value}")]).code)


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
