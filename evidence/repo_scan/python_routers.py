"""Flask's applications and blueprints, and FastAPI's applications and routers."""

import ast
from collections.abc import Iterator

from qamem.evidence.repo_scan.python_names import (
    PythonModule,
    PythonNode,
    PythonProject,
    dotted,
    last_name,
)
from qamem.evidence.repo_scan.routers import (
    Endpoint,
    Mount,
    Router,
    Routers,
    from_angles,
    from_braces,
)

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options")
_DECORATORS = (*_VERBS, "route", "api_route", "websocket")
_ADDERS = ("add_url_rule", "add_api_route")
_MOUNTERS = ("register_blueprint", "include_router", "mount")
# A class's framework, and the keyword of its prefix. An application has none.
_CLASSES = {
    "Flask": ("flask", None),
    "Blueprint": ("flask", "url_prefix"),
    "FastAPI": ("fastapi", None),
    "APIRouter": ("fastapi", "prefix"),
}


def collect(project: PythonProject, module: PythonModule, routers: Routers) -> None:
    for statement in module.statements:
        match statement.syntax:
            case ast.FunctionDef() | ast.AsyncFunctionDef() as function:
                for decorator in function.decorator_list:
                    if last_name(decorator) in _DECORATORS:
                        call = statement.at(decorator)
                        routers.endpoints += _endpoints(project, call, function.name)
            case ast.Expr(value) if last_name(value) in _ADDERS:
                call = statement.at(value)
                view = _view(call)
                routers.endpoints += _endpoints(project, call, dotted(view and view.syntax))
            case ast.Expr(value) if last_name(value) == "add_resource":
                routers.endpoints += _resource(project, statement.at(value))
            case ast.Expr(value) if last_name(value) in _MOUNTERS:
                _mount(project, statement.at(value), routers)


def _endpoints(project: PythonProject, call: PythonNode, handler: str) -> Iterator[Endpoint]:
    verb = last_name(call.syntax)
    if router := _receiver(project, call):
        methods: tuple[str, ...] = (verb,)
        if listed := call.argument(None, "methods"):
            methods = tuple(filter(None, map(project.text, _items(project, listed))))
        elif verb not in (*_VERBS, "websocket"):
            methods = _view_methods(project, _view(call))
        path = _path(project, call.argument(0, "rule", "path"), router.framework)
        yield Endpoint(router, call.place, path, methods, handler)


def _view(call: PythonNode) -> PythonNode | None:
    return call.argument(None, "view_func") or call.argument(2) or call.argument(1)


def _view_methods(project: PythonProject, view: PythonNode | None) -> tuple[str, ...]:
    match view and project.resolve(view):
        case PythonNode(syntax=ast.Call(ast.Attribute(owner, "as_view"))) as made:
            return _answered_by(project, made.at(owner))
    return ("get",)


def _answered_by(project: PythonProject, given: PythonNode) -> tuple[str, ...]:
    """The verbs that a class has methods for. None is known of a class that only inherits."""
    names = {getattr(method.syntax, "name", "") for method in project.methods(given)}
    return tuple(verb for verb in _VERBS if verb in names)


def _resource(project: PythonProject, call: PythonNode) -> Iterator[Endpoint]:
    """Flask-RESTful's `api.add_resource(Todo, "/todos", …)`."""
    match call.syntax:
        case ast.Call(ast.Attribute(owner), [resource, *paths]):
            api = project.resolve(call.at(owner))
            if not isinstance(api, PythonNode) or last_name(api.syntax) != "Api":
                return
            host = api.argument(0, "app")
            router = (host and _router(project, host, "route")) or Router(
                (*api.place, 0), "flask", "", is_application=False
            )
            prefix = _path(project, api.argument(1, "prefix"), "flask")
            methods = _answered_by(project, call.at(resource))
            for own in (_path(project, call.at(each), "flask") for each in paths):
                path = None if prefix is None or own is None else prefix + own
                yield Endpoint(router, call.place, path, methods, dotted(resource))


def _mount(project: PythonProject, call: PythonNode, routers: Routers) -> None:
    is_mount = last_name(call.syntax) == "mount"
    given = call.argument(1, "app") if is_mount else call.argument(0, "router", "blueprint")
    prefix = call.argument(0, "path") if is_mount else call.argument(None, "prefix", "url_prefix")
    for child in filter(None, (_router(project, each) for each in _each(project, given))):
        if parent := _receiver(project, call):
            replaces = child.framework == "flask" and prefix is not None
            path = _path(project, prefix, child.framework)
            routers.mounts[child].append(Mount(parent, path, replaces))


def _each(project: PythonProject, given: PythonNode | None) -> list[PythonNode]:
    """An argument, or every value that it takes if it is a loop's variable."""
    value = given and project.resolve(given)
    if isinstance(value, PythonNode) and isinstance(value.syntax, ast.For):
        return _items(project, value.at(value.syntax.iter))
    return [given] if given else []


def _items(project: PythonProject, given: PythonNode) -> list[PythonNode]:
    value = project.resolve(given)
    if isinstance(value, PythonNode) and isinstance(value.syntax, ast.List | ast.Tuple | ast.Set):
        return [value.at(item) for item in value.syntax.elts]
    return []


def _receiver(project: PythonProject, call: PythonNode) -> Router | None:
    match call.syntax:
        case ast.Call(ast.Attribute(owner)):
            return _router(project, call.at(owner), last_name(call.syntax))
    return None


def _router(project: PythonProject, given: PythonNode, method: str = "") -> Router | None:
    made = project.resolve(given)
    if not isinstance(made, PythonNode):
        return None
    identity = (*made.place, getattr(made.syntax, "col_offset", 0))
    match made.syntax:
        case ast.Call(maker) if kind := _class(project, made.at(maker)):
            framework, keyword = _CLASSES[kind]
            prefix = _path(project, made.argument(None, keyword or ""), framework)
            return Router(identity, framework, prefix, keyword is None)
        case ast.arg(_, ast.expr() as annotation) if kind := _class(project, made.at(annotation)):
            framework, keyword = _CLASSES[kind]
            return Router(identity, framework, "", keyword is None)
        # A factory hands its application to helpers such as `register_blueprints(app)`.
        case ast.arg("app") if method in ("register_blueprint", "add_url_rule", "route"):
            return Router(identity, "flask", "", True)
        case ast.arg("app") if method in ("include_router", "add_api_route"):
            return Router(identity, "fastapi", "", True)
    return None


def _class(project: PythonProject, given: PythonNode, depth: int = 0) -> str | None:
    """Which of the frameworks' classes this is, or descends from."""
    found = project.resolve(given)
    if isinstance(found, str):
        name = found.rpartition(".")[2]
        return name if name in _CLASSES and found.startswith(("flask", "fastapi")) else None
    if found and isinstance(found.syntax, ast.ClassDef) and depth < 5:
        is_vendored = not {"flask", "fastapi"}.isdisjoint(found.module.path.split("/"))
        if is_vendored and found.syntax.name in _CLASSES:
            return found.syntax.name
        bases = (_class(project, found.at(base), depth + 1) for base in found.syntax.bases)
        return next(filter(None, bases), None)
    return None


def _path(project: PythonProject, given: PythonNode | None, framework: str) -> str | None:
    text = project.text(given) if given else ""
    return text and (from_angles if framework == "flask" else from_braces)(text)
