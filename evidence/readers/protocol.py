"""Playwright's protocol, which traces and captures both hold, in the names that a tester knows."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import msgspec

from qamem.client.capture.rules import RULES
from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, from_selector
from qamem.domain.timeline.error_text import javascript_name

_WAITS = ("waitForEventInfo", "__waitInfo__")
_WAIT_TITLES = {
    "Wait for load state": "waitForLoadState",
    "Wait for navigation": "waitForNavigation",
    "Wait for URL": "waitForURL",
    'Wait for event "response"': "waitForResponse",
    'Wait for event "request"': "waitForRequest",
}
_WAIT_STATES = ("attached", "detached", "hidden", "visible")
_CLICK_OPTIONS = ("Alt", "Control", "ControlOrMeta", "Meta", "Shift", "middle", "right", "x2", "x3")
_PUBLIC_NAMES = {
    "evalOnSelector": "$eval",
    "evalOnSelectorAll": "evaluateAll",
    "evaluateExpression": "evaluate",
    "evaluateExpressionHandle": "evaluateHandle",
    "keyboardInsertText": "keyboard.insertText",
    "keyboardPress": "keyboard.press",
    "keyboardType": "keyboard.type",
    "mouseClick": "mouse.click",
    "mouseUp": "mouse.up",
    "queryCount": "count",
    "querySelector": "$",
    "querySelectorAll": "$$",
    "touchscreenTap": "touchscreen.tap",
    "type": "pressSequentially",
}
# Where the browser's name for a check is not the matcher's, and whether it means the opposite.
_MATCHERS = {
    "to.be.detached": ("toBeAttached", True),
    "to.be.readonly": ("toBeEditable", True),
    "to.be.unchecked": ("toBeChecked", True),
    "to.have.attribute.value": ("toHaveAttribute", False),
    "to.have.property": ("toHaveJSProperty", False),
    "to.match.aria": ("toMatchAriaSnapshot", False),
}
_EXPECT_TITLE = re.compile(
    r'(?:expect\.|Expect ")?(?:(?:soft|poll)[ .])*(not[ .])?(?:(?:resolves|rejects)[ .])?'
    r'(not[ .])?(to[A-Z]\w*)(?:"|\(|$)'
)


class Shape(msgspec.Struct, rename="camel", gc=False):
    pass


class ExpectedText(Shape):
    string: str | None = None
    regex_source: str | None = None
    regex_flags: str = ""
    match_substring: bool = False


class Parameters(Shape):
    """Of a call in the browser."""

    selector: str | None = None
    source: str | None = None  # the selector of what is dragged
    url: str | None = None
    value: Any = None
    text: str | None = None
    state: Any = None
    timeout: float | None = None
    wait_timeout: float | None = None
    force: bool = False
    key: Any = None
    button: Any = None
    modifiers: Any = None
    click_count: Any = None
    method: Any = None  # of a request
    omit_return_value: bool = False
    expression: str = ""
    expression_arg: Any = None
    is_not: bool = False
    expected_text: list[ExpectedText] | None = None
    expected_number: float | None = None
    expected_value: Any = None


class CheckCall(NamedTuple):
    matcher: str | None = None
    negated: bool = False
    expected: str | None = None  # for a wait, the state; for an action, whether it was forced


def action_of(method: str, title: str, api_name: str, params: Parameters) -> str:
    """The public name of a call. Up to 1.52 a call has an `api_name`, and since then a `title`."""
    called = javascript_name(api_name.rpartition(".")[2])
    if method in _WAITS:
        titled = (name for start, name in _WAIT_TITLES.items() if title.startswith(start))
        return called if re.fullmatch(r"waitFor\w+", called) else next(titled, "waitForEvent")
    if method == "waitForSelector":
        # Methods such as `locator.evaluate` start by waiting for their element.
        in_passing = title or called not in ("", "waitForSelector")
        return "waitFor" if params.omit_return_value else "elementHandle" if in_passing else method
    return "expect" if method.startswith("expect") else _PUBLIC_NAMES.get(method, method)


def preconditions_in(given: Mapping[str, object]) -> list[str]:
    """Of a context's options, or calls' names. An empty storage state is a start signed out."""
    present = {k for k, v in given.items() if (any(v.values()) if isinstance(v, dict) else v)}
    return [name for key, name in RULES["preconditions"].items() if key in present]


def locator_of(params: Parameters) -> Locator | None:
    """Older versions check a page's URL or title through a dummy `:root`."""
    if not params.selector or params.expression in ("to.have.url", "to.have.title"):
        return None
    try:
        return from_selector(params.selector)
    except InputError:
        return None


def argument_of(action: str, params: Parameters, query_keys: Iterable[str]) -> str | None:
    if action == "goto":
        return "&".join(sorted(set(query_keys))) or None
    if action in ("press", "keyboard.press"):
        return params.key if re.match(RULES["namedKey"], str(params.key or "")) else None
    if action in ("click", "dblclick"):
        held = params.modifiers if isinstance(params.modifiers, list) else []
        given = (*held, params.button, f"x{params.click_count}")
        return "+".join(each for each in _CLICK_OPTIONS if each in given) or None
    return None


def check_of(action: str, name: str, params: Parameters) -> CheckCall:
    """`name` is the call's title, which is all that a check outside the browser has."""
    if action != "expect":
        is_state = params.state in _WAIT_STATES and "wait" in action
        return CheckCall(expected=params.state if is_state else "forced" if params.force else None)
    if params.expression:
        return _in_the_browser(params)
    found = _EXPECT_TITLE.match(name)  # a custom message takes the matcher's place
    return CheckCall(found[3], bool(found[1] or found[2])) if found else CheckCall("unnamed")


def _in_the_browser(params: Parameters) -> CheckCall:
    expression = params.expression.removesuffix(".array")
    usual = javascript_name(expression.replace(".", "_"))
    matcher, opposite = _MATCHERS.get(expression, (usual, False))
    if matcher == "toHaveText" and any(text.match_substring for text in params.expected_text or ()):
        matcher = "toContainText"
    if matcher == "toBeChecked":  # with `{ checked: false }`
        opposite |= "{'k': 'checked', 'v': {'b': False}}" in str(params.expected_value)
    return CheckCall(matcher, params.is_not != opposite, _expected(params))


def _expected(params: Parameters) -> str | None:
    subject = params.expression_arg if isinstance(params.expression_arg, str) else None
    if subject == "value":  # what the test typed
        return subject
    if params.expected_text is None:
        number = params.expected_number
        return subject if number is None else f"{number:.15g}"
    texts = [_written(text) for text in params.expected_text]
    if params.expression.endswith(".array") or len(texts) != 1:
        return json.dumps(texts, ensure_ascii=False)
    return f"{subject}={texts[0]}" if subject else texts[0]


def _written(text: ExpectedText) -> str:
    if text.regex_source is None:
        return text.string or ""
    return f"/{text.regex_source}/{text.regex_flags}"
