"""Playwright's snapshots of a page in; trees of roles and names out.

    frame-snapshot ─ markup ─ dom (styles) ─ outline (roles, names) ─┬─ merge ─ Node
    aria-snapshot, error-context.md ─ role_tree ─────────────────────┘

Every string passes through `kept` on its way into a tree.
"""

from qamem.evidence.page_tree.role_tree import RoleTree, read_role_yaml
from qamem.evidence.page_tree.snapshots import PageState, ResolvedElement, Snapshots

__all__ = ["PageState", "ResolvedElement", "RoleTree", "Snapshots", "read_role_yaml"]
