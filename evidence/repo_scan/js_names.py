"""What a name in JavaScript or TypeScript stands for, following imports and `require`."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.evidence.repo_scan.files import Files
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode, parse

SUFFIXES = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".mts", ".cts")
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_TRANSPARENT = (
    "parenthesized_expression", "as_expression", "satisfies_expression", "non_null_expression",
    "await_expression", "jsx_expression",
)  # fmt: skip
_DEPTH_LIMIT = 24


class _Import(NamedTuple):
    node: JsNode
    source: str
    name: str  # "*": the module itself


class JsProject:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.module = lru_cache(maxsize=256)(lambda path: parse(path, files.read(path)))
        self._declared = lru_cache(maxsize=1024)(lambda scope: dict(_declarations(scope)))
        self._exported = lru_cache(maxsize=256)(lambda module: dict(exports(module)))
        self._assigned = lru_cache(maxsize=256)(_assignments)

    def resolve(self, node: JsNode | None, depth: int = 0) -> JsNode | str | None:
        """The syntax that gives an expression its value, or the dotted name of what is imported."""
        if node is None or depth > _DEPTH_LIMIT:
            return None
        if node.type in _TRANSPARENT:
            return self.resolve(next(iter(node.children), None), depth + 1)
        if node.type == "assignment_expression":
            return self.resolve(node.field("right"), depth + 1)
        if node.type in ("identifier", "shorthand_property_identifier"):
            return self._lookup(node, depth)
        if node.type == "variable_declarator":  # `let app;`
            scope = next(islice(node.ancestors(), 1, None), node)
            return self.resolve(_only(self._assigned(scope).get(node.word("name"), [])), depth + 1)
        if node.type == "this":
            return _class_of(node)
        if node.type == "new_expression":  # a class of the project stands for its instances
            made = self.value(node.field("constructor"), depth + 1)
            return made if made and made.type in _CLASSES else node
        if node.type == "member_expression":
            owner = self.resolve(node.field("object"), depth + 1)
            return self.member(owner, node.word("property"), depth)
        return self._result(node, depth) if node.type == "call_expression" else node

    def member(self, owner: JsNode | str | None, name: str, depth: int = 0) -> JsNode | str | None:
        if not isinstance(owner, JsNode):
            return owner if name == "default" else owner and f"{owner}.{name}"
        if depth > _DEPTH_LIMIT:
            return None
        if owner.type in _CLASSES:
            held = self._assigned(owner)
            values = held.get(f"this.{name}", []) + held.get(f"{owner.word('name')}.{name}", [])
            return self.resolve(_only(values), depth + 1)
        if owner.type != "program":
            return self.resolve(owner.properties().get(name), depth + 1)
        exported = self._exported(owner)
        for module in [owner] if name == "default" else self._exporters(owner):
            if found := self._exported(module).get(name):
                return self._follow(found, depth)
        whole = self._follow(exported["default"], depth) if "default" in exported else None
        return self.member(whole, name, depth + 1)

    def value(self, node: JsNode | None, depth: int = 0) -> JsNode | None:
        """As `resolve`, within the project. A whole module stands for its default export."""
        found = self.resolve(node, depth)
        if isinstance(found, JsNode) and found.type == "program":
            found = self.member(found, "default", depth)
        return found if isinstance(found, JsNode) else None

    def text(self, node: JsNode | None, depth: int = 0) -> str | None:
        """The string that an expression always is."""
        value = self.value(node, depth)
        if value is None:
            return None
        if value.type == "string_fragment":
            return value.source
        if value.type == "escape_sequence":
            return value.source[1:] if value.source[1] in "'\"`\\/" else value.source
        joins = value.type in ("string", "template_string", "template_substitution")
        if not joins and (value.type, value.word("operator")) != ("binary_expression", "+"):
            return None
        texts = [self.text(piece, depth + 3) for piece in value.children]
        return None if None in texts else "".join(filter(None, texts))

    def _exporters(self, module: JsNode) -> Iterator[JsNode]:
        """A module, and all that it passes on with `export *`."""
        reached = [module]
        for each in reached:
            yield each
            for statement in each.children:
                if statement.type == "export_statement" and len(statement.children) == 1:
                    source = statement.word("source")
                    found = source and self._load(statement, source)
                    if isinstance(found, JsNode) and found not in reached:
                        reached.append(found)

    def _lookup(self, use: JsNode, depth: int) -> JsNode | str | None:
        for scope in use.ancestors():
            is_scope = scope.type in ("program", "statement_block", "method_definition", *FUNCTIONS)
            if is_scope and (found := self._declared(scope).get(use.source)):
                if (
                    isinstance(found, JsNode)
                    and found.type == "identifier"
                    and _is_parameter(found)
                ):
                    return found
                return self._follow(found, depth)
        return None

    def _follow(self, found: JsNode | _Import, depth: int) -> JsNode | str | None:
        if isinstance(found, JsNode):
            return self.resolve(found, depth + 1)
        source = found.source
        module = self._load(found.node, source) if source else self.resolve(found.node, depth + 1)
        return module if found.name == "*" else self.member(module, found.name, depth + 1)

    def _result(self, call: JsNode, depth: int) -> JsNode | str | None:
        if call.word("function") in ("require", "import") and call.arguments:
            return self._load(call, call.arguments[0].source.strip("'\""))
        if call.word("function") == "Object.freeze" and call.arguments:
            return self.resolve(call.arguments[0], depth + 1)
        called = call.field("function")
        is_chained = called and called.type == "member_expression" and called.find(call.type)
        function = None if is_chained else self.value(called, depth + 1)
        runs = function and function.type in (*FUNCTIONS, "method_definition")
        body = function.field("body") if function and runs else None
        if body and body.type == "statement_block":
            returns = [each for each in body.children if each.type == "return_statement"]
            body = returns[-1].children[0] if returns and returns[-1].children else None
        return self.resolve(body, depth + 1) if body else call

    def _load(self, near: JsNode, source: str) -> JsNode | str | None:
        folder = posixpath.dirname(near.path)
        if source.startswith("."):
            stems = [posixpath.normpath(posixpath.join(folder, source))]
        else:
            # The usual aliases, `@/x` and `~/x`, and paths from a base folder.
            rest = source[2:] if source.startswith(("@/", "~/")) else source
            parts = folder.split("/")
            bases = ["/".join(parts[:end]) for end in range(len(parts), -1, -1)]
            stems = [posixpath.join(base, rest) for base in bases] if "/" in source else []
        for stem in stems:
            bare = stem.removesuffix(".js").removesuffix(".jsx")
            index = posixpath.normpath(f"{stem}/index")
            for path in (stem, *(each + end for each in (bare, index) for end in SUFFIXES)):
                if path in self._files and path.endswith(SUFFIXES):
                    try:
                        return self.module(path)
                    except InputError:
                        return None
        return None if source.startswith(".") else source


def exports(program: JsNode) -> Iterator[tuple[str, JsNode | _Import]]:
    for statement in program.children:
        if statement.type == "export_statement":
            yield from _exported_by(statement)
        elif statement.type == "expression_statement":
            assigned = statement.children[0] if statement.children else statement
            target, value = assigned.word("left").removeprefix("module."), assigned.field("right")
            if value and target.partition(".")[0] == "exports":
                yield target.partition(".")[2] or "default", value
        elif statement.type.endswith("_declaration"):
            for _, held in _declared_by(statement):
                if isinstance(held, JsNode) and held.word("left") == "module.exports":
                    yield "default", held


def _exported_by(statement: JsNode) -> Iterator[tuple[str, JsNode | _Import]]:
    declaration = statement.field("declaration")
    if any(child.type == "default" for child in statement.syntax.children):
        yield "default", declaration or statement.field("value") or statement
    elif declaration:
        yield from _declared_by(declaration)
    else:
        for each in statement.find("export_specifier"):
            source, name = statement.word("source"), each.word("name")
            value = _Import(each, source, name) if source else each.children[0]
            yield each.word("alias") or name, value


def _declarations(scope: JsNode) -> Iterator[tuple[str, JsNode | _Import]]:
    if scope.type in ("program", "statement_block"):
        for statement in scope.children:
            yield from _declared_by(statement.field("declaration") or statement)
    elif taken := scope.field("parameters") or scope.field("parameter"):
        yield from ((name.source, name) for name in taken.find("identifier"))


def _declared_by(statement: JsNode) -> Iterator[tuple[str, JsNode | _Import]]:
    if statement.type in ("function_declaration", *_CLASSES):
        yield statement.word("name"), statement
    elif statement.type == "enum_declaration":
        yield statement.word("name"), statement.field("body") or statement
    elif statement.type == "import_statement":
        yield from _imported_by(statement)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in statement.children:
            name, value = declarator.field("name"), declarator.field("value")
            if name and value and name.type == "object_pattern":
                for each in name.children:
                    key = each.word("key") or each.source
                    yield each.word("value") or key, _Import(value, "", key)
            elif name:
                yield name.source, value or declarator


def _imported_by(statement: JsNode) -> Iterator[tuple[str, _Import]]:
    source = statement.word("source")
    for part in (part for clause in statement.children[:1] for part in clause.children):
        if part.type == "identifier":
            yield part.source, _Import(part, source, "default")
        elif part.type == "namespace_import":
            yield part.children[0].source, _Import(part, source, "*")
        for each in part.children if part.type == "named_imports" else []:
            yield each.word("alias") or each.word("name"), _Import(each, source, each.word("name"))


def _assignments(scope: JsNode) -> dict[str, list[JsNode]]:
    """The values given to each name within a scope. A class's members are under `this.`."""
    found = defaultdict(list)
    for each in scope.find("assignment_expression"):
        is_anothers = each.word("left").startswith("this.") and _class_of(each) != scope
        if not is_anothers and (value := each.field("right")):
            found[each.word("left")].append(value)
    body = scope.field("body") if scope.type in _CLASSES else None
    for each in body.children if body else []:
        if value := (each if each.type == "method_definition" else each.field("value")):
            found[f"this.{each.word('name') or each.word('property')}"].append(value)
    return dict(found)


def _only(values: list[JsNode]) -> JsNode | None:
    """What is assigned in two places may be either, so it is not known."""
    given = [value for value in values if value.type not in ("null", "undefined")]
    return given[0] if len(given) == 1 else None


def _class_of(node: JsNode) -> JsNode | None:
    """The class that `this` means at a place."""
    binders = (*_CLASSES, "function_expression", "function_declaration")
    found = next((each for each in node.ancestors() if each.type in binders), None)
    return found if found and found.type in _CLASSES else None


def _is_parameter(name: JsNode) -> bool:
    return next(name.ancestors()).type not in ("variable_declarator", "export_statement")
