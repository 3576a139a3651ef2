"""What a question is about, what kind of answer it wants, and how much each of its terms counts.

In "What locator passed for the checkout button?", `locator` says which kind of learning is wanted,
`passed` says nothing, and only `checkout` and `button` say which one. Keeping these apart is what
lets a question about something that memory never saw come back empty.
"""

import math
import re
from collections.abc import Callable, Container, Mapping

from qamem.domain.base import Value
from qamem.domain.learning.facts import FactType
from qamem.domain.pages.names import without_query
from qamem.domain.search import cues
from qamem.domain.search.cues import FRAMING
from qamem.domain.search.page_terms import page_terms_of_question, with_page_names
from qamem.domain.search.pasted_errors import restated
from qamem.domain.search.terms import (
    as_borrowed,
    handles,
    pairs,
    spelled_out,
    terms,
    terms_of_name,
    whole_locators,
)

MOST_CHARACTERS = 2000
_MOST_TERMS, _MOST_HANDLES = 24, 4
_FRAMING_WEIGHT, _AROUND_WEIGHT, _ROLE_WEIGHT, _JOINED_WEIGHT = 0.2, 0.4, 0.5, 0.6
_BORROWED_COST, _BORROWED_SPARED = 0.4, 0.8
_TELLING = 0.6  # of the weightiest word
_WEIGHED = 300
_LEAST_COVERAGE, _LEAST_COVERAGE_WITH_VECTORS = 0.15, 0.5

# So many learnings would do for these that they only blur what a question means.
_JARGON = re.compile(
    r"\b(?:(?:what|which)(?:'s| is)? (?:the )?)?(?:locator|selector)s?\b"
    r"(?: (?:passed|held|works|worked)\b)?(?: (?:for|of)\b)?"
    r"|\bget_?by_?(?:role|test_?id)?|\b(?:buttons?|btn|links?)\b|/:id\b",
    re.I,
)
_ROLES = frozenset(terms("button link textbox heading checkbox radio combobox"))


class Rarity(Value, frozen=True):
    """How many documents there are, and how many of them hold each term that any holds."""

    documents: int
    holding: Mapping[str, int]

    def of(self, term: str) -> float:
        """BM25's measure, from near 0 to 1. A term that is borrowed is less than held."""
        borrowed = self.holding.get(as_borrowed(term), 0)
        holding = self.holding.get(term, 1) - _BORROWED_SPARED * borrowed
        room = self.documents + 2
        return math.log(room / (max(holding, 1) + 0.5)) / math.log(room / 1.5)


class Filter(Value, frozen=True):
    """Which documents a search may return. None lets everything through, and () nothing."""

    types: tuple[str, ...] | None = None
    pages: tuple[str, ...] | None = None
    ids: tuple[str, ...] | None = None


class Wording(Value, frozen=True):
    """A question's terms as one body of documents sees them: those it holds, heaviest first.

    A term's borrowed form has a negative weight, which takes back a part of the term's own.
    """

    weights: Mapping[str, float]
    rarity: Rarity
    handles: Mapping[str, float]  # each one's share of the locators that the question spells out

    def coverage(self, held: Container[str]) -> float:
        """The share of the question that a document with these terms accounts for."""
        return sum(weight for term, weight in self.weights.items() if term in held)

    def named(self, held: Container[str]) -> float:
        return sum(share for term, share in self.handles.items() if term in held)

    def queries(self, *, every: str, either: str, alone: bool = True) -> list[str]:
        """Full-text queries, the most selective first, to run until enough documents are found.

        Any one rare term is enough to select a document. Common terms match too much alone, so they
        are asked for together, then without the lightest, and so on. Unless words are searched
        `alone`, the broad queries are left to the vectors, which choose better among so many.
        """
        rare: list[str] = []
        common: list[str] = []
        room = _WEIGHED * 2 // 3
        for term in (term for term, weight in self.weights.items() if weight > 0):
            if self.rarity.holding[term] <= room:
                room -= self.rarity.holding[term]
                rare.append(term)
            else:
                common.append(term)
        term_sets = [common[:count] for count in range(len(common), 1, -1)] + [[t] for t in common]
        least = _LEAST_COVERAGE if alone else _LEAST_COVERAGE_WITH_VECTORS
        queries = [
            every.join(term_set) for term_set in term_sets if self.coverage(term_set) >= least
        ]
        return [either.join(rare), *queries] if rare else queries


