"""Parts of replies that several features share: a commit, a run, a test, a fact."""

from typing import Any

from qamem.daemon.queries.flakiness import flake_rate
from qamem.daemon.registry import Result
from qamem.domain.errors import UsageError
from qamem.domain.learning import policy
from qamem.domain.learning.facts import AssertionFact, Change, Fact, FailureFact, RouteFact
from qamem.domain.learning.learnings import Belief, Learning, Mark
from qamem.domain.learning.policy import State
from qamem.domain.pages.tree import Element
from qamem.domain.privacy.placeholders import parameters_in
from qamem.domain.runs import Run
from qamem.domain.times import iso
from qamem.domain.trust.sanitise import clean
from qamem.rollups import View, cases, history

_TEXT_LIMIT = 500
_MOST_TESTS, _MOST_PAGES = 200, 20
_NOT_STORED = {"helper": "a helper", "flaky": "a flaky test", "slow": "a slow test"}


def refuse_if_not_stored(given_id: str) -> None:
    """Recall also gives answers that it works out on each call, and those have no history."""
    if kind := _NOT_STORED.get(given_id.rpartition("_")[0]):
        raise UsageError(
            f"That id is of {kind}, which is worked out from runs and has no history of its own. "
            "Its `evidence` names those runs: ask `qamem why` about one of them."
        )


class CommitRef(Result):
    hash: str
    date: str


class RunRef(Result):
    id: str
    started_at: str
    spec_path: str
    title: str
    groups: tuple[str, ...]
    project: str
    status: str | None
    expected_to_fail: bool
    git_commit: str | None
    git_branch: str | None


class MarkedRun(RunRef):
    mark: Mark


class Test(Result):
    spec_path: str
    title: str


class Scoped(Result, kw_only=True, omit_defaults=True):
    """Where a fact holds and what it needs. Each field is left out unless it matters."""

    region: str | None = None  # what must be open
    pages: tuple[str, ...] = ()  # all that share its region
    projects: str | None = None  # how they differ
    parameters: tuple[str, ...] = ()  # the placeholders that need a value
    flaky: str | None = None  # how often it, or its locator, has failed by chance
    observed: bool = False  # an agent's browser showed it, and no test has


class Subject(Result):
    """A fact. `label` is its shortest form, and leaves out the page."""

    id: str
    type: str
    page_url: str | None
    locator: str | None
    label: str


class BeliefRow(Result):
    state: State
    stale: bool
    support_count: int
    success_count: int
    failure_count: int
    contradiction_count: int


def scope_of(view: View, learning: Learning) -> dict[str, Any]:
    """The fields of `Scoped`."""
    fact, tally = learning.fact, learning.tally
    # A route or a check falls with its locator, in the projects where that fails.
    under = view.learnings([fact.rests_on]).get(fact.rests_on) if fact.rests_on else None
    tally = under.tally if under and under.tally.fails_in else tally
    ran_in = cases.projects_of(view, fact.tests) if tally.holds_in or tally.fails_in else ()
    scope, locator = fact.scope, fact.locator
    pages = (
        view.templates.pages_sharing(scope, locator) if scope and locator and fact.shared else ()
    )
    return {
        "region": fact.region,
        "pages": tuple(pages[:_MOST_PAGES]),
        "projects": policy.by_project(tally, ran_in),
        "parameters": parameters_in(fact.locator, getattr(fact, "expected", None)),
        "flaky": flake_rate(view, learning) or (under and flake_rate(view, under)),
        "observed": learning.tally.is_only_observed,
    }


def commit_ref(view: View, position: int) -> CommitRef | None:
    found = history.commit_at(view, position)
    return CommitRef(found[0], iso(found[1])) if found else None


def run_ref(run: Run) -> RunRef:
    case = run.case
    return RunRef(
        run.id, iso(run.at), case.spec, case.title, case.groups, case.project, run.status,
        run.expected_to_fail, run.git_commit, run.git_branch,
    )  # fmt: skip


def marked_run(run: Run, mark: Mark) -> MarkedRun:
    ref = run_ref(run)
    return MarkedRun(**{name: getattr(ref, name) for name in RunRef.__struct_fields__}, mark=mark)


def last_held(view: View, fact_id: str) -> MarkedRun | None:
    row = history.last_marked(view, fact_id, "support", "held")
    return marked_run(run, row.mark) if row and (run := view.run(row.run)) else None


def tests_using(view: View, fact_id: str) -> list[Test]:
    return [Test(*test) for test in cases.tests_of(view, fact_id)[:_MOST_TESTS]]


def element_words(element: Element | None) -> str | None:
    """Such as `button "Save"`."""
    if element is None:
        return None
    kind, name = element.role or element.tag or "element", element.name or element.text
    return f'{kind} "{name}"' if name else kind


def subject(fact: Fact) -> Subject:
    return Subject(fact.id, fact.type, fact.page, fact.locator, clean(_label(fact), _TEXT_LIMIT))


def belief_row(belief: Belief | None) -> BeliefRow | None:
    if belief is None:
        return None
    tally = belief.learning.tally
    return BeliefRow(
        policy.state_of(belief),
        belief.stale,
        tally.support,
        tally.held,
        tally.failures,
        belief.contradictions,
    )


def _label(fact: Fact) -> str:
    match fact:
        case AssertionFact():
            return fact.code
        case FailureFact():
            return ": ".join(filter(None, (fact.locator, fact.message.partition("\n")[0])))
        case Change():
            return f"{fact.before} → {fact.after}"
        case RouteFact():
            return f"to {fact.target} " + (f"via {fact.locator}" if fact.locator else "by itself")
    return fact.locator if fact.type == "stable_locator" and fact.locator else fact.text
