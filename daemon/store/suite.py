"""A checkout's suite: the tests that pass as they now stand, their scripts, and their helpers.

Like staleness, none of it is stored. It is worked out on a read, from the files as they are then,
and what was worked out before is kept by the content that it came from.
"""

import posixpath
from collections.abc import Callable
from functools import cache, cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from qamem.domain.learning.learnings import is_current
from qamem.domain.runs import Run
from qamem.domain.scripts.imports import folders_above
from qamem.domain.suite import helpers
from qamem.domain.suite.helpers import Helper, HelperCall
from qamem.domain.suite.outline import Config, Outline
from qamem.domain.suite.sources import Script, Sources
from qamem.rollups import View, suite
from qamem.watch import ScriptHashes

_CONFIGS = [f"playwright.config.{ending}" for ending in ("ts", "js", "mts", "mjs", "cts", "cjs")]
_SCRIPTS = (".py", ".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs")
_LARGEST_SCRIPT = 1_000_000


class Suite:
    """For one call. Its runs have their pages' stored names."""

    def __init__(
        self, view: View, files: ScriptHashes, hash_of: Callable[[str], str | None]
    ) -> None:
        self._view = view
        self._files = files
        self._hash_of = hash_of
        self.sources = Sources(self._script, self._text)
        self._config_in = cache(self._find_config)
        self._contents = cache(self._contents_for)

    @cached_property
    def passing(self) -> list[Run]:
        """Each test's last pass, unless it has failed or been edited since. Newest first."""
        passes = suite.last_passes(self._view)
        return [
            run for run, failed in passes if not failed and is_current(run.scripts, self._hash_of)
        ]

    @cached_property
    def helpers(self) -> list[Helper]:
        tests = {
            (run.case.spec, run.case.groups, run.case.title): run for run in self.passing[::-1]
        }
        return helpers.catalogue(each for run in tests.values() for each in self.helpers_in(run))

    def helpers_in(self, run: Run) -> list[Helper]:
        kept = _slot(run.case, self._contents(run.case.spec), len(run.steps))
        if not kept:
            kept.append(helpers.helpers_of(run, self.sources))
        return [replace(each, evidence=(run.id,)) for each in kept[0]]

    def calls_in(self, run: Run) -> list[HelperCall]:
        return helpers.calls_in(run, self.sources)

    def helpers_named(self, text: str) -> list[str]:
        """The names in some prose that are helpers', or were when their tests last passed."""
        names = helpers.names_called(text)
        known = {*self._in_stacks, *(each.short_name for each in self.helpers)} if names else ()
        return [name for name in names if name in known]

    def use_of(self, name: str) -> tuple[Run, list[int]] | None:
        """A pass that called a helper which is still defined, and the places of its steps there."""
        for run, file, places in self._in_stacks.get(name, ()):
            if any(trail[-1].name == name for trail in self.sources.outline(file).trails()):
                return run, places
        cited = {run for each in self.helpers if each.short_name == name for run in each.evidence}
        return next(((run, []) for run in self.passing if run.id in cited), None)

    @cached_property
    def _in_stacks(self) -> dict[str, list[tuple[Run, str, list[int]]]]:
        def work() -> dict[str, list[tuple[Run, str, list[int]]]]:
            found: dict[str, list[tuple[Run, str, list[int]]]] = {}
            for run, _ in suite.last_passes(self._view):
                for (name, file), places in helpers.functions_in(run).items():
                    found.setdefault(name, []).append((run, file, places))
            return found

        return self._view.remembered("functions in stacks", work)

    def config(self, spec: str) -> Config | None:
        """The nearest Playwright config above a spec."""
        folders = () if spec.endswith(".py") else folders_above(spec)
        return next(filter(None, map(self._config_in, folders)), None)

    def set_up_for(self, run: Run) -> list[Run]:
        """The tests of the projects that a run's project depends on."""
        config = self.config(run.case.spec)
        projects = config.dependencies(run.case.project) if config else []
        passes = suite.last_passes(self._view) if projects else []
        return [each for each, _ in passes if each.case.project in projects]

    def _contents_for(self, spec: str) -> tuple[tuple[str, str | None], ...]:
        return tuple((path, self._hash_of(path)) for path in self.sources.loaded_with(spec))

    def _script(self, path: str) -> Script | None:
        content = (
            self._hash_of(path) if path.endswith(_SCRIPTS) and self._files.exists(path) else None
        )
        kept = _slot(path, content) if content else [None]
        if not kept:
            text = self._files.text_of(path)
            script = None if text is None else Script(text, outline_of(path, text))
            if self._files.hash_of(path) != content:  # it was saved this instant
                return script
            kept.append(script)
        found: Script | None = kept[0]
        return found

    def _text(self, path: str) -> str | None:
        return self._files.text_of(path) if self._files.exists(path) else None

    def _find_config(self, folder: str) -> Config | None:
        for path in (posixpath.join(folder, name) for name in _CONFIGS):
            if (text := self._text(path)) is not None:
                return _config(path, text)
        return None


def outline_of(path: str, text: str) -> Outline:
    # The parsers take a while to load, and most calls never need them.
    from qamem.evidence.repo_scan import js_outline, python_outline

    content = text.encode(errors="replace")
    try:
        if len(content) > _LARGEST_SCRIPT:
            return Outline(is_whole=False)
        if path.endswith(".py"):
            return python_outline.outline(content)
        return js_outline.outline(path, content)
    except RecursionError:
        return Outline(is_whole=False)


@lru_cache(maxsize=16)
def _config(path: str, text: str) -> Config:
    from qamem.evidence.repo_scan import js_outline

    return js_outline.config(path, text.encode(errors="replace"))


@lru_cache(maxsize=16384)
def _slot(*content: object) -> list[Any]:
    """A place to keep one result."""
    return []
