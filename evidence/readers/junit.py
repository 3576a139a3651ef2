"""JUnit XML, as Playwright and pytest write it.

The format has no start time for a test, only for the whole run. So each attempt gets the run as
its window, and a start that is estimated from the durations before it.

Playwright writes one element for all attempts of a test, and shows as a pass both a flaky test and
a `test.fail()` that failed. The attempts are recovered from the failure's text and the attachments.
pytest-rerunfailures writes an element for each attempt, and leaves a failed earlier one empty.
"""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from qamem.domain.errors import InputError
from qamem.domain.pages.names import page_name
from qamem.domain.runs import Case, Observation, Status
from qamem.domain.timeline.failures import classify, is_test_timeout
from qamem.domain.timeline.identity import BROWSERS
from qamem.evidence.files import limits
from qamem.evidence.files.text import line_of, moment
from qamem.evidence.readers.draft import Draft

_START = re.compile(r"<!DOCTYPE\s+testsuite|<testsuites?[\s>]")
_OTHER_RUNNER = re.compile(r'<testsuites[^>]* name="(?:jest|vitest|mocha) tests"', re.I)
_SCRIPT = re.compile(r".+\.(?:[cm]?[jt]sx?|feature)")
_OWN_NAMES = re.compile(r'name="pytest|\.[cm]?[jt]sx?"|classname="(?:[^"]*\.)?test_|_test[".]')
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
_RETRY_HEADING = re.compile(r"^ +Retry #(\d{1,3}) ─*$", re.M)
_ATTACHMENT = re.compile(r"\[\[ATTACHMENT\|.*?(?:-retry(\d{1,3}))?(?:-repeat\d+)?[/\\]([^/\\]*)]]")
_BLOB_RESOURCE = re.compile(r"[|/\\]resources[/\\][0-9a-f]{40}\.\w+]]")
_LEFT_BY_FAILURE = re.compile(r"error-context.*\.md|test-failed-\d+\.png")
_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "


class _Outcome(NamedTuple):
    status: Status
    attempt: int | None = None
    error: str | None = None
    expected_to_fail: bool = False


def is_junit(head: str) -> bool:
    """Another runner's JUnit holds unit tests, which teach nothing here."""
    return bool(_START.search(head) and _OWN_NAMES.search(head) and not _OTHER_RUNNER.search(head))


def read_junit(text: str) -> Draft:
    root = _parse(text)
    draft = Draft(clock="merged" if _BLOB_RESOURCE.search(text) else "exact")
    for suite in root.iter("testsuite"):
        if suite.find("testcase") is not None:
            draft.observations += _attempts(suite, root, draft)
    return draft


def _parse(text: str) -> Element:
    found = _START.search(text)
    start = found.start() if found else 0
    closed = list(re.finditer(r"</testsuites?\s*>", text))
    body = text[start : closed[-1].end() if closed else None]
    try:
        root: Element = fromstring(_CONTROL.sub("", body), forbid_dtd=True)
    except DefusedXmlException as error:
        raise InputError(
            "the XML has a document type, which no test runner writes. Remove it."
        ) from error
    except ParseError as error:
        line = line_of(text, start) + error.position[0] - 1
        if re.match("no element found|unclosed", str(error)):
            cause = "the report ends early. Was the run interrupted?"
        else:
            cause = f"the report is not valid XML ({str(error).partition(':')[0]}). Write it again."
        raise InputError(f"line {line}: {cause}") from error
    return root


