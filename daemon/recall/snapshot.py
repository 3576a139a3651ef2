"""Search of an earlier commit, in memory.

The mirror holds only the present. A question about the past must get the answer that it would have
got then, so the terms are counted afresh, and only vectors are borrowed where the text is the same.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from qamem.domain.search.documents import document, terms_of
from qamem.domain.search.questions import Filter, Rarity, Wording
from qamem.domain.search.scoring import Match
from qamem.rollups import View

if TYPE_CHECKING:
    from qamem.pg_index.embedder import Embedder, Vector
    from qamem.pg_index.mirror import Mirror


class Snapshot:
    def __init__(self, view: View) -> None:
        self.of = view.commit, view.line
        learnings = [each for each in view.all_learnings() if each.recallable]
        # Best supported first, which is the order of a listing.
        learnings.sort(key=lambda each: (-each.tally.support, -each.tally.last_seen, each.id))
        self._facts = [(each.id, each.fact) for each in learnings]
        self._texts = {each.id: document(each.fact) for each in learnings}
        self._terms = [terms_of(text) for text in self._texts.values()]
        self._holding = Counter(term for held in self._terms for term in held)
        self._vectors: Vector | None = None

    def rarity(self, asked: Sequence[str]) -> Rarity:
        holding = {term: self._holding[term] for term in asked if term in self._holding}
        return Rarity(len(self._facts), holding)

    def embed(self, mirror: Mirror, embedder: Embedder) -> None:
        import numpy as np

        from qamem.pg_index.search import vectors

        if self._vectors is None and self._facts:
            kept = vectors(mirror, self._texts)
            rows = [
                kept[id_] if id_ in kept else embedder.embed_document(text)
                for id_, text in self._texts.items()
            ]
            # Rounded as the mirror rounds them.
            self._vectors = np.array(rows, dtype=np.float16).astype(np.float32)

    def search(
        self, wording: Wording | None, vector: Vector | None, only: Filter, depth: int
    ) -> list[Match]:
        matches = self._measure(wording, vector, only)
        worded = [match for match in matches if match.coverage]
        worded.sort(key=lambda match: (-(match.coverage or 0), match.length, match.id))
        near = [match for match in matches if match.cosine is not None]
        near.sort(key=lambda match: (-(match.cosine or 0), match.id))
        return list(dict.fromkeys(worded[:depth] + near[:depth]))

    def best_supported(self, wording: Wording, only: Filter, depth: int) -> list[Match]:
        return self._measure(wording, None, only)[:depth]

    def _measure(self, wording: Wording | None, vector: Vector | None, only: Filter) -> list[Match]:
        cosines = None if vector is None or self._vectors is None else self._vectors @ vector
        types, pages, ids = (
            None if among is None else set(among) for among in (only.types, only.pages, only.ids)
        )
        return [
            Match(
                id_,
                fact.type,
                coverage=wording.coverage(held) if wording else None,
                length=len(held),
                cosine=None if cosines is None else float(cosines[row]),
                named=wording.named(held) if wording else 0,
            )
            for row, ((id_, fact), held) in enumerate(zip(self._facts, self._terms, strict=True))
            if (types is None or fact.type in types)
            and (pages is None or fact.page in pages)
            and (ids is None or id_ in ids)
        ]
