"""Find a failed step again in a later run of the same test, after the test was edited.

A failed run stops at its failure, so what should have followed is borrowed from the test's last
pass. That is what tells a replaced step from a deleted one.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from qamem.domain.base import Value
from qamem.domain.runs import Failure, Run, Step
from qamem.domain.scripts.unreached import token

# Words that locators share without naming the same thing.
_COMMON = frozenset({
    "btn", "button", "data", "div", "exact", "filter", "first", "get", "has", "input", "label",
    "last", "link", "locator", "name", "nth", "placeholder", "role", "test", "testid", "text",
    "the", "true",
})  # fmt: skip


class Break(Value, frozen=True):
    """A failure, and the whole test as it was meant to go."""

    run: Run
    failure: Failure
    steps: tuple[Step, ...]
    index: int
    whole: bool  # False: no earlier pass shows what follows the failed step

    @property
    def step(self) -> Step:
        return self.steps[self.index]


class ReplacementStep(Value, frozen=True):
    """The step that stands where the failed one stood."""

    index: int
    step: Step
    lead_up: tuple[Step, ...]  # new or edited steps between it and the last unchanged one
    earlier: tuple[tuple[Step, ...], tuple[Step, ...]]  # all steps before it: then, and now


def shape(step: Step) -> tuple[object, ...]:
    """What a step does, apart from where, when and how well."""
    return step.action, step.locator, step.matcher, step.negated, step.expected, step.target


def unchanged_pairs(old: Sequence[Step], new: Sequence[Step]) -> list[tuple[int, int]]:
    """The indexes of the steps that both runs have, in order."""
    blocks = _matcher(old, new).get_matching_blocks()
    return [(a + offset, b + offset) for a, b, size in blocks for offset in range(size)]


def edited_blocks(old: Sequence[Step], new: Sequence[Step]) -> list[tuple[range, range]]:
    """Each stretch of steps that was removed, added or rewritten, and what stands there now."""
    edits = (edit for edit in _matcher(old, new).get_opcodes() if edit[0] != "equal")
    return [(range(a, b), range(c, d)) for _, a, b, c, d in edits]


def replacement_of(broken: Break, steps: Sequence[Step]) -> ReplacementStep | None:
    """None when the step was deleted, or when more than one step could be its replacement."""
    index = _same_place(broken, steps)
    if index is None:
        return None
    before, now = broken.steps[: broken.index], tuple(steps[:index])
    blocks = _matcher(before, now).get_matching_blocks()[:-1]
    unchanged_until = blocks[-1].b + blocks[-1].size if blocks else 0
    return ReplacementStep(index, steps[index], now[unchanged_until:], (before, now))


def _same_place(broken: Break, steps: Sequence[Step]) -> int | None:
    shapes = [shape(step) for step in broken.steps[: broken.index + 1]]
    if shapes == [shape(step) for step in steps[: len(shapes)]]:
        return broken.index
    for tag, start, end, new_start, new_end in _matcher(broken.steps, steps).get_opcodes():
        if start <= broken.index < end:
            if tag == "equal":
                return new_start + broken.index - start
            return _pick(broken, range(start, end), steps, range(new_start, new_end))
    return None


def _pick(broken: Break, old: range, steps: Sequence[Step], new: range) -> int | None:
    """Choose among a block of edited steps, by what each does and then by what it found."""
    failed = broken.step
    rivals = [i for i in old if broken.steps[i].action == failed.action]
    options = [i for i in new if steps[i].action == failed.action]
    rank = rivals.index(broken.index)
    similar = [i for i in options if share_a_word(failed, steps[i])]
    if not broken.whole:
        # With no pass to show what followed, any later step could be taken for the replacement.
        if rank >= len(options) or _moved_up(broken, steps[options[rank] :]):
            return None
        at, page = options[rank], steps[options[rank]].page
        in_place = sum(map(is_action, steps[new.start : at])) <= broken.index - old.start
        same_page = None in (failed.page, page) or failed.page == page
        unrivalled = all(steps[i].page != page for i in similar if i > at)
        return at if in_place and (at in similar or (same_page and unrivalled)) else None
    if len(options) == len(rivals):
        return options[rank]
    if not options and len(old) == len(new) == 1:
        return new[0] if is_action(failed) and is_action(steps[new[0]]) else None
    alike = [i for i in options if _same_element(failed, steps[i])]
    if not alike and len(rivals) == 1:
        alike = similar
    return alike[0] if len(alike) == 1 else None


def _moved_up(broken: Break, rest: Sequence[Step]) -> bool:
    """Whether the first of these steps was written further down when the test failed."""
    uses = sum(step.locator == rest[0].locator for step in rest)
    return broken.run.unreached.count(token(rest[0].locator)) >= uses


def is_action(step: Step) -> bool:
    """Whether it does something to an element, and does not just check or wait for one."""
    return bool(step.locator) and not step.matcher and not is_wait(step)


def _same_element(one: Step, other: Step) -> bool:
    if one.element is None or other.element is None or not one.element.name:
        return False
    return (one.element.role, one.element.name) == (other.element.role, other.element.name)


def share_a_word(one: Step, other: Step) -> bool:
    return bool(_words(one) & _words(other))


def _words(step: Step) -> set[str]:
    text = f"{step.locator or ''} {step.element.name if step.element else ''}"
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)
    return set(re.findall(r"[^\W\d_]{3,}", parted.lower())) - _COMMON


def is_wait(step: Step) -> bool:
    return step.action.startswith("wait")


def _matcher(old: Sequence[Step], new: Sequence[Step]) -> SequenceMatcher[tuple[object, ...]]:
    return SequenceMatcher(None, list(map(shape, old)), list(map(shape, new)), autojunk=False)
