"""What to tell an agent about tests: why they are red, and whether turning them green was sound."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from qamem.client.git import git
from qamem.daemon.assist.lines import diagnosis_lines, review_line
from qamem.daemon.repair import diagnosis
from qamem.daemon.repair.review import ReviewedTest, review
from qamem.daemon.store.failure_details import FailureDetails
from qamem.daemon.store.reader import Reader
from qamem.domain.errors import UsageError
from qamem.domain.runs import Case, Run
from qamem.rollups import cases, failures, lookups

_MOST_CAUSES = 5
_FAILING_NAMED = 3
Test = tuple[str, tuple[str, ...], str]
Finding = tuple[Test, str]


class Outcome(NamedTuple):
    lines: list[str]
    cited: list[str]  # the runs that the session may rest on: none that a false fix made green


class Outcomes:
    """One session's. It compares with the commit at which the session first saw a test fail."""

    def __init__(self) -> None:
        self._red: set[Case] = set()
        self._commit: str | None = None
        self._has_begun = False
        self._praised: set[Finding] = set()
        self._settled: set[Finding] = set()  # no news at a stop: there before, or told at one

    def of(self, reader: Reader, details: FailureDetails, runs: Sequence[Run]) -> Outcome:
        """`runs` have just ended, and come newest first."""
        self._has_begun = True
        last = {run.case: run for run in reversed(runs)}
        red = {case for case, run in last.items() if run.failed and not run.expected_to_fail}
        turned = {case for case, run in last.items() if run.passed and case in self._red}
        if red and self._commit is None:
            self._commit = _git(reader, "rev-parse", "HEAD")
        self._red = (self._red - turned) | red
        green = {_test(case) for case in last.keys() - red}
        reviewed = self._review(reader) if green or not red else []
        judged = [each for each in reviewed if self._is_news(each, green, turned)]
        self._praised.update(_finding(each) for each in judged if each.sound)
        unsound = {_test(each) for each in judged if not each.sound}
        unedited = {_test(case) for case in turned} - {_test(each) for each in reviewed}
        lines = [
            *(review_line(msgspec.to_builtins(each)) for each in judged if not each.sound),
            *_diagnoses(reader, details, {last[case].id for case in red}),
            *(review_line(msgspec.to_builtins(each)) for each in judged if each.sound),
            *(
                f'[Review: not repaired] {spec} "{title}" passes with no edit to its scripts. '
                "Unless the app was mended, it is flaky."
                for spec, _, title in sorted(unedited)
                if self._commit
            ),
        ]
        return Outcome(lines, [run.id for run in runs if _test(run.case) not in unsound])

    def opening(self, reader: Reader) -> Iterator[str]:
        """What memory holds, and what is failing. Edits made before now are not this session's."""
        if not self._has_begun:  # a subagent's start, or a compaction, is no new beginning
            self._has_begun = True
            self._settled.update(map(_finding, self._review(reader)))
        view = reader.view
        tests = {_test(case) for case in cases.all_cases(view)}
        if pages := lookups.all_pages(view):
            yield f"Memory holds {len(tests)} tests and {len(pages)} pages: {', '.join(pages[:8])}"
        runs = filter(None, map(view.run, failures.failing_now(view)[:100]))
        failing = [run for run in runs if not reader.is_deleted(run.case.spec, run.case.title)]
        for run in failing[:_FAILING_NAMED]:
            at = f" at {run.failure.locator}" if run.failure and run.failure.locator else ""
            yield f'Failing: {run.case.spec} "{run.case.title}"{at} ({run.id})'
        if len(failing) > _FAILING_NAMED:
            yield f"And {len(failing) - _FAILING_NAMED} more failing."

    def closing(self, reader: Reader) -> list[str]:
        """The edited tests that are not sound, each once."""
        news = [each for each in self._review(reader) if _finding(each) not in self._settled]
        self._settled.update(map(_finding, news))
        return [review_line(msgspec.to_builtins(each)) for each in news if not each.sound]

    def _is_news(self, test: ReviewedTest, green: set[Test], turned: set[Case]) -> bool:
        if test.verdict in ("skipped", "deleted"):
            return _finding(test) not in self._settled
        has_turned = _test(test) in map(_test, turned)
        if _test(test) not in green or _finding(test) in self._praised:
            return False
        return has_turned or test.verdict not in ("passing", "not_run")

    def _review(self, reader: Reader) -> list[ReviewedTest]:
        """The agent may have committed its fix. After a change of branch, HEAD must do."""
        commit = self._commit
        is_behind = commit and _git(reader, "merge-base", commit, "HEAD") == commit
        with suppress(UsageError):  # outside git there is nothing to compare with
            return review(reader, commit if commit and is_behind else "HEAD").tests
        return []


def _diagnoses(reader: Reader, details: FailureDetails, red: set[str]) -> Iterator[str]:
    found = diagnosis.latest(reader, details) if red else []
    own = [each for each in found if red.intersection(run.id for run in each.failures)]
    for each in own[:_MOST_CAUSES]:
        yield from diagnosis_lines(msgspec.to_builtins(each))
    if len(own) > _MOST_CAUSES:
        yield f"There are {len(own) - _MOST_CAUSES} more causes: `qamem explain` has them all."


def _git(reader: Reader, *arguments: str) -> str | None:
    said = git(reader.checkout.root, *arguments)
    return said.decode(errors="replace").strip() if said else None


def _test(test: Case | ReviewedTest) -> Test:
    return test.spec if isinstance(test, Case) else test.spec_path, test.groups, test.title


def _finding(test: ReviewedTest) -> Finding:
    return _test(test), f"{test.verdict}: {test.reason}"
