"""A page as a tree of roles and names, and one element in it.

A tree holds what a person could see. Its root has no role, and neither has an element that is
only a box or a span. Text that stands between elements is a node with the role `text`. In any
string, `…` stands for something left out: the end of a long text, or a token.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec.structs import replace

from qamem.domain.base import Record, Value, digest

ELISION = "…"
# Their names repeat all that is inside them, so a tree holds one only where it adds something.
TABLE_PARTS = frozenset({"cell", "gridcell", "row"})
# https://www.w3.org/TR/wai-aria-1.2/#namefromcontent
NAMED_BY_CONTENT = TABLE_PARTS | {
    "button", "checkbox", "columnheader", "heading", "link", "menuitem", "menuitemcheckbox",
    "menuitemradio", "option", "radio", "rowheader", "switch", "tab", "tooltip", "treeitem",
}  # fmt: skip
# What these hold was typed or chosen by someone.
FIELDS = frozenset({"combobox", "searchbox", "slider", "spinbutton", "textbox"})
LABELLED = FIELDS | {"checkbox", "listbox", "radio", "switch"}
CONTROLS = FIELDS | {
    "button", "checkbox", "link", "listbox", "menuitem", "menuitemcheckbox", "menuitemradio",
    "radio", "switch", "tab", "treeitem",
}  # fmt: skip
_LISTED = CONTROLS | {
    "alert", "alertdialog", "dialog", "form", "grid", "heading", "menu", "navigation",
    "radiogroup", "region", "search", "status", "table", "tablist", "tabpanel",
}  # fmt: skip
TEST_IDS = ("data-testid", "data-test-id", "data-test", "data-cy", "data-qa")
# An element with one of these is in the tree whenever it is shown.
HANDLES = frozenset({"id", *TEST_IDS})
# Not one of the page's attributes: what a control that shows no words has a picture of.
ICON = "icon"
# On a control that opens something: `true`, or the role of what it opens.
HAS_POPUP = "haspopup"
_GENERATED = re.compile(
    r"[:«]|(?:^|-)(?:_r_|v-\d)|\d{4}|[a-z]\d+[a-z]+\d|\d[a-z]+\d+[a-z]|^(?:css|sc|jss|svelte|emotion)-"
    r"|^(?:mui|mat-[a-z-]+|cdk-[a-z-]+|ember|react-[a-z-]+|headlessui-[a-z-]+|ui-id|rc_\w+)-?\d+",
    re.IGNORECASE,
)


class Node(Value, frozen=True, gc=False):
    """An element. A role tree gives no tag and few attributes. No field holds a typed value."""

    role: str = ""
    name: str = ""
    tag: str = ""
    text: str = ""  # its content, when that is text alone and differs from its name
    attributes: Mapping[str, str] = {}
    children: tuple["Node", ...] = ()
    cut: bool = False  # some of its content is left out, so nothing in it is unique or absent
    # A hidden element has the same text, id or test id. Only a search by role would skip it.
    hidden_twin: bool = False
    disabled: bool = False  # it comes and goes, so only the page at a failure keeps it

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in document order."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending.extend(reversed(node.children))

    def enabled(self) -> "Node":
        """With nothing in it disabled."""
        if not any(node.disabled for node in self.walk()):
            return self
        return replace(self, disabled=False, children=tuple(e.enabled() for e in self.children))

    def content(self) -> str:
        """What it reads as inside a name: an image by its name, and a field as nothing."""
        if self.role in FIELDS or self.role == "iframe":
            return ""
        if self.name and (self.role in NAMED_BY_CONTENT or self.role == "img"):
            return self.name
        return self.text or " ".join(filter(None, (child.content() for child in self.children)))

    def accessible_name(self) -> str:
        return self.name or (self.content() if self.role in TABLE_PARTS else "")


class Element(Value, frozen=True):
    """What a locator resolved to, with enough of its surroundings to find it again."""

    role: str = ""
    name: str = ""
    tag: str = ""
    text: str = ""
    attributes: Mapping[str, str] = {}
    ancestors: tuple[str, ...] = ()  # outermost first, such as `navigation "Main"` or `#cart`
    neighbours: tuple[str, ...] = ()  # the nearest names and texts, in document order
    preceding: int = 0  # how many of the neighbours come before it
    namesakes: int = 0  # how many other elements of the page had its role and name
    rank: int = 0  # how many of those came before it
    item: str = ""  # the first words of its row, or of the card that held it and no namesake
    regions: tuple[str, ...] = ()  # outermost first, such as `dialog "Add item"` or `banner`


class PageView(Record, frozen=True, kw_only=True):
    """One state of a page. It has no time, so every run that saw that state shares the row."""

    page: str
    source: Literal["aria", "dom"]
    tree: Node
    title: str = ""

    def key_prefix(self) -> str:
        return digest(self.page, length=8)


def listed_elements(tree: Node) -> list[tuple[str, str]]:
    """The roles and names that a page model lists: controls, headings and named regions."""
    found = ((node.role, node.name) for node in tree.walk() if node.name and node.role in _LISTED)
    return list(dict.fromkeys(found))


def is_lasting(name: str) -> bool:
    """Whether an id or a class looks written, not generated. A tree keeps only those."""
    return len(name) <= 80 and _GENERATED.search(name) is None
