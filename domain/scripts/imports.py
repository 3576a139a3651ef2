"""The files that a script may import. Nothing is run, so an import gives each path it may mean."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import product

_SPECIFIER = re.compile(r"""\b(?:from|import|require)\s*\(?\s*["']([^"'\n]+)["']""")
_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_FROM = re.compile(r"^[ \t]*from[ \t]+(\.*)([\w.]*)[ \t]+import[ \t]+(\([^)]*|.*)", re.MULTILINE)
_IMPORT = re.compile(r"^[ \t]*import[ \t]+([\w.]+)", re.MULTILINE)
# A tsconfig has comments and trailing commas, so it is not JSON.
_ALIAS = re.compile(r'"([^"\n]+)"\s*:\s*\[\s*"([^"\n]+)"')
_PATHS = re.compile(r'"paths"\s*:\s*\{([^}]*)')
_BASE = re.compile(r'"baseUrl"\s*:\s*"([^"\n]*)"')
_MOST_FILES = 400
_CONFIGS = ("tsconfig.json", "jsconfig.json")
_NOT_OURS = {"node_modules", "site-packages"}

Aliases = list[tuple[str, str]]


def with_imports(text_of: Callable[[str], str | None], starts: Iterable[str]) -> dict[str, str]:
    """The text of some scripts, then of all that they import, nearest first."""
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    texts: dict[str, str] = {}
    for path in pending:
        if _NOT_OURS.intersection(path.split("/")) or (text := text_of(path)) is None:
            continue
        texts[path] = text
        if len(texts) == _MOST_FILES:
            break
        configs = (posixpath.join(up, name) for up in folders_above(path) for name in _CONFIGS)
        aliases = [each for c in configs for each in aliases_in(c, text_of(c) or "")]
        pending += (fresh := [p for p in imported_paths(path, text, aliases) if p not in seen])
        seen.update(fresh)
    return texts


def imported_paths(path: str, text: str, aliases: Aliases) -> list[str]:
    found = _python(path, text) if path.endswith(".py") else _javascript(path, text, aliases)
    return list(dict.fromkeys(map(posixpath.normpath, found)))


def aliases_in(path: str, text: str) -> Aliases:
    """A tsconfig's `paths` and `baseUrl`, as the starts of specifiers and what each stands for."""
    base, paths = _BASE.search(text), _PATHS.search(text)
    folder = posixpath.join(posixpath.dirname(path), base[1] if base else "")
    pairs = [*_ALIAS.findall(paths[1] if paths else ""), *([("", "")] if base else [])]
    return [(name.rstrip("*"), posixpath.join(folder, to.rstrip("*"))) for name, to in pairs]


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root, which is the empty path."""
    names = path.split("/")
    return ["/".join(names[:depth]) for depth in reversed(range(len(names)))]


def _javascript(path: str, text: str, aliases: Aliases) -> Iterator[str]:
    for specifier in _SPECIFIER.findall(text):
        if specifier.startswith("."):
            targets = [posixpath.join(posixpath.dirname(path), specifier)]
        else:
            targets = [to + specifier[len(n) :] for n, to in aliases if specifier.startswith(n)]
        for target in targets:
            stem, ending = posixpath.splitext(target)
            # TypeScript imports cart.ts as "./cart.js".
            stems = [stem] if ending in _ENDINGS else [target, f"{target}/index"]
            yield from map("".join, product(stems, _ENDINGS))


def _python(path: str, text: str) -> Iterator[str]:
    folders = folders_above(path)
    # pytest hands a test its fixtures with no import.
    yield from (posixpath.join(folder, "conftest.py") for folder in folders)
    imports = [*_FROM.findall(text), *(("", module, "") for module in _IMPORT.findall(text))]
    for dots, module, names in imports:
        roots = folders[len(dots) - 1 : len(dots)] if dots else [*folders, "src"]
        for root, name in product(roots, ["", *re.findall(r"\w+", names)]):
            stem = posixpath.join(root, *module.split("."), name).rstrip("/")
            yield from (f"{stem}.py", posixpath.join(stem, "__init__.py"))
