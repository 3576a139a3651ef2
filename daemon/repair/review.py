"""For each test whose scripts differ from a git commit, gather its source and its runs."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from qamem.client.git import git
from qamem.client.text import decode
from qamem.daemon.registry import Result
from qamem.daemon.repair.findings import tree_of
from qamem.daemon.store.reader import Reader
from qamem.domain.base import script_hash
from qamem.domain.diagnosis import review as rules
from qamem.domain.diagnosis.review import SOUND, VERDICTS, EditedTest, Review, Verdict
from qamem.domain.diagnosis.written_checks import written_test
from qamem.domain.errors import UsageError
from qamem.domain.learning.learnings import is_current
from qamem.domain.locators.tokens import HOLE
from qamem.domain.runs import Case, Run
from qamem.domain.scripts.imports import with_imports
from qamem.evidence.repo_scan.browser_specs import is_browser_spec
from qamem.evidence.repo_scan.written_tests import read_script
from qamem.rollups import failures, lookups
from qamem.rollups.cases import all_cases

_RUNS_LOOKED_AT = 60
_DATA_FILES = (".json", ".csv", ".yaml", ".yml")


class ReviewedTest(Result):
    spec_path: str
    title: str
    groups: tuple[str, ...]
    project: str
    sound: bool
    verdict: Verdict
    reason: str
    before: str | None  # the ids of the runs that were compared
    after: str | None


class Reviewed(Result):
    ref: str
    commit: str
    sound: bool
    tests: list[ReviewedTest]


def review(reader: Reader, ref: str) -> Reviewed:
    change = _Change(reader, ref)
    known = all_cases(reader.view)
    edited = {case: test for case in known if (test := change.edited_test(case))}
    edited |= dict(change.tests_without_runs(known))
    edited = _with_renames({case: test for case, test in edited.items() if rules.is_reviewed(test)})
    trees = cache(lambda key: tree_of(reader.view, key))
    rows = [_row(case, test, rules.review_test(test, trees)) for case, test in edited.items()]
    rows.sort(key=lambda row: (VERDICTS.index(row.verdict), row.spec_path, row.groups, row.title))
    worst = {(row.spec_path, row.groups, row.title): row for row in reversed(rows)}
    tests = [row for row in rows if worst[row.spec_path, row.groups, row.title] is row]
    return Reviewed(ref, change.commit, all(row.sound for row in tests), tests)


def _row(case: Case, test: EditedTest, judged: Review) -> ReviewedTest:
    before = next(iter(test.before), test.last_pass)
    return ReviewedTest(
        spec_path=case.spec,
        title=case.title.replace(HOLE, "…"),
        groups=tuple(group.replace(HOLE, "…") for group in case.groups),
        project=case.project,
        sound=judged.verdict in SOUND,
        verdict=judged.verdict,
        reason=judged.reason,
        before=before.id if before else None,
        after=test.after[0].id if test.after else None,
    )


def _with_renames(edited: dict[Case, EditedTest]) -> dict[Case, EditedTest]:
    """A test that only has a new title is judged against its old self."""
    gone = {case: test for case, test in edited.items() if rules.is_deleted(test)}
    joined = dict(edited)
    for case, test in edited.items():
        if test.is_new and (old := rules.renamed_from(test, [*gone.values()])):
            was = next(each for each in gone if gone[each] is old)
            del joined[was], gone[was]
            joined[case] = replace(test, then=old.then, before=old.before, others=old.others)
    return joined


class _Change:
    """The difference between a commit and the files as they are."""

    def __init__(self, reader: Reader, ref: str) -> None:
        self._reader, self._root = reader, reader.checkout.root
        self.commit = self._resolve(ref)
        changed = self._paths("diff", "--name-only", "--no-renames", "--relative", self.commit)
        self._paths_changed = changed | self._paths("ls-files", "--others", "--exclude-standard")
        self._snapshots = sorted(path for path in self._paths_changed if "-snapshots/" in path)
        self._data_files = [path for path in self._paths_changed if path.endswith(_DATA_FILES)]
        self._text_now = cache(reader.checkout.hashes.text_of)
        self._blob = cache(self._blob_then)
        self._read = cache(read_script)
        self._sources = cache(self._sources_of)

    def edited_test(self, case: Case) -> EditedTest | None:
        """None if none of its scripts has changed."""
        if not self._paths_changed:
            return None
        view = self._reader.view
        latest = failures.runs_of(view, case, 1)
        used = {case.spec, *(path for run in latest for path in run.scripts)}
        then, now = self._sources(case.spec, frozenset(used))
        texts = "\n".join(now.values())
        snapshots = [path for path in self._snapshots if path.startswith(f"{case.spec}-snapshots/")]
        named = {path for path in self._data_files if posixpath.basename(path) in texts}
        changed = self._paths_changed & {*used, *then, *now, *named, *snapshots}
        if not changed:
            return None
        runs = failures.runs_of(view, case, _RUNS_LOOKED_AT)
        after = [run for run in runs if self._is_after(run, changed)]
        rest = [run for run in runs if all(run is not each for each in after)]
        was = [is_current(run.scripts, self._hash_then) for run in rest]
        parsed = ({path: self._read(path, text) for path, text in e.items()} for e in (then, now))
        written = (written_test(each, case.spec, case.groups, case.title) for each in parsed)
        return EditedTest(
            then=next(written),
            now=next(written),
            after=after,
            before=[run for run, is_before in zip(rest, was, strict=True) if is_before],
            others=[run for run, is_before in zip(rest, was, strict=True) if not is_before],
            is_gone=not after and self._is_gone(case, changed),
            snapshots=[path for path in snapshots if self._blob(path) is not None],
        )

    def tests_without_runs(self, known: list[Case]) -> Iterator[tuple[Case, EditedTest]]:
        seen = {(case.spec, case.title.partition("[")[0]) for case in known}
        seen |= {(case.spec, case.title) for case in known}
        specs, versions = {case.spec for case in known}, (self._text_then, self._text_now)
        for path in sorted(self._paths_changed):
            if path not in specs and not any(is_browser_spec(path, each) for each in versions):
                continue
            texts = [text for text_of in versions if (text := text_of(path))]
            for groups, title in {key: 0 for text in texts for key in self._read(path, text).tests}:
                case = Case(path, title, groups)
                is_unknown = path not in specs if HOLE in title else (path, title) not in seen
                if is_unknown and (test := self.edited_test(case)):
                    yield case, test

    def _is_after(self, run: Run, changed: set[str]) -> bool:
        """A run does not record a file that only holds values, so there the time must tell."""
        written = (self._written(path) for path in changed - run.scripts.keys())
        return is_current(run.scripts, self._reader.hash_of) and all(at < run.at for at in written)

    def _is_gone(self, case: Case, changed: set[str]) -> bool:
        if self._text_now(case.spec) is None:
            return True
        if (
            case.title.partition("[")[0] in (self._text_now(case.spec) or "")
            and "[" not in case.title
        ):
            return False
        latest = lookups.last_run(self._reader.view, case.spec)
        return latest is not None and self._is_after(latest, changed)

    def _sources_of(self, spec: str, used: frozenset[str]) -> tuple[dict[str, str], dict[str, str]]:
        """The texts of a test's scripts, then and now."""
        paths = [spec, *sorted(used)]
        return with_imports(self._text_then, paths), with_imports(self._text_now, paths)

    def _text_then(self, path: str) -> str | None:
        if path not in self._paths_changed:
            return self._text_now(path)
        return None if (content := self._blob(path)) is None else decode(content)

    def _hash_then(self, path: str) -> str | None:
        if path not in self._paths_changed:
            return self._reader.hash_of(path)
        return None if (content := self._blob(path)) is None else script_hash(content)

    def _blob_then(self, path: str) -> bytes | None:
        return git(self._root, "cat-file", "blob", f"{self.commit}:./{path}")

    def _written(self, path: str) -> int:
        with suppress(OSError):
            return (self._root / path).stat().st_mtime_ns // 1_000_000
        return 0

    def _paths(self, *arguments: str) -> set[str]:
        listed = git(self._root, *arguments, "-z")
        if listed is None:
            raise UsageError(f"`git {arguments[0]}` failed in {self._root}. Run it to see why.")
        return set(listed.decode(errors="replace").split("\0")) - {""}

    def _resolve(self, ref: str) -> str:
        found = git(self._root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        if found:
            return found.decode().strip()
        if git(self._root, "rev-parse", "--git-dir") is None:
            raise UsageError(
                f"{self._root} is not in a git repository, so nothing can be compared."
            )
        raise UsageError(f"Git has no commit {ref[:80]!r}. In a shallow clone, fetch it first.")
