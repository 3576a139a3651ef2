"""From a question to ranked learnings: retrieve, judge against the checkout, score, cut.

This is recall without its switches, its log and its wire format, for the tool and for anything
else in the daemon that has a question.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from qamem.daemon.queries.probes import warning_for
from qamem.daemon.queries.rows import scope_of
from qamem.daemon.recall.retrieval import Mode, Retrieval
from qamem.daemon.store.indexer import Part
from qamem.daemon.store.reader import Reader
from qamem.domain.base import Value
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LearningType, NoteFact
from qamem.domain.learning.learnings import Belief
from qamem.domain.search import gathering, scoring
from qamem.domain.search.questions import Filter, Question
from qamem.domain.search.scoring import Match, Relevance, Score
from qamem.domain.trust.anchors import anchors_in
from qamem.rollups import View, anchors, cases, lexicon, lookups

if TYPE_CHECKING:
    from qamem.daemon.store.memory import Memory

Reason = Literal[
    "ok", "no_query", "no_project_id", "zero_results", "embed_failed", "index_unavailable",
    "indexing", "disabled", "shadow",
]  # fmt: skip

_FIRST_DEPTH = 20
_LAST_DEPTH = 5000
_MOST_GATHERED = 3
_NEAREST = 10
_VECTOR_WAIT_SECONDS = 2


class Request(Value, frozen=True):
    query: str
    mode: Mode = "hybrid"
    limit: int = 5
    types: tuple[LearningType, ...] = ()
    page: str | None = None
    spec: str | None = None
    include_unverified: bool = False
    as_of: str | None = None
    wide: bool = False  # for a reader that chooses among many short lines: weak matches too


class Ranked(Value, frozen=True):
    belief: Belief
    relevance: Relevance
    score: Score
    warning: str | None = None  # what a live page has shown since
    scope: Mapping[str, Any] = {}
    also: tuple[Ranked, ...] = ()  # the next best that is known of the same element


class Answer(Value, frozen=True):
    mode: Mode
    reason: Reason
    ranked: Sequence[Ranked] = ()
    degraded: Sequence[Part] = ()
    embedding_seconds: float = 0.0
    database_seconds: float = 0.0


def recall(memory: Memory, checkout: Path, request: Request) -> Answer:
    if not request.query.strip():
        if not (request.types or request.page or request.spec):
            return Answer(request.mode, "no_query")
        request = msgspec.structs.replace(request, mode="structured")
    if request.mode != "structured":
        memory.indexer.warm_up()
    answer = _attempt(memory, checkout, request)
    if answer.reason == "indexing":
        # What was ingested a moment ago may be the answer, in other words than the question's.
        memory.indexer.settle(_VECTOR_WAIT_SECONDS)
        answer = _attempt(memory, checkout, request)
    return answer


def _attempt(memory: Memory, checkout: Path, request: Request) -> Answer:
    past = request.as_of is not None
    with memory.read(checkout, request.as_of) as reader:
        question = Question.of(request.query, reader.view.templates.named_by)
        only = _filter(reader.view, request)
        retrieval = Retrieval(reader.view, memory.indexer, question, request.mode, past=past)
        search = _Search(reader, retrieval, question, request)
        if request.mode == "structured":
            only = _with_named_pages(reader.view, question, only)
            ranked = search.run(only, listing=_names_a_place(only) or not question.terms)
        else:
            ranked = search.run(only, listing=False)
        if not ranked and retrieval.degraded and _names_a_place(only):
            ranked, retrieval.mode = search.run(only, listing=True), "structured"
        lagging = not (ranked or past) and memory.indexer.pending(reader.view) > 0
        if request.wide and not (ranked or lagging):
            ranked = search.nearest(only)
    return Answer(
        retrieval.mode,
        "ok" if ranked else _why_empty(retrieval, request.mode, lagging=lagging),
        ranked,
        retrieval.degraded,
        retrieval.embedding_seconds,
        retrieval.database_seconds,
    )


class _Search:
    def __init__(
        self, reader: Reader, retrieval: Retrieval, question: Question, request: Request
    ) -> None:
        self._reader = reader
        self._retrieval = retrieval
        self._question = question
        self._request = request
        self._newest = lexicon.newest_evidence(reader.view)

    def run(self, only: Filter, *, listing: bool) -> list[Ranked]:
        """Look deeper for as long as learnings that cannot be served crowd out those that can."""
        find = self._retrieval.listing if listing else self._retrieval.matches
        depth = max(_FIRST_DEPTH, self._request.limit)
        while True:
            matches = find(only, depth)
            clear = {match.id for match in matches if scoring.answers(match)}
            ranked, enough = self._rank(matches if clear else [], gathers=not listing)
            if enough or len(clear) < depth or depth >= _LAST_DEPTH:
                # One clear match shows that memory knows the subject. Its rivals need not be clear.
                found = {each.relevance.match.id for one in ranked for each in (one, *one.also)}
                return ranked if found & clear else []
            depth *= 4

    def nearest(self, only: Filter) -> list[Ranked]:
        """When nothing is a clear answer."""
        return self._rank(self._retrieval.matches(only, _FIRST_DEPTH), gathers=True)[0][:_NEAREST]

    def _rank(self, matches: list[Match], gathers: bool) -> tuple[list[Ranked], bool]:
        """The best, and whether any deeper match could be of use."""
        limit = self._request.limit
        waiting = scoring.relevances(self._question, matches)
        waiting.sort(key=lambda each: (-scoring.ceiling(each), each.match.id))
        offered: list[Ranked] = []
        ranked: list[Ranked] = []
        # Most cannot score enough to make the cut, and so need not be judged at all.
        while batch := [each for each in waiting[:limit] if self._could_enter(each, ranked)]:
            del waiting[:limit]
            offered = sorted([*offered, *self._offered(batch)], key=lambda each: -each.score.total)
            rivals = [each for each in offered if self._is_rival(each.relevance, offered)]
            ranked = (_gathered(rivals) if gathers else rivals)[:limit]
        return list(map(self._described, ranked)), bool(waiting) or len(ranked) == limit

    def _could_enter(self, relevance: Relevance, ranked: list[Ranked]) -> bool:
        is_full = len(ranked) >= self._request.limit
        has_room = not is_full or scoring.ceiling(relevance) >= ranked[-1].score.total
        return has_room and self._is_rival(relevance, ranked)

    def _is_rival(self, relevance: Relevance, ranked: list[Ranked]) -> bool:
        best = ranked[0].score.total if ranked and not self._request.wide else 0
        return relevance.match.listed or scoring.is_rival(relevance.value, best)

    def _offered(self, relevances: list[Relevance]) -> Iterator[Ranked]:
        """The mirror may offer a learning that has just gone."""
        view = self._reader.view
        learnings = view.learnings(each.match.id for each in relevances)
        beliefs = dict(zip(learnings, self._reader.judge_all(learnings.values()), strict=True))
        for relevance in relevances:
            belief = beliefs.get(relevance.match.id)
            if belief and (policy.is_recalled(belief) or self._is_wanted_note(belief)):
                score = scoring.score(relevance.value, belief, self._newest)
                yield Ranked(belief, relevance, score)

    def _described(self, ranked: Ranked) -> Ranked:
        view, learning = self._reader.view, ranked.belief.learning
        warning, scope = warning_for(view, learning), scope_of(view, learning)
        return msgspec.structs.replace(
            ranked, warning=warning, scope=scope, also=tuple(map(self._described, ranked.also))
        )

    def _is_wanted_note(self, belief: Belief) -> bool:
        return self._request.include_unverified and isinstance(belief.learning.fact, NoteFact)


def _gathered(ranked: list[Ranked]) -> list[Ranked]:
    groups = gathering.gathered([each.belief.learning.fact for each in ranked])
    return [
        msgspec.structs.replace(ranked[best], also=tuple(ranked[n] for n in rest[:_MOST_GATHERED]))
        for best, *rest in groups
    ]


def _filter(view: View, request: Request) -> Filter:
    pages = lookups.matching_pages(view, request.page)
    specs = cases.matching_specs(view, request.spec)
    ids = None if specs is None else (*cases.facts_of_specs(view, specs), *_notes(view, specs))
    return _on_pages(view, Filter(types=request.types or None, ids=ids), pages)


def _on_pages(view: View, only: Filter, pages: Sequence[str] | None) -> Filter:
    """A region that several pages share is kept under one of them, and is found from each."""
    # A note is kept under the page that its author named.
    pages = pages and list(dict.fromkeys([*pages, *view.templates.stored_names(pages)]))
    if pages is None or not (shared := lookups.shared_on(view, pages)):
        return msgspec.structs.replace(only, pages=None if pages is None else tuple(pages))
    ids = {*shared, *lookups.facts_on(view, pages)}
    among = ids if only.ids is None else ids.intersection(only.ids)
    return msgspec.structs.replace(only, ids=tuple(sorted(among)))


def _notes(view: View, specs: list[str]) -> list[str]:
    """No run bears on a note: it belongs to the spec that its author named."""
    facts = (learning.fact for learning in lookups.best_facts(view, "insight"))
    return [fact.id for fact in facts if isinstance(fact, NoteFact) and fact.spec in specs]


def _with_named_pages(view: View, question: Question, only: Filter) -> Filter:
    named = anchors_in(question.text, anchors.own_origins(view))
    pages = [view.templates.named_by(anchor.value) for anchor in named if anchor.kind == "page"]
    return _on_pages(view, only, pages) if pages and only.pages is None else only


def _names_a_place(only: Filter) -> bool:
    return only.pages is not None or only.ids is not None


def _why_empty(retrieval: Retrieval, asked: Mode, *, lagging: bool) -> Reason:
    """`zero_results` says that memory does not know. The others say that it could not look."""
    if asked in ("vector", "hybrid") and retrieval.degraded:
        return "embed_failed" if "model" in retrieval.degraded else "index_unavailable"
    return "indexing" if lagging and retrieval.mode in ("vector", "hybrid") else "zero_results"
