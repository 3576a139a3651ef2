"""Before and after `qamem verify`: what to look for, and what to keep of the answers.

The browser runs in the command's own process, so the daemon never waits for one.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from qamem.daemon.queries.locator_lookup import named_pages
from qamem.daemon.repair import diagnosis
from qamem.daemon.repair.findings import latest_tree
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.reader import Reader
from qamem.domain.base import sealed
from qamem.domain.diagnosis.probing import PagePlan, ProbeResult, Target, target_of
from qamem.domain.learning.facts import LocatorFact, RouteFact
from qamem.domain.learning.former_ids import id_on
from qamem.domain.learning.learnings import Belief
from qamem.domain.locators import from_stored
from qamem.domain.pages.variables import LOCALE, fits
from qamem.domain.privacy.secret_patterns import scrub_patterns
from qamem.domain.records import Probe
from qamem.rollups import View, failures, history, lookups


def plan(reader: Reader, page: str | None = None) -> list[PagePlan]:
    """Each locator that has held and is still in use, and the candidates for those that fail."""
    view = reader.view
    run_of = cache(view.run)
    targets: dict[str, dict[str, Target]] = {}
    wanted = named_pages(view, page)
    for learning in lookups.best_facts(view, "stable_locator", wanted):
        fact, belief = learning.fact, reader.judge(learning)
        locator = from_stored(fact.locator)
        if not (isinstance(fact, LocatorFact) and fact.page and locator and _in_use(belief)):
            continue
        held = history.last_marked(view, fact.id, "support", "held")
        run = run_of(held.run) if held else None
        target = target_of(fact, fact.selector or locator.selector, run, broken=belief.broken)
        on_page = targets.setdefault(_page_for(view, fact, wanted), {})
        # Where a dialog has the locator too, what a probe finds is the page's own.
        if not (fact.region and fact.locator in on_page):
            on_page[fact.locator] = target
        for candidate in _candidates(reader, fact, target) if belief.streak else ():
            on_page.setdefault(candidate.locator, candidate)
    for source in _ways_in(view, [name for name in targets if ":id" in name]):
        targets.setdefault(source, {})
    return [_page_plan(view, name, found.values()) for name, found in sorted(targets.items())]


def _page_for(view: View, fact: LocatorFact, wanted: list[str] | None) -> str:
    """A shared fact is looked for on one of its pages, and one of a language in that language."""
    page = fact.page or ""
    if fact.scope and wanted and page not in wanted:
        sharing = view.templates.pages_sharing(fact.scope, fact.locator)
        page = next((each for each in sharing if each in wanted), page)
    return page.replace(LOCALE, fact.scope.language or LOCALE) if fact.scope else page


def _page_plan(view: View, page: str, targets: Iterable[Target]) -> PagePlan:
    names, template = view.templates.names, view.templates.name(page)
    fitting = [stored for stored in names if fits(stored, page)]
    own = view.templates.stored_names([page]) or [s for s in fitting if names[s] == template]
    siblings = [stored for stored in fitting if names[stored] != template]
    return PagePlan(page, tuple(targets), latest_tree(view, template), tuple(own), tuple(siblings))


def keep(
    memory: Memory, root: Path, origin: str, results: Sequence[ProbeResult], at: int
) -> str | None:
    """Store what is new, as one commit. The same answer again makes none."""
    probes = [
        Probe(
            at=at,
            origin=origin,
            page=result.page,
            locator=result.target.locator,
            result="unreached" if result.doubtful else result.outcome,
            detail=scrub_patterns(result.detail),
        )
        for result in results
        if not result.unsaved
    ]
    with memory.read(root) as reader:
        new = [sealed(probe) for probe in probes if _is_new(reader.view, probe)]
    counts = Counter(probe.result for probe in probes)
    summary = ", ".join(f"{count} {result}" for result, count in counts.most_common())
    return memory.commit(new, f"Verify at {origin}: {summary}", root).commit


def _in_use(belief: Belief) -> bool:
    tally = belief.learning.tally
    return bool(tally.held) and not tally.replaced and not belief.retired


def _candidates(reader: Reader, fact: LocatorFact, target: Target) -> Iterator[Target]:
    for each in diagnosis.of_locator(reader, fact.locator, fact.page).candidates:
        if locator := from_stored(each.locator):
            yield Target(
                each.locator,
                locator.selector,
                candidate_for=fact.locator,
                if_missing=target.if_missing,
            )


def _ways_in(view: View, pages: list[str]) -> set[str]:
    """The pages from which runs have reached these, by way of other pages with ids if need be."""
    routes = [each.fact for each in lookups.best_facts(view, "route_transition")] if pages else []
    sources: set[str] = set()
    for page in pages:
        for route in routes:
            if isinstance(route, RouteFact) and route.target == page and route.page not in sources:
                sources.add(route.page)
                pages += [route.page] if ":id" in route.page else []
    return sources


def _is_new(view: View, probe: Probe) -> bool:
    fact_id = id_on(probe.page, probe.locator, view.templates)
    last = failures.latest_probe(view, fact_id, probe.locator, unreached=True)
    if last is None or (last.origin, last.result) != (probe.origin, probe.result):
        return True
    # A run since then has overruled the old warning.
    learning = view.learning(fact_id)
    held_at = (learning and learning.tally.last_at) or 0
    return probe.result in ("missing", "ambiguous") and last.at < held_at
