"""Which parts of stored page names are values, and which say what page it is.

To join two pages that differ gives wrong answers, and to split one only weaker ones. So each rule
here needs a sign besides two names that look alike.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import combinations
from locale import locale_alias
from typing import NamedTuple

from qamem.domain.pages import screens
from qamem.domain.pages.names import without_query
from qamem.domain.pages.routes import parameters_in
from qamem.domain.pages.screens import Screen
from qamem.domain.records import Discovery

ID, LOCALE = ":id", ":locale"
Segments = tuple[str, ...]
Query = tuple[tuple[str, str], ...]

# A language, perhaps with a script and a country: https://www.rfc-editor.org/rfc/rfc5646#section-2.1
_LANGUAGE_TAG = re.compile(r"([a-z]{2})([-_][A-Za-z]{4})?([-_]([A-Za-z]{2}|\d{3}))?")
_LANGUAGES = frozenset(alias[:2] for alias in locale_alias if alias[2:3] in ("", "_"))
_SLUG = re.compile(r"\d|\w[-_.+~%]\w.*(?<!\.php)(?<!\.html)(?<!\.aspx)(?<!\.jsp)$")
_SEVERAL, _MANY = 3, 8


class PageAddress(NamedTuple):
    """A stored name in parts. The first segment is the host.

    A segment `#` starts a hash route, and each key of that route's query starts with one.
    """

    segments: Segments
    query: Query = ()

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, page: str) -> "PageAddress":
        path, hashed, route = without_query(page).partition("#")
        segments = (*path.split("/"), *(("#", *route.split("/")[1:]) if hashed else ()))
        head, _, fragment = page.partition("#")
        pairs = (
            (mark + pair).partition("=")
            for mark, part in (("", head), ("#", fragment))
            for pair in part.partition("?")[2].split("&")
            if pair
        )
        return cls(segments, tuple((key, value) for key, _, value in pairs))

    @property
    def page(self) -> str:
        path, _, route = "/".join(self.segments).partition("/#/")
        query, of_route = (pairs and f"?{pairs}" for pairs in map("&".join, self.pairs))
        return path + query + (f"#/{route}{of_route}" if route or of_route else "")

    @property
    def pairs(self) -> tuple[list[str], list[str]]:
        """Those of its own query, and those of its hash route's."""
        pairs = [f"{key}={value}" for key, value in self.query]
        return [p for p in pairs if p[0] != "#"], [p[1:] for p in pairs if p[0] == "#"]


class PageEvidence(NamedTuple):
    """What runs have shown of a page."""

    screen: Screen
    stops: frozenset[str]  # the points in tests at which they were on it


def templates_of(
    pages: Mapping[str, PageEvidence], routes: Collection[Discovery], ignored_keys: Collection[str]
) -> dict[str, str]:
    addresses = {
        page: PageAddress(segments, tuple(pair for pair in query if pair[0] not in ignored_keys))
        for page in sorted(pages)
        for segments, query in [PageAddress.of(page)]
    }
    by_path: defaultdict[Segments, list[PageEvidence]] = defaultdict(list)
    for page, address in addresses.items():
        by_path[address.segments].append(pages[page])
    paths = _Paths({path: _together(seen) for path, seen in by_path.items()}, routes)
    by_query: defaultdict[Segments, dict[Query, list[PageEvidence]]] = defaultdict(dict)
    for page, (segments, query) in addresses.items():
        by_query[paths.template(segments)].setdefault(query, []).append(pages[page])
    keys = {
        template: _selecting_keys({query: _together(seen) for query, seen in queries.items()})
        for template, queries in by_query.items()
    }
    named = {}
    for page, (segments, query) in addresses.items():
        template = paths.template(segments)
        named[page] = PageAddress(template, tuple(p for p in query if p[0] in keys[template])).page
    return named


def fits(page: str, template: str) -> bool:
    """Whether a page has a template's shape. It may have more in its query."""
    given, wanted = PageAddress.of(page), PageAddress.of(template)
    if len(given.segments) != len(wanted.segments) or not {*wanted.query} <= {*given.query}:
        return False
    return all(
        value == name or (is_language(value) if name == LOCALE else is_variable(name) and value)
        for value, name in zip(given.segments, wanted.segments, strict=True)
    )


def has_variables(page: str) -> bool:
    return "/:" in page


def is_variable(segment: str) -> bool:
    return segment.startswith(":")


