"""What a locator found when it last held, set against the page on which it failed."""

from typing import NamedTuple

from qamem.daemon.queries.fixes import tried_for
from qamem.domain.learning.facts import LocatorFact, VisitFact, locator_id, page_id
from qamem.domain.locators import from_stored
from qamem.domain.matching import resolve
from qamem.domain.pages.tree import Element, Node, PageView
from qamem.domain.runs import Run
from qamem.rollups import View, history

_MOST_TRIES = 30


class Recollection(NamedTuple):
    """`locator` is the one that last held: for a fix that never did, the one it was a fix of."""

    locator: str
    run: Run | None
    element: Element | None
    tree: Node | None


def recollect(view: View, code: str, page: str | None) -> Recollection:
    earlier: str | None = code
    for _ in range(_MOST_TRIES):
        if earlier is None:
            break
        learning = view.learning(locator_id(page, earlier))
        held = learning and history.last_marked(view, learning.id, "support", "held")
        if learning and held and isinstance(fact := learning.fact, LocatorFact):
            run = view.run(held.run)
            return Recollection(earlier, run, fact.element, _tree_in(view, run, fact))
        earlier = tried_for(view, earlier, page)
    return Recollection(code, None, None, None)


def tree_at(view: View, key: str | None) -> Node | None:
    state = view.record(PageView, key) if key else None
    return state.tree if state else None


def latest_tree(view: View, page: str | None) -> Node | None:
    visit = view.learning(page_id(page)) if page else None
    views = visit.fact.views if visit and isinstance(visit.fact, VisitFact) else ()
    return tree_at(view, views[-1]) if views else None


def matches_in(tree: Node | None, code: str | None) -> int | None:
    """None if the tree cannot tell."""
    locator = from_stored(code)
    found = resolve(locator, tree) if locator and tree else None
    return None if found is None else len(found)


def _tree_in(view: View, run: Run | None, fact: LocatorFact) -> Node | None:
    """Of the states in which a run saw the page, the last that shows the element."""
    visits = [visit for visit in run.visits if visit.page == fact.page] if run else []
    trees = [tree for visit in visits for key in visit.views if (tree := tree_at(view, key))]
    showing = [tree for tree in trees if matches_in(tree, fact.locator) != 0]
    return showing[-1] if showing else None
