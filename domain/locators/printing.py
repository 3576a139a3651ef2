"""Parts as code, spelled as Playwright 1.66 spells it. One walk serves both languages."""

import re
from collections.abc import Sequence

from qamem.domain.locators.parts import (
    ANY_FRAME,
    By,
    ByKind,
    EnterFrame,
    HasText,
    Nested,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    Text,
    Visible,
)
from qamem.domain.locators.selectors import json_string, write_selector

BY_METHODS: dict[ByKind, str] = {
    "text": "getByText",
    "label": "getByLabel",
    "placeholder": "getByPlaceholder",
    "alt": "getByAltText",
    "title": "getByTitle",
    "testid": "getByTestId",
}

Argument = Pattern | str | bool | int | tuple[Part, ...]
Options = list[tuple[str, Argument]]


class JavaScript:
    def chain(self, parts: Sequence[Part]) -> str:
        return ".".join(self.call(*_as_call(part)) for part in parts)

    def call(self, method: str, arguments: list[Argument], options: Options) -> str:
        written = [self.argument(argument) for argument in arguments]
        if options:
            pairs = ", ".join(f"{key}: {self.argument(value)}" for key, value in options)
            written.append(f"{{ {pairs} }}")
        return f"{method}({', '.join(written)})"

    def argument(self, value: Argument) -> str:
        match value:
            case Text(text) | str(text):
                return self.string(text)
            case Regex():
                return self.regex(value)
            case tuple():
                return self.chain(value)
            case _:
                return self.scalar(value)

    def string(self, text: str) -> str:
        return "'" + json_string(text)[1:-1].replace('\\"', '"').replace("'", "\\'") + "'"

    def regex(self, value: Regex) -> str:
        return f"/{value.source}/{value.flags}"

    def scalar(self, value: object) -> str:
        return str(value).lower()


class Python(JavaScript):
    _PROPERTIES = ("first", "last", "visible", "contentFrame")
    _FLAGS = {"i": "re.IGNORECASE", "m": "re.MULTILINE", "s": "re.DOTALL"}

    def call(self, method: str, arguments: list[Argument], options: Options) -> str:
        name = f"{method}_" if method in ("and", "or") else _snake_case(method)
        if method in self._PROPERTIES:
            return name
        written = [self.argument(argument) for argument in arguments]
        written += [f"{_snake_case(key)}={self.argument(value)}" for key, value in options]
        return f"{name}({', '.join(written)})"

    def string(self, text: str) -> str:
        return json_string(text)

    def regex(self, value: Regex) -> str:
        source = value.source.replace('"', '\\"')
        flags = " | ".join(self._FLAGS[flag] for flag in value.flags if flag in self._FLAGS)
        return f're.compile(r"{source}"{flags and ", "}{flags})'

    def scalar(self, value: object) -> str:
        return str(value)


JAVASCRIPT = JavaScript()
PYTHON = Python()


def _as_call(part: Part) -> tuple[str, list[Argument], Options]:
    match part:
        case RawSelector():
            if part == ANY_FRAME:
                return "frameLocator", [], []
            return "locator", [write_selector((part,))], []
        case Role(role, name, description, states):
            named = (("name", name), ("description", description))
            options: Options = [(key, pattern) for key, pattern in named if pattern is not None]
            return "getByRole", [role], [*options, *_exact(name, description), *states]
        case By(kind, pattern):
            return BY_METHODS[kind], [pattern], [] if kind == "testid" else _exact(pattern)
        case HasText(pattern, negated):
            return "filter", [], [("hasNotText" if negated else "hasText", pattern)]
        case Visible(visible):
            return ("visible", [], []) if visible else ("filter", [], [("visible", False)])
        case Nth(index):
            return (
                ("last" if index else "first", [], []) if index in (0, -1) else ("nth", [index], [])
            )
        case EnterFrame():
            return "contentFrame", [], []
        case Nested(nesting, parts):
            if nesting in ("has", "has-not"):
                return "filter", [], [("has" if nesting == "has" else "hasNot", parts)]
            return "locator" if nesting == "chain" else nesting, [parts], []


def _exact(*patterns: Pattern | None) -> Options:
    exact = any(isinstance(pattern, Text) and pattern.exact for pattern in patterns)
    return [("exact", True)] if exact else []


def _snake_case(name: str) -> str:
    return re.sub(r"[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