def is_language(segment: str) -> bool:
    tag = _LANGUAGE_TAG.fullmatch(segment)
    return tag is not None and tag[1] in _LANGUAGES


def _together(seen: Collection[PageEvidence]) -> PageEvidence:
    stops = frozenset[str]().union(*(each.stops for each in seen))
    return PageEvidence(screens.fullest(each.screen for each in seen), stops)


class _Paths:
    """Finds the variable segments. One that is a value on one page is a value on all below it."""

    def __init__(
        self, seen: Mapping[Segments, PageEvidence], routes: Collection[Discovery]
    ) -> None:
        self._seen = seen
        self._variables: dict[Segments, str] = {}  # by the path up to and including the segment
        self._nested: dict[Segments, Segments] = {}
        self._routed = parameters_in(seen, routes)
        self._mark(self._languages(), LOCALE)
        self._mark(self._changing(), ID)
        while self._join_siblings():
            pass
        self._nested = dict(self._nesting())

    def template(self, path: Segments) -> Segments:
        named = tuple(self._variables.get(path[: at + 1], name) for at, name in enumerate(path))
        return self._nested.get(named, named)

    def _mark(self, starts: Iterable[Segments], variable: str) -> None:
        for start in list(starts):
            self._variables.setdefault(start, variable)

    def _siblings(self) -> Iterator[tuple[int, Segments, dict[str, list[Segments]]]]:
        """Templates that differ in one place: that place, the rest, and each value's paths."""
        groups: defaultdict[tuple[int, Segments], dict[str, list[Segments]]] = defaultdict(dict)
        for path in self._seen:
            template = self.template(path)
            for at, value in enumerate(template):
                if at and value not in ("", "#", LOCALE):
                    rest = template[:at] + template[at + 1 :]
                    groups[at, rest].setdefault(value, []).append(path)
        return ((at, rest, values) for (at, rest), values in groups.items())

    def _screen(self, paths: Iterable[Segments]) -> Screen:
        return screens.fullest(self._seen[path].screen for path in paths)

    def _languages(self) -> Iterator[Segments]:
        for at, rest, values in self._siblings():
            if at > 1 and rest[at - 1] != "#":
                continue
            tagged = (paths for value, paths in values.items() if is_language(value))
            for one, other in combinations(tagged, 2):
                if screens.could_be_translations(self._screen(one), self._screen(other)):
                    yield from (path[: at + 1] for path in (*one, *other))

    def _changing(self) -> Iterator[Segments]:
        """What differs from run to run at the same point of the same test."""
        reached: defaultdict[tuple[object, ...], list[Segments]] = defaultdict(list)
        for path, seen in self._seen.items():
            words = tuple(None if _is_slug(name) or is_variable(name) else name for name in path)
            for stop in seen.stops:
                reached[stop, path[0], len(path), "#" in path].append(path)
                # Again among its like alone, so that one redirect elsewhere does not undo it.
                reached[stop, path[0], words].append(path)
        for paths in reached.values():
            if len(paths) > 1:
                yield from self._changing_among(paths)

    def _changing_among(self, paths: list[Segments]) -> Iterator[Segments]:
        usual = self._screen(paths)
        alike = [p for p in paths if not screens.differ_in_kind(self._seen[p].screen, usual)]
        columns = [set(column) for column in zip(*map(self.template, alike), strict=True)]
        changing = [at for at, column in enumerate(columns) if len(column) > 1]
        fixed = [at for at, column in enumerate(columns) if len(column) == 1 and column != {""}]
        for at in changing:
            # Two words may be a page and its new name, or the two sides of an experiment.
            made_up = all(is_variable(value) or _SLUG.search(value) for value in columns[at])
            enough = 2 if made_up and fixed else _SEVERAL if made_up or fixed else _MANY
            is_telling = usual.size or (made_up and fixed)
            if not is_telling or len(columns[at]) < enough or columns[at] & {"", "#", LOCALE}:
                return
        # An error page at such an address is still at that address.
        template = self.template(alike[0])
        for path in paths:
            if path in alike or (
                fixed and all(self.template(path)[i] == template[i] for i in fixed)
            ):
                yield from (
                    path[: at + 1] for at in changing if path in alike or _is_slug(path[at])
                )

    def _nesting(self) -> Iterator[tuple[Segments, Segments]]:
        """A folder in a folder in a folder is on the page of a folder."""
        depths: defaultdict[Segments, dict[Segments, list[Segments]]] = defaultdict(dict)
        for path in self._seen:
            shallowest = template = self.template(path)
            while shallowest[-2:] == (ID, ID):
                shallowest = shallowest[:-1]
            depths[shallowest].setdefault(template, []).append(path)
        for shallowest, templates in depths.items():
            shown = map(self._screen, templates.values())
            if len(templates) >= _SEVERAL and not any(
                screens.differ_in_kind(*pair) for pair in combinations(shown, 2)
            ):
                yield from ((template, shallowest) for template in templates)

    def _join_siblings(self) -> bool:
        before = dict(self._variables)
        for at, rest, values in self._siblings():
            routed = {v for v, paths in values.items() if any(at in self._routed[p] for p in paths)}
            if len(values) < 2 and not routed:
                continue
            shown = {value: self._screen(paths) for value, paths in values.items()}
            known = sorted(filter(is_variable, values))
            found = {*known, *_alike(shown, rest[1:at], rest[at:]), *_parameters(shown, routed)}
            for path in (path for value in found for path in values[value]):
                name, start = known[0] if known else ID, path[: at + 1]
                # Of two names for one variable the first is kept, so that this comes to an end.
                self._variables[start] = min(name, self._variables.get(start, name))
        return self._variables != before


