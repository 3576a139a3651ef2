"""Which tests to run after a change, and which of them flake or are slow."""

import posixpath
from typing import Annotated

from msgspec import Meta

from qamem.daemon.calls import Call
from qamem.daemon.queries.trends import DAYS, FlakyTest, Trend, Trends
from qamem.daemon.registry import Arguments, Limit, Result, described, tool
from qamem.daemon.store.reader import Reader
from qamem.daemon.suite.affected import FileChange, Test
from qamem.domain.errors import InputError
from qamem.domain.flows.goals import nearest
from qamem.domain.times import iso
from qamem.rollups import cases


class AffectedArguments(Arguments):
    paths: Annotated[list[str], described("Files or folders. By default, all that changed.")] = []
    since: Annotated[str | None, described("A git commit or branch. By default, HEAD.")] = None
    listed: Annotated[bool, described("Also the lines for Playwright's --test-list.")] = False


class AffectedTest(Result):
    spec_path: str
    title: str
    groups: tuple[str, ...]
    reason: str


class Affected(Result):
    unknown: list[str]
    tests: list[AffectedTest]
    changed: int  # files
    total: int  # tests
    test_list: list[str]


class TrendArguments(Arguments):
    days: Annotated[int, Meta(ge=1, le=3650), described("Back from the newest run.")] = DAYS
    spec_path: Annotated[str | None, described("Part of a spec's path.")] = None
    limit: Limit = 20


class SlowArguments(TrendArguments):
    by_change: Annotated[bool, described("Put first those that have slowed by most.")] = False


class FlakyTests(Result):
    tests: list[FlakyTest]
    total: int
    start: str | None
    end: str | None


class SlowTests(Result):
    tests: list[Trend]
    total: int
    start: str | None
    end: str | None


@tool
def memory_get_affected(call: Call, arguments: AffectedArguments) -> Affected:
    """After an edit, get the tests that it bears on, each with the reason. A file in `unknown` may
    bear on any test: then run them all.
    """
    if not call.has_store:
        return Affected(arguments.paths or ["."], [], 0, 0, [])
    with call.memory.read(call.checkout) as reader:
        change = FileChange(reader, arguments.paths, arguments.since)
        reasons, unknown, files = change.impact()
        every = [test for tests in change.tests.values() for test in tests]
        listed = (
            _test_list(reader, every if unknown else list(reasons), every)
            if arguments.listed
            else []
        )
    tests = [AffectedTest(test.spec, test.title, test.groups, why) for test, why in reasons.items()]
    return Affected(unknown, tests, len(files), len(every), listed)


@tool
def memory_get_flaky(call: Call, arguments: TrendArguments) -> FlakyTests:
    """The tests that have both failed and passed on the same code, the highest rate first. Each has
    the step that wobbles, and since when.
    """
    with call.memory.read(call.checkout) as reader:
        trends = Trends(reader, arguments.days)
        tests, total = trends.flaky(_specs(reader, arguments.spec_path), arguments.limit)
    return FlakyTests(tests, total, *_days(trends))


@tool
def memory_get_slow(call: Call, arguments: SlowArguments) -> SlowTests:
    """The tests that take longest, each with how its duration has changed, and since when."""
    with call.memory.read(call.checkout) as reader:
        trends, specs = Trends(reader, arguments.days), _specs(reader, arguments.spec_path)
        tests, total = trends.slow(specs, arguments.limit, arguments.by_change)
    return SlowTests(tests, total, *_days(trends))


def _days(trends: Trends) -> tuple[str | None, str | None]:
    start, end = trends.window
    return (iso(max(start, 0)), iso(end)) if end else (None, None)


def _specs(reader: Reader, text: str | None) -> list[str] | None:
    specs = cases.matching_specs(reader.view, text)
    if text and specs == []:
        known = sorted({case.spec for case in cases.all_cases(reader.view)})
        close = ", ".join(nearest(text, known)) or "none"
        raise InputError(
            f"No spec that has run has {text!r} in its path. The nearest are: {close}."
        )
    return specs


def _test_list(reader: Reader, tests: list[Test], every: list[Test]) -> list[str]:
    """https://playwright.dev/docs/test-cli#test-list, or for pytest what `pytest @FILE` reads.

    A spec stands for all its tests, and for one whose title cannot be written in a list.
    """
    partly = {test.spec for test in set(every) - set(tests)}
    lines = []
    for spec, groups, title in tests:
        titles = (*groups, title)
        is_plain = all(t == t.strip() and not {*t} & {*"…\u203a\n\r"} for t in titles)
        named = titles if spec in partly and is_plain else ()
        if spec.endswith(".py"):
            lines.append("::".join((spec, *named)))
        else:
            config = reader.suite.config(spec)
            path = posixpath.relpath(f"/{spec}", f"/{config.test_folder if config else ''}")
            lines.append(" \u203a ".join((path, *named)))
    return list(dict.fromkeys(lines))
