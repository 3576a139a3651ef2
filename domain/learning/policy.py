"""What state a fact is in, whether it is offered, and in what order.

Every tool, command and view asks here, so that they all say the same of one fact.
"""

from collections.abc import Collection, Iterable
from typing import Literal

from qamem.domain.learning.learnings import STABLE_AFTER, Belief, Tally

State = Literal[
    "trusted", "seen", "stale", "contradicted", "unverified", "retired", "broken", "merged",
    "elsewhere", "observed",
]  # fmt: skip
_NOT_OFFERED: tuple[State, ...] = ("unverified", "retired", "broken", "merged", "elsewhere")


def state_of(belief: Belief) -> State:
    """The worst that can be said of it."""
    if belief.elsewhere:
        return "elsewhere"
    if belief.learning.tally.merged_into:
        return "merged"
    if belief.broken:
        return "broken"
    if belief.retired:
        return "retired"
    if not belief.grounded:
        return "unverified"
    if belief.failing:
        return "contradicted"
    if belief.learning.tally.is_only_observed:
        return "observed"
    if not belief.learning.proven:
        return "seen"
    return "stale" if belief.stale else "trusted"


def is_offered(belief: Belief) -> bool:
    """Whether it may be given as something to use. One that is not may still be listed."""
    return state_of(belief) not in _NOT_OFFERED


def is_recalled(belief: Belief) -> bool:
    """Whether it is offered, and has enough evidence to answer a question by itself."""
    return belief.learning.recallable and is_offered(belief)


def is_stable(belief: Belief) -> bool:
    """Zibby's word for a locator that is offered and has held in enough passing runs."""
    return belief.learning.tally.support >= STABLE_AFTER and is_offered(belief)


def needs_attention(belief: Belief) -> bool:
    """Whether it is failing where a test still uses it."""
    return belief.failing and not belief.retired


def doubt(belief: Belief) -> tuple[bool, ...]:
    """A key that sorts the soundest first. It is all false for one that is in no doubt."""
    return belief.broken, not is_offered(belief), belief.failing, belief.stale


def rank(belief: Belief) -> tuple[object, ...]:
    """A key that sorts the best first: by doubt, then by evidence."""
    return doubt(belief), belief.learning.order


def offered(beliefs: Iterable[Belief]) -> list[Belief]:
    return sorted(filter(is_offered, beliefs), key=rank)


def by_project(tally: Tally, ran_in: Collection[str] = ()) -> str | None:
    """Where projects differ, how. `ran_in` are those in which the fact's tests have passed."""
    holds, fails = ", ".join(tally.holds_in), ", ".join(tally.fails_in)
    if holds and fails:
        return f"holds in {holds}, fails in {fails}"
    if any(project not in (*tally.holds_in, *tally.fails_in) for project in ran_in):
        return f"seen only in {holds}" if holds else f"fails in {fails}" if fails else None
    return None
