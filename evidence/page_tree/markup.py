"""One frame's DOM snapshots, with their references to each other resolved.

A snapshot is nested lists: `"text"`, `["TAG", {attributes}, *children]`, or `[[n, i]]` for the
i-th node, counted children first, of this frame's n-th snapshot back. A reference becomes the
very object that it names, so a snapshot costs only what changed, however much it expands to.

Typed values and the target's mark are taken out here. What is left has a fingerprint, which
stays the same while a test fills in a form.
"""

from typing import Any

import msgspec

from qamem.evidence.page_tree.kept import names_a_secret

_TARGET = "__playwright_target__"
_VALUE = "__playwright_value_"
_PASSING = frozenset(
    {
        _TARGET,
        "__playwright_bounding_rect__",
        "__playwright_scroll_top_",
        "__playwright_scroll_left_",
    }
)
_TYPED_INTO = ("input", "textarea")
_MAX_STRING = 4000
_MAX_SEARCHED = 20_000
BUTTON_TYPES = ("button", "reset", "submit")
_UNTYPED = (*BUTTON_TYPES, "checkbox", "file", "hidden", "image", "radio")


class MarkupNode(msgspec.Struct, eq=False, gc=False):
    tag: str
    attributes: dict[str, str]
    children: "list[MarkupNode | str]"
    fingerprint: int
    mark: str | None = None  # the id of the call that it was the target of; empty in newer traces
    marked: bool = False  # it, or something in it, has a mark
    # Kept here by `long_lists`, since many snapshots share a node.
    shape: int | None = None
    repeats: frozenset[int] | None = None


# Stands for what a damaged snapshot does not hold.
LOST = MarkupNode("#lost", {}, [], 0)


class FrameHistory:
    def __init__(self, passwords: set[str]) -> None:
        self._snapshots: list[list[MarkupNode | str]] = []
        self._passwords = passwords

    def add(self, html: object) -> MarkupNode:
        nodes: list[MarkupNode | str] = []
        self._snapshots.append(nodes)
        try:
            if not isinstance(html, list):
                return LOST
            root = self._referred(*html[0]) if type(html[0]) is list else self._resolve(html, nodes)
        except (RecursionError, TypeError, ValueError, LookupError, AttributeError):
            return LOST  # The nodes read so far keep their numbers, and may yet be referred to.
        return root if isinstance(root, MarkupNode) else LOST

    def _resolve(self, item: list[Any], nodes: list[MarkupNode | str]) -> MarkupNode:
        """Every element of every snapshot passes here, so it makes no call that it can spare."""
        tag: str = item[0].lower()
        children: list[Any] = item[2:]
        prints: list[int | str] = [tag]
        marked = False
        for index, child in enumerate(children):
            if type(child) is str:
                if len(child) > _MAX_STRING and tag != "style":
                    child = children[index] = child[:_MAX_STRING]
                nodes.append(child)
                prints.append(child)
                continue
            first = child[0]
            child = self._referred(*first) if type(first) is list else self._resolve(child, nodes)
            children[index] = child
            if isinstance(child, str):
                prints.append(child)
            else:
                prints.append(child.fingerprint)
                marked = marked or child.marked
        attributes: dict[str, str] = dict(item[1]) if len(item) > 1 and item[1] else {}
        mark = None
        if attributes and (tag in _TYPED_INTO or not _PASSING.isdisjoint(attributes)):
            mark = self._settle(tag, attributes)
        if attributes:
            prints += (*attributes, "\0".join(attributes.values()))
        fingerprint = hash(tuple(prints))
        node = MarkupNode(tag, attributes, children, fingerprint, mark, marked or mark is not None)
        nodes.append(node)
        return node

    def _referred(self, back: int, index: int) -> MarkupNode | str:
        try:
            return self._snapshots[-1 - back][index] if back >= 0 and index >= 0 else LOST
        except IndexError:
            return LOST

    def _settle(self, tag: str, attributes: dict[str, str]) -> str | None:
        """Takes out what changes while a page stays the same, and gives the element's mark."""
        mark = attributes.get(_TARGET)
        for key in _PASSING:
            attributes.pop(key, None)
        if tag in _TYPED_INTO and attributes.get("type", "").lower() not in BUTTON_TYPES:
            values = (attributes.pop(_VALUE, ""), attributes.pop("value", ""))
            if any(values) and is_password_field(tag, attributes):
                self._passwords.update(value for value in values if value and type(value) is str)
        return mark


def is_password_field(tag: str, attributes: dict[str, str]) -> bool:
    """A "show password" button makes the type `text`, so the field's other names count too."""
    kind = attributes.get("type", "").lower()
    if tag not in ("input", "textarea") or kind in _UNTYPED:
        return False
    names = (attributes.get(key, "") for key in ("autocomplete", "name", "id", "aria-label"))
    return kind == "password" or names_a_secret(" ".join(names))


def marked_paths(root: MarkupNode, marks: tuple[str, ...]) -> list[tuple[int, ...]]:
    """The way down to each element with one of these marks, as indexes among children."""
    found: list[tuple[int, ...]] = []
    pending: list[tuple[MarkupNode, tuple[int, ...]]] = [(root, ())] if root.marked else []
    searched = 0
    while pending:
        node, path = pending.pop()
        searched += len(node.children) + len(path)
        if searched > _MAX_SEARCHED:
            return []
        if node.mark in marks:
            found.append(path)
        for index, child in enumerate(node.children):
            if isinstance(child, MarkupNode) and child.marked:
                pending.append((child, (*path, index)))
    return found
