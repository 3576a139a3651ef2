"""Zibby's five tools, under Zibby's names and with its arguments."""

from typing import Annotated

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries.notes import storable
from qamem.daemon.queries.page_models import ElementRow, elements_of
from qamem.daemon.queries.probes import warning_for
from qamem.daemon.queries.rows import Scoped, scope_of
from qamem.daemon.registry import Arguments, Limit, Result, described, tool
from qamem.daemon.store.reader import Reader
from qamem.domain.base import sealed
from qamem.domain.errors import UsageError
from qamem.domain.learning import policy
from qamem.domain.learning.facts import LocatorFact, RouteFact, VisitFact
from qamem.domain.learning.policy import State
from qamem.domain.records import Category, Insight
from qamem.domain.times import iso
from qamem.domain.trust.gate import note_fact
from qamem.rollups import View, cases, lookups

PageFilter = Annotated[str | None, described("Part of a page's path, or a full URL.")]
SpecFilter = Annotated[str | None, described("Part of a spec's path.")]
_Name = Annotated[str, Meta(max_length=500)]

_TITLE_WORDS = 12


class HistoryArguments(Arguments):
    spec_path: SpecFilter = None
    limit: Limit = 10


class RunRow(Result):
    id: str
    spec_path: str
    title: str
    groups: tuple[str, ...]
    project: str
    status: str | None
    expected_to_fail: bool
    attempt: int
    started_at: str
    duration_ms: int
    failure_class: str | None
    failing_locator: str | None


class History(Result):
    runs: list[RunRow]


@tool
def memory_get_test_history(call: Call, arguments: HistoryArguments) -> History:
    """Recent test runs, newest first, with why each failure failed. Read it before you start."""
    with call.memory.read(call.checkout) as reader:
        view, asked = reader.view, (arguments.spec_path, arguments.limit)
        return view.remembered(("history", asked), lambda: _history(view, *asked))


def _history(view: View, spec: str | None, limit: int) -> History:
    runs = lookups.latest_runs(view, cases.matching_specs(view, spec), limit)
    return History(
        runs=[
            RunRow(
                id=run.id,
                spec_path=run.case.spec,
                title=run.case.title,
                groups=run.case.groups,
                project=run.case.project,
                expected_to_fail=run.expected_to_fail,
                status=run.status,
                attempt=run.attempt or 0,
                started_at=iso(run.at),
                duration_ms=run.duration_ms,
                failure_class=run.failure.kind if run.failure else None,
                failing_locator=run.failure.locator if run.failure else None,
            )
            for run in runs
        ]
    )


class SelectorsArguments(Arguments):
    page_url: PageFilter = None
    limit: Limit = 20


class SelectorRow(Scoped):
    page_url: str | None
    role: str | None
    stable_id: str
    selector: str | None
    success_count: int
    failure_count: int
    last_seen: str
    locator: str
    passing_runs: int
    stable: bool
    stale: bool
    failing: bool
    broken: bool
    state: State
    warning: str | None


class Selectors(Result):
    selectors: list[SelectorRow]


@tool
def memory_get_selectors(call: Call, arguments: SelectorsArguments) -> Selectors:
    """Used locators, best first. Prefer stable ones, and use none that is broken or retired."""
    with call.memory.read(call.checkout) as reader:
        pages = lookups.matching_pages(reader.view, arguments.page_url)
        facts = lookups.best_facts(reader.view, "stable_locator", pages)
        used = (e for e in facts if e.tally.held or e.tally.failures or e.tally.observed)
        beliefs = reader.best(used, arguments.limit)
        warnings = [warning_for(reader.view, belief.learning) for belief in beliefs]
        scopes = [scope_of(reader.view, belief.learning) for belief in beliefs]
    return Selectors(
        selectors=[
            SelectorRow(
                page_url=fact.page,
                role=fact.described[0] or None,
                stable_id=belief.learning.id,
                selector=fact.selector,
                success_count=tally.held,
                failure_count=tally.failures,
                last_seen=iso(tally.last_seen),
                locator=fact.locator,
                passing_runs=tally.support,
                stable=policy.is_stable(belief),
                stale=belief.stale,
                failing=belief.failing,
                state=policy.state_of(belief),
                broken=belief.broken,
                warning=warning,
                **scope,
            )
            for belief, warning, scope in zip(beliefs, warnings, scopes, strict=True)
            for fact, tally in [(belief.learning.fact, belief.learning.tally)]
            if isinstance(fact, LocatorFact)
        ]
    )


