"""Playwright's own trees of roles and names: JSON in a trace, YAML in `error-context.md`.

Both show what is in each field, and repeat it in the names of the rows and labels around it.
The YAML also leaves out any name that its children spell, which is put back here.

The YAML is read line by line. It is a fixed subset, a file cut short should give what is whole,
and a general parser would expand aliases and take `yes` for a boolean.
"""

import json
import re
from typing import Any

import msgspec
from msgspec.structs import replace

from qamem.domain.pages.tree import CONTROLS, FIELDS, NAMED_BY_CONTENT, TABLE_PARTS, Node
from qamem.evidence.page_tree import kept
from qamem.evidence.page_tree.nodes import Content, filled, is_wrapper, rooted, unwrapped
from qamem.evidence.page_tree.roles import ROLES

_LINE = re.compile(r"( *)- (.*)")
_QUOTED_KEY = re.compile(r"'((?>(?:[^']|'')*))'(?::\s?(.*))?")
_KEY = re.compile(r'(/?[A-Za-z]+)(?: ("(?>(?:[^"\\]|\\.)*)"))?((?>(?: \[[^\]]*\])*))(?::\s?(.*))?')
_LEVEL = re.compile(r"\[level=(\d)\]")
_MAX_LINES = 50_000
_LONGEST_NAME = 900  # Playwright leaves a longer one out


class RoleTree(msgspec.Struct, frozen=True):
    tree: Node
    passwords: frozenset[str]  # what stood in fields whose name says that it is secret


class _Entry(msgspec.Struct, rename="camel"):
    role: str = "generic"
    name: str = ""
    text: str = ""
    url: str | None = None
    base_uri: str | None = msgspec.field(default=None, name="baseURI")
    placeholder: str = ""
    level: int = 0
    active: bool = False
    aria_hidden: bool = False
    disabled: bool = False
    children: "list[_Entry | str]" = []


def read_role_json(content: bytes, url: str | None) -> RoleTree | None:
    try:
        entries = msgspec.json.decode(content, type=list[_Entry | str])
    except (msgspec.DecodeError, RecursionError, UnicodeDecodeError):
        return None
    return _Builder().build(entries, url, cut=False)


def read_role_yaml(text: str, url: str | None = None) -> RoleTree:
    """A line that cannot be read is left out, with all below it, and the tree is marked as cut."""
    top = _Entry()
    open_entries: list[tuple[int, _Entry]] = [(-1, top)]
    lines = [line.rstrip("\r") for line in text.split("\n") if line.strip()]
    cut = len(lines) > _MAX_LINES
    for line in lines[:_MAX_LINES]:
        found = _LINE.fullmatch(line)
        indent = len(line) - len(line.lstrip(" "))
        while open_entries[-1][0] >= indent:
            open_entries.pop()
        entry = _read_line(found[2], open_entries[-1][1]) if found else None
        cut = cut or entry is None
        open_entries.append((indent, entry or _Entry()))
    for body in top.children:  # It has the focus when nothing else does.
        if isinstance(body, _Entry):
            body.active = False
    return _Builder().build(top.children, url, cut=cut)


def _read_line(line: str, parent: _Entry) -> _Entry | None:
    quoted = _QUOTED_KEY.fullmatch(line)
    key = _KEY.fullmatch(quoted[1].replace("''", "'") if quoted else line)
    if key is None:
        return None
    role, states = key[1], key[3]
    try:
        name = _unquoted(key[2] or "")
        value = _unquoted((quoted[2] if quoted else key[4]) or "")
    except ValueError:
        return None
    level = _LEVEL.search(states)
    entry = _Entry(role, name, value, level=int(level[1]) if level else 0)
    entry.active, entry.aria_hidden = "[active]" in states, "[aria-hidden]" in states
    entry.disabled = "[disabled]" in states
    if role == "/url":
        parent.url = value
    elif role == "/baseURI":
        parent.base_uri = value
    elif role == "/placeholder":
        parent.placeholder = value
    elif not role.startswith("/"):
        parent.children.append(value if role == "text" else entry)
    return entry


def _unquoted(value: str) -> str:
    if not value.startswith('"'):
        return value
    as_json = re.sub(r"\\(.)", lambda pair: r"\u00" if pair[1] == "x" else pair[0], value)
    text: Any = json.loads(as_json, strict=False)
    return str(text)


