"""From an error's text to a classified failure, and from a failure to its fingerprint.

A failure's message is written anew, as `finding — detail`. The finding follows from the text
alone and is worded the same for every Playwright version and language, so that the fingerprint
can rest on it. What varies between runs of one failure, such as a received value, is detail.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from qamem.domain.base import digest
from qamem.domain.errors import InputError
from qamem.domain.locators import from_code
from qamem.domain.pages.names import page_name
from qamem.domain.privacy.placeholders import PLACEHOLDER
from qamem.domain.privacy.secrets import REDACTED, scrub_patterns
from qamem.domain.runs import Cause, Failure, FailureClass
from qamem.domain.timeline.error_text import ErrorText, javascript_name, parse_error

DETAIL = " — "
_LONGEST_MESSAGE = 300
_LONGEST_VALUE = 100
_NO_MESSAGE = "The test failed with no message"
_CRASHED = "The page crashed"
_WAS_CLOSED = "The page was closed or the run interrupted"
_STRAIGHT_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_TEST_TIMEOUT = (
    r"Test timeout of \d+ms exceeded|\" (?:hook )?timeout of \d+ms exceeded"
    r"|exceeded the test timeout of \d+ms|^Failed: Timeout \(?>"
)
_TIMEOUT = r"[Tt]imeout (?:of )?(\d+)(?:\.0)?ms exceeded|Timed out (\d+)ms"
_CLOSED = (
    r"has been closed|(?:Target|Page|Browser|Connection) closed|Test ended|Test was interrupted"
    r"|^KeyboardInterrupt"
)
# How Selenium, Cypress, Puppeteer and people say it. Playwright says it in the log.
_NOT_FOUND = (
    r"(?i)(?<!['\"])\b(?:element|locator|selector)(?:\(s\)|s)? (?:\S+ )?(?:was )?not found"
    r"|no such ?element"
    r"|(?:unable to|could not|failed to|expected to) (?:locate|find) (?:an? |the )?element"
    r"|\bno elements? (?:found|match)|waiting for selector .* failed"
)
_NETWORK = (
    r"net::ERR_\w+|NS_(?:ERROR|BINDING)_\w+|\bE(?:CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN)\b"
    r"|Could not connect|interrupted by another navigation|Cannot navigate to invalid URL"
)
_CALL = r"^(?:\w*Error: )?(?:[\w.]+Error: )?[A-Za-z]+\.(\w+): "
_NAVIGATIONS = frozenset(
    {"goto", "reload", "goBack", "goForward", "waitForURL", "waitForNavigation"}
)
_LOGGED_MATCHER = r'(?:Expect "(?:soft )?|\w+\.(?:soft\.)?)(not[ ._])?(to[A-Z_]\w+)'
_SAID_MATCHER = r"expect\([^()]*\)\.(?:resolves\.|rejects\.)?(not\.)?(to[A-Z]\w+)"
_PYTHON_MATCHER = r"(?:Locator|Page(?: (URL|title))?) expected (not )?(to [a-z]+(?: [a-z]+)?)"
_PYTHON_EXPECTED = r"(?:Locator|Page \w+) expected [\w ]{1,40}('.*')"
# Other matchers may compare what the test typed, or anything that it holds in a variable.
_SHOWS_VALUES = frozenset(
    {"toHaveText", "toContainText", "toHaveCount", "toHaveTitle", "toHaveURL", "toHaveClass"}
)
# Older versions report an empty text or `hidden` for an element that is not there.
_SAW_A_VALUE = r'^Received(?: \w+)?: +(?:"(?!")|[1-9])'
_WANTS_ABSENCE = frozenset({"toBeHidden", "not.toBeVisible", "not.toBeAttached"})
_OBSTACLE = (
    r"element is (not (?:visible|enabled|editable|stable)|disabled|outside of the viewport)"
    r"|(intercepts pointer events)|element was (detached)|(did not find some options)"
)
_URL = re.compile(r"\bhttps?://[^\s\"'<>)]+")
_QUERY = re.compile(r"(?<=[\w/])\?[\w%\[\].-]{1,80}=[^\s\"'#]*")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_VARYING = re.compile(r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\w*\d[\w.:-]*", re.I)
_CODE = re.compile(r"""(?<![^\s"'])(?=[^\s"']*[A-Za-z]\d+[A-Za-z!@#$%&*])[^\s"']{8,}""")
_WITH_A_VALUE = re.compile(rf"'(?:[^'\\]|\\.)*{PLACEHOLDER.pattern}(?:[^'\\]|\\.)*'")
_HTTP_STATUS = re.compile(r"\b(?:status|http|code)\W{0,3}([1-5]\d\d)\b", re.I)


class _Reading(NamedTuple):
    kind: FailureClass
    cause: Cause
    finding: str
    detail: str = ""


def distinct_errors(errors: Iterable[str]) -> list[str]:
    """An attempt's errors, first to last. A test's timeout is told with the call that it cut off.

    That call's own error is reported only once the page is closed, so after the clean-up's.
    """
    texts = [error for error in errors if error.strip()]
    first = parse_error(texts[0]) if texts else None
    if first is None or first.log or not first.find(_TEST_TIMEOUT):
        return texts
    later = [(text, parse_error(text)) for text in texts[1:]]
    cut_off = [text for text, said in later if said.find(f"{_TEST_TIMEOUT}|{_CLOSED}")]
    without_limit = [text for text, said in later if said.log and not said.find(_TIMEOUT)]
    logged_first = sorted(cut_off + without_limit, key=lambda text: not parse_error(text).log)
    told = [first.headline, *logged_first[:1]] if logged_first else texts[:1]
    return ["\n".join(told), *(text for text, _ in later if text not in cut_off + told)]


def first_error(errors: Iterable[str]) -> str:
    return next(iter(distinct_errors(errors)), "")


def call_named_in(error: str) -> str:
    """The matcher or else the action that an error names. Empty if it names neither."""
    text = parse_error(error)
    return _matcher(text).removeprefix("not.") or _action(text)


def classify(
    error: str,
    *,
    locator: str | None = None,
    page: str | None = None,
    step: int | None = None,
    http_status: int | None = None,
    page_error: str | None = None,
) -> Failure:
    """Classify any error text. `locator` is the failing call's, where the caller knows it."""
    text = parse_error(error)
    locator = locator or _named_locator(text)
    kind, cause, finding, detail = _read(text, locator)
    if cause in ("missing", "ambiguous") and (http_status or 0) >= 500:
        cause = "http_error"
    return Failure(
        kind=kind,
        cause=cause,
        message=_distil(finding + DETAIL + detail if detail else finding),
        locator=locator,
        page=page or (_arrival(text, locator) if cause == "missing" else None),
        step=step,
        http_status=http_status,
        page_error=_distil(parse_error(page_error).headline) if page_error else None,
    )


def fingerprint(failure: Failure) -> str:
    """Equal for every occurrence of a failure. It leaves out the page, which reports lack."""
    finding = failure.message.partition(DETAIL)[0]
    finding = _URL.sub(lambda url: page_name(url[0]) or "", finding)
    steady = _VARYING.sub("0", PLACEHOLDER.sub("0", finding))
    # A report knows less than a trace of which words were typed, and what they were called.
    locator = failure.locator and _WITH_A_VALUE.sub("'${}'", failure.locator)
    return digest(locator, steady, _HTTP_STATUS.findall(finding))


def quotes_the_error(failure: Failure) -> bool:
    """Whether the finding is in the error's own words, and not in ours."""
    finding = failure.message.partition(DETAIL)[0]
    is_a_plain_assert = failure.cause == "wrong_value" and not finding.endswith(" did not hold")
    is_thrown = failure.cause in ("thrown", "page_error")
    return is_a_plain_assert or (is_thrown and finding not in (_NO_MESSAGE, _CRASHED, _WAS_CLOSED))


def is_unexplained(failure: Failure) -> bool:
    """A call on a locator failed, and the text does not say whether the element was there."""
    silent = failure.cause == "wait_timeout" or failure.message == _NO_MESSAGE
    return silent and failure.locator is not None


def is_test_timeout(error: str) -> bool:
    return parse_error(error).find(_TEST_TIMEOUT) is not None


def is_interruption(error: str) -> bool:
    """Whether the browser or the run was stopped from outside, which says nothing of the test."""
    text = parse_error(error)
    return text.find(_CLOSED) is not None and text.find(_TEST_TIMEOUT) is None


def _arrival(text: ErrorText, locator: str | None) -> str | None:
    """The page that the browser went to while the call waited. A frame's moves are logged alike."""
    if re.search(r"\b(?:frameLocator|contentFrame)\(", locator or ""):
        return None
    moves = (re.match(r'navigated to "(.*)"', line) for line in reversed(text.log))
    return next((page_name(found[1]) for found in moves if found), None)


def _read(text: ErrorText, locator: str | None) -> _Reading:
    call, matcher = _action(text), _matcher(text)
    if found := text.find(r"strict mode violation:.* resolved to (\d+) elements"):
        detail = f"{matcher or call or 'the call'} found {found[1]}"
        return _Reading("locator", "ambiguous", "Several elements matched", detail)
    if text.find(r"(?:Page|Target) crashed"):
        return _Reading("execution", "page_error", _CRASHED, call)
    if text.find(_CLOSED) and not text.find(_TEST_TIMEOUT):
        return _Reading("execution", "thrown", _WAS_CLOSED, call)
    if not matcher and (found := text.find(_NETWORK)):
        url = _URL.search(" ".join(text.lines + text.log))
        finding = f"Could not reach {url[0] if url else 'the address'} ({found[0]})"
        return _Reading("navigation", "unreachable", finding, call)
    if matcher or text.find(_TIMEOUT) or text.find(_TEST_TIMEOUT):
        return _read_wait(text, locator, call, matcher)
    if locator and not text.log and text.find(_NOT_FOUND):
        return _Reading("locator", "missing", "No element matched", call)
    return _read_exception(text, call)


def _read_wait(text: ErrorText, locator: str | None, call: str, matcher: str) -> _Reading:
    """An assertion or a timeout. Only the log tells a missing element from one that is there."""
    limit = text.find(_TIMEOUT) or text.logged(r".* with timeout (\d+)ms")
    waited = f"{matcher or call or 'the call'} waited"
    if text.find(_TEST_TIMEOUT):
        waited += " until the test timed out"
    elif limit:
        waited += f" {limit[limit.lastindex or 0]}ms"
    pending = bool(text.log) and "navigation to finish" in text.log[-1]
    if call in _NAVIGATIONS or pending or text.logged(r"navigating to |waiting for navigation"):
        asked = text.logged(r'(?:navigating|waiting for navigation) to "(.*?)"')
        finding = f"Navigation{f' to {asked[1]}' if asked else ''} did not finish"
        return _Reading("navigation", "unreachable", finding, waited)
    if locator and _matched_nothing(text, matcher):
        return _Reading("locator", "missing", "No element matched", waited)
    if matcher:
        return _read_assertion(text, matcher)
    if locator and (text.log or text.find(_OBSTACLE)):
        return _Reading("timeout", "not_actionable", _obstacle(text), waited)
    if text.find(_TEST_TIMEOUT):
        return _Reading("timeout", "test_timeout", "The test timed out")
    return _Reading("timeout", "wait_timeout", f"{call or 'A wait'} timed out", waited)


def _matched_nothing(text: ErrorText, matcher: str) -> bool:
    if text.find(r"element\(s\) not found" if text.log or matcher else _NOT_FOUND):
        return True
    if resolved := text.logged(r"(?:locator|selector) resolved to (0 elements)?"):
        return bool(resolved[1]) and not matcher.startswith("not.")
    found_it = r"attempting |unexpected value|waiting for element|.*intercepting action"
    if text.logged(rf"{found_it}|.*(?:{_OBSTACLE})"):
        return False
    if matcher in _WANTS_ABSENCE or text.find(_SAW_A_VALUE):
        return False
    return text.logged(r"waiting for (?!.* to be (?:hidden|detached)$)") is not None


def _obstacle(text: ErrorText) -> str:
    found = text.logged(f".*?(?:{_OBSTACLE})") or text.find(_OBSTACLE)
    if not found:
        return "The element did not reach the state that was needed"
    if found[2]:
        return "The element was covered by another"
    return (
        "The element lacked the option" if found[4] else f"The element was {found[1] or found[3]}"
    )


def _read_assertion(text: ErrorText, matcher: str) -> _Reading:
    expected = text.find(r"^Expected(?: \w+)?: +(.+)") or text.find(_PYTHON_EXPECTED)
    received = text.find(r"^(?:Received(?: \w+)?|Actual value): +(.+)")
    received = received or text.logged(r"unexpected value (.+)")
    shows_values = matcher.removeprefix("not.") in _SHOWS_VALUES
    shown = _distil if matcher.endswith("URL") else _without_codes
    detail = ", ".join(
        f"{label} {shown(value[1], _LONGEST_VALUE)}"
        for label, value in (("expected", expected), ("received", received))
        if value and (shows_values or _is_plain_result(value[1], matcher))
    )
    return _Reading("assertion", "wrong_value", f"{matcher} did not hold", detail)


def _without_codes(value: str, limit: int) -> str:
    """A report alone does not show what was typed, so a page's echo of it goes by its looks."""
    return _distil(_CODE.sub(REDACTED, scrub_patterns(value[: 10 * limit])), limit)


def _is_plain_result(value: str, matcher: str) -> bool:
    plain = r"true|false|null|undefined|visible|hidden|(?:en|dis)abled|(?:un)?checked|-?\d{1,3}"
    return "Value" not in matcher and re.fullmatch(plain, value) is not None


def _read_exception(text: ErrorText, call: str) -> _Reading:
    headline = re.sub(r"^(?:\w+\.)+(?=\w+(?:Error|Exception)\b|Error:)", "", text.headline)
    headline = re.sub(r"^(?:Error: )+", "", headline)
    if re.match(r"AssertionError\b|assert ", headline):
        compared = headline.removeprefix("AssertionError: ")
        return _Reading("assertion", "wrong_value", _QUOTED.sub("'…'", compared))
    if call:
        headline = re.sub(_CALL + "(?:Error: )?", "", headline)
    cause: Cause = "page_error" if call.startswith("evaluate") else "thrown"
    return _Reading("execution", cause, headline or _NO_MESSAGE, call)


def _action(text: ErrorText) -> str:
    return javascript_name(found[1]) if (found := text.find(_CALL)) else ""


def _matcher(text: ErrorText) -> str:
    if found := text.find(_SAID_MATCHER) or text.logged(_LOGGED_MATCHER):
        return ("not." if found[1] else "") + javascript_name(found[2])
    if found := text.find(_PYTHON_MATCHER):
        words = f"to have {found[1].lower()}" if found[1] else found[3]
        return ("not." if found[2] else "") + javascript_name(words.replace(" ", "_"))
    return ""


def _named_locator(text: ErrorText) -> str | None:
    waits = (re.fullmatch(r"waiting for (\w+\(.*?)(?: to be \w+)?", line) for line in text.log)
    for found in (
        text.find(r"^Locator: +(.+)"),
        next(filter(None, waits), None),
        text.find(r"strict mode violation: (.+) resolved to \d+ elements"),
    ):
        if found and (code := _code(found[1]) or _code(found[1].translate(_STRAIGHT_QUOTES))):
            # Older versions assert on the page through a dummy locator.
            return None if code == "locator(':root')" else code
    return None


def _code(written: str) -> str | None:
    try:
        return from_code(written).code
    except InputError:
        return None


def _distil(message: str, limit: int = _LONGEST_MESSAGE) -> str:
    """Short, and without query strings, which hold what a form was given."""
    message = _QUERY.sub("", scrub_patterns(message))
    if len(message) <= limit:
        return message
    # Cut between words: half a secret would no longer be recognised.
    return message[:limit].rpartition(" ")[0] + "…"
