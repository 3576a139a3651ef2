"""A page's elements as a browser would hold them: with parents, ids, labels, slots and frames."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urljoin

from qamem.evidence.page_tree.kept import MAX_DEPTH
from qamem.evidence.page_tree.long_lists import LONG, repeats_in
from qamem.evidence.page_tree.markup import LOST, MarkupNode

_MAX_NODES = 100_000
_LABELABLE = frozenset({"button", "input", "meter", "output", "progress", "select", "textarea"})
_INDEXED = frozenset({"base", "frame", "iframe", "label", "link", "slot", "style", "template"})


@dataclass(frozen=True, slots=True)
class Frame:
    """One frame at one moment."""

    root: MarkupNode
    url: str
    viewport: tuple[float, float]


@dataclass(slots=True, eq=False)
class TreeScope:
    """A document or a shadow root: how far an id or a stylesheet reaches."""

    base: str
    viewport: tuple[float, float]
    ids: "dict[str, Dom]" = field(default_factory=dict)
    names: set[str] = field(default_factory=set)  # of all its elements
    sheets: "list[Dom]" = field(default_factory=list)
    slots: "dict[str, Dom]" = field(default_factory=dict)


@dataclass(slots=True, eq=False)
class Dom:
    tag: str
    attributes: dict[str, str]
    parent: "Dom | None"
    scope: TreeScope
    children: "list[Dom | str]"  # as written
    shown: "list[Dom | str]"  # as drawn: a host's shadow tree, a slot's content, a frame's page
    editable: bool  # its content is whatever someone typed
    names: tuple[str, ...] = ()  # its classes and id, as `.a` and `#b`
    previous: "Dom | None" = None
    next: "Dom | None" = None
    labels: "tuple[Dom, ...]" = ()
    cut: bool = False
    read: list[int] | None = None  # where its children stood, if some rows were left out
    # Set by `styles`. What it never reaches is not drawn.
    hidden: bool = True
    invisible: bool = False  # by `visibility`, which a child can undo
    inline: bool = True
    before: str = ""
    after: str = ""
    lineage: object = None  # kept here by `selector_matching`

    def elements(self) -> "list[Dom]":
        return [child for child in self.children if isinstance(child, Dom)]

    def ancestors(self) -> "Iterator[Dom]":
        dom = self.parent
        while dom is not None:
            yield dom
            dom = dom.parent

    def descendants(self) -> "Iterator[Dom]":
        pending = self.elements()[::-1]
        while pending:
            dom = pending.pop()
            yield dom
            pending.extend(reversed(dom.elements()))

    def own_text(self) -> str:
        return "".join(child for child in self.children if isinstance(child, str))


class DomDocument:
    """The main frame, keyed by the empty string, with the other frames under their iframes.

    Given `rows`, it leaves out the repeats in long lists, but for these.
    """

    def __init__(self, frames: Mapping[str, Frame], rows: Collection[MarkupNode] | None) -> None:
        self._rows = rows
        self._frames = frames
        self._room = _MAX_NODES
        self._labels: list[Dom] = []
        self.roots: dict[str, Dom | None] = {}
        self.root = self._frame("", 0)
        for label in self._labels:
            if control := _labelled(label):
                control.labels = (*control.labels[:8], label)

    def at(self, frame_id: str, path: tuple[int, ...]) -> Dom | None:
        dom = self.roots.get(frame_id)
        for index in path:
            if dom and dom.read is not None:
                index = dom.read.index(index) if index in dom.read else len(dom.read)
            child = dom.children[index] if dom and index < len(dom.children) else None
            dom = child if isinstance(child, Dom) else None
        return dom

    def title(self) -> str:
        heads = (dom for dom in self.root.elements() if dom.tag == "head")
        titles = (dom for head in heads for dom in head.elements() if dom.tag == "title")
        return next((title.own_text() for title in titles), "")

    def _frame(self, frame_id: str, depth: int) -> Dom:
        frame = self._frames[frame_id]
        self.roots[frame_id] = None  # A frame that names itself as its child is entered once.
        root = self._element(frame.root, None, TreeScope(frame.url, frame.viewport), depth)
        self.roots[frame_id] = root
        return root

    def _element(self, markup: MarkupNode, parent: Dom | None, scope: TreeScope, depth: int) -> Dom:
        children: list[Dom | str] = []
        tag, attributes = markup.tag, markup.attributes
        editable = tag == "textarea" or attributes.get("contenteditable", "false") != "false"
        dom = Dom(tag, attributes, parent, scope, children, children, editable)
        if "class" in attributes:
            dom.names = _class_names(attributes["class"][:1000])
        if "id" in attributes:
            dom.names += ("#" + attributes["id"],)
            scope.ids.setdefault(attributes["id"], dom)
        scope.names.update(dom.names)
        written = markup.children if len(markup.children) <= LONG else self._read(markup, dom)
        self._room -= len(written)
        if depth >= MAX_DEPTH or self._room < 0 or markup is LOST:
            dom.cut = True
            return dom
        if _is_shadow_root(dom):
            scope = dom.scope = TreeScope(scope.base, scope.viewport)
        previous = None
        for child in written:
            if isinstance(child, str):
                children.append(child)
                continue
            element = self._element(child, dom, scope, depth + 1)
            children.append(element)
            if previous is not None:
                element.previous, previous.next = previous, element
            previous = element
        if dom.tag in _INDEXED:
            self._index(dom, depth)
        if children and isinstance(children[0], Dom) and _is_shadow_root(children[0]):
            _fill_slots(dom, children[0])
        return dom

    def _read(self, markup: MarkupNode, dom: Dom) -> list[MarkupNode | str]:
        if self._rows is None or not (repeats := repeats_in(markup)):
            return markup.children
        dom.cut = True
        dom.read = [
            index
            for index, child in enumerate(markup.children)
            if (child.strip() if isinstance(child, str) else index not in repeats)
            or child in self._rows
        ]
        return [markup.children[index] for index in dom.read]

    def _index(self, dom: Dom, depth: int) -> None:
        if dom.tag == "label":
            self._labels.append(dom)
        elif dom.tag == "slot":
            dom.scope.slots.setdefault(dom.attributes.get("name", ""), dom)
        elif dom.tag == "base":
            dom.scope.base = absolute(dom.attributes.get("href", ""), dom.scope.base)
        elif dom.tag in ("iframe", "frame"):
            frame_id = dom.attributes.get("src", "").removeprefix("/snapshot/")
            dom.cut = frame_id in self.roots or frame_id not in self._frames
            dom.shown = [] if dom.cut else [self._frame(frame_id, depth + 1)]
        elif not _is_shadow_root(dom):
            dom.scope.sheets.append(dom)


def absolute(url: str, base: str) -> str:
    try:
        return urljoin(base, url)
    except ValueError:
        return base


@lru_cache(maxsize=1024)
def _class_names(classes: str) -> tuple[str, ...]:
    return tuple("." + name for name in classes.split())


def _is_shadow_root(dom: Dom) -> bool:
    return dom.tag == "template" and "__playwright_shadow_root_" in dom.attributes


def _fill_slots(host: Dom, shadow: Dom) -> None:
    host.shown = shadow.children
    assigned: dict[str, list[Dom | str]] = {}
    for child in host.children[1:]:
        name = "" if isinstance(child, str) else child.attributes.get("slot", "")
        assigned.setdefault(name, []).append(child)
    for name, slot in shadow.scope.slots.items():
        slot.shown = assigned.get(name, slot.shown)
    host.cut = shadow.cut


def _labelled(label: Dom) -> Dom | None:
    if "for" in label.attributes:
        control = label.scope.ids.get(label.attributes["for"])
        return control if control and control.tag in _LABELABLE else None
    controls = (dom for dom in label.descendants() if dom.tag in _LABELABLE)
    return next((dom for dom in controls if dom.attributes.get("type") != "hidden"), None)