class _Builder:
    def __init__(self) -> None:
        self._room = kept.MAX_NODES
        self._passwords: set[str] = set()
        self._values: list[str] = []  # of the fields met so far

    def build(self, entries: list[_Entry | str], url: str | None, *, cut: bool) -> RoleTree:
        self._find_passwords(entries)
        content = self._content(entries, url, 0)
        return RoleTree(rooted(content, cut=cut or self._room < 0), frozenset(self._passwords))

    def _find_passwords(self, entries: list[_Entry | str]) -> None:
        pending = list(entries)
        while pending:
            entry = pending.pop()
            if isinstance(entry, str):
                continue
            pending.extend(entry.children)
            if entry.role in FIELDS and kept.names_a_secret(f"{entry.name} {entry.placeholder}"):
                self._passwords.update(_values_of(entry))

    def _content(self, entries: list[_Entry | str], base: str | None, depth: int) -> list[Content]:
        content: list[Content] = []
        # A label may hold a field besides the control that it names: "Repeat [3] times".
        fields = [entry for entry in entries if isinstance(entry, _Entry) and entry.role in FIELDS]
        beside = [(field, value) for field in fields[:20] for value in _values_of(field)]
        for entry in entries:
            if isinstance(entry, str) or entry.role == "text":
                content.append(f" {entry if isinstance(entry, str) else entry.text} ")
            elif self._room >= 0 and not _is_aria_hidden(entry):
                if entry.role in FIELDS or entry.role in ("checkbox", "radio", "switch"):
                    others = [value for field, value in beside if field is not entry]
                    entry.name = _without(entry.name, [v for v in others if v != entry.name])
                node = self._node(entry, entry.base_uri or base, depth)
                content.extend(node.children if is_wrapper(node) else [node])
        return content

    def _node(self, entry: _Entry, base: str | None, depth: int) -> Node:
        role = entry.role if entry.role in ROLES or entry.role == "iframe" else ""
        role = "" if role in ("generic", "none", "presentation") else role
        if depth >= kept.MAX_DEPTH:
            return Node(role, cut=True)
        self._room -= 1
        first_value = len(self._values)
        inside = [entry.text, *entry.children] if entry.text else entry.children
        # Only the focus tells an editable element with no role from any other.
        if role in FIELDS or (entry.active and not role and not _holds_controls(entry)):
            self._values.extend(_values_of(entry))
            inside = [each for each in inside if role == "combobox" and _is_choice(each)]
        content = self._content(inside, base, depth + 1)
        name = entry.name if role in FIELDS else _without(entry.name, self._values[first_value:])
        if role in TABLE_PARTS and any(isinstance(item, Node) for item in content):
            name = ""
        attributes, disabled = _attributes(entry, base), entry.disabled and role in CONTROLS
        bare = Node(role, kept.words(name), attributes=attributes, disabled=disabled)
        node = filled(bare, content)
        if role in NAMED_BY_CONTENT - TABLE_PARTS and not node.name:
            node = filled(replace(bare, name=kept.words(node.content())), content)
        if role == "iframe":
            node = replace(node, children=unwrapped(node.children), cut=not content)
        return node


def _is_aria_hidden(entry: _Entry) -> bool:
    """The mark is lost with a collapsed wrapper, but text that gave no name gives it away."""
    if entry.name or entry.role not in NAMED_BY_CONTENT or entry.role in TABLE_PARTS:
        return entry.aria_hidden
    only_text = all(isinstance(child, str) for child in entry.children)
    return entry.aria_hidden or (only_text and 0 < sum(map(len, _values_of(entry))) < _LONGEST_NAME)


def _values_of(field: _Entry) -> list[str]:
    chosen = [child for child in field.children if isinstance(child, str)]
    return [value for value in (field.text, *chosen) if value]


def _is_choice(entry: _Entry | str) -> bool:
    return isinstance(entry, _Entry) and entry.role in (
        *FIELDS,
        "button",
        "group",
        "listbox",
        "option",
    )


def _holds_controls(entry: _Entry) -> bool:
    pending = [entry]
    while pending:
        children = [child for child in pending.pop().children if isinstance(child, _Entry)]
        if any(child.role in CONTROLS - {"link"} for child in children):
            return True
        pending.extend(children)
    return False


def _without(name: str, values: list[str]) -> str:
    for value in values[:50]:
        if value in name:
            name = f" {name} ".replace(f" {value} ", " ").strip()
    return name


def _attributes(entry: _Entry, base: str | None) -> dict[str, str]:
    attributes = {
        "href": "" if entry.url is None else kept.link_target(entry.url, base),
        "level": str(entry.level) if entry.level and entry.role == "heading" else "",
        "placeholder": kept.words(entry.placeholder),
    }
    return {key: value for key, value in attributes.items() if value}
