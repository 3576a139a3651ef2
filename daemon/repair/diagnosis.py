"""From a failure to its cause, to what has and has not mended it, and to the edit that may."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import msgspec

from qamem.daemon.queries.locator_lookup import meant_locators, named_pages, typed_locator
from qamem.daemon.queries.probes import live_result, warning_for
from qamem.daemon.queries.rows import (
    MarkedRun,
    Test,
    element_words,
    last_held,
    marked_run,
    run_ref,
    tests_using,
)
from qamem.daemon.repair.definitions import Usage, usage_of
from qamem.daemon.repair.findings import Failing, Findings, LastHeld, latest_tree
from qamem.daemon.repair.rows import Candidate, Diagnosis, Edit, FailedFix, Fix, LaterFailure
from qamem.daemon.store.failure_details import FailureDetails
from qamem.daemon.store.reader import Reader
from qamem.domain.diagnosis import causes, patches
from qamem.domain.diagnosis.causes import Blame, Finding
from qamem.domain.diagnosis.incidents import missed_in
from qamem.domain.diagnosis.suggestions import Suggestion
from qamem.domain.errors import UsageError
from qamem.domain.learning.facts import Change, FailureFact, LocatorFact, RepairFact
from qamem.domain.learning.learnings import Belief, Learning
from qamem.domain.locators import from_stored
from qamem.domain.matching import describe_change
from qamem.domain.matching.identity import label_of
from qamem.domain.runs import Run
from qamem.rollups import failures, history, lookups

_MOST_FAILURES = 500
_MOST_CAUSES = 50
_MOST_PAGE_CHANGES = 12
_NOT_WRITTEN = " No script of these tests holds the old locator now, or it is built from data."


def latest(reader: Reader, details: FailureDetails) -> list[Diagnosis]:
    """One for each cause among the tests that are failing now, the widest first."""
    findings = Findings(reader, details)
    runs = list(_failing_now(reader))
    groups: dict[tuple[object, ...], list[Failing]] = {}
    for failing in (each for run in runs for each in findings.of(run)):
        groups.setdefault(causes.shared_cause(*failing), []).append(failing)
    widest = sorted(groups.values(), key=lambda group: -len(group))[:_MOST_CAUSES]
    unexplained = [run for run in runs if not findings.of(run)][: _MOST_CAUSES - len(widest)]
    return [
        *(_of_failures(findings, group) for group in widest),
        *(_without_error(reader, run) for run in unexplained),
    ]


def of_run(reader: Reader, run_id: str, details: FailureDetails) -> Diagnosis:
    first, *later = each_of_run(reader, run_id, details)
    rows = [
        LaterFailure(
            each.cause, each.reason, each.locator, each.page_url, each.suggestion, each.edit
        )
        for each in later
    ]
    return msgspec.structs.replace(first, later_failures=rows)


def each_of_run(reader: Reader, run_id: str, details: FailureDetails) -> list[Diagnosis]:
    """One for each of its failures, the first one first."""
    run = reader.view.run(run_id.strip())
    if run is None:
        raise UsageError(
            f"There is no run {run_id[:40]!r}. Take an id from memory_get_test_history."
        )
    findings = Findings(reader, details)
    diagnoses = [_of_failures(findings, [each]) for each in findings.of(run)]
    return diagnoses or [_without_error(reader, run)]


def of_locator(
    reader: Reader, text: str, page: str | None = None, details: FailureDetails | None = None
) -> Diagnosis:
    """Its latest failure. If it has not failed since it held, what else is known of it."""
    view, findings, meant = reader.view, Findings(reader, details), meant_locators(reader, text)
    code = meant[0] if len(meant) == 1 else typed_locator(text).code
    pages = named_pages(view, page)
    shared = lookups.shared_on(view, pages or ())
    known = [
        each
        for each in lookups.facts_with_locator(view, code)
        if pages is None or each.fact.page in (*pages, None) or each.id in shared
    ]
    locators = (each for each in known if isinstance(each.fact, LocatorFact))
    used = [each for each in locators if not each.tally.is_only_observed]
    if failing := _latest_failure(findings, code, known):
        return _of_failures(findings, [failing])
    if not used:
        reason = f"no run has used it{f' on {page}' if page else ''}"
        return Diagnosis(cause="unknown", reason=reason, locator=code, page_url=page)
    learning = max(used, key=lambda each: (each.tally.streak > 0, each.tally.last_seen))
    cause, reason = causes.cause_without_failure(
        missed=learning.tally.streak > 0, probe_failed=warning_for(view, learning) is not None
    )
    missed = _latest_miss(findings, learning, reason) if learning.tally.streak else []
    users = dict.fromkeys((t.spec_path, t.title) for f in used for t in tests_using(view, f.id))
    return _diagnosis(findings, cause, reason, code, learning.fact.page, missed, [*users])


def of_failure_pattern(
    reader: Reader, learning: Learning, details: FailureDetails | None = None
) -> Diagnosis | None:
    """A test that fails this way every time comes before one that did so by chance."""
    findings = Findings(reader, details)
    runs = filter(None, map(reader.view.run, learning.tally.evidence))
    alike = [f for run in runs for f in findings.of(run) if _fits(f, learning)]
    failing = min(alike, key=lambda each: each.finding.blame == "flaky", default=None)
    return _of_failures(findings, [failing]) if failing else None


def _failing_now(reader: Reader) -> Iterator[Run]:
    for run_id in failures.failing_now(reader.view)[:_MOST_FAILURES]:
        run = reader.view.run(run_id)
        if run and not reader.is_deleted(run.case.spec, run.case.title):
            yield run


def _fits(failing: Failing, pattern: Learning) -> bool:
    return failing.incident.failure.locator == pattern.fact.locator


def _latest_failure(findings: Findings, code: str, known: list[Learning]) -> Failing | None:
    """One that still stands comes before a flaky one, however recent that is."""
    view = findings.view
    held = {e.fact.page: e.tally.last_at or 0 for e in known if isinstance(e.fact, LocatorFact)}
    ids = [run for e in known if isinstance(e.fact, FailureFact) for run in e.tally.evidence]
    ids += [mark.run for e in known if (mark := history.last_marked(view, e.id, "failed"))]
    runs = sorted(filter(None, map(view.run, dict.fromkeys(ids))), key=lambda run: -run.at)
    own = [
        each
        for run in runs
        for each in findings.of(run)
        if code in (each.locator, each.incident.failure.locator)
    ]
    still_failing = set(failures.failing_now(view)) if len(own) > 1 else set()
    standing = (
        each
        for each in own
        if each.finding.blame != "flaky"
        and (
            each.incident.run.id in still_failing or each.incident.run.at >= held.get(each.page, 0)
        )
    )
    return next(standing, None) or next((e for e in own[:1] if e.finding.blame == "flaky"), None)


def _latest_miss(findings: Findings, learning: Learning, reason: str) -> list[Failing]:
    view, fact = findings.view, learning.fact
    mark = history.last_marked(view, learning.id, "missed")
    run = view.run(mark.run) if mark else None
    incident = run and missed_in(run, fact.locator, failures.last_pass(view, run), findings.trees)
    if not incident:
        return []
    pair = replace(incident.pair, page_now=latest_tree(view, fact.page))
    return [Failing(incident, Finding("locator", reason, "step", pair))]


def _without_error(reader: Reader, run: Run) -> Diagnosis:
    cause, reason = causes.cause_without_error(run, failures.sequel_of(reader.view, run))
    listed = [] if cause == "none" else [run_ref(run)]
    return Diagnosis(cause=cause, reason=reason, locator=None, page_url=None, failures=listed)


def _of_failures(findings: Findings, group: Sequence[Failing]) -> Diagnosis:
    # The failure that has a picture of its page speaks for the rest.
    group = sorted(group, key=lambda each: each.finding.pair.page_now is None)
    first, view = group[0], findings.view
    pages = dict.fromkeys(each.page for each in group)
    facts = (
        [f for page in pages for f in findings.facts(first.locator, page)] if first.locator else []
    )
    users = dict.fromkeys((t.spec_path, t.title) for f in facts for t in tests_using(view, f.id))
    cause, reason = first.finding.blame, first.finding.reason
    return _diagnosis(findings, cause, reason, first.locator, first.page, group, [*users])


def _diagnosis(
    findings: Findings,
    cause: Blame,
    reason: str,
    code: str | None,
    page: str | None,
    group: Sequence[Failing],
    users: Sequence[tuple[str, str]],
) -> Diagnosis:
    view, locator, first = findings.view, from_stored(code), next(iter(group), None)
    pair = first.finding.pair if first else None
    held = findings.last_held(code, page) if code else None
    suggestion = findings.suggestion(first) if first else Suggestion()
    own = [each for each in group if each.locator == code]
    usage = usage_of(findings, locator, own) if locator else Usage([], [])
    scopes = {patches.failing_use(each.incident, each.finding.pair).scope for each in own}
    edits = patches.edits_within(usage.edits, scopes if cause == "locator" else set())
    written = next((edit.locator for edit in edits if edit.locator), None)
    suggested = written or next((option.locator for option in suggestion.options), None)
    verified, failed = _fixes(findings, code, page, cause) if code else ([], [])
    since = patches.changed_at(first.incident) if first else 0
    detail = first.incident.detail if first else None
    runs = {each.incident.run.id: each.incident.run for each in group if each.incident.run.failed}
    return Diagnosis(
        cause=cause,
        reason=reason,
        difference=first.finding.difference if first else None,
        locator=code,
        page_url=page,
        error=first.incident.failure.message if first and runs else None,
        detail=detail.error if detail else None,
        failed_at=_failed_at(first),
        console=list(detail.console) if detail else [],
        failures=[run_ref(run) for run in runs.values()],
        last_pass=run_ref(last) if first and (last := first.incident.last_pass) else None,
        last_held=_last_held(findings, first, held),
        matched=element_words((pair and pair.element) or (held.step.element if held else None)),
        page_changes=_page_changes(first),
        verified=verified,
        already_failed=failed,
        candidates=[
            Candidate(
                locator=each.locator.code,
                score=each.score,
                why=each.why,
                live=live_result(view, page, each.locator.code),
                element=label_of(each.element),
                sign=each.sign,
            )
            for each in suggestion.candidates
        ],
        used_by=[Test(*test) for test in users],
        suggestion=suggested.code if suggested else None,
        edit=[
            Edit(e.path, e.definition.line, e.definition.start, e.old, e.new, e.obstacle or None)
            for e in edits
        ],
        advice=suggestion.advice + (_NOT_WRITTEN if suggested and not edits else ""),
        warnings=[
            *(causes.side_notes(*first) if first else ()),
            *patches.project_notes(usage.uses, scopes, since),
            *(_warnings(findings, code, page, held, cause) if code else ()),
        ],
    )


def _last_held(
    findings: Findings, first: Failing | None, held: LastHeld | None
) -> MarkedRun | None:
    """A locator that finds another element still "holds", so the last pass is what counts."""
    if first and first.finding.difference == "earlier_step" and first.incident.last_pass:
        return marked_run(first.incident.last_pass, "support")
    return last_held(findings.view, held.fact.id) if held else None


def _failed_at(failing: Failing | None) -> str | None:
    if failing is None:
        return None
    detail, step = failing.incident.detail, failing.incident.pair.step
    place = detail if detail and detail.file else step
    return f"{place.file}:{place.line}" if place.file and place.line else None


def _page_changes(failing: Failing | None) -> list[str]:
    pair = failing.finding.pair if failing else None
    if not (pair and pair.page_then and pair.page_now):
        return []
    return describe_change(pair.page_then, pair.page_now).lines()[:_MOST_PAGE_CHANGES]


def _warnings(
    findings: Findings, code: str, page: str | None, held: LastHeld | None, cause: Blame
) -> Iterator[str]:
    for own in findings.facts(code, page)[:1]:
        if warning := warning_for(findings.view, own):
            yield warning
        if (recoveries := own.tally.recoveries) and not own.tally.broken and cause != "app":
            yield f"It may be flaky: it held again after {recoveries} of its failures."
    if held and held.fact.locator != code:
        yield f"It has never held. It was tried in place of {held.fact.locator}."
    pages = sorted({e.fact.page for e in findings.facts(code) if e.tally.held and e.fact.page})
    if pages and not held:
        yield f"It has held on {', '.join(pages)}, and never on {page}."


def _fixes(
    findings: Findings, code: str, page: str | None, cause: Blame
) -> tuple[list[Fix], list[FailedFix]]:
    def fields(belief: Belief) -> tuple[str, str | None, str, tuple[str, ...]]:
        fact = belief.learning.fact
        change = fact.after if isinstance(fact, Change) else fact.text
        return fact.id, fact.locator, change, belief.evidence

    fixes = findings.fixes(code, page)
    # A new step or a longer wait keeps the locator, and so mends other faults than its own.
    others = [
        findings.reader.judge(each)
        for each in (lookups.facts_with_locator(findings.view, code) if cause != "locator" else ())
        if isinstance(each.fact, RepairFact)
        and not each.fact.old_locator
        and each.fact.page == page
    ]
    return (
        [Fix(*fields(each)) for each in (*fixes.verified, *others) if not each.broken],
        [
            FailedFix(
                *fields(each),
                "it has broken since" if each.learning.recallable else "the test still failed",
            )
            for each in fixes.failed
        ],
    )
