"""A page's tree or one element, with structure alone: two visits to a screen give one tree."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from qamem.domain.pages.layout import shortened
from qamem.domain.pages.tree import CONTROLS, ELISION, HANDLES, Element, Node, PageView
from qamem.domain.privacy.addresses import AddressFilter
from qamem.domain.privacy.text import TextFilter
from qamem.domain.privacy.written import words_in

_LANDMARKS = frozenset({
    "banner", "complementary", "contentinfo", "form", "main", "navigation", "region", "search",
})  # fmt: skip
_NAMED = CONTROLS | _LANDMARKS | {
    "alertdialog", "columnheader", "dialog", "grid", "group", "heading", "iframe", "menu",
    "menubar", "radiogroup", "table", "tablist", "tabpanel", "toolbar", "tree",
}  # fmt: skip
_LABELS = frozenset({"label", "legend", "summary"})
_WORDINGS = frozenset({"alt", "aria-label", "placeholder", "title"})
_ITEMS = frozenset({"article", "listitem", "option", "row"})
_ANCESTOR = re.compile(r'(\w+) "(.*)"', re.S)
_LONGEST_NEIGHBOUR = 40
_ALIKE_KEPT = 2  # enough to show that a locator would match several


def names_in(trees: Iterable[Node]) -> set[str]:
    """The names that are structure, before any value is taken out of them."""
    return {name for tree in trees for name in _names(tree, links_to_records(tree), record=[])}


def _names(node: Node, own_links: set[str], record: list[str]) -> Iterator[str]:
    record = _record(node, own_links) if node.role == "row" else record
    if _is_named(node):
        names = filter(None, (node.name, node.text))
        yield from (name for name in names if not any(text in name for text in record))
    for child in node.children:
        yield from _names(child, own_links, record)


def _record(row: Node, own_links: set[str]) -> list[str]:
    """The texts of a table's row that are not the names of its controls."""
    texts = (
        each.name if each.name in own_links else "" if each.role in _NAMED else each.text
        for each in row.walk()
    )
    return [text for text in texts if len(text) > 2]


def _is_named(element: Node | Element) -> bool:
    """Many controls have no role, and are known by a label that their author gave them."""
    is_labelled = element.role in ("", "generic") and "aria-label" in element.attributes
    return element.role in _NAMED or element.tag in _LABELS or is_labelled


def links_to_records(tree: Node) -> set[str]:
    """In a table, a link that no other row has is named for its record: a customer, an order."""
    rows = (node for node in tree.walk() if node.role == "row")
    links = Counter(
        name for row in rows for name in {each.name for each in row.walk() if each.role == "link"}
    )
    return {name for name, count in links.items() if count == 1}


def is_a_records_link(element: Element) -> bool:
    in_a_row = any(each.split(" ")[0] == "row" for each in element.ancestors)
    return in_a_row and element.role == "link" and not element.namesakes


