"""A fact, what the runs say of it, and how it stands in one checkout."""

from collections.abc import Callable
from typing import Literal

from qamem.domain.base import Value
from qamem.domain.learning.facts import BACKGROUND, Fact
from qamem.domain.runs import Scripts

STABLE_AFTER = 2  # passing runs
BROKEN_AFTER = 2  # failures in a row
CITED_RUNS = 5

# What one run says of one fact.
Mark = Literal[
    "support",  # it bears the fact out; for a locator, it held and the run passed
    "held",  # it held, in a run that did not pass
    "failed",  # the run failed on it
    "missed",  # it failed, and the run went on: a fallback, a soft assertion
    "replaced",  # a verified repair took its place
    "noted",  # someone said so, which is no support
    "observed",  # an agent's own browser action showed it, which is no support either
    "not_found",  # an agent's action found no one element with it. That only ends an observation.
]
HOLDS: tuple[Mark, ...] = ("support", "held")
AGAINST: tuple[Mark, ...] = ("failed", "missed")
BY_AGENTS: tuple[Mark, ...] = ("observed", "not_found")

# `edited` scripts still hold the locator, and `removed` ones do not. `unknown`: no supporting run's
# scripts could be established. All but `current` are stale.
Freshness = Literal["current", "edited", "removed", "unknown"]


class Tally(Value, frozen=True):
    support: int = 0
    held: int = 0  # supporting runs included
    failures: int = 0
    contradictions: int = 0  # failures and misses since it first held
    streak: int = 0  # failures and misses since it last held
    recoveries: int = 0  # those after which it held again, in the same project
    broken: bool = False  # in every project
    replaced: bool = False  # since it last held
    notes: int = 0
    first_at: int | None = None  # when it first held
    last_at: int | None = None  # when it last held
    last_seen: int = 0  # its latest mark of any kind
    evidence: tuple[str, ...] = ()  # the latest supporting runs, newest first
    sources: tuple[str, ...] = ()  # the learnings merged into it, whose marks count here too
    merged_into: str | None = None
    holds_in: tuple[str, ...] = ()  # the projects in which it has not failed since it last held
    fails_in: tuple[str, ...] = ()
    observed: int = 0  # agents' sessions that showed it. 0 if the last of them did not find it.

    @property
    def is_only_observed(self) -> bool:
        return self.observed > 0 and not self.held


def is_broken(streak: int, held: bool, replaced: bool) -> bool:
    """One failure may be chance, unless it never held or a repair has replaced it since."""
    return streak >= (1 if replaced or not held else BROKEN_AFTER)


class Learning(Value, frozen=True):
    id: str
    fact: Fact
    tally: Tally

    @property
    def order(self) -> tuple[bool, int, int, int, str]:
        """A key that sorts the best supported first."""
        tally = self.tally
        return tally.broken, -tally.support, -tally.held, -tally.last_seen, self.id

    @property
    def recallable(self) -> bool:
        """Whether the fact is a learning of its own: proven, or else labelled as observed."""
        is_placed = self.fact.page is not None and self.fact.type not in BACKGROUND
        return self.proven or (self.tally.observed > 0 and is_placed)

    @property
    def proven(self) -> bool:
        """Whether tests have given it enough evidence."""
        if self.tally.merged_into:
            return False
        match self.fact.type:
            case "stable_locator":
                return self.fact.page is not None and self.tally.support >= STABLE_AFTER
            case "insight":
                return True
            case kind:
                return kind not in BACKGROUND and self.tally.support > 0


class Belief(Value, frozen=True):
    """A learning as it stands in one checkout, with the fate of the locator that it rests on."""

    learning: Learning
    freshness: Freshness
    broken: bool
    streak: int
    contradictions: int
    evidence: tuple[str, ...]
    grounded: bool = True  # False only for a note that the gate rejects
    retired: bool = False  # the tests no longer use the locator that it recommends
    elsewhere: bool = False  # only the runs of other lines of history bear on it

    @property
    def stale(self) -> bool:
        return self.freshness != "current"

    @property
    def failing(self) -> bool:
        return self.streak > 0


def is_established(scripts: Scripts) -> bool:
    return bool(scripts) and None not in scripts.values()


def is_current(scripts: Scripts, hash_of: Callable[[str], str | None]) -> bool:
    """Whether every script of a run has the content that it had then."""
    return is_established(scripts) and all(hash_of(path) == then for path, then in scripts.items())
