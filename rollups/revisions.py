"""The code that runs tested: what a checkout needs, to work out which of them it believes."""

from collections.abc import Collection

from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Scripts
from qamem.rollups.codec import AMONG, array, unpack_revision, unpack_scripts
from qamem.rollups.view import View


def known(view: View) -> dict[int, Revision]:
    """Those that name a commit, newest first."""

    def work() -> dict[int, Revision]:
        rows = view.db.execute("SELECT id, body FROM revisions ORDER BY id DESC")
        return {number: each for number, body in rows if (each := unpack_revision(body)).commits}

    return view.remembered("revisions", work)


def first_run_at(view: View, revision: int) -> int:
    query = "SELECT min(at) FROM runs INDEXED BY runs_by_revision WHERE revision = ?"
    return int(view.db.execute(query, (revision,)).fetchone()[0] or 0)


def passed_only(view: View, revisions: Collection[int]) -> list[tuple[int, Scripts]]:
    """The sets of scripts that passed at these revisions and ran at no other, newest first."""
    if not revisions:
        return []
    rows = view.db.execute(
        f"""SELECT id, body FROM script_sets WHERE id IN (
            SELECT scripts FROM runs WHERE revision {AMONG} AND grade > 0 EXCEPT
            SELECT scripts FROM runs WHERE revision NOT {AMONG} AND grade != 0) ORDER BY id DESC""",
        [array(revisions)] * 2,
    )
    return [(number, unpack_scripts(body)) for number, body in rows]


def passed_too(
    view: View, revisions: Collection[int], elsewhere: Collection[int]
) -> list[tuple[int, int, Scripts]]:
    """Each set of scripts that passed at one of some revisions, and has run outside `elsewhere`."""
    if not revisions:
        return []
    rows = view.db.execute(
        f"""SELECT revision, scripts, body FROM (
            SELECT DISTINCT revision, scripts FROM runs WHERE revision {AMONG} AND grade > 0
        ) JOIN script_sets ON id = scripts
        WHERE scripts IN (SELECT scripts FROM runs WHERE revision NOT {AMONG} AND grade != 0)""",
        (array(revisions), array(elsewhere)),
    )
    return [(revision, number, unpack_scripts(body)) for revision, number, body in rows]


def not_believed(view: View, runs: Collection[str]) -> list[str]:
    query = f"SELECT id FROM runs WHERE id {AMONG} AND NOT {view.believed} ORDER BY at"
    return [run for [run] in view.db.execute(query, (array(runs),))]
