"""What has been tried in place of a locator, and how that ended."""

from typing import NamedTuple

from qamem.daemon.store.reader import Reader
from qamem.domain.learning.facts import Change, FailedFix
from qamem.domain.learning.learnings import Belief
from qamem.rollups import View, lookups


class Fixes(NamedTuple):
    """Each list has the latest first."""

    verified: list[Belief]
    failed: list[Belief]  # failed fixes, and repairs that have broken since


def fixes_of(reader: Reader, locator: str, page: str | None) -> Fixes:
    """Repairs of a locator in any test. A repair of a repair counts as one of the original too."""
    changes = [
        (learning, fact)
        for kind in ("healing_outcome", "failed_fix")
        for learning in lookups.best_facts(reader.view, kind)
        if isinstance(fact := learning.fact, Change)
        and fact.old_locator
        and (page is None or fact.page in (page, None))
    ]
    changes.sort(key=lambda each: -each[0].tally.last_seen)
    latest: dict[str | None, Belief] = {}
    lineage = [locator]
    for replaced in lineage:
        for learning, fact in changes:
            if fact.old_locator != replaced or fact.locator == locator:
                continue
            belief = reader.judge(learning)
            # A test can fail again for reasons of its own, which takes nothing from a repair.
            if fact.locator not in latest or _stands(belief):
                latest[fact.locator] = belief
            if learning.recallable and belief.broken and fact.locator not in (None, *lineage):
                lineage.append(str(fact.locator))
    return Fixes(
        verified=[belief for belief in latest.values() if _stands(belief)],
        failed=[belief for belief in latest.values() if not _stands(belief)],
    )


def tried_for(view: View, locator: str, page: str | None) -> str | None:
    """The locator that this one was last tried in place of."""
    tries = [
        (learning.tally.last_seen, fact.old_locator)
        for learning in lookups.facts_with_locator(view, locator)
        if isinstance(fact := learning.fact, Change) and fact.old_locator and fact.page == page
    ]
    return max(tries)[1] if tries else None


def _stands(belief: Belief) -> bool:
    return not isinstance(belief.learning.fact, FailedFix) and not belief.broken
