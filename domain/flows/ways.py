"""The shortest proven way to a page, or through a test.

A way keeps every leg of its run that may have changed something. Between those, it takes the
shortest plain legs of any run that had done no more than it has. So a join skips nothing that a
later step could need.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, islice
from typing import NamedTuple

from qamem.domain.flows.legs import Leg, is_a_password, legs_of
from qamem.domain.pages.variables import has_variables
from qamem.domain.runs import Run

SIGNED_IN = "storage_state"
MOST_RUNS_READ = 50  # for one page, helper or goal
_MOST_SHORTENED = 12
_MOST_PAGES_SEARCHED = 40

Done = frozenset[tuple[object, ...]]


class Way(NamedTuple):
    legs: tuple[Leg, ...]
    assumed: tuple[Leg, ...] = ()  # what its run had done by the time it was on the first page
    signed_in: bool = False  # it starts by signing in, in place of its run's storage state

    @property
    def runs(self) -> list[Run]:
        return list({leg.run.id: leg.run for leg in self.legs}.values())

    @property
    def length(self) -> int:
        return sum(len(leg.actions) for leg in self.legs)

    @property
    def given(self) -> set[str]:
        """What its runs' browsers were given first."""
        given = {each for leg in self.legs for each in leg.run.preconditions}
        return given - {SIGNED_IN} if self.signed_in else given


class Ways:
    """Over some passing runs, of which only the few that bear on a question are read."""

    def __init__(self, runs: Sequence[Run], name: Callable[[str], str]) -> None:
        """The runs have their pages' stored names, and `name` gives the template of one."""
        self.runs = runs
        self._name = name
        self._legs: dict[str, list[Leg]] = {}
        self._visitors: defaultdict[str, list[Run]] = defaultdict(list)
        for run in runs:
            for page in dict.fromkeys(name(visit.page) for visit in run.visits):
                self._visitors[page].append(run)
        self.arrivals = cache(self._arrivals)

    @property
    def pages(self) -> list[str]:
        return list(self._visitors)

    def legs(self, run: Run) -> list[Leg]:
        if run.id not in self._legs:
            self._legs[run.id] = legs_of(run, self._name)
        return self._legs[run.id]

    def visitors(self, page: str) -> list[Run]:
        return self._visitors.get(page, [])

    def _arrivals(self, page: str) -> list[Sequence[Leg]]:
        """The legs of the runs that came to a page soonest, up to each time that they did."""

        def steps_before(run: Run) -> int:
            there = (at for at, step in enumerate(run.steps) if step.page in stored)
            return next(there, len(run.steps))

        runs = self.visitors(page)
        stored = {v.page for run in runs for v in run.visits if self._name(v.page) == page}
        return [
            legs[: place + 1]
            for legs in map(self.legs, heapq.nsmallest(MOST_RUNS_READ, runs, key=steps_before))
            for place, leg in enumerate(legs)
            if page != leg.source and page in leg.actions[-1].reached
        ]

    def best(
        self, proofs: Iterable[Sequence[Leg]], start: str | None, is_sound: Callable[[Leg], bool]
    ) -> Way | None:
        """Of ways that end as one of `proofs` does. `start` is the page that the browser is on."""
        way_in = self.best(self.arrivals(start), None, is_sound) if start else None
        done = frozenset(leg.key for leg in way_in.legs) if way_in else frozenset()
        whole = sorted((_from(legs, start, done) for legs in proofs), key=_least_cost)
        sound = (w for w in whole if all(_is_usable(leg, is_sound) for leg in _needed(w)))
        found = (self._shortened(way, start, is_sound) for way in islice(sound, _MOST_SHORTENED))
        return min(filter(None, found), key=_cost, default=None)

    def sign_in(
        self, is_sound: Callable[[Leg], bool], is_set_up: Callable[[Run], bool]
    ) -> Way | None:
        """How a browser with no session gets one. A set-up project's way comes first."""
        signing = (
            run
            for run in sorted(self.runs, key=is_set_up, reverse=True)
            if SIGNED_IN not in run.preconditions
            and any(step.action == "fill" and is_a_password(step) for step in run.steps)
        )
        proofs = [
            legs[: place + 1]
            for legs in map(self.legs, islice(signing, MOST_RUNS_READ))
            for place, leg in enumerate(legs)
            if leg.signs_in and not any(each.is_goto for each in legs[1:place])
        ]
        set_up = [legs for legs in proofs if is_set_up(legs[0].run)]
        return self.best(set_up, None, is_sound) or self.best(proofs, None, is_sound)

    def _shortened(
        self, way: Way, start: str | None, is_sound: Callable[[Leg], bool]
    ) -> Way | None:
        legs: list[Leg] = []
        between: list[Leg] = []
        done, here = frozenset(leg.key for leg in way.assumed), start
        for leg in (*way.legs, None):
            if leg is not None and leg.is_plain:
                between.append(leg)
                continue
            # Before a goto that is not plain, where the browser is makes no difference.
            goal = way.legs[-1].target if leg is None else leg.source
            if between and goal:
                is_usable = all(_is_usable(each, is_sound) for each in between)
                longest = Way(tuple(between)).length if is_usable else math.inf
                found = self._plain_way(
                    here, goal, between[0].run, done, is_sound, not legs, longest
                )
                if found is None and not is_usable:
                    return None
                legs += between if found is None else found
            if leg is not None:
                legs.append(leg)
                between, done, here = [], done | {leg.key}, leg.target
        if not legs or not (legs[0].is_goto or (start and legs[0].source == start)):
            return None
        return way._replace(legs=tuple(legs))

    def _plain_way(
        self,
        here: str | None,
        goal: str,
        run: Run,
        done: Done,
        is_sound: Callable[[Leg], bool],
        may_stay: bool,
        longest: float,
    ) -> list[Leg] | None:
        """One shorter than `longest`, and of those the one with most of the run's own legs."""
        order = count()
        pending: list[tuple[int, int, int, str | None, list[Leg]]] = [(0, 0, 0, goal, [])]
        reached: set[str | None] = set()
        while pending:
            length, borrowed, _, page, legs = heapq.heappop(pending)
            if length >= longest:
                break
            if legs and not _is_usable(legs[0], is_sound):
                continue
            if page in (None, here) and (legs or may_stay):
                return legs
            if page in reached or len(reached) > _MOST_PAGES_SEARCHED:
                continue
            reached.add(page)
            for *_, leg in self.arrivals(page) if page else ():
                is_free = leg.is_plain and leg.target == page and not leg.unseen
                can_follow = leg.after <= done and _needs_no_more(leg.run, run)
                if is_free and can_follow and (leg.source or leg.is_goto):
                    cost = length + len(leg.actions), borrowed + (leg.run.id != run.id)
                    heapq.heappush(pending, (*cost, next(order), leg.source, [leg, *legs]))
        return None


