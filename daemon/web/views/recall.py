"""A recall taken apart: each item's score terms, and the very text that an agent is sent.

It goes round the tool, which would log the question as one of the agents' attempts.
"""

from typing import Annotated

import msgspec

from qamem.daemon.calls import Call
from qamem.daemon.queries import rows
from qamem.daemon.queries.rows import RunRef, Subject
from qamem.daemon.recall.recall import Reason
from qamem.daemon.recall.retrieval import Mode
from qamem.daemon.registry import Arguments, Result
from qamem.daemon.server import dispatch
from qamem.daemon.server.capping import capped
from qamem.daemon.store.indexer import Part
from qamem.daemon.tools.recall import RecallArguments, reply_to, search
from qamem.domain.learning import policy
from qamem.domain.learning.policy import State
from qamem.domain.search.scoring import Score


class Query(Arguments):
    q: Annotated[str, msgspec.Meta(max_length=2000)] = ""
    mode: Mode = "hybrid"


class Hit(Result):
    subject: Subject
    state: State
    score: float
    terms: Score
    coverage: float | None
    cosine: float | None
    evidence: list[RunRef]


class RecallView(Result):
    hits: list[Hit]  # even if a switch keeps them from agents
    mode: Mode
    reason: Reason
    degraded: list[Part]
    context: str
    reply: str


def show(call: Call, query: Query) -> RecallView:
    answer = search(call, RecallArguments(query=query.q, mode=query.mode))
    reply = reply_to(call, answer)
    with call.memory.read(call.checkout) as reader:
        hits = [
            Hit(
                subject=rows.subject(each.belief.learning.fact),
                state=policy.state_of(each.belief),
                score=each.score.total,
                terms=each.score,
                coverage=each.relevance.match.coverage,
                cosine=each.relevance.match.cosine,
                evidence=[
                    rows.run_ref(run) for run in map(reader.view.run, each.belief.evidence) if run
                ],
            )
            for each in answer.ranked
        ]
    sent = dispatch.for_agent(call, msgspec.to_builtins(reply))
    return RecallView(
        hits, answer.mode, reply.reason, reply.degraded, sent["context"], capped(sent)
    )
