"""What one step proves of its locator. Every reader asks here, so that all artefacts agree.

A locator held only if the step could not have succeeded without it matching. The lists name what
is known to need an element: an action or a matcher that they lack proves nothing.
"""

from typing import Literal

from qamem.domain.errors import InputError
from qamem.domain.locators import from_selector
from qamem.domain.runs import Failure, Step

_NEEDS_AN_ELEMENT = frozenset({
    "ariaSnapshot", "blur", "boundingBox", "check", "clear", "click", "dblclick", "dispatchEvent",
    "dragAndDrop", "dragTo", "elementHandle", "evaluate", "evaluateHandle", "fill", "focus",
    "getAttribute", "hover", "innerHTML", "innerText", "inputValue", "isChecked", "isDisabled",
    "isEditable", "isEnabled", "press", "pressSequentially", "screenshot",
    "scrollIntoViewIfNeeded", "selectOption", "selectText", "setChecked", "setInputFiles", "tap",
    "textContent", "type", "uncheck",
})  # fmt: skip
_WAITS = frozenset({"waitFor", "waitForSelector"})
_PRESENCE_MATCHERS = frozenset({
    "toBeAttached", "toBeChecked", "toBeDisabled", "toBeEditable", "toBeEmpty", "toBeEnabled",
    "toBeFocused", "toBeInViewport", "toBeVisible", "toContainClass", "toContainText",
    "toHaveAccessibleDescription", "toHaveAccessibleErrorMessage", "toHaveAccessibleName",
    "toHaveAttribute", "toHaveCSS", "toHaveClass", "toHaveId", "toHaveJSProperty", "toHaveRole",
    "toHaveScreenshot", "toHaveText", "toHaveValue", "toHaveValues", "toMatchAriaSnapshot",
})  # fmt: skip
# Negated, these still fail when nothing matches. The text matchers do not, if given a list.
_PRESENCE_EVEN_NEGATED = frozenset({
    "toBeChecked", "toBeDisabled", "toBeEditable", "toBeEmpty", "toBeEnabled", "toBeHidden",
    "toHaveAttribute", "toHaveCSS", "toHaveValue",
})  # fmt: skip
# `toBeVisible({ visible: false })`, an empty list of texts, and the states that a wait can ask for.
_ABSENCE = frozenset({"hidden", "detached", "[]"})


def verdict(step: Step, failure: Failure | None = None) -> Literal["held", "failed"] | None:
    """`failure` is the step's own error, classified. A wait's state is in `step.expected`."""
    if step.selector is None:
        return None
    if not step.ok:
        return "failed" if failure and failure.blames_locator else None
    return "held" if _needs_a_match(step) and _is_readable(step.selector) else None


def _needs_a_match(step: Step) -> bool:
    if step.matcher is None:
        waited_for_it = step.action in _WAITS and step.expected not in _ABSENCE
        return waited_for_it or step.action in _NEEDS_AN_ELEMENT
    if step.matcher == "toHaveCount":
        count = step.expected or ""
        return count.isdecimal() and (count.strip("0") == "") == step.negated
    if step.negated:
        return step.matcher in _PRESENCE_EVEN_NEGATED
    if step.matcher in ("toBeVisible", "toBeAttached"):
        return step.expected not in _ABSENCE
    return step.matcher in _PRESENCE_MATCHERS and step.expected != "[]"


def _is_readable(selector: str) -> bool:
    """A reference into one snapshot, as agents' tools use, means nothing in the next run."""
    try:
        return "aria-ref=" not in from_selector(selector).selector
    except InputError:
        return False