def _is_slug(value: str) -> bool:
    return _SLUG.search(value) is not None


def _alike(shown: Mapping[str, Screen], before: Segments, after: Segments) -> Iterator[str]:
    """The values whose screens are too alike for them to be pages of their own.

    `/settings/profile` and `/settings/billing` may each be a heading and a Save button. So plain
    words at the end of a path need more in common than slugs do, or than a tenant's name.
    """
    inner, alone = bool({*after} - {"", "#"}), not {*before, *after} - {"", "#"}
    by_controls: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for value, screen in shown.items():
        if screen.size:
            by_controls[screen.controls].append(value)
    for controls, values in by_controls.items():
        known = any(map(is_variable, values))
        telling = values if len(controls) >= _SEVERAL else list(filter(_is_slug, values))
        if controls and len(values) >= _MANY:
            yield from values
        if alone:  # `/:id` would stand for every page at the top
            continue
        if controls and (known or len(telling) >= _SEVERAL):
            yield from telling
        by_headings: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
        for value in values:
            by_headings[shown[value].headings].append(value)
        for headings, twins in by_headings.items():
            sure = inner or any(map(is_variable, twins)) or all(map(_is_slug, twins))
            if sure and len(twins) > 1 and (headings or len(controls) >= _SEVERAL):
                yield from twins


def _parameters(shown: Mapping[str, Screen], routed: set[str]) -> set[str]:
    """The values that a route takes as a parameter. `/settings/:tab` is still a page per tab."""
    words = [value for value in routed if not is_variable(value) and not _is_slug(value)]
    usual = screens.fullest(shown[value] for value in routed)
    tabs = any(screens.differ_in_kind(shown[value], usual) for value in words)
    return set() if tabs else routed


def _selecting_keys(queries: Mapping[Query, PageEvidence]) -> set[str]:
    """The fewest keys that tell apart the screens at one path."""
    keys = {key for query in queries for key, _ in query}
    # A key that few of the addresses have is the likelier to be a filter, so it is tried first.
    for key in sorted(keys, key=lambda key: (sum(key in dict(query) for query in queries), key)):
        if not _selects(key, keys, queries):
            keys.remove(key)
    return keys


def _selects(key: str, keys: set[str], queries: Mapping[Query, PageEvidence]) -> bool:
    """Whether addresses that differ in this key, and no other of `keys`, differ on screen."""
    groups: defaultdict[Query, dict[str | None, list[PageEvidence]]] = defaultdict(dict)
    for query, seen in queries.items():
        rest = tuple(pair for pair in query if pair[0] in keys and pair[0] != key)
        groups[rest].setdefault(dict(query).get(key), []).append(seen)
    for values in groups.values():
        shown = {value: _together(seen).screen for value, seen in values.items()}
        known = [screen for screen in shown.values() if screen.size]
        usual = screens.fullest(known)
        if any(not screens.same_screen(screen, usual) for screen in known):
            return True
        if not known and len(shown.keys() - {None}) > 1:
            return True  # with no screen to go by, they stay apart
    return False
