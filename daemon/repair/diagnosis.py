"""From a failure to its cause, to what has and has not mended it, and to the edit that may."""

from collections.abc import Sequence
from typing import NamedTuple

from qamem.daemon.queries.fixes import fixes_of
from qamem.daemon.queries.locator_lookup import named_pages, typed_locator
from qamem.daemon.queries.probes import live_result, warning_for
from qamem.daemon.queries.rows import element_words, last_held, run_ref, tests_using
from qamem.daemon.repair import matching
from qamem.daemon.repair.definitions import edits_for, withdraw_conflicts
from qamem.daemon.repair.rows import Candidate, Diagnosis, FailedFix, Fix
from qamem.daemon.store.reader import Reader
from qamem.domain.diagnosis.blame import Finding, blame_for
from qamem.domain.diagnosis.failure_marks import failure_of
from qamem.domain.errors import UsageError
from qamem.domain.learning.facts import Change, FailureFact, LocatorFact, RepairFact, locator_id
from qamem.domain.learning.learnings import Belief, Learning
from qamem.domain.locators import Locator, from_stored
from qamem.domain.matching import candidates, describe_change
from qamem.domain.pages.tree import Node
from qamem.domain.runs import Failure, Run
from qamem.domain.timeline.failures import fingerprint
from qamem.rollups import View, failures, history, lookups

_MOST_FAILURES = 500
_MOST_CAUSES = 50
_PAGE_CHANGES_TOLD = 12
_NO_ERROR = Failure(kind="execution", cause="thrown", message="No artefact holds its error")


class _Failing(NamedTuple):
    run: Run
    failure: Failure
    finding: Finding

    @property
    def shared_cause(self) -> tuple[object, ...]:
        failure = self.failure
        if self.finding.blame == "locator":
            return "locator", failure.page, failure.locator
        whole_page = failure.page_error or (failure.http_status or 0) >= 400
        return self.finding, failure.page, None if whole_page else fingerprint(failure)


def latest(reader: Reader) -> list[Diagnosis]:
    """One for each cause among the tests that are failing now, the widest first."""
    groups: dict[tuple[object, ...], list[_Failing]] = {}
    for run_id in failures.failing_now(reader.view)[:_MOST_FAILURES]:
        run = reader.view.run(run_id)
        if run and not (run.expected_to_fail or reader.is_deleted(run.case.spec, run.case.title)):
            failing = _failing(reader.view, run)
            groups.setdefault(failing.shared_cause, []).append(failing)
    widest = sorted(groups.values(), key=lambda group: -len(group))
    told = [_of_failures(reader, group) for group in widest[:_MOST_CAUSES]]
    withdraw_conflicts(edit for each in told for edit in each.edit)
    return told


def of_run(reader: Reader, run_id: str) -> Diagnosis:
    run = reader.view.run(run_id.strip())
    if run is None:
        raise UsageError(
            f"There is no run {run_id[:40]!r}. Take an id from memory_get_test_history."
        )
    if not run.failed:
        return Diagnosis(cause="none", reason="the run did not fail", locator=None, page_url=None)
    return _of_failures(reader, [_failing(reader.view, run)])


def of_locator(reader: Reader, text: str, page: str | None = None) -> Diagnosis:
    """Its latest failure. If it has not failed since it held, what else is known of it."""
    view, code = reader.view, typed_locator(text).code
    pages = named_pages(view, page)
    known = [
        each
        for each in lookups.facts_with_locator(view, code)
        if pages is None or each.fact.page in (*pages, None)
    ]
    failing = _latest_failure(view, known)
    if failing:
        return _of_failures(reader, [failing])
    used = [each for each in known if isinstance(each.fact, LocatorFact)]
    if not used:
        reason = f"no run has used it{f' on {page}' if page else ''}"
        return Diagnosis(cause="unknown", reason=reason, locator=code, page_url=page)
    learning = max(used, key=lambda each: (each.tally.streak > 0, each.tally.last_seen))
    name = learning.fact.page
    told = Diagnosis(cause="none", reason="it held when last used", locator=code, page_url=name)
    if learning.tally.streak:
        told.cause, told.reason = "locator", "it matched nothing, in a test that went on without it"
    elif warning_for(view, learning):
        told.cause, told.reason = "locator", "no run has failed on it yet, but a live page would"
    tree = matching.latest_tree(view, name) if learning.tally.streak else None
    return _completed(reader, told, [], tree)


def _latest_failure(view: View, known: list[Learning]) -> _Failing | None:
    held = {e.fact.page: e.tally.last_at or 0 for e in known if isinstance(e.fact, LocatorFact)}
    patterns = [each for each in known if isinstance(each.fact, FailureFact)]
    for pattern in sorted(patterns, key=lambda each: -each.tally.last_seen):
        mark = history.last_marked(view, pattern.id, "support")
        if mark and (run := view.run(mark.run)):
            failing = _failing(view, run)
            if failing.finding.blame == "flaky" or run.at >= held.get(pattern.fact.page, 0):
                return failing
    return None


def _failing(view: View, run: Run) -> _Failing:
    baseline = failures.last_pass(view, run)
    failure = failure_of(run, baseline) or _NO_ERROR
    finding = blame_for(run, failure, baseline, failures.sequel_of(view, run))
    if failure is _NO_ERROR and finding.blame != "flaky":
        finding = Finding("unknown", "no artefact says why it failed")
    return _Failing(run, failure, finding)


