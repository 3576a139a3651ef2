"""Repairs: a test failed, the step at fault was changed, and the test passed with its proof kept.

A run is judged against its test's failures since the last pass. Each distinct break among them is
looked for in the run. If its step has changed, a pass verifies the change and a failure refutes
it. A failure of the changed step is not a break of its own, so a wrong fix is never "repaired".
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from qamem.domain.diagnosis.alignment import (
    Break,
    ReplacementStep,
    edited_blocks,
    is_action,
    is_wait,
    replacement_of,
    shape,
)
from qamem.domain.diagnosis.causes import Finding, cause_of
from qamem.domain.diagnosis.comparison import new_failed_requests, stood_beside
from qamem.domain.diagnosis.incidents import Incident, Trees, incidents_in, with_element
from qamem.domain.diagnosis.never_passed import is_replacement
from qamem.domain.diagnosis.proof import Objection, code_of, judge_test
from qamem.domain.learning.extraction import Sighting, assertion_in, page_of
from qamem.domain.learning.facts import FailedFix, LocatorFact, RepairFact, RepairKind
from qamem.domain.learning.learnings import is_established
from qamem.domain.learning.projects import may_be_of_two_projects
from qamem.domain.locators import from_stored
from qamem.domain.matching.identity import shared_signs
from qamem.domain.runs import Failure, Run, Step

# How many failures in a row are looked back over. It bounds the work for a test that stays red.
STREAK_LIMIT = 30

_BEYOND_LOCATORS = ("http_error", "page_error", "unreachable")
_BEYOND_WAITING = ("http_error", "page_error", "thrown")
# `locator.evaluate` is recorded as `elementHandle`.
_SCRIPTS = ("elementHandle", "evaluate", "$eval", "dispatchEvent", "setContent")
_Change = TypeVar("_Change", RepairFact, FailedFix)


class Edit(NamedTuple):
    kind: RepairKind
    before: str
    after: str
    replacement: ReplacementStep


@dataclass(frozen=True)
class Fault:
    """A break at its first failure, with its cause and the fixes that have failed since."""

    broken: Break
    incident: Incident
    finding: Finding
    tried: list[str] = field(default_factory=list)


def repair_sightings(
    run: Run, failures: Sequence[Run], last_pass: Run | None, trees: Trees
) -> Iterator[Sighting]:
    """The repairs that `run` verifies or refutes."""
    if not run.steps or not (run.passed or run.failed) or run.expected_to_fail:
        return
    earlier = before_this_invocation(run, failures)
    own = _faults_in(run, last_pass, trees) if earlier else []
    for fault in faults_among(earlier, last_pass, trees):
        edit = edit_in(run, fault, own)
        if edit is None:
            continue
        if not run.passed:
            if not _failed_elsewhere(own, edit):
                yield Sighting(_fact(FailedFix, fault.broken, edit), "support", run)
            continue
        objection = objection_to(run, fault)
        if objection is None and _held(edit) and not _runs_a_new_script(run, fault.broken, edit):
            yield from _verified(run, fault, edit)
        # The old value is no longer what the page shows, whether or not the new one is right.
        superseded = objection is None or objection.flaw == "expectation_changed"
        old = fault.broken.step
        if superseded and shape(old) != shape(edit.replacement.step) and (was := assertion_in(old)):
            yield Sighting(was, "replaced", run)


def before_this_invocation(run: Run, failures: Sequence[Run]) -> Sequence[Run]:
    """A retry runs the same code as the attempts before it, so it repairs none of them."""
    end, attempt = len(failures), run.attempt or 0
    while attempt and end and (failures[end - 1].attempt or 0) < attempt:
        end -= 1
        attempt = failures[end].attempt or 0
    return failures[:end]


def faults_among(failures: Sequence[Run], last_pass: Run | None, trees: Trees) -> list[Fault]:
    """Each distinct break among a test's failed runs, which come oldest first."""
    faults: list[Fault] = []
    previous = None
    for run in failures:
        outcome = run.steps, run.failure, run.later_failures, run.failed_requests, run.scripts
        if run.expected_to_fail or outcome == previous:
            continue
        previous, own = outcome, _faults_in(run, last_pass, trees)
        for fault in faults if own else ():
            edit = edit_in(run, fault, own)
            if edit and edit.after not in fault.tried and not _failed_elsewhere(own, edit):
                fault.tried.append(edit.after)
        faults += [new for new in own if not any(_is_same_break(old, new) for old in faults)]
    return faults


