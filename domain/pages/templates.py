"""Where facts belong: route templates, and the regions that split or join a locator's facts.

Both are learned from clues, which are a set, so the order of runs changes nothing. They are
applied when a run is read, so learning more rewrites no history.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping

from msgspec.structs import replace

from qamem.domain.base import Value, digest
from qamem.domain.pages import scopes
from qamem.domain.pages.doorways import Redirect, Shown, doorways_among, keys_written_by_the_app
from qamem.domain.pages.names import page_filter, with_query, without_query
from qamem.domain.pages.scopes import LocatorUse, UseGroup
from qamem.domain.pages.screens import Screen, fullest, screen_of
from qamem.domain.pages.tree import Element, Node
from qamem.domain.pages.variables import (
    LOCALE,
    PageAddress,
    PageEvidence,
    fits,
    is_variable,
    templates_of,
)
from qamem.domain.records import Discovery
from qamem.domain.runs import Failure, LocatorScope, Run, Step, Transition, Visit

_BY_WORDS = re.compile(
    r"getBy(Text|Label|Placeholder|AltText|Title)\(|\b(name|has(Not)?Text): |\btext(=|\(|-is\()"
)


class Stop(Value, frozen=True, tag=True):
    """A test was on a page. `point` says which test, how far into it, and what it did there."""

    page: str
    point: str = ""


class Look(Value, frozen=True, tag=True):
    page: str
    screen: Screen


Clue = Stop | Look | Redirect | LocatorUse


def clues_in(run: Run, tree_of: Callable[[str], Node | None]) -> set[Clue]:
    """What a run with its stored names adds to what is known. A repeat of it adds nothing."""
    clues: set[Clue] = {Stop(page) for page in pages_in(run)}
    test = (run.case.spec, run.case.groups, run.case.title)
    for index, visit in enumerate(run.visits):
        used = (step.locator for step in run.steps if step.page == visit.page and step.locator)
        clues.add(Stop(visit.page, digest(test, index, next(used, None), length=8)))
        if trees := [tree for key in visit.views if (tree := tree_of(key))]:
            clues.add(Look(visit.page, fullest(map(screen_of, trees))))
    redirects = (way for way in run.transitions if way.kind == "redirect")
    return clues.union(scopes.uses_in(run), (Redirect(way.source, way.target) for way in redirects))


def pages_in(run: Run) -> set[str]:
    named = [
        *(visit.page for visit in run.visits),
        *(page for step in run.steps for page in (step.page, step.target, _expected_page(step))),
        *(page for way in run.transitions for page in (way.source, way.target)),
        *(failure.page for failure in (run.failure, *run.later_failures) if failure),
    ]
    return set(filter(None, named))


class Templates(Value, frozen=True):
    names: Mapping[str, str] = {}  # each stored page's template
    groups: Mapping[str, Mapping[str, tuple[UseGroup, ...]]] = {}  # by template, then by locator
    doorways: Mapping[str, str] = {}  # stored pages that `names` puts under another, and their own

    def name(self, page: str) -> str:
        """The template of a page. One that no run was on gets the closest that fits it."""
        if (known := self.names.get(page)) is not None:
            return known
        fitting = (each for each in set(self.names.values()) if fits(page, each))
        return max(fitting, key=_closeness, default=page)

    def address(self, page: str) -> str:
        """The template of an address that a test asks for, which may be a doorway."""
        return self.doorways.get(page) or self.name(page)

    def named_by(self, page: str) -> str:
        """The page that a person means, who may give more of its query than selects it."""
        template = self.name(page)
        return template if template != page or page in self.names else without_query(page)

    def split_from(self, page: str) -> list[str]:
        """Today's templates for the pages that an earlier one may have stood for."""
        return sorted({template for stored, template in self.names.items() if fits(stored, page)})

    def filters(self, text: str) -> tuple[str, ...]:
        """Substrings of templates to try, best first, for a URL or a part of one."""
        given = page_filter(text)
        selected = (self.named_by(with_query(part, text)) for part in given if "?" not in part)
        exact = (
            *(each for each in selected if "?" in each),
            *(self.names[part] for part in given if part in self.names),
        )
        whole = (self.name(part) for part in given if "/" in part)
        return tuple(dict.fromkeys((*exact, *given, *whole)))

    def stored_names(self, templates: Collection[str]) -> list[str]:
        return [stored for stored, template in self.names.items() if template in templates]

    def signature(self, page: str) -> str:
        """Changes whenever `run` would treat a stored page differently."""
        template = self.name(page)
        return digest(template, self.address(page), self.groups.get(template, {}))

    def shared_on(self, template: str) -> Iterator[tuple[str, str]]:
        """The page and locator of each fact that holds here, and is kept under another page."""
        for locator, groups in self.groups.get(template, {}).items():
            yield from ((g.scope.page, locator) for g in groups if g.scope.page != template)

    def pages_sharing(self, scope: LocatorScope, locator: str) -> list[str]:
        plain = replace(scope, language="")
        return sorted(
            page
            for page, locators in self.groups.items()
            if any(group.scope == plain for group in locators.get(locator, ()))
        )

    def scopes(self, page: str, locator: str) -> list[LocatorScope | None]:
        """The scope of each fact that a locator may have on a page."""
        groups = self.groups.get(self.name(page), {}).get(locator, ())
        found: list[LocatorScope | None] = [group.scope for group in groups]
        return [self._in_language(scope, page, locator) for scope in found or [None]]

    def scope(
        self,
        page: str,
        locator: str,
        element: Element | None = None,
        turn: str = "",
        before: Step | None = None,
    ) -> LocatorScope | None:
        """Of one use of a locator. None: its fact is simply that of the page."""
        groups = self.groups.get(self.name(page), {}).get(locator, ())
        return self._in_language(scopes.scope_among(groups, element, turn, before), page, locator)

    def run(self, run: Run) -> Run:
        """A run with stored names, as facts should see it."""
        pages = pages_in(run)
        if all(self.name(page) == page and page not in self.groups for page in pages):
            return run
        steps = tuple(self._steps(run))
        ways = list(map(self._transition, run.transitions))
        return replace(
            run,
            steps=steps,
            visits=self._visits(run),
            # A change of filter is no way from one page to another.
            transitions=tuple(
                way
                for way, stored in zip(ways, run.transitions, strict=True)
                if way.source != way.target or stored.source == stored.target
            ),
            failure=run.failure and self._failure(run.failure, steps),
            later_failures=tuple(self._failure(each, steps) for each in run.later_failures),
        )

    def _transition(self, way: Transition) -> Transition:
        source, target = self.name(way.source), self.name(way.target)
        if way.source in self.doorways and source == target:
            return Transition(self.doorways[way.source], target, "redirect")
        return replace(way, source=source, target=target)

    def _steps(self, run: Run) -> Iterator[Step]:
        before = None
        for step, turn in zip(run.steps, scopes.turns_in(run), strict=True):
            page, locator, expected = step.page, step.locator, _expected_page(step)
            scope = (
                self.scope(page, locator, step.element, turn, before) if page and locator else None
            )
            yield replace(
                step,
                page=page and self.name(page),
                target=step.target and self.address(step.target),
                expected=self.address(expected) if expected else step.expected,
                scope=scope,
            )
            if step.verdict == "held" and not step.matcher:
                before = step

    def _visits(self, run: Run) -> tuple[Visit, ...]:
        views: dict[str, dict[str, None]] = {}
        for visit in run.visits:
            views.setdefault(self.name(visit.page), {}).update(dict.fromkeys(visit.views))
        return tuple(Visit(page, tuple(keys)) for page, keys in views.items())

    def _failure(self, failure: Failure, steps: tuple[Step, ...]) -> Failure:
        if failure.page is None:
            return failure
        page = self.name(failure.page)
        step = steps[failure.step] if failure.step is not None and steps else None
        if step and (step.page, step.locator) == (page, failure.locator):
            return replace(failure, page=page, scope=step.scope)
        scope = self.scope(failure.page, failure.locator) if failure.locator else None
        return replace(failure, page=page, scope=scope)

    def _in_language(
        self, scope: LocatorScope | None, page: str, locator: str
    ) -> LocatorScope | None:
        """A locator that goes by words is a fact of one language."""
        template = self.name(page)
        if LOCALE not in template or not _BY_WORDS.search(locator):
            return scope
        language = PageAddress.of(page).segments[PageAddress.of(template).segments.index(LOCALE)]
        if language == LOCALE:
            return scope
        return replace(scope or LocatorScope(template), language=language)


