"""What a check says of the page, whether it reads a value first or has Playwright wait for it.

`expect(await total.textContent()).toBe('12')` and `expect(total).toHaveText('12')` say the same.
"""

import re
from typing import Literal, NamedTuple

Relation = Literal["is", "contains", "matches"]
Code = tuple[str, ...]  # the tokens of an expression, without its quotes and layout

# What each call reads, and whether it reads the opposite.
READS = {
    "allInnerTexts": ("text", False), "allTextContents": ("text", False),
    "innerText": ("text", False), "textContent": ("text", False), "count": ("count", False),
    "getAttribute": ("attribute", False), "inputValue": ("value", False),
    "title": ("title", False), "url": ("url", False), "isChecked": ("checked", False),
    "isEditable": ("editable", False), "isEnabled": ("enabled", False),
    "isDisabled": ("enabled", True), "isVisible": ("visible", False),
    "isHidden": ("visible", True),
}  # fmt: skip
_WEB_FIRST = {
    "toContainText": "textContent", "toHaveText": "textContent", "toHaveCount": "count",
    "toHaveAttribute": "getAttribute", "toHaveClass": "getAttribute", "toHaveId": "getAttribute",
    "toHaveValue": "inputValue", "toHaveTitle": "title", "toHaveURL": "url",
    "toBeChecked": "isChecked", "toBeEditable": "isEditable", "toBeEnabled": "isEnabled",
    "toBeDisabled": "isDisabled", "toBeVisible": "isVisible", "toBeHidden": "isHidden",
}  # fmt: skip
_ATTRIBUTES = {"toHaveClass": ("class",), "toHaveId": ("id",)}
_RELATIONS: dict[str, Relation] = {
    "toBe": "is", "toEqual": "is", "toStrictEqual": "is", "toContain": "contains",
    "toMatch": "contains",
}  # fmt: skip
_TRUTHS = {"toBeTruthy": ("true",), "toBeFalsy": ("false",)}
_PLAIN_PATTERN = re.compile(r"/((?:[^\\.^$*+?()[\]{}|]|\\\W)+)/")


class Spelling(NamedTuple):
    """A check's parts, in JavaScript's names."""

    element: Code
    read: str  # empty if the check is given the element itself
    matcher: str
    negated: bool
    expected: Code  # after the attribute's name, if there is one
    is_pattern: bool = False


class Claim(NamedTuple):
    about: str
    negated: bool
    relation: Relation = "is"
    expected: Code = ()


def claim_of(spelling: Spelling) -> Claim | None:
    read, matcher, expected = spelling.read, spelling.matcher, spelling.expected
    relation = _RELATIONS.get(matcher)
    if not read and matcher in _WEB_FIRST:
        read, expected = _WEB_FIRST[matcher], (*_ATTRIBUTES.get(matcher, ()), *expected)
        relation = "contains" if matcher == "toContainText" else "is"
    if read not in READS:
        return None
    about, is_opposite = READS[read]
    negated = spelling.negated != is_opposite
    if read.startswith("is"):
        truth = (expected or ("true",)) if relation == "is" else _TRUTHS.get(matcher)
        is_known = truth in _TRUTHS.values()
        return Claim(about, negated != (truth == ("false",))) if is_known else None
    if relation is None or (read.startswith("all") and relation != "is"):
        return None
    if not spelling.is_pattern:
        return Claim(about, negated, relation, expected)
    if plain := _PLAIN_PATTERN.fullmatch(expected[-1]):
        text = re.sub(r"\\(.)", r"\1", plain[1])
        return Claim(about, negated, "contains", (*expected[:-1], text))
    return Claim(about, negated, "matches", expected)


def says_as_much(old: Spelling | None, new: Spelling | None) -> bool:
    """Whichever element each is about."""
    was, now = old and claim_of(old), new and claim_of(new)
    if not (was and now):
        return False
    is_stricter = not was.negated and was.relation == "contains"
    return was == now or (is_stricter and was._replace(relation="is") == now)
