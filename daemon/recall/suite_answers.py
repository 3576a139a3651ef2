"""Questions that are about the suite itself: which helper to use, and which tests flake or drag."""

import re
from typing import NamedTuple

from qamem.daemon.queries.helpers import helper_row
from qamem.daemon.queries.trends import FlakyTest, Trend, Trends
from qamem.daemon.store.reader import Reader
from qamem.domain.base import digest
from qamem.domain.search.goals import Wish, words_of
from qamem.domain.suite import helpers
from qamem.domain.suite.helpers import Helper
from qamem.rollups import cases

_TESTS = r"\b(?:tests?|specs?|suite|which|what|any\w*)\b"
_FLAKY = re.compile(r"\b(?:flak\w+|intermittent\w*|unreliable|unstable)\b", re.I)
_SLOW = re.compile(r"\b(?:slow\w*|longest)\b", re.I)
_IGNORED = "test spec suite most often list show know take get got run time has lately recent now"
_LONGEST_QUESTION = 200  # a longer one is a pasted error
_MOST_READ = 100


class SuiteAnswer(NamedTuple):
    id: str
    type: str
    text: str
    page: str | None
    support: int
    evidence: tuple[str, ...]


def may_be_about_the_suite(question: str) -> bool:
    """A quick look, which most questions fail."""
    return len(question) <= _LONGEST_QUESTION and bool(
        _FLAKY.search(question)
        or _SLOW.search(question)
        or helpers.asks_for_helpers(question)
        or helpers.names_called(question)
    )


def answers(reader: Reader, question: str, spec: str | None, limit: int) -> list[SuiteAnswer]:
    specs = cases.matching_specs(reader.view, spec)
    if _FLAKY.search(question):
        tests, _ = Trends(reader).flaky(specs, _MOST_READ)
        return [_flaky(each) for each in tests if _is_meant(each, question)][:limit]
    if _SLOW.search(question) and re.search(_TESTS, question, re.I):
        slow, _ = Trends(reader).slow(specs, limit, by_change="slower" in question.lower())
        return [_slow(each) for each in slow if _is_meant(each, question)]
    if not (helpers.asks_for_helpers(question) or helpers.names_called(question)):
        return []
    found = helpers.matching(question, reader.suite.helpers)
    return [_helper(each, reader) for each in found[:limit]]


def _is_meant(test: Trend, question: str) -> bool:
    wish = Wish.of(_SLOW.sub(" ", _FLAKY.sub(" ", question)), also_ignoring=_IGNORED)
    where = [test.step or "", test.page_url or ""] if isinstance(test, FlakyTest) else []
    return wish.words <= words_of(" ".join([_name(test), *where]))


def _name(test: Trend) -> str:
    project = f" in {test.project}" if test.project else ""
    return f'"{" > ".join([*test.groups, test.title])}" ({test.spec_path}){project}'


def _flaky(test: FlakyTest) -> SuiteAnswer:
    text = (
        f"{_name(test)} is flaky: {test.flakes} of {test.attempts} attempts since "
        f"{(test.since or '')[:10]}{f', at {test.step}' if test.step else ''}"
    )
    name = f"flaky_{digest(_name(test))}"
    return SuiteAnswer(name, "flaky_test", text, test.page_url, test.flakes, tuple(test.evidence))


def _slow(test: Trend) -> SuiteAnswer:
    change = f", {test.change:+.0%} since {test.since[:10]}" if test.since else ""
    text = f"{_name(test)} takes {test.duration_ms / 1000:.1f} s{change}"
    name = f"slow_{digest(_name(test))}"
    return SuiteAnswer(name, "slow_test", text, None, test.attempts, tuple(test.evidence))


def _helper(helper: Helper, reader: Reader) -> SuiteAnswer:
    row = helper_row(helper, reader.suite)
    said = (
        f"The {helper.kind} {helper.signature} is at {helper.file}:{helper.line}.",
        row.statement and f"Beside {helper.spec}: {row.statement}",
        row.does and f"It does: {row.does}",
    )
    page = next(filter(None, (step.target or step.page for step in helper.steps)), None)
    text = " ".join(filter(None, said))
    return SuiteAnswer(helper.id, "helper", text, page, helper.tests, helper.evidence)
