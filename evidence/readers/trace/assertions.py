"""An `expect` call's shape: its matcher, whether it is negated, and what it expected."""

import json
from collections.abc import Callable
from typing import NamedTuple

from qamem.domain.timeline.error_text import javascript_name
from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.events import ExpectedText, Parameters
from qamem.evidence.readers.trace.moves import Move

# Where the browser's name for a check is not the matcher's, and whether it means the opposite.
_MATCHERS = {
    "to.be.detached": ("toBeAttached", True),
    "to.be.readonly": ("toBeEditable", True),
    "to.be.unchecked": ("toBeChecked", True),
    "to.have.attribute.value": ("toHaveAttribute", False),
    "to.have.property": ("toHaveJSProperty", False),
    "to.match.aria": ("toMatchAriaSnapshot", False),
}
_UNNAMED = "unnamed"
_LONGEST_EXPECTED = 200


class Check(NamedTuple):
    matcher: str | None = None
    negated: bool = False
    expected: str | None = None


def check_of(move: Move, page_name: Callable[[str], str | None]) -> Check:
    if move.params.expression:
        return shape_of(move.params, page_name)
    return Check(*(versions.matcher_in_title(move.call.before) or (_UNNAMED, False)))


def shape_of(params: Parameters, page_name: Callable[[str], str | None]) -> Check:
    """Of a check that ran in the browser."""
    expression = params.expression.removesuffix(".array")
    usual = javascript_name(expression.replace(".", "_"))
    matcher, opposite = _MATCHERS.get(expression, (usual, False))
    texts = params.expected_text or []
    if matcher == "toHaveText" and any(text.match_substring for text in texts):
        matcher = "toContainText"
    if matcher == "toBeChecked":
        opposite |= versions.asks_for_unchecked(params.expected_value)
    if matcher == "toHaveURL" and texts and texts[0].string:
        return Check(matcher, params.is_not, page_name(texts[0].string))
    expected = _expected(matcher, params)
    fits = len(expected or "") <= _LONGEST_EXPECTED
    return Check(matcher, params.is_not != opposite, expected if fits else None)


def _expected(matcher: str, params: Parameters) -> str | None:
    """What a field holds is what the test typed, and is left out."""
    subject = params.expression_arg if isinstance(params.expression_arg, str) else None
    if matcher in ("toHaveValue", "toHaveValues") or subject == "value":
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
