"""Find pages, runs and facts. A filter is a plain substring, whatever its case."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, get_args

from qamem.domain.base import Record
from qamem.domain.learning.facts import Fact, FactType, LearningType
from qamem.domain.learning.learnings import Learning, Mark
from qamem.domain.pages.tree import PageView, listed_elements
from qamem.domain.runs import Run
from qamem.rollups.codec import AMONG, array, inflate, number_for, within
from qamem.rollups.runs import BROWSED
from qamem.rollups.view import View

_NEWEST_FIRST = "ORDER BY runs.at DESC, runs.id DESC"
_FIRST_BATCH = 24


class MarkRow(NamedTuple):
    mark: Mark
    at: int
    run: str
    case_id: int | None


def all_pages(view: View) -> list[str]:
    return view.remembered(
        "pages", lambda: [str(each.fact.page) for each in best_facts(view, "page_visit")]
    )


def matching_pages(view: View, text: str | None) -> list[str] | None:
    """The pages that a path fragment or a full URL names. None when there is no filter."""

    def work() -> list[str] | None:
        fragments = [each.casefold() for each in view.templates.filters(text or "")]
        query = "SELECT id, page FROM facts WHERE type = 'page_visit'"
        pages = view.remembered(query, lambda: view.db.execute(query).fetchall())
        for fragment in fragments:
            visits = view.learnings(each for each, page in pages if fragment in page.casefold())
            if visits:
                return [str(each.fact.page) for each in visits.values()]
        return [] if fragments else None

    return view.remembered(("pages", text), work) if text else None


def latest_runs(view: View, specs: Collection[str] | None, limit: int) -> list[Run]:
    def work() -> list[Run]:
        among, values = within("spec", None if specs is None else list(map(number_for, specs)))
        tests = f"+grade != {BROWSED} AND {view.believed}"
        newest = f"SELECT rowid FROM runs WHERE {tests} {among} {_NEWEST_FIRST} LIMIT ?"
        return list(view.runs(f"runs.rowid IN ({newest}) {_NEWEST_FIRST}", *values, limit))

    return view.remembered(("runs", None if specs is None else tuple(specs), limit), work)


def runs_since(view: View, at: int, limit: int) -> list[Run]:
    """The runs of tests that began at or after a time, newest first."""
    where = f"runs.at >= ? AND +grade != {BROWSED} AND {view.believed} {_NEWEST_FIRST} LIMIT ?"
    return list(view.runs(where, at, limit))


def last_run(view: View, spec: str, title: str | None = None) -> Run | None:
    """Of a spec, or of its tests with exactly this title."""
    where = f"""runs.spec = ?1 AND {view.believed} AND (?3 IS NULL OR case_id IN (
        SELECT id FROM cases WHERE (spec, title) = (?2, ?3))) {_NEWEST_FIRST} LIMIT 1"""
    return next(view.runs(where, number_for(spec), spec, title), None)


def latest(view: View, column: str, condition: str) -> str:
    """SQL for a column of the latest believed run of the row of `cases` at hand."""
    own = f"case_id = cases.id AND {condition} AND {view.believed}"
    return f"(SELECT runs.{column} FROM runs WHERE {own} {_NEWEST_FIRST} LIMIT 1)"


def best_facts(
    view: View,
    kind: FactType,
    pages: Collection[str] | None = None,
    limit: int | None = None,
    among: Collection[str] | None = None,
) -> Iterator[Learning]:
    """Facts of one type, the best supported first and broken ones last. They are read lazily.

    One that was merged into another is left out.
    """
    on_pages, values = _on_pages(view, kind, pages)
    chosen, ids = within("id", among)
    # With ids or pages to go by, the plus keeps SQLite from walking a whole type's index instead.
    query = f"SELECT id FROM facts WHERE {'+' if chosen else ''}type = ? {on_pages} {chosen}"
    question = query, kind, *values, *ids
    if view.sees_all:
        order = f"{'+' if on_pages else ''}broken, support DESC, held DESC, last_seen DESC, id"
        rows = view.db.execute(f"{query} AND last_seen IS NOT NULL ORDER BY {order}", question[1:])
        found: Iterable[Learning] = _in_batches(view, (each for [each] in rows))
    else:

        def work() -> list[Learning]:
            learnings = view.learnings(each for [each] in view.db.execute(query, question[1:]))
            return sorted(learnings.values(), key=lambda each: each.order)

        found = view.remembered(question, work)
    return islice((each for each in found if not each.tally.merged_into), limit)


def facts_with_locator(view: View, locator: str) -> list[Learning]:
    """Facts of every type and page that name this locator."""
    rows = view.db.execute("SELECT id FROM facts WHERE locator = ? ORDER BY id", (locator,))
    return list(view.learnings(each for [each] in rows).values())


def locator_facts_ever(view: View, locator: str) -> list[Fact]:
    """Its facts in this line. With none, those of other lines, and those with no evidence left."""
    query = "SELECT id FROM facts WHERE locator = ? AND +type = 'stable_locator'"
    ids = {view.current_id(each) for [each] in view.db.execute(query, (locator,)).fetchall()}
    return [fact for each in view.learnings(ids) or ids if (fact := view.last_known(each))]


def knows_locator(view: View, locator: str) -> bool:
    """Whether a test has used it. An agent's browser does not count."""
    rows = view.db.execute("SELECT id FROM facts WHERE locator = ?", (locator,)).fetchall()
    marks = view.marks_of(*(each for [each] in rows)) if rows else ()
    return any(cited.case for _, _, cited in marks)


