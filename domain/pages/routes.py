"""Which routes of an application a page shows. A path has `:one`, `:optional?` and `*rest`."""

import re
from collections.abc import Iterable

from qamem.domain.records import Discovery

_PARAMETER = re.compile(r":\w+\??|\*\w*\??")


def shows_pages(route: Discovery) -> bool:
    """Runs record the pages that they were on, not requests, so only these can be seen visited."""
    return "GET" in route.details.get("methods", "GET")


def visited(routes: Iterable[Discovery], pages: Iterable[str]) -> set[str]:
    """The ids of the routes that serve some pages.

    A page counts only for the routes that fit it most closely: `/users/new` is no visit to
    `/users/:id` if it has a route of its own.
    """
    patterns = [(_pattern(route), _closeness(route), route.id) for route in routes]
    found: set[str] = set()
    for page in pages:
        if not page.startswith("/"):  # another host's
            continue
        for path in page.split("#", 1):
            plain = path.rstrip("/")
            fits = [(close, name) for pattern, close, name in patterns if pattern.fullmatch(plain)]
            best = max((close for close, _ in fits), default=None)
            found.update(name for close, name in fits if close == best)
    return found


def _segments(route: Discovery) -> list[str]:
    return [segment for segment in route.details["path"].split("/") if segment]


def _pattern(route: Discovery) -> re.Pattern[str]:
    segments = _segments(route)
    # Under an unknown prefix, a path of parameters alone would fit any page.
    floats = "prefix" in route.details and not all(map(_PARAMETER.fullmatch, segments))
    return re.compile((".*" if floats else "") + "".join(map(_segment_pattern, segments)))


def _segment_pattern(segment: str) -> str:
    if not _PARAMETER.fullmatch(segment):
        return "/" + "[^/]*".join(map(re.escape, _PARAMETER.split(segment)))
    taken = "/.+" if segment.startswith("*") else "/[^/]+"
    return f"(?:{taken})?" if segment.endswith("?") or segment == "*" else taken


def _closeness(route: Discovery) -> tuple[int, bool, int]:
    segments = _segments(route)
    literal = sum(not _PARAMETER.fullmatch(segment) for segment in segments)
    loose = sum(segment.startswith("*") or segment.endswith("?") for segment in segments)
    return literal, "prefix" not in route.details, -loose
