"""Candidates for one question, from whichever searches can be had at that moment.

Postgres serves when it is up. The rollups' own full-text index covers for it when it is down, and
for the moment that it lags a commit, so an ingest is always visible to the next call.
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Literal
from weakref import WeakKeyDictionary

from msgspec.structs import replace

from qamem.daemon.recall.snapshot import Snapshot
from qamem.daemon.store.indexer import Indexer, Part
from qamem.domain.errors import UnavailableError
from qamem.domain.search.questions import Filter, Question, Wording
from qamem.domain.search.scoring import Match
from qamem.rollups import View, lexicon

if TYPE_CHECKING:
    from qamem.pg_index.embedder import Vector
    from qamem.pg_index.mirror import Mirror

Mode = Literal["structured", "lexical", "vector", "hybrid"]

# Questions about the past come in series, as in an evaluation, so the last snapshot is kept.
_snapshots: WeakKeyDictionary[Indexer, Snapshot] = WeakKeyDictionary()


class Retrieval:
    """`mode` is the one that serves, which is less than the one asked for if a part is down."""

    def __init__(
        self, view: View, indexer: Indexer, question: Question, mode: Mode, *, past: bool
    ) -> None:
        self.mode = mode
        self.degraded: list[Part] = []
        self.embedding_seconds = self.database_seconds = 0.0
        self._view = view
        self._indexer = indexer
        self._question = question
        self._snapshot = _snapshot(view, indexer) if past else None
        self._mirror = indexer.mirror if mode != "structured" else None
        self._vector: Vector | None = None
        if mode != "structured" and indexer.enabled and not self._mirror:
            self.degraded.append("postgres")
        if mode in ("vector", "hybrid"):
            self._embed()

    def matches(self, only: Filter, depth: int) -> list[Match]:
        """The best `depth` by terms and the best `depth` by cosine, as the mode has it."""
        with self._querying():
            if mirror := self._mirror:
                try:
                    return self._with_postgres(mirror, only, depth)
                except UnavailableError as error:
                    self._indexer.lost(mirror, error)
                    self.degraded.append("postgres")
                    self._mirror, self.mode = None, "lexical"
            return self._by_terms(only, depth)

    def listing(self, only: Filter, depth: int) -> list[Match]:
        """What a filter lets through: the closest in wording, and the best supported."""
        with self._querying():
            if self._snapshot:
                best = self._snapshot.best_supported(self._wording, only, depth)
            else:
                best = lexicon.best_supported(self._view, self._wording, only, depth)
            found = dict.fromkeys([*self._by_terms(only, depth), *best])
        return [replace(match, listed=True) for match in found]

    def _embed(self) -> None:
        embedder = self._indexer.embedder
        if self._indexer.enabled and not embedder:
            self.degraded.append("model")
        if not (embedder and self._mirror):
            self.mode = "lexical"
            return
        started = time.perf_counter()
        self._vector = embedder.embed_question(self._question.stressed(self._wording.rarity))
        self.embedding_seconds = time.perf_counter() - started

    def _with_postgres(self, mirror: Mirror, only: Filter, depth: int) -> list[Match]:
        from qamem.pg_index import search

        worded = self.mode != "vector"
        if self._snapshot:
            if self._vector is not None and self._indexer.embedder:
                self._snapshot.embed(mirror, self._indexer.embedder)
            wording = self._wording if worded else None
            return self._snapshot.search(wording, self._vector, only, depth)
        if not worded:
            return search.search(mirror, None, self._vector, only, depth)
        found = {m.id: m for m in search.search(mirror, self._wording, self._vector, only, depth)}
        for match in self._by_terms(only, depth) if self._lagging else ():
            found[match.id] = replace(match, cosine=found.get(match.id, match).cosine)
        return list(found.values())

    def _by_terms(self, only: Filter, depth: int) -> list[Match]:
        if self._snapshot:
            return self._snapshot.search(self._wording, None, only, depth)
        return lexicon.search(self._view, self._wording, only, depth)

    @cached_property
    def _wording(self) -> Wording:
        asked = self._question.counted
        if self._snapshot:
            return self._question.wording(self._snapshot.rarity(asked))
        if self._mirror and not self._lagging:
            return self._question.wording(self._mirror.rarity(asked))
        return self._question.wording(lexicon.rarity(self._view, asked))

    @cached_property
    def _lagging(self) -> bool:
        return self._indexer.behind(self._view) > 0

    @contextmanager
    def _querying(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.database_seconds += time.perf_counter() - started


def _snapshot(view: View, indexer: Indexer) -> Snapshot:
    snapshot = _snapshots.get(indexer)
    if not snapshot or snapshot.of != (view.commit, view.line):
        snapshot = _snapshots[indexer] = Snapshot(view)
    return snapshot
