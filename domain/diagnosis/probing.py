"""What a browser is asked to look for on a live page, and what it can answer.

A probe loads a page and touches nothing, so it sees less than a test did. An element that it does
not find is only missing for sure if the test found it without doing anything first.
"""

from typing import Literal

from qamem.domain.base import Value
from qamem.domain.learning.extraction import fact_id_of
from qamem.domain.learning.facts import LocatorFact
from qamem.domain.pages.tree import Element, Node
from qamem.domain.pages.variables import fits
from qamem.domain.runs import Run, Step

Outcome = Literal["found", "ambiguous", "missing", "unreached"]

_TYPING = {"fill", "type", "pressSequentially", "clear"}
_GESTURES = {
    "click", "dblclick", "tap", "hover", "focus", "press", "check", "uncheck", "setChecked",
    "selectOption", "setInputFiles", "dragTo", "dragAndDrop", "dispatchEvent",
    "scrollIntoViewIfNeeded", "keyboardPress", "mouseClick", "mouseWheel",
}  # fmt: skip
_ARRIVALS = {"goto", "reload"}
_FORM_ROLES = {"textbox", "combobox", "checkbox", "radio", "spinbutton", "button"}
_OF_MANY = {"toHaveCount", "count", "all", "allTextContents", "allInnerTexts", "evaluateAll"}


class Target(Value, frozen=True):
    locator: str
    selector: str
    element: Element | None = None
    candidate_for: str | None = None
    broken: bool = False  # runs have shown so already
    many: bool = False  # it is meant to match several elements
    if_missing: str = ""  # why a probe may not find it, though nothing is wrong


class PagePlan(Value, frozen=True):
    """A page with no targets is opened only for its links."""

    page: str
    targets: tuple[Target, ...] = ()
    tree: Node | None = None  # as it was last seen
    examples: tuple[str, ...] = ()  # pages of this template that runs were on
    siblings: tuple[str, ...] = ()  # pages that have its shape, and are known to be others

    def covers(self, page: str | None) -> bool:
        if page is None or any(fits(page, other) for other in self.siblings):
            return False
        return page in self.examples or fits(page, self.page)


class ProbeResult(Value, frozen=True):
    page: str
    target: Target
    outcome: Outcome
    detail: str = ""
    doubtful: bool = False  # it says nothing against the locator
    unsaved: bool = False  # a candidate worked out from the live page, which is never stored

    @property
    def alarming(self) -> bool:
        known = self.doubtful or self.target.broken or self.target.candidate_for
        return self.outcome in ("missing", "ambiguous") and not known


def target_of(fact: LocatorFact, selector: str, run: Run | None, *, broken: bool) -> Target:
    """`run` is the last in which it held."""
    steps = run.steps if run else ()
    uses = [
        index
        for index, step in enumerate(steps)
        if step.verdict == "held" and fact_id_of(step) == fact.id
    ]
    before = _interaction_before(fact, steps[uses[0]].page, steps[: uses[0]]) if uses else None
    doubt = ""
    if before:
        call = f"{before.locator}.{before.action}()" if before.locator else before.action
        doubt = f"the test finds it only after {call}, and a probe touches nothing"
    elif fact.region and not fact.region.startswith("iframe"):
        doubt = f"it is in the {fact.region}, and a probe opens nothing"
    elif ":id" in (fact.page or ""):
        doubt = "this may be another record than the one that the test saw"
    many = any((steps[index].matcher or steps[index].action) in _OF_MANY for index in uses)
    return Target(fact.locator, selector, fact.element, broken=broken, many=many, if_missing=doubt)


def _interaction_before(
    fact: LocatorFact, page: str | None, steps: tuple[Step, ...]
) -> Step | None:
    """The last thing that the test did on the page before it used the locator."""
    # Filling in one field of a form is not what brings up the next.
    revealing = _GESTURES if fact.described[0] in _FORM_ROLES else _GESTURES | _TYPING
    for step in reversed(steps):
        if step.action in _ARRIVALS or step.page not in (page, None):
            return None
        if step.action in revealing:
            return step
    return None
