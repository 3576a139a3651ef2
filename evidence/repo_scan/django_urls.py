"""Django's URLconfs, read from the root down through `include()`."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from qamem.evidence.repo_scan.findings import Located, Problem, SourceLine
from qamem.evidence.repo_scan.python_names import (
    PythonModule,
    PythonNode,
    PythonProject,
    dotted,
    last_name,
)
from qamem.evidence.repo_scan.routers import from_angles, from_regex, joined

_WRAPPERS = ("i18n_patterns", "format_suffix_patterns", "list")
_DEPTH_LIMIT = 40


class _Pattern(NamedTuple):
    place: SourceLine
    path: str | None  # None: computed
    handler: str
    mounted: bool = True


class UrlConfs:
    def __init__(self, project: PythonProject) -> None:
        self._project = project
        self._patterns: dict[str, list[_Pattern]] = {}
        self._roots: set[str] = set()
        self._included: set[str] = set()
        self._open: set[tuple[str, int, int]] = set()

    def collect(self, module: PythonModule) -> None:
        if (module.tree, "urlpatterns") in module.bindings:
            self._patterns[module.path] = list(self._of_module(module))
        for setting in module.bindings.get((module.tree, "ROOT_URLCONF"), []):
            if root := self._project.imported(self._project.text(setting) or "", module.path):
                self._roots.add(root.module.path)

    def routes(self) -> Iterator[Located | Problem]:
        tops = [
            path for path in self._patterns if path in self._roots or path not in self._included
        ]
        for top in tops:
            is_root = top in self._roots or (not self._roots and len(tops) == 1)
            for place, path, handler, mounted in self._patterns[top]:
                if path is None:
                    yield place.computed()
                else:
                    yield place.route(
                        "django", joined(path), (), handler, mounted=is_root and mounted
                    )

    def _of_module(self, module: PythonModule) -> Iterator[_Pattern]:
        return self._of_variable(PythonNode(module, module.tree, (module.tree,)), "urlpatterns")

    def _of_variable(self, use: PythonNode, name: str) -> Iterator[_Pattern]:
        """Everything that is assigned or added to a list, under whatever condition."""
        scope = next((each for each in use.scopes if (each, name) in use.module.bindings), None)
        if scope is None:
            return
        for value in use.module.bindings[scope, name]:
            yield from self._of(value)
        for statement in (each for each in use.module.statements if each.scopes[0] is scope):
            match statement.syntax:
                case ast.AugAssign(ast.Name(target), ast.Add(), added) if target == name:
                    yield from self._of(statement.at(added))
                case ast.Expr(
                    ast.Call(ast.Attribute(ast.Name(target), "append" | "extend" | "insert"), args)
                ) if target == name and args:
                    yield from self._of(statement.at(args[-1]))

    def _of(self, node: PythonNode) -> Iterator[_Pattern]:
        visit = (node.module.path, node.place.line, id(node.syntax))
        if visit in self._open or len(self._open) > _DEPTH_LIMIT:
            return
        self._open.add(visit)
        try:
            yield from self._of_expression(node)
        finally:
            self._open.remove(visit)

    def _of_expression(self, node: PythonNode) -> Iterator[_Pattern]:
        parts: list[ast.expr] = []
        match node.syntax:
            case ast.List(items) | ast.Tuple(items):
                parts = items
            case ast.BinOp(left, ast.Add(), right) | ast.IfExp(_, left, right):
                parts = [left, right]
            case ast.Starred(inner):
                parts = [inner]
            case ast.Call(_, arguments) if last_name(node.syntax) in _WRAPPERS:
                parts = arguments
            case ast.Call() if last_name(node.syntax) in ("path", "re_path", "url"):
                yield from self._of_entry(node)
            case ast.Name(name):
                yield from self._of_variable(node, name)
            case ast.Attribute(router, "urls") if found := list(self._of_router(node.at(router))):
                yield from found
            case ast.Attribute() | ast.Import() | ast.ImportFrom() | ast.Call():
                yield from self._elsewhere(node)
        for part in parts:
            yield from self._of(node.at(part))

    def _elsewhere(self, node: PythonNode) -> Iterator[_Pattern]:
        found = self._project.resolve(node)
        if not isinstance(found, PythonNode) or found.syntax is node.syntax:
            return
        module = found.module
        bound = (key for key, values in module.bindings.items() if found in values)
        name = "urlpatterns" if found.syntax is module.tree else next(bound, (None, ""))[1]
        if name == "urlpatterns" and module.path != node.module.path:
            self._included.add(module.path)
        yield from self._of_variable(found, name) if name else self._of(found)

    def _of_entry(self, call: PythonNode) -> Iterator[_Pattern]:
        given, view = call.argument(0, "route"), call.argument(1, "view")
        if given is None or view is None:
            return
        if last_name(given.syntax) in ("_", "gettext_lazy"):
            given = given.argument(0)
        text = self._project.text(given)
        path = text and (from_angles if last_name(call.syntax) == "path" else from_regex)(text)
        if last_name(view.syntax) not in ("include", "urls"):
            yield _Pattern(call.place, path, dotted(view.syntax).removesuffix(".as_view"))
            return
        inner = list(self._included_by(view.argument(0) or view))
        if not inner:
            # Another package's pages, such as the admin: all that is known is where they begin.
            name = self._project.text(view.argument(0)) or dotted(view.syntax)
            yield _Pattern(call.place, f"{path}/*" if path else None, name)
        for each in inner:
            if path is None or each.path is None or not each.mounted:
                yield each._replace(mounted=False)
            else:
                yield each._replace(path=path + each.path)

    def _included_by(self, given: PythonNode) -> Iterator[_Pattern]:
        if isinstance(given.syntax, ast.Tuple) and given.syntax.elts:
            given = given.at(given.syntax.elts[0])
        name = self._project.text(given)
        if name is None:
            yield from self._of(given)
        elif found := self._project.imported(name, given.module.path):
            self._included.add(found.module.path)
            yield from self._of_module(found.module)

    def _of_router(self, use: PythonNode) -> Iterator[_Pattern]:
        """The paths of each view set that a REST framework router registers."""
        router = self._project.resolve(use)
        if not isinstance(router, PythonNode):
            return
        for module in dict.fromkeys([router.module, use.module]):
            for statement in module.statements:
                match statement.syntax:
                    case ast.Expr(ast.Call(ast.Attribute(owner, "register"), [prefix, views, *_])):
                        found = self._project.resolve(statement.at(owner))
                        if isinstance(found, PythonNode) and found.place == router.place:
                            text = self._project.text(statement.at(prefix))
                            for end in ("", ":pk/", *self._actions(statement.at(views))):
                                path = None if text is None else f"{from_regex(text)}/{end}"
                                yield _Pattern(statement.place, path, dotted(views))

    def _actions(self, views: PythonNode) -> Iterator[str]:
        for method in self._project.methods(views):
            for action in map(method.at, getattr(method.syntax, "decorator_list", [])):
                detail, given = action.argument(None, "detail"), action.argument(None, "url_path")
                name = self._project.text(given) if given else getattr(method.syntax, "name", "")
                if last_name(action.syntax) == "action" and detail and name:
                    is_of_one = getattr(detail.syntax, "value", False) is True
                    yield f"{':pk/' * is_of_one}{from_regex(name)}/"
