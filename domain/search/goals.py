"""A goal in words, to be matched with the name of a page, a helper or a test.

Acting on a near miss does harm, so a name fits only if it has every word of the goal.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from qamem.domain.search.terms import spelled_out, terms

_SAME = {
    "login": re.compile(r"\b(?:sign|log)(?:s|g?ed|g?ing)? ?[io]n\b|\bauthenticat\w+"),
    "logout": re.compile(r"\b(?:sign|log)(?:s|g?ed|g?ing)? ?o(?:ut|ff)\b"),
    "signup": re.compile(r"\bsign(?:s|ed|ing)? ?up\b|\bregist(?:er|ers|ration)\b"),
    "create": re.compile(r"\badd(?:s|ed|ing)?\b"),
    "delete": re.compile(r"\bremov(?:e|es|ed|ing)\b"),
}
_PLACE = re.compile(r"\b(?:(?:get|go|navigate|way) to|reach|open|visit|page|screen)\b")
# A test with one of these in its title shows something other than the plain way to do a thing.
_UNHAPPY = """
    cancel cannot denied disabled dismiss empty error expired fail forbidden incorrect invalid
    mismatch missing never no non not prevent refuse reject unable weak without wrong
"""


class Wish(NamedTuple):
    words: frozenset[str]
    is_a_place: bool  # it says so: "the settings page"
    is_a_deed: bool  # "log in", as against "login"

    @classmethod
    def of(cls, text: str, also_ignoring: str = "") -> "Wish":
        plain = spelled_out(text)
        words = words_of(_PLACE.sub(" ", plain)) - words_of(f"in {also_ignoring}")
        is_a_place = _PLACE.search(plain) is not None
        is_a_deed = re.search(r"\b(?:sign|log) (?:in|out|up)\b", plain) is not None
        return cls(words, is_a_place, is_a_deed and not is_a_place)

    def is_met_by(self, title: str) -> bool:
        words = words_of(title)
        return self.words <= words and not (words & words_of(_UNHAPPY)) - self.words


@lru_cache(maxsize=16384)
def words_of(text: str) -> frozenset[str]:
    """Stemmed, and with one word for the few deeds that every application has."""
    plain = spelled_out(re.sub(r"n['\u2019]t\b", " not", text))
    for word, spellings in _SAME.items():
        plain = spellings.sub(word, plain)
    return frozenset(terms(plain))