class PageModelArguments(Arguments):
    url: PageFilter = None
    limit: Limit = 20


class PageRow(Result):
    url: str
    visits: int
    last_seen: str
    elements: list[ElementRow]


class PageModel(Result):
    pages: list[PageRow]


@tool
def memory_get_page_model(call: Call, arguments: PageModelArguments) -> PageModel:
    """What each page holds: roles and names, with a locator where a run has proved one. Check one
    that is marked stale or failing before you use it.
    """
    with call.memory.read(call.checkout) as reader:
        return reader.concluded(_page_model, arguments.url, arguments.limit)


def _page_model(reader: Reader, url: str | None, limit: int) -> PageModel:
    pages = lookups.matching_pages(reader.view, url)
    return PageModel(
        pages=[
            PageRow(
                url=visit.fact.page,
                visits=visit.tally.held + visit.tally.observed,
                last_seen=iso(visit.tally.last_seen),
                elements=elements_of(reader, visit.fact),
            )
            for visit in lookups.best_facts(reader.view, "page_visit", pages, limit)
            if isinstance(visit.fact, VisitFact)
        ]
    )


class NavigationArguments(Arguments):
    from_url: PageFilter = None
    limit: Limit = 20


class TransitionRow(Scoped):
    from_url: str
    to_url: str
    via: str | None
    count: int
    last_seen: str
    kind: str
    stale: bool
    failing: bool
    broken: bool
    state: State


class Navigation(Result):
    transitions: list[TransitionRow]


@tool
def memory_get_navigation(call: Call, arguments: NavigationArguments) -> Navigation:
    """How runs got from page to page, and through which locator. Broken ways come last."""
    with call.memory.read(call.checkout) as reader:
        pages = lookups.matching_pages(reader.view, arguments.from_url)
        routes = lookups.best_facts(reader.view, "route_transition", pages)
        beliefs = reader.best(routes, arguments.limit)
        scopes = [scope_of(reader.view, belief.learning) for belief in beliefs]
    return Navigation(
        transitions=[
            TransitionRow(
                from_url=fact.page,
                to_url=fact.target,
                via=fact.locator,
                count=belief.learning.tally.support or belief.learning.tally.observed,
                last_seen=iso(belief.learning.tally.last_seen),
                kind=fact.kind,
                stale=belief.stale,
                failing=belief.failing,
                state=policy.state_of(belief),
                broken=belief.broken,
                **scope,
            )
            for belief, scope in zip(beliefs, scopes, strict=True)
            if isinstance(fact := belief.learning.fact, RouteFact)
        ]
    )


class InsightArguments(Arguments):
    category: Category
    content: Annotated[
        str,
        Meta(max_length=4000),
        described("The note. Name the URL, element id, data-* attribute or locator it is about."),
    ]
    spec_path: Annotated[_Name | None, described("The spec that it is about.")] = None
    session_id: Annotated[_Name | None, described("The session that it came from.")] = None


class SavedInsight(Result):
    id: str | None
    grounded: bool
    reason: str


@tool(writes=True)
def memory_save_insight(call: Call, arguments: InsightArguments) -> SavedInsight:
    """Keep a note. It is recalled only while runs prove everything that it points at."""
    content = storable(arguments.content, call.checkout).strip()
    if not content:
        raise UsageError("content is blank. Say what you learned, and of which page or element.")
    insight = Insight(
        at=call.now,
        category=arguments.category,
        content=content,
        spec=_spec(call, arguments.spec_path),
        session=arguments.session_id or call.session,
    )
    note = note_fact(insight)
    with call.memory.read(call.checkout) as reader:
        known = reader.view.learning(note.id) is not None
        verdicts = reader.check_text(content)
    if not known:
        opening = " ".join(content.split()[:_TITLE_WORDS])[:100]
        call.memory.commit([sealed(insight)], f"Note ({note.category}): {opening}", call.checkout)
    verdict = next((verdict for verdict in verdicts if not verdict.accepted), verdicts[0])
    return SavedInsight(id=note.id, grounded=verdict.accepted, reason=verdict.reason)


def _spec(call: Call, path: str | None) -> str | None:
    plain = (path or "").strip().replace("\\", "/")
    return plain.removeprefix(f"{call.checkout}/").removeprefix("./") or None
