"""A trace's snapshots, by call and phase, and the trees and targets that they give.

Reading a snapshot costs what changed in it. A tree is built only when asked for, and once for
each state of a page: the tests of a suite see the same few states again and again.
"""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import msgspec

from qamem.client.text import decode
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import Element, Node
from qamem.evidence.page_tree import kept
from qamem.evidence.page_tree.dom import Dom, DomDocument, Frame
from qamem.evidence.page_tree.long_lists import LONG, repeats_in
from qamem.evidence.page_tree.markup import (
    LOST,
    FrameHistory,
    MarkupNode,
    is_password_field,
    marked_paths,
)
from qamem.evidence.page_tree.merge import merged
from qamem.evidence.page_tree.outline import RoleOutline
from qamem.evidence.page_tree.role_tree import RoleTree, read_role_json
from qamem.evidence.page_tree.styles import Cascade

Phase = Literal["before", "action", "after"]
_Way = tuple[str, tuple[int, ...]]  # a frame, and the indexes among children down to an element
_CACHED_STATES = 32
_MAX_SHEET_BYTES = 4_000_000
_SHORTEST_PREFIX = 8


class PageState(msgspec.Struct, frozen=True):
    tree: Node
    source: Literal["aria", "dom"]
    title: str = ""
    url: str | None = None  # as the browser had it, query and all: not to be stored


class ResolvedElement(msgspec.Struct, frozen=True):
    element: Element
    password: bool


class _Viewport(msgspec.Struct):
    width: float = 1280
    height: float = 720


class _FrameSnapshot(msgspec.Struct, rename="camel"):
    frame_id: str
    call_id: str = ""
    frame_url: str = ""
    phase: str = ""
    snapshot_name: str = ""  # in older traces, `<phase>@<call id>`
    is_main_frame: bool = False
    viewport: _Viewport = msgspec.field(default_factory=_Viewport)
    html: Any = None


@dataclass
class _Moment:
    frames: dict[str, Frame] = field(default_factory=dict)  # the main one under ""
    role_file: str | None = None


class _Stylesheets:
    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self.files: dict[str, str] = {}  # by URL. A file is named for its content.
        self._read = read
        self._texts: dict[str, str] = {}

    def add(self, exchange: Any) -> None:
        try:
            url, content = exchange["request"]["url"], exchange["response"]["content"]
            file = content.get("_file") or "resources/" + content["_sha1"]
            if "css" in content["mimeType"] and exchange["response"]["status"] == 200:
                self.files[url] = str(file)
        except (AttributeError, KeyError, TypeError):
            return

    def text(self, url: str) -> str | None:
        file = self.files.get(url)
        if file is not None and file not in self._texts:
            content = (self._read(file) or b"")[:_MAX_SHEET_BYTES]
            self._texts[file] = decode(content)
        return None if file is None else self._texts[file]


class _State:
    """One state of a page, and what has been worked out from it."""

    def __init__(self, document: DomDocument, sheets: _Stylesheets) -> None:
        self.document = document
        self.sheet_files: dict[str, str | None] = {}  # those that it was drawn with, by URL

        def fetch(url: str) -> str | None:
            self.sheet_files[url] = sheets.files.get(url)
            return sheets.text(url)

        Cascade(fetch).draw(self.document.root)
        self._elements: dict[Dom, Element | None] = {}

    @cached_property
    def outline(self) -> RoleOutline:
        return RoleOutline(self.document.root)

    @cached_property
    def _layout(self) -> Layout:
        return Layout(self.outline.tree)

    def target(self, frame: str, path: tuple[int, ...]) -> ResolvedElement | None:
        dom = self.document.at(frame, path)
        if dom is None or dom.tag == "html":
            return None
        return ResolvedElement(
            self._element(dom) or Element(tag=dom.tag[:40]), _takes_password(dom)
        )

    def _element(self, dom: Dom) -> Element | None:
        if dom not in self._elements:
            element = _described(self._layout, self.outline.nodes.get(dom))
            if element is None:
                outline = RoleOutline(self.document.root, dom)
                element = _described(Layout(outline.tree), outline.nodes.get(dom))
            self._elements[dom] = element
        return self._elements[dom]


def _described(layout: Layout, node: Node | None) -> Element | None:
    return next((layout.element(place) for place in layout.places if place.node is node), None)


_states: OrderedDict[Hashable, _State] = OrderedDict()
_states_lock = threading.Lock()


