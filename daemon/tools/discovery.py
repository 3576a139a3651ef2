"""`get_discovery_graph`: from what the repository holds, through the plan, to the tests."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Annotated, Literal

from msgspec import Meta, Struct, field, json

from qamem.daemon.calls import MCP_CHARACTERS, Call
from qamem.daemon.queries import repo_contents
from qamem.daemon.registry import Arguments, Limit, described, tool
from qamem.domain.learning import plans
from qamem.domain.pages.routes import shows_pages, visited
from qamem.domain.records import Discovery, PlanItem
from qamem.evidence.repo_scan import Located
from qamem.rollups import View, cases, lookups

NodeType = Literal["area", "case", "script", "evidence"]
EdgeType = Literal["contains", "supports", "produces", "automates"]
Kind = Literal["route", "model", "function", "validation", "test", "claim"]
_MCP_ROOM = MCP_CHARACTERS - 1000
_NO_CATALOGUE = "Nothing has been discovered yet. Run `qamem discover`."


class DiscoveryArguments(Arguments):
    kind: Annotated[Kind | None, described("Only evidence of this kind.")] = None
    query: Annotated[str | None, described("Part of a node's label, file or id.")] = None
    limit: Limit = 100
    offset: Annotated[int, Meta(ge=0, le=2**31), described("The last page's next_offset.")] = 0


class PlanNode(Struct, omit_defaults=True):
    id: str
    type: NodeType
    label: str
    kind: Kind | None = None
    file: str | None = None
    line: int | None = None
    details: Mapping[str, str] | None = None
    status: plans.Grounding | None = None


class PlanEdge(Struct, frozen=True):
    source: str = field(name="from")
    target: str = field(name="to")
    type: EdgeType


class UnvisitedRoute(Struct):
    id: str
    path: str


class PlanSummary(Struct):
    grounding_rate: float
    cases: int
    grounded_cases: int
    legacy_unverified: int
    evidence: dict[str, int]
    unvisited_routes: int
    nodes: int


class DiscoveryGraph(Struct, omit_defaults=True):
    summary: PlanSummary
    next_offset: int | None
    nodes: list[PlanNode]
    edges: list[PlanEdge]
    unvisited_routes: list[UnvisitedRoute]
    note: str | None = None


@tool
def get_discovery_graph(call: Call, arguments: DiscoveryArguments) -> DiscoveryGraph:
    """What the repository holds (routes, models, functions, validation rules, tests and README
    claims), the test plan that cites it, and the routes that no run has visited. Read it before
    you plan tests, and cite its evidence ids in save_test_plan.
    """
    with call.memory.read(call.checkout) as reader:
        begun = lookups.first_stored_at(reader.view, Discovery)
        present = repo_contents.present(call, reader.view)
        drawing = _PlanGraph(reader.view, present, begun)
        unvisited = _unvisited(reader.view, present)
    wanted = [node for node in drawing.nodes() if _is_wanted(node, arguments)]
    start, end = arguments.offset, arguments.offset + arguments.limit

    def page() -> tuple[list[PlanNode], list[PlanEdge], list[UnvisitedRoute]]:
        shown = {node.id for node in wanted[start:end]}
        edges = [edge for edge in drawing.edges if edge.target in shown]
        return wanted[start:end], edges, unvisited[start:end]

    # A page that MCP had to cut would lose nodes that the next page does not hold.
    while call.transport == "mcp" and end > start + 1 and len(json.encode(page())) > _MCP_ROOM:
        end = start + (end - start) * 3 // 4
    nodes, edges, routes = page()
    statuses = Counter(case.status for case in drawing.cases.values())
    judged = statuses.total() - statuses["legacy_unverified"]
    return DiscoveryGraph(
        summary=PlanSummary(
            grounding_rate=round(statuses["grounded"] / max(judged, 1), 4),
            cases=statuses.total(),
            grounded_cases=statuses["grounded"],
            legacy_unverified=statuses["legacy_unverified"],
            evidence=dict(Counter(each.record.kind for each in present.values())),
            unvisited_routes=len(unvisited),
            nodes=len(wanted),
        ),
        next_offset=end if end < max(len(wanted), len(unvisited)) else None,
        nodes=nodes,
        edges=edges,
        unvisited_routes=routes,
        note=_NO_CATALOGUE if begun is None else None,
    )


def _is_wanted(node: PlanNode, given: DiscoveryArguments) -> bool:
    text = f"{node.id} {node.label} {node.file or ''}".casefold()
    return given.kind in (None, node.kind) and (given.query or "").casefold() in text


def _unvisited(view: View, present: Mapping[str, Located]) -> list[UnvisitedRoute]:
    records = (finding.record for finding in present.values())
    routes = [each for each in records if each.kind == "route" and shows_pages(each)]
    seen = visited(routes, lookups.all_pages(view))
    return [UnvisitedRoute(each.id, each.details["path"]) for each in routes if each.id not in seen]


class _PlanGraph:
    def __init__(self, view: View, present: Mapping[str, Located], begun: int | None) -> None:
        self._present = present
        self._areas: dict[str, PlanNode] = {}
        self._scripts: dict[str, PlanNode] = {}
        self._planned: defaultdict[str, list[tuple[str, str | None]]] = defaultdict(list)
        self.cases: dict[str, PlanNode] = {}
        self.edges: dict[PlanEdge, None] = {}
        plan = plans.latest(view.records(PlanItem))
        for name, item in sorted(plan.items()):
            self._add_planned(name, item)
            if item.area and (area := plans.area_id(item.area)) in plan:
                self.edges[PlanEdge(area, name, "contains")] = None
        for record in (each.record for each in present.values() if each.record.kind == "test"):
            self._automate(record.file, record.details["title"])
        for name, spec, title, first_run in cases.tests_that_ran(view):
            if not self._automate(spec, title):
                is_legacy = begun is None or first_run < begun
                status: plans.Grounding = "legacy_unverified" if is_legacy else "ungrounded"
                self.cases[name] = PlanNode(name, "case", title, file=spec, status=status)
                self.edges[PlanEdge(self._script(spec), name, "automates")] = None

    def nodes(self) -> list[PlanNode]:
        evidence = [
            PlanNode(name, "evidence", r.name, r.kind, r.file, finding.line, r.details or None)
            for name, finding in self._present.items()
            for r in [finding.record]
        ]
        return [*self._areas.values(), *self.cases.values(), *self._scripts.values(), *evidence]

    def _add_planned(self, name: str, item: PlanItem) -> None:
        node = PlanNode(name, item.kind, item.title, status=plans.grounding(item, self._present))
        (self.cases if item.kind == "case" else self._areas)[name] = node
        for cited in item.evidence:
            if cited in self._present:
                self.edges[PlanEdge(cited, name, "supports")] = None
        if item.kind == "case":
            self._planned[plans.title_key(item.title)].append((name, item.spec))
        if item.spec:
            self.edges[PlanEdge(name, self._script(item.spec), "produces")] = None

    def _automate(self, spec: str, title: str) -> bool:
        """Link a test to the planned cases that it bears the title of, and say if there are any."""
        namesakes = self._planned.get(plans.title_key(title), [])
        cases = [name for name, planned_for in namesakes if planned_for in (None, spec)]
        for name in cases:
            self.edges[PlanEdge(name, self._script(spec), "produces")] = None
            self.edges[PlanEdge(self._script(spec), name, "automates")] = None
        return bool(cases)

    def _script(self, path: str) -> str:
        return self._scripts.setdefault(path, PlanNode(f"script:{path}", "script", path)).id
