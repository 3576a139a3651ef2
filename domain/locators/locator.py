"""A locator, whichever way it was written.

Every way in ends in `from_selector`, as it does in Playwright, so there is one canonical form.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from qamem.domain.errors import InputError
from qamem.domain.locators.calls import FINDERS
from qamem.domain.locators.chains import Script
from qamem.domain.locators.parts import (
    MAX_LENGTH,
    By,
    Nested,
    Nth,
    Part,
    RawSelector,
    Role,
    walk,
)
from qamem.domain.locators.printing import JAVASCRIPT, PYTHON
from qamem.domain.locators.selectors import read_selector, write_selector
from qamem.domain.locators.tokens import HOLE

_CODE = re.compile(
    r"(await\s+)?(?>([\w$#]+(\(\))?[?!]?\s*\.\s*)*)(getBy[A-Z]\w+|get_by_\w+|(frame_?)?[lL]ocator)\("
)
_QUOTED = re.compile(r"\"[^\"]*\"|'[^']*'")
_BY_POSITION = {
    "css": re.compile(r":(nth-[a-z-]+\(|(first|last)-(child|of-type))"),
    "xpath": re.compile(r"\[\s*\d+\s*\]|\b(last|position)\(\)"),
}


@dataclass(frozen=True, slots=True)
class Locator:
    """Equal when `code` is: a test id is the same locator under any configured attribute."""

    code: str
    selector: str = field(compare=False, repr=False)
    parts: tuple[Part, ...] = field(compare=False, repr=False)

    @property
    def python(self) -> str:
        return PYTHON.chain(self.parts)

    @property
    def positional(self) -> bool:
        """Whether it picks by order, so that it can silently move to another element."""
        return any(map(_is_positional, walk(self.parts)))

    @property
    def union(self) -> bool:
        """Whether it has alternatives, so that its holding proves none of them."""
        return any(map(_is_union, walk(self.parts)))


@lru_cache(maxsize=8192)
def from_selector(text: str) -> Locator:
    try:
        parts = read_selector(text)
        if not isinstance(parts[0], RawSelector | Role | By):
            raise InputError("it starts with a filter")
        selector = write_selector(parts)
        selector.encode()
    except UnicodeEncodeError:
        raise _refusal(text, "selector", "it holds half a character") from None
    except InputError as error:
        raise _refusal(text, "selector", str(error)) from None
    return Locator(JAVASCRIPT.chain(parts), selector, parts)


@lru_cache(maxsize=8192)
def from_code(text: str) -> Locator:
    """Reads JavaScript or Python, with or without the `page.` before it."""
    try:
        parts = _read_code(text)
    except InputError as error:
        raise _refusal(text, "locator", str(error)) from None
    return from_parts(parts)


def from_parts(parts: Iterable[Part]) -> Locator:
    return from_selector(write_selector(tuple(parts)))


def parse(text: str) -> Locator:
    """Reads what a person or an agent typed, which may be code or a selector."""
    text = text.strip()
    return from_code(text) if _CODE.match(text) else from_selector(text)


def is_definite(parts: tuple[Part, ...]) -> bool:
    return HOLE not in write_selector(parts)


def _read_code(text: str) -> tuple[Part, ...]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    script = Script(text)
    chain = script.chain(script.after_receiver(0))
    if chain.problem:
        raise InputError(chain.problem)
    if not chain.parts or chain.links[0].call.method not in FINDERS:
        raise InputError("it does not start with locator() or a getBy… call")
    rest = [token.text for token in script.tokens[chain.links[-1].end :]]
    if rest not in ([], [";"]):
        raise InputError(f"{_short(''.join(rest))} is not part of a locator")
    if not is_definite(chain.parts):
        raise InputError("an argument is not a literal")
    return chain.parts


def _is_positional(part: Part) -> bool:
    if isinstance(part, RawSelector) and part.engine in _BY_POSITION:
        return _BY_POSITION[part.engine].search(_QUOTED.sub("", part.body)) is not None
    return isinstance(part, Nth)


def _is_union(part: Part) -> bool:
    if isinstance(part, RawSelector) and part.engine in ("css", "xpath"):
        depth = 0
        for char in re.sub(r"\\.", "", _QUOTED.sub("", part.body)):
            depth += (char in "([") - (char in ")]")
            if (char, depth) == (",", 0) or (char, part.engine) == ("|", "xpath"):
                return True
    return isinstance(part, Nested) and part.kind == "or"


def _refusal(text: str, expected: str, cause: str) -> InputError:
    return InputError(
        f"{_short(text)} is not a {expected}: {cause}. Write one such as "
        "getByRole('button', { name: 'Save' }) or #save."
    )


def _short(text: str) -> str:
    return repr(text if len(text) <= 80 else f"{text[:79]}…")


def from_stored(code: str | None) -> Locator | None:
    """None for code that cannot be read: a newer qamem's must not keep a store from opening."""
    try:
        return from_code(code) if code else None
    except InputError:
        return None
