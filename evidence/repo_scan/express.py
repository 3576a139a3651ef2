"""Express's applications and routers."""

from collections.abc import Iterator

from qamem.evidence.repo_scan.js_names import JsProject
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode
from qamem.evidence.repo_scan.routers import Endpoint, Mount, Router, Routers, from_express

_VERBS = ("get", "post", "put", "patch", "delete", "head", "options", "all")
_DATA = ("object", "string", "template_string", "number")


def collect(project: JsProject, module: JsNode, routers: Routers) -> None:
    for call in module.find("call_expression"):
        owner, verb = _method(call)
        if verb not in (*_VERBS, "use") or not call.arguments:
            continue
        router, shared_path = _receiver(project, owner)
        if router is None:
            continue
        for arguments in _rounds(project, call):
            last = arguments[-1]
            if verb == "use":
                _mount(project, router, arguments, routers)
            # With one argument, `app.get` reads a setting.
            elif (shared_path or len(arguments) > 1) and last.type not in _DATA:
                is_named = last.type in ("identifier", "member_expression")
                handler = "".join(last.source.split()) if is_named else ""
                place = (call.field("arguments") or call).place
                routers.endpoints += [
                    Endpoint(router, place, path, () if verb == "all" else (verb,), handler)
                    for path in _paths(project, shared_path or arguments[0])
                ]


def _rounds(project: JsProject, call: JsNode) -> list[list[JsNode]]:
    """A call's arguments. In a loop over a written-out array, its arguments in each round."""
    variable, looped = next(_loops(call), (None, None))
    array = project.value(looped)
    if variable is None or array is None or array.type != "array":
        return [call.arguments]
    rounds = []
    for item in array.children:
        fields = (project.value(item) or item).properties()
        start = "" if variable.type == "object_pattern" else f"{variable.source}."
        values = {variable.source: item} | {start + key: value for key, value in fields.items()}
        rounds.append([values.get(each.source, each) for each in call.arguments])
    return rounds


def _loops(node: JsNode) -> Iterator[tuple[JsNode | None, JsNode | None]]:
    """The variable and the collection of each loop around a node, the innermost first."""
    for each in node.ancestors():
        collection, method = _method(each)
        if each.type == "for_in_statement" and each.word("operator") == "of":
            yield each.field("left"), each.field("right")
        elif method == "forEach" and each.arguments:
            body = each.arguments[0]
            listed = body.field("parameters")
            first = next(iter(listed.children), None) if listed else body.field("parameter")
            yield first and (first.field("pattern") or first), collection


def _mount(project: JsProject, parent: Router, arguments: list[JsNode], routers: Routers) -> None:
    first = project.value(arguments[0])
    prefixes = _paths(project, arguments[0])
    is_middleware = arguments[0].type == "call_expression" or (first and first.type in FUNCTIONS)
    if len(arguments) == 1 or is_middleware or _router(project, arguments[0]):
        prefixes = [""]
    for argument in arguments:
        if child := _router(project, argument):
            routers.mounts[child] += [Mount(parent, prefix) for prefix in prefixes]


def _receiver(project: JsProject, owner: JsNode | None) -> tuple[Router | None, JsNode | None]:
    """The router at the head of a chain of calls, and the path that `.route()` gave on the way."""
    while owner and owner.type == "call_expression":
        inner, verb = _method(owner)
        if verb == "route" and owner.arguments:
            return _router(project, inner), owner.arguments[0]
        if verb not in (*_VERBS, "use"):
            break
        owner = inner
    return _router(project, owner), None


def _router(project: JsProject, given: JsNode | None) -> Router | None:
    made = project.value(given)
    seen = set()
    while made and made not in seen and _method(made)[1] in (*_VERBS, "use"):
        seen.add(made)
        made = project.value(_method(made)[0])
    if made is None:
        return None
    identity = (made.path, *made.syntax.byte_range)
    # `module.exports = (app) => { app.get(...) }`: the routes are sure, their prefix is not.
    if made.type == "identifier" and made.source in ("app", "router"):
        return Router(identity, "express", "", made.source == "app")
    maker = project.resolve(made.field("function") or made.field("constructor"))
    if maker in ("express", "express.Router", "express-promise-router"):
        return Router(identity, "express", "", maker == "express")
    return None


def _method(call: JsNode) -> tuple[JsNode | None, str]:
    function = call.field("function")
    return (function.field("object"), function.word("property")) if function else (None, "")


def _paths(project: JsProject, given: JsNode) -> list[str | None]:
    value = project.value(given)
    texts = map(project.text, value.children if value and value.type == "array" else [given])
    return [text and from_express(text) for text in texts]