def edit_in(run: Run, fault: Fault, own: Sequence[Fault] = ()) -> Edit | None:
    """What a later run changed about a break. `own` are that run's faults, if it failed."""
    broken, last_pass = fault.broken, fault.incident.last_pass
    replacement = _replacement_in(run, broken, own)
    if replacement is None:
        return None
    old, new = broken.step, replacement.step
    same_scripts = is_established(run.scripts) and run.scripts == broken.run.scripts
    if old.locator and new.locator and old.locator != new.locator:
        if _was_not_the_locator(fault, new):
            return None
        if not (broken.whole or is_replacement(broken, replacement, run)):
            return None
        if same_scripts and may_be_of_two_projects(broken.run, run):
            return None
        if same_scripts and _is_computed(old.locator, new.locator, last_pass):
            return None
        return Edit("locator", old.locator, new.locator, replacement)
    if same_scripts:
        return None
    if shape(old) != shape(new):
        kind: RepairKind = "assertion" if old.matcher else "navigation" if old.target else "locator"
        return Edit(kind, code_of(old), code_of(new), replacement)
    return _route_edit(broken, replacement) or _earlier_edit(broken, replacement)


def objection_to(run: Run, fault: Fault) -> Objection | None:
    """Why a passing run is no repair of a fault, though it is green."""
    broken, incident = fault.broken, fault.incident
    before = incident.last_pass or broken.run
    if objection := judge_test(broken.steps, before, run, incident.trees):
        return objection
    if mocks := [each for each in run.mocks if each not in broken.run.mocks]:
        return Objection("weakened", f"it now answers {', '.join(mocks)} with a mock")
    old, replacement = broken.step, replacement_of(broken, run.steps)
    if replacement is None:
        is_kept = any(step.locator == old.locator and step.ok for step in run.steps)
        was_rewritten = len(run.steps) >= len(broken.steps)
        if old.matcher or not old.locator or is_kept or was_rewritten:
            return None
        return Objection("weakened", f"{code_of(old)}, the step that failed, was removed")
    new = with_element(replacement.step, run)
    saw_wrong_value = broken.failure.cause == "wrong_value" and old.locator != new.locator
    if saw_wrong_value and new.element and stood_beside(incident.pair, new.element):
        reason = f"{old.locator} showed a wrong value, and the check moved to {new.locator}"
        return Objection("other_element", reason)
    is_same = not (old.element and new.element) or bool(shared_signs(old.element, new.element))
    if old.locator == new.locator or is_same:
        return None
    still_failing = set(new_failed_requests(run, incident.last_pass)) & {
        *broken.run.failed_requests
    }
    if still_failing or fault.finding.difference == "screen":
        return Objection("other_element", f"it now goes on although {fault.finding.reason}")
    return None


def locator_fact(failure: Failure, step: Step) -> LocatorFact:
    """The fact that a failure at a step counts against."""
    code = failure.locator or step.locator or ""
    locator = from_stored(code)
    selector = step.selector or (locator.selector if locator else None)
    return LocatorFact(page=page_of(failure), scope=failure.scope, locator=code, selector=selector)


def failure_at(step: Step, failure: Failure) -> Failure:
    """A failure, moved to the earlier step that caused it."""
    return replace(failure, page=step.page, scope=step.scope, locator=step.locator)


def _faults_in(run: Run, last_pass: Run | None, trees: Trees) -> list[Fault]:
    findings = [(each, cause_of(each)) for each in incidents_in(run, last_pass, trees)]
    return [Fault(broken, *pair) for pair in findings if (broken := _break_at(*pair))]


def _break_at(incident: Incident, finding: Finding) -> Break | None:
    """A failed run stops early, so the steps that should have followed come from the last pass."""
    run, failure, last_pass, pair = incident.run, incident.failure, incident.last_pass, finding.pair
    if finding.difference == "earlier_step":
        failure = failure_at(pair.step, failure)
    if last_pass is None or pair.passed is None or pair.passed_index is None:
        return None if pair.index is None else Break(run, failure, run.steps, pair.index, False)
    if pair.index is None:
        return Break(run, failure, last_pass.steps, pair.passed_index, whole=True)
    failed = replace(pair.step, element=pair.element or pair.step.element)
    steps = (*run.steps[: pair.index], failed, *last_pass.steps[pair.passed_index + 1 :])
    return Break(run, failure, steps, pair.index, whole=True)


def _is_same_break(earlier: Fault, later: Fault) -> bool:
    if earlier.broken.run is later.broken.run:
        return False
    replacement = replacement_of(earlier.broken, later.broken.steps)
    return replacement is not None and replacement.index == later.broken.index


def _replacement_in(run: Run, broken: Break, own: Sequence[Fault]) -> ReplacementStep | None:
    """A failed run is compared as it was meant to go, and counts only as far as it went."""
    if not own or not run.steps:
        return replacement_of(broken, run.steps)
    replacement = replacement_of(broken, own[-1].broken.steps)
    return replacement if replacement and replacement.index <= own[-1].broken.index else None


