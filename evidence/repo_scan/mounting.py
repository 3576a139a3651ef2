"""Routers that are mounted on routers, across files: Flask, FastAPI and Express all work so."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from qamem.evidence.repo_scan.findings import Finding, Place, Problem
from qamem.evidence.repo_scan.paths import joined

_PREFIX_LIMIT = 50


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
    place: Place
    path: str | None  # None: computed
    methods: tuple[str, ...]
    handler: str


class Routers:
    def __init__(self) -> None:
        self.endpoints: list[Endpoint] = []
        self.mounts: defaultdict[Router, list[Mount]] = defaultdict(list)

    def routes(self) -> Iterator[Finding | Problem]:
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
