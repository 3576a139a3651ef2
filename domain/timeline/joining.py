"""Which observations are of one attempt.

Matching goes from the surest evidence to the least sure, and each round is sorted by content, so
the result is a function of the set:

1. Observations with their own clock readings pair off, nearest starts first. A run takes one
   reading from each kind of artefact, which keeps apart repeats that ran side by side.
2. One that only knows a window (JUnit) is given to a single run inside it, so it bridges nothing.
3. One that was written afterwards (merged JUnit) is given to the last run that ended as it did.
4. An undated error context is given to a run that failed in the same way, if there is one.
5. A checkout's provenance follows the observation that it was made from.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from qamem.domain.runs import Observation, Run
from qamem.domain.timeline.combining import combine
from qamem.domain.timeline.failures import fingerprint
from qamem.domain.timeline.identity import has_lossy_name, join_key, same_test
from qamem.domain.times import DAY_MS

__all__ = ["day_before", "is_late", "is_reread", "is_undated", "join", "join_key", "span"]

_Group = list[Observation]
_FAILED = ("failed", "timedOut")
# A trace may begin this long after its attempt. A report's duration leaves that set-up out, so the
# report of a quick test can end before its trace begins.
_TRACE_DELAY_MS = 500


def span(observation: Observation) -> tuple[int, int]:
    """The first and last moment, both included, that the attempt may have covered."""
    delay = _TRACE_DELAY_MS if observation.source == "trace" else 0
    return observation.window or (observation.at - delay, observation.at + observation.duration_ms)


def is_undated(observation: Observation) -> bool:
    """All that is known is that the attempt came before its file was written."""
    return observation.window is not None and observation.window[0] == 0


def day_before(written: int) -> tuple[int, int]:
    """The window of an attempt whose report gives only the time at which it was written."""
    return written - DAY_MS, written


def is_late(observation: Observation) -> bool:
    """All that is known is that the attempt came in the day before its report was written."""
    window = observation.window
    return window is not None and window == day_before(window[1]) and window[1] <= observation.at


def is_reread(new: Observation, stored: Observation) -> bool:
    """One artefact, whose text may differ: what counts as data follows the scripts of the day."""

    def outline(each: Observation) -> object:
        ended = each.status, [failure.kind for failure in each.failures], each.partial
        timed = each.at, each.duration_ms, each.window, each.attempt
        did = each.scripts, each.git_commit, [step.action for step in each.steps]
        return each.source, each.case, timed, ended, did

    return outline(new) == outline(stored)


def join(observations: Iterable[Observation]) -> list[Run]:
    """The runs that sealed observations add up to, oldest first."""
    by_test: defaultdict[str, list[Observation]] = defaultdict(list)
    distinct = {observation.key: observation for observation in observations}
    for observation in sorted(distinct.values(), key=_in_order):
        by_test[join_key(observation)].append(observation)
    runs = [combine(group) for related in by_test.values() for group in _groups(related)]
    return sorted(runs, key=lambda run: (run.at, run.observations))


def _groups(observations: list[Observation]) -> list[_Group]:
    artefacts = [each for each in observations if each.source != "checkout"]
    groups = _pair_off([each for each in artefacts if each.window is None])
    estimates = [each for each in artefacts if each.window is not None]
    for estimate in sorted(estimates, key=_vagueness):
        if group := _run_for(estimate, groups):
            group.append(estimate)
        else:
            groups.append([estimate])
    anchors = {(each.case, each.at, each.duration_ms): group for group in groups for each in group}
    for provenance in (each for each in observations if each.source == "checkout"):
        if group := anchors.get((provenance.case, provenance.at, provenance.duration_ms)):
            group.append(provenance)
    return groups


def _vagueness(estimate: Observation) -> tuple[bool, bool]:
    return estimate.source == "error-context", is_late(estimate)


def _run_for(estimate: Observation, groups: list[_Group]) -> _Group | None:
    if is_undated(estimate):
        return _failed_alike(estimate, groups)
    return (_last_alike if is_late(estimate) else _inside_window)(estimate, groups)


def _in_order(observation: Observation) -> tuple[int, int, str]:
    return observation.at, observation.attempt or 0, observation.key


def _pair_off(timed: list[Observation]) -> list[_Group]:
    group_of = {observation.key: [observation] for observation in timed}
    for a, b in sorted(_concurrent_pairs(timed), key=_distance):
        ours, theirs = group_of[a.key], group_of[b.key]
        if ours is not theirs and all(_can_share_run(x, y) for x in ours for y in theirs):
            ours += theirs
            group_of.update((observation.key, ours) for observation in theirs)
    return list({id(group): group for group in group_of.values()}.values())


def _concurrent_pairs(timed: list[Observation]) -> Iterator[tuple[Observation, Observation]]:
    running: list[Observation] = []
    for later in timed:
        running = [each for each in running if span(each)[1] >= later.at - _TRACE_DELAY_MS]
        for earlier in running:
            if _coincide(earlier, later) and _can_share_run(earlier, later):
                yield earlier, later
        running.append(later)


def _coincide(earlier: Observation, later: Observation) -> bool:
    if earlier.source != "trace" and span(later)[0] <= earlier.at:
        return True
    # Half of the shorter one's time is asked for, since a slow teardown grazes the next run.
    shared = min(span(earlier)[1], span(later)[1]) - later.at
    return 2 * shared >= min(earlier.duration_ms, later.duration_ms)


def _ended_alike(a: Observation, b: Observation) -> bool:
    if a.failure and b.failure:
        return fingerprint(a.failure) == fingerprint(b.failure)
    return a.status == b.status or (a.status in _FAILED and b.status in _FAILED)


def _distance(pair: tuple[Observation, Observation]) -> tuple[bool, bool, int, bool, int, str, str]:
    a, b = pair
    disagree = len({a.status, b.status} - {None}) > 1
    longer_by = abs(a.duration_ms - b.duration_ms)
    return disagree, not _ended_alike(a, b), b.at - a.at, a.case != b.case, longer_by, a.key, b.key


def _can_share_run(a: Observation, b: Observation) -> bool:
    if not same_test(a, b) or not _attempts_agree(a, b):
        return False
    # pytest writes a trace for each browser context, and never runs a test beside itself.
    return a.source != b.source or has_lossy_name(a) or _same_artefact(a, b)


def _same_artefact(a: Observation, b: Observation) -> bool:
    """One artefact read twice: in another workspace, by a newer reader, or whole at last."""
    alike = (a.duration_ms, a.status) == (b.duration_ms, b.status)
    return a.at == b.at and (alike or a.partial or b.partial)


def _attempts_agree(a: Observation, b: Observation) -> bool:
    for one, other in ((a, b), (b, a)):
        if one.source == other.source or one.source != "junit" or one.status != "passed":
            continue
        # JUnit's pass is the last attempt of unknown many: never lend it to one that failed.
        if other.status in _FAILED and not has_lossy_name(other):
            return False
        return other.attempt is None or other.attempt >= (one.attempt or 0)
    return a.attempt is None or b.attempt is None or a.attempt == b.attempt


def _inside_window(estimate: Observation, groups: list[_Group]) -> _Group | None:
    """Estimates come in order, so the earliest run that fits keeps repeats in their order."""

    def fits(group: _Group) -> bool:
        overlaps = any(_overlap(estimate, each) for each in group)
        return overlaps and all(_can_share_run(estimate, each) for each in group)

    def misfit(group: _Group) -> tuple[bool, bool, bool, bool, bool, int]:
        return (
            all(each.source != estimate.source for each in group),
            any(each.status not in (None, estimate.status) for each in group),
            not any(_ended_alike(estimate, each) for each in group),
            all(each.case.spec != estimate.case.spec for each in group),
            all(each.duration_ms != estimate.duration_ms for each in group),
            group[0].at,
        )

    return min(filter(fits, groups), key=misfit, default=None)


def _last_alike(late: Observation, groups: list[_Group]) -> _Group | None:
    """It may be of a run that was never ingested, so it must not change how this one ended."""

    def fits(group: _Group) -> bool:
        taken = any(each.source == late.source and is_late(each) for each in group)
        related = all(same_test(late, each) and _attempts_agree(late, each) for each in group)
        agree = all(each.status is None or _ended_alike(late, each) for each in group)
        ended = any(each.status and _overlap(late, each) for each in group)
        return related and agree and ended and not taken

    return max(filter(fits, groups), key=lambda group: group[0].at, default=None)


def _failed_alike(undated: Observation, groups: list[_Group]) -> _Group | None:
    """Counting a repeated failure once does less harm than counting one failure twice."""

    def fits(group: _Group) -> bool:
        related = all(same_test(undated, each) and _attempts_agree(undated, each) for each in group)
        return related and any(_overlap(undated, each) and may_be(each) for each in group)

    def may_be(other: Observation) -> bool:
        if undated.failure is None or other.failure is None:
            return other.status in _FAILED
        return fingerprint(undated.failure) == fingerprint(other.failure)

    return min(filter(fits, groups), key=lambda group: abs(group[0].at - undated.at), default=None)


def _overlap(a: Observation, b: Observation) -> bool:
    (a_start, a_end), (b_start, b_end) = span(a), span(b)
    return a_start <= b_end and b_start <= a_end
