"""Which rows of a long table or list are read.

Rows that differ only in their data are stored as two. So of those that are built alike, only the
first few need their roles and names worked out, which is most of the cost of reading a page.
"""

from qamem.evidence.page_tree.markup import MarkupNode

LONG = 30
_ALIKE_READ = 3
_ROWS = frozenset({"li", "listitem", "row", "tr"})
# What these hold is a name wherever they stand. In a table, a link's words are its record's.
_NAMED = frozenset({"button", "h1", "h2", "h3", "h4", "h5", "h6", "label", "summary", "th"})


def repeats_in(parent: MarkupNode) -> frozenset[int]:
    """The indexes of the children that need not be read."""
    if parent.repeats is None:
        rows = [
            (index, child, kind)
            for index, child in enumerate(parent.children)
            if isinstance(child, MarkupNode)
            and (kind := child.attributes.get("role", child.tag)) in _ROWS
        ]
        seen: dict[int, int] = {}
        repeats = []
        for index, row, kind in rows if len(rows) > LONG else ():
            if row.shape is None:
                row.shape = _shape(row, in_a_table=kind in ("row", "tr"))
            seen[row.shape] = count = seen.get(row.shape, 0) + 1
            if count > _ALIKE_READ:
                repeats.append(index)
        parent.repeats = frozenset(repeats)
    return parent.repeats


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
        elif node.children:
            nodes += [child for child in node.children if type(child) is MarkupNode]
        parts += (node.tag, len(node.children), attributes.get("class"), *attributes)
    return hash(tuple(parts))


def _wording(node: MarkupNode) -> tuple[object, ...]:
    inside = (child if isinstance(child, str) else _wording(child) for child in node.children)
    return node.attributes.get("aria-label"), node.attributes.get("class"), *inside
