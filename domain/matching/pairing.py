"""Which element of a page, if any, an earlier element has become."""

import heapq
from collections.abc import Callable, Iterable
from functools import cache, cached_property, partial
from typing import NamedTuple

from qamem.domain.matching.element_similarity import Clue, Similarity, compare, could_become
from qamem.domain.matching.page_context import PageContext
from qamem.domain.pages.layout import Layout, Position
from qamem.domain.pages.tree import Element, Node

# The odds of "it is gone", which a match has to beat.
GONE = 2.5
_TIE = 1.0
_RIVALS = 5


class ElementMatch(NamedTuple):
    place: Position
    similarity: Similarity


class Page:
    def __init__(self, tree: Node) -> None:
        self.layout = Layout(tree)
        self.element = cache(self.layout.element)

    @cached_property
    def places(self) -> list[Position]:
        return [place for place in self.layout.places[1:] if not _is_label(place, self.layout)]

    def matches(
        self, old: Element, more: Callable[[Position], Iterable[Clue]] = lambda _: ()
    ) -> list[ElementMatch]:
        """The elements that are likelier to be `old` than it is to be gone, best first."""
        scored = (
            ElementMatch(place, compare(old, self.element(place)).plus(more(place)))
            for place in self.places
            if could_become(old, place.node.role, place.node.tag)
        )
        likely = [match for match in scored if match.similarity.odds > GONE]
        return sorted(likely, key=lambda match: -match.similarity.odds)


class Pairing:
    """Two states of a page. The earlier one's elements compete for the later one's."""

    def __init__(self, earlier: Page, later: Page) -> None:
        self._earlier, self._later = earlier, later
        self.context = PageContext(earlier.layout, later.layout)

    def matches(self, own: Position, old: Element) -> list[ElementMatch]:
        return self._later.matches(old, partial(self.context.clues, own))

    def is_taken(self, match: ElementMatch, own: Position) -> bool:
        """Whether an element other than `own` explains the match as well."""
        new = self._later.element(match.place)
        claims = []
        for rival in self._earlier.places:
            if rival.holds(own) or own.holds(rival):
                continue
            if counterpart := self.context.became(rival):
                # A name that is unique on both pages belongs to the same element.
                if counterpart is match.place:
                    return True
                continue
            old = self._earlier.element(rival)
            if could_become(old, new.role, new.tag) and not own.node.role == new.role != old.role:
                claim = compare(old, new).plus(self.context.clues(rival, match.place))
                claims.append((claim.odds, rival))
        strongest = heapq.nlargest(_RIVALS, claims, key=lambda claim: claim[0])
        return any(
            claim > match.similarity.odds - _TIE and not self._has_better(rival, claim)
            for claim, rival in strongest
        )

    def _has_better(self, rival: Position, odds: float) -> bool:
        matches = self.matches(rival, self._earlier.element(rival))
        return bool(matches) and matches[0].similarity.odds > odds + 1


def _is_label(place: Position, layout: Layout) -> bool:
    """Whether it is a run of text that only repeats the name of the control beside it."""
    if place.node.role != "text":
        return False
    beside = layout.places[place.index - 1 : place.index + 2]
    return any(other.node.name == place.node.text for other in beside)
