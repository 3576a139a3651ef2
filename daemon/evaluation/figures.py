"""Ask labelled questions in every mode, and count.

This calls recall beneath its tool, so nothing is logged and no switch applies. Grounding and stale
exposure are checked against the stored runs and the labels, not taken on recall's word.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple, get_args

from qamem.daemon.evaluation.labels import Label, Labelled
from qamem.daemon.recall.recall import Answer, Request, recall
from qamem.daemon.recall.retrieval import Mode
from qamem.daemon.registry import Result
from qamem.daemon.store.indexer import Part
from qamem.domain.learning.learnings import Belief
from qamem.rollups import View

if TYPE_CHECKING:
    from qamem.daemon.store.memory import Memory

CUT = 5
_INDEX_WAIT_SECONDS = 600


class Figures(Result):
    """A share is None where there was nothing to count."""

    recall_at5: float | None
    mrr: float | None
    grounding: float | None
    stale_exposure: int
    empty_when_unanswerable: float | None


class ModeFigures(Figures):
    served_by: Mode  # another than the one asked for, if a part was missing


class KindFigures(Figures):
    questions: int


class Miss(Result):
    question: str
    rank: int | None
    first: str | None  # the text of what came first


class Evaluation(Result):
    commit: str | None
    learnings: int
    questions: int
    unanswerable: int
    modes: dict[Mode, ModeFigures]
    kinds: dict[str, KindFigures]  # of hybrid search, as are the misses
    misses: list[Miss]
    unmatched: list[str]  # questions whose answers name no learning that recall could serve
    degraded: list[Part]


class _Outcome(NamedTuple):
    asked: Labelled
    answer: Answer
    rank: int | None
    grounded: list[bool]
    exposed: int


def evaluate(
    memory: Memory, checkout: Path, questions: Sequence[Labelled], as_of: str | None = None
) -> Evaluation:
    memory.indexer.wait(_INDEX_WAIT_SECONDS)
    as_of = as_of and memory.store.resolve(as_of)
    outcomes: dict[Mode, list[_Outcome]] = {}
    with memory.read(checkout, as_of) as reader:
        view = reader.view
        questions = [asked.on(view.templates) for asked in questions]
        # What is broken or stale for one question is so for all of them.
        avoid = {label for asked in questions for label in asked.avoid}
        known = [each for each in view.all_learnings() if each.recallable]
        for mode in get_args(Mode):
            outcomes[mode] = []
            for asked in questions:
                request = Request(
                    asked.question, mode, CUT, page=asked.page, spec=asked.spec, as_of=as_of
                )
                answer = recall(memory, checkout, request)
                outcomes[mode].append(_outcome(view, asked, answer, avoid))
        commit = view.commit
    hybrid = outcomes["hybrid"]
    kinds = {
        kind: [each for each in hybrid if each.asked.kind == kind]
        for kind in sorted({asked.kind for asked in questions} - {""})
    }
    return Evaluation(
        commit=commit,
        learnings=len(known),
        questions=len(questions),
        unanswerable=sum(not asked.answers for asked in questions),
        modes={
            mode: ModeFigures(*_figures(found), served_by=_served_by(mode, found))
            for mode, found in outcomes.items()
        },
        kinds={kind: KindFigures(*_figures(found), len(found)) for kind, found in kinds.items()},
        misses=[_miss(each) for each in hybrid if _is_miss(each)],
        unmatched=[
            each.asked.question
            for each in hybrid
            if each.asked.answers
            and not each.rank
            and not any(label.names(one) for label in each.asked.answers for one in known)
        ],
        degraded=sorted({part for each in hybrid for part in each.answer.degraded}),
    )


def _outcome(view: View, asked: Labelled, answer: Answer, avoid: set[Label]) -> _Outcome:
    answers = [[each.belief for each in (one, *one.also)] for one in answer.ranked]
    served = [belief for beliefs in answers for belief in beliefs]
    right = (
        any(label.names(each.learning) for label in asked.answers for each in beliefs)
        for beliefs in answers
    )
    return _Outcome(
        asked,
        answer,
        rank=next((rank for rank, is_right in enumerate(right, 1) if is_right), None),
        grounded=[bool(each.evidence) and all(map(view.run, each.evidence)) for each in served],
        exposed=sum(_is_exposed(each, avoid) for each in served),
    )


def _is_exposed(belief: Belief, avoid: set[Label]) -> bool:
    """Served with no warning, though labelled broken or stale. A failure recommends nothing."""
    warned = belief.stale or belief.learning.fact.type == "failure_pattern"
    return not warned and any(label.names(belief.learning) for label in avoid)


def _figures(
    outcomes: list[_Outcome],
) -> tuple[float | None, float | None, float | None, int, float | None]:
    ranks = [each.rank for each in outcomes if each.asked.answers]
    return (
        _mean([rank is not None for rank in ranks]),
        _mean([1 / rank if rank else 0 for rank in ranks]),
        _mean([grounded for each in outcomes for grounded in each.grounded]),
        sum(each.exposed for each in outcomes),
        _mean([not each.answer.ranked for each in outcomes if not each.asked.answers]),
    )


def _mean(values: Sequence[float]) -> float | None:
    return round(fmean(values), 4) if values else None


def _served_by(mode: Mode, outcomes: list[_Outcome]) -> Mode:
    return next((each.answer.mode for each in outcomes if each.answer.mode != mode), mode)


def _is_miss(outcome: _Outcome) -> bool:
    return outcome.rank != 1 if outcome.asked.answers else bool(outcome.answer.ranked)


def _miss(outcome: _Outcome) -> Miss:
    first = next((each.belief.learning.fact.text for each in outcome.answer.ranked), None)
    return Miss(outcome.asked.question, outcome.rank, first)
