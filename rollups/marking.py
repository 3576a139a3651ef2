"""Put each run through the rules, and give the ledger their marks.

A run's steps are judged by themselves. Its failure, and what it repairs, are judged against the
test's earlier runs, so a change to one run has the later ones judged again, up to their next pass.

No git is at hand here. A run looks back along its own branch, and a mark that rests on a failure
from any other counts only where git shows that the failure's commit led to the run's.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from qamem.domain.diagnosis.history import history_sightings
from qamem.domain.diagnosis.repairs import STREAK_LIMIT
from qamem.domain.learning.extraction import Sighting, sightings
from qamem.domain.learning.lines import Revision
from qamem.domain.learning.projects import side_by_side
from qamem.domain.pages.tree import Node
from qamem.domain.runs import Case, Run
from qamem.rollups.codec import AMONG, Interner, array, test_of, unpack_revision
from qamem.rollups.ledger import Citation, Ledger
from qamem.rollups.rows import RUNS, RunDecoder
from qamem.rollups.runs import FAILED, PASSED_WITH_STEPS, RunChanges, stored_run

# The cases that share a history. Some artefacts name no project, and may be of any.
KIN = "SELECT id FROM cases WHERE test = ?2 AND (?1 IN (name, test) OR name = test)"
_BEFORE = "at <= :at AND (at, id) < (:at, :id)"
_MOST_OTHER_BRANCHES = 3


class _Earlier(NamedTuple):
    at: int
    id: str
    revision: int


class Marker:
    """Good for as long as the templates stay the same."""

    def __init__(
        self,
        db: sqlite3.Connection,
        interner: Interner,
        decoder: RunDecoder,
        tree_of: Callable[[str], Node | None],
    ) -> None:
        self.decoder = decoder
        self._db = db
        self._interner = interner
        self._tree_of = tree_of
        self._by_shape: dict[int, list[Citation]] = {}
        self._revision = cache(partial(_read_revision, db))

    def mark(self, ledger: Ledger, changes: RunChanges) -> None:
        kept = {run.id for run in changes.after}
        for run in (each for each in changes.before if each.id not in kept):
            ledger.put(f"steps:{run.id}", [])
            ledger.put(f"history:{run.id}", [])
        for run in changes.after:
            self._mark_steps(ledger, run.id)
        places = ((run.case, run.at, run.id) for run in (*changes.before, *changes.after))
        self._mark_histories(ledger, places)

    def mark_again(self, ledger: Ledger, shapes: Iterable[int]) -> None:
        """The runs of these shapes, whose pages have new names."""
        places = []
        query = f"SELECT id FROM runs WHERE shape {AMONG}"
        for [name] in self._db.execute(query, (array(shapes),)).fetchall():
            run = self._mark_steps(ledger, name)
            places.append((run.case, run.at, name))
        self._mark_histories(ledger, places)

    def _mark_steps(self, ledger: Ledger, name: str) -> Run:
        query = "SELECT shape, revision FROM runs WHERE id = ?"
        shape, revision = self._db.execute(query, (name,)).fetchone()
        run = self._run(name)
        if shape not in self._by_shape:
            self._by_shape[shape] = ledger.citations(sightings(run), run)
            if (stored := stored_run(self._db, name)) != run:
                _keep_ids(ledger, sightings(stored))
        cited = (c._replace(at=run.at, run=name, revision=revision) for c in self._by_shape[shape])
        ledger.put(f"steps:{name}", cited)
        return run

    def _mark_histories(self, ledger: Ledger, changed: Iterable[tuple[Case, int, str]]) -> None:
        places: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
        for case, at, name in changed:
            places[test_of(case)].append((at, name))
        for test, own in places.items():
            cases = self._db.execute("SELECT id FROM cases WHERE test = ?", (test,)).fetchall()
            for name in (name for [case] in cases for name in self._affected(case, own)):
                self._mark_history(ledger, self._run(name))

    def _affected(self, case: int, changed: list[tuple[int, str]]) -> Iterator[str]:
        """The runs at and after some changes, up to each branch's next pass with steps."""
        waiting = sorted(changed, reverse=True)
        rows = self._db.execute(
            """SELECT at, id, revision, grade FROM runs
            WHERE case_id = ? AND grade IN (-1, 0, 1, 2) AND at >= ?""",
            (case, waiting[-1][0]),
        )
        passed: set[object] = set()
        for at, name, revision, grade in sorted(rows):
            is_changed = False
            while waiting and waiting[-1] <= (at, name):
                is_changed = waiting.pop() == (at, name)
                passed.clear()
            if (strand := self._revision(revision).strand) not in passed:
                yield name
            if grade == PASSED_WITH_STEPS and not is_changed:
                passed.add(strand)

    def _mark_history(self, ledger: Ledger, run: Run) -> None:
        if not (run.passed or run.failed):
            return ledger.put(f"history:{run.id}", [])
        own, others = self._failures_before(run)
        citations: list[Citation] = []
        made: set[tuple[str, str, str]] = set()
        for group in ([], *others):
            failures = [self._run(each.id) for each in sorted([*own, *group])[-STREAK_LIMIT:]]
            failures = [each for each in failures if not side_by_side(each, run)]
            last_pass = self._last_pass(run, failures) if failures or run.failed else None
            found = history_sightings(run, failures, last_pass, self._tree_of)
            new = [each for each in found if (each.fact.id, each.mark, each.run.id) not in made]
            made.update((each.fact.id, each.mark, each.run.id) for each in new)
            after = self._revision(group[0].revision) if group else None
            citations += ledger.citations(new, run, after)
            if new and (stored := stored_run(self._db, run.id)) != run:
                earlier = [stored_run(self._db, each.id) for each in failures]
                last_pass = last_pass and stored_run(self._db, last_pass.id)
                _keep_ids(ledger, history_sightings(stored, earlier, last_pass, self._tree_of))
        return ledger.put(f"history:{run.id}", citations)

    def _failures_before(self, run: Run) -> tuple[list[_Earlier], list[list[_Earlier]]]:
        """Its branch's since that last passed. Then, by branch, others' since any pass."""
        revision, test = Revision.of(run), test_of(run.case)
        kin = self._db.execute(
            f"SELECT id, name FROM cases WHERE id IN ({KIN})", (run.case.id, test)
        )
        standing = [each for case in kin.fetchall() for each in self._standing(run, *case)]
        groups: defaultdict[object, list[_Earlier]] = defaultdict(list)
        for failure in sorted(standing, reverse=True):
            failed = self._revision(failure.revision)
            groups[None if revision.follows(failed) else failed.strand].append(failure)
        return groups.pop(None, []), list(groups.values())[:_MOST_OTHER_BRANCHES]

    def _standing(self, run: Run, case: int, name: str) -> Iterator[_Earlier]:
        """A failure with no project is settled by the next pass in any."""
        revision, failures = Revision.of(run), self._earlier(run, [case], FAILED)
        kin = self._kin(name, test_of(run.case)) if failures else []
        is_recent = True
        for failure in failures:
            failed = self._revision(failure.revision)
            is_own = failed.is_known and revision.follows(failed)
            if not (is_own or is_recent):
                continue
            for passed in self._passes(failure, run, kin):
                if revision.follows(passed):
                    return
                # Someone else's edits may never be committed.
                is_recent &= passed.uncommitted is not None
                if not (is_own or is_recent):
                    break
            if is_own or (is_recent and revision.may_follow(failed)):
                yield failure

    def _last_pass(self, run: Run, failures: list[Run]) -> Run | None:
        """With steps. Its branch's, or else one of the scripts that failed, or else the latest."""
        kin = self._kin(run.case.id, test_of(run.case))
        passes, revision = self._earlier(run, kin, PASSED_WITH_STEPS), Revision.of(run)
        own = (each for each in passes if revision.follows(self._revision(each.revision)))
        alike = (e for e in passes if self._run(e.id).scripts == (*failures, run)[0].scripts)
        found = next(own, None) or next(alike, None) or next(iter(passes), None)
        return self._run(found.id) if found else None

    def _earlier(self, run: Run, cases: list[int], grade: int) -> list[_Earlier]:
        """Newest first."""
        query = f"""SELECT at, id, revision FROM runs WHERE case_id = :case AND grade = :grade
            AND {_BEFORE} ORDER BY at DESC, id DESC LIMIT {STREAK_LIMIT}"""
        place = {"at": run.at, "id": run.id, "grade": grade}
        rows = (row for case in cases for row in self._db.execute(query, place | {"case": case}))
        return sorted(map(_Earlier._make, rows), reverse=True)[:STREAK_LIMIT]

    def _passes(self, failure: _Earlier, run: Run, cases: list[int]) -> Iterator[Revision]:
        """The revision of each pass between two runs, read lazily."""
        query = f"""SELECT revision FROM runs WHERE case_id = :case AND grade IN (1, 2)
            AND at >= :since AND (at, id) > (:since, :after) AND {_BEFORE}"""
        span = {"at": run.at, "id": run.id, "since": failure.at, "after": failure.id}
        rows = (row for case in cases for row in self._db.execute(query, span | {"case": case}))
        return (self._revision(number) for [number] in rows)

    def _kin(self, name: str, test: str) -> list[int]:
        return [case for [case] in self._db.execute(KIN, (name, test))]

    def _run(self, name: str) -> Run:
        return self.decoder.run(self._db.execute(f"{RUNS} WHERE runs.id = ?", (name,)).fetchone())


def _read_revision(db: sqlite3.Connection, number: int) -> Revision:
    query = "SELECT body FROM revisions WHERE id = ?"
    return unpack_revision(db.execute(query, (number,)).fetchone()[0])


def _keep_ids(ledger: Ledger, found: Iterable[Sighting]) -> None:
    """What the facts would be called with no templates, as they once may have been."""
    for sighting in found:
        ledger.name(sighting.fact)