def learn(clues: Collection[Clue], routes: Collection[Discovery] = ()) -> Templates:
    stops: defaultdict[str, set[str]] = defaultdict(set)
    looks: defaultdict[str, list[Screen]] = defaultdict(list)
    redirects = [clue for clue in clues if isinstance(clue, Redirect)]
    located = [clue for clue in clues if isinstance(clue, LocatorUse)]
    for clue in (clue for clue in clues if not isinstance(clue, Redirect)):
        points = stops[clue.page]
        if isinstance(clue, Stop) and clue.point:
            points.add(clue.point)
        elif isinstance(clue, Look):
            looks[clue.page].append(clue.screen)
    seen = {
        page: PageEvidence(fullest(looks[page]), frozenset(points))
        for page, points in stops.items()
    }
    own = templates_of(seen, routes, keys_written_by_the_app(redirects))
    shown = {template: Shown([], set()) for template in own.values()}
    for page, screens in looks.items():
        shown[own[page]].screens.extend(screens)
    for use in (use for use in located if use.mark):
        shown[own[use.page]].marks.add(use.mark)
    beyond = doorways_among([Redirect(own[r.source], own[r.target]) for r in redirects], shown)
    names = {page: beyond.get(template, template) for page, template in own.items()}
    uses: defaultdict[str, list[LocatorUse]] = defaultdict(list)
    for use in located:
        uses[use.locator].append(replace(use, page=names[use.page]))
    groups: defaultdict[str, dict[str, tuple[UseGroup, ...]]] = defaultdict(dict)
    for locator in sorted(uses):
        if len(uses[locator]) > 1:
            for page, found in scopes.groups_of(uses[locator]).items():
                groups[page][locator] = found
    doorways = {page: template for page, template in own.items() if template in beyond}
    return Templates(names, dict(sorted(groups.items())), doorways)


def _expected_page(step: Step) -> str | None:
    """The page that a check on the address names. A pattern is none."""
    expected = step.expected if step.matcher == "toHaveURL" else None
    is_path = expected and expected.startswith("/") and not re.search(r"[\\^$*+[(|]|/i?$", expected)
    return expected if is_path else None


def _closeness(template: str) -> tuple[int, int, str]:
    segments, query = PageAddress.of(template)
    return sum(not is_variable(name) for name in segments), len(query), template
