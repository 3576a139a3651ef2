"""Code that a test hands to Playwright: what it waits for, and scripts that change the page.

A run records these calls and none of their code, so they are compared in the source.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from qamem.domain.diagnosis.page_claims import Code
from qamem.domain.diagnosis.proof import Objection


class Wait(NamedTuple):
    call: str
    conditions: frozenset[Code]  # all must hold
    guarded: bool
    place: str


class PageWrite(NamedTuple):
    call: str
    code: Code
    place: str


def judge_waits(then: Sequence[Wait], now: Sequence[Wait], may_go: bool) -> Objection | None:
    """`may_go`: the waits only kept the test in step with the page, so one may be dropped."""
    spare, lost = list(now), []
    for old in sorted(then, key=lambda wait: (-len(wait.conditions), wait.guarded)):
        heirs = [new for new in spare if _asks_as_much(old, new)]
        if heirs:
            spare.remove(min(heirs, key=lambda wait: len(wait.conditions)))
        else:
            lost.append(old)
    for old in lost:
        if rivals := [new for new in spare if new.call == old.call]:
            return _changed(old, max(rivals, key=lambda new: len(new.conditions & old.conditions)))
        if not (may_go or old.guarded):
            return Objection("weakened", f"{old.call}, at {old.place} before, is gone")
    return None


def judge_writes(then: Sequence[PageWrite], now: Sequence[PageWrite]) -> Objection | None:
    """For a test that failed: like a mock, a new script can supply what the app did not."""
    added = Counter(each.code for each in now) - Counter(each.code for each in then)
    for new in now:
        if new.code in added:
            reason = f"it now runs a script that can change the page: {new.call} at {new.place}"
            return Objection("weakened", reason)
    return None


def _asks_as_much(old: Wait, new: Wait) -> bool:
    return old.call == new.call and old.conditions <= new.conditions and new.guarded <= old.guarded


def _changed(old: Wait, new: Wait) -> Objection:
    at, lost = f"{new.call} at {new.place}", old.conditions - new.conditions
    if not lost:
        return Objection("weakened", f"{at} is now inside an `if` or a `try`")
    gained = new.conditions - old.conditions
    if all(any(_is_looser(was, now) for was in lost) for now in gained):
        return Objection("weakened", f"{at} now asks for less")
    return Objection("expectation_changed", f"{at} now waits for something else")


def _is_looser(was: Code, now: Code) -> bool:
    """Whether a condition gained an alternative, or keeps only part of a text."""
    if now.count("||") > was.count("||"):
        return True
    return len(was) == len(now) and all(new in old for old, new in zip(was, now, strict=True))