def facts_on(view: View, pages: Collection[str]) -> list[str]:
    """The ids of the facts that are kept under these pages, and that search may find."""
    query = f"SELECT id FROM facts WHERE type {AMONG} AND page {AMONG} AND described"
    return [
        each for [each] in view.db.execute(query, (array(get_args(LearningType)), array(pages)))
    ]


def shared_on(view: View, pages: Iterable[str]) -> list[str]:
    """The ids of the facts that hold on these pages too, and are kept under another."""
    templates, found = view.templates, []
    for page in pages:
        for home, locator in templates.shared_on(page):
            found += [
                each.id
                for each in facts_with_locator(view, locator)
                if each.fact.page == home
                and each.fact.scope
                and page in templates.pages_sharing(each.fact.scope, locator)
            ]
    return found


def latest_marks(
    view: View, fact_id: str, limit: int, only: Collection[Mark] = ()
) -> list[MarkRow]:
    """What runs have said of a fact, newest first."""
    marks = [each for each in view.marks_of(fact_id) if not only or each[1] in only]
    marks.sort(key=lambda each: each[2].runs.latest[0], reverse=True)
    rows = {
        row
        for mark_set, mark, _ in marks[:limit]
        for row in islice(citations_of(view, mark_set, mark), limit)
    }
    return sorted(rows, key=lambda row: (row.at, row.run, row.mark), reverse=True)[:limit]


def citations_of(
    view: View, mark_set: int, mark: Mark, start: int = -(2**62), end: int = 2**62
) -> Iterator[MarkRow]:
    """Those that stand today, newest first, and read lazily."""
    rows = view.db.execute(
        """SELECT at, run, case_id, revision, passed_with FROM mark_sets
        CROSS JOIN citations ON mark_set = id WHERE id = ? AND at BETWEEN ? AND ? AND until IS NULL
        ORDER BY at DESC, run DESC""",
        (mark_set, start, end),
    )
    return (MarkRow(mark, *row[:3]) for row in rows if view.line.believes(*row[3:]))


def marks_of_run(view: View, run_id: str) -> list[tuple[str, Mark]]:
    """Each fact that a run bears on, and how."""
    return view.db.execute(
        """SELECT DISTINCT fact, mark FROM citations CROSS JOIN members USING (mark_set)
        WHERE origin IN (?, ?) AND until IS NULL AND run = ? ORDER BY fact, mark""",
        (number_for(f"steps:{run_id}"), number_for(f"history:{run_id}"), run_id),
    ).fetchall()


def elements_listed(view: View, page_view: str) -> Sequence[tuple[str, str]]:
    """The roles and names that a page model lists of one state of a page."""
    row = view.db.execute("SELECT body FROM records WHERE key = ?", (page_view,)).fetchone()
    return _listed(row[0]) if row else ()


def first_stored_at(view: View, kind: type[Record]) -> int | None:
    """When the first live record of a kind was stored."""
    query = """SELECT at FROM records JOIN positions USING (position)
        WHERE kind = ? AND live ORDER BY position LIMIT 1"""
    return next((at for [at] in view.db.execute(query, (kind.__name__,))), None)


def retracted_keys(view: View, kind: type[Record]) -> set[str]:
    query = "SELECT key FROM records WHERE kind = ? AND NOT live"
    return {key for [key] in view.db.execute(query, (kind.__name__,))}


@lru_cache(maxsize=512)
def _listed(body: bytes) -> Sequence[tuple[str, str]]:
    return listed_elements(inflate(body, PageView).tree)


def _in_batches(view: View, ids: Iterator[str]) -> Iterator[Learning]:
    size = _FIRST_BATCH
    while batch := list(islice(ids, size)):
        yield from view.learnings(batch).values()
        size = min(4 * size, 2000)


def _on_pages(
    view: View, kind: FactType, pages: Collection[str] | None
) -> tuple[str, list[object]]:
    shared = shared_on(view, pages) if pages and kind != "page_visit" else []
    if not shared:
        return within("page", pages)
    own = f"SELECT id FROM facts WHERE type = ? AND page {AMONG}"
    either = f"AND id IN ({own} UNION SELECT value FROM json_each(?))"
    return either, [kind, array(pages or ()), array(shared)]