def _attempts(suite: Element, root: Element, draft: Draft) -> Iterator[Observation]:
    stamp = suite.get("timestamp") or root.get("timestamp") or ""
    began = moment(stamp, "timestamp")
    if not re.search(r"(?:Z|[+-]\d\d:?\d\d)$", stamp.strip(), re.I):
        draft.clock = "local"
        draft.notes.append(
            "its times have no zone, so they are read as UTC unless its traces are ingested with "
            "it. pytest 8.3 and later write the zone."
        )
    tests = [(test, _duration(test)) for test in suite.findall("testcase")]
    length = max(_duration(root), _duration(suite), sum(duration for _, duration in tests))
    at, reruns = began, _reruns([test for test, _ in tests])
    for test, duration in tests:
        is_script = _SCRIPT.fullmatch(test.get("classname") or suite.get("name", ""))
        case = _playwright_case(test, suite) if is_script else _pytest_case(test)
        if case is None:
            continue
        outcomes = _playwright_outcomes(test) if is_script else _pytest_outcomes(test, reruns)
        for outcome in outcomes:
            draft.secrets.text(outcome.error or "")
            shown = re.search(r"^page = <Page url='(.*)'>$", outcome.error or "", re.M)
            page = page_name(shown[1]) if shown else None
            attempt = Observation(
                source="junit",
                case=case,
                at=limits.checked_time(at),
                duration_ms=duration // len(outcomes),
                window=(began, began + length),
                attempt=outcome.attempt,
                status=outcome.status,
                expected_to_fail=outcome.expected_to_fail,
                failure=classify(outcome.error, page=page) if outcome.error else None,
            )
            left = _ATTACHMENT.finditer(test.findtext("system-out", ""))
            own = (each for each in left if int(each[1] or 0) == (outcome.attempt or 0))
            draft.attach(attempt, (each[0].partition("|")[2].removesuffix("]]") for each in own))
            yield draft.with_errors(attempt, [outcome.error] if outcome.error else [])
            # Repeats that took no time must still differ, or they would be one observation.
            at += max(duration // len(outcomes), 1)


def _duration(element: Element) -> int:
    try:
        return limits.checked_duration(float(element.get("time") or 0) * 1000)
    except ValueError as error:
        raise InputError("a `time` is not a number of seconds. Write the report again.") from error


def _playwright_case(test: Element, suite: Element) -> Case:
    project = suite.get("hostname", "")
    name = test.get("name", "").removeprefix(f"[{project}] ")
    *groups, title = name.split(_SEPARATOR)
    spec = test.get("classname") or suite.get("name", "")
    return Case(spec, title, tuple(groups), project)


def _playwright_outcomes(test: Element) -> list[_Outcome]:
    if test.find("skipped") is not None:
        return [_Outcome("skipped")]
    meant_to_fail = test.find("properties/property[@name='fail']") is not None
    if (problem := _problem(test)) is None:
        return _outcomes_of_a_pass(test, meant_to_fail)
    text = problem.text or problem.get("message", "")
    if meant_to_fail and "Expected to fail, but passed" in text:
        return [_Outcome("passed", expected_to_fail=True)]
    first, *retries = _RETRY_HEADING.split(text)
    # The first line repeats the test's name, and may be all there is of a first attempt.
    first = re.sub(rf"\A.*:\d+:\d+{_SEPARATOR}.*", "", first)
    errors = [(0, first), *zip(map(int, retries[::2]), retries[1::2], strict=True)]
    errors = [pair for pair in errors if pair[1].strip()] or [(0, problem.get("message", ""))]
    return [_failed(attempt, error, meant_to_fail) for attempt, error in errors]


def _outcomes_of_a_pass(test: Element, meant_to_fail: bool) -> list[_Outcome]:
    if meant_to_fail:
        return [_Outcome("failed", expected_to_fail=True)]
    # With `includeRetries`, each failed attempt has an element of its own.
    flaky = [each for each in test if each.tag in ("flakyFailure", "flakyError")]
    failed = {n: _failed(n, each.findtext("stackTrace", "")) for n, each in enumerate(flaky)}
    seen = set()
    for retry, name in _ATTACHMENT.findall(test.findtext("system-out", "")):
        attempt = int(retry or 0)
        if _LEFT_BY_FAILURE.fullmatch(name):
            failed.setdefault(attempt, _Outcome("failed", attempt))
        seen.add(attempt)
    failures, last = [failed[attempt] for attempt in sorted(failed)], max({*seen, *failed, 0})
    if last not in failed:
        return [*failures, _Outcome("passed", last or None)]
    if len(failed) == last + 1:
        return [*failures, _Outcome("passed", last + 1)]
    # Serial mode runs a test again that had passed, if a later one fails.
    return [_Outcome("passed"), *failures]


def _failed(attempt: int | None, error: str, meant_to_fail: bool = False) -> _Outcome:
    error = re.split(r"^ +(?:attachment #\d|Error Context: )", error, maxsplit=1, flags=re.M)[0]
    error = textwrap.dedent(error).strip("\n")
    status: Status = "timedOut" if is_test_timeout(error) else "failed"
    return _Outcome(status, attempt, error, meant_to_fail)


def _pytest_case(test: Element) -> Case | None:
    """None for a module that could not be collected."""
    names = test.get("classname", "").split(".")
    function, _, parameters = test.get("name", "").removesuffix("]").partition("[")
    modules = len(names)
    while modules > 1 and names[modules - 1][:1].isupper():
        modules -= 1
    if not names[0] or not function:
        return None
    values = parameters.split("-")
    browser = next((value for value in values if value in BROWSERS), "")
    if browser:
        values.remove(browser)
    title = f"{function}[{'-'.join(values)}]" if any(values) else function
    return Case("/".join(names[:modules]) + ".py", title, tuple(names[modules:]), browser)


def _reruns(tests: list[Element]) -> dict[Element, tuple[int, bool]]:
    """Each attempt's number among those of its test, and whether another followed it."""
    attempts: defaultdict[tuple[str | None, ...], list[Element]] = defaultdict(list)
    for test in tests:
        earlier = attempts[test.get("classname"), test.get("name")]
        # pytest gives a failed test a second element if its teardown then fails too.
        if not (earlier and earlier[-1].find("failure") is not None and _failed_in_teardown(test)):
            earlier.append(test)
    return {
        test: (number, test is not group[-1])
        for group in attempts.values()
        for number, test in enumerate(group)
    }


def _failed_in_teardown(test: Element) -> bool:
    return any(each.get("message", "").startswith("failed on teardown") for each in test)


def _pytest_outcomes(test: Element, reruns: dict[Element, tuple[int, bool]]) -> list[_Outcome]:
    if test not in reruns:
        return []
    number, was_rerun = reruns[test]
    attempt = number if number or was_rerun else None
    if (problem := _problem(test)) is not None:
        return [_Outcome("failed", attempt, problem.text or problem.get("message", ""))]
    if (skipped := test.find("skipped")) is not None:
        expected = skipped.get("type") == "pytest.xfail"
        return [_Outcome("failed" if expected else "skipped", attempt, expected_to_fail=expected)]
    return [_Outcome("failed" if was_rerun else "passed", attempt)]


def _problem(test: Element) -> Element | None:
    return next((each for each in test if each.tag in ("failure", "error")), None)
