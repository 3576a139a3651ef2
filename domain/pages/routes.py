"""Which routes of an application a page shows. A path has `:one`, `:optional?` and `*rest`."""

import re
from collections.abc import Collection, Iterable

from qamem.domain.records import Discovery

_PARAMETER = re.compile(r":\w+\??|\*\w*\??")


def shows_pages(route: Discovery) -> bool:
    """Runs record the pages that they were on, not requests, so only these can be seen visited."""
    return "path" in route.details and "GET" in route.details.get("methods", "GET")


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
            plain = path.partition("?")[0].rstrip("/")
            fits = [(close, name) for pattern, close, name in patterns if pattern.fullmatch(plain)]
            best = max((close for close, _ in fits), default=None)
            found.update(name for close, name in fits if close == best)
    return found


def parameters_in(
    paths: Iterable[tuple[str, ...]], routes: Collection[Discovery]
) -> dict[tuple[str, ...], set[int]]:
    """For each path, split at its slashes, the places that its closest route has parameters in."""
    patterns = [(_pattern(r), _closeness(r), _segments(r)) for r in routes if shows_pages(r)]
    found: dict[tuple[str, ...], set[int]] = {}
    for path in paths:
        own = path[path.index("#") + 1 :] if "#" in path else path[1:]
        plain = "/" + "/".join(own)
        fits = [(close, parts) for pattern, close, parts in patterns if pattern.fullmatch(plain)]
        (literal, _, loose), segments = max(fits, default=((0, False, 0), []))
        # A route of parameters alone, or one with a catch-all, also fits pages that it never shows.
        sure = literal and not loose and not path[0]
        start = len(path) - len(segments)
        places = (at for at, name in enumerate(segments, start) if _PARAMETER.fullmatch(name))
        found[path] = set(places) if sure else set()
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
