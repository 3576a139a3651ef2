"""The application's map: its pages, the ways between them, and one page's elements."""

from qamem.daemon.calls import Call
from qamem.daemon.queries.page_models import elements_of
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy
from qamem.domain.learning.facts import RouteFact, VisitFact
from qamem.domain.learning.learnings import Learning
from qamem.domain.learning.policy import State
from qamem.rollups import lookups

# A layout takes the browser longer than a glance beyond this, and cannot be read either.
_DRAWN_PAGES, _DRAWN_LINKS = 40, 80
_ROUTES = 50


class Query(Arguments):
    page: str | None = None


class PageBox(Result):
    name: str
    visits: int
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
    runs: int
    state: State


class MapElement(Result):
    role: str
    name: str
    locator: str | None
    id: str | None


class Chosen(Result):
    page: PageBox
    routes: list[RouteRow]
    elements: list[MapElement]


class Map(Result):
    names: list[str]  # of every page, drawn or not
    pages: list[PageBox]
    links: list[PageLink]
    hidden_links: int
    chosen: Chosen | None


def show(call: Call, query: Query) -> Map:
    with call.memory.read(call.checkout) as reader:
        visits = {str(v.fact.page): v for v in lookups.best_facts(reader.view, "page_visit")}
        routes = [
            (each, each.fact)
            for each in lookups.best_facts(reader.view, "route_transition")
            if isinstance(each.fact, RouteFact)
        ]
        name = query.page if query.page in visits else next(iter(visits), None)
        near = [pair for pair in routes if name in (pair[1].page, pair[1].target)]
        around = [end for _, fact in near for end in (fact.page, fact.target)]
        ranked = dict.fromkeys(each for each in (name, *around, *visits) if each in visits)
        drawn = {str(each) for each in list(ranked)[:_DRAWN_PAGES]}

        links: dict[tuple[str, str], bool] = {}
        for learning, fact in (*near, *routes):
            ends = fact.page, fact.target
            if fact.page != fact.target and drawn.issuperset(ends) and links.get(ends, True):
                links[ends] = reader.judge(learning).broken
        return Map(
            names=sorted(visits),
            # In a fixed order, so that the drawing stays put from one choice to the next.
            pages=[_page(reader, visits[each]) for each in sorted(drawn)],
            links=[PageLink(*ends, links[ends]) for ends in sorted(list(links)[:_DRAWN_LINKS])],
            hidden_links=max(len(links) - _DRAWN_LINKS, 0),
            chosen=_chosen(reader, visits[name], near[:_ROUTES]) if name else None,
        )


def _page(reader: Reader, visit: Learning) -> PageBox:
    name = str(visit.fact.page)
    failing = (
        reader.judge(each)
        for each in lookups.best_facts(reader.view, "stable_locator", [name])
        if each.tally.streak
    )
    return PageBox(name, visit.tally.held, sum(map(policy.needs_attention, failing)))


def _chosen(reader: Reader, visit: Learning, routes: list[tuple[Learning, RouteFact]]) -> Chosen:
    assert isinstance(visit.fact, VisitFact)
    proven = lookups.best_facts(reader.view, "stable_locator", [visit.fact.page])
    ids = {(each.fact.locator, each.fact.region): each.id for each in proven}
    return Chosen(
        page=_page(reader, visit),
        routes=[
            RouteRow(
                each.id, fact.page, fact.target, fact.locator, each.tally.support,
                policy.state_of(reader.judge(each)),
            )
            for each, fact in routes
        ],
        elements=[
            MapElement(
                each.role or "", each.name, each.locator,
                ids.get((each.locator, each.region)),
            )
            for each in elements_of(reader, visit.fact)
        ],
    )  # fmt: skip
