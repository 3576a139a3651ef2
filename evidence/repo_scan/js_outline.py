"""The outline of a JavaScript or TypeScript script, and what a Playwright config spells out."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

from qamem.domain.locators.tokens import HOLE, string_value, tokenise
from qamem.domain.suite.outline import (
    WHOLE_MODULE,
    Config,
    Import,
    Outline,
    Piece,
    PieceKind,
    Project,
)
from qamem.evidence.repo_scan.js_names import exports
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode, parse

_NAMES = (
    "identifier", "property_identifier", "shorthand_property_identifier",
    "shorthand_property_identifier_pattern", "private_property_identifier", "type_identifier",
)  # fmt: skip
_CLASSES = ("class_declaration", "abstract_class_declaration", "class")
_TYPES = ("type_alias_declaration", "interface_declaration", "enum_declaration")
_CALLABLE = (*FUNCTIONS, "method_definition")
_TITLES = ("string", "template_string")
_TEST = re.compile(r"(?:\w*[tT]est|it|setup|teardown)(?:\.(?:only|skip|fixme|fail|slow))*")
_GROUP = re.compile(r"(?:\w+\.)?describe(?:\.(?!configure)\w+)*")
_HOOK = re.compile(r"(?:\w+\.)?((?:before|after)(?:Each|All))")
_SETTING = re.compile(r"\w+\.(use|describe\.configure)")


def outline(path: str, content: bytes) -> Outline:
    module = parse(path, content)
    reader = _Reader(module)
    pieces = tuple(reader.pieces(module.children))
    imports = (each for statement in module.children for each in _imports(statement))
    return Outline(pieces, tuple(imports), is_whole=not module.syntax.has_error)


def config(path: str, content: bytes) -> Config:
    module, folder = parse(path, content), posixpath.dirname(path)
    objects = [(each, each.properties()) for each in module.find("object")]
    in_projects = [
        fields
        for node, fields in objects
        if "dependencies" in fields or ("name" in fields and _is_under(node, "projects"))
    ]
    settings = {
        key: value
        for node, fields in objects
        if not _is_under(node, "projects") and "dependencies" not in fields
        for key, value in fields.items()
    }

    def paths(key: str) -> list[str]:
        written = settings[key].find("string") if key in settings else []
        return [posixpath.normpath(posixpath.join(folder, _text(each))) for each in written]

    return Config(
        path=path,
        test_folder=next(iter(paths("testDir")), folder).removeprefix(".") or "",
        global_scripts=(*paths("globalSetup"), *paths("globalTeardown")),
        storage_state=_file_named(settings.get("storageState")),
        projects=tuple(map(_project, in_projects)),
    )


class _Reader:
    def __init__(self, module: JsNode) -> None:
        names = module.find(*_NAMES)
        self._starts = [each.syntax.start_byte for each in names]
        self._names = [each.source for each in names]
        self._exported = dict(_exported(module))

    def pieces(self, statements: Iterable[JsNode]) -> Iterator[Piece]:
        for statement in statements:
            inner = statement.field("declaration") or statement.field("value") or statement
            if inner.type == "expression_statement" and inner.children:
                inner = inner.children[0]
            if any(_imports(statement)):
                yield self._piece("import", "", statement)
            elif inner.type == "call_expression" and (piece := self._call(statement, inner)):
                yield piece
            elif defined := _defined(statement, inner):
                yield self._definition(statement, *defined)
            else:
                yield self._piece("other", "", statement, self._tests_in(statement))

    def _call(self, statement: JsNode, call: JsNode) -> Piece | None:
        called, arguments = call.word("function"), call.arguments
        function = arguments[-1] if arguments and arguments[-1].type in FUNCTIONS else None
        title = _title(arguments[0]) if len(arguments) > 1 else ""
        if found := _HOOK.fullmatch(called) or _SETTING.fullmatch(called):
            kind: PieceKind = "hook" if found.re is _HOOK else "setting"
            return self._piece(kind, found[1], statement, automatic="serial" in call.source)
        if _GROUP.fullmatch(called) and function and (body := function.field("body")):
            inside = body.children if body.type == "statement_block" else [body]
            children = self.pieces(inside)
            return self._piece("group", title, statement, children, automatic="serial" in called)
        if _TEST.fullmatch(called) and title and (function or arguments[0].type in _TITLES):
            is_a_condition = "." in called and function is None
            return None if is_a_condition else self._piece("test", title, statement)
        return None

    def _tests_in(self, node: JsNode) -> list[Piece]:
        """Those that a loop or a function declares."""
        found: list[Piece] = []
        for call in node.find("call_expression"):
            parent = next(call.ancestors())
            if not found or call.syntax.start_byte >= found[-1].end:
                piece = self._call(parent if parent.type == "expression_statement" else call, call)
                found += [piece] if piece else []
        return found

    def _definition(self, statement: JsNode, name: str, value: JsNode) -> Piece:
        export = self._exported.get(name, "")
        if value.type in FUNCTIONS:
            tests, taken = self._tests_in(value), _parameters(value)
            return self._piece(
                "function", name, statement, tests, parameters=taken, exported_as=export
            )
        if value.type in _CLASSES or value.type == "object":
            members = dict(_members(value))
            maker = members.pop("constructor", None)
            methods = [
                self._piece("method", key, member, parameters=_parameters(function))
                for key, (member, function) in members.items()
            ]
            kind: PieceKind = "class" if methods or value.type != "object" else "value"
            taken = _parameters(maker[1]) if maker else ()
            return self._piece(kind, name, statement, methods, parameters=taken, exported_as=export)
        return self._piece("value", name, statement, self._fixtures(value), exported_as=export)

    def _fixtures(self, value: JsNode) -> Iterator[Piece]:
        calls = (c for c in value.find("call_expression") if c.word("function").endswith(".extend"))
        for given in (argument for call in calls for argument in call.arguments):
            for member in given.children if given.type == "object" else ():
                held = member.field("value") or member
                function = held.children[0] if held.type == "array" and held.children else held
                if function.type in _CALLABLE:
                    name = member.word("key") or member.word("name")
                    options = held.children[-1].properties() if held.type == "array" else {}
                    # Playwright itself asks for these.
                    is_given = "auto" in options or name in ("context", "storageState", "baseURL")
                    needs = re.findall(r"\w+", "".join(_parameters(function)[:1]))
                    yield self._piece(
                        "fixture", name, member, parameters=tuple(needs), automatic=is_given
                    )

    def _piece(
        self, kind: PieceKind, name: str, node: JsNode, children: Iterable[Piece] = (), **more: Any
    ) -> Piece:
        syntax, inside = node.syntax, tuple(sorted(children, key=lambda child: child.start))
        edges = [syntax.start_byte, *(at for c in inside for at in (c.start, c.end))]
        places = [bisect_left(self._starts, at) for at in (*edges, syntax.end_byte)]
        own = zip(places[::2], places[1::2], strict=True)
        uses = frozenset(used for first, last in own for used in self._names[first:last])
        lines = syntax.start_point[0] + 1, syntax.end_point[0] + 1
        return Piece(kind, name, *syntax.byte_range, *lines, uses, inside, **more)


def _defined(statement: JsNode, inner: JsNode) -> tuple[str, JsNode] | None:
    """The one name that a statement defines, and its value."""
    if inner.type in ("function_declaration", *_CLASSES, *_TYPES):
        return inner.word("name") or "default", inner
    if inner.type in ("lexical_declaration", "variable_declaration") and len(inner.children) == 1:
        name, value = inner.children[0].field("name"), inner.children[0].field("value")
        return (name.source, value or name) if name and name.type == "identifier" else None
    value = inner.field("right") if inner.type == "assignment_expression" else None
    target = inner.word("left").removeprefix("module.").split(".")
    if value and target[0] == "exports" and not _only_names(value):
        return target[-1] if target[1:] else "default", value
    is_default = statement.type == "export_statement" and statement.field("value") is not None
    return ("default", inner) if is_default and not _only_names(inner) else None


def _only_names(value: JsNode) -> bool:
    held = value.properties().values() if value.type == "object" else [value]
    return all(each.type in _NAMES for each in held)


def _exported(module: JsNode) -> Iterator[tuple[str, str]]:
    """What the module calls each thing that it exports, and what others call it."""
    for name, value in exports(module):
        if not isinstance(value, JsNode):
            continue
        yield value.source if value.type == "identifier" else value.word("name") or name, name
        if name == "default":
            members = value.properties().items()
            yield from ((held.source, key) for key, held in members if held.type in _NAMES)


def _members(value: JsNode) -> Iterator[tuple[str, tuple[JsNode, JsNode]]]:
    for member in (value.field("body") or value).children:
        function = member.field("value") or member
        if function.type in _CALLABLE:
            name = member.word("name") or member.word("key") or member.word("property")
            yield name, (member, function)


def _parameters(function: JsNode) -> tuple[str, ...]:
    """Names only, for a default may be a secret. One that is taken apart is `{ a, b }`."""
    listed, lone = function.field("parameters"), function.field("parameter")
    names = []
    for each in listed.children if listed else [lone] if lone else []:
        pattern = each.field("pattern") or each.field("left") or each
        if pattern.type == "object_pattern":
            keys = (key.word("key") or key.word("left") or key.source for key in pattern.children)
            names.append(f"{{ {', '.join(keys)} }}")
        else:
            names.append(pattern.source)
    return tuple(names)


def _imports(statement: JsNode) -> Iterator[Import]:
    code, source = statement.source, statement.word("source")
    if source and statement.type in ("import_statement", "export_statement"):
        names = {
            each.word("alias") or each.word("name"): each.word("name")
            for each in statement.find("import_specifier", "export_specifier")
        }
        for each in statement.find("namespace_import", "namespace_export", "import_clause"):
            kind = "default" if each.type == "import_clause" else WHOLE_MODULE
            names |= {name.source: kind for name in each.children if name.type == "identifier"}
        yield Import(source, names, code, statement.type == "export_statement" and not names)
    elif statement.type in ("lexical_declaration", "variable_declaration"):
        for declarator in statement.children:
            name, value = declarator.field("name"), declarator.field("value")
            if name and value and value.word("function") == "require" and value.arguments:
                keys = name.children if name.type == "object_pattern" else []
                names = {k.word("value") or k.source: k.word("key") or k.source for k in keys}
                yield Import(_text(value.arguments[0]), names or {name.source: WHOLE_MODULE}, code)


def _title(node: JsNode) -> str:
    return _text(node) if node.type in _TITLES else HOLE


def _text(node: JsNode) -> str:
    tokens = tokenise(node.source, python=False)
    return string_value(tokens[0], python=False) if tokens and tokens[0].kind == "string" else ""


def _project(fields: dict[str, JsNode]) -> Project:
    name = _title(fields["name"]) if "name" in fields else HOLE
    needs = fields["dependencies"].find("string") if "dependencies" in fields else []
    state = fields["use"].properties().get("storageState") if "use" in fields else None
    return Project(None if HOLE in name else name, tuple(map(_text, needs)), _file_named(state))


def _file_named(value: JsNode | None) -> str:
    """A state that is written out in place may hold cookies, and is never read."""
    return _text(value) if value and value.type == "string" else ""


def _is_under(node: JsNode, key: str) -> bool:
    return any(key in (each.word("key"), each.word("name")) for each in node.ancestors())
