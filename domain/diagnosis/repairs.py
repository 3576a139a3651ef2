"""Repairs: a test failed, the failing step was changed, and the test then passed.

A run is judged against its test's failures since the last pass. Each distinct break among them is
looked for in the run. If its step has changed, a pass verifies the change and a failure refutes
it. A failure of the changed step is not a break of its own, so a wrong fix is never "repaired".
"""

import re
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from qamem.domain.base import Value
from qamem.domain.diagnosis.alignment import (
    Break,
    ReplacementStep,
    break_in,
    is_wait,
    replacement_of,
)
from qamem.domain.diagnosis.check_strength import as_strong, checks_intact, shape
from qamem.domain.diagnosis.never_passed import is_replacement
from qamem.domain.diagnosis.wrong_page import is_on_wrong_page
from qamem.domain.learning.extraction import Sighting, assertion_in, distinct
from qamem.domain.learning.facts import FailedFix, LocatorFact, RepairFact, RepairKind
from qamem.domain.learning.learnings import is_established
from qamem.domain.learning.projects import may_be_of_two_projects
from qamem.domain.runs import Run, Step

# How many failures in a row are looked back over. It bounds the work for a test that stays red.
STREAK_LIMIT = 30

_BEYOND_LOCATORS = ("http_error", "page_error", "unreachable")
_BEYOND_WAITING = ("http_error", "page_error", "thrown")
_Change = TypeVar("_Change", RepairFact, FailedFix)


class _Edit(Value, frozen=True):
    kind: RepairKind
    before: str
    after: str
    replacement: ReplacementStep


def repair_sightings(run: Run, failures: Sequence[Run], last_pass: Run | None) -> list[Sighting]:
    """The repairs that `run` verifies or refutes.

    `failures` are the test's failed runs since it last passed, oldest first, and `last_pass` is its
    last pass with steps.
    """
    if not run.steps or not (run.passed or run.failed) or run.expected_to_fail:
        return []
    found: list[Sighting] = []
    for broken, tried in _breaks(before_this_invocation(run, failures), last_pass):
        edit = _edit_in(run, broken, last_pass)
        if edit is None:
            continue
        if not run.passed:
            found.append(Sighting(_fact(FailedFix, broken, edit), "support", run))
        elif _verifies(run, broken, edit):
            found += _verified(run, broken, edit, tried)
    return distinct(found)


def before_this_invocation(run: Run, failures: Sequence[Run]) -> Sequence[Run]:
    """A retry runs the same code as the attempts before it, so it repairs none of them."""
    end, attempt = len(failures), run.attempt or 0
    while attempt and end and (failures[end - 1].attempt or 0) < attempt:
        end -= 1
        attempt = failures[end].attempt or 0
    return failures[:end]


def _breaks(failures: Sequence[Run], last_pass: Run | None) -> list[tuple[Break, list[str]]]:
    """Each distinct break, at its first failure, with the fixes that have failed since."""
    breaks: list[tuple[Break, list[str]]] = []
    for run in failures:
        broken = None if run.expected_to_fail else break_in(run, last_pass)
        if broken is None:
            continue
        known = False
        for earlier, tried in breaks:
            replacement = replacement_of(earlier, broken.steps)
            known |= replacement is not None and replacement.index == broken.index
            if (edit := _edit_in(run, earlier, last_pass)) and edit.after not in tried:
                tried.append(edit.after)
        if not known:
            breaks.append((broken, []))
    return breaks


def _edit_in(run: Run, broken: Break, last_pass: Run | None) -> _Edit | None:
    replacement = _replacement_in(run, broken, last_pass)
    if replacement is None:
        return None
    old, new = broken.step, replacement.step
    same_scripts = is_established(run.scripts) and run.scripts == broken.run.scripts
    if old.locator and new.locator and old.locator != new.locator:
        if _was_not_the_locator(broken, new, last_pass):
            return None
        if not (broken.whole or is_replacement(broken, replacement, run)):
            return None
        if same_scripts and may_be_of_two_projects(broken.run, run):
            return None
        if same_scripts and _is_computed(old.locator, new.locator, last_pass):
            return None
        return _Edit("locator", old.locator, new.locator, replacement)
    if same_scripts:
        return None
    if shape(old) != shape(new):
        kind: RepairKind = "assertion" if old.matcher else "navigation" if old.target else "locator"
        return _Edit(kind, _code(old), _code(new), replacement)
    return _route_edit(broken, replacement) or _timing_edit(broken, replacement)