class Question(Value, frozen=True):
    text: str
    terms: tuple[str, ...]
    pairs: Mapping[str, tuple[str, ...]]  # two neighbouring words as one term, with their own
    hints: Mapping[str, float]  # weights of the terms that help if known, and cost nothing if not
    handles: tuple[str, ...]
    wanted: cues.Wanted

    @classmethod
    def of(cls, text: str, template: Callable[[str], str] = without_query) -> "Question":
        """`template` gives the template of a page's name."""
        subject, around, aside = restated(text)
        text = with_page_names(subject.strip()[:MOST_CHARACTERS], template)
        around = with_page_names(around, template)
        said = f"{text} {around}"
        wanted = cues.wanted_by(said)
        own = terms(text)
        joined = {
            term: parts
            for term, parts in pairs(text).items()
            if not FRAMING.issuperset(parts) and parts[1] not in _ROLES
        }
        pages = page_terms_of_question(said, for_a_route=wanted.get("route_transition") == 1)
        hints = dict.fromkeys(terms(aside), _FRAMING_WEIGHT)
        hints |= dict.fromkeys(terms(around), _AROUND_WEIGHT)
        hints = {term: weight for term, weight in hints.items() if term not in own}
        whole = whole_locators(text)[:_MOST_HANDLES]
        hints |= dict.fromkeys([*pages, *joined, *whole], _JOINED_WEIGHT)
        spelled = tuple(handles(text)[:_MOST_HANDLES] or whole)
        found = dict.fromkeys([*spelled, *whole, *pages, *own, *hints])
        subject_first = sorted(found, key=FRAMING.__contains__)[:_MOST_TERMS]
        asked = dict.fromkeys([*subject_first, *terms(" ".join(cues.type_words(wanted)))])
        return cls(text, tuple(asked), joined, hints, spelled, wanted)

    @property
    def plain_words(self) -> str:
        """Plain words, as in a learning's document."""
        return spelled_out(_JARGON.sub(" ", self.text)) or self.text

    @property
    def counted(self) -> tuple[str, ...]:
        """The terms whose rarity its wording needs."""
        return (*self.terms, *map(as_borrowed, self.terms))

    def suits(self, kind: FactType) -> float:
        return cues.suits(self.wanted, kind)

    def wording(self, rarity: Rarity) -> Wording:
        """Each known term's share of the question, by its rarity.

        A subject that no document holds keeps its share, so the rest sum to less than one. It is
        excused if it is known as half of a pair.
        """
        halves = (parts for term, parts in self.pairs.items() if term in rarity.holding)
        excused = FRAMING.union(self.hints, *halves)
        shares = {}
        for term in self.terms:
            holding = rarity.holding.get(term, 0)
            if holding or term not in excused:
                shares[term] = rarity.of(term) * self._importance(term)
        whole = sum(shares.values())
        known = sorted(shares.keys() & rarity.holding, key=lambda term: (-shares[term], term))
        weights = {term: shares[term] / whole for term in known}
        for term in known:
            if as_borrowed(term) in rarity.holding:
                weights[as_borrowed(term)] = -_BORROWED_COST * weights[term]
        named = {term: 1 / len(self.handles) for term in self.handles if term in weights}
        return Wording(weights, rarity, named)

    def stressed(self, rarity: Rarity) -> str:
        """What is embedded. A model weighs all words alike, so the telling ones also lead it."""

        def weight(word: str) -> float:
            return next((rarity.of(t) * self._importance(t) for t in terms_of_name(word)), 0)

        weights = [(word, weight(word)) for word in self.plain_words.split()]
        least = _TELLING * max((each for _, each in weights), default=0)
        return f"{' '.join(word for word, each in weights if each > least)}: {self.plain_words}"

    def _importance(self, term: str) -> float:
        if term in FRAMING:
            return _FRAMING_WEIGHT
        return _ROLE_WEIGHT if term in _ROLES else self.hints.get(term, 1)


def most_weighed(depth: int) -> int:
    """How many documents a full-text search looks at to pick its best, however many there are."""
    return max(_WEIGHED, 2 * depth)
