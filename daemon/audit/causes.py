"""The runs, edits and reverts behind a change."""

from collections.abc import Collection, Iterable
from functools import cache
from itertools import islice

from qamem.daemon.queries.rows import (
    BeliefRow,
    CommitRef,
    MarkedRun,
    Subject,
    belief_row,
    commit_ref,
    marked_run,
    subject,
)
from qamem.daemon.registry import Result
from qamem.daemon.store.reader import Reader
from qamem.domain.learning.changes import Kind
from qamem.domain.learning.learnings import Belief, Mark
from qamem.rollups import history
from qamem.rollups.lookups import MarkRow

_RUNS_CITED = 3
_SCRIPT_SETS = 20
_AGAINST: tuple[Mark, ...] = ("failed", "missed", "replaced")
_FOR: tuple[Mark, ...] = ("support", "held")
_MARKS: dict[Kind, tuple[Mark, ...]] = {
    "broken": _AGAINST,
    "contradicted": _AGAINST,
    "demoted": (),
    "stale": (),
    "repaired": ("support", "replaced"),
    "retracted": _AGAINST + _FOR,
}


class Causes(Result):
    """The latest few runs, the edited scripts, and the reasons given for reverts."""

    commit: CommitRef | None
    runs: list[MarkedRun]
    edits: list[str]
    reverts: list[str]


class FactEvent(Result):
    """What became of a fact. It did not exist at an end that is None."""

    kind: Kind
    subject: Subject
    before: BeliefRow | None
    after: BeliefRow | None
    cause: Causes


class CommitRange:
    """What happened between two commits, the later of which is at `position`."""

    def __init__(
        self,
        reader: Reader,
        position: int,
        keys: Collection[str],
        edited: Collection[str],
        runs: Iterable[history.Arrival] = (),
    ) -> None:
        """`keys` are of the records that only one of the two has, and `edited` scripts differ.

        `runs` are any others that only one of the two believes.
        """
        self._view, self._checkout = reader.view, reader.checkout.name
        self._position = position
        self._edited = edited
        self._retractions = history.retractions(self._view, keys)
        self._run = cache(self._view.run)
        self.arrivals = {each.run: each for each in (*history.arrivals(self._view, keys), *runs)}
        times = [each.at for each in self.arrivals.values()]
        self._times = min(times, default=0), max(times, default=-1)

    def event(self, kind: Kind, before: Belief | None, after: Belief | None) -> FactEvent:
        belief = after or before
        assert belief is not None
        fact = belief.learning.fact
        ids = [fact.id]
        if fact.rests_on and kind in ("broken", "contradicted", "recovered"):
            ids.append(fact.rests_on)
        runs = self._runs(ids, _MARKS.get(kind, _FOR))
        turned = before and after and before.stale != after.stale
        edits = sorted(self._edits(belief)) if turned and not runs else []
        reverts = [
            (position, decision.reason)
            for position, decision in self._retractions
            if (kind == "retracted" or not runs) and not edits
            if any(history.last_change(self._view, each, position) == position for each in ids)
        ]
        positions = [
            *(self.arrivals[run.id].position for run in runs),
            *(history.last_edit(self._view, self._checkout, e, self._position) for e in edits),
            *(position for position, _ in reverts),
        ] or [history.last_change(self._view, fact.id, self._position)]
        cause = Causes(
            commit_ref(self._view, max(positions)),
            runs=[] if reverts else runs,
            edits=edits,
            reverts=[reason for _, reason in reverts],
        )
        return FactEvent(kind, subject(fact), belief_row(before), belief_row(after), cause)

    def _runs(self, ids: Iterable[str], marks: Iterable[Mark]) -> list[MarkedRun]:
        rows: list[MarkRow] = []
        for fact_id in ids:
            for mark in marks:
                during = history.marks_during(self._view, fact_id, mark, *self._times)
                rows += islice((row for row in during if row.run in self.arrivals), _RUNS_CITED)
        latest = {row.run: row for row in sorted(rows, key=lambda row: -row.at)}
        return [
            marked_run(run, row.mark)
            for row in islice(latest.values(), _RUNS_CITED)
            if (run := self._run(row.run))
        ]

    def _edits(self, belief: Belief) -> set[str]:
        # A note has no scripts of its own: it turns with the facts that ground it.
        behind = script_paths(self._view.scripts_behind(belief.learning))
        return behind.intersection(self._edited) if behind else set(self._edited)


def script_paths(script_sets: Iterable[Iterable[str]]) -> set[str]:
    """The paths in the newest sets of scripts. Older sets are the same files, as they were."""
    return {path for cited in islice(script_sets, _SCRIPT_SETS) for path in cited}
