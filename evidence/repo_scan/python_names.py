"""What a name in a Python module stands for, following imports and assignments across files."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.evidence.files import python_syntax
from qamem.evidence.repo_scan.files import Files
from qamem.evidence.repo_scan.findings import SourceLine

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scopes = tuple[ast.AST, ...]  # the innermost first
_DEPTH_LIMIT = 24


class PythonModule:
    def __init__(self, path: str, source: bytes) -> None:
        self.path = path
        self.tree = python_syntax.parse(source)
        self.bindings: defaultdict[tuple[ast.AST, str], list[PythonNode]] = defaultdict(list)
        self.statements: list[PythonNode] = []
        self._index(self.tree, (self.tree,))

    def _index(self, parent: ast.AST, scopes: Scopes) -> None:
        for child in ast.iter_child_nodes(parent):
            if isinstance(child, ast.expr):
                continue
            self.statements.append(PythonNode(self, child, scopes))
            for name, value in _bound_by(child):
                # An attribute of `self` is seen by all the methods of its class.
                owner = scopes[1] if name.startswith("self.") and len(scopes) > 1 else scopes[0]
                self.bindings[owner, name].append(PythonNode(self, value, scopes))
            opens = isinstance(child, Function | ast.ClassDef)
            self._index(child, (child, *scopes) if opens else scopes)


class PythonNode(NamedTuple):
    module: PythonModule
    syntax: ast.AST
    scopes: Scopes

    @property
    def place(self) -> SourceLine:
        return SourceLine(self.module.path, getattr(self.syntax, "lineno", 1))

    def at(self, syntax: ast.AST) -> "PythonNode":
        return self._replace(syntax=syntax)

    def argument(self, position: int | None, *keywords: str) -> "PythonNode | None":
        if not isinstance(call := self.syntax, ast.Call):
            return None
        if position is not None and position < len(call.args):
            return self.at(call.args[position])
        return next((self.at(each.value) for each in call.keywords if each.arg in keywords), None)

    def returned(self) -> list["PythonNode"]:
        """What a function's own return statements give."""
        return [
            each.at(each.syntax.value)
            for each in self.module.statements
            if each.scopes[0] is self.syntax
            and isinstance(each.syntax, ast.Return)
            and each.syntax.value
        ]


