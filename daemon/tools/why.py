"""`memory_why`: the runs, the edits and the terms of the score behind one learning."""

from typing import Annotated

import msgspec

from qamem.daemon.calls import Call
from qamem.daemon.queries.rows import MarkedRun, Scoped, marked_run, refuse_if_not_stored, scope_of
from qamem.daemon.recall.recall import Ranked, Request, recall
from qamem.daemon.registry import Arguments, Result, described, tool
from qamem.daemon.store.reader import Reader
from qamem.domain.errors import UsageError
from qamem.domain.learning import policy
from qamem.domain.learning.learnings import Belief, Freshness, Mark
from qamem.domain.learning.policy import State
from qamem.domain.search import scoring
from qamem.domain.times import iso
from qamem.domain.trust.sanitise import clean
from qamem.rollups import View, lexicon, lookups, scripts

_MOST_ROWS = 20
_MOST_RIVALS = 200
_TEXT_LIMIT = 2000


class WhyArguments(Arguments):
    id: Annotated[str, described("A learning's id, as recall gave it.")]
    query: Annotated[str | None, described("A question, to see how well it answers that.")] = None


class EditRow(Result):
    path: str
    at: str
    before: str | None
    after: str | None


class RelevanceTerms(Result):
    coverage: float | None
    cosine: float | None
    named: float
    lexical_rank: int | None
    vector_rank: int | None
    fusion: float
    kind: float


class ScoreTerms(Result):
    """`total` is the product of the six terms. With no question, relevance counts as 1."""

    version: int
    total: float
    relevance: float
    support: float
    recency: float
    contradictions: float
    staleness: float
    outcome: float
    match: RelevanceTerms | None


class Why(Scoped):
    id: str
    type: str
    text: str
    page_url: str | None
    locator: str | None
    state: State
    merged_into: str | None
    sources: tuple[str, ...]  # the learnings merged into it
    stale: bool
    freshness: Freshness
    support_count: int
    contradiction_count: int
    evidence: tuple[str, ...]
    runs: list[MarkedRun]
    changed_scripts: list[str]
    edits: list[EditRow]
    score: ScoreTerms


@tool
def memory_why(call: Call, arguments: WhyArguments) -> Why:
    """Show what a learning rests on: the runs for and against it, the edits to its scripts, and
    each term of its score. It also explains learnings that recall no longer serves."""
    memory, fact_id = call.memory, arguments.id.strip()
    refuse_if_not_stored(fact_id)
    found = None
    if arguments.query:
        request = Request(arguments.query, limit=_MOST_RIVALS, include_unverified=True)
        answers = recall(memory, call.checkout, request).ranked
        ranked = [each for answer in answers for each in (answer, *answer.also)]
        found = next((each for each in ranked if each.belief.learning.id == fact_id), None)
    with memory.read(call.checkout) as reader:
        reader = reader.knowing(fact_id)
        learning = reader.view.learning(fact_id)
        if learning is None:
            raise UsageError(f"There is no learning {fact_id[:40]!r}. Take an id from a recall.")
        belief = reader.judge(learning)
        relevance = found.score.relevance if found else 0.0 if arguments.query else 1.0
        score = scoring.score(relevance, belief, lexicon.newest_evidence(reader.view))

        paths = {path for cited in reader.view.files_behind(learning) for path in cited}
        edits = scripts.edits_of(reader.view, reader.checkout.name, paths, _MOST_ROWS)
        return Why(
            id=learning.id,
            type=learning.fact.type,
            text=clean(learning.fact.text, _TEXT_LIMIT),
            page_url=learning.fact.page,
            locator=learning.fact.locator,
            state=policy.state_of(belief),
            merged_into=learning.tally.merged_into,
            sources=learning.tally.sources,
            stale=belief.stale,
            freshness=belief.freshness,
            support_count=learning.tally.support or len(belief.evidence),
            contradiction_count=belief.contradictions,
            evidence=belief.evidence,
            runs=_runs(reader.view, belief),
            changed_scripts=_changed(reader, belief),
            edits=[EditRow(edit.path, iso(edit.at), edit.before, edit.after) for edit in edits],
            score=_terms(score, found),
            **scope_of(reader.view, learning),
        )


def _runs(view: View, belief: Belief) -> list[MarkedRun]:
    """Its own runs, and the failures of the locator that it rests on. Newest first."""
    marks: dict[str, Mark] = dict.fromkeys(belief.evidence, "support")
    if underlying := belief.learning.fact.rests_on:
        rows = lookups.latest_marks(view, underlying, _MOST_ROWS)
        marks |= {row.run: row.mark for row in rows if row.mark in ("failed", "missed")}
    for fact in (*belief.learning.tally.sources, belief.learning.id):
        marks |= {row.run: row.mark for row in lookups.latest_marks(view, fact, _MOST_ROWS)}
    runs = [marked_run(run, mark) for run_id, mark in marks.items() if (run := view.run(run_id))]
    return sorted(runs, key=lambda row: (row.started_at, row.id), reverse=True)


def _changed(reader: Reader, belief: Belief) -> list[str]:
    """What differs from its latest supporting run, even if the watcher has yet to see the edit."""
    latest = next(reader.view.scripts_behind(belief.learning), {}) if belief.stale else {}
    return sorted(path for path, then in latest.items() if then and reader.hash_of(path) != then)


def _terms(score: scoring.Score, found: Ranked | None) -> ScoreTerms:
    match = None
    if found:
        met = found.relevance
        match = RelevanceTerms(
            met.match.coverage, met.match.cosine, met.match.named, met.lexical_rank,
            met.vector_rank, met.fusion, met.kind,
        )  # fmt: skip
    return ScoreTerms(scoring.VERSION, score.total, **msgspec.structs.asdict(score), match=match)
