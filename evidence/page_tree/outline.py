"""From a drawn document to its tree.

What is left out: https://www.w3.org/TR/wai-aria-1.2/#tree_exclusion
"""

from msgspec.structs import replace

from qamem.domain.pages.tree import CONTROLS, FIELDS, HANDLES, HAS_POPUP, ICON, TABLE_PARTS, Node
from qamem.evidence.page_tree import kept
from qamem.evidence.page_tree.dom import Dom
from qamem.evidence.page_tree.icons import icon_of
from qamem.evidence.page_tree.names import has_naming_attribute, name_of
from qamem.evidence.page_tree.nodes import Content, filled, is_wrapper, rooted, unwrapped
from qamem.evidence.page_tree.roles import role_of

_UNREAD = frozenset({"head", "noscript", "script", "style", "template"})
_ADDRESSED_TAGS = frozenset({"a", "canvas", "form", "summary", "video"})
_PRESSED = frozenset({"button", "link", "menuitem", "tab"})
_MAX_HIDDEN_TEXT = 50_000


class RoleOutline:
    """A document's tree, and the node that each element became.

    A `target` is given a node even if it is hidden, or a wrapper that would be collapsed.
    """

    def __init__(self, root: Dom, target: Dom | None = None) -> None:
        self.nodes: dict[Dom, Node] = {}
        self._target = target
        self._way = {target, *target.ancestors()} if target else set()
        self._room = kept.MAX_NODES
        self._hidden_handles, self._hidden_text = _hidden_in(root)
        content: list[Content] = []
        self._add(root, content)
        self.tree = rooted(content, cut=self._room < 0)

    def _add(self, dom: Dom, content: list[Content]) -> None:
        if self._room < 0:
            return
        if dom.cut and dom.tag == "#lost":
            content.append(Node(cut=True))
        elif dom in self._way or not (dom.hidden or dom.attributes.get("aria-hidden") == "true"):
            gap = "" if dom.inline and dom.tag != "br" else " "
            content.append(gap)
            self._add_shown(dom, content)
            content.append(gap)

    def _add_shown(self, dom: Dom, content: list[Content]) -> None:
        role = role_of(dom)
        inner = self._content(dom, role)
        if dom.invisible and dom not in self._way:
            content.extend(item for item in inner if isinstance(item, Node))
            return
        attributes = kept.attributes(dom.attributes, dom.scope.base) if dom.attributes else {}
        if dom.editable and dom.tag != "textarea":
            attributes["contenteditable"] = "true"
        if dom.tag == "summary":
            attributes[HAS_POPUP] = "true"
        needed = dom is self._target or dom.tag in _ADDRESSED_TAGS or dom.cut or dom.editable
        if not (role or needed or attributes) and (dom.inline or dom.tag in ("body", "html")):
            content.extend(inner)
            return
        if role in _PRESSED and not _has_letters(inner) and (icon := icon_of(dom)):
            attributes[ICON] = icon
        bare = self._bare(dom, role, attributes)
        node = filled(bare, inner)
        if dom in self._way and self._target in self.nodes and not node.children:
            node = replace(bare, children=(self.nodes[self._target],))
        if role == "iframe":
            node = replace(node, children=unwrapped(node.children))
        if not needed and is_wrapper(node):
            content.extend(node.children)
            return
        if self._has_hidden_twin(node):
            node = replace(node, hidden_twin=True)
        self._room -= 1
        self.nodes[dom] = node
        content.append(node)

    def _bare(self, dom: Dom, role: str, attributes: dict[str, str]) -> Node:
        name = ""
        if role or has_naming_attribute(dom):
            name = name_of(dom, role, from_content=role not in TABLE_PARTS)
            name = name and kept.words(name)
        if role == "heading":
            level = dom.tag[1:] if dom.tag[1:].isdigit() else dom.attributes.get("aria-level", "")
            attributes = {**attributes, "level": level[:1]} if level.isdigit() else attributes
        is_off = "disabled" in dom.attributes or dom.attributes.get("aria-disabled") == "true"
        disabled = is_off and role in CONTROLS
        return Node(role, name, dom.tag[:40], "", attributes, cut=dom.cut, disabled=disabled)

    def _content(self, dom: Dom, role: str) -> list[Content]:
        inner: list[Content] = []
        if dom.editable or dom.tag == "svg" or (role in FIELDS and role != "combobox"):
            return inner
        for child in dom.children if dom.tag == "details" and dom in self._way else dom.shown:
            if isinstance(child, Dom):
                self._add(child, inner)
            else:
                inner.append(child)
        if role == "combobox":  # Any other content shows what was typed or chosen.
            return [item for item in inner if isinstance(item, Node) and _is_choice(item)]
        if dom.tag == "pre" or role == "code":  # Highlighting is a span for each word.
            return [_unhighlighted(item) for item in inner] if dom not in self._way else inner
        return inner

    def _has_hidden_twin(self, node: Node) -> bool:
        if self._hidden_handles and not self._hidden_handles.isdisjoint(node.attributes.items()):
            return True
        return bool(node.text and not node.name) and node.text.lower() in self._hidden_text


def _has_letters(content: list[Content]) -> bool:
    texts = (item if isinstance(item, str) else item.content() for item in content)
    return any(sign.isalpha() for text in texts for sign in text)


def _is_choice(node: Node) -> bool:
    return node.tag == "optgroup" or node.role in (*FIELDS, "button", "group", "listbox", "option")


def _unhighlighted(item: Content) -> Content:
    plain = isinstance(item, Node) and not (item.role or item.children)
    return item.text if isinstance(item, Node) and plain and "id" not in item.attributes else item


def _hidden_in(root: Dom) -> tuple[set[tuple[str, str]], str]:
    """The handles and the text that a locator would match but the tree will not hold."""
    handles: set[tuple[str, str]] = set()
    texts: list[str] = []
    pending = [(root, False)]
    while pending:
        dom, hidden = pending.pop()
        hidden = hidden or dom.hidden or dom.attributes.get("aria-hidden") == "true"
        if hidden or dom.invisible:
            for key in HANDLES.intersection(dom.attributes):
                handles.add((key, dom.attributes[key]))
            texts.append(dom.own_text())
        for child in dom.children if dom.tag == "details" else dom.shown:
            if isinstance(child, Dom) and child.tag not in _UNREAD:
                pending.append((child, hidden))
    return handles, " ".join(" ".join(texts).split())[:_MAX_HIDDEN_TEXT].lower()
