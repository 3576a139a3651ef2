"""Reading chains of locator calls out of tokens.

An argument that is not a literal becomes a `HOLE`. Whoever needs a definite locator refuses those;
whoever asks what a script could produce fills them in.
"""

from collections.abc import Iterator
from typing import NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators.calls import (
    FINDERS,
    METHODS,
    PROPERTIES,
    Argument,
    MethodCall,
    apply,
    camel_case,
)
from qamem.domain.locators.parts import MAX_DEPTH, Part, RawSelector, regex
from qamem.domain.locators.tokens import HOLE, Token, is_python_file, string_value, tokenise

DOTS = (".", "?.")

_END = Token("mark", "", 0, 0)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONSTANTS: dict[str, Argument] = {
    **dict.fromkeys(("true", "True"), True),
    **dict.fromkeys(("false", "False"), False),
    **dict.fromkeys(("undefined", "null", "None")),
}
_PYTHON_FLAGS = {"I": "i", "IGNORECASE": "i", "M": "m", "MULTILINE": "m", "S": "s", "DOTALL": "s"}


class ChainLink(NamedTuple):
    """One call of a chain, and the tokens it spans."""

    call: MethodCall
    start: int
    end: int


class Chain(NamedTuple):
    parts: tuple[Part, ...]
    links: list[ChainLink]
    problem: str = ""


