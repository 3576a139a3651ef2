"""A route's whole path, in one notation for every framework: `:one`, `:optional?` and `*rest`.

In Flask, FastAPI and Express it is put together from routers that are mounted on routers.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from qamem.evidence.repo_scan.findings import Located, Problem, SourceLine

_PREFIX_LIMIT = 50
_ANGLED = re.compile(r"<(?:(\w+)(?:\([^>]*\))?:)?(\w+)>")
_BRACED = re.compile(r"\{(\w+)(?::(\w+))?\}")
_REGEX_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_NAMED_GROUP = re.compile(r"\(\?P?<(\w+)>")


class Router(NamedTuple):
    identity: tuple[str, int, int]  # where it is made
    framework: str
    prefix: str | None  # None: computed
    is_application: bool


class Mount(NamedTuple):
    parent: Router
    prefix: str | None  # None: computed
    replaces: bool = False  # Flask's prefix takes the place of the blueprint's own


class Endpoint(NamedTuple):
    router: Router
    place: SourceLine
    path: str | None  # None: computed
    methods: tuple[str, ...]
    handler: str


class Routers:
    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []
        self.mounts: defaultdict[Router, list[Mount]] = defaultdict(list)

    def routes(self) -> Iterator[Located | Problem]:
        for router, place, path, methods, handler in self.endpoints:
            if path is None:
                yield place.computed()
                continue
            for prefix, mounted in self._prefixes(router, ()):
                whole = joined(prefix, path)
                yield place.route(router.framework, whole, methods, handler, mounted=mounted)

    def _prefixes(self, router: Router, below: tuple[Router, ...]) -> list[tuple[str, bool]]:
        """Each path at which a router answers, and whether its beginning is known."""
        found: list[tuple[str, bool]] = []
        for parent, prefix, replaces in self.mounts.get(router, []):
            own = "" if replaces else router.prefix
            if parent == router or parent in below:
                continue
            if prefix is None or own is None:
                found.append((own or "", False))
                continue
            above = self._prefixes(parent, (*below, router))
            found += [(joined(path, prefix, own), mounted) for path, mounted in above]
        alone = (router.prefix or "", router.is_application and router.prefix is not None)
        found = [each for each in found if each[1]] or found
        return list(dict.fromkeys(found))[:_PREFIX_LIMIT] or [alone]


def joined(*parts: str) -> str:
    return "/" + "/".join(segment for part in parts for segment in part.split("/") if segment)


def from_angles(path: str) -> str:
    """Django's and Flask's `<int:id>`."""
    return _ANGLED.sub(lambda found: _parameter(found[2], found[1]), path)


def from_braces(path: str) -> str:
    """FastAPI's `{id}`."""
    return _BRACED.sub(lambda found: _parameter(found[1], found[2]), path)


def from_express(path: str) -> str:
    unconstrained = re.sub(r"(:\w+)\((?:[^()]|\([^()]*\))*\)", r"\1", path)
    return re.sub(r"\{/(:\w+)\}", r"/\1?", unconstrained).replace("{", "").replace("}", "")


def from_regex(pattern: str) -> str:
    """The literal parts of a pattern, with a parameter for each part that varies."""
    body = pattern.removeprefix("^").removesuffix("$").removesuffix(r"\Z").replace("/?", "/")
    parts: list[str] = []
    group, depth = "", 0
    for piece in _REGEX_PIECE.findall(body):
        depth += (piece == "(") - (piece == ")")
        if depth:
            group += piece
        elif piece == ")":
            parts.append(_group(group + piece))
            group = ""
        elif piece == "?" and parts:
            last = parts[-1]
            parts[-1] = f"{last}?" if last.startswith(":") else last
        elif piece in "*+" and parts:
            parts[-1] = "*" if parts[-1] == "." or "/" in parts[-1] else ":arg"
        else:
            varies = piece.startswith("[") or piece in (r"\d", r"\w")
            parts.append(":arg" if varies else piece.removeprefix("\\"))
    return "".join(parts)


def _group(group: str) -> str:
    named = _NAMED_GROUP.search(group)
    crosses = re.search(r"(?<!\\)\.[*+]|/", re.sub(r"\[\^[^\]]*\]", "", group))
    return f"{'*' if crosses else ':'}{named[1] if named else 'arg'}"


def _parameter(name: str, converter: str | None) -> str:
    return f"*{name}" if converter == "path" else f":{name}"
