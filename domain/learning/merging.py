"""Which learnings are one, and which of them stands for the rest.

`groups` proposes merges, and `families` says what the stored merges add up to. Neither depends on
the order of its input, so two clones that hold the same decisions agree.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from qamem.domain.base import Value
from qamem.domain.learning import claims
from qamem.domain.learning.learnings import Belief
from qamem.domain.learning.policy import doubt
from qamem.domain.records import Decision

Cosine = Callable[[str, str], float]

_SAME_MEANING = 0.85
# Two texts that differ in one word are always close, so that word is compared by itself too.
_SYNONYMS = 0.55
_MOST_ADDED_WORDS = 2


class Source(Value, frozen=True):
    belief: Belief
    cosine: float | None  # None: its normalised text is the survivor's


class Group(Value, frozen=True):
    survivor: Belief
    sources: tuple[Source, ...]


def groups(beliefs: Iterable[Belief], cosine: Cosine | None) -> list[Group]:
    """Near-duplicates. With no `cosine`, those whose normalised texts are equal.

    Each source is like its survivor itself, not merely like another source. No survivor is like
    another, so there is nothing left to merge afterwards.
    """
    by_claim: defaultdict[Hashable, list[Belief]] = defaultdict(list)
    for belief in sorted(beliefs, key=_merit):
        if belief.learning.recallable and not belief.broken:
            by_claim[claims.claim(belief.learning.fact)].append(belief)
    return [group for rivals in by_claim.values() for group in _gather(rivals, cosine)]


def families(
    merges: Iterable[Decision], current_id: Callable[[str], str] = str
) -> list[tuple[str, ...]]:
    """The sets of ids that decisions join, each in the order in which its members may stand for it.

    Decisions that overlap make one set. The latest one's survivor comes first, and the others are
    there for when a revert has taken away its evidence.
    """
    family_of: dict[str, tuple[str, ...]] = {}
    for merge in sorted(merges, key=lambda each: (each.at, each.key)):
        named = [current_id(each) for each in (merge.survivor, *merge.targets) if each]
        earlier = (member for each in named for member in family_of.get(each, ()))
        family = tuple(dict.fromkeys([*named, *earlier]))
        family_of.update(dict.fromkeys(family, family))
    return sorted(set(family_of.values()))


def _merit(belief: Belief) -> tuple[object, ...]:
    """The best survivor first. Of two wordings, the longer one says more."""
    learning = belief.learning
    doubts = _is_contradicted(belief), doubt(belief)
    return *doubts, -learning.tally.support, -len(claims.words(learning.fact.text)), learning.id


def _is_contradicted(belief: Belief) -> bool:
    return bool(belief.streak or belief.contradictions)


def _gather(rivals: list[Belief], cosine: Cosine | None) -> list[Group]:
    gathered: list[tuple[Belief, list[Source]]] = []
    for belief in rivals:
        for survivor, sources in gathered:
            if source := _as_source(belief, survivor, cosine):
                sources.append(source)
                break
        else:
            if not _is_contradicted(belief):
                gathered.append((belief, []))
    return [Group(survivor, tuple(sources)) for survivor, sources in gathered if sources]


def _as_source(belief: Belief, survivor: Belief, cosine: Cosine | None) -> Source | None:
    texts = claims.prose(belief.learning.fact), claims.prose(survivor.learning.fact)
    if claims.words(texts[0]) == claims.words(texts[1]):
        return Source(belief, None)
    if cosine is None or (similarity := cosine(*texts)) < _SAME_MEANING:
        return None
    one, other = map(claims.substance, texts)
    # To a model, "buyer" and "seller" are closer than most synonyms: no named thing may differ.
    if (one.keys() ^ other.keys()) & (claims.things(texts[0]) | claims.things(texts[1])):
        return None
    ours = [word for stem, word in one.items() if stem not in other]
    theirs = [word for stem, word in other.items() if stem not in one]
    if ours and theirs:
        same = cosine(" ".join(ours), " ".join(theirs)) >= _SYNONYMS
    else:
        same = len(ours + theirs) <= _MOST_ADDED_WORDS
    return Source(belief, similarity) if same else None
