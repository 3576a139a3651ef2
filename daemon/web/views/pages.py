"""The application's map: its pages, the ways between them, and one page's elements."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from qamem.daemon.calls import Call
from qamem.daemon.queries.rows import scope_of
from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.daemon.web.views import locators
from qamem.daemon.web.views.listing import Listed, ListQuery
from qamem.daemon.web.views.locators import LocatorRow, Status, status_of
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LocatorFact, RouteFact, VisitFact
from qamem.domain.learning.learnings import Belief, Learning
from qamem.rollups import lookups

# A layout takes the browser longer than a glance beyond this.
_DRAWN_PAGES, _DRAWN_LINKS = 40, 80
_ROUTES, _ELEMENTS, _SUGGESTIONS = 50, 300, 5


class Query(ListQuery):
    page: str | None = None


class PageBox(Result):
    name: str
    visits: int
    redirects: bool  # runs have only been sent on from it
    failing_locators: int


class PageLink(Result):
    """All the routes from one page to another. It is broken when each of them is."""

    source: str
    target: str
    broken: bool


class RouteRow(Result):
    id: str
    source: str
    target: str
    via: str | None
    is_redirect: bool
    runs: int
    status: Status


class OtherElement(Result):
    role: str
    name: str


class Chosen(Result):
    """Each list has what is in trouble first, so that no cut hides it."""

    page: PageBox
    routes: Listed[RouteRow]
    locators: Listed[LocatorRow]
    elements: Listed[OtherElement]  # those for which no locator holds


class Map(Result):
    names: list[str]  # of every page, drawn or not
    pages: list[PageBox]
    links: Listed[PageLink]  # the total is of all pages
    chosen: Chosen | None
    similar: list[str]  # if there is no such page as was asked for


class _Route(NamedTuple):
    fact: RouteFact
    belief: Belief

    @property
    def ends(self) -> tuple[str, str]:
        return self.fact.page, self.fact.target


def show(call: Call, query: Query) -> Map:
    with call.memory.read(call.checkout) as reader:
        view = reader.view
        visits = {str(v.fact.page): v for v in lookups.best_facts(view, "page_visit")}
        routes = [
            _Route(belief.learning.fact, belief)
            for belief in reader.judge_all(list(lookups.best_facts(view, "route_transition")))
            if isinstance(belief.learning.fact, RouteFact)
        ]
        boxes = _boxes(reader, visits, routes)
        tries = (query.page, *view.templates.filters(query.page)) if query.page else boxes
        name = next((each for each in tries if each in boxes), None)
        near = [route for route in routes if name in route.ends]
        drawn = set(query.cut(_worth_drawing(name, boxes, near, routes), _DRAWN_PAGES).rows)
        links = _links([*near, *routes])
        between = [link for link in links if drawn.issuperset((link.source, link.target))]
        kept = query.cut(between, _DRAWN_LINKS).rows
        similar = None if name else lookups.matching_pages(view, query.page)
        return Map(
            names=sorted(boxes),
            # In a fixed order, so that the drawing stays put from one choice to the next.
            pages=[boxes[each] for each in sorted(drawn)],
            links=Listed(sorted(kept, key=lambda link: (link.source, link.target)), len(links)),
            chosen=_chosen(reader, query, boxes[name], visits.get(name), near) if name else None,
            similar=sorted(similar or ())[:_SUGGESTIONS],
        )


def _boxes(reader: Reader, visits: dict[str, Learning], routes: list[_Route]) -> dict[str, PageBox]:
    """The most visited first. A page that only redirects has routes, and no visit."""
    doubted = [each for each in locators.on_page(reader) if each.tally.streak]
    failing: Counter[str] = Counter()
    for belief in filter(policy.needs_attention, reader.judge_all(doubted)):
        fact, templates = belief.learning.fact, reader.view.templates
        sharing = templates.pages_sharing(fact.scope, str(fact.locator)) if fact.scope else []
        failing.update(sharing or [str(fact.page)])
    redirecting = {route.fact.page for route in routes if route.fact.kind == "redirect"}
    held = {name: visit.tally.held for name, visit in visits.items()}
    return {
        name: PageBox(name, held.get(name, 0), name in redirecting - held.keys(), failing[name])
        for name in (*visits, *(end for route in routes for end in route.ends))
    }


def _worth_drawing(
    chosen: str | None, boxes: dict[str, PageBox], near: list[_Route], routes: list[_Route]
) -> list[str]:
    """The chosen page, what is failing, and then whatever is fewest steps from those."""
    broken = (end for route in routes if route.belief.broken for end in route.ends)
    failing = (box.name for box in boxes.values() if box.failing_locators)
    around = (end for route in near for end in route.ends)
    ranked = list(dict.fromkeys(filter(None, (chosen, *failing, *broken, *around))))
    neighbours: dict[str, dict[str, None]] = {name: {} for name in boxes}
    for source, target in (route.ends for route in routes):
        neighbours[source][target] = neighbours[target][source] = None
    reached = set(ranked)
    for name in ranked:
        ranked += [each for each in neighbours[name] if each not in reached]
        reached.update(neighbours[name])
    return [*ranked, *(name for name in boxes if name not in reached)]


def _links(routes: Collection[_Route]) -> list[PageLink]:
    """Broken ones first, then in the order of the routes."""
    broken: dict[tuple[str, str], bool] = {}
    for route in routes:
        if route.fact.page != route.fact.target:
            broken[route.ends] = broken.get(route.ends, True) and route.belief.broken
    links = [PageLink(*ends, is_broken) for ends, is_broken in broken.items()]
    return sorted(links, key=lambda link: not link.broken)


def _chosen(
    reader: Reader, query: Query, page: PageBox, visit: Learning | None, near: list[_Route]
) -> Chosen:
    used = locators.on_page(reader, page.name)
    rows = [row for row in locators.listed(reader, used) if not row.retired]
    holding = {row.id for row in rows if row.group not in locators.FAILING}
    found = {e.fact.described for e in used if isinstance(e.fact, LocatorFact) and e.id in holding}
    keys = visit.fact.views if visit and isinstance(visit.fact, VisitFact) else ()
    shown = dict.fromkeys(e for key in keys for e in lookups.elements_listed(reader.view, key))
    near = sorted(near, key=lambda route: _urgency(route.belief))
    return Chosen(
        page=page,
        routes=query.cut([_route(reader, route) for route in near], _ROUTES),
        locators=query.cut(rows, _ELEMENTS),
        elements=query.cut([OtherElement(*e) for e in shown if e not in found], _ELEMENTS),
    )


def _urgency(belief: Belief) -> tuple[bool, ...]:
    return belief.retired, not belief.broken, not belief.failing, not belief.stale


def _route(reader: Reader, route: _Route) -> RouteRow:
    fact, learning = route.fact, route.belief.learning
    status = status_of(policy.state_of(route.belief), scope_of(reader.view, learning)["flaky"])
    is_redirect = fact.kind == "redirect"
    return RouteRow(
        learning.id, *route.ends, fact.locator, is_redirect, learning.tally.support, status
    )
