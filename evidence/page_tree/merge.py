"""One tree from two snapshots of the same moment.

The browser's role tree is right about what is shown and what it is called. The DOM's tree has
the attributes, the elements without a role, and the content of frames. So the second is
corrected by the first.
"""

from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher

from msgspec.structs import replace

from qamem.domain.pages.tree import CONTROLS, TABLE_PARTS, Node

_MOST_MISSED = 0.25


def merged(dom: Node, roles: Node) -> Node | None:
    """None if the page changed in the few milliseconds between the two snapshots."""
    merge = _Merge(dom, roles)
    return merge.tree() if merge.is_one_page() else None


class _Merge:
    def __init__(self, dom: Node, roles: Node) -> None:
        self._dom, self._roles = dom, roles
        self._partners: dict[int, Node] = {}  # by the id of a node in the DOM's tree
        self._missed: dict[int, list[Node]] = defaultdict(list)  # by the id of the one before
        # What only the role tree has might be an editor's content, which the DOM's withheld.
        self._has_editor = _has_editor(dom)
        self._align(list(_with_roles(dom)), list(_with_roles(roles)))

    def _align(self, ours: list[Node], theirs: list[Node]) -> None:
        keys = [[_key(node) for node in nodes] for nodes in (ours, theirs)]
        if keys[0] == keys[1]:
            self._partners = {id(mine): other for mine, other in zip(ours, theirs, strict=True)}
            return
        for _, i, i_end, j, j_end in SequenceMatcher(None, keys[0], keys[1]).get_opcodes():
            last = ours[i - 1] if i else self._dom
            for other in theirs[j:j_end]:
                near = range(i, min(i_end, i + 200))
                at = next((at for at in near if _could_be(ours[at], other)), None)
                if at is not None:
                    last, i = ours[at], at + 1
                    self._partners[id(last)] = other
                elif other.role in CONTROLS or other.role == "heading":
                    self._missed[id(last)].append(replace(other, children=()))

    def is_one_page(self) -> bool:
        missed = [node for nodes in self._missed.values() for node in nodes]
        if any(node.attributes.get("level") == "1" for node in missed):
            return False
        return len(missed) <= _MOST_MISSED * (len(missed) + len(self._partners))

    def tree(self) -> Node:
        children = (*self._missed_after(self._dom), *self._corrected(self._dom))
        return replace(self._dom, children=children)

    def _missed_after(self, node: Node) -> list[Node]:
        return [] if self._has_editor else self._missed.get(id(node), [])

    def _corrected(self, parent: Node) -> Iterator[Node]:
        for node in parent.children:
            partner = self._partners.get(id(node))
            children = node.children if node.role == "iframe" else tuple(self._corrected(node))
            if partner is None and _has_role(node) and not self._roles.cut:
                yield from (child for child in children if any(map(_has_role, child.walk())))
            elif partner is None or node.role in TABLE_PARTS or _may_echo(node, partner):
                yield replace(node, children=children)
            else:
                yield replace(node, name=partner.name, children=children)
            yield from self._missed_after(node)


def _may_echo(node: Node, partner: Node) -> bool:
    """Whether the browser's name for it may repeat something that was typed inside it."""
    return node.name != partner.name and _has_editor(node)


def _has_editor(tree: Node) -> bool:
    return any("contenteditable" in node.attributes for node in tree.walk())


def _could_be(mine: Node, other: Node) -> bool:
    """A missing stylesheet adds words to a name, or takes some away. It does not replace them."""
    if mine.role != other.role or mine.role in TABLE_PARTS:
        return mine.role == other.role
    shorter, longer = sorted((mine.name.replace(" ", ""), other.name.replace(" ", "")), key=len)
    letters = iter(longer)
    return all(letter in letters for letter in shorter)


def _key(node: Node) -> tuple[str, str]:
    return node.role, "" if node.role in TABLE_PARTS else node.name


def _has_role(node: Node) -> bool:
    return node.role not in ("", "text")


def _with_roles(parent: Node) -> Iterator[Node]:
    for node in parent.children:
        if _has_role(node):
            yield node
        if node.role != "iframe":
            yield from _with_roles(node)
