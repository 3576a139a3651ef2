"""What each of Playwright's locator methods adds to a locator.

The methods: https://playwright.dev/docs/api/class-locator
"""

import re
from typing import NamedTuple, TypeAlias

from qamem.domain.errors import InputError
from qamem.domain.locators.parts import (
    ANY_FRAME,
    STATES,
    By,
    EnterFrame,
    HasText,
    Nested,
    NestedKind,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    Text,
    Visible,
)
from qamem.domain.locators.printing import BY_METHODS
from qamem.domain.locators.selectors import read_selector
from qamem.domain.locators.tokens import HOLE

Argument: TypeAlias = "str | int | Regex | tuple[Part, ...] | dict[str, Argument] | None"

_BY_KINDS = {method: kind for kind, method in BY_METHODS.items()}
_BARE: dict[str, tuple[Part, ...]] = {
    "first": (Nth(0),),
    "last": (Nth(-1),),
    "visible": (Visible(True),),
    "contentFrame": (EnterFrame(),),
    "frameLocator": (ANY_FRAME,),
    "owner": (),
}
FINDERS = frozenset({"locator", "frameLocator", "getByRole", *_BY_KINDS})
METHODS = FINDERS | {"filter", "nth", "and", "or", "describe", *_BARE}
PROPERTIES = _BARE.keys() - FINDERS

# In the order in which Playwright applies the filters of one call.
_FILTERS = ("hasText", "hasNotText", "has", "hasNot", "visible")
# Python may also pass a method's first argument by name.
_FIRST_ARGUMENTS = ("role", "text", "testId", "selector", "selectorOrLocator", "index", "locator")


class MethodCall(NamedTuple):
    method: str
    arguments: list[Argument]


def camel_case(name: str) -> str:
    return re.sub(r"_([a-z]|$)", lambda match: match[1].upper(), name) if "_" in name else name


def apply(call: MethodCall, parts: list[Part]) -> None:
    """Extend `parts` by the call, or raise `InputError` and leave them as they were."""
    in_frame = bool(parts) and isinstance(parts[-1], EnterFrame)
    added = _parts_of(call, in_frame)
    if in_frame and call.method == "owner":
        parts.pop()
    elif in_frame and call.method in ("first", "last", "nth"):
        parts[-1:-1] = added
    else:
        parts.extend(added)


def _parts_of(call: MethodCall, in_frame: bool) -> tuple[Part, ...]:
    first, options = _split(call)
    match call.method, first:
        case method, None if method in _BARE:
            return _BARE[method]
        case "describe", _:
            return ()
        case "nth", int(index):
            return (Nth(index),)
        case "nth", str(unknown) if HOLE in unknown:
            return (RawSelector("nth", HOLE),)
        case "getByRole", str(role):
            return (_role(role, options),)
        case method, _ if method in _BY_KINDS:
            exact = method == "getByTestId" or options.get("exact") is True
            return (By(_BY_KINDS[method], _pattern(first, exact)),)
        case "frameLocator", str(selector):
            return (*read_selector(selector), EnterFrame())
        case ((("and" | "or") as kind), _):
            return (_nested("and" if kind == "and" else "or", first),)
    return (*_scope(call.method, first, in_frame), *_filters(options))


def _split(call: MethodCall) -> tuple[Argument, dict[str, Argument]]:
    arguments = list(call.arguments)
    last = arguments[-1] if arguments else None
    options: dict[str, Argument] = {}
    if isinstance(last, dict):
        options = {key: value for key, value in last.items() if value is not None}
        arguments = arguments[:-1] or [options[key] for key in _FIRST_ARGUMENTS if key in options]
    if len(arguments) > 1 or HOLE in options or options.get("exact") == HOLE:
        raise InputError(f"the options of {call.method}() are not written out")
    return (arguments[0] if arguments else None), options


def _scope(method: str, argument: Argument, in_frame: bool) -> tuple[Part, ...]:
    if method == "filter" and argument is None:
        return ()
    if method == "locator" and isinstance(argument, str):
        return read_selector(argument)
    if method == "locator" and isinstance(argument, tuple):
        return argument if in_frame else (Nested("chain", argument),)
    raise InputError(f"{method}() does not take these arguments")


def _role(role: str, options: dict[str, Argument]) -> Role:
    name, description = (
        _pattern(options[key], options.get("exact") is True) if key in options else None
        for key in ("name", "description")
    )
    states = [(key, value) for key in STATES if isinstance(value := options.get(key), str | int)]
    return Role(role, name, description, tuple(states))


def _filters(options: dict[str, Argument]) -> tuple[Part, ...]:
    parts: list[Part] = []
    for key in _FILTERS:
        value = options.get(key, "")
        if value == "":
            continue
        if key == "visible":
            parts.append(
                Visible(value) if isinstance(value, bool) else RawSelector("visible", HOLE)
            )
        elif key.endswith("Text"):
            parts.append(HasText(_pattern(value, exact=False), negated=key == "hasNotText"))
        else:
            parts.append(_nested("has" if key == "has" else "has-not", value))
    return tuple(parts)


def _nested(kind: NestedKind, argument: Argument) -> Nested:
    if argument == HOLE:
        return Nested(kind, (RawSelector("css", HOLE),))
    if not isinstance(argument, tuple):
        raise InputError(f"`{kind}` takes a locator")
    return Nested(kind, argument)


def _pattern(argument: Argument, exact: bool) -> Pattern:
    if isinstance(argument, Regex):
        return argument
    if isinstance(argument, str):
        return Text(argument, exact)
    raise InputError("a text or a regular expression is missing")