class Script:
    """A text's tokens, and the chains among them. Positions count tokens."""

    def __init__(self, text: str) -> None:
        python = is_python_file(text)
        self.tokens = tokenise(text, python)
        self._python = python or any(map(self._is_python_only, range(len(self.tokens))))
        self._closer = self._pair_brackets()

    def text(self, at: int) -> str:
        return self._token(at).text

    def string(self, at: int) -> str:
        return string_value(self.tokens[at], self._python)

    def chains(self) -> Iterator[Chain]:
        """Every longest chain, those inside arguments included."""
        taken: set[int] = set()
        for at, token in enumerate(self.tokens):
            if token.kind != "name" or at in taken or camel_case(token.text) not in METHODS:
                continue
            chain = self.chain(at)
            taken.update(link.start for link in chain.links)
            if chain.parts:
                yield chain

    def after_receiver(self, at: int) -> int:
        """Skips what a chain is called on, as in `this.page.` or `await page.mainFrame().`."""
        at += self.text(at) == "await"
        while self._token(at).kind == "name" and not self._starts_link(at):
            end = self._closer.get(at + 1, at) + 1
            end += self.text(end) == "!"
            if self.text(end) not in DOTS:
                break
            at = end + 1
        return at

    def chain(self, at: int, depth: int = 0) -> Chain:
        parts: list[Part] = []
        links: list[ChainLink] = []
        while self._starts_link(at):
            try:
                link = self._link(at, depth)
                apply(link.call, parts)
            except InputError as error:
                return Chain(tuple(parts), links, str(error))
            links.append(link)
            if self.text(link.end) not in DOTS:
                break
            at = link.end + 1
        return Chain(tuple(parts), links)

    def _token(self, at: int) -> Token:
        return self.tokens[at] if 0 <= at < len(self.tokens) else _END

    def _is_python_only(self, at: int) -> bool:
        text = self.text(at)
        if text in ("has_text", "has_not_text", "has_not"):
            return self.text(at + 1) == "="
        return text.startswith(("get_by_", "frame_locator", "content_frame"))

    def _pair_brackets(self) -> dict[int, int]:
        closer: dict[int, int] = {}
        opened: list[int] = []
        for at, token in enumerate(self.tokens):
            if token.text in _CLOSERS:
                opened.append(at)
            elif opened and token.text == _CLOSERS[self.text(opened[-1])]:
                closer[opened.pop()] = at
        return closer

    def _starts_link(self, at: int) -> bool:
        method = camel_case(self.text(at))
        if self.text(at + 1) == "(":
            return method in METHODS
        # In a sentence, a full stop and a space may be followed by "first".
        dot = self._token(at - 1)
        return method in PROPERTIES and dot.text in DOTS and dot.end == self._token(at).start

    def _link(self, at: int, depth: int) -> ChainLink:
        method = camel_case(self.text(at))
        if self.text(at + 1) != "(":
            return ChainLink(MethodCall(method, []), at, at + 1)
        if at + 1 not in self._closer:
            raise InputError(f"{self.text(at)}( is never closed")
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        call = MethodCall(method, self._arguments(at + 1, depth))
        return ChainLink(call, at, self._closer[at + 1] + 1)

    def _split(self, start: int, end: int, separator: str) -> Iterator[tuple[int, int]]:
        at = start
        while at < end:
            if self.text(at) == separator:
                yield start, at
                start = at + 1
            at = self._closer.get(at, at) + 1
        if start < end:
            yield start, end

    def _arguments(self, opener: int, depth: int) -> list[Argument]:
        arguments: list[Argument] = []
        named: dict[str, Argument] = {}
        for start, end in self._split(opener + 1, self._closer[opener], ","):
            if self.text(start + 1) == "=":
                named[camel_case(self.text(start))] = self._value(start + 2, end, depth)
            elif self.text(start) == "{" and self._closer.get(start) == end - 1:
                arguments.append(self._object(start, depth))
            else:
                arguments.append(self._value(start, end, depth))
        return [*arguments, named] if named else arguments

    def _object(self, opener: int, depth: int) -> dict[str, Argument]:
        options: dict[str, Argument] = {}
        for start, end in self._split(opener + 1, self._closer[opener], ","):
            key = self.text(start).strip("'\"")
            if self.text(start + 1) == ":":
                options[key] = self._value(start + 2, end, depth)
            else:
                options[key if end == start + 1 else HOLE] = HOLE
        return options

    def _value(self, start: int, end: int, depth: int) -> Argument:
        token = self._token(start)
        if end == start + 1 and token.kind == "regex":
            source, _, flags = token.text[1:].rpartition("/")
            return regex(source, flags)
        if end == start + 1 and token.text in _CONSTANTS:
            return _CONSTANTS[token.text]
        digits = self._token(end - 1)
        if digits.kind == "number" and end - start == 1 + (token.text == "-"):
            return int(digits.text[:12]) * (-1 if token.text == "-" else 1)
        return (
            self._built_regex(start, end)
            or self._inner_locator(start, end, depth)
            or self._joined(start, end)
        )

    def _built_regex(self, start: int, end: int) -> Argument:
        start += {"new": 1, "re": 2}.get(self.text(start), 0)
        if self.text(start) not in ("RegExp", "compile") or self._closer.get(start + 1) != end - 1:
            return None
        source, *rest = list(self._split(start + 2, end - 1, ",")) or [(end, end)]
        if self.text(start) == "RegExp":
            flags = "".join(self._joined(*span) for span in rest)
        else:
            names = [self.text(at) for span in rest for at in range(*span)]
            plain = ("re", ".", "|", "flags", "=")
            flags = "".join(_PYTHON_FLAGS.get(name, HOLE) for name in names if name not in plain)
        return regex(self._joined(*source), flags)

    def _inner_locator(self, start: int, end: int, depth: int) -> Argument:
        chain = self.chain(self.after_receiver(start), depth + 1)
        if not chain.parts or chain.links[-1].end != end:
            return None
        on_variable = chain.links[0].call.method not in FINDERS
        return (RawSelector("css", HOLE), *chain.parts) if on_variable else chain.parts

    def _joined(self, start: int, end: int) -> str:
        """Strings side by side or joined by `+`, with a hole for any other operand."""
        return "".join(
            "".join(map(self.string, range(*span)))
            if all(self._token(at).kind == "string" for at in range(*span))
            else HOLE
            for span in self._split(start, end, "+")
        )