def _of_failures(reader: Reader, group: Sequence[_Failing]) -> Diagnosis:
    _, failure, finding = group[0]
    told = Diagnosis(
        cause=finding.blame,
        reason=finding.reason,
        locator=failure.locator,
        page_url=failure.page,
        error=failure.message,
        failures=[run_ref(each.run) for each in group],
    )
    trees = (matching.tree_at(reader.view, each.failure.view) for each in group)
    told = _completed(reader, told, [each.run for each in group], next(filter(None, trees), None))
    if failure.page_error and told.cause == "locator" and not told.suggestion:
        told.cause = "app"
        told.reason = f"the page threw an error, and lacks the element: {failure.page_error}"
    elif failure.page_error and failure.page_error not in told.reason:
        told.warnings.append(f"The page also threw an error: {failure.page_error}")
    return told


def _completed(reader: Reader, told: Diagnosis, runs: list[Run], tree: Node | None) -> Diagnosis:
    """Add what memory holds on the locator. `tree` is the page on which it failed."""
    view, page = reader.view, told.page_url
    locator = from_stored(told.locator)
    if locator is None:
        return told
    own = view.learning(locator_id(page, locator.code))
    then = matching.recollect(view, locator.code, page)
    told.last_held = last_held(view, locator_id(page, then.locator))
    told.matched = element_words(then.element)
    told.used_by = tests_using(view, locator_id(page, locator.code))
    if then.tree and tree:
        told.page_changes = describe_change(then.tree, tree).lines()[:_PAGE_CHANGES_TOLD]
    told.warnings += _warnings(view, own, then)
    _add_fixes(reader, told, locator.code, then.locator)
    if told.cause == "locator":
        _add_candidates(view, told, locator, then, tree)
    told.edit = edits_for(
        reader.checkout.hashes,
        [*runs, *filter(None, [then.run])],
        (test.spec_path for test in told.used_by),
        locator,
        from_stored(told.suggestion),
        elsewhere=[
            each.tally
            for each in lookups.facts_with_locator(view, locator.code)
            if isinstance(each.fact, LocatorFact)
            and each.fact.page not in (page, None)
            and each.tally.held
        ],
    )
    if told.suggestion and not told.edit:
        told.advice += (
            " No script of these tests holds the old locator now, or it is built from data."
        )
    return told


def _warnings(view: View, own: Learning | None, then: matching.Recollection) -> list[str]:
    warnings = [warning_for(view, own)] if own else []
    if own and own.fact.locator != then.locator:
        warnings.append(f"It has never held. It was tried in place of {then.locator}.")
    if own and (recoveries := own.tally.contradictions - own.tally.streak) > 0:
        warnings.append(f"It may be flaky: it held again after {recoveries} of its failures.")
    return list(filter(None, warnings))


def _add_fixes(reader: Reader, told: Diagnosis, code: str, original: str) -> None:
    def fields(belief: Belief) -> tuple[str, str | None, str, tuple[str, ...]]:
        fact = belief.learning.fact
        change = fact.after if isinstance(fact, Change) else fact.text
        return fact.id, fact.locator, change, belief.evidence

    verified: dict[str, Belief] = {}
    failed: dict[str, Belief] = {}
    for each in dict.fromkeys((code, original)):
        fixes = fixes_of(reader, each, told.page_url)
        verified |= {belief.learning.id: belief for belief in fixes.verified}
        failed |= {belief.learning.id: belief for belief in fixes.failed}
    # A longer wait or a new expected value keeps the locator, and so mends other faults than its.
    for learning in (
        lookups.facts_with_locator(reader.view, code) if told.cause != "locator" else ()
    ):
        fact = learning.fact
        if isinstance(fact, RepairFact) and not fact.old_locator and fact.page == told.page_url:
            verified[learning.id] = reader.judge(learning)
    told.verified = [Fix(*fields(each)) for each in verified.values() if not each.broken]
    told.already_failed = [
        FailedFix(
            *fields(each),
            "it has broken since" if each.learning.recallable else "the test still failed",
        )
        for each in failed.values()
    ]


def _add_candidates(
    view: View, told: Diagnosis, locator: Locator, then: matching.Recollection, tree: Node | None
) -> None:
    refuted = {fix.locator for fix in told.already_failed}
    found = candidates(locator, then.element, then.tree, tree) if tree else []
    told.candidates = [
        Candidate(code, each.score, each.why, live_result(view, told.page_url, code))
        for each in found
        if (code := each.locator.code) not in refuted
    ]
    proven = [fix for fix in told.verified if matching.matches_in(tree, fix.locator) in (1, None)]
    hopeful = [each for each in told.candidates if each.live in ("found", None)]
    if proven:
        told.suggestion = proven[0].locator
        told.advice = "Use the verified repair: a test has passed with it."
    elif hopeful:
        told.suggestion = hopeful[0].locator
        told.advice = "A candidate is a hypothesis until a test passes with it."
    elif found:
        told.advice = "What best matches the element has already failed, in a run or a live page."
    else:
        told.advice = _why_nothing(locator, then, tree)


def _why_nothing(locator: Locator, then: matching.Recollection, tree: Node | None) -> str:
    if tree is None:
        return (
            "No candidate: memory has no picture of the page as it is now. Run the test with "
            "tracing on, or look at the live page with `qamem verify`."
        )
    matches = matching.matches_in(tree, locator.code)
    if matches == 1:
        return "No candidate: the page did hold the element in the end, so it may have come late."
    if matches:
        return "No candidate: nothing tells which of the elements that it matches is the one meant."
    if then.run is None:
        return "No candidate: it has never held, and nothing on the page is like what it asks for."
    return "No candidate: the element is gone, or nothing on the page is surely the same one."
