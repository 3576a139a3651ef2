"""Routers other than Next.js's for which a file's place is its route.

A package's dependencies say which one it has. Each rule gives a path's segments, or None for a
file that shows no page.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.evidence.repo_scan.files import Files
from qamem.evidence.repo_scan.findings import Located, SourceLine
from qamem.evidence.repo_scan.routers import joined

Segments = list[str] | None

_GROUP = re.compile(r"\(.*\)")
_BRACKETS = re.compile(r"\[(\[?)(\.\.\.)?([\w-]+)(?:=\w+)?\]\]?(\+?)")
_ESCAPED = re.compile(r"\[([^\]]*)\]")
_BASE = re.compile(rb"""\b(?:base|baseURL|basename)\s*:\s*["'`](/[\w/-]*)["'`]""")
_CONFIG = re.compile(r"(?:svelte|nuxt|astro|react-router)\.config\.\w+")


def _bracketed(names: list[str], rest: str = "") -> list[str]:
    """`[id]`, `[[optional]]` and `[...rest]`. A folder in parentheses only groups."""

    def parameter(found: re.Match[str]) -> str:
        sign = "*" if found[2] or found[4] else ":"
        return f"{sign}{found[3].replace('-', '_')}{'?' if found[1] else rest if found[2] else ''}"

    named = [name for name in names if not _GROUP.fullmatch(name)]
    return [
        _BRACKETS.sub(parameter, name) for name in named[: -1 if named[-1:] == ["index"] else None]
    ]


def _sveltekit(names: list[str]) -> Segments:
    """https://svelte.dev/docs/kit/advanced-routing"""
    return _bracketed([*names[:-1], "index"], "?") if names[-1].startswith("+page") else None


def _nuxt(names: list[str]) -> Segments:
    """https://nuxt.com/docs/guide/directory-structure/pages"""
    stem = re.sub(r"\.(?:client|server)$", "", names[-1])
    version_2 = [re.sub(r"^_(\w+)$", r"[\1]", name) for name in (*names[:-1], stem)]
    return None if stem.startswith("-") else _bracketed(version_2, "?")


def _vue_router(names: list[str]) -> Segments:
    """https://uvr.esm.is/guide/file-based-routing"""
    *folders, stem = names
    return _bracketed([*folders, *re.split(r"(?<![.\[])\.(?!\.)", stem.partition("@")[0])], "?")


def _astro(names: list[str]) -> Segments:
    """https://docs.astro.build/en/guides/routing/"""
    return None if any(name.startswith("_") for name in names) else _bracketed(names, "?")


def _solid(names: list[str]) -> Segments:
    """https://docs.solidjs.com/solid-start/building-your-application/routing"""
    plain = [re.sub(r"(?<=.)\(.*\)$", "", name) for name in names]
    return None if names[0] == "api" else _bracketed(plain, "?")


def _qwik(names: list[str]) -> Segments:
    """https://qwik.dev/docs/routing/"""
    return _bracketed([*names[:-1], "index"]) if re.match("index($|[@!])", names[-1]) else None


def _expo(names: list[str]) -> Segments:
    """https://docs.expo.dev/router/basics/notation/"""
    stem = re.sub(r"\.(?:web|native|ios|android)$", "", names[-1])
    return None if stem.startswith("_") or "+" in stem else _bracketed([*names[:-1], stem])


def _remix(names: list[str]) -> Segments:
    """https://reactrouter.com/how-to/file-route-conventions"""
    is_a_folders = len(names) == 2 and names[1] in ("route", "index")
    if not (len(names) == 1 or is_a_folders) or names[0].endswith((".server", ".client")):
        return None
    parts = re.split(r"\.(?![^\[]*\])", names[0])
    if parts[-1].startswith("_") and parts[-1] != "_index":  # a layout
        return None
    segments = []
    for part in (each.removesuffix("_") for each in parts if not each.startswith("_")):
        name = re.sub(r"^\$$", "*", part.strip("()"))
        name = _ESCAPED.sub(r"\1", re.sub(r"^\$", ":", name))
        segments.append(name + "?" * (part.startswith("(") and name.startswith(":")))
    return segments


class _Router(NamedTuple):
    name: str
    package: str
    folder: str  # a regular expression, as are the endings
    endings: str
    segments: Callable[[list[str]], Segments]


_SCRIPTS = "[jt]sx?|mdx"
_ROUTERS = (
    _Router("sveltekit", "@sveltejs/kit", "src/routes", "svelte", _sveltekit),
    _Router("nuxt", "nuxt", "(?:app/|src/)?pages", "vue|[jt]sx", _nuxt),
    _Router("vue-router", "unplugin-vue-router", "src/pages", "vue", _vue_router),
    _Router("vue-router", "vite-plugin-pages", "src/pages", "vue|[jt]sx", _vue_router),
    _Router("astro", "astro", "src/pages", "astro|mdx", _astro),
    _Router("solid-start", "@solidjs/start", "src/routes", "[jt]sx|mdx", _solid),
    _Router("qwik-city", "@builder.io/qwik-city", "src/routes", "[jt]sx|mdx", _qwik),
    _Router("expo-router", "expo-router", "(?:src/)?app", "[jt]sx?", _expo),
    _Router("remix", "@remix-run/react", "app/routes", _SCRIPTS, _remix),
    _Router("react-router", "@react-router/fs-routes", "app/routes", _SCRIPTS, _remix),
)


class FileRouters:
    def __init__(self, files: Files) -> None:
        self._found: list[tuple[re.Pattern[str], _Router, str]] = []
        self._bases: dict[str, str] = {}
        for path in files:
            folder, name = posixpath.split(path)
            try:
                if name == "package.json":
                    self._add(folder, files.read(path))
                elif _CONFIG.fullmatch(name) and (base := _BASE.search(files.read(path))):
                    self._bases[folder] = base[1].decode()
            except InputError:
                continue

    def routes(self, path: str) -> Iterator[Located]:
        for place, router, folder in self._found:
            found = place.fullmatch(path)
            segments = router.segments(found[1].split("/")) if found else None
            if segments is not None:
                whole = joined(self._bases.get(folder, ""), *segments)
                yield SourceLine(path, 1).route(router.name, whole, ["GET"])

    def _add(self, folder: str, manifest: bytes) -> None:
        start = re.escape(f"{folder}/".lstrip("/"))
        for router in _ROUTERS:
            if re.search(rb'"%s"\s*:' % re.escape(router.package).encode(), manifest):
                place = rf"{start}{router.folder}/(?!.*\.(?:test|spec)\.)(.+)\.(?:{router.endings})"
                self._found.append((re.compile(place), router, folder))
