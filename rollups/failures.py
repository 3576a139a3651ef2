"""Look-ups around a failure: what is failing now, what came after it, and what a browser saw."""

from qamem.domain.records import Probe
from qamem.domain.runs import Case, Run
from qamem.rollups.codec import inflate
from qamem.rollups.runs import baseline_of
from qamem.rollups.view import View

# A test is not retried more often than this.
_MOST_RETRIES = 10


def failing_now(view: View) -> list[str]:
    """Each test's last failure, newest first, unless a pass other than a retry has followed it."""
    rows = view.db.execute(
        """SELECT failed.id FROM cases CROSS JOIN runs AS failed ON failed.id = (
            SELECT id FROM runs WHERE (case_id, grade) = (cases.id, -1)
            ORDER BY at DESC, id DESC LIMIT 1)
        WHERE NOT EXISTS (
            SELECT 1 FROM runs WHERE case_id = cases.id AND grade IN (1, 2) AND at > failed.at
                AND coalesce(attempt, 0) <= coalesce(failed.attempt, 0))
        ORDER BY failed.at DESC, failed.id"""
    )
    return [run for [run] in rows]


def last_pass(view: View, run: Run) -> Run | None:
    """The last pass with steps before a run, of the same test in the same project."""
    return baseline_of(view.db, run)


def runs_of(view: View, case: Case, limit: int) -> list[Run]:
    """The latest runs of one test in one project, newest first."""
    query = "SELECT body FROM runs WHERE case_id = ? ORDER BY at DESC, id DESC LIMIT ?"
    return [inflate(body, Run) for [body] in view.db.execute(query, (case.id, limit))]


def sequel_of(view: View, run: Run) -> Run | None:
    """The test's next run if that passed, or else a retry of this run that did."""
    rows = view.db.execute(
        """SELECT id, coalesce(attempt, 0), grade FROM runs INDEXED BY runs_by_spec
        WHERE spec = ? AND at > ? AND case_id = ? ORDER BY at, id LIMIT ?""",
        (run.case.spec, run.at, run.case.id, _MOST_RETRIES),
    )
    last = run.attempt or 0
    for index, (run_id, attempt, grade) in enumerate(rows):
        if grade > 0 and (attempt > last or index == 0):
            return view.run(run_id)
        if attempt <= last:
            break
        last = attempt
    return None


def latest_probe(view: View, page: str, locator: str, *, unreached: bool = False) -> Probe | None:
    """The latest that has not been retracted. Unless asked, one that saw nothing does not count."""
    if not view.has_probes:
        return None
    rows = view.db.execute(
        """SELECT body FROM probes CROSS JOIN records USING (key)
        WHERE (page, locator) = (?, ?) AND live ORDER BY at DESC, key DESC""",
        (page, locator),
    )
    probes = (inflate(body, Probe) for [body] in rows)
    return next((probe for probe in probes if unreached or probe.result != "unreached"), None)
