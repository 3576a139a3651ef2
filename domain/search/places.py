"""The pages that a question or a learning names, as terms of their own.

As words, `/orders` is no different from `/orders/:id`, nor the way from A to B from the way back.
A place is a term for one whole page, and says whether one is at that page or going to it.
"""

import re

from qamem.domain.pages import page_name
from qamem.domain.search.terms import as_place

# Not inside quotes, where it is a part of a locator or an expected value.
_ADDRESS = r"(?<![^\s(`>→])(?:https?://|/(?![/*]))[^\s<>\"'`,*→]*+"
_ADDRESSES = re.compile(_ADDRESS)
_NAMED = re.compile(
    rf"(?:\b(?P<led>from|on|at|in|to|leave) (?:the )?`?)?(?P<address>{_ADDRESS})"
    r"(?=(?P<leads>`? ?(?:-+>|=>|→|(?:to|leads?|go(?:es)?|redirects?)\b))?)",
    re.I,
)
_IN_WORDS = re.compile(r"\b(?P<led>from|on|to) (?:the )?(?P<words>(?:[\w-]+ ){1,4}?)page\b", re.I)
_AFTER = ".,;:!?)-="


def with_page_names(text: str) -> str:
    """Each URL or path as memory would name its page. Its host and query say nothing of which."""

    def renamed(found: re.Match[str]) -> str:
        address = found[0].rstrip(_AFTER)
        name = page_name(address)
        return name + found[0][len(address) :] if name and name != "/" else found[0]

    return _ADDRESSES.sub(renamed, text)


def places_in_learning(text: str) -> list[str]:
    named = _NAMED.finditer(text)
    return [_place(found["address"], going=found["led"] == "to") for found in named]


def places_in_question(text: str, *, for_a_route: bool) -> list[str]:
    """Only a route is asked for by its goal: "I go to /cart, then which button?" is at /cart."""
    places = [
        _place(found["address"], going=for_a_route and _is_goal(found["led"], found["leads"]))
        for found in _NAMED.finditer(text)
    ]
    return places or [
        as_place(found["words"], going=for_a_route and _is_goal(found["led"]))
        for found in _IN_WORDS.finditer(text)
    ]


def _is_goal(led: str | None, leads: str | None = None) -> bool:
    return led.lower() == "to" if led else not leads


def _place(address: str, *, going: bool) -> str:
    address = address.rstrip(_AFTER)
    return as_place(page_name(address) or address, going=going)
