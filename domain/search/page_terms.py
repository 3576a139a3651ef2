"""The pages that a question or a learning names, as terms of their own.

As words, `/orders` is no different from `/orders/:id`, nor the way from A to B from the way back.
A page term stands for one whole page, and says whether one is at that page or going to it.
"""

import re
from collections.abc import Callable, Iterator

from qamem.domain.pages.names import page_with_query, without_query
from qamem.domain.search.terms import as_page_term

# Not straight after a quote, where it is a part of a locator or an expected value.
_ADDRESS = r"(?<![^\s(`>→])(?:https?://|/(?![/*]))[^\s<>\"'`,*→?]*+(?:\?[^\s<>\"'`→]*+)?"
_ADDRESSES = re.compile(_ADDRESS)
_NAMED = re.compile(
    rf"(?:\b(?P<led>from|on|at|in|to|leave) (?:the )?`?)?(?P<address>{_ADDRESS})"
    r"(?=(?P<leads>`? ?(?:-+>|=>|→|(?:to|leads?|go(?:es)?|redirects?)\b))?)",
    re.I,
)
_IN_WORDS = re.compile(r"\b(?P<led>from|on|to) (?:the )?(?P<words>(?:[\w-]+ ){1,4}?)page\b", re.I)
_SET_OFF = re.compile(
    r"""(?:(?<!\S)|(?<=goto\())["'<]((?:https?://|/)[^\s"'<>]*)["'>]|\burl=(?=https?://|/)"""
)
# With no port, only a common ending tells a host from a file's name.
_NO_SCHEME = re.compile(r"(?<!\S)(?=\w[\w.-]{0,99}(?::\d{2,5}|\.(?:com|org|net|io|dev|app|test))/)")
_OPENS = re.compile(r"\b(?:opens?|takes? (?:me|you|us) to)(?= `?/)", re.I)
_AFTER = ".,;:!?)-="


def with_page_names(text: str, template: Callable[[str], str] = without_query) -> str:
    """Each URL or path as memory would name its page. Its host says nothing of which."""

    def renamed(found: re.Match[str]) -> str:
        address = found[0].rstrip(_AFTER)
        name = page_with_query(address)
        return (template(name) if name else address) + found[0][len(address) :]

    bare = _NO_SCHEME.sub("http://", _SET_OFF.sub(r"\1", text))
    # Only before a page does "open" mean a way there, and not a button of that name.
    return _OPENS.sub("leads to", _ADDRESSES.sub(renamed, bare))


def page_terms_of_learning(text: str) -> list[str]:
    return [_page_term(found["address"], going=found["led"] == "to") for found in _named(text)]


def page_terms_of_question(text: str, *, for_a_route: bool) -> list[str]:
    """Only a route is asked for by its goal: "I go to /cart, then which button?" is at /cart."""
    pages = [
        _page_term(found["address"], going=for_a_route and _is_goal(found["led"], found["leads"]))
        for found in _named(text)
    ]
    return pages or [
        as_page_term(found["words"], going=for_a_route and _is_goal(found["led"]))
        for found in _IN_WORDS.finditer(text)
    ]


def _named(text: str) -> Iterator[re.Match[str]]:
    """A slash alone is the home page in "on /", and none in "8 / 10"."""
    for found in _NAMED.finditer(text):
        if found["led"] or found["leads"] or found["address"].rstrip(_AFTER) != "/":
            yield found


def _is_goal(led: str | None, leads: str | None = None) -> bool:
    return led.lower() == "to" if led else not leads


def _page_term(address: str, *, going: bool) -> str:
    address = address.rstrip(_AFTER)
    return as_page_term(page_with_query(address) or address, going=going)
