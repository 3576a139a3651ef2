"""The syntax tree of a JavaScript or TypeScript file, whose nodes know the file they are in."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_javascript
import tree_sitter_typescript

from qamem.evidence.repo_scan.findings import SourceLine

FUNCTIONS = ("arrow_function", "function_expression", "function_declaration")


class JsNode(NamedTuple):
    path: str
    syntax: tree_sitter.Node

    @property
    def type(self) -> str:
        return self.syntax.type

    @property
    def source(self) -> str:
        return (self.syntax.text or b"").decode(errors="replace")

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.path, self.syntax.start_point[0] + 1)

    @property
    def children(self) -> list["JsNode"]:
        named = self.syntax.named_children
        return [JsNode(self.path, child) for child in named if child.type != "comment"]

    @property
    def arguments(self) -> list["JsNode"]:
        listed = self.field("arguments")
        return listed.children if listed else []

    def field(self, name: str) -> "JsNode | None":
        child = self.syntax.child_by_field_name(name)
        return child and JsNode(self.path, child)

    def word(self, name: str) -> str:
        """A field's source, without quotes, and a dotted name without its layout."""
        child = self.field(name)
        if child and child.type == "member_expression":
            return "".join(child.source.split())
        return child.source.strip("'\"") if child else ""

    def ancestors(self) -> Iterator["JsNode"]:
        syntax = self.syntax.parent
        while syntax:
            yield JsNode(self.path, syntax)
            syntax = syntax.parent

    def find(self, *types: str) -> list["JsNode"]:
        """The nodes of some types at or below this one, in the order of the source."""
        cursor = tree_sitter.QueryCursor(_query(_grammar(self.path), types))
        found = cursor.captures(self.syntax).get("node", [])
        return [JsNode(self.path, each) for each in sorted(found, key=lambda each: each.byte_range)]

    def properties(self) -> dict[str, "JsNode"]:
        """The values of an object literal or an enum, by key."""
        members = self.children if self.type in ("object", "enum_body") else []
        return {
            member.word("key") or member.word("name") or member.source: member.field("value")
            or member
            for member in members
            if member.type != "spread_element"
        }


def parse(path: str, content: bytes) -> JsNode:
    parser = tree_sitter.Parser(_language(_grammar(path)))
    root = parser.parse(content).root_node
    if root.has_error:
        # The grammars take a bare ampersand in JSX, as in a link's query, for a broken entity.
        mended = parser.parse(re.sub(rb"(?<!&)&(?![&=]|#?\w+;)", b"+", content)).root_node
        root = root if mended.has_error else mended
    return JsNode(path, root)


def _grammar(path: str) -> str:
    return "tsx" if path.endswith(".tsx") else "typescript" if path.endswith("ts") else "javascript"


@cache
def _language(grammar: str) -> tree_sitter.Language:
    if grammar == "javascript":
        return tree_sitter.Language(tree_sitter_javascript.language())
    return tree_sitter.Language(getattr(tree_sitter_typescript, f"language_{grammar}")())


@cache
def _query(grammar: str, types: tuple[str, ...]) -> tree_sitter.Query:
    language = _language(grammar)
    known = [kind for kind in types if kind == "ERROR" or language.id_for_node_kind(kind, True)]
    return tree_sitter.Query(language, " ".join(f"({kind}) @node" for kind in known))
