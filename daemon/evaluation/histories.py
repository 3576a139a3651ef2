"""A week in the life of a described application, as the runs that it would have left.

The suite passes twice. A release then brings each step's mishap, for two days. Wrong fixes are
tried, then the right ones, and the suite runs twice more.

    renamed NEW [tried WRONG]   it matches nothing, until NEW replaces it
    ambiguous NEW               it matches several elements, until NEW replaces it
    gone                        it matches nothing, and is never repaired
    saw VALUE [fixed]           the check sees VALUE: once, or until the test expects it
    slow                        it is not ready in time, until the test waits longer
    disabled, flaky             it is not ready on one day, or on one attempt
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from msgspec import structs

from qamem.daemon.evaluation.descriptions import DescribedSpec, DescribedStep, locator_of
from qamem.domain.base import script_hash, sealed
from qamem.domain.runs import Case, Observation, Scripts, Status
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.domain.timeline.interpreter import interpret
from qamem.domain.times import DAY_MS, from_iso

Phase = Literal["before", "release", "still", "tried", "fixed"]

START = from_iso("2026-05-04T09:00:00Z")
_WEEK: tuple[Phase, ...] = ("before", "before", "release", "still", "tried", "fixed", "fixed")
_ORIGIN = "http://localhost:3000"
_TIMEOUT_MS = 5000
_ACTIONS = {"select": "selectOption", "upload": "setInputFiles", "drag": "dragTo"}
_MATCHERS = {"see": "toBeVisible", "text": "toHaveText", "count": "toHaveCount"}


def script(spec: DescribedSpec, phase: Phase) -> str:
    """The spec's source in one phase: enough of it to change when a step does."""
    calls = (_call(line, phase) for lines in spec.tests.values() for line in lines)
    return "".join(
        f"page.{call.locator.code}; // {call.expected} {call.timeout_ms}\n"
        for call in calls
        if call.locator
    )


def observations(spec: DescribedSpec) -> Iterator[Observation]:
    for day, phase in enumerate(_WEEK):
        scripts = {spec.path: script_hash(script(spec, phase).encode())}
        for minute, (title, lines) in enumerate(spec.tests.items()):
            mishap = [word for line in lines for word in line.mishap]
            if phase in ("release", "still", "tried") and not mishap:
                continue
            case, at = Case(spec.path, title), START + day * DAY_MS + minute * 60_000
            if phase != "tried" or "tried" in mishap:
                yield _attempt(case, lines, phase, scripts, at, attempt=0)
            if phase == "release" and "flaky" in mishap:
                yield _attempt(case, lines, "before", scripts, at + 30_000, attempt=1)


def _attempt(
    case: Case, lines: list[DescribedStep], phase: Phase, scripts: Scripts, at: int, attempt: int
) -> Observation:
    calls = [BrowserCall("goto", True, Moment(0), Moment(0), target=_ORIGIN + lines[0].page)]
    error = None
    for line in lines:
        call = _call(line, phase)
        error = _error(line, call, phase)
        calls.append(
            replace(
                call,
                ok=error is None,
                before=call.before._replace(at=len(calls)),
                after=Moment(len(calls)),
            )
        )
        if error:
            break
    status: Status = "failed" if error else "passed"
    named = Observation(
        source="record",
        case=case,
        at=at,
        duration_ms=2 * _TIMEOUT_MS,
        attempt=attempt,
        scripts=scripts,
    )
    observation = interpret(named, Timeline(calls, "stated", status, [error or ""])).observation
    opening, *steps = observation.steps
    traced = [
        structs.replace(step, element=line.element if step.ok else None)
        for step, line in zip(steps, lines, strict=False)
    ]
    return sealed(structs.replace(observation, steps=(opening, *traced)))


def _call(line: DescribedStep, phase: Phase) -> BrowserCall:
    matcher = _MATCHERS.get(line.verb)
    call = BrowserCall(
        action="expect" if matcher else _ACTIONS.get(line.verb, line.verb),
        ok=True,
        before=Moment(url=_ORIGIN + line.page),
        locator=line.locator,
        matcher=matcher,
        expected=line.expected,
        timeout_ms=_TIMEOUT_MS,
    )
    match phase, line.mishap:
        case ("tried", (_, _, "tried", new)) | ("fixed", ("renamed" | "ambiguous", new, *_)):
            return replace(call, locator=locator_of(new))
        case "fixed", ("saw", value, "fixed"):
            return replace(call, expected=value)
        case "fixed", ("slow",):
            return replace(call, timeout_ms=3 * _TIMEOUT_MS)
    return call


def _error(line: DescribedStep, call: BrowserCall, phase: Phase) -> str | None:
    """In Playwright's words."""
    code = call.locator and call.locator.code
    waited = (
        f"locator.{call.action}: Timeout {_TIMEOUT_MS}ms exceeded.\n"
        f"Call log:\n  - waiting for {code}"
    )
    lasting = phase in ("release", "still", "tried")
    match line.mishap:
        case ("gone",) if phase != "before":
            return waited
        case ("renamed", *_) if lasting:
            return waited
        case ("ambiguous", _) if lasting:
            return f"Error: strict mode violation: {code} resolved to 2 elements:"
        case ("saw", value, *fixed) if phase == "release" or (fixed and lasting):
            return (
                f"Error: expect(locator).{call.matcher}(expected) failed\n\nLocator:  {code}\n"
                f'Expected: "{call.expected}"\nReceived: "{value}"\nTimeout:  {_TIMEOUT_MS}ms'
            )
        case ("slow" | "disabled" | "flaky" as why,) if phase == "release" or (
            why == "slow" and lasting
        ):
            state = "enabled" if why == "disabled" else "stable"
            return f"{waited}\n    - locator resolved to <button>\n    - element is not {state}"
    return None
