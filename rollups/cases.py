"""Look-ups of tests. A case is one test in one project."""

from collections.abc import Collection, Iterable

from qamem.domain.runs import Case
from qamem.rollups.codec import AMONG, array, unpack_case, within
from qamem.rollups.view import View

_EVERY_GRADE = "grade IN (-1, 0, 1, 2)"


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


def matching_cases(
    view: View, specs: Collection[str] | None, title: str | None
) -> list[int] | None:
    """The tests in some specs that part of a title names. None: there is no filter."""
    fragment = (title or "").strip().casefold()
    if specs is None and not fragment:
        return None
    where, values = within("spec", specs)
    rows = view.db.execute(f"SELECT id, title FROM cases WHERE {_has_run(view)} {where}", values)
    return [case for case, whole in rows if fragment in whole.casefold()]


def all_cases(view: View) -> list[Case]:
    query = f"SELECT body FROM cases WHERE {_has_run(view)} ORDER BY spec, title, name"
    return view.remembered(
        "cases", lambda: [unpack_case(body) for [body] in view.db.execute(query)]
    )


def tests_that_ran(view: View) -> list[tuple[str, str, str, int]]:
    """The id, spec and title of each, and when it first ran."""
    return view.db.execute(
        f"""SELECT name, spec, title, (SELECT min((
            SELECT at FROM runs WHERE (case_id, grade) = (cases.id, value) AND {view.believed}
            ORDER BY at LIMIT 1)) FROM json_each('[-1, 0, 1, 2]')) AS first_run
        FROM cases WHERE first_run IS NOT NULL ORDER BY spec, title, name"""
    ).fetchall()


def facts_of_specs(view: View, specs: Collection[str]) -> set[str]:
    """The ids of the facts that any run of these specs bears on."""
    return facts_of_cases(view, matching_cases(view, specs, None) or ())


def facts_of_cases(view: View, cases: Collection[int]) -> set[str]:
    """Where one was merged, its whole family's."""
    rows = view.db.execute(f"SELECT id FROM mark_sets WHERE case_id {AMONG}", (array(cases),))
    sets = view.tallies.sets(view.db, [number for [number] in rows])
    rows = view.db.execute(f"SELECT fact FROM members WHERE mark_set {AMONG}", (array(sets),))
    return {each for [fact] in rows for each in view.tallies.families.get(fact, [fact])}


def cases_of(view: View, fact_id: str) -> list[Case]:
    """Each test that has borne on a fact, in each of its projects."""
    cases = {cited.case for _, _, cited in view.marks_of(fact_id) if cited.case}
    return sorted(cases, key=lambda case: (case.spec, case.title, case.groups, case.project))


def tests_of(view: View, fact_id: str) -> list[tuple[str, str]]:
    """The spec and title of each test that has borne on a fact."""
    return list(dict.fromkeys((case.spec, case.title) for case in cases_of(view, fact_id)))


def projects_of(view: View, tests: Iterable[tuple[str, str]]) -> set[str]:
    """The named projects in which any of some tests has passed with steps."""

    def work() -> dict[tuple[str, str], set[str]]:
        projects: dict[tuple[str, str], set[str]] = {}
        query = f"SELECT body FROM cases WHERE name != test AND {_has_run(view, 'grade = 2')}"
        for case in (unpack_case(body) for [body] in view.db.execute(query)):
            projects.setdefault((case.spec, case.title), set()).add(case.project)
        return projects

    by_test = view.remembered("projects", work)
    return {project for test in tests for project in by_test.get(test, ())}


def _has_run(view: View, grades: str = _EVERY_GRADE) -> str:
    return f"EXISTS (SELECT 1 FROM runs WHERE case_id = cases.id AND {grades} AND {view.believed})"
