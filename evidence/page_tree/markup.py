"""One frame's DOM snapshots, with their references to each other resolved.

A snapshot is nested lists: `"text"`, `["TAG", {attributes}, *children]`, or `[[n, i]]` for the
i-th node, counted children first, of this frame's n-th snapshot back. A reference becomes the
very object that it names, so a snapshot costs only what changed, however much it expands to.

Typed values and the target's mark are taken out here. What is left has a fingerprint, which
stays the same while a test fills in a form.
"""

from dataclasses import dataclass
from typing import Any

from qamem.evidence.page_tree.kept import names_a_secret

_TARGET = "__playwright_target__"
_VALUE = "__playwright_value_"
_PASSING = ("__playwright_bounding_rect__", "__playwright_scroll_top_", "__playwright_scroll_left_")
_MAX_STRING = 4000
_MAX_SEARCHED = 20_000
BUTTON_TYPES = ("button", "reset", "submit")
_UNTYPED = (*BUTTON_TYPES, "checkbox", "file", "hidden", "image", "radio")


@dataclass(slots=True, eq=False)
class MarkupNode:
    tag: str
    attributes: dict[str, str]
    children: "list[MarkupNode | str]"
    fingerprint: int
    mark: str | None = None  # the id of the call that it was the target of; empty in newer traces
    marked: bool = False  # it, or something in it, has a mark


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
            root = self._resolve(html, nodes) if isinstance(html, list) else LOST
        except (RecursionError, TypeError, ValueError, LookupError, AttributeError):
            return LOST  # The nodes read so far keep their numbers, and may yet be referred to.
        return root if isinstance(root, MarkupNode) else LOST

    def _resolve(self, item: list[Any], nodes: list[MarkupNode | str]) -> MarkupNode | str:
        if type(item[0]) is list:
            return self._referred(*item[0])
        tag: str = item[0].lower()
        attributes: dict[str, str] = dict(item[1]) if len(item) > 1 else {}
        mark = attributes.pop(_TARGET, None)
        marked = mark is not None
        children: list[MarkupNode | str] = []
        prints: list[int | str] = [tag]
        for child in item[2:]:
            if type(child) is str:
                child = child if tag == "style" else child[:_MAX_STRING]
                nodes.append(child)
            else:
                child = self._resolve(child, nodes)
            children.append(child)
            if type(child) is str:
                prints.append(child)
            else:
                prints.append(child.fingerprint)
                marked = marked or child.marked
        if attributes:
            self._settle(tag, attributes)
            prints.append("\0".join([*attributes, *attributes.values()]))
        node = MarkupNode(tag, attributes, children, hash(tuple(prints)), mark, marked)
        nodes.append(node)
        return node

    def _referred(self, back: int, index: int) -> MarkupNode | str:
        if 0 <= back < len(self._snapshots) and 0 <= index < len(self._snapshots[-1 - back]):
            return self._snapshots[-1 - back][index]
        return LOST

    def _settle(self, tag: str, attributes: dict[str, str]) -> None:
        for key in _PASSING:
            attributes.pop(key, None)
        if tag in ("input", "textarea") and attributes.get("type", "").lower() not in BUTTON_TYPES:
            values = (attributes.pop(_VALUE, ""), attributes.pop("value", ""))
            if any(values) and is_password_field(tag, attributes):
                self._passwords.update(value for value in values if value and type(value) is str)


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
