"""Where a script defines a locator, and the text that would define another in its place."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, find_in_source, from_parts, from_selector
from qamem.domain.locators.chains import Script

_ON_A_PAGE = re.compile(r"(?i:page|popup|tab)\w*(?:\(\))?[\s!?]*\.\s*\Z")
# Methods that a locator has too, with the same arguments after the selector.
_ACTION = re.compile(
    r"\b(click|dblclick|tap|hover|focus|fill|press|check|uncheck|select_?option|set_?input_?files"
    r"|text_?content|inner_?text|input_?value|get_?attribute|is_?(?:visible|enabled|checked))"
    r"\(\Z",
    re.IGNORECASE,
)
_NEXT_ARGUMENT = re.compile(r", *|(?=\))")
_PLAIN_WORDS = re.compile(r"[\w ]*")


class Definition(NamedTuple):
    """`text[start:end]` is the locator as calls, or as a string, or only its last calls.

    An action is the start of a call such as `click('#pay', `, up to its next argument.
    """

    form: Literal["calls", "string", "action", "tail"]
    line: int
    start: int
    end: int
    on_page: bool = True  # False: it may be called on another locator, and so be only a part
    scope: int = 0  # for a tail, how many of the locator's parts are written elsewhere


def definitions_in(text: str, locator: Locator) -> list[Definition]:
    mentions = find_in_source(text)
    found = []
    for written, line, start, end in mentions:
        scope = len(locator.parts) - len(written.parts)
        on_page = _ON_A_PAGE.search(text, max(start - 80, 0), start) is not None
        if written == locator:
            found.append(Definition("calls", line, start, end, on_page))
        elif scope > 0 and not on_page and locator.parts[scope:] == written.parts:
            found.append(Definition("tail", line, start, end, on_page, scope))
    found += [
        _around_string(text, start, end)
        for start, end in _strings_of(text, locator)
        if not any(each.start <= start < each.end for each in mentions)
    ]
    return sorted(found, key=lambda each: each.start)


def rewritten(
    text: str, definition: Definition, old: Locator, new: Locator, *, python: bool
) -> str | None:
    """What to put in a definition's place. None if the new locator needs more than that changed."""
    written = text[definition.start : definition.end]
    if definition.form == "string":
        inside = new.selector
        if "internal:" in inside:  # Playwright's private syntax has no place in a user's file
            return None
        plain = "'" in written[:2] and not {"'", "\\"} & set(inside)
        return f"'{inside}'" if plain else json.dumps(inside, ensure_ascii=False)
    if scope := definition.scope:
        if new.parts[:scope] != old.parts[:scope]:
            return None
        try:
            new = from_parts(new.parts[scope:])
        except InputError:
            return None
    code, own, other = (new.python, '"', "'") if python else (new.code, "'", '"')
    quotes_differ = next((sign for sign in written if sign in "'\""), own) == other
    if quotes_differ and not {other, *"\\/"} & set(code):
        code = code.replace(own, other)
    return f"{code}.{written.partition('(')[0]}(" if definition.form == "action" else code


def _around_string(text: str, start: int, end: int) -> Definition:
    line = text.count("\n", 0, start) + 1
    action = _ACTION.search(text, max(start - 20, 0), start)
    rest = _NEXT_ARGUMENT.match(text, end)
    if action and rest and _ON_A_PAGE.search(text, max(start - 100, 0), action.start()):
        return Definition("action", line, action.start(), rest.end())
    return Definition("string", line, start, end)


def _strings_of(text: str, locator: Locator) -> Iterator[tuple[int, int]]:
    """As in `const PAY = '#pay'` and `page.click('#pay')`. A plain word could be anything."""
    if _PLAIN_WORDS.fullmatch(locator.selector):
        return
    script = Script(text)
    for at, token in enumerate(script.tokens):
        with suppress(InputError):
            if token.kind == "string" and from_selector(script.string(at)) == locator:
                yield token.start, token.end
