"""Which failures are flakes, and how a test's duration has moved.

A flake is a failure on code with which the test also passed. One that an edit or a new commit
explains is none, and nor is one that the test has not yet got over.
"""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Run, Scripts

# Nobody edits an app between two attempts that are this close: they are of one `--repeat-each`.
_BACK_TO_BACK_MS = 2000
_MOST_FILES_LISTED = 5  # of a run's uncommitted edits
# A change in duration is noise unless it is over both.
_NOTABLE_SHARE, _NOTABLE_MS = 0.2, 100


class Ending(NamedTuple):
    """One attempt, and the code that it had."""

    at: int
    duration_ms: int
    attempt: int
    revision: Revision
    scripts: Scripts


class Failed(NamedTuple):
    run: str
    failure: Ending
    earlier_pass: Ending | None
    later_pass: Ending | None


class Pace(NamedTuple):
    """Medians, of the latest passes and of as many of the earliest."""

    now_ms: int
    before_ms: int | None  # None: there is one pass

    @property
    def change(self) -> float | None:
        return round(self.now_ms / self.before_ms - 1, 3) if self.before_ms else None

    @property
    def has_moved(self) -> bool:
        gap = abs(self.now_ms - (self.before_ms or self.now_ms))
        return gap > max(_NOTABLE_MS, _NOTABLE_SHARE * (self.before_ms or 0))


def is_flake(failed: Failed) -> bool:
    _, failure, earlier, later = failed
    if later is None:
        return False
    if (later.attempt > failure.attempt and not _differ(failure, later)) or _same_code(
        failure, later
    ):
        return True
    # A test that passed again only once it was edited was broken, by something that left no sign.
    return earlier is not None and _same_code(earlier, failure) and not _was_edited(failure, later)


def wobbling_step(run: Run) -> str | None:
    """Where a failed run stopped, in a few words."""
    failure = run.failure
    if failure is None:
        return None
    step = run.steps[failure.step] if failure.step is not None and run.steps else None
    words = (
        [step.matcher or step.action, step.locator or step.target] if step else [failure.locator]
    )
    said = " ".join(filter(None, words))
    return said or failure.message


def pace(passes: int, first: Sequence[int], last: Sequence[int]) -> Pace:
    """`first` is oldest first, and `last` newest first. A third of the passes are on each side."""
    side = max(passes // 3, 1)
    return Pace(round(median(last[:side])), round(median(first[:side])) if passes > 1 else None)


def turning_point(durations: Sequence[int], pace: Pace) -> int:
    """The pass from which durations are best told as `now_ms`, and those before as `before_ms`."""
    before = pace.before_ms or pace.now_ms
    best, lead, most = 0, 0, 0
    for place, duration in enumerate(durations):
        lead += 1 if abs(duration - before) < abs(duration - pace.now_ms) else -1
        if lead > most:
            best, most = place + 1, lead
    return min(best, len(durations) - 1)


def _was_edited(one: Ending, other: Ending) -> bool:
    """A failed run may stop before it gets to some of its scripts."""
    if one.scripts == other.scripts:
        return False
    shared = one.scripts.keys() & other.scripts.keys()
    return any(len({one.scripts[path], other.scripts[path]} - {None}) > 1 for path in shared)


def _differ(one: Ending, other: Ending) -> bool:
    first, second = one.revision, other.revision
    if first.commit and second.commit and first.commit != second.commit:
        return True
    return _edited_files(first) != _edited_files(second) or _was_edited(one, other)


def _edited_files(revision: Revision) -> set[str]:
    return set(revision.uncommitted.files) if revision.uncommitted else set()


def _same_code(first: Ending, second: Ending) -> bool:
    if _differ(first, second):
        return False
    if 0 <= second.at - first.at <= first.duration_ms + _BACK_TO_BACK_MS:
        return True
    known = {
        path for path, content in first.scripts.items() if content and second.scripts.get(path)
    }
    if edits := first.revision.uncommitted:
        # What an uncommitted file held is known only if it is a script.
        return len(edits.files) < _MOST_FILES_LISTED and all(
            any(f"/{file}".endswith(f"/{path}") for path in known) for file in edits.files
        )
    return (first.revision.is_known and second.revision.is_known) or bool(known)
