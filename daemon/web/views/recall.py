"""A recall taken apart: each item's score terms, and the very text that an agent is sent.

It goes round the tool, which would log the question as one of the agents' attempts.
"""

import msgspec

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.rows import RunRef, Scoped, Subject
from qamem.daemon.recall.recall import Ranked, Reason
from qamem.daemon.recall.retrieval import Mode
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.server import brief, dispatch
from qamem.daemon.server.capping import capped
from qamem.daemon.store.indexer import Part
from qamem.daemon.store.reader import Reader
from qamem.daemon.tools.recall import RecallArguments, answered
from qamem.daemon.web.views.listing import Listed
from qamem.daemon.web.views.locators import Status, status_of
from qamem.domain.learning import policy
from qamem.domain.search.scoring import Score


class Query(Arguments):
    q: str = ""
    mode: Mode = "hybrid"
    brief: bool = False  # as `qamem mcp --brief` replies


class Hit(Scoped):
    subject: Subject
    status: Status
    score: float
    terms: Score
    coverage: float | None
    cosine: float | None
    warning: str | None
    evidence: Listed[RunRef]  # the latest
    also: list["Hit"]  # what else is known of the same element


class RecallView(Result):
    about_the_suite: list[str]  # helpers, and flaky or slow tests, which come first
    hits: list[Hit]  # even if a switch keeps them from agents
    mode: Mode
    reason: Reason
    degraded: list[Part]
    context: str
    reply: str


def show(call: Call, query: Query) -> RecallView:
    asked = RecallArguments(query=query.q, mode=query.mode, brief=query.brief)
    asked.limit = brief.RECALLED if query.brief else asked.limit
    answer, reply = answered(call, asked)
    with call.memory.read(call.checkout) as reader:
        hits = [_hit(reader, each) for each in answer.ranked]
    sent = dispatch.for_agent(call, msgspec.to_builtins(reply))
    learnings = {hit.subject.id for hit in hits}
    return RecallView(
        about_the_suite=[item.text for item in reply.items if item.id not in learnings],
        hits=hits,
        mode=answer.mode,
        reason=reply.reason,
        degraded=reply.degraded,
        context="" if query.brief else sent["context"],
        reply=brief.in_lines("memory_recall", sent) if query.brief else capped(sent),
    )


def _hit(reader: Reader, ranked: Ranked) -> Hit:
    belief, match = ranked.belief, ranked.relevance.match
    runs = [rows.run_ref(run) for run in map(reader.view.run, belief.evidence) if run]
    tally = belief.learning.tally
    return Hit(
        subject=rows.subject(belief.learning.fact),
        status=status_of(policy.state_of(belief), ranked.scope["flaky"]),
        score=ranked.score.total,
        terms=ranked.score,
        coverage=match.coverage,
        cosine=match.cosine,
        warning=ranked.warning,
        evidence=Listed(runs, max(tally.support or tally.observed, len(runs))),
        also=[_hit(reader, each) for each in ranked.also],
        **ranked.scope,
    )
