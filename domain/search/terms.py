"""Search terms: one way to split a fact and a question, so that the two meet.

A stock full-text parser keeps `/settings/profile` and `saveButton` whole. Here they give their
words, stemmed, and also one joined term, so that `#checkout-btn` finds "checkout button" and
finds `#checkout-btn` better. A term is letters and digits only, and is safe in any query syntax.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from py_rust_stemmers import SnowballStemmer  # type: ignore[import-untyped]

from qamem.domain.base import digest
from qamem.domain.search.abbreviations import SHORT_FOR

_LONGEST = 64
_STEMMER = SnowballStemmer("english")
# Scripts that are written without spaces are matched by pairs of characters.
_UNSPACED = re.compile(r"[\u0e01-\u0e2e\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_CONTRACTION = re.compile(r"(?<=[^\W_]{2})(?:n['\u2019]t|['\u2019](?:s|re|ve|ll|d))\b")
_NAME = re.compile(r"[^\W_]+(?:[-_/]+[^\W_]+)*")
_BOUNDARY = re.compile(
    r"[-_/]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)"
)
_QUOTED = re.compile(r"(['\"])(.{1,200}?)\1")
_NEIGHBOURS = re.compile(r"\b([^\W_]{1,32}) (?=([^\W_]{1,32})\b)")
_API_PREFIX = re.compile(r"\b(?:getBy(?=[A-Z])|get_by_)")
# "in", "out", "up" and "off" are kept: they are all that tells "Sign in" from "Sign up".
_FILLER = re.compile(
    "a|about|am|an|and|any|anything|are|as|at|be|been|being|but|by|can|could|did|do|does|for|from"
    "|had|has|have|how|i|if|into|is|it|its|me|my|of|on|or|our|please|should|so|some|tell|than|that"
    "|the|their|them|then|there|these|they|this|those|to|us|was|we|were|what|when|where|which|who"
    "|why|will|with|would|you|your"
)
# A locator as one name, whether it is written in JavaScript or in Python, and an id or a class.
_ID_OR_CLASS = r"(?<![\w/.)])[#.][a-z][\w-]{0,200}"
_ARGUMENTS = r"\((?>(?:[^()]|\([^()]{0,100}\)){1,200})\)"
_HANDLE = re.compile(
    rf"\b(?:role|label|text|test_?id|placeholder|title|alt_?text){_ARGUMENTS}|{_ID_OR_CLASS}", re.I
)
# The parser of locators would make a learning's terms cost three times as much.
_FINDER = rf"(?:get_?by\w{{4,12}}|(?:frame_?)?locator){_ARGUMENTS}"
_NARROWER = rf"(?:filter|nth|and_?|or_?){_ARGUMENTS}|(?:first|last|content_?frame)\b(?:\(\))?"
_WHOLE = re.compile(
    rf"(?P<chain>\b{_FINDER}(?>(?:\.(?:{_FINDER}|{_NARROWER}))*))|{_ID_OR_CLASS}", re.I
)
# All that differs between JavaScript and Python, and the engines that go without saying.
_SYNTAX = re.compile(r"""[\s'"`\\{}():=_,]|\b(?:css|xpath)=""")
_EXACT = re.compile(r"\bexact[:=] ?true", re.I)
_SIGILS = {"#": "id", ".": "class"}


def terms(text: str) -> list[str]:
    """The terms of a text, each once. Neighbouring words of a quoted label are joined too."""
    plain = _plain(text)
    found: list[str] = []
    for name in _NAME.findall(_UNSPACED.sub(" ", plain)):
        found += terms_of_name(name[: 4 * _LONGEST])
    for run in _UNSPACED.findall(plain):
        found += ["".join(pair) for pair in pairwise(run)] or [run]
    for _, label in _QUOTED.findall(plain):
        found += pairs(label)
    return list(dict.fromkeys(found + _handles(plain)))


def handles(text: str) -> list[str]:
    """Those of its terms that stand for a locator, an id or a class."""
    return list(dict.fromkeys(_handles(_plain(text))))


def _handles(plain: str) -> list[str]:
    found = _HANDLE.findall(_EXACT.sub("", plain))
    return [(_SIGILS.get(handle[0], "") + _folded(handle))[:_LONGEST] for handle in found]


def whole_locators(text: str) -> list[str]:
    """A term for each locator to the letter: `#pay` is not `#pay > span`, nor "+" a "-" button."""
    chains = [found["chain"] or f"locator({found[0]})" for found in _WHOLE.finditer(text)]
    spellings = dict.fromkeys(_SYNTAX.sub("", chain.casefold()) for chain in chains)
    return [f"0w{digest(ascii(spelling), length=12)}" for spelling in spellings]


def as_borrowed(term: str) -> str:
    """A second term, for a document that holds this one without being about it."""
    return f"0b{term}"


def as_page_term(page: str, *, going: bool) -> str:
    """The same term for `/order-history` and for "order history"."""
    return f"0{'t' if going else 'a'}{_folded(_plain(page))[-_LONGEST:]}"


def pairs(text: str) -> dict[str, tuple[str, ...]]:
    """Each two neighbouring words as one term, with their own terms: "log in" may be `login`."""
    found: dict[str, tuple[str, ...]] = {}
    for first, second in _NEIGHBOURS.findall(_UNSPACED.sub(".", _plain(text))):
        parts = (*terms_of_name(first), *terms_of_name(second))
        if len(parts) == 2:
            found[terms_of_name(f"{first}-{second}")[-1]] = parts
    return found


def _plain(text: str) -> str:
    unaccented = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _API_PREFIX.sub("", _CONTRACTION.sub("", unaccented))


@lru_cache(maxsize=2048)
def terms_of_name(name: str) -> tuple[str, ...]:
    words = [word for part in _BOUNDARY.split(name) if (word := _folded(part))]
    spelled = (part for word in words for part in SHORT_FOR.get(word, word).split())
    kept = [word for word in spelled if not _FILLER.fullmatch(word)]
    if len(words) > 1:
        kept.append("".join(words))
    return tuple(_STEMMER.stem_word(word[:_LONGEST]) for word in kept)


def _folded(word: str) -> str:
    return "".join(filter(str.isalnum, word.casefold()))


def spelled_out(text: str) -> str:
    """Names and paths as plain words: `/my-cart saveBtn` is "my cart save button"."""
    parts = (
        part.casefold() for name in _NAME.findall(_plain(text)) for part in _BOUNDARY.split(name)
    )
    return " ".join(SHORT_FOR.get(part, part) for part in parts if part)
