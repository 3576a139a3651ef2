"""The outline of a Python script, as pytest would see it."""

import ast
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

from qamem.domain.errors import InputError
from qamem.domain.suite.outline import WHOLE_MODULE, Import, Outline, Piece, PieceKind
from qamem.evidence.files.python_syntax import parse
from qamem.evidence.repo_scan.python_names import Function, last_name

_HOOKS = {
    "setup_method", "teardown_method", "setup_class", "teardown_class", "setup_function",
    "teardown_function", "setup_module", "teardown_module", "setUp", "tearDown",
}  # fmt: skip
# pytest-playwright itself asks for these.
_ASKED_FOR = {"browser_context_args", "browser_type_launch_args", "context", "base_url"}


def outline(content: bytes) -> Outline:
    try:
        module = parse(content)
    except InputError:
        return Outline(is_whole=False)
    imports = (each for node in ast.walk(module) for each in _imports(node))
    return Outline(tuple(_Reader(content).pieces(module.body, "function")), tuple(imports))


class _Reader:
    def __init__(self, content: bytes) -> None:
        self._line_ends = [0, *accumulate(map(len, content.splitlines(keepends=True)))]

    def pieces(self, statements: Iterable[ast.stmt], plain: PieceKind) -> Iterator[Piece]:
        """`plain` is what a function is here, unless pytest makes more of it."""
        for node in statements:
            match node:
                case ast.Import() | ast.ImportFrom():
                    yield self._piece("import", "", node)
                case ast.FunctionDef() | ast.AsyncFunctionDef():
                    yield self._function(node, plain)
                case ast.ClassDef():
                    yield self._class(node)
                case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                    is_pytests = name.startswith("pytest")
                    yield self._piece("setting" if is_pytests else "value", name, node)
                case _:
                    yield self._piece("other", "", node)

    def _function(self, node: Function, plain: PieceKind) -> Piece:
        taken = _parameters(node)
        for mark in (each for each in node.decorator_list if last_name(each) == "fixture"):
            given = mark.keywords if isinstance(mark, ast.Call) else []
            options = {each.arg: getattr(each.value, "value", None) for each in given}
            name = str(options.get("name") or node.name)
            is_given = bool(options.get("autouse")) or name in _ASKED_FOR
            return self._piece("fixture", name, node, parameters=taken, automatic=is_given)
        is_a_hook = node.name in _HOOKS or node.name.startswith("pytest_")
        kind = "test" if node.name.startswith("test") else "hook" if is_a_hook else plain
        return self._piece(kind, node.name, node, parameters=taken, exported_as=node.name)

    def _class(self, node: ast.ClassDef) -> Piece:
        members = list(self.pieces(node.body, "method"))
        if node.name.startswith("Test") or any(each.has_tests for each in members):
            return self._piece("group", node.name, node, members)
        methods = [each for each in members if each.kind == "method" and each.name[:2] != "__"]
        taken = next((each.parameters for each in members if each.name == "__init__"), ())
        return self._piece(
            "class", node.name, node, methods, parameters=taken, exported_as=node.name
        )

    def _piece(
        self, kind: PieceKind, name: str, node: ast.stmt, inside: Iterable[Piece] = (), **more: Any
    ) -> Piece:
        children = tuple(inside)
        marks: list[ast.expr] = getattr(node, "decorator_list", [])
        first, last = min([node.lineno, *(m.lineno for m in marks)]), node.end_lineno or node.lineno
        uses = frozenset(
            used
            for each in ast.walk(node)
            if not any(child.holds(getattr(each, "lineno", 0)) for child in children)
            for used in _names(each)
        )
        span = self._line_ends[first - 1], self._line_ends[min(last, len(self._line_ends) - 1)]
        return Piece(kind, name, *span, first, last, uses, children, **more)


def _names(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name) | ast.Attribute(_, name) | ast.arg(name):
            return [name]
        case ast.Call(args=given) if last_name(node) in ("usefixtures", "getfixturevalue"):
            return [str(each.value) for each in given if isinstance(each, ast.Constant)]
    return []


def _parameters(function: Function) -> tuple[str, ...]:
    taken = function.args.posonlyargs + function.args.args + function.args.kwonlyargs
    return tuple(each.arg for each in taken if each.arg not in ("self", "cls"))


def _imports(node: ast.AST) -> Iterator[Import]:
    if isinstance(node, ast.Import):
        for each in node.names:
            name = each.asname or each.name.partition(".")[0]
            yield Import(each.name, {name: WHOLE_MODULE}, ast.unparse(ast.Import([each])))
    elif isinstance(node, ast.ImportFrom):
        names = {each.asname or each.name: each.name for each in node.names if each.name != "*"}
        yield Import("." * node.level + (node.module or ""), names, ast.unparse(node), not names)
