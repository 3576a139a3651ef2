"""Whether an edited test still checks as much as it did. When in doubt, it does not."""

import re
from collections.abc import Sequence

from qamem.domain.learning.facts import is_pattern
from qamem.domain.runs import Step

_ANY_PAGE = ("locator('body')", "locator('html')", "locator(':root')", "locator('*')")
_STRONGER = {
    "toBeAttached": ("toBeVisible", "toBeInViewport"),
    "toBeVisible": ("toBeInViewport",),
    "toContainText": ("toHaveText",),
    "toContainClass": ("toHaveClass",),
}


def checks_intact(before: Sequence[Step], after: Sequence[Step]) -> bool:
    """Whether each check in `before` has its own check in `after` that passed and is as strong."""
    spare = [step for step in after if step.matcher and step.ok]
    edited = []
    for old in (step for step in before if step.matcher):
        same = next((new for new in spare if shape(new) == shape(old)), None)
        if same is None:
            edited.append(old)
        else:
            spare.remove(same)
    for old in edited:
        replacement = next((new for new in spare if as_strong(old, new)), None)
        if replacement is None:
            return False
        spare.remove(replacement)
    return True


def shape(step: Step) -> tuple[object, ...]:
    """What a step does, apart from where, when and how well."""
    return step.action, step.locator, step.matcher, step.negated, step.expected, step.target


def as_strong(old: Step, new: Step) -> bool:
    if old.negated != new.negated or (old.locator is None) != (new.locator is None):
        return False
    if new.matcher != old.matcher and new.matcher not in _STRONGER.get(old.matcher or "", ()):
        return False
    if new.locator != old.locator and new.locator in _ANY_PAGE:
        return False
    if old.verdict is not None and new.verdict is None:
        return False  # it now checks for absence, which any page passes
    return not _expects_less(old, new)


def _expects_less(old: Step, new: Step) -> bool:
    if old.expected is None or new.expected == old.expected:
        return False
    if not new.expected:
        return True
    if is_pattern(new.expected):
        kept, had = _literal(new.expected), _literal(old.expected)
        return not is_pattern(old.expected) or kept in had or len(kept) < len(had) / 2
    return new.matcher == "toContainText" and new.expected in old.expected


def _literal(expected: str) -> str:
    """The letters and digits that a pattern insists on."""
    source = expected[1:].rpartition("/")[0] if is_pattern(expected) else expected
    if "|" in source:
        return min((_literal(branch) for branch in source.split("|")), key=len)
    return "".join(re.findall(r"\w", re.sub(r"\\\w|\[.*?]|\{.*?}", "", source)))
