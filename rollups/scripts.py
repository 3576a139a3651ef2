"""The scripts that runs cite, the facts that rest on them, and their edits."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from qamem.domain.runs import Scripts
from qamem.rollups.codec import AMONG, array, unpack_scripts
from qamem.rollups.view import View


class ScriptEdit(NamedTuple):
    path: str
    position: int
    at: int
    before: str | None
    after: str | None


def cited_paths(view: View) -> list[str]:
    return [path for [path] in view.db.execute("SELECT DISTINCT path FROM script_files")]


def seen_scripts(view: View, checkout: str, paths: Collection[str]) -> dict[str, str | None]:
    query = """SELECT path, hash FROM seen_scripts
        WHERE checkout = ? AND path IN (SELECT value FROM json_each(?))"""
    return dict(view.db.execute(query, (checkout, array(paths))))


def script_sets_with(view: View, paths: Collection[str]) -> Iterator[tuple[int, Scripts]]:
    rows = view.db.execute(
        """SELECT id, body FROM script_sets WHERE id IN (
            SELECT scripts FROM script_files WHERE path IN (SELECT value FROM json_each(?)))""",
        (array(paths),),
    )
    return ((number, unpack_scripts(body)) for number, body in rows)


def facts_resting_on(view: View, script_sets: Collection[int]) -> list[str]:
    query = f"""SELECT DISTINCT fact FROM members WHERE mark_set IN (
        SELECT mark_set FROM mark_set_scripts WHERE scripts {AMONG})"""
    return [fact for [fact] in view.db.execute(query, (array(script_sets),))]


def is_computed(view: View, locator: str) -> bool:
    query = "SELECT 1 FROM computed_locators WHERE locator = ?"
    return bool(view.db.execute(query, (locator,)).fetchone())


def edits_of(view: View, checkout: str, paths: Collection[str], limit: int) -> list[ScriptEdit]:
    """The journal's edits of some scripts up to the view's commit, newest first."""
    rows = view.db.execute(
        """SELECT path, position, at, before, after FROM edits
        WHERE checkout = ? AND path IN (SELECT value FROM json_each(?)) AND position <= ?
        ORDER BY position DESC, path LIMIT ?""",
        (checkout, array(paths), view.position, limit),
    )
    return list(map(ScriptEdit._make, rows))


def next_edit(view: View, checkout: str, path: str) -> ScriptEdit | None:
    """The first edit after the view's commit. Its `before` is what the script held then."""
    row = view.db.execute(
        """SELECT path, position, at, before, after FROM edits
        WHERE (checkout, path) = (?, ?) AND position > ? ORDER BY position LIMIT 1""",
        (checkout, path, view.position),
    ).fetchone()
    return ScriptEdit._make(row) if row else None
