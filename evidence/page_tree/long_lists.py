"""Which rows of a long table or list are read.

Rows that differ only in their data are stored as two. So of those that are built alike, only the
first few need their roles and names worked out, which is most of the cost of reading a page.
"""

from collections import Counter
from collections.abc import Collection

from qamem.evidence.page_tree.markup import MarkupNode

LONG = 30
_ALIKE_READ = 3
_ROWS = frozenset({"li", "listitem", "row", "tr"})
# What these hold is a name wherever they stand. In a table, a link's words are its record's.
_NAMED = frozenset({"button", "h1", "h2", "h3", "h4", "h5", "h6", "label", "summary", "th"})


def rows_to_read(parent: MarkupNode, wanted: Collection[MarkupNode]) -> list[MarkupNode | str]:
    """Its children, with an empty text in the place of each that is left out.

    A row in `wanted` is read, and so are its neighbours.
    """
    children = parent.children
    rows = [
        (index, child)
        for index, child in enumerate(children)
        if isinstance(child, MarkupNode) and child.attributes.get("role", child.tag) in _ROWS
    ]
    if len(rows) <= LONG:
        return children
    near = {n + step for n, (_, row) in enumerate(rows) if row in wanted for step in (-1, 0, 1)}
    read, seen = list(children), Counter[int]()
    for number, (index, row) in enumerate(rows):
        if row.shape is None:
            row.shape = _shape(row, in_a_table=row.attributes.get("role", row.tag) in ("row", "tr"))
        seen[row.shape] += 1
        if seen[row.shape] > _ALIKE_READ and number not in near:
            read[index] = ""
    return read if max(seen.values()) > _ALIKE_READ else children


def _shape(row: MarkupNode, *, in_a_table: bool) -> int:
    """Equal for rows with the same elements, classes and controls."""
    parts: list[object] = []
    nodes = [row]
    for node in nodes:
        attributes = node.attributes
        role = attributes.get("role")
        has_a_role = role and node is not row and not role.endswith("cell")
        if has_a_role or node.tag in _NAMED or (node.tag == "a" and not in_a_table):
            parts.append(_wording(node))
        else:
            nodes += [child for child in node.children if type(child) is MarkupNode]
        parts += (node.tag, len(node.children), attributes.get("class"), *attributes)
    return hash(tuple(parts))


def _wording(node: MarkupNode) -> tuple[object, ...]:
    inside = (child if isinstance(child, str) else _wording(child) for child in node.children)
    return node.attributes.get("aria-label"), node.attributes.get("class"), *inside