def _replacement_in(run: Run, broken: Break, last_pass: Run | None) -> ReplacementStep | None:
    """A failed run is compared as it was meant to go, and counts only as far as it went."""
    own = break_in(run, last_pass) if run.steps else None
    replacement = replacement_of(broken, own.steps if own else run.steps)
    if replacement is None or own is None or replacement.index < own.index:
        return replacement
    return (
        replacement
        if replacement.index == own.index and not is_on_wrong_page(run, own.failure, last_pass)
        else None
    )


def _was_not_the_locator(broken: Break, new: Step, last_pass: Run | None) -> bool:
    """A page that seemed the wrong one was the right one, if the new step runs there too."""
    failure = broken.failure
    wrong_page = new.page != failure.page and is_on_wrong_page(broken.run, failure, last_pass)
    return wrong_page or failure.cause in _BEYOND_LOCATORS


def _is_computed(old: str, new: str, last_pass: Run | None) -> bool:
    """Whether a locator differs because it is built from data.

    Equal scripts do not settle that, since a file that only defines locators is in no stack.
    """
    if re.sub(r"\d+", "", old) == re.sub(r"\d+", "", new):
        return True
    return last_pass is not None and all(step.locator != old for step in last_pass.steps)


def _route_edit(broken: Break, replacement: ReplacementStep) -> _Edit | None:
    """The step is as it was, and the test now takes another way to it."""
    old, new = broken.step, replacement.step
    then, now = ([s.target for s in steps if s.action == "goto"] for steps in replacement.earlier)
    if then and now and then[-1] != now[-1]:
        return _Edit("navigation", f"goto {then[-1]}", f"goto {now[-1]}", replacement)
    moves = [step for step in replacement.lead_up if not is_wait(step) and not step.matcher]
    if moves and old.page and new.page and old.page != new.page:
        return _Edit(
            "navigation", _code(old), f"{_code(moves[-1])}, then {_code(new)}", replacement
        )
    return None


def _timing_edit(broken: Break, replacement: ReplacementStep) -> _Edit | None:
    if broken.failure.cause in _BEYOND_WAITING:
        return None
    old, new = broken.step, replacement.step
    if old.timeout_ms and new.timeout_ms and new.timeout_ms > old.timeout_ms:
        before, after = (f"{_code(s)} within {s.timeout_ms} ms" for s in (old, new))
        return _Edit("timing", before, after, replacement)
    waits = [step for step in replacement.lead_up if is_wait(step) or step.matcher]
    if waits and len(replacement.earlier[1]) > len(replacement.earlier[0]):
        return _Edit("timing", _code(old), f"{_code(waits[-1])}, then {_code(new)}", replacement)
    return None


def _verifies(run: Run, broken: Break, edit: _Edit) -> bool:
    old, new = broken.step, edit.replacement.step
    if not new.ok or (edit.kind == "locator" and new.verdict != "held"):
        return False
    if old.matcher and shape(old) != shape(new) and not as_strong(old, new):
        return False
    checks_another_thing = old.locator != new.locator and old.expected != new.expected
    if broken.failure.cause == "wrong_value" and checks_another_thing:
        return False
    return checks_intact(broken.steps, run.steps)


def _verified(run: Run, broken: Break, edit: _Edit, tried: list[str]) -> list[Sighting]:
    others = tuple(each for each in tried if each != edit.after)
    repair = replace(_fact(RepairFact, broken, edit), tried=others)
    found = [Sighting(repair, "support", run), Sighting(repair, "support", broken.run, False)]
    old = broken.step
    if edit.kind == "locator" and old.locator and old.locator != edit.replacement.step.locator:
        gone = LocatorFact(page=broken.failure.page, locator=old.locator, selector=old.selector)
        found.append(Sighting(gone, "replaced", run))
    if shape(old) != shape(edit.replacement.step) and (check := assertion_in(old)):
        found.append(Sighting(check, "replaced", run))
    return found


def _fact(kind: type[_Change], broken: Break, edit: _Edit) -> _Change:
    new = edit.replacement.step
    changed = new.locator != broken.step.locator
    return kind(
        page=new.page or broken.failure.page,
        locator=new.locator if changed or new.verdict else None,
        kind=edit.kind,
        old_locator=broken.step.locator if changed else None,
        before=edit.before,
        after=edit.after,
        title=broken.run.case.title,
        element=new.element if changed else None,
    )


def _code(step: Step) -> str:
    if check := assertion_in(step):
        return check.code
    if step.locator:
        return f"{step.locator}.{step.action}()"
    return " ".join(filter(None, (step.matcher or step.action, step.target)))
