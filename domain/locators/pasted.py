"""The locators in whatever someone copied: a selector, a line of a script, or part of an error."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators.calls import camel_case
from qamem.domain.locators.chains import DOTS, Script
from qamem.domain.locators.locator import Locator, from_selector, parse
from qamem.domain.locators.sources import Mention, find_in_prose, find_in_source
from qamem.domain.locators.tokens import HOLE

# The methods of a page that take a selector: https://playwright.dev/docs/api/class-page
_TAKE_A_SELECTOR = frozenset({
    "$", "$$", "$$eval", "$eval", "check", "click", "dblclick", "dispatchEvent", "dragAndDrop",
    "evalOnSelector", "evalOnSelectorAll", "fill", "focus", "getAttribute", "hover", "innerHTML",
    "innerHtml", "innerText", "inputValue", "isChecked", "isDisabled", "isEditable", "isEnabled",
    "isHidden", "isVisible", "press", "querySelector", "querySelectorAll", "selectOption",
    "setChecked", "setInputFiles", "tap", "textContent", "type", "uncheck", "waitForSelector",
})  # fmt: skip
_SELECTOR = re.compile(r"[#.][\w-]|\[\w|\(?//|[\w-]+(?:[#.\[=:]\S| >)")
_PAGE = re.compile(r"page\d*$", re.IGNORECASE)
_RECEIVER = re.compile(r"([\w$]*)(?:\(\)|[)\]])?[!?]?\s*\.\s*$")
_KEPT = re.compile(r"(?:=>?|:|\breturn)\s*[\w$#.\s]*$")
_RECEIVER_CHARACTERS = 200


class Pasted(NamedTuple):
    locator: Locator
    has_start: bool = True  # False: it is called on a variable, which may be a locator
    has_end: bool = True  # False: it is kept for later, and more may be called on it

    def may_be(self, code: str) -> bool:
        """Whether a longer locator could be this one, with what the line does not show."""
        start, end = (
            ("" if self.has_start else r"(?:.*\.)?"),
            ("" if self.has_end else r"(?:\..*)?"),
        )
        return re.fullmatch(start + re.escape(self.locator.code) + end, code, re.DOTALL) is not None


def read_pasted(text: str) -> list[Pasted]:
    """In order. Plain words are none, though most of them would do as CSS."""
    text = text.strip()
    if mentions := find_in_source(text) or find_in_prose(text):
        outermost = [
            each
            for each in mentions
            if not any(other.start < each.start < other.end for other in mentions)
        ]
        return [_in_its_line(text, each) for each in outermost]
    if passed := list(_selector_arguments(Script(text))):
        return passed
    is_call = re.match(r"[\w$]+(?:\.[\w$]+)+\(", text)
    with suppress(InputError):
        return [Pasted(parse(text))] if _SELECTOR.match(text) and not is_call else []
    return []


def _in_its_line(text: str, mention: Mention) -> Pasted:
    before = text[: mention.start][-_RECEIVER_CHARACTERS:]
    receiver = _RECEIVER.search(before)
    is_kept = _KEPT.search(before) and not text[mention.end :].strip(";, \t\r\n")
    return Pasted(mention.locator, not receiver or bool(_PAGE.search(receiver[1])), not is_kept)


def _selector_arguments(script: Script) -> Iterator[Pasted]:
    """A locator has `fill` and `press` too, and what it is given is no selector."""
    for at, token in enumerate(script.tokens):
        is_first = script.text(at - 1) == "(" and script.text(at + 1) in (",", ")")
        if not (token.kind == "string" and is_first and script.text(at - 3) in DOTS):
            continue
        selector, on_page = script.string(at), bool(_PAGE.search(script.text(at - 4)))
        fits = HOLE not in selector and (on_page or selector.startswith(("#", ".", "[", "//")))
        if fits and camel_case(script.text(at - 2)) in _TAKE_A_SELECTOR:
            with suppress(InputError):
                yield Pasted(from_selector(selector), has_start=on_page)
