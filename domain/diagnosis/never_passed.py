"""Whether a new locator replaced the failed one, in a test that has never passed.

Deleting a step, or inserting one before it, also puts another locator in its place. With no pass
to compare, what tells these apart is the script as it was at the failure.
"""

from collections.abc import Sequence

from qamem.domain.diagnosis.alignment import Break, ReplacementStep, share_a_word
from qamem.domain.runs import Run, Step
from qamem.domain.scripts.unreached import END, HIDDEN, token


def is_replacement(broken: Break, replacement: ReplacementStep, run: Run) -> bool:
    old, then = broken.step, broken.run
    same_line = (old.file, old.line) == (replacement.step.file, replacement.step.line)
    if same_line and _unchanged(then, run, then.case.spec, old.file):
        return True  # only a file that defines locators can have changed
    if token(old.locator) in run.unreached or _may_be_inserted(broken, replacement, run.steps):
        return False
    if not then.unreached:
        return "record" in then.sources  # which need not come with any script
    if then.unreached[0] == END:
        return same_line and (old.file == then.case.spec or _unchanged(then, run, then.case.spec))
    return then.unreached[0] != HIDDEN and replacement.index <= broken.index


def _may_be_inserted(broken: Break, replacement: ReplacementStep, steps: Sequence[Step]) -> bool:
    """Whether the step after the replacement could as well be the failed one, rewritten."""
    if replacement.index + 1 >= len(steps):
        return False
    own, rival = replacement.step, steps[replacement.index + 1]
    if (rival.action, rival.matcher) != (own.action, own.matcher):
        return False
    if broken.run.unreached:
        return token(rival.locator) not in broken.run.unreached
    # With no script, every later step looks new.
    return rival.page == own.page and not share_a_word(broken.step, own)


def _unchanged(then: Run, now: Run, *paths: str | None) -> bool:
    return all(
        path and then.scripts.get(path) and then.scripts[path] == now.scripts.get(path)
        for path in paths
    )
