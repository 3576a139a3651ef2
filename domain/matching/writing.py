"""A locator for one element of a page, in the order of Playwright's advice.

Role and name added first, then the test id, then the same inside something that tells the
element from its namesakes. CSS and position are last resorts. Whatever is returned finds that
element and no other.
"""

import json
import re
from collections.abc import Iterator
from itertools import islice

from qamem.domain.locators import (
    By,
    EnterFrame,
    HasText,
    Locator,
    Nested,
    Nth,
    Part,
    RawSelector,
    Role,
    Text,
    Visible,
    from_parts,
)
from qamem.domain.matching.resolving import Resolver, shown_text
from qamem.domain.pages.layout import Layout, Position
from qamem.domain.pages.tree import ELISION, TEST_IDS, Node
from qamem.domain.privacy.placeholders import PLACEHOLDER, parameters_in
from qamem.domain.privacy.secret_patterns import REDACTED

Parts = tuple[Part, ...]
# What was left out or scrubbed, and an icon font's glyphs, which nobody would type into a test.
_UNWRITABLE = re.compile(f"{re.escape(REDACTED)}|[{ELISION}\ue000-\uf8ff\U000f0000-\U0010ffff]")
_PLAIN_NAME = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_REPEATED = frozenset({"article", "group", "listitem", "row"})
_NO_SCOPE = frozenset({"cell", "gridcell", "paragraph", "rowgroup"})
_MAX_SCOPES, _MAX_LOCATORS = 8, 6


class LocatorWriter:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._resolver = Resolver(layout, past_data=True)

    def locator(self, place: Position, broken: Locator) -> Locator | None:
        return next(iter(self.locators(place, broken)), None)

    def locators(self, place: Position, broken: Locator) -> list[Locator]:
        """The best first. What still works of the broken locator's scope is kept."""
        found = [*self._in_old_scope(place, broken), *islice(self._all_parts(place), _MAX_LOCATORS)]
        # A role tree has no attributes to name a frame by, so the test's own way in is kept.
        entries = [at for at, part in enumerate(broken.parts) if isinstance(part, EnterFrame)]
        if entries and not self._resolver.has_dom:
            way = broken.parts[: entries[0]]
            found = [(*way, *p[1:]) if p[1:2] == (EnterFrame(),) else p for p in found]
        return list(dict.fromkeys(map(from_parts, found)))

    def _in_old_scope(self, place: Position, broken: Locator) -> Iterator[Parts]:
        """A test that looks in one row, dialog or frame means the element that is there."""
        last = max(
            at for at, part in enumerate(broken.parts) if isinstance(part, Role | By | RawSelector)
        )
        scope, node = broken.parts[:last], place.node
        if not scope or from_parts(scope).positional:
            return
        # The tree has no data, so a row that is chosen by data is taken to be the element's own.
        rows = [*islice(place.rows(), 1)] if parameters_in(from_parts(scope).code) else []
        for own in (*_by_name(node), *_by_test_id(node), *_by_words(node), *_by_id(node)):
            found = self._resolver.find(own, rows) if rows else self._resolver.find((*scope, *own))
            if found == [place]:
                yield (*scope, *own)

    def _all_parts(self, place: Position) -> Iterator[Parts]:
        frame_path: Parts = ()
        if place.frame is not None:
            frame = next(self._all_parts(place.frame), None)
            if frame is None:
                return
            frame_path = (*frame, EnterFrame())
        is_first = True
        for option in self._options(place, frame_path):
            # Once one is found, only a plain locator is worth having beside it.
            is_wanted = is_first or len(option) == 1
            if is_wanted and self._resolver.find((*frame_path, *option)) == [place]:
                is_first = False
                yield (*frame_path, *option)

    def _options(self, place: Position, frame_path: Parts) -> Iterator[Parts]:
        node = place.node
        advised = [*_by_name(node), *_by_test_id(node), *_by_words(node)]
        yield from advised
        if not advised:
            yield from _by_id(node)
        plain = advised or list(_by_role(node))
        yield from plain[len(advised) :]
        for ancestor in islice(self._scopes(place), _MAX_SCOPES):
            for scope in self._as_scope(ancestor, place):
                yield from ((*scope, *own) for own in plain)
        yield from _by_id(node)
        yield from _by_css(node, plain[:1])
        for own in plain:
            found = self._resolver.find((*frame_path, *own)) or []
            if place in found and (isinstance(own[0], Role) or node.role == "iframe"):
                yield (*own, Nth(found.index(place)))

    def _scopes(self, place: Position) -> Iterator[Position]:
        for ancestor in place.ancestors():
            if ancestor is place.frame:
                return
            if ancestor.node.role not in _NO_SCOPE:
                yield ancestor

    def _as_scope(self, scope: Position, place: Position) -> Iterator[Parts]:
        node = scope.node
        yield from _by_name(node)
        yield from _by_test_id(node)
        if node.role not in _REPEATED:
            yield from _by_role(node)
        for kind in _by_role(node) if node.role in _REPEATED else _by_class(node):
            distinctive = (
                other.node
                for other in self._layout.inside(scope)
                if not place.holds(other)
                and other.words
                and len(self._layout.namesakes(other)) == 1
            )
            for other in islice(distinctive, 2):
                if text := _writable(shown_text(other)):
                    yield (*kind, HasText(Text(text)))
                yield from ((*kind, Nested("has", inner)) for inner in _by_name(other))
        yield from _by_id(node)