class TreeFilter:
    def __init__(self, text: TextFilter, addresses: AddressFilter, names: set[str]) -> None:
        self._text = text
        self._addresses = addresses
        self._names = names | {shortened(name, _LONGEST_NEIGHBOUR) for name in names}
        self._vocabulary = {word.text for name in names for word in words_in(name)}

    def view(self, view: PageView) -> PageView:
        tree = self._node(view.tree, links_to_records(view.tree), record=None, in_a_control=False)
        page = self._addresses.page(view.page)
        return replace(view, page=page, tree=tree, title=self._title(view.title))

    def element(self, element: Element, clicked: bool) -> Element:
        """A few words that a test clicks outside any list are a control, whatever their role."""
        in_a_list = _ITEMS.intersection(
            [element.role, *(a.split(" ")[0] for a in element.ancestors)]
        )
        is_a_control = clicked and not in_a_list and len(element.text) <= _LONGEST_NEIGHBOUR
        is_named = (_is_named(element) or is_a_control) and not is_a_records_link(element)
        item = self._phrase(element.item)
        record = [element.item] if item != element.item else []
        record += [element.name] if is_a_records_link(element) else []
        before, after = (
            [kept for phrase in side if (kept := self._phrase(phrase)).strip(ELISION)]
            for side in (
                element.neighbours[: element.preceding],
                element.neighbours[element.preceding :],
            )
        )
        # Where its row stands among the others, and how many there are, is data too.
        name = self._words(element.name, is_named, record)
        is_among_data = bool(record) or name != element.name
        return replace(
            element,
            name=name,
            text=self._words(element.text, is_named, record),
            attributes=self._attributes(element.attributes, is_named, record),
            ancestors=tuple(map(self._ancestor, element.ancestors)),
            regions=tuple(map(self._ancestor, element.regions)),
            neighbours=(*before, *after),
            preceding=len(before),
            namesakes=min(element.namesakes, 1) if is_among_data else element.namesakes,
            rank=0 if is_among_data else element.rank,
            item=item,
        )

    def _node(
        self, node: Node, own_links: set[str], record: list[str] | None, in_a_control: bool
    ) -> Node:
        """`record` has the data of the table row around it, if there is one."""
        if node.role == "row":
            record = [
                each for each in _record(node, own_links) if self._text.page_text(each) != each
            ]
        is_own_link = record is not None and node.role == "link" and node.name in own_links
        is_named = (in_a_control or _is_named(node)) and not is_own_link
        # What a button or a heading holds is its name. What a dialog or a list box holds is not.
        holds_its_name = is_named and (node.tag in _LABELS or in_a_control or _is_a_leaf(node))
        children = [self._node(each, own_links, record, holds_its_name) for each in node.children]
        kept = _without_repeats(children, node.children)
        return replace(
            node,
            name=self._words(node.name, is_named, record),
            text=self._words(node.text, holds_its_name, record),
            attributes=self._attributes(node.attributes, is_named, record),
            children=kept,
            cut=node.cut or len(kept) < len(children),
        )

    def _words(self, text: str, is_a_name: bool, record: list[str] | None) -> str:
        if not text:
            return text
        if not is_a_name:
            return self._text.page_text(text)
        for data in record or ():  # as in "Delete Ada Lovelace"
            text = text.replace(data, ELISION) if data != text else text
        return self._text.name(text, bool(record))

    def _attributes(
        self, attributes: Mapping[str, str], is_named: bool, record: list[str] | None
    ) -> dict[str, str]:
        kept = dict(attributes)
        for key, value in attributes.items():
            if key in _WORDINGS:
                kept[key] = self._words(value, is_named, record)
            elif key in ("href", "action"):
                kept[key] = self._link(value, record or [])
            elif key in HANDLES or key == "name":
                kept[key] = self._text.handle(value, bool(record))
        return kept

    def _link(self, target: str, record: list[str]) -> str:
        page, mark, anchor = target.partition("#") if "#/" not in target else (target, "", "")
        own = {word.text for text in record for word in words_in(text)}

        def segment(found: re.Match[str]) -> str:
            words = {word.text for word in words_in(found[0])}
            return "/:id" if words and words <= own - self._vocabulary else found[0]

        page = re.sub("/[^/]+", segment, self._addresses.link(page)) if page else ""
        return page + mark + self._text.handle(anchor, bool(record))

    def _ancestor(self, ancestor: str) -> str:
        if ancestor.startswith("#"):
            return self._text.handle(ancestor)
        found = _ANCESTOR.fullmatch(ancestor)
        if found is None:
            return ancestor
        return f'{found[1]} "{self._words(found[2], found[1] in _NAMED, None)}"'

    def _phrase(self, text: str) -> str:
        """Words near an element, which may be a name or any other text."""
        return self._words(text, text in self._names, None)

    def _title(self, title: str) -> str:
        """Its parts stay where the page's own names or the scripts have their words."""
        parts = re.split(r"( [^\w\s] )", title)
        return "".join(
            self._words(part, {w.text for w in words_in(part)} <= self._vocabulary, None)
            for part in parts
        )


def _is_a_leaf(node: Node) -> bool:
    return node.role == "heading" or node.role in CONTROLS - {"combobox", "listbox", "treeitem"}


def _without_repeats(children: list[Node], originals: Iterable[Node]) -> tuple[Node, ...]:
    """Rows that differed only in their data are alike now, and their number is data too."""
    kept: list[Node] = []
    items: list[Node] = []
    for child, original in zip(children, originals, strict=True):
        if child.role in _ITEMS or (child != original and (child.children or child.role != "text")):
            if items.count(child) >= _ALIKE_KEPT:
                continue
            items.append(child)
        kept.append(child)
    return tuple(kept)
