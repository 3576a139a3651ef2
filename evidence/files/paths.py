"""From the paths that an artefact wrote to paths in the workspace.

The run may come from another machine, another system or a container, so only the end of a path
means anything here. The spec is the anchor: once its place is found, every other file of the run
moves with it. When the checkout lacks the spec, paths start at the suite's own folder.
"""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_LIBRARIES = frozenset({"node_modules", "site-packages", "dist-packages"})
_RESULTS = frozenset({"test-results", "blob-report", "playwright-report"})
_PROJECT_FILE = re.compile(
    r"package\.json|playwright.*\.config\..*|pyproject\.toml|pytest\.ini|conftest\.py|setup\..*"
)
_TEST_FOLDER = re.compile(r"(.*[-_])?(tests?|specs?|e2e)(__)?|integration|playwright", re.I)
_SEARCHED_FOLDERS = 50_000


@lru_cache(maxsize=1024)
def is_library(path: str) -> bool:
    return not _LIBRARIES.isdisjoint(path.replace("\\", "/").split("/"))


@lru_cache(maxsize=1024)
def normal(path: str) -> str:
    """With `/` and no dots. A Windows drive becomes the first folder: `/c:/work`."""
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    path = path.replace("\\", "/")
    path = re.sub(r"^/?([A-Za-z]:)(?=/)", lambda drive: "/" + drive[1].lower(), path)
    return posixpath.normpath(re.sub("^/+", "/", path))


class Placement(NamedTuple):
    """The folder `theirs`, of the machine that ran the test, is the workspace's folder `ours`."""

    theirs: str
    ours: str = ""
    here: bool = False  # the test ran in this very checkout

    def relative(self, path: str) -> str | None:
        """None for what is not a file of the workspace."""
        path = normal(path)
        if self.theirs and _is_under(path, self.theirs):
            path = path.removeprefix(self.theirs).lstrip("/")
        elif path.startswith("/"):
            if self.theirs != "/" and posixpath.commonpath([path, self.theirs or "/"]) == "/":
                return None
            path = posixpath.relpath(path, self.theirs)
        path = posixpath.normpath(posixpath.join(self.ours, path))
        outside = path.split("/")[0] in (".", "..") or "\0" in path or path.startswith("<")
        return None if outside or is_library(path) else path


class WorkspacePaths:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._names = dict.fromkeys(normal(str(each)) for each in (root.absolute(), root.resolve()))

    def place(self, spec: str, named: str, roots: Iterable[str]) -> Placement:
        """Place an absolute spec. `named` is its end, from the test folder down, and `roots` are
        the folders in which suites are known to have run."""
        for name in self._names:
            if _is_under(spec, name):
                return Placement(name, here=True)
        parts = spec.split("/")
        root = max((each for each in roots if _is_under(spec, each)), key=len, default=None)
        least = _depth(posixpath.relpath(spec, root) if root else named)
        # A name alone is too common to trust, so the test folder must match too where it can.
        enough = least if root else least + 1
        found = self._at_root(parts, enough) or self._below_root(parts, enough)
        if found := found or self._at_root(parts, least):
            shared = _shared_end(parts, found.split("/"))
            theirs = "/".join(parts[:-shared]) or "/"
            return Placement(theirs, "/".join(found.split("/")[:-shared]))
        return Placement(root or _likely_root(spec, named))

    def place_relative(self, spec: str) -> Placement:
        """Place a spec that is named from some folder down, if just one file here fits."""
        parts = spec.split("/")
        found = self._at_root(parts, len(parts)) or self._below_root(parts, len(parts))
        return Placement("", found.removesuffix(spec).rstrip("/") if found else "")

    def _at_root(self, parts: list[str], least: int) -> str | None:
        ends = ("/".join(parts[start:]) for start in range(len(parts) - least + 1) if parts[start])
        # Unlike Path.is_file, this is simply false for a name that is too long.
        return next((end for end in ends if os.path.isfile(f"{self.root}/{end}")), None)  # noqa: PTH113

    def _below_root(self, parts: list[str], least: int) -> str | None:
        fits = {path: _shared_end(parts, path.split("/")) for path in self._files[parts[-1]]}
        longest = max([least, *fits.values()])
        best = [path for path, shared in fits.items() if shared == longest]
        return best[0] if len(best) == 1 else None

    @cached_property
    def _files(self) -> defaultdict[str, list[str]]:
        """By name. A folder that holds results and is no project is a copy of some run."""
        files: defaultdict[str, list[str]] = defaultdict(list)
        walk = zip(range(_SEARCHED_FOLDERS), os.walk(self.root), strict=False)
        for index, (folder, folders, names) in walk:
            has_results = index > 0 and not _RESULTS.isdisjoint(folders)
            if has_results and not any(map(_PROJECT_FILE.fullmatch, names)):
                folders.clear()
                continue
            folders[:] = sorted(set(folders) - _LIBRARIES - _RESULTS)
            folders[:] = [name for name in folders if not name.startswith(".")]
            prefix = Path(folder).relative_to(self.root).as_posix()
            for name in names:
                files[name].append(posixpath.normpath(f"{prefix}/{name}"))
        return files


def _likely_root(spec: str, named: str) -> str:
    """The folder above the tests, judged by names alone."""
    folders = spec.split("/")[: -_depth(named)]
    if "/" in named and _is_test_folder(named.split("/")[0]) and not _is_test_folder(folders[-1]):
        return "/".join(folders) or "/"
    nearby = range(len(folders) - 1, max(len(folders) - 4, 0), -1)
    end = next((index for index in nearby if _is_test_folder(folders[index])), len(folders) - 1)
    if end > 0 and folders[end - 1] in ("src", "test", "tests"):
        end -= 1
    return "/".join(folders[:end]) or "/"


def _is_test_folder(name: str) -> bool:
    return _TEST_FOLDER.fullmatch(name) is not None


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(folder.rstrip("/") + "/")


def _depth(path: str) -> int:
    return path.count("/") + 1


def _shared_end(a: list[str], b: list[str]) -> int:
    pairs = list(zip(reversed(a), reversed(b), strict=False))
    return next((index for index, (x, y) in enumerate(pairs) if x != y), len(pairs))
