"""The one score by which recall orders learnings.

    score = relevance * support * recency * contradictions * staleness * outcome

Relevance says how well a learning answers the question, from 0 to 1. Every other term is a factor
of at most 1. Support and recency together span less than a tenth, so evidence orders answers that
are about equally good, and never lifts a poor one over a good one. Raise VERSION with any change.
"""

from collections.abc import Iterable, Sequence

from qamem.domain.base import Value
from qamem.domain.learning.facts import FactType
from qamem.domain.learning.learnings import Belief, Freshness
from qamem.domain.search.questions import Question
from qamem.domain.times import DAY_MS

VERSION = 5
FUSION_K = 60

# Relevance. The cosines are those of unrelated texts, and of a question and its own answer.
_UNRELATED, _ALIKE = 0.1, 0.95
_MEANING, _WORDS, _FUSION = 0.67, 0.28, 0.05
_PER_TERM, _NAMED = 0.002, 0.75
# An answer needs this much of the question's words or of its locators, or this cosine.
_ENOUGH_WORDS, _ENOUGH_NAMED, _ENOUGH_COSINE = 0.35, 0.5, 0.35
_SHARE_OF_BEST = 0.5

# Evidence.
_SUPPORT_SPAN, _RECENCY_SPAN = 0.06, 0.04
_HALF_LIFE_MS = 30 * DAY_MS
_PER_STANDING_FAILURE, _PAST_FAILURES_SPAN = 0.75, 0.15
_STALENESS: dict[Freshness, float] = {
    "current": 1.0, "unknown": 0.95, "edited": 0.92, "removed": 0.8,
}  # fmt: skip
_OUTCOME: dict[FactType, float] = {"healing_outcome": 1.0, "failure_pattern": 0.93, "insight": 0.85}
_PASSED, _UNVERIFIED = 0.97, 0.55


class Match(Value, frozen=True):
    """How one document meets a question. None: that search did not run, or had no vector yet."""

    id: str
    type: FactType
    coverage: float | None = None
    length: int = 0  # in terms
    cosine: float | None = None
    named: float = (
        0  # the share of the question's locators that it holds, case and punctuation aside
    )
    listed: bool = False  # it is on the page, or in the spec, that a structured recall names


class Relevance(Value, frozen=True):
    match: Match
    lexical_rank: int | None
    vector_rank: int | None
    fusion: float
    kind: float  # how well its type suits the question
    value: float


class Score(Value, frozen=True):
    relevance: float
    support: float
    recency: float
    contradictions: float
    staleness: float
    outcome: float

    @property
    def total(self) -> float:
        evidence = self.support * self.recency * self.contradictions
        return self.relevance * evidence * self.staleness * self.outcome


def ranks(measures: Iterable[tuple[str, float | None]]) -> dict[str, int]:
    """From 1, highest measure first. Equals share a rank, so no id is favoured."""
    measured = sorted(((value, id_) for id_, value in measures if value), reverse=True)
    first: dict[float, int] = {}
    return {id_: first.setdefault(value, rank) for rank, (value, id_) in enumerate(measured, 1)}


def fused(*positions: int | None) -> float:
    """Reciprocal rank fusion."""
    return sum(1 / (FUSION_K + rank) for rank in positions if rank)


def answers(match: Match) -> bool:
    """Whether a match is more than noise. Some document is always nearest, to any question."""
    words = match.coverage or 0
    if match.listed or match.named > _ENOUGH_NAMED or words >= _ENOUGH_WORDS:
        return True
    return (match.cosine or 0) >= _ENOUGH_COSINE


def relevances(question: Question, matches: Sequence[Match]) -> list[Relevance]:
    """Fuse the two rankings, and keep the measures too: ranks alone make weak matches look good."""
    lexical = ranks((match.id, _words(match)) for match in matches)
    vector = ranks((match.id, match.cosine) for match in matches)
    found = []
    for match in matches:
        positions = lexical.get(match.id), vector.get(match.id)
        fusion, suits = fused(*positions), question.suits(match.type)
        found.append(Relevance(match, *positions, fusion, suits, _value(match, fusion) * suits))
    return found


def is_rival(relevance: float, best: float) -> bool:
    """Whether an answer is worth a reader's time beside the best one."""
    return relevance >= _SHARE_OF_BEST * best


def ceiling(relevance: Relevance) -> float:
    """What it would score with the best of evidence."""
    return relevance.value * _OUTCOME.get(relevance.match.type, _PASSED)


def score(relevance: float, belief: Belief, newest: int) -> Score:
    """`newest` is the time of memory's latest run: a score does not drift while nothing happens."""
    tally = belief.learning.tally
    age = max(0, newest - (tally.last_at or tally.last_seen))
    failing = belief.contradictions / max(1, belief.contradictions + tally.support)
    outcome = _OUTCOME.get(belief.learning.fact.type, _PASSED)
    return Score(
        relevance=relevance,
        support=1 - _SUPPORT_SPAN / (1 + tally.support) ** 0.5,
        recency=1 - _RECENCY_SPAN * (1 - 0.5 ** (age / _HALF_LIFE_MS)),
        contradictions=_PER_STANDING_FAILURE**belief.streak * (1 - _PAST_FAILURES_SPAN * failing),
        staleness=_STALENESS[_freshness(belief)],
        outcome=outcome if belief.grounded else _UNVERIFIED,
    )


def _freshness(belief: Belief) -> Freshness:
    """That a failure's locator has been removed says only that someone acted on it."""
    dealt_with = belief.freshness == "removed" and belief.learning.fact.type == "failure_pattern"
    return "edited" if dealt_with else belief.freshness


def _words(match: Match) -> float | None:
    """A long text holds more of any question by chance."""
    return match.coverage and match.coverage / (1 + _PER_TERM * match.length)


def _value(match: Match, fusion: float) -> float:
    """The weighted mean of the measures that it has."""
    words = _words(match)
    share = fusion * (FUSION_K + 1)
    if match.cosine is None:
        value = (_WORDS * _lifted(words or 0, match) + _FUSION * share) / (_WORDS + _FUSION)
        return (1 + value) / 2 if match.listed else value
    meaning = min(1.0, max(0.0, (match.cosine - _UNRELATED) / (_ALIKE - _UNRELATED)))
    if words is None:
        return (_MEANING * meaning + _FUSION * share) / (_MEANING + _FUSION)
    # One shared word is often chance, and the cosine has counted it already. Most of them is not.
    return _MEANING * _lifted(meaning, match) + _WORDS * words**2 + _FUSION * share / 2


def _lifted(measure: float, match: Match) -> float:
    """A note that names `#tax` is about `#tax`, however little else it shares with a question."""
    return measure + (1 - measure) * _NAMED * match.named