def _writable(text: str) -> str:
    pieces = _UNWRITABLE.split(PLACEHOLDER.sub(ELISION, text))
    return max((piece.strip() for piece in pieces), key=len)


def _patterns(text: str) -> Iterator[Text]:
    if writable := _writable(text):
        yield Text(writable)
        if writable == text:
            yield Text(text, exact=True)


def _by_role(node: Node) -> Iterator[Parts]:
    if node.role == "iframe":
        yield (RawSelector("css", "iframe"),)
    elif node.role not in ("", "text"):
        yield (Role(node.role),)


def _by_name(node: Node) -> Iterator[Parts]:
    if node.role not in ("", "text", "iframe"):
        yield from ((Role(node.role, pattern),) for pattern in _patterns(node.name))


def _by_test_id(node: Node) -> Iterator[Parts]:
    for key in TEST_IDS:
        value = node.attributes.get(key)
        if value and _writable(value) == value:
            by = By("testid", Text(value, exact=True))
            yield _shown(
                node, by if key == "data-testid" else RawSelector("css", _having(key, value))
            )


def _by_words(node: Node) -> Iterator[Parts]:
    """For an element that a role and a name cannot find."""
    if node.role == "iframe":
        for key in ("title", "name"):
            if key in node.attributes:
                yield (RawSelector("css", "iframe" + _having(key, node.attributes[key])),)
    elif not (node.role and _writable(node.name)):
        for pattern in _patterns(node.attributes.get("aria-label", "")):
            yield _shown(node, By("label", pattern))
        for pattern in _patterns(node.attributes.get("placeholder", "")):
            yield _shown(node, By("placeholder", pattern))
        if node.role in ("alert", "status"):
            yield from _by_role(node)
        # A run of text may be only part of its element's.
        for pattern in islice(_patterns(node.text), 1 if node.role == "text" else 2):
            yield _shown(node, By("text", pattern))
        for pattern in _patterns(node.attributes.get("title", "")):
            yield _shown(node, By("title", pattern))


def _by_id(node: Node) -> Iterator[Parts]:
    if (value := node.attributes.get("id")) and _writable(value) == value:
        selector = f"#{value}" if _PLAIN_NAME.fullmatch(value) else _having("id", value)
        yield _shown(node, RawSelector("css", selector))


def _by_class(node: Node) -> Iterator[Parts]:
    for name in _classes(node)[:1]:
        yield (RawSelector("css", f".{name}"),)


def _by_css(node: Node, plain: list[Parts]) -> Iterator[Parts]:
    selectors = [f".{name}" for name in _classes(node)]
    if "name" in node.attributes:
        selectors.insert(0, _having("name", node.attributes["name"]))
    for own in plain:
        yield from (
            (*own, Nested("and", (RawSelector("css", selector),))) for selector in selectors
        )


def _classes(node: Node) -> list[str]:
    return [
        name for name in node.attributes.get("class", "").split() if _PLAIN_NAME.fullmatch(name)
    ]


def _having(key: str, value: str) -> str:
    return f"[{key}={json.dumps(value, ensure_ascii=False)}]"


def _shown(node: Node, part: Part) -> Parts:
    return (part, Visible(True)) if node.hidden_twin else (part,)
