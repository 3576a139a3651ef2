"""Look-ups around a failure: what is failing now, what came around it, and what a browser saw."""

from qamem.domain.learning.former_ids import id_on
from qamem.domain.records import Probe
from qamem.domain.runs import Case, Run
from qamem.rollups.codec import inflate, test_of
from qamem.rollups.lookups import latest
from qamem.rollups.marking import KIN
from qamem.rollups.view import View

# A test is not retried more often than this.
_MOST_RETRIES = 10
_OF_CASE = "case_id IN (SELECT id FROM cases WHERE (test, name) = (?, ?))"


def failing_now(view: View) -> list[str]:
    """Each test's last run that did not end as expected, unless one has since that was no retry.

    The newest come first.
    """
    failures = (latest(view, "id", f"grade = {grade} AND outcome = -1") for grade in (-1, 0))
    rows = view.db.execute(
        f"""SELECT failed.id, cases.id FROM cases
        CROSS JOIN runs AS failed ON failed.id IN ({", ".join(failures)})
        WHERE NOT EXISTS (
            SELECT 1 FROM runs WHERE case_id = cases.id AND grade IN (-1, 1, 2) AND outcome = 1
                AND at > failed.at AND coalesce(attempt, 0) <= coalesce(failed.attempt, 0)
                AND {view.believed})
        ORDER BY failed.at DESC, failed.id"""
    )
    newest: dict[int, str] = {}
    for run, case in rows:
        newest.setdefault(case, run)
    return list(newest.values())


def last_pass(view: View, run: Run) -> Run | None:
    """The last pass with steps before a run, of the same test in the same project and line."""
    where = f"""case_id = ? AND grade = 2 AND runs.at <= ? AND (runs.at, runs.id) < (?, ?)
        AND {view.believed} ORDER BY runs.at DESC, runs.id DESC LIMIT 1"""
    kin = view.db.execute(KIN, (run.case.id, test_of(run.case))).fetchall()
    passes = (each for [case] in kin for each in view.runs(where, case, run.at, run.at, run.id))
    return max(passes, key=lambda each: (each.at, each.id), default=None)


def runs_of(view: View, case: Case, limit: int) -> list[Run]:
    """The latest runs of one test in one project, newest first."""
    order = "ORDER BY runs.at DESC, runs.id DESC"
    newest = f"SELECT rowid FROM runs WHERE {_OF_CASE} AND {view.believed} {order} LIMIT ?"
    return list(view.runs(f"runs.rowid IN ({newest}) {order}", test_of(case), case.id, limit))


def sequel_of(view: View, run: Run) -> Run | None:
    """The test's next run if that passed, or else a retry of this run that did."""
    rows = view.db.execute(
        f"""SELECT id, coalesce(attempt, 0), grade FROM runs WHERE {_OF_CASE}
        AND grade IN (-1, 0, 1, 2) AND at > ? AND {view.believed} ORDER BY at, id LIMIT ?""",
        (test_of(run.case), run.case.id, run.at, _MOST_RETRIES),
    )
    last = run.attempt or 0
    for index, (run_id, attempt, grade) in enumerate(rows):
        if grade > 0 and (attempt > last or index == 0):
            return view.run(run_id)
        if attempt <= last:
            break
        last = attempt
    return None


def latest_probe(
    view: View, fact_id: str, locator: str, *, unreached: bool = False
) -> Probe | None:
    """Of a locator's fact, and not retracted. Unless asked, one that saw nothing does not count."""
    if not view.has_probes:
        return None
    rows = view.db.execute(
        """SELECT body FROM probes CROSS JOIN records USING (key)
        WHERE locator = ? AND live ORDER BY at DESC, key DESC""",
        (locator,),
    )
    probes = (inflate(body, Probe) for [body] in rows)
    here = (probe for probe in probes if id_on(probe.page, locator, view.templates) == fact_id)
    return next((probe for probe in here if unreached or probe.result != "unreached"), None)
