"""Counts and look-ups derived from the store, in SQLite. They can always be rebuilt from it.

`writer` applies a commit: `runs` joins its observations, `marking` puts the runs through the rules,
and `ledger` keeps the marks. A `View` reads them, as `tallies` counts them for its line of history.
"""

from qamem.rollups.database import Rollups
from qamem.rollups.view import View
from qamem.rollups.writer import Applied, Writer

__all__ = ["Applied", "Rollups", "View", "Writer"]
