"""React Router's routes: `<Route>` elements, route objects, and the framework's `routes.ts`."""

from collections.abc import Iterator

from qamem.evidence.repo_scan.findings import Located, Problem
from qamem.evidence.repo_scan.js_names import JsProject
from qamem.evidence.repo_scan.js_syntax import JsNode
from qamem.evidence.repo_scan.routers import from_express, joined

_ELEMENTS = ("jsx_element", "jsx_self_closing_element")
_MAKERS = ("createBrowserRouter", "createHashRouter", "createMemoryRouter", "useRoutes")
_FRAMEWORK = "@react-router/dev/routes"
_DEPTH_LIMIT = 20


def routes(project: JsProject, module: JsNode) -> Iterator[Located | Problem]:
    if "react-router" not in module.source:
        return
    for call in module.find("call_expression"):
        name = _export(project, call.field("function"))
        if name in _MAKERS and (arguments := call.arguments):
            options = project.value(arguments[1]) if len(arguments) > 1 else None
            given = options.properties().get("basename") if options else None
            base = project.text(given) if given else ""
            yield from _of_objects(project, arguments[0], base, base or "")
    if _FRAMEWORK in module.source:
        yield from _of_config(project, project.value(module), "")
    for element in module.find(*_ELEMENTS):
        if _tag(project, element) == "Route":
            yield from _of_element(project, element)


def _of_element(project: JsProject, element: JsNode) -> Iterator[Located | Problem]:
    if not {"path", "index"} & _attributes(element).keys():
        return
    base: str | None = ""
    paths = [""]
    for each in [*reversed(list(element.ancestors())), element]:
        tag = _tag(project, each) if each.type in _ELEMENTS else None
        given = _attributes(each) if tag else {}
        if "basename" in given:
            base = project.text(given["basename"])
            paths = [base or ""]
        elif tag == "Route" and "path" in given:
            if not (owns := _paths(project, given["path"])):
                yield element.place.computed()
                return
            paths = list({_below(base, path, own): None for path in paths for own in owns})
    # Relative paths under no router in sight belong to a component that a parent route renders.
    mounted = base is not None and _is_rooted(project, element)
    for path in paths:
        yield element.place.route("react-router", joined(path), ["GET"], mounted=mounted)


def _paths(project: JsProject, given: JsNode | None) -> list[str]:
    """Version 5 takes a list of paths. Empty if any is computed."""
    value = project.value(given)
    items = value.children if value and value.type == "array" else [value]
    texts = [text for item in items if (text := project.text(item)) is not None]
    return texts if len(texts) == len(items) else []


def _is_rooted(project: JsProject, element: JsNode) -> bool:
    for each in [element, *element.ancestors()]:
        tag = _tag(project, each) if each.type in _ELEMENTS else ""
        paths = _paths(project, _attributes(each).get("path")) if tag == "Route" else []
        if tag.endswith("Router") or any(path.startswith("/") for path in paths):
            return True
        if _export(project, each.field("function")) == "createRoutesFromElements":
            return True
    return False


def _of_objects(
    project: JsProject, given: JsNode | None, base: str | None, above: str, depth: int = 0
) -> Iterator[Located | Problem]:
    value = project.value(given)
    if value is None or depth > _DEPTH_LIMIT:
        return
    if value.type in ("array", "spread_element"):
        for item in value.children:
            yield from _of_objects(project, item, base, above, depth + 1)
        return
    fields = value.properties()
    own = project.text(fields["path"]) if "path" in fields else ""
    if own is None:
        yield value.place.computed()
        return
    path = _below(base, above, own)
    if "path" in fields or "index" in fields:
        yield value.place.route("react-router", joined(path), ["GET"], mounted=base is not None)
    yield from _of_objects(project, fields.get("children"), base, path, depth + 1)


def _of_config(
    project: JsProject, given: JsNode | None, above: str, depth: int = 0
) -> Iterator[Located | Problem]:
    value = project.value(given)
    if value is None or depth > _DEPTH_LIMIT:
        return
    helper, arguments = _export(project, value.field("function")), value.arguments
    if helper in ("route", "prefix") and arguments:
        if (own := project.text(arguments[0])) is None:
            yield value.place.computed()
            return
        above = joined(above, own)
    if helper in ("route", "index"):
        yield value.place.route("react-router", joined(above), ["GET"])
    for item in value.children if value.type in ("array", "spread_element") else arguments[1:]:
        yield from _of_config(project, item, above, depth + 1)


def _below(base: str | None, above: str, own: str) -> str:
    """`base` is the router's basename, or None if that is computed."""
    start = (base or "") if own.startswith("/") else above.removesuffix("*")
    return joined(start, from_express(own))


def _tag(project: JsProject, element: JsNode) -> str:
    """A wrapper of the project's own, such as `<PrivateRoute path>`, counts as a `Route`."""
    name = (element.field("open_tag") or element).field("name")
    is_wrapper = name and name.source.endswith("Route") and "path" in _attributes(element)
    return "Route" if is_wrapper else _export(project, name)


def _export(project: JsProject, name: JsNode | None) -> str:
    """Which of React Router's exports a name is, whatever it was imported as."""
    found = project.resolve(name)
    is_theirs = isinstance(found, str) and found.startswith(("react-router", _FRAMEWORK))
    return str(found).rpartition(".")[2] if is_theirs else ""


def _attributes(element: JsNode) -> dict[str, JsNode]:
    listed = (element.field("open_tag") or element).children
    pairs = (each.children for each in listed if each.type == "jsx_attribute")
    return {pair[0].source: pair[-1] for pair in pairs}
