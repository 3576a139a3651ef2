"""The shipped applications, each a text that is split line by line as a shell would split it.

    spec NAME [edited]                    a spec file; `edited` after its last run
    test TITLE…
    at PATH                               the page of the steps that follow
    VERB LOCATOR [EXPECTED] [= ROLE NAME] a step, and the element that a trace saw it find
    ! MISHAP [ARGUMENT…]                  what befalls that step: see `histories`
    note CATEGORY TEXT

A locator is a selector, or words such as `button Save`, `label Email` or `testid save`.
"""

import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

from qamem.domain.locators import Locator, from_code, from_selector
from qamem.domain.pages.tree import Element

_FINDERS = {"testid": "TestId", "label": "Label", "placeholder": "Placeholder", "text": "Text"}


class DescribedStep(NamedTuple):
    page: str
    verb: str
    locator: Locator
    expected: str | None
    element: Element | None
    mishap: tuple[str, ...] = ()


class DescribedSpec(NamedTuple):
    path: str
    edited: bool
    tests: dict[str, list[DescribedStep]]


class Application(NamedTuple):
    specs: list[DescribedSpec]
    notes: list[tuple[str, str]]


def read_application(path: Path) -> Application:
    app, page = Application([], []), ""
    steps: list[DescribedStep] = []
    for line in path.read_text(encoding="utf-8").splitlines():
        match [] if line.startswith("#") else shlex.split(line):
            case ["spec", name, *flags]:
                app.specs.append(
                    DescribedSpec(f"{path.stem}/{name}.spec.ts", "edited" in flags, {})
                )
            case ["test", *title]:
                steps = app.specs[-1].tests[" ".join(title)] = []
            case ["at", page]:
                pass
            case ["!", *mishap]:
                steps[-1] = steps[-1]._replace(mishap=tuple(mishap))
            case ["note", category, text]:
                app.notes.append((category, text))
            case [verb, locator, *expected, "=", role, name]:
                element = Element(role=role, name=name)
                steps.append(
                    DescribedStep(page, verb, locator_of(locator), _only(expected), element)
                )
            case [verb, locator, *expected]:
                steps.append(DescribedStep(page, verb, locator_of(locator), _only(expected), None))
    return app


def locator_of(text: str) -> Locator:
    words = re.fullmatch(r"([a-z]+)(?: (.+))?", text)
    if words is None:
        return from_selector(text)
    finder, name = words[1], json.dumps(words[2])
    if finder in _FINDERS:
        return from_code(f"getBy{_FINDERS[finder]}({name})")
    options = f", {{ name: {name} }}" if words[2] else ""
    return from_code(f"getByRole('{finder}'{options})")


def _only(words: list[str]) -> str | None:
    return words[0] if words else None
