"""TanStack Router's routes: those of files, which repeat their place, and those made in code.

https://tanstack.com/router/latest/docs/framework/react/routing/routing-concepts
"""

import re
from collections.abc import Iterator

from qamem.evidence.repo_scan.findings import Located, Problem
from qamem.evidence.repo_scan.js_names import JsProject
from qamem.evidence.repo_scan.js_syntax import JsNode
from qamem.evidence.repo_scan.routers import joined

_OF_A_FILE = ("createFileRoute", "createLazyFileRoute")
_PARAMETER = re.compile(r"\{(-?)\$(\w*)\}|\$(\w*)")
_DEPTH_LIMIT = 20


def routes(project: JsProject, module: JsNode) -> Iterator[Located | Problem]:
    if "@tanstack/" not in module.source:
        return
    for call in module.find("call_expression"):
        name = _export(project, call)
        if name in _OF_A_FILE and call.arguments:
            path = project.text(call.arguments[0])
            is_a_layout = path is not None and path.rpartition("/")[2].startswith("_")
        elif name == "createRoute" and call.arguments:
            path = _path_in_code(project, call)
            is_a_layout = "path" not in _options(project, call)
        else:
            continue
        if path is None:
            yield call.place.computed()
        elif not is_a_layout:
            yield call.place.route("tanstack-router", _address(path), ["GET"])


def _path_in_code(project: JsProject, call: JsNode | None) -> str | None:
    paths: list[str] = []
    while call and _export(project, call) == "createRoute" and len(paths) < _DEPTH_LIMIT:
        options = _options(project, call)
        if (own := project.text(options["path"]) if "path" in options else "") is None:
            return None
        paths.insert(0, own)
        parent = options.get("getParentRoute")
        call = project.value(parent.field("body")) if parent else None
    return "/".join(paths) if call and "createRootRoute" in call.source[:60] else None


def _options(project: JsProject, call: JsNode) -> dict[str, JsNode]:
    given = project.value(call.arguments[0]) if call.arguments else None
    return given.properties() if given else {}


def _address(path: str) -> str:
    """Less its layouts and groups, and the `_` that only takes a route out of its parent."""

    def parameter(found: re.Match[str]) -> str:
        name = found[2] or found[3]
        return f":{name}{'?' if found[1] else ''}" if name else "*"

    shown = (each for each in path.split("/") if not re.fullmatch(r"_.*|\(.*\)", each))
    return joined(*(_PARAMETER.sub(parameter, each.removesuffix("_")) for each in shown))


def _export(project: JsProject, call: JsNode) -> str:
    function = call.field("function")
    found = project.resolve(function) if function and function.type == "identifier" else None
    return found.rpartition(".")[2] if isinstance(found, str) and "@tanstack/" in found else ""
