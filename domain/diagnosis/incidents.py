"""A failure, laid beside the same step of the test's last pass."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from qamem.domain.diagnosis.alignment import Break, is_wait, replacement_of
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import Element, Node, listed_elements
from qamem.domain.privacy.details import FailureDetail
from qamem.domain.runs import Failure, Run, Step

# The tree of a stored page view, by its key.
Trees = Callable[[str], Node | None]

_MATCHER = re.compile(r"\b(not\.)?(to(?:Be|Have|Contain|Match)\w+)")
_MOST_FAILURES = 10


@dataclass(frozen=True)
class StepPair:
    """One step of a failed run and of the last pass, each with its page at that moment.

    A report has no steps, so `step` then holds only what the error says.
    """

    step: Step
    index: int | None = None
    passed: Step | None = None
    passed_index: int | None = None
    page_then: Node | None = None
    page_now: Node | None = None
    # With its data, from the failure's local detail. It words a reason, and decides nothing.
    full_page: Node | None = None

    @property
    def element(self) -> Element | None:
        """What the step found when it passed."""
        return self.passed.element if self.passed else None


@dataclass(frozen=True)
class Incident:
    run: Run
    failure: Failure
    last_pass: Run | None
    pair: StepPair
    trees: Trees
    detail: FailureDetail | None = None


def incidents_in(
    run: Run, last_pass: Run | None, trees: Trees, details: Sequence[FailureDetail] = ()
) -> list[Incident]:
    """One for the run's first failure, and one for each that followed a soft check.

    What fails in the clean-up, or after a failed action, is only a consequence.
    """
    if not run.failed or run.failure is None:
        return []
    incidents: list[Incident] = []
    for at, failure in enumerate(run.failures[:_MOST_FAILURES]):
        incident = _incident(run, failure, last_pass, trees, next(iter(details[at:]), None))
        step = incident.pair.step
        if incidents and (step.part == "cleanup" or not (step.locator or step.matcher)):
            break
        incidents.append(incident)
        if not step.matcher:
            break
    return incidents


def missed_in(run: Run, code: str | None, last_pass: Run | None, trees: Trees) -> Incident | None:
    """A locator that found nothing, in a test that went on without it."""
    for index, step in enumerate(run.steps):
        if step.locator == code and not step.ok:
            failure = Failure("locator", "missing", "No element matched", code, step.page, index)
            return _incident(run, failure, last_pass, trees)
    return None


def failure_of(run: Run, last_pass: Run | None) -> Failure | None:
    """A failed run's first failure."""
    return _placed(run.failure, last_pass) if run.failed and run.failure else None


def is_check(step: Step) -> bool:
    """A wait for an element or an address fails as a check does."""
    return bool(step.matcher) or (is_wait(step) and bool(step.locator or step.target))


def with_element(step: Step, run: Run) -> Step:
    """A trace describes an element only at the last use of its locator."""
    if step.element or not step.locator:
        return step
    uses = (each for each in run.steps if (each.page, each.locator) == (step.page, step.locator))
    return replace(step, element=next(filter(None, (each.element for each in uses)), None))


def page_at(run: Run, step: Step, trees: Trees, like: Node | None = None) -> Node | None:
    """The state of the page in which a step found its element.

    Of several that show it, the one with its very neighbours, and then the one nearest to `like`.
    """
    keys = [key for visit in run.visits if visit.page == step.page for key in visit.views]
    states = [tree for key in reversed(keys) if (tree := trees(key))]
    element = step.element
    if element is not None:
        fits = [(_fit(element, tree), tree) for tree in states]
        best = max((fit for fit, _ in fits), default=0)
        states = [tree for fit, tree in fits if fit == best > 0]
    listed = set(listed_elements(like)) if like and len(states) > 1 else None
    if listed is None:
        return next(iter(states), None)
    return min(states, key=lambda tree: len(listed.symmetric_difference(listed_elements(tree))))


def _fit(element: Element, tree: Node) -> int:
    layout = Layout(tree)
    named = [
        place
        for place in layout.places
        if (place.node.role, place.node.name) == (element.role, element.name)
        and place.node.attributes.get("id") == element.attributes.get("id")
    ]
    same = (layout.element(place).neighbours == element.neighbours for place in named[:50])
    return bool(named) + any(same)


def _incident(
    run: Run,
    failure: Failure,
    last_pass: Run | None,
    trees: Trees,
    detail: FailureDetail | None = None,
) -> Incident:
    failure = _placed(failure, last_pass)
    index = failure.step if run.steps else None
    at = _in_last_pass(run, failure, last_pass) if last_pass else None
    passed = with_element(last_pass.steps[at], last_pass) if last_pass and at is not None else None
    now = trees(failure.view) if failure.view else None
    then = page_at(last_pass, passed, trees, now) if last_pass and passed else None
    step = run.steps[index] if index is not None else _step_from_error(failure, passed)
    if detail and index is None and detail.file:
        step = replace(step, file=detail.file, line=detail.line, stack=())
    full = detail.view.tree if detail and detail.view else None
    pair = StepPair(step, index, passed, at, then, now, full)
    return Incident(run, failure, last_pass, pair, trees, detail)


def _placed(failure: Failure, last_pass: Run | None) -> Failure:
    """A report names no page, but the test's last pass may settle it."""
    if failure.page is None and failure.locator and last_pass:
        uses = [step for step in last_pass.steps if step.locator == failure.locator]
        if len({step.page for step in uses}) == 1:
            return replace(failure, page=uses[0].page, scope=uses[0].scope)
    return failure


def _in_last_pass(run: Run, failure: Failure, last_pass: Run) -> int | None:
    if failure.step is not None and run.steps:
        # A run goes on after a soft check, and so shows some of what follows.
        found = replacement_of(Break(run, failure, run.steps, failure.step, False), last_pass.steps)
        return found.index if found else None
    if failure.locator is None:
        return None
    uses = [i for i, step in enumerate(last_pass.steps) if step.locator == failure.locator]
    return uses[0] if len(uses) == 1 or (uses and failure.blames_locator) else None


def _step_from_error(failure: Failure, passed: Step | None) -> Step:
    if passed:
        return replace(passed, ok=False, verdict=None, element=None)
    check = _MATCHER.search(failure.message)
    return Step(
        action="expect" if check else "",
        ok=False,
        page=failure.page,
        locator=failure.locator,
        matcher=check[2] if check else None,
        negated=bool(check and check[1]),
    )
