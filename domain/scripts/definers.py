"""The imported files that define a run's locators.

A page object that is used as `cart.pay.click()` is in no stack, yet editing it changes the test.
"""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, appears_in, from_code
from qamem.domain.runs import Step
from qamem.domain.scripts.imports import with_imports

_MEMBER = re.compile(r"\.(\w+)\b(?!\s*\()")
_STRING = re.compile(r"'([^']*)'")
_WORDING = re.compile(r"(?<!locator\()(?<=[( ])'(?:[^'\\]|\\.)*'")


class Definers(NamedTuple):
    sure: frozenset[str] = frozenset()
    # These define what a step's line names, but not as the step's locator: edited since, maybe.
    doubtful: frozenset[str] = frozenset()


class Suite:
    """Some scripts and what they import. It serves every run of those scripts."""

    def __init__(self, text_of: Callable[[str], str | None], scripts: Iterable[str]) -> None:
        self._own = {path: text_of(path) or "" for path in scripts}
        texts = with_imports(text_of, self._own)
        self._imported = {path: text for path, text in texts.items() if path not in self._own}
        self._known: dict[tuple[str, str | None, int | None], Definers] = {}

    def definers(self, step: Step) -> Definers:
        if not (step.locator and self._imported):
            return Definers()
        key = step.locator, step.file, step.line
        if key not in self._known:
            try:
                self._known[key] = self._find(from_code(step.locator), step)
            except InputError:
                self._known[key] = Definers()
        return self._known[key]

    def _find(self, locator: Locator, step: Step) -> Definers:
        def spelt_with(paths: Iterable[str], *more: str) -> bool:
            texts = (self._imported[path] for path in paths)
            return appears_in(locator, [*self._own.values(), *texts, *more])

        files = frozenset(self._imported)
        if spelt_with(()):
            return Definers()
        # A fixture may import hundreds of files, and few of them hold the locator's last string.
        quoted = "".join(_STRING.findall(locator.code)[-1:])
        likely = (path for path in files if quoted in self._imported[path])
        if alone := frozenset(path for path in likely if spelt_with([path])):
            return Definers(alone)
        if spelt_with(files):
            alone = frozenset(path for path in files if spelt_with([path]))
            return Definers(alone or frozenset(p for p in files if not spelt_with(files - {p})))
        # Names and texts may come from data, which no script spells out.
        from_data = spelt_with(files, ", ".join(_WORDING.findall(locator.code)))
        named = self._named_by(step)
        return Definers(sure=named) if from_data else Definers(doubtful=named)

    def _named_by(self, step: Step) -> frozenset[str]:
        lines = self._own.get(step.file or "", "").split("\n")
        line = lines[step.line - 1] if step.line and step.line <= len(lines) else ""
        names = "|".join(_MEMBER.findall(re.sub(r"'.*?'|\".*?\"", "", line)))
        defines = re.compile(rf"\b(?:{names})\b ?[:=(]")
        return frozenset(p for p, text in self._imported.items() if names and defines.search(text))
