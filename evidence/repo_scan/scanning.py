"""One pass over the files, and then the routes that span several of them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from qamem.domain.errors import InputError
from qamem.domain.suite.outline import is_test_file
from qamem.evidence.repo_scan import (
    express,
    js_code,
    js_names,
    python_code,
    python_names,
    python_routers,
    react_router,
    readme,
    tanstack_router,
)
from qamem.evidence.repo_scan.django_urls import UrlConfs
from qamem.evidence.repo_scan.file_routes import FileRouters
from qamem.evidence.repo_scan.files import Files
from qamem.evidence.repo_scan.findings import Kind, Located, Problem, Scan
from qamem.evidence.repo_scan.next_routes import NextApps
from qamem.evidence.repo_scan.routers import Routers

_MIGRATION = re.compile(r"(?:^|/)migrations/.*\.py$")
_README = re.compile(r"(?:^|/)readme(?:\.(?:md|markdown|rst|txt))?$", re.I)
_MINIFIED_LINE = 500


def scan(root: Path) -> Scan:
    files = Files(root)
    scanner = _Scanner(files)
    found: list[Located | Problem] = []
    for path in files:
        try:
            found.extend(scanner.read(path))
        except InputError as error:
            scanner.broken.append(Problem(path, str(error)))
        except RecursionError:
            scanner.broken.append(Problem(path, "is nested too deeply"))
    found += [*scanner.routers.routes(), *scanner.django.routes()]
    findings = [each for each in found if isinstance(each, Located)]
    # Of namesakes the one that is kept must not depend on the order of lines.
    by_key = sorted(findings, key=lambda each: (each.record.key, each.line), reverse=True)
    distinct = {each.record.id: each for each in by_key}
    return Scan(
        fingerprint=files.fingerprint,
        files=len(files.stamps),
        findings=sorted(distinct.values(), key=_order),
        broken=scanner.broken,
        unresolved=list(dict.fromkeys(each for each in found if isinstance(each, Problem))),
    )


def routes_in(root: Path, path: str, text: str) -> list[Located]:
    """Those that one file would declare, with this text. A prefix set elsewhere is not known."""
    scanner = _Scanner(Files(root, (path, text.encode(errors="replace"))))
    try:
        found = [*scanner.read(path), *scanner.routers.routes(), *scanner.django.routes()]
    except (InputError, RecursionError):
        return []
    return [each for each in found if isinstance(each, Located) and each.record.kind == "route"]


class _Scanner:
    """A test file gives only its tests: an application that it makes is not the product."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._python = python_names.PythonProject(files)
        self._js = js_names.JsProject(files)
        self._next = NextApps(files, self._js)
        self._file_routers = FileRouters(files)
        self.routers = Routers()
        self.django = UrlConfs(self._python)
        self.broken = list(files.unlisted)

    def read(self, path: str) -> Iterator[Located | Problem]:
        yield from self._file_routers.routes(path)
        if path.endswith(".py"):
            yield from () if _MIGRATION.search(path) else self._read_python(path)
        elif path.endswith(js_names.SUFFIXES):
            yield from self._read_js(path)
        elif _README.search(path) and not is_test_file(path):
            yield from readme.claims(path, self._files.read(path))

    def _read_python(self, path: str) -> Iterator[Located]:
        module = self._python.module(path)
        if is_test_file(path):
            yield from python_code.tests(module)
            return
        yield from python_code.declarations(self._python, module)
        python_routers.collect(self._python, module, self.routers)
        self.django.collect(module)

    def _read_js(self, path: str) -> Iterator[Located | Problem]:
        content = self._files.read(path)
        if len(content) > _MINIFIED_LINE * (content.count(b"\n") + 1):
            return
        module = self._js.module(path)
        if module.syntax.has_error:
            line = next(iter(module.find("ERROR")), module).place.line
            self.broken.append(Problem(path, f"line {line}: invalid syntax. The rest was read"))
        yield from self._next.routes(module)
        if is_test_file(path):
            yield from js_code.tests(self._js, module)
            return
        yield from js_code.declarations(self._js, module)
        yield from react_router.routes(self._js, module)
        yield from tanstack_router.routes(self._js, module)
        express.collect(self._js, module, self.routers)


def _order(finding: Located) -> tuple[int, str, int, str]:
    record = finding.record
    return get_args(Kind).index(record.kind), record.file, finding.line, record.name