class Snapshots:
    """The snapshots of one trace. `read` gives an entry of its archive, or None."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self._histories: dict[str, FrameHistory] = {}
        self._moments: dict[tuple[str, str], _Moment] = {}
        self._role_trees: dict[tuple[bytes, str | None], RoleTree | None] = {}
        self._passwords: set[str] = set()
        self._sheets = _Stylesheets(read)

    def add(self, event: Mapping[str, Any]) -> None:
        """Take note of a trace event. Frame snapshots must all come, and in order."""
        if event.get("type") == "frame-snapshot":
            self._add_frame(event.get("snapshot"))
        elif event.get("type") == "resource-snapshot":
            self._sheets.add(event.get("snapshot"))
        elif event.get("type") == "aria-snapshot" and isinstance(event.get("file"), str):
            key = str(event.get("callId")), str(event.get("phase"))
            self._moments.setdefault(key, _Moment()).role_file = event["file"]

    def _add_frame(self, given: object) -> None:
        try:
            snapshot = msgspec.convert(given, _FrameSnapshot)
        except msgspec.ValidationError:
            return
        if snapshot.frame_id not in self._histories:
            self._histories[snapshot.frame_id] = FrameHistory(self._passwords)
        root = self._histories[snapshot.frame_id].add(snapshot.html)
        phase = snapshot.phase or snapshot.snapshot_name.partition("@")[0]
        key = snapshot.call_id, "action" if phase == "input" else phase
        if root is not LOST:
            viewport = snapshot.viewport.width, snapshot.viewport.height
            frames = self._moments.setdefault(key, _Moment()).frames
            name = "" if snapshot.is_main_frame else snapshot.frame_id
            frames[name] = Frame(root, snapshot.frame_url, viewport)

    def view(self, call_id: str, phase: Phase, *, whole: bool = True) -> PageState | None:
        """The page at one phase of a call. None if it was blank, or was not recorded.

        Unless it is wanted `whole`, a long list has only a few of the rows that are alike.
        """
        moment = self._moments.get((call_id, phase), _Moment())
        roles = self._role_tree(moment)
        if "" not in moment.frames:
            return PageState(roles.tree, "aria") if roles and roles.tree.children else None
        # The browser's own tree has every row, and the two must agree to be merged.
        state = self._state(moment, None if whole or roles else _marked(moment, call_id))
        tree = state.outline.tree
        corrected = merged(tree, roles.tree) if roles and roles.tree.children else None
        title, url = kept.words(state.document.title()), moment.frames[""].url
        view = (
            PageState(corrected, "aria", title, url)
            if corrected
            else PageState(tree, "dom", title, url)
        )
        return view if view.tree.children else None

    def target(self, call_id: str) -> ResolvedElement | None:
        """The one element that a call's locator resolved to."""
        for phase in ("action", "after"):
            moment = self._moments.get((call_id, phase), _Moment())
            marked = _marked(moment, call_id)
            if len(marked) == 1 and "" in moment.frames:
                return self._state(moment, marked).target(*marked[0])
        return None

    def target_at(self, call_id: str, path: tuple[int, ...], frame: str) -> ResolvedElement | None:
        """The element that indexes among children lead to, in one frame at a call's action."""
        moment = self._moments.get((call_id, "action"), _Moment())
        if "" not in moment.frames:
            return None
        return self._state(moment, [(frame, path)]).target(frame, path)

    def passwords(self) -> set[str]:
        """Every value seen in a password field, but for the first few keys of a longer one."""
        values = set(self._passwords)
        for moment in self._moments.values():
            if not moment.frames and (roles := self._role_tree(moment)):
                values |= roles.passwords
        begun = {value[:n] for value in values for n in range(min(len(value), _SHORTEST_PREFIX))}
        return values - begun

    def _role_tree(self, moment: _Moment) -> RoleTree | None:
        content = self._read(moment.role_file) if moment.role_file else None
        if content is None:
            return None
        key = content, moment.frames[""].url if "" in moment.frames else None
        if key not in self._role_trees:
            self._role_trees[key] = read_role_json(*key)
        return self._role_trees[key]

    def _state(self, moment: _Moment, wanted: list[_Way] | None) -> _State:
        """With the rows that hold what is wanted. None: with every row."""
        rows = None if wanted is None else dict(_rows_along(moment, wanted))
        frames = frozenset(
            (name, frame.root.fingerprint, frame.url, frame.viewport)
            for name, frame in moment.frames.items()
        )
        key = frames, None if rows is None else frozenset(rows)
        with _states_lock:
            state = _states.pop(key, None)
        files = self._sheets.files
        if not state or any(files.get(url) != file for url, file in state.sheet_files.items()):
            document = DomDocument(moment.frames, None if rows is None else {*rows.values()})
            state = _State(document, self._sheets)
        with _states_lock:
            _states[key] = state
            if len(_states) > _CACHED_STATES:
                _states.popitem(last=False)
        return state


def _marked(moment: _Moment, call_id: str) -> list[_Way]:
    return [
        (name, path)
        for name, frame in moment.frames.items()
        for path in marked_paths(frame.root, (call_id, ""))
    ]


def _rows_along(moment: _Moment, ways: list[_Way]) -> Iterator[tuple[_Way, MarkupNode]]:
    """Each element on these ways that would be left out as a repeat."""
    for name, path in ways:
        node: MarkupNode | str = moment.frames[name].root if name in moment.frames else ""
        for depth, index in enumerate(path, 1):
            if isinstance(node, str) or index >= len(node.children):
                break
            parent, node = node, node.children[index]
            is_a_repeat = len(parent.children) > LONG and index in repeats_in(parent)
            if is_a_repeat and isinstance(node, MarkupNode):
                yield (name, path[:depth]), node


def _takes_password(dom: Dom) -> bool:
    """Playwright fills a label by filling its control."""
    labelled = dom.scope.ids.get(dom.attributes.get("for", ""))
    fields = [labelled] if labelled else dom.descendants() if dom.tag == "label" else [dom]
    return any(is_password_field(field.tag, field.attributes) for field in fields)
