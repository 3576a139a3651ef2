"""Which failures were flakes, and how often a locator or a check has had one."""

from qamem.daemon.queries.trends import DAYS
from qamem.domain.learning.learnings import AGAINST, HOLDS, Learning
from qamem.domain.suite.flakes import is_flake
from qamem.domain.times import DAY_MS
from qamem.rollups import View, lookups, suite

_ATTEMPTS = 100


def flaked_runs(view: View) -> frozenset[str]:
    """Those of the last days, up to the newest run."""

    def work() -> frozenset[str]:
        end = suite.newest_run_at(view) or 0
        failures = suite.failures(view, suite.Window(end - DAYS * DAY_MS, end))
        return frozenset(failed.run for _, failed in failures if is_flake(failed))

    return view.remembered("flaked runs", work)


def flake_rate(view: View, learning: Learning) -> str | None:
    """In words. None if none of its latest attempts was a flake."""
    tally = learning.tally
    has_recovered = tally.held and (tally.failures or tally.contradictions) and not tally.broken
    if not has_recovered or view.as_of is not None or not flaked_runs(view):
        return None
    marks = lookups.latest_marks(view, learning.id, _ATTEMPTS, (*HOLDS, *AGAINST))
    flakes = {row.run for row in marks if row.mark in AGAINST} & flaked_runs(view)
    attempts = len({row.run for row in marks})
    return f"failed {len(flakes)} of {attempts} attempts with nothing changed" if flakes else None
