"""The tests that a change bears on. What cannot be judged is said, so that no test is skipped."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from qamem.daemon.store.reader import Reader
from qamem.daemon.store.suite import outline_of
from qamem.domain.errors import InputError
from qamem.domain.flows.goals import nearest
from qamem.domain.locators.tokens import HOLE
from qamem.domain.pages.routes import visited
from qamem.domain.pages.variables import fits
from qamem.domain.runs import Case, Run
from qamem.domain.suite import changes
from qamem.domain.suite.changes import AppChange
from qamem.domain.suite.outline import Trail, is_test_file, titles_of
from qamem.domain.suite.sources import Script
from qamem.domain.suite.spellings import Spelling, SpellingIndex, likely_in, touched_in
from qamem.rollups import cases, suite
from qamem.watch.repository_text import RepositoryText

_SPEC = re.compile(r"\.(?:spec|test)\.[cm]?[jt]sx?$|(?:^|/)test_[^/]*\.py$|_test\.py$")
_SAVES_A_SESSION = re.compile(r"\.storage_?[sS]tate\(")
_ROUTED = (".py", ".js", ".jsx", ".ts", ".tsx", ".mjs", ".cjs", ".vue", ".svelte", ".astro")


class Test(NamedTuple):
    spec: str
    groups: tuple[str, ...]
    title: str


class Impact(NamedTuple):
    reasons: dict[Test, str]
    unknown: list[str]
    files: list[str]


class FileChange:
    """Of some files, against a commit. One that does not differ there counts as wholly changed."""

    def __init__(self, reader: Reader, paths: list[str], since: str | None) -> None:
        self._reader = reader
        self._suite = reader.suite
        self._sources = reader.suite.sources
        self._text: RepositoryText = reader.checkout.spellings.text
        self._commit = self._commit_of(since, needed=not paths)
        self._paths = self._files(paths) if paths else self._changed()
        self._reasons: dict[Test, str] = {}

    def impact(self) -> Impact:
        then = self._text.read_at(self._commit, self._paths)
        unknown = [path for path, old in then if not self._judge(path, old)]
        self._follow_set_up()
        return Impact(dict(sorted(self._reasons.items())), unknown, self._paths)

    @cached_property
    def tests(self) -> dict[str, dict[Test, Trail | None]]:
        """By spec: those that have run and are still there, and those not yet run."""
        found: dict[str, dict[Test, Trail | None]] = {}
        for case in cases.all_cases(self._reader.view):
            trail = self._sources.outline(case.spec).test(case)
            if trail or not self._reader.is_deleted(case.spec, case.title):
                found.setdefault(case.spec, {})[_test(case)] = trail
        for spec in {*found, *self._new_specs(set(found))}:
            own = found.setdefault(spec, {})
            ran = {trail[-1].start for trail in own.values() if trail}
            for trail in self._sources.outline(spec).tests():
                *groups, title = (each.replace(HOLE, "…") for each in titles_of(trail))
                own |= {} if trail[-1].start in ran else {Test(spec, tuple(groups), title): trail}
        return found

    def _new_specs(self, known: set[str]) -> Iterator[str]:
        """An app's unit tests are named like specs, but do not lead to Playwright."""
        for path in filter(_SPEC.search, self._all_files):
            scripts = map(self._sources.script, self._sources.loaded_with(path))
            if path not in known and any(
                each and re.search(r"playwright|\bpage\.goto\(", each.text) for each in scripts
            ):
                yield path

    @cached_property
    def _all_files(self) -> list[str]:
        return self._text.files()

    @cached_property
    def _runs(self) -> list[Run]:
        view = self._reader.view
        runs = [run for run, _ in suite.last_passes(view)] + suite.last_failures(view)
        return [run for run in runs if _test(run.case) in self.tests.get(run.case.spec, ())]

    def _commit_of(self, ref: str | None, needed: bool) -> str | None:
        commit = self._text.commit(ref or "HEAD") if self._text.top else None
        if commit:
            return self._text.fork_point(commit) if ref else commit
        if ref and self._text.top:
            close = ", ".join(nearest(ref, self._text.refs())) or "none"
            raise InputError(f"git has no commit named {ref!r}. The nearest are: {close}.")
        if ref or needed:
            raise InputError("There is no git commit to compare with. Name the files that changed.")
        return None

    def _changed(self) -> list[str]:
        paths = self._text.changed_since(self._commit or "")
        if paths is None:
            raise InputError("git could not list what has changed. Name the files that did.")
        return paths

    def _files(self, given: list[str]) -> list[str]:
        root, found = self._reader.checkout.root, []
        for each in given:
            path = posixpath.relpath(_real(root / each.replace("\\", "/")), root.resolve())
            if not _real(root / path).is_relative_to((self._text.top or root).resolve()):
                raise InputError(f"{each} is outside the repository. Name a file or folder in it.")
            if (root / path).is_dir():
                start = "" if path == "." else f"{path}/"
                found += [file for file in self._all_files if file.startswith(start)]
            elif (root / path).exists() or self._was_there(path):
                found.append(path)
            else:
                close = ", ".join(nearest(path, self._all_files)) or "none"
                raise InputError(f"There is no file {path}. The nearest are: {close}.")
        return list(dict.fromkeys(found))

    def _was_there(self, path: str) -> bool:
        return any(text is not None for _, text in self._text.read_at(self._commit, [path]))

    def _judge(self, path: str, old: str | None) -> bool:
        """Adds the tests that one file bears on, and says whether those are surely all."""
        new = self._text.read(path)
        if old is not None and new is not None and old.splitlines() == new.splitlines():
            old = None
        loaded = self._judge_script(path, old)
        if loaded and not self._is_the_apps_too(path, loaded):
            return True
        if new is None and _SPEC.search(path) and not self._text.stamp(path):
            return True
        return self._judge_app(path, old, new)

    def _judge_script(self, path: str, old: str | None) -> set[str]:
        """Gives the suite's scripts that load it."""
        new = self._sources.script(path)
        before = Script(old, outline_of(path, old)) if old is not None and new else None
        changed = (
            changes.changed_pieces(before, new, path.endswith(".py")) if before and new else None
        )
        ran_it = {_test(run.case) for run in self._runs if path in run.scripts}
        loaders: set[str] = set()
        for spec, tests in self.tests.items():
            config = self._suite.config(spec)
            starts = (config.path, *config.global_scripts) if config else ()
            around = [each for start in starts for each in self._sources.loaded_with(start)]
            loaded = self._sources.loaded_with(spec)
            if path in around:
                self._add(tests, f"every test runs with {path}")
                loaders.update(around)
            if path in loaded or not ran_it.isdisjoint(tests) or self._lacks(loaded, path):
                loaders.update(loaded, [path])
                for test, trail in tests.items():
                    if reason := self._reason(test, trail, path, changed, test in ran_it):
                        self._add([test], reason)
        return loaders

    def _lacks(self, loaded: list[str], path: str) -> bool:
        """Whether one of some scripts imports a file that is gone."""
        scripts = () if self._sources.script(path) or self._text.stamp(path) else loaded
        return any(path in self._sources.may_import(each) for each in scripts)

    def _reason(
        self,
        test: Test,
        trail: Trail | None,
        path: str,
        changed: set[changes.PieceName] | None,
        ran_it: bool,
    ) -> str | None:
        if path == test.spec and (changed is None or trail is None):
            return "its spec changed"
        script = self._sources.script(path)
        if trail is None or not (script and script.outline.is_whole):
            return f"its spec loads {path}"
        used = [each for each in self._sources.used_by(test.spec, trail) if each.file == path]
        hit = [e.piece for e in used if changed is None or changes.name_of(e.trail) in changed]
        if path == test.spec and hit:
            piece = min(hit, key=lambda each: each.kind != "test")
            return (
                "it changed"
                if piece.kind == "test"
                else f"{piece.name or 'code'} changed in its spec"
            )
        if hit:
            own = dict.fromkeys(each.name for each in hit if each.name and each.kind != "value")
            return f"it uses {', '.join(list(own)[:3]) or 'what is'} in {path}"
        # Its stacks may show what its source does not, as with a call by a computed name.
        steps = (s for run in self._runs if ran_it and _test(run.case) == test for s in run.steps)
        names = {
            frame.function.rpartition(".")[2]
            for s in steps
            for frame in s.stack
            if frame.file == path
        }
        if ran_it and (changed is None or any(name[-1][1] in names for name in changed)):
            return f"it ran code in {path}"
        return None

    def _is_the_apps_too(self, path: str, loaders: set[str]) -> bool:
        """A suite may import the app's own client or constants."""
        if is_test_file(path) or path in self.tests or "playwright" in posixpath.basename(path):
            return False
        shared = {
            e for e in loaders if not is_test_file(e) and path in self._sources.loaded_with(e)
        }
        configs = {config for spec in self.tests if (config := self._suite.config(spec))}
        if any(path in self._sources.loaded_with(e)[1:] for c in configs for e in c.global_scripts):
            return True  # it may be the server that a global set-up starts
        names = {_module_name(each) for each in shared | {path}}
        others = (e for e in self._text.holding(names) if e not in loaders and not is_test_file(e))
        return any(not shared.isdisjoint(self._sources.imports(each)) for each in others)

    def _judge_app(self, path: str, old: str | None, new: str | None) -> bool:
        near = likely_in(f"{old or ''} {new or ''}", self._spellings)
        index, labels = SpellingIndex(near), {e.text.lower() for e in near if e.kind == "label"}
        if old is None:  # it is new, or was named without having changed
            change = changes.app_change(new or "", "", index, labels)
            change = change._replace(removed=[], touched=change.removed, is_judged=False)
        else:
            change = changes.app_change(old, new or "", index, labels)
        for spelling in change.removed:
            self._add(self._users(spelling), f"{path} no longer has {spelling}")
        for spelling in change.touched:
            self._add(self._users(spelling), f"{spelling} is on a changed line of {path}")
        for text in filter(None, change.reworded):
            reason = f'{path} no longer has "{text}" there'
            parts = (
                e for e in self._spellings if e.kind == "label" and e.text.lower() in text.lower()
            )
            self._add((test for each in parts for test in self._users(each)), reason)
            self._add(self._may_spell(text), reason)
        if not change.is_judged:
            self._judge_routes(path, old if old is not None else new, change)
        return change.is_judged and new is not None

    def _may_spell(self, text: str) -> Iterator[Test]:
        """Of the tests that no run speaks for as they now stand, those whose scripts have it."""
        proven = {_test(run.case) for run in self._suite.passing}
        for spec, tests in self.tests.items():
            if unproven := tests.keys() - proven:
                scripts = filter(None, map(self._sources.script, self._sources.loaded_with(spec)))
                yield from unproven if any(text.lower() in e.text.lower() for e in scripts) else ()

    def _judge_routes(self, path: str, text: str | None, change: AppChange) -> None:
        from qamem.evidence import repo_scan

        declared = []
        if text and path.endswith(_ROUTED):
            root = self._reader.checkout.root.resolve()
            top = self._text.top or root
            declared = repo_scan.routes_in(top, posixpath.relpath(root / path, top), text)
        starts = sorted({each.line for each in declared})
        touched = set()
        for lines in change.lines:  # a route's code is taken to run on until the next one's
            touched |= {line for line in starts if line in lines}
            touched.add(max((line for line in starts if line <= lines.start), default=0))
        routes = [e.record for e in declared if e.line in touched or len(starts) == 1]
        for address, tests in self._addresses.items() if routes or change.paths else ():
            if visited(routes, [address]):
                self._add(tests, f"it goes to {address}, which {path} serves")
            elif any(each != "/" and fits(address, each) for each in change.paths):
                self._add(tests, f"it goes to {address}, which a changed line of {path} names")

    @cached_property
    def _spellings(self) -> frozenset[Spelling]:
        return frozenset[Spelling]().union(*(touched_in(run.steps) for run in self._runs))

    def _users(self, spelling: Spelling) -> Iterator[Test]:
        return (_test(run.case) for run in self._runs if spelling in touched_in(run.steps))

    @cached_property
    def _addresses(self) -> dict[str, set[Test]]:
        found: dict[str, set[Test]] = {}
        for run in self._runs:
            sent = (
                s.argument.partition(" ")[2]
                for s in run.steps
                if s.action == "fetch" and s.argument
            )
            for address in {*(visit.page for visit in run.visits), *sent}:
                found.setdefault(address, set()).add(_test(run.case))
        return found

    def _follow_set_up(self) -> None:
        """What bears on a set-up project's test bears on each test that starts from it."""
        hit = {run.case.project: run for run in self._runs if _test(run.case) in self._reasons}
        scripts = {spec: self._sources.script(spec) for spec, _, _ in self._reasons}
        saver = next(
            (s for s, each in scripts.items() if each and _SAVES_A_SESSION.search(each.text)), None
        )
        for run in self._runs if hit else ():
            config = self._suite.config(run.case.spec)
            first = [
                hit[e]
                for e in (config.dependencies(run.case.project) if config else ())
                if e in hit
            ]
            if first:
                self._add([_test(run.case)], f"it runs after {first[0].case.spec}")
            elif saver and "storage_state" in run.preconditions:
                self._add([_test(run.case)], f"it starts from a session, and {saver} saves one")

    def _add(self, tests: Iterable[Test], reason: str) -> None:
        for test in tests:
            if test in self.tests.get(test.spec, ()):
                self._reasons.setdefault(test, reason)


def _test(case: Case) -> Test:
    return Test(case.spec, case.groups, case.title)


def _real(path: Path) -> Path:
    return path.parent.resolve() / path.name if path.name not in ("", "..") else path.resolve()


def _module_name(path: str) -> str:
    folder, _, name = path.rpartition("/")
    stem = name.partition(".")[0]
    return posixpath.basename(folder) if stem in ("index", "__init__") and folder else stem
