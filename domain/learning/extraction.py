"""The rules that turn one run into marks on facts. Failures and repairs: see `diagnosis`."""

from collections.abc import Iterable, Iterator

from qamem.domain.base import Value
from qamem.domain.learning.facts import (
    AssertionFact,
    Fact,
    LocatorFact,
    RouteFact,
    VisitFact,
    locator_id,
)
from qamem.domain.learning.learnings import Mark
from qamem.domain.runs import Failure, Run, Step

_PAGE_MATCHERS = ("toHaveURL", "toHaveTitle")


class Sighting(Value, frozen=True):
    fact: Fact
    mark: Mark
    run: Run
    # False for a run that is cited, but whose scripts must not make the fact current.
    vouches: bool = True


def sightings(run: Run) -> list[Sighting]:
    """What a run's own steps prove, once per fact and mark."""
    if run.is_browsing:
        return _observed(run)
    held: Mark = "support" if run.passed else "held"
    found = [Sighting(fact, held, run) for fact in _held_locators(run)]
    found += [Sighting(fact, held, run) for fact in _visits(run)]
    found += [Sighting(fact, held, run) for fact in _held_assertions(run)]
    found += [Sighting(fact, "support", run) for fact in _routes(run)]
    holding = {sighting.fact.id for sighting in found}
    found += [Sighting(fact, "missed", run) for fact in _missed(run) if fact.id not in holding]
    return distinct(found)


def _observed(run: Run) -> list[Sighting]:
    """Of an agent's several uses of one locator, the last counts."""
    last = {fact_id_of(step): step for step in run.steps if step.locator and step.page}
    lost = {
        fact_id: LocatorFact(page=page_of(step), scope=step.scope, locator=step.locator or "")
        for fact_id, step in last.items()
        if not step.ok
    }
    shown: list[Fact] = [*_held_locators(run), *_visits(run), *_routes(run)]
    return distinct(
        [Sighting(fact, "not_found", run) for fact in lost.values()]
        + [Sighting(fact, "observed", run) for fact in shown if fact.page and fact.id not in lost]
    )


def page_of(at: Step | Failure) -> str | None:
    """The page that facts about it are kept under. Pages that share a region share these."""
    return at.scope.page if at.scope else at.page


def fact_id_of(at: Step | Failure) -> str | None:
    """The id of the fact about its locator."""
    return locator_id(at.page, at.locator, at.scope) if at.locator else None


def assertion_in(step: Step) -> AssertionFact | None:
    """The shape of a check on an element or a page. A check on a plain value has none."""
    if not step.matcher or not (step.locator or step.matcher in _PAGE_MATCHERS):
        return None
    return AssertionFact(
        page=page_of(step),
        scope=step.scope,
        regions=_regions(step),
        locator=step.locator,
        matcher=step.matcher,
        negated=step.negated,
        expected=step.expected,
        label=step.element.name if step.element else "",
    )


def distinct(found: list[Sighting]) -> list[Sighting]:
    """The first sighting of each fact, mark and run."""
    first: dict[tuple[str, Mark, str], Sighting] = {}
    for sighting in found:
        first.setdefault((sighting.fact.id, sighting.mark, sighting.run.id), sighting)
    return list(first.values())


def _held_locators(run: Run) -> Iterator[LocatorFact]:
    described_first = sorted(run.steps, key=lambda step: (not step.agent_words, not step.element))
    for step in described_first:
        if step.verdict == "held" and step.locator:
            yield LocatorFact(
                page=page_of(step),
                scope=step.scope,
                regions=_regions(step),
                locator=step.locator,
                selector=step.selector,
                element=step.element,
                action=step.matcher or step.action,
                agent_words=step.agent_words or "",
            )


def _missed(run: Run) -> Iterator[LocatorFact]:
    """Those that the test went on without. What a failure counts against is for `diagnosis`."""
    fatal = {failure.locator for failure in run.failures} if run.failed else set()
    for step in run.steps:
        follows_a_failure = run.failed and step.part == "cleanup"
        if (
            step.verdict == "failed"
            and step.locator
            and not (step.locator in fatal or follows_a_failure)
        ):
            yield LocatorFact(
                page=page_of(step), scope=step.scope, locator=step.locator, selector=step.selector
            )


def _held_assertions(run: Run) -> Iterator[AssertionFact]:
    for step in run.steps:
        proven = step.ok and (step.verdict == "held" or not step.locator)
        if proven and (check := assertion_in(step)):
            yield check


def _visits(run: Run) -> Iterator[VisitFact]:
    yield from (VisitFact(page=visit.page, views=visit.views) for visit in run.visits)
    pages = [step.page for step in run.steps if step.locator]
    yield from (VisitFact(page=page) for page in dict.fromkeys(pages) if page)


def _routes(run: Run) -> Iterator[RouteFact]:
    for way in run.transitions:
        taken = (s for s in run.steps if way.via and (s.page, s.locator) == (way.source, way.via))
        step = next(taken, None)
        yield RouteFact(
            page=way.source,
            scope=step.scope if step else None,
            regions=_regions(step) if step else (),
            target=way.target,
            locator=way.via,
            kind=way.kind,
            label=label_of(way.source, way.via, run.steps),
        )


def _regions(step: Step) -> tuple[str, ...]:
    return step.element.regions if step.element else ()


def label_of(page: str | None, locator: str | None, steps: Iterable[Step]) -> str:
    found = (step.element for step in steps if (step.page, step.locator) == (page, locator))
    return next((element.name for element in found if element), "")
