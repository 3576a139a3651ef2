"""What became of a learning between two commits, in the one word that a reviewer needs most."""

from typing import Literal, get_args

from qamem.domain.learning.learnings import Belief, Tally
from qamem.domain.learning.policy import is_recalled

# What needs attention comes first.
Kind = Literal[
    "broken", "contradicted", "failed", "fix_failed", "retracted", "demoted", "stale",
    "repaired", "recovered", "current", "promoted", "gained", "reinforced",
]  # fmt: skip
KINDS: tuple[Kind, ...] = get_args(Kind)

# They would only repeat what is reported of the page's locators and failures.
_NOT_REPORTED = ("page_visit", "fragile_step")
# Report new failures; ignore their staleness.
_FAILURES: dict[str, Kind] = {"failure_pattern": "failed", "failed_fix": "fix_failed"}


def change_between(before: Belief | None, after: Belief | None) -> Kind | None:
    """None when nothing changed that is worth a line."""
    either = after or before
    if either is None or either.learning.fact.type in _NOT_REPORTED:
        return None
    if after is None:
        return "retracted"
    was, now = before.learning.tally if before else Tally(), after.learning.tally
    if failure := _FAILURES.get(after.learning.fact.type):
        return "retracted" if _lessened(was, now) else failure if was != now else None
    if setback := _setback(before, after):
        return setback
    if _lessened(was, now):
        return "retracted"
    if after.learning.fact.type == "healing_outcome" and now.support > was.support:
        return "repaired"
    if before is None:
        return "gained"
    grew = now.held > was.held or now.notes > was.notes or now.observed > was.observed
    return _change_of_state(before, after) or ("reinforced" if grew else None)


def _setback(before: Belief | None, after: Belief) -> Kind | None:
    streak, contradictions = (before.streak, before.contradictions) if before else (0, 0)
    if after.broken:
        return "broken" if after.streak > streak or not (before and before.broken) else None
    worse = after.streak > streak or after.contradictions > contradictions
    return "contradicted" if worse else None


def _change_of_state(before: Belief, after: Belief) -> Kind | None:
    if before.streak and not after.streak and after.grounded:
        return "recovered"
    if before.learning.recallable and after.learning.proven and not before.learning.proven:
        return "promoted"
    if before.retired != after.retired and not after.broken:
        return "stale" if after.stale else "current"
    if is_recalled(before) != is_recalled(after):
        return "promoted" if is_recalled(after) else "demoted"
    if before.stale != after.stale and after.grounded and not after.broken:
        return "stale" if after.stale else "current"
    return None


def _lessened(was: Tally, now: Tally) -> bool:
    return (
        now.support < was.support
        or now.held < was.held
        or now.failures < was.failures
        or now.notes < was.notes
    )
