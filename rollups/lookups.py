"""Find pages, tests, runs and facts. A filter is a plain substring, whatever its case."""

import json
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from qamem.domain.base import Record
from qamem.domain.learning.facts import FactType
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.pages.names import page_filter
from qamem.domain.pages.tree import PageView, listed_elements
from qamem.domain.runs import FailureClass, Run, Status
from qamem.rollups.codec import inflate
from qamem.rollups.view import LEARNINGS, View, learnings_in

_AMONG = "IN (SELECT value FROM json_each(?))"
_FACTS_OF_CASES = "SELECT coalesce(survivor, fact) FROM case_facts LEFT JOIN merges USING (fact)"


class RunSummary(NamedTuple):
    id: str
    spec: str
    title: str
    status: Status | None
    attempt: int | None
    at: int
    duration_ms: int
    failure_class: FailureClass | None
    failing_locator: str | None


class MarkRow(NamedTuple):
    mark: Mark
    at: int
    run: str
    case_id: str | None


def matching_pages(view: View, text: str | None) -> list[str] | None:
    """The pages that a path fragment or a full URL names. None when there is no filter."""
    fragments = page_filter(text or "")
    if not fragments:
        return None
    # SQLite folds only ASCII, so a name with anything else is left for Python to judge.
    query = """SELECT page FROM facts WHERE type = 'page_visit'
        AND (instr(lower(page), CAST(? AS TEXT)) OR length(page) < length(CAST(page AS BLOB)))"""
    for fragment in map(str.casefold, fragments):
        pages = (page for [page] in view.db.execute(query, (fragment.encode(errors="replace"),)))
        if found := [page for page in pages if fragment in page.casefold()]:
            return found
    return []


def matching_specs(view: View, text: str | None) -> list[str] | None:
    """The specs that part of a path, or an absolute path, names. None when there is no filter."""
    fragment = (text or "").strip().replace("\\", "/").removeprefix("./").casefold()
    if not fragment:
        return None
    rows = view.db.execute(
        """SELECT DISTINCT spec FROM cases
        WHERE instr(folded, ?1) OR substr(?1, -length(folded) - 1) = '/' || folded""",
        (fragment,),
    )
    return [spec for [spec] in rows]


def latest_runs(view: View, specs: Collection[str] | None, limit: int) -> list[RunSummary]:
    where, values = _within("spec", specs)
    rows = view.db.execute(
        f"""SELECT {", ".join(RunSummary._fields)} FROM runs WHERE rowid IN (
            SELECT rowid FROM runs WHERE true {where} ORDER BY at DESC, id DESC LIMIT ?)
        ORDER BY at DESC, id DESC""",
        (*values, limit),
    )
    return list(map(RunSummary._make, rows))


def last_run(view: View, spec: str, title: str | None = None) -> Run | None:
    """Of a spec, or of its tests with exactly this title."""
    rows = view.db.execute(
        """SELECT body FROM runs WHERE spec = ?1 AND title = coalesce(?2, title)
        ORDER BY at DESC, id DESC LIMIT 1""",
        (spec, title),
    )
    return next((inflate(body, Run) for [body] in rows), None)


def matching_cases(
    view: View, specs: Collection[str] | None, title: str | None
) -> list[str] | None:
    """The ids of the tests in some specs that part of a title names. None: there is no filter."""
    fragment = (title or "").strip().casefold()
    if specs is None and not fragment:
        return None
    where, values = _within("spec", specs)
    rows = view.db.execute(f"SELECT id, title FROM cases WHERE true {where}", values)
    return [case_id for case_id, whole in rows if fragment in whole.casefold()]


def passing_tests(view: View) -> list[RunSummary]:
    """The last pass with steps of each test that has not failed since, newest first."""
    rows = view.db.execute(
        f"""SELECT {", ".join(RunSummary._fields)} FROM runs AS pass WHERE rowid IN (
            SELECT (SELECT rowid FROM runs WHERE (case_id, grade) = (cases.id, 2)
                ORDER BY at DESC, id DESC LIMIT 1) FROM cases)
        AND coalesce((SELECT max(at) FROM runs WHERE (case_id, grade) = (pass.case_id, -1)), 0)
            < (SELECT max(at) FROM runs WHERE case_id = pass.case_id AND grade IN (1, 2))
        ORDER BY at DESC, id"""
    )
    return list(map(RunSummary._make, rows))


