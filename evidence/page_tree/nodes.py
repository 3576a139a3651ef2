"""The shape that every tree has, whether it came from a DOM or from roles.

Wrappers are collapsed and runs of text are joined, so that a page's tree is small and changes
only when something that a test could address changes.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from qamem.domain.pages.tree import HANDLES, NAMED_BY_CONTENT, TABLE_PARTS, Node
from qamem.evidence.page_tree.kept import MAX_OPTIONS, words

Content = Node | str


def filled(node: Node, content: Sequence[Content]) -> Node:
    """The node with its content, in which strings are raw text."""
    children = _joined(content)
    if node.role in NAMED_BY_CONTENT and node.name and all(map(_is_only_words, children)):
        text = words(" ".join(filter(None, (child.content() for child in children))))
        same = text.replace(" ", "") == node.name.replace(" ", "")
        return node if same or not text else replace(node, text=text)
    if len(children) == 1 and children[0].role == "text":
        text = children[0].text
        if node.role in TABLE_PARTS and not node.name:
            return replace(node, name=text)
        return node if text == node.name else replace(node, text=text)
    if node.role in ("combobox", "listbox") and len(children) > MAX_OPTIONS:
        return replace(node, children=tuple(children[:MAX_OPTIONS]), cut=True)
    return replace(node, children=tuple(children)) if children else node


def is_wrapper(node: Node) -> bool:
    """Whether nothing is lost when its children take its place."""
    if node.role or node.name or node.text or node.cut or len(node.children) > 1:
        return False
    return HANDLES.isdisjoint(node.attributes)


def rooted(content: Sequence[Content], *, cut: bool) -> Node:
    return Node(children=unwrapped(tuple(_joined(content))), cut=cut)


def unwrapped(children: tuple[Node, ...]) -> tuple[Node, ...]:
    """A page's content without the boxes that hold all of it."""
    while len(children) == 1:
        only = children[0]
        if not only.children or not is_wrapper(replace(only, children=())):
            break
        children = only.children
    return children


def _is_only_words(node: Node) -> bool:
    plain = node.role in ("", "text") or (node.role == "img" and not node.name)
    if not plain or node.cut or not HANDLES.isdisjoint(node.attributes):
        return False
    return all(map(_is_only_words, node.children))


def _joined(content: Sequence[Content]) -> list[Node]:
    children: list[Node] = []
    run = ""
    for item in content:
        if isinstance(item, str):
            run += item
            continue
        if run and not run.isspace() and (text := words(run)):
            children.append(Node(role="text", text=text))
        run = ""
        children.append(item)
    if run and not run.isspace() and (text := words(run)):
        children.append(Node(role="text", text=text))
    return children
