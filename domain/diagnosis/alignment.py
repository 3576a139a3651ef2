"""Find a failed step again in a later run of the same test, after the test was edited.

A failed run stops at its failure, so what should have followed is borrowed from the test's last
pass. That is what tells a replaced step from a deleted one.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from msgspec.structs import replace

from qamem.domain.base import Value
from qamem.domain.diagnosis.check_strength import shape
from qamem.domain.diagnosis.failure_marks import failure_of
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


def break_in(run: Run, last_pass: Run | None) -> Break | None:
    failure = failure_of(run, last_pass)
    if failure is None:
        return None
    if failure.step is None:
        return _break_from_report(run, failure, last_pass)
    done = run.steps[: failure.step + 1]
    # A run goes on after a soft assertion, and so shows some of what follows.
    so_far = Break(run, failure, run.steps, failure.step, whole=False)
    then = replacement_of(so_far, last_pass.steps) if last_pass else None
    if last_pass is None or then is None:
        return so_far
    failed = replace(done[-1], element=done[-1].element or then.step.element)
    steps = (*done[:-1], failed, *last_pass.steps[then.index + 1 :])
    return Break(run, failure, steps, failure.step, whole=True)


def replacement_of(broken: Break, steps: Sequence[Step]) -> ReplacementStep | None:
    """None when the step was deleted, or when more than one step could be its replacement."""
    index = _same_place(broken, steps)
    if index is None:
        return None
    before, now = broken.steps[: broken.index], tuple(steps[:index])
    blocks = _matcher(before, now).get_matching_blocks()[:-1]
    unchanged_until = blocks[-1].b + blocks[-1].size if blocks else 0
    return ReplacementStep(index, steps[index], now[unchanged_until:], (before, now))


def _break_from_report(run: Run, failure: Failure, last_pass: Run | None) -> Break | None:
    if last_pass is None or failure.locator is None:
        return None
    uses = [i for i, step in enumerate(last_pass.steps) if step.locator == failure.locator]
    if not uses or (len(uses) > 1 and not failure.blames_locator):
        return None
    return Break(run, failure, last_pass.steps, uses[0], whole=True)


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
        in_place = sum(map(_acts, steps[new.start : at])) <= broken.index - old.start
        same_page = None in (failed.page, page) or failed.page == page
        unrivalled = all(steps[i].page != page for i in similar if i > at)
        return at if in_place and (at in similar or (same_page and unrivalled)) else None
    if len(options) == len(rivals):
        return options[rank]
    if not options and len(old) == len(new) == 1:
        return new[0] if _acts(failed) and _acts(steps[new[0]]) else None
    alike = [i for i in options if _same_element(failed, steps[i])]
    if not alike and len(rivals) == 1:
        alike = similar
    return alike[0] if len(alike) == 1 else None


def _moved_up(broken: Break, rest: Sequence[Step]) -> bool:
    """Whether the first of these steps was written further down when the test failed."""
    uses = sum(step.locator == rest[0].locator for step in rest)
    return broken.run.unreached.count(token(rest[0].locator)) >= uses


def _acts(step: Step) -> bool:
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
