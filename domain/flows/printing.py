"""Steps as statements that a test can hold, in JavaScript or in Python."""

import json
import re

from qamem.domain.flows.legs import ON_AN_ELEMENT
from qamem.domain.flows.moves import TAKES_A_VALUE, Move, address_of
from qamem.domain.flows.replay import click_options
from qamem.domain.learning.extraction import assertion_in
from qamem.domain.learning.facts import arguments_of
from qamem.domain.locators import from_stored
from qamem.domain.privacy.placeholders import PLACEHOLDER
from qamem.domain.runs import Run, Step

_MASK = '"***"'
_MOST_STEPS = 25
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


def statement(move: Move) -> str:
    """In its test's language. Each parameter is a variable of its name."""
    python = move.leg.run.case.spec.endswith(".py")
    return _action(move.step, move.locator, move.address, move.value, python)


def statements(run: Run) -> list[str]:
    """Each step that acts on or checks a page, with a mask for what it typed."""
    python = run.case.spec.endswith(".py")
    found = []
    for step in (each for each in run.steps if each.ok):
        if assertion_in(step):
            found.append(_check(step, python))
        elif step.action in ("goto", "waitForURL") and step.target:
            found.append(_action(step, None, address_of(step) or step.target, None, python))
        elif step.action in ON_AN_ELEMENT and step.locator:
            found.append(_action(step, step.locator, None, _MASK, python))
    return found[:_MOST_STEPS]


def _action(
    step: Step, locator: str | None, address: str | None, value: str | None, python: bool
) -> str:
    given = step.argument if step.action.endswith("press") else address
    takes_a_value = step.action in TAKES_A_VALUE or step.action.endswith("press")
    arguments = [_quoted(given)] if given else [value] if value and takes_a_value else []
    options = click_options(step.action, step.argument, step.expected)
    if python:
        arguments += [f"{_snake(name)}={each!r}" for name, each in options.items()]
    elif options:
        arguments.append(json.dumps(options))
    method = _snake(step.action) if python else step.action
    return _finished(f"{_subject(locator, python)}.{method}({', '.join(arguments)})", python)


def _check(step: Step, python: bool) -> str:
    matcher = step.matcher or ""
    arguments = [
        (text if matcher == "toHaveCount" else _pattern(text, python)) if is_code else _quoted(text)
        for text, is_code in arguments_of(matcher, step.expected)
    ]
    if matcher in ("toHaveValue", "toHaveValues"):
        arguments = [_MASK]
    negation = ("not_" if python else "not.") if step.negated else ""
    call = f"{negation}{_snake(matcher) if python else matcher}({', '.join(arguments)})"
    return _finished(f"expect({_subject(step.locator, python)}).{call}", python)


def _pattern(text: str, python: bool) -> str:
    source, _, flags = text[1:].rpartition("/")
    options = ", re.I" * ("i" in flags) if python else f", {_quoted(flags)}" * bool(flags)
    return f"{'re.compile' if python else 'RegExp'}({_quoted(source)}{options})"


def _subject(code: str | None, python: bool) -> str:
    locator = from_stored(code)
    return f"page.{locator.python if python else locator.code}" if locator else "page"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _finished(call: str, python: bool) -> str:
    call = _STRING.sub(lambda found: _with_variables(found[0]), call)
    return call if python else f"await {call};"


def _with_variables(literal: str) -> str:
    """`'Hi ${name}'` as `'Hi ' + name`, which both languages read alike."""
    quote, pieces = literal[0], PLACEHOLDER.split(literal[1:-1])
    terms = (piece if place % 2 else quote + piece + quote for place, piece in enumerate(pieces))
    return " + ".join(term for term in terms if term != quote * 2) or literal


def _snake(name: str) -> str:
    return re.sub(r"[A-Z]+", lambda capitals: f"_{capitals[0].lower()}", name)
