"""`get_memory_graph`: how cases, scripts, runs, learnings and sessions bear on each other."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, described, tool
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy
from qamem.domain.learning.learnings import Learning
from qamem.domain.learning.policy import State
from qamem.domain.learning.sessions import WeighedSession
from qamem.domain.records import Session
from qamem.domain.runs import Run
from qamem.rollups import View, lookups
from qamem.rollups.sessions import SessionRow, all_sessions, weighed_session

NodeType = Literal["case", "script", "run", "learning", "session"]
EdgeType = Literal["automates", "produces", "supports", "contradicts", "verifies", "reuses"]
_LABEL_LIMIT = 100


class GraphArguments(Arguments):
    limit: Annotated[int, Meta(ge=1, le=1000), described("Runs, and sessions, on a page.")] = 20
    offset: Annotated[int, Meta(ge=0, le=2**31), described("The last page's next_offset.")] = 0


class GraphNode(Struct, omit_defaults=True):
    id: str
    type: NodeType
    label: str
    state: State | None = None  # a learning's


class GraphEdge(Struct, frozen=True):
    source: str = field(name="from")
    target: str = field(name="to")
    type: EdgeType


class GraphSummary(Struct):
    memory_reuse_rate: float
    sessions: int
    consulting_sessions: int
    reusing_sessions: int
    verified_sessions: int
    lookups_saved: int  # actions on a locator that memory gave, with no look at the page
    runs: int


class Graph(Struct):
    summary: GraphSummary
    next_offset: int | None
    nodes: list[GraphNode]
    edges: list[GraphEdge]


@tool
def get_memory_graph(call: Call, arguments: GraphArguments) -> Graph:
    """The latest runs and sessions, linked to their cases, scripts and learnings. The summary's
    memory_reuse_rate is the share of all sessions that consulted project memory.
    """
    start, end = arguments.offset, arguments.offset + arguments.limit
    queued = call.memory.deferred.waiting()
    with call.memory.read(call.checkout) as reader:
        view, drawing = reader.view, _GraphBuilder(reader)
        for run in lookups.latest_runs(view, None, end)[start:]:
            drawing.add_run(run)
        sessions = all_sessions(view, queued)
        for each in sessions[start:end]:
            if weighed := weighed_session(view, each.id, queued):
                drawing.add_session(weighed)
        summary = summary_of(view, sessions)
    more = end < max(summary.runs, summary.sessions)
    return Graph(summary, end if more else None, [*drawing.nodes.values()], [*drawing.edges])


def summary_of(view: View, sessions: list[SessionRow]) -> GraphSummary:
    consulting = sum(bool(session.consulted) for session in sessions)
    return GraphSummary(
        memory_reuse_rate=round(consulting / max(len(sessions), 1), 4),
        sessions=len(sessions),
        consulting_sessions=consulting,
        reusing_sessions=sum(session.reused > 0 for session in sessions),
        verified_sessions=sum(bool(session.verified) for session in sessions),
        lookups_saved=sum(session.saved for session in sessions),
        runs=view.run_count(),
    )


def _label_of(session: Session) -> str:
    saved = sum(call.from_memory for call in session.calls)
    return session.goal or "An agent's session" + (
        f", with look-ups saved: {saved}" if saved else ""
    )


class _GraphBuilder:
    """Each page stands alone: it holds both ends of each of its edges."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._view = reader, reader.view
        self.nodes: dict[str, GraphNode] = {}
        self.edges: dict[GraphEdge, None] = {}

    def add_run(self, run: Run) -> None:
        case = self._node(run.case.id, "case", run.case.title)
        self._link(case, self._run(run), "produces")
        for path in run.scripts:
            self._link(self._node(f"script:{path}", "script", path), case, "automates")
        marks = lookups.marks_of_run(self._view, run.id)
        learnings = self._view.learnings({fact for fact, _ in marks})
        for fact, mark in marks:
            if (
                fact in learnings
                and learnings[fact].recallable
                and mark in ("support", "failed", "missed")
            ):
                learning = self._learning(learnings[fact])
                self._link(run.id, learning, "supports" if mark == "support" else "contradicts")

    def add_session(self, weighed: WeighedSession) -> None:
        report = weighed.session
        session = self._node(report.session, "session", _label_of(report))
        for run in filter(None, map(self._view.run, weighed.verified_by)):
            self._link(self._run(run), session, "verifies")
        if episode := weighed.episode:
            self._link(session, self._node(episode.id, "learning", episode.text), "produces")
        for used in self._view.learnings(map(self._view.current_id, report.reused)).values():
            self._link(session, self._learning(used), "reuses")

    def _learning(self, learning: Learning) -> str:
        if learning.id not in self.nodes:
            label, state = (
                learning.fact.text[:_LABEL_LIMIT],
                policy.state_of(self._reader.judge(learning)),
            )
            self.nodes[learning.id] = GraphNode(learning.id, "learning", label, state)
        return learning.id

    def _run(self, run: Run) -> str:
        label: str = run.status or "no known outcome"
        label += ", expected to fail" if run.expected_to_fail else ""
        return self._node(
            run.id, "run", f"{label} in {run.case.project}" if run.case.project else label
        )

    def _node(self, node_id: str, kind: NodeType, label: str) -> str:
        self.nodes.setdefault(node_id, GraphNode(node_id, kind, label[:_LABEL_LIMIT]))
        return node_id

    def _link(self, source: str, target: str, kind: EdgeType) -> None:
        self.edges[GraphEdge(source, target, kind)] = None
