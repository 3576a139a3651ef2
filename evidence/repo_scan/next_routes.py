"""Next.js, where a file's place is its route, in the app router and in the pages router."""

import posixpath
import re
from collections.abc import Iterator

from qamem.domain.errors import InputError
from qamem.evidence.repo_scan.files import Files
from qamem.evidence.repo_scan.findings import Located, SourceLine
from qamem.evidence.repo_scan.js_names import JsProject, exports
from qamem.evidence.repo_scan.js_syntax import JsNode
from qamem.evidence.repo_scan.routers import joined

_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
_PLACE = re.compile(r"(?:src/)?(app|pages)/(.*?)([^/]+)\.[jt]sx?")
_SPECIAL_PAGES = ("_app", "_document", "_error", "_middleware", "404", "500")


class NextApps:
    def __init__(self, files: Files, project: JsProject) -> None:
        self._bases: dict[str, str] = {}
        for path in files:
            folder, name = posixpath.split(path)
            try:
                if name.startswith("next.config."):
                    self._bases[folder] = _base_path(project, project.module(path))
                elif name == "package.json" and re.search(rb'"next"\s*:', files.read(path)):
                    self._bases.setdefault(folder, "")
            except InputError:
                continue

    def routes(self, module: JsNode) -> Iterator[Located]:
        for folder, base in self._bases.items():
            start = f"{folder}/".lstrip("/")
            if module.path.startswith(start) and (at := _PLACE.fullmatch(module.path, len(start))):
                yield from _route(module, base, at[1], at[2].split("/")[:-1], at[3])


def _route(
    module: JsNode, base: str, router: str, folders: list[str], stem: str
) -> Iterator[Located]:
    exported = {name for name, _ in exports(module)}
    if router == "pages":
        if stem in _SPECIAL_PAGES or "default" not in exported:
            return
        segments = folders if stem == "index" else [*folders, stem]
        methods = [] if segments[:1] == ["api"] else ["GET"]
    else:
        # A private folder has no route, and an intercepting one shows another folder's.
        if stem not in ("page", "route") or any(each.startswith(("_", "(.")) for each in folders):
            return
        segments = [each for each in folders if not each.startswith(("(", "@"))]
        methods = ["GET"] if stem == "page" else [verb for verb in _VERBS if verb in exported]
    yield SourceLine(module.path, 1).route("next", joined(base, *map(_segment, segments)), methods)


def _segment(name: str) -> str:
    found = re.fullmatch(r"(\[?)\[(\.\.\.)?([^\]]+)\]\]?", name)
    if found is None:
        return name.replace("%5F", "_")
    return f"{'*' if found[2] else ':'}{found[3].replace('-', '_')}{'?' if found[1] else ''}"


def _base_path(project: JsProject, config: JsNode) -> str:
    pairs = (pair for pair in config.find("pair") if pair.word("key") == "basePath")
    return next(filter(None, (project.text(pair.field("value")) for pair in pairs)), "")
