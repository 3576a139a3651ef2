"""The plan that a replay follows: what to check before each step, and what to do then.

It is JSON, so stored text and a caller's values are only ever literals.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from qamem.domain.flows.moves import Move, escaped_in_regex, filled_address, filled_locator
from qamem.domain.locators import Locator, Nested, Part, Regex, Role, from_parts
from qamem.domain.pages.regions import DIALOGS, role_of
from qamem.domain.pages.tree import ELISION, ICON, TEST_IDS, Element
from qamem.domain.pages.variables import PageAddress, is_variable
from qamem.domain.privacy.placeholders import parameters_in
from qamem.domain.trust.sanitise import clean

Json = dict[str, Any]

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_TIMEOUT_MS = 10_000
_IDENTIFYING = ("id", "name", "type", *TEST_IDS)
# An id that a framework hands out in order of rendering, as React's `radix-_r_a_`.
_COUNTED_OUT = re.compile(r"\d|_r_", re.I)
_NO_ROLE = ("", "generic", "text", "iframe", "none", "presentation")


def plan_for(
    moves: Sequence[Move],
    sign_in: Sequence[Move],
    values: Mapping[str, str],
    origin: str | None,
    goal: str | None,
) -> str:
    """`goal` is the page to end on. With none, the last move must show what its test then saw.

    `sign_in` is taken only if the first goto is sent to its page.
    """
    plan: Json = {"timeout": _TIMEOUT_MS}
    if needs := _lacking(moves, values):
        plan["needs"] = needs
    else:
        plan["steps"] = _steps(moves, values, origin, goal)
        if sign_in and (page := sign_in[0].action.page):
            plan["signIn"] = {"on": address_pattern(page, origin)}
            if not _lacking(sign_in, values):
                plan["signIn"]["steps"] = _steps(sign_in, values, origin, sign_in[-1].leg.target)
    return _literal(plan)


def address_pattern(page: str, origin: str | None) -> str:
    """A regular expression for the decoded URLs of a template."""
    address = PageAddress.of(page)
    host, *segments = address.segments
    cut = segments.index("#") if "#" in segments else len(segments)

    def path(names: Sequence[str]) -> str:
        parts = (
            "[^/?#]+" if is_variable(each) else escaped_in_regex(each) for each in names if each
        )
        return "".join(f"/{part}" for part in parts) + "/?"

    site = host or (origin or "").partition("://")[2]
    start = "^https?://" + (re.sub(r"[.\[\]]", r"\\\g<0>", site) if site else "[^/]+")
    if host.startswith("localhost"):  # a page's name calls every loopback address so
        start = start.replace("localhost", r"(localhost|127[.\d]+|\[::1\])")
    pairs, of_route = (
        "".join(f"(?=[^#]*[?&]{escaped_in_regex(pair)}([&#]|$))" for pair in query)
        for query in address.pairs
    )
    route = f"#!?{path(segments[cut + 1 :])}{of_route}([?#]|$)"
    end = route if "#" in page else "($|#(?!!?/[^?]))"
    return f"{start}{path(segments[:cut])}{pairs}([?;][^#]*)?{end}"


def _lacking(moves: Sequence[Move], values: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(p for move in moves for p in move.parameters if p not in values))


def _steps(
    moves: Sequence[Move], values: Mapping[str, str], origin: str | None, goal: str | None
) -> list[Json]:
    steps = []
    for move, following in zip(moves, [*moves[1:], None], strict=True):
        step = _step(move, values, origin)
        target = move.action.reached[-1] if move.action.reached else None
        page = (goal if following is None else None) or target
        # A later step waits for its own page and element. A goto would not, and nor does the end.
        if page and (following is None or following.address or move.address):
            step["then"] = {"page": page, "on": address_pattern(page, origin)}
            if move.check and page == target:
                step["then"]["shows"] = filled_locator(move.check, values).selector
                step["then"]["must"] = page == move.action.page or not (following or goal)
        steps.append(step)
    return steps


def _step(move: Move, values: Mapping[str, str], origin: str | None) -> Json:
    step, page = move.step, move.action.page
    made: Json = {"says": f"{step.action} {move.locator or move.address or ''}".strip()}
    made["call"] = step.action
    if page:
        made |= {"page": page, "on": address_pattern(page, origin)}
    if move.address:
        made["args"] = [_url(filled_address(move.address, values), origin)]
    elif move.value:
        made["args"] = [values[move.value]]
    elif step.action.endswith("press"):
        made["args"] = [step.argument]
    if options := click_options(step.action, step.argument, step.expected):
        made["options"] = options
    if move.locator:
        locator = filled_locator(move.locator, values)
        made["find"] = locator.selector
        if step.element:
            # A locator with a parameter goes to the caller's row, not to the test's.
            element = step.element
            if parameters_in(move.locator):
                element = replace(element, item="", namesakes=0)
            made["was"] = _description(element, locator.positional, origin)
            if identity := _identity(step.element, locator):
                made["same"] = from_parts([*locator.parts, Nested("and", identity)]).selector
    return made


def click_options(action: str, argument: str | None, expected: str | None) -> Json:
    options: Json = {"force": True} if expected == "forced" else {}
    for word in argument.split("+") if argument and action.endswith("click") else ():
        if word in ("right", "middle"):
            options["button"] = word
        elif word.startswith("x"):
            options["clickCount"] = int(word[1:])
        else:
            options.setdefault("modifiers", []).append(word)
    return options


def _url(address: str, origin: str | None) -> str:
    if address.startswith("/"):
        return (origin or "") + address
    scheme = (origin or "https").partition(":")[0] if address.startswith("localhost") else "https"
    return f"{scheme}://{address}"


def _identity(element: Element, locator: Locator) -> tuple[Part, ...]:
    """What Playwright itself can check, up to the moment of acting: a role, a name, a region."""
    if element.role in _NO_ROLE:
        return ()
    name = _wording(element.name, whole=True, any_number=not locator.positional)
    own = Role(element.role, Regex(name, "i") if name else None)
    named = [each for each in element.regions if '"' in each and role_of(each) not in _NO_ROLE]
    if not named or role_of(named[-1]) in DIALOGS:
        return (own,)
    title = _wording(named[-1].partition(" ")[2], any_number=True)
    return Role(role_of(named[-1]), Regex(title, "i") if title else None), own


def _description(element: Element, is_picked: bool, origin: str | None) -> Json:
    """What the page is asked of it. `is_picked`: its locator goes by place."""
    given = {key: value for key, value in element.attributes.items() if ELISION not in value}
    dialogs = [each for each in element.regions if role_of(each) in DIALOGS]
    if _COUNTED_OUT.search(given.get("id", "")):
        del given["id"]
    href = given.get("href", "")
    is_bare = not element.name.strip(ELISION)
    described = {
        "as": f"{element.role} {json.dumps(element.name, ensure_ascii=False)}".removesuffix(' ""'),
        # A link that is restyled as a button is known by its role.
        "tag": element.tag if element.role in _NO_ROLE or is_bare else None,
        "attributes": {key: given[key] for key in _IDENTIFYING if key in given},
        "bare": is_bare,
        "href": address_pattern(href, origin).removesuffix("($|#(?!!?/[^?]))") + "($|#)"
        if re.fullmatch(r"/[^#%]*", href)
        else None,
        "icon": given.get(ICON, "").split(),
        "text": element.role in _NO_ROLE and element.text and _wording(element.text),
        "item": element.namesakes and _wording(element.item),
        "twins": is_picked and element.namesakes and not element.item and element.namesakes + 1,
    }
    title = _wording(dialogs[-1].partition(" ")[2], any_number=True) if dialogs else None
    # An element from before regions were recorded has none, and its ancestors say no more.
    in_dialog = any(role_of(each) in DIALOGS for each in element.ancestors)
    dialog = {"dialog": (title or ".") if dialogs or in_dialog else ""}
    return {key: value for key, value in described.items() if value} | dialog


def _wording(text: str, *, whole: bool = False, any_number: bool = False) -> str:
    """Its words in order, whatever is between them. Empty if it is all data."""
    pieces = text.split(ELISION)
    words = [re.findall(r"[^\W\d_]+|\d+", piece) for piece in pieces]
    if not any(words):
        signs = r"\s*".join(map(escaped_in_regex, "".join(text.split())))
        return rf"^\s*{signs}$" if whole and len(pieces) == 1 else ""
    gap = r"[\W_]*"
    spelled = (
        gap.join(r"\d+" if word.isdecimal() and any_number else word for word in each)
        for each in words
    )
    pattern = r"[\s\S]*".join(spelled)
    return f"^{gap}{pattern}{gap}$" if whole else pattern


def _literal(plan: Json) -> str:
    """JSON, with a step on each line."""

    def compact(value: object) -> str:
        return _STRING.sub(lambda at: _unalterable(at[0]), json.dumps(value, separators=(",", ":")))

    def listed(value: object) -> str:
        if isinstance(value, dict):
            return "{" + ",".join(f'"{key}":{listed(each)}' for key, each in value.items()) + "}"
        if isinstance(value, list) and value and isinstance(value[0], dict):
            return "[" + ",".join(f"\n    {compact(each)}" for each in value) + "]"
        return compact(value)

    return listed(plan)


def _unalterable(literal: str) -> str:
    """A reply loses whatever looks like prompt markup, but a caller's value must be typed whole.

    Stored text never needs this: a step that has any such markup is in no flow.
    """
    if clean(literal) == literal:
        return literal
    return f"String.fromCodePoint({','.join(str(ord(each)) for each in json.loads(literal))})"