def best_facts(
    view: View,
    kind: FactType,
    pages: Collection[str] | None = None,
    limit: int = -1,
    among: Collection[str] | None = None,
) -> Iterator[Learning]:
    """Facts of one type, the best supported first and broken ones last. They are read lazily.

    One that was merged into another is left out.
    """
    on_pages, page_values = _within("page", pages)
    chosen, ids = _within("facts.id", among)
    # With ids to go by, the plus keeps SQLite from walking a whole type's index instead.
    rows = view.db.execute(
        f"""{LEARNINGS} WHERE {"+" if chosen else ""}type = ? {on_pages} {chosen}
        AND NOT EXISTS (SELECT 1 FROM merges WHERE fact = facts.id AND survivor != fact)
        ORDER BY broken, support DESC, held DESC, last_seen DESC, facts.id LIMIT ?""",
        (kind, *page_values, *ids, limit),
    )
    return learnings_in(rows)


def elements_listed(view: View, page_view: str) -> Sequence[tuple[str, str]]:
    """The roles and names that a page model lists of one state of a page."""
    row = view.db.execute("SELECT body FROM records WHERE key = ?", (page_view,)).fetchone()
    return _listed(row[0]) if row else ()


@lru_cache(maxsize=512)
def _listed(body: bytes) -> Sequence[tuple[str, str]]:
    return listed_elements(inflate(body, PageView).tree)


def facts_with_locator(view: View, locator: str) -> list[Learning]:
    """Facts of every type and page that name this locator."""
    query = f"{LEARNINGS} WHERE locator = ? ORDER BY facts.id"
    return list(learnings_in(view.db.execute(query, (locator,))))


def facts_of_specs(view: View, specs: Collection[str]) -> set[str]:
    """The ids of the facts that any run of these specs bears on."""
    query = f"{_FACTS_OF_CASES} WHERE case_id IN (SELECT id FROM cases WHERE spec {_AMONG})"
    return {fact for [fact] in view.db.execute(query, (_array(specs),))}


def facts_of_cases(view: View, cases: Collection[str]) -> set[str]:
    query = f"{_FACTS_OF_CASES} WHERE case_id {_AMONG}"
    return {fact for [fact] in view.db.execute(query, (_array(cases),))}


def marks_of_run(view: View, run_id: str) -> list[tuple[str, Mark]]:
    query = "SELECT fact, mark FROM marks WHERE origin IN (?, ?) ORDER BY fact, mark"
    return view.db.execute(query, (f"steps:{run_id}", f"history:{run_id}")).fetchall()


def tests_of(view: View, fact_id: str) -> list[tuple[str, str]]:
    """The spec and title of each test that has borne on a fact."""
    return view.db.execute(
        "SELECT DISTINCT spec, title FROM case_facts JOIN cases ON id = case_id WHERE fact = ? "
        "ORDER BY spec, title",
        (fact_id,),
    ).fetchall()


def latest_marks(view: View, fact_id: str, limit: int) -> list[MarkRow]:
    """What runs have said of a fact, newest first."""
    rows = view.db.execute(
        """SELECT mark, at, run, case_id FROM marks
        WHERE fact = ? AND mark IN ('support', 'held', 'failed', 'missed', 'replaced', 'noted')
        ORDER BY at DESC, run DESC, mark LIMIT ?""",
        (fact_id, limit),
    )
    return list(map(MarkRow._make, rows))


def tests_that_ran(view: View) -> list[tuple[str, str, str, int]]:
    """The id, spec and title of each, and when it first ran."""
    return view.db.execute(
        """SELECT id, spec, title, (
            SELECT min((SELECT min(at) FROM runs WHERE (case_id, grade) = (cases.id, value)))
            FROM json_each('[-1, 0, 1, 2]')) AS first_run
        FROM cases WHERE first_run IS NOT NULL ORDER BY spec, title, id"""
    ).fetchall()


def all_pages(view: View) -> list[str]:
    return [page for [page] in view.db.execute("SELECT page FROM facts WHERE type = 'page_visit'")]


def all_learnings(view: View) -> Iterator[Learning]:
    return learnings_in(view.db.execute(LEARNINGS))


def first_stored_at(view: View, kind: type[Record]) -> int | None:
    """When the first live record of a kind was stored."""
    query = """SELECT at FROM records JOIN positions USING (position)
        WHERE kind = ? AND live ORDER BY position LIMIT 1"""
    return next((at for [at] in view.db.execute(query, (kind.__name__,))), None)


def retracted_keys(view: View, kind: type[Record]) -> set[str]:
    query = "SELECT key FROM records WHERE kind = ? AND NOT live"
    return {key for [key] in view.db.execute(query, (kind.__name__,))}


def _within(column: str, values: Collection[str] | None) -> tuple[str, list[str]]:
    """A further condition. A single value gets `=`, under which an index is already in order."""
    if values is None:
        return "", []
    if len(values) == 1:
        return f"AND {column} = ?", [*values]
    return f"AND {column} {_AMONG}", [_array(values)]


def _array(values: Collection[str]) -> str:
    return json.dumps(list(values))