class PythonProject:
    def __init__(self, files: Files) -> None:
        self._files = files
        self.module = lru_cache(maxsize=256)(lambda path: PythonModule(path, files.read(path)))
        self._paths: defaultdict[str, list[str]] = defaultdict(list)
        for path in files:
            if path.endswith(".py"):
                parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
                for start in range(len(parts)):
                    if start == 0 or "/".join([*parts[:start], "__init__.py"]) not in files:
                        self._paths[".".join(parts[start:])].append(path)
                if "__init__.py" in files:  # the folder that is scanned is itself a package
                    self._paths[".".join([files.root.name, *parts])].append(path)

    def imported(self, name: str, near: str) -> PythonNode | None:
        """The module of a dotted name. Among namesakes, the one nearest to a file."""
        paths = self._paths.get(name, [])
        return self._top(max(paths, key=lambda path: _shared(path, near))) if paths else None

    def resolve(self, node: PythonNode, depth: int = 0) -> PythonNode | str | None:
        """The syntax that gives an expression its value, or the dotted name of what is imported."""
        if depth > _DEPTH_LIMIT:
            return None
        match node.syntax:
            case ast.Name(name):
                return self._lookup(node, name, depth)
            case ast.Attribute(ast.Name("self"), name):
                return self._lookup(node, f"self.{name}", depth)
            case ast.Attribute(owner, name):
                return self.member(self.resolve(node.at(owner), depth + 1), name, depth)
            case ast.Import([alias]):
                name = alias.name if alias.asname else alias.name.partition(".")[0]
                return self.imported(name, node.module.path) or name
            case ast.ImportFrom(names=[alias]) as statement:
                return self._import_from(node, statement, alias.name, depth)
            case ast.Call(function):
                made_by = self.resolve(node.at(function), depth + 1)
                if isinstance(made_by, PythonNode) and isinstance(made_by.syntax, Function):
                    values = made_by.returned()
                    return self.resolve(values[-1], depth + 1) if values else None
        return node

    def member(
        self, owner: PythonNode | str | None, name: str, depth: int = 0
    ) -> PythonNode | str | None:
        if not isinstance(owner, PythonNode):
            return owner and f"{owner}.{name}"
        if isinstance(owner.syntax, ast.Call):
            return self.member(
                self.resolve(owner.at(owner.syntax.func), depth + 1), name, depth + 1
            )
        found = owner.module.bindings.get((owner.syntax, name))
        value = self.resolve(found[-1], depth + 1) if found else None
        if not found and owner.syntax is owner.module.tree:
            value = self._starred(owner.module, name, depth)
        if value is None and owner.module.path.endswith("__init__.py"):
            return self._file(owner.module.path.removesuffix("__init__.py") + name)
        return value

    def methods(self, given: PythonNode | None) -> list[PythonNode]:
        """The functions that a class of the project declares."""
        found = given and self.resolve(given)
        if not isinstance(found, PythonNode) or not isinstance(found.syntax, ast.ClassDef):
            return []
        return [found.at(each) for each in found.syntax.body if isinstance(each, Function)]

    def text(self, node: PythonNode | None, depth: int = 0) -> str | None:
        """The string that an expression always is."""
        value = node and self.resolve(node, depth)
        if not isinstance(value, PythonNode):
            return None
        pieces: list[ast.expr]
        match value.syntax:
            case ast.Constant(str(constant)):
                return constant
            case ast.BinOp(left, ast.Add(), right):
                pieces = [left, right]
            case ast.JoinedStr(values):
                pieces = values
            case ast.FormattedValue(inner):
                pieces = [inner]
            case _:
                return None
        texts = [self.text(value.at(piece), depth + 4) for piece in pieces]
        return None if None in texts else "".join(filter(None, texts))

    def _lookup(self, node: PythonNode, name: str, depth: int) -> PythonNode | str | None:
        for scope in node.scopes:
            if found := node.module.bindings.get((scope, name)):
                earlier = [each for each in found if _ends(each.syntax) < node.place.line]
                return self.resolve((earlier or found)[-1], depth + 1)
        return self._starred(node.module, name, depth)

    def _starred(self, module: PythonModule, name: str, depth: int) -> PythonNode | str | None:
        """A name that `from … import *` brings from another of the project's modules."""
        reached = [module]
        for each in reached:
            if each is not module and (found := each.bindings.get((each.tree, name))):
                return self.resolve(found[-1], depth + 1)
            for star in each.bindings.get((each.tree, "*"), []):
                source = self._source(star)
                if source and all(source.module.path != seen.path for seen in reached):
                    reached.append(source.module)
        return None

    def _source(self, node: PythonNode, *below: str) -> PythonNode | None:
        """The module that a `from` statement names, or one below it."""
        if not isinstance(statement := node.syntax, ast.ImportFrom):
            return None
        parts, here = [*filter(None, (statement.module or "").split(".")), *below], node.module.path
        if statement.level:
            return self._file("/".join([*here.split("/")[: -statement.level], *parts]))
        return self.imported(".".join(parts), here)

    def _import_from(
        self, node: PythonNode, statement: ast.ImportFrom, name: str, depth: int
    ) -> PythonNode | str | None:
        package, module = self._source(node), self._source(node, name)
        if package is None:
            return module or f"{statement.module or ''}.{name}"
        is_own = package.module.path == node.module.path
        return module if is_own else self.member(package, name, depth)

    def _file(self, stem: str) -> PythonNode | None:
        paths = (f"{stem}.py", f"{stem}/__init__.py".lstrip("/"))
        return next((self._top(path) for path in paths if path in self._files), None)

    def _top(self, path: str) -> PythonNode | None:
        try:
            module = self.module(path)
        except InputError:
            return None
        return PythonNode(module, module.tree, (module.tree,))


def dotted(syntax: ast.AST | None) -> str:
    """`a.b.c` of a name, or of what is called or subscripted. It never holds a literal."""
    match syntax:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{dotted(owner)}.{name}".lstrip(".")
        case ast.Call(inner) | ast.Subscript(inner):
            return dotted(inner)
    return ""


def last_name(syntax: ast.AST | None) -> str:
    return dotted(syntax).rpartition(".")[2]


def _bound_by(statement: ast.AST) -> Iterator[tuple[str, ast.AST]]:
    match statement:
        case ast.Assign(targets, value):
            yield from ((dotted(each), value) for each in targets if _is_variable(each))
        case ast.AnnAssign(target, _, ast.expr() as value) if _is_variable(target):
            yield dotted(target), value
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, statement
        case ast.arg(name):
            yield name, statement
        case ast.For(target) | ast.withitem(_, ast.expr() as target):
            yield from ((each.id, statement) for each in ast.walk(target) if type(each) is ast.Name)
        case ast.Import(aliases):
            for alias in aliases:
                yield alias.asname or alias.name.partition(".")[0], ast.Import([alias])
        case ast.ImportFrom(source, aliases, level):
            for alias in aliases:
                yield alias.asname or alias.name, ast.ImportFrom(source, [alias], level)


def _is_variable(target: ast.expr) -> bool:
    return isinstance(target, ast.Name | ast.Attribute)


def _ends(syntax: ast.AST) -> int:
    return getattr(syntax, "end_lineno", None) or 0


def _shared(path: str, other: str) -> int:
    pairs = zip(path.split("/"), other.split("/"), strict=False)
    return next((index for index, (one, two) in enumerate(pairs) if one != two), 0)
