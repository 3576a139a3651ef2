"""An earlier run with its checks worded as they are now, where the source shows them to be kept.

A run cannot tell that `toHaveText` expects what `toBe` did, nor name a check that has a message.
It still shows whether the check is reached, and on which element.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from qamem.domain.diagnosis.alignment import edited_blocks
from qamem.domain.diagnosis.written_checks import UNNAMED, WrittenCheck
from qamem.domain.runs import Run, Step


def reworded(run: Run, after: Run, pairs: Sequence[tuple[WrittenCheck, WrittenCheck]]) -> Run:
    """Each step keeps its index, since failures refer to it."""
    blocks = edited_blocks(run.steps, after.steps)
    removed = [at for gone, _ in blocks for at in gone]
    steps = list(run.steps)
    for new in (after.steps[at] for _, added in blocks for at in added):
        for old in (old for old, heir in pairs if _is_step_of(heir, new)):
            if (found := _source_of(new, old, steps, removed)) is None:
                continue
            at, read = found
            removed = [each for each in removed if each not in found]
            steps[at] = _worded_as(new, steps[at], new if read is None else steps[read])
            break
    return replace(run, steps=tuple(steps))


def _source_of(
    new: Step, old: WrittenCheck, steps: Sequence[Step], removed: Sequence[int]
) -> tuple[int, int | None] | None:
    """The steps that made the old check and read its value. A Python `assert` only reads."""
    action = old.spelling.read if old.spelling else ""
    if not action and (new.locator or new.expected):
        return None  # the runs show both, and are the better judge
    located = [at for at in removed if steps[at].locator and new.locator]
    reads = [at for at in located if steps[at].action == action]
    read = min(reads, key=lambda at: steps[at].locator != new.locator, default=None)
    checks = [at for at in removed if not steps[at].locator and _is_step_of(old, steps[at])]
    at = min(checks, key=lambda at: at < (read or 0), default=None) if old.step_name else read
    return None if at is None else (at, read)


def _is_step_of(check: WrittenCheck, step: Step) -> bool:
    if step.matcher == UNNAMED:
        return check.has_message
    return bool(step.matcher) and check.step_name == f"{'not.' * step.negated}{step.matcher}"


def _worded_as(new: Step, old: Step, read: Step) -> Step:
    return replace(
        old,
        action=new.action,
        matcher=new.matcher,
        negated=new.negated,
        expected=new.expected,
        verdict=new.verdict if old.ok else old.verdict,
        locator=read.locator,
        selector=read.selector,
        element=read.element,
    )
