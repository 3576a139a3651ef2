"""What an app must spell out for a test to pass: the test ids and labels of its locators."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators import (
    By,
    HasText,
    Locator,
    Nested,
    Part,
    Pattern,
    RawSelector,
    Role,
    Text,
    from_selector,
    from_stored,
)
from qamem.domain.pages.tree import ELISION, TEST_IDS
from qamem.domain.privacy.placeholders import PLACEHOLDER
from qamem.domain.runs import Step

_WORD = re.compile(r"[^\W_]+")
_WORD_OR_ENTITY = re.compile(r"&#?\w+;|([^\W_]+)")
_IN_CSS = re.compile(r"""\[(?:data-[\w-]+|id|name)=["']?([\w:.-]+)["']?\]|#([A-Za-z][\w-]*)""")
_IN_BRACKETS = re.compile(r"\([^()]*\)")
_PLAIN_REGEX = re.compile(r"\^?([\w ,'-]+)\$?")
_SHORTEST_LABEL = 3
_MOST_KEPT, _MOST_RUNS_KEPT = 65536, 8192
_touched: dict[int, tuple[object, frozenset["Spelling"]]] = {}


class Spelling(NamedTuple):
    kind: Literal["test id", "id", "label"]
    text: str

    def __str__(self) -> str:
        return f'the {self.kind} "{self.text}"'

    def is_in(self, text: str) -> bool:
        """An id must be the whole of a string. A label is words of its own, and no code's name."""
        return _pattern(self).search(text) is not None


class SpellingIndex:
    """Some spellings, to be looked for in many texts at once."""

    def __init__(self, spellings: Iterable[Spelling]) -> None:
        self._by_word: dict[str, dict[Spelling, frozenset[str]]] = {}
        for each in spellings:
            self._by_word.setdefault(longest_word(each), {})[each] = _own_words(each.text)

    def __bool__(self) -> bool:
        return bool(self._by_word)

    def found_in(self, text: str) -> list[Spelling]:
        words = _words(text)
        near = (self._by_word[word].items() for word in self._by_word.keys() & words)
        likely = [each for some in near for each, own in some if own <= words]
        return list(filter(_Concordance(text).has, likely)) if likely else []

    def discard(self, spellings: Collection[Spelling]) -> None:
        for each in spellings:
            del self._by_word[word := longest_word(each)][each]
            if not self._by_word[word]:
                del self._by_word[word]


class _Concordance:
    """Where each word of a text is. A file of translations has the words of every label, and a
    search through all of it for each would take minutes."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._found = [each for each in _WORD_OR_ENTITY.finditer(text) if each[1]]
        self._words = [each[1].lower() for each in self._found]
        self._places: defaultdict[str, list[int]] = defaultdict(list)
        for place, word in enumerate(self._words):
            self._places[word].append(place)

    def has(self, spelling: Spelling) -> bool:
        own = [word.lower() for word in _WORD.findall(spelling.text)]
        rarest = min(own, key=lambda word: len(self._places[word]))
        starts = (place - own.index(rarest) for place in self._places[rarest])
        return any(
            self._words[start : start + len(own)] == own
            and _pattern(spelling).search(self._text, *self._around(start, start + len(own)))
            for start in starts
        )

    def _around(self, first: int, after: int) -> tuple[int, int]:
        """From the end of the word before some, to the first letter of the word after them."""
        start = self._found[first - 1].end() if first else 0
        end = self._found[after].start() + 1 if after < len(self._found) else len(self._text)
        return start, end


@lru_cache(maxsize=_MOST_KEPT)
def longest_word(spelling: Spelling) -> str:
    return max(sorted(_own_words(spelling.text)), key=len)


def likely_in(text: str, spellings: Iterable[Spelling]) -> list[Spelling]:
    """Those of which it has every word."""
    words = _words(text)
    return [each for each in spellings if _own_words(each.text) <= words]


def needed_by(step: Step) -> tuple[Spelling, ...]:
    """Without one of these, its locator finds nothing."""
    return _in_locator(step.selector, step.locator) if step.verdict == "held" else ()


def touched_in(steps: tuple[Step, ...]) -> frozenset[Spelling]:
    """Kept for as long as the steps are, which every repeat of a run shares."""
    if (kept := _touched.get(id(steps))) is None:
        if len(_touched) >= _MOST_RUNS_KEPT:
            _touched.clear()
        found = frozenset(each for step in steps for each in _touched_by(step))
        kept = _touched[id(steps)] = steps, found  # holding them keeps their id from being reused
    return kept[1]


def _touched_by(step: Step) -> Iterator[Spelling]:
    """What its locator spells, and whatever else names its element or what it expects there."""
    yield from _in_locator(step.selector, step.locator)
    if step.matcher in ("toHaveText", "toContainText", "toHaveTitle") and step.expected:
        yield from _label(step.expected)
    if element := step.element:
        yield from _label(element.name or element.text)
        ids = filter(None, map(element.attributes.get, TEST_IDS))
        yield from (each for value in ids for each in _id("test id", value))


@lru_cache(maxsize=_MOST_KEPT)
def _in_locator(selector: str | None, code: str | None) -> tuple[Spelling, ...]:
    try:
        locator: Locator | None = from_selector(selector) if selector else from_stored(code)
    except InputError:
        return ()
    return tuple(_in_parts(locator.parts)) if locator and not locator.union else ()


def _in_parts(parts: Iterable[Part]) -> Iterator[Spelling]:
    for part in parts:
        match part:
            case By("testid", Text(value)):
                yield from _id("test id", value)
            case By("testid"):
                pass
            case By(pattern=pattern) | HasText(pattern, negated=False):
                yield from _label(_plain(pattern))
            case Role(name=name) if name:
                yield from _label(_plain(name))
            case Nested(kind, inner) if kind != "has-not":
                yield from _in_parts(inner)
            case RawSelector("css", body):
                for found in _IN_CSS.finditer(_IN_BRACKETS.sub("", body)):
                    is_a_test_id = found[0].startswith("[data-")
                    yield from _id("test id" if is_a_test_id else "id", found[1] or found[2])
            case RawSelector("text", body):
                yield from _label(body.strip("\"'"))
            case RawSelector(engine, body) if engine in TEST_IDS:
                yield from _id("test id", body.strip("\"'"))


def _plain(pattern: Pattern) -> str:
    if isinstance(pattern, Text):
        return pattern.value
    found = _PLAIN_REGEX.fullmatch(pattern.source)
    return found[1] if found else ""


def _label(text: str) -> Iterator[Spelling]:
    plain = " ".join(text.split())
    if len(plain) >= _SHORTEST_LABEL and any(map(str.isalpha, plain)) and _is_whole(plain):
        yield Spelling("label", plain)


def _id(kind: Literal["test id", "id"], text: str) -> Iterator[Spelling]:
    if _WORD.search(text) and _is_whole(text):
        yield Spelling(kind, text)


def _is_whole(text: str) -> bool:
    return ELISION not in text and not PLACEHOLDER.search(text)


@lru_cache(maxsize=_MOST_KEPT)
def _own_words(text: str) -> frozenset[str]:
    return frozenset(_words(text))


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


@lru_cache(maxsize=4096)
def _pattern(spelling: Spelling) -> re.Pattern[str]:
    if spelling.kind != "label":
        text = re.escape(spelling.text)
        return re.compile(rf"""["'`]{text}\\?["'`]|=(?={text}[\s>/])""")
    # An apostrophe or an ampersand may be written as an entity, or behind a backslash.
    pieces = re.findall(r"[^\W_]+|\s+|.", spelling.text)
    body = "".join(
        piece
        if piece.isalnum()
        else r"\s+"
        if piece == " "
        else rf"(?:\\?{re.escape(piece)}|&#?\w+;)"
        for piece in pieces
    )
    return re.compile(rf"(?<![\w.$/-]){body}(?![\w(=/-])", re.IGNORECASE)