def after_signing_in(way: Way, sign_in: Way) -> Way:
    """For a browser that is on the sign-in page: it has no session, whatever the way's run had."""
    legs = sign_in.legs
    is_there = legs[-1].target == way.legs[-1].target and all(leg.is_plain for leg in way.legs)
    return Way(legs if is_there else legs + way.legs, signed_in=True)


def open_values(way: Way) -> int:
    """How many of its gotos need an id or a token, which a caller is unlikely to have."""
    steps = (leg.actions[0].step for leg in way.legs if leg.is_goto)
    return sum(
        has_variables(step.target or "") or bool(missing_keys(step.target, step.argument))
        for step in steps
    )


def missing_keys(target: str | None, keys: str | None) -> list[str]:
    """Those of a goto's query whose values were data."""
    kept = re.findall(r"[?&]([^=&#]+)=", target or "")
    return [key for key in (keys or "").split("&") if key and key not in kept]


def _from(legs: Sequence[Leg], start: str | None, done: Done) -> Way:
    """Less what a browser that is on `start` has been through."""
    there = [place + 1 for place, leg in enumerate(legs[:-1]) if start and leg.target == start]
    if not there:
        known = [place for place, leg in enumerate(legs[:-1]) if not leg.is_plain]
        there = [p + 1 for p in known if legs[p].after | {legs[p].key} <= done]
    skipped = max(there, default=0)
    return Way(tuple(legs[skipped:]), tuple(leg for leg in legs[:skipped] if not leg.is_plain))


def _needed(way: Way) -> Iterator[Leg]:
    return (leg for leg in way.legs if not leg.is_plain)


def _is_usable(leg: Leg, is_sound: Callable[[Leg], bool]) -> bool:
    return leg.can_replay and is_sound(leg)


def _needs_no_more(other: Run, run: Run) -> bool:
    given = {*other.preconditions} <= {*run.preconditions} and {*other.mocks} <= {*run.mocks}
    return given and other.viewport == run.viewport


def _doubts(way: Way) -> tuple[int, bool]:
    unseen = any(leg.unseen or leg.run.mocks for leg in way.legs)
    return open_values(way), unseen


def _least_cost(way: Way) -> tuple[object, ...]:
    return _doubts(way), sum(len(leg.actions) for leg in _needed(way)), _cost(way)


def _cost(way: Way) -> tuple[object, ...]:
    last = way.legs[-1]
    width = int((last.run.viewport or "0").partition("x")[0] or 0)
    is_unchecked = last.actions[-1].check is None
    return _doubts(way), way.length, len(way.runs), len(way.given), -width, is_unchecked
