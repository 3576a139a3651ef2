"""Playwright's JSON report: every attempt with its status and errors, but no steps."""

import re
from collections.abc import Iterator

from msgspec import Struct

from qamem.domain.errors import InputError
from qamem.domain.runs import Case, Status
from qamem.evidence.files import limits
from qamem.evidence.files.text import json_at, moment, shaped, whole_letters
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.report_results import Attachment, Config, Error, Name, Retry, attempt_of

# Other output may surround the report: npm's banner, a second reporter, a test's own logging.
_START = re.compile(r'\{\s*"(?:config|suites|errors|stats)"\s*:\s*[{\[]')
_OWN_WORDS = re.compile(r'"(?:rootDir|configFile|forbidOnly|argv|specs)"\s*:')


class _Result(Struct, rename="camel"):
    start_time: str
    status: Status | None = None
    duration: float = 0
    retry: Retry = 0
    error: Error | None = None
    errors: list[Error] = []
    attachments: list[Attachment] = []


class _Test(Struct, rename="camel"):
    results: list[_Result]
    project_name: Name = ""
    expected_status: str = "passed"


class _Spec(Struct):
    title: Name
    tests: list[_Test]


class _Suite(Struct):
    title: Name = ""
    file: Name = ""
    specs: list[_Spec] = []
    suites: list["_Suite"] = []


class _Report(Struct):
    config: Config
    suites: list[_Suite]
    errors: list[Error] = []


def is_json_report(head: str) -> bool:
    return _START.search(head) is not None and _OWN_WORDS.search(head) is not None


def read_json_report(text: str) -> Draft:
    draft = Draft()
    for report in _reports(whole_letters(text)):
        draft.root = report.config.root
        for file in report.suites:
            for groups, spec in _specs(file, ()):
                for test in spec.tests:
                    # A spec's own `file` is where `test()` was called, which may be a helper.
                    case = Case(file.file or file.title, spec.title, groups, test.project_name)
                    _add_attempts(draft, case, test, report.config)
        if report.errors and not draft.observations:
            draft.notes.append("the run stopped on an error before any test began.")
    return draft


def _reports(text: str) -> Iterator[_Report]:
    """Several, if shards were appended to one file."""
    end = 0
    while (found := _START.search(text, end)) and _OWN_WORDS.search(text, end):
        value, end = json_at(text, found.start(), "report")
        try:
            yield shaped(value, _Report)
        except InputError as error:
            raise InputError(f"{error} Is it the output of Playwright's json reporter?") from error


def _specs(suite: _Suite, groups: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], _Spec]]:
    if len(groups) > limits.NESTING:
        raise InputError(f"groups are nested past the limit of {limits.NESTING}.")
    for spec in suite.specs:
        yield groups, spec
    for inner in suite.suites:
        yield from _specs(inner, (*groups, inner.title))


def _add_attempts(draft: Draft, case: Case, test: _Test, config: Config) -> None:
    for result in test.results:
        if result.status is None:
            continue
        draft.observations.append(
            attempt_of(
                case,
                config,
                draft,
                at=moment(result.start_time, "startTime"),
                duration_ms=result.duration,
                retry=result.retry,
                status=result.status,
                expected_status=test.expected_status,
                errors=result.errors or ([result.error] if result.error else []),
            )
        )
        draft.attach(draft.observations[-1], (each.path for each in result.attachments))
