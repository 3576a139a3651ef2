"""Fetch what the rules need for a failure, and ask them for its cause and its fix."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

from qamem.daemon.queries.fixes import Fixes, fixes_of, tried_for
from qamem.daemon.queries.probes import live_result
from qamem.daemon.store.failure_details import FailureDetails
from qamem.daemon.store.reader import Reader
from qamem.domain.diagnosis.causes import Finding, cause_of
from qamem.domain.diagnosis.incidents import Incident, incidents_in, page_at, with_element
from qamem.domain.diagnosis.patches import failing_use
from qamem.domain.diagnosis.suggestions import Known, Option, Suggestion, suggest
from qamem.domain.learning.facts import Change, LocatorFact, VisitFact, page_id
from qamem.domain.learning.learnings import Learning
from qamem.domain.locators import from_stored
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.runs import Run, Step
from qamem.rollups import View, failures, history, lookups
from qamem.rollups.cases import cases_of

_MOST_TRIES = 30
_RUNS_LOOKED_AT = 5


class Failing(NamedTuple):
    incident: Incident
    finding: Finding

    @property
    def locator(self) -> str | None:
        """The one at fault, or else the one in the failing call."""
        step = self.finding.pair.step
        return step.locator if step.ok else self.incident.failure.locator

    @property
    def page(self) -> str | None:
        step = self.finding.pair.step
        return step.page if step.ok else self.incident.failure.page


class LastHeld(NamedTuple):
    """For a fix that never held, this is of the locator that it was a fix of."""

    fact: LocatorFact
    run: Run
    step: Step


class Findings:
    """Serves one request. Many tests fail alike, so each thing is worked out once."""

    def __init__(self, reader: Reader, details: FailureDetails | None = None) -> None:
        self._details = details
        self.reader, self.view = reader, reader.view
        self.trees = cache(lambda key: tree_of(reader.view, key))
        self.fixes = cache(self._fixes)
        self.last_held = cache(self._last_held)
        self.latest_runs = cache(self._latest_runs)
        self._last_passes: dict[str, Run | None] = {}
        self._failing: dict[str, list[Failing]] = {}
        self._suggestions: dict[tuple[object, ...], Suggestion] = {}

    def of(self, run: Run) -> list[Failing]:
        if run.id not in self._failing and run.failed:
            last_pass = self.last_pass(run)
            next_pass = failures.sequel_of(self.view, run)
            details = self._details.of(run) if self._details else ()
            incidents = incidents_in(run, last_pass, self.trees, details)
            self._failing[run.id] = [Failing(each, cause_of(each, next_pass)) for each in incidents]
        return self._failing.get(run.id, [])

    def last_pass(self, run: Run) -> Run | None:
        if run.id not in self._last_passes:
            self._last_passes[run.id] = failures.last_pass(self.view, run)
        return self._last_passes[run.id]

    def suggestion(self, failing: Failing) -> Suggestion:
        incident, finding = failing
        scope, step = failing_use(incident, finding.pair).scope, finding.pair.step
        key = (
            failing.locator,
            scope,
            finding.blame,
            finding.difference,
            step.matcher,
            finding.pair.page_now is None,
        )
        if key not in self._suggestions:
            self._suggestions[key] = self._suggest(failing)
        return self._suggestions[key]

    def facts(self, code: str, page: str | None = None) -> list[Learning]:
        """What memory holds on a locator, on one page or on all."""
        found = lookups.facts_with_locator(self.view, code)
        locators = (each for each in found if isinstance(each.fact, LocatorFact))
        return [each for each in locators if page is None or each.fact.page == page]

    def _latest_runs(self, code: str) -> list[Run]:
        """Of each test and project that uses a locator, the latest run that shows anything."""
        cases = {case for fact in self.facts(code) for case in cases_of(self.view, fact.id)}
        found = []
        for case in sorted(cases, key=lambda each: each.id):
            runs = failures.runs_of(self.view, case, _RUNS_LOOKED_AT)
            run = next((each for each in runs if each.failed or each.steps), None)
            if run and not self.reader.is_deleted(case.spec, case.title):
                found.append(run)
        return found

    def _suggest(self, failing: Failing) -> Suggestion:
        finding, code, page = failing.finding, failing.locator, failing.page
        if code is None:
            return suggest(finding, Known())
        held = self.last_held(code, page)
        if held and finding.pair.element is None:
            # The test has no pass of its own, but another test has found the element.
            then = page_at(held.run, held.step, self.trees, finding.pair.page_now)
            finding = replace(finding, pair=replace(finding.pair, passed=held.step, page_then=then))
        fixes = self.fixes(code, page)
        repairs = (belief.learning.fact for belief in fixes.verified)
        known = Known(
            verified=[
                Option(locator, fact.element)
                for fact in repairs
                if isinstance(fact, Change) and (locator := from_stored(fact.locator))
            ],
            refuted={belief.learning.fact.locator for belief in fixes.failed},
            failed_live=lambda each: live_result(self.view, page, each) not in ("found", None),
            has_held=True if held else False if failing.incident.run.steps else None,
        )
        return suggest(finding, known)

    def _fixes(self, code: str, page: str | None) -> Fixes:
        """Of a locator, and of the one that it was tried in place of."""
        held = self.last_held(code, page)
        codes = dict.fromkeys((code, held.fact.locator if held else code))
        found = [fixes_of(self.reader, each, page) for each in codes]
        verified = {b.learning.id: b for fixes in found for b in fixes.verified}
        failed = {b.learning.id: b for fixes in found for b in fixes.failed}
        return Fixes([*verified.values()], [*failed.values()])

    def _last_held(self, code: str, page: str | None) -> LastHeld | None:
        earlier: str | None = code
        for _ in range(_MOST_TRIES):
            if earlier is None:
                break
            known = sorted(self.facts(earlier, page), key=lambda each: -(each.tally.last_at or 0))
            if found := next(filter(None, map(self._held_in, known)), None):
                return found
            earlier = tried_for(self.view, earlier, page)
        return None

    def _held_in(self, learning: Learning) -> LastHeld | None:
        fact, mark = learning.fact, history.last_marked(self.view, learning.id, "support", "held")
        run = self.view.run(mark.run) if mark else None
        steps = [step for step in run.steps if step.locator == fact.locator] if run else []
        held = [step for step in steps if step.verdict == "held"]
        step = next((each for each in held if each.page == fact.page), next(iter(held), None))
        if run is None or step is None or not isinstance(fact, LocatorFact):
            return None
        return LastHeld(fact, run, with_element(step, run))


def tree_of(view: View, key: str) -> Node | None:
    state = view.record(PageView, key)
    return state.tree if state else None


def latest_tree(view: View, page: str | None) -> Node | None:
    visit = view.learning(page_id(page)) if page else None
    views = visit.fact.views if visit and isinstance(visit.fact, VisitFact) else ()
    return tree_of(view, views[-1]) if views else None