def _failed_elsewhere(own: Sequence[Fault], edit: Edit) -> bool:
    """A fix that never got to its screen has not been tried."""
    at = edit.replacement.index
    return any(fault.broken.index == at and fault.finding.is_elsewhere for fault in own)


def _was_not_the_locator(fault: Fault, new: Step) -> bool:
    """A page that seemed the wrong one was the right one, if the new step runs there too."""
    failure = fault.broken.failure
    wrong_page = fault.finding.difference == "page" and new.page != failure.page
    return wrong_page or fault.finding.difference == "late" or failure.cause in _BEYOND_LOCATORS


def _is_computed(old: str, new: str, last_pass: Run | None) -> bool:
    """Whether a locator differs because it is built from data.

    Equal scripts do not settle that, since a file that only defines locators is in no stack.
    """
    if re.sub(r"\d+", "", old) == re.sub(r"\d+", "", new):
        return True
    return last_pass is not None and all(step.locator != old for step in last_pass.steps)


def _route_edit(broken: Break, replacement: ReplacementStep) -> Edit | None:
    """The step is as it was, and the test now takes another way to its page."""
    old, new = broken.step, replacement.step
    then, now = ([s.target for s in steps if s.action == "goto"] for steps in replacement.earlier)
    if then and now and then[-1] != now[-1]:
        return Edit("navigation", f"goto {then[-1]}", f"goto {now[-1]}", replacement)
    moves = [step for step in replacement.lead_up if not is_wait(step) and not step.matcher]
    if moves and old.page and new.page and old.page != new.page:
        after = f"{code_of(moves[-1])}, then {code_of(new)}"
        return Edit("navigation", code_of(old), after, replacement)
    return None


def _earlier_edit(broken: Break, replacement: ReplacementStep) -> Edit | None:
    """A new action gets the credit before a new wait, and that before a longer timeout."""
    then, now = replacement.earlier
    blocks = edited_blocks(then, now)
    removed = [then[at] for block, _ in blocks for at in block if _changes_the_page(then[at])]
    added = [now[at] for _, block in blocks for at in block if _changes_the_page(now[at])]
    old, new = broken.step, replacement.step
    if removed or broken.failure.cause in _BEYOND_WAITING:
        return None  # an earlier action was rewritten, and may be what mattered
    if added:
        steps = ", then ".join(map(code_of, (*added, new)))
        return Edit("step", code_of(old), steps, replacement)
    waits = [step for step in replacement.lead_up if is_wait(step) or step.matcher]
    if waits and len(now) > len(then):
        return Edit(
            "timing", code_of(old), f"{code_of(waits[-1])}, then {code_of(new)}", replacement
        )
    if old.timeout_ms and new.timeout_ms and new.timeout_ms > old.timeout_ms:
        before, after = (f"{code_of(s)} within {s.timeout_ms} ms" for s in (old, new))
        return Edit("timing", before, after, replacement)
    return None


def _changes_the_page(step: Step) -> bool:
    by_itself = step.action.startswith(("keyboard", "mouse", "reload", "go"))
    return by_itself or (is_action(step) and step.verdict == "held")


def _held(edit: Edit) -> bool:
    new = edit.replacement.step
    return new.ok and (edit.kind != "locator" or new.verdict == "held")


def _runs_a_new_script(run: Run, broken: Break, edit: Edit) -> bool:
    """No run shows what one does. It may have put into the page what the test looks for."""
    earlier = edit.replacement.earlier
    then, now = (sum(step.action.startswith(_SCRIPTS) for step in steps) for steps in earlier)
    return now > then or "init_script" in {*run.preconditions} - {*broken.run.preconditions}


def _verified(run: Run, fault: Fault, edit: Edit) -> Iterator[Sighting]:
    broken, old = fault.broken, fault.broken.step
    others = tuple(each for each in fault.tried if each != edit.after)
    repair = replace(_fact(RepairFact, broken, edit), tried=others)
    yield Sighting(repair, "support", run)
    yield Sighting(repair, "support", broken.run, vouches=False)
    if edit.kind == "locator" and old.locator and old.locator != edit.replacement.step.locator:
        yield Sighting(locator_fact(broken.failure, old), "replaced", run)


def _fact(kind: type[_Change], broken: Break, edit: Edit) -> _Change:
    new = edit.replacement.step
    changed = new.locator != broken.step.locator
    return kind(
        page=page_of(broken.failure) if broken.failure.scope else new.page or broken.failure.page,
        scope=new.scope,
        old_scope=broken.failure.scope,
        locator=new.locator if changed or new.verdict else None,
        kind=edit.kind,
        old_locator=broken.step.locator if changed else None,
        before=edit.before,
        after=edit.after,
        title=broken.run.case.title,
        element=new.element if changed else None,
    )
