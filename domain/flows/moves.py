"""A way as calls to make: each with its page, its element, and the parameters that it takes."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import NamedTuple
from urllib.parse import quote

from msgspec.structs import replace

from qamem.domain.errors import UsageError
from qamem.domain.flows.legs import Action, Leg
from qamem.domain.flows.ways import Way, missing_keys
from qamem.domain.locators import (
    By,
    HasText,
    Locator,
    Nested,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    from_parts,
    from_stored,
)
from qamem.domain.privacy.placeholders import PLACEHOLDER, parameters_in, placeholder
from qamem.domain.privacy.structure import value_name
from qamem.domain.runs import Step

TAKES_A_VALUE = frozenset({
    "fill", "keyboard.insertText", "keyboard.type", "pressSequentially", "selectOption",
    "setInputFiles",
})  # fmt: skip
_VARIABLE = re.compile(r"(?<=/):(\w+)")


class Move(NamedTuple):
    leg: Leg
    action: Action
    locator: str | None  # with this flow's names for its placeholders
    address: str | None  # of a goto, with placeholders
    value: str | None  # the parameter that it types or chooses
    check: str | None  # the locator of what it should then show, if that needs no new value

    @property
    def step(self) -> Step:
        return self.action.step

    @property
    def parameters(self) -> tuple[str, ...]:
        return (*parameters_in(self.locator, self.address), *filter(None, [self.value]))


def moves_of(way: Way, address: str | None = None, prefix: str = "") -> list[Move]:
    """`address` is the page that was asked for, which takes the place of the last goto's.

    Namesakes in one form share a parameter, as a password and its confirmation do. A field that
    is filled again, or one on another page, gets a new one.
    """
    moves: list[Move] = []
    latest: dict[str, str] = {}
    times: Counter[str] = Counter()
    focus = ""

    def renamed(code: str | None) -> str | None:
        return code and PLACEHOLDER.sub(lambda at: placeholder(latest.get(at[1], at[1])), code)

    for leg in way.legs:
        filled: dict[str, set[str]] = {}  # the fields that took each name's latest parameter
        for action in leg.actions:
            step, value = action.step, None
            locator, focus = renamed(step.locator), _field(step) or focus
            if step.action in TAKES_A_VALUE:
                name = value_name(focus)
                if focus in filled.get(name, {focus}):
                    times[name] += 1
                    filled[name] = set()
                filled[name].add(focus)
                value = latest[name] = prefix + name + f"_{times[name]}" * (times[name] > 1)
            check = renamed(action.check.locator if action.check else None)
            known = {*latest.values(), *(p for m in moves for p in parameters_in(m.locator))}
            check = check if known.issuperset(parameters_in(check)) else None
            moves.append(Move(leg, action, locator, address_of(step), value, check))
    if address and moves[-1].address and way.legs[-1].actions[-1].reached:
        # Another record of the same kind need not show what this one did.
        check = moves[-1].check if address.partition("?")[0] == moves[-1].step.target else None
        moves[-1] = moves[-1]._replace(address=_with_query(address, moves[-1].step), check=check)
    return moves


def parameters_of(moves: list[Move]) -> list[str]:
    return list(dict.fromkeys(name for move in moves for name in move.parameters))


def filled_address(address: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda at: quote(values[at[1]], safe="", errors="replace"), address)


def filled_locator(code: str, values: Mapping[str, str]) -> Locator:
    """With each value as text, whatever the syntax around its placeholder."""
    locator = from_stored(code)
    assert locator, "only steps whose locators can be read are replayed"
    return from_parts(_filled(part, values) for part in locator.parts)


def escaped_in_regex(text: str) -> str:
    return re.sub(r"[^\w\s\x80-\U0010ffff]|[\n\r]", lambda at: rf"\x{ord(at[0]):02x}", text)


def _field(step: Step) -> str:
    locator = from_stored(step.locator)
    return locator.selector if locator else ""


def address_of(step: Step) -> str | None:
    if step.action != "goto" or step.target is None:
        return None
    names: list[str] = []

    def variable(found: re.Match[str]) -> str:
        names.append(found[1])
        times = names.count(found[1])
        return placeholder(found[1] if times == 1 else f"{found[1]}_{times}")

    return _with_query(_VARIABLE.sub(variable, step.target), step)


def _with_query(address: str, goto: Step) -> str:
    """With the keys whose values were data, after a hash route if there is one."""
    keys = missing_keys(address, goto.argument)
    query = "&".join(f"{key}={placeholder(_name(key))}" for key in keys)
    last = address.rpartition("#")[2]
    return f"{address}{'&' if '?' in last else '?'}{query}" if query else address


def _name(key: str) -> str:
    return re.sub(r"\W+", "_", key).strip("_")


def _filled(part: Part, values: Mapping[str, str]) -> Part:
    def put(text: str, escape: Callable[[str], str] = str) -> str:
        return PLACEHOLDER.sub(lambda at: escape(values[at[1]]), text)

    def pattern(given: Pattern) -> Pattern:
        if isinstance(given, Regex):
            return replace(given, source=put(given.source, escaped_in_regex))
        return replace(given, value=put(given.value))

    match part:
        case Role():
            name, description = (each and pattern(each) for each in (part.name, part.description))
            return replace(part, name=name, description=description)
        case By() | HasText():
            return replace(part, pattern=pattern(part.pattern))
        case Nested():
            return replace(part, parts=tuple(_filled(each, values) for each in part.parts))
        case RawSelector("css"):
            return replace(part, body=put(part.body, _escaped_in_css))
        case RawSelector():
            return replace(part, body=put(part.body, _with_no_escape))
    return part


def _escaped_in_css(text: str) -> str:
    """https://drafts.csswg.org/css-syntax-3/#escaping, which holds in names and in strings."""
    return re.sub(r"[^\w\x80-\U0010ffff-]", lambda at: f"\\{ord(at[0]):06x} ", text)


def _with_no_escape(text: str) -> str:
    if re.fullmatch(r"[\w .,@:+-]*", text) is None:
        raise UsageError(
            "A value goes into an XPath or a text selector, where only letters, digits, spaces "
            "and .,@:+- are sure to stay text. Give a value without other characters."
        )
    return text
