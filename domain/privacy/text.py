"""One piece of text, with its data taken out. How strictly depends on where the text stood."""

import re
import string
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from itertools import groupby
from typing import Literal

from qamem.domain.pages.tree import ELISION
from qamem.domain.privacy.generated import looks_like_data, may_vary
from qamem.domain.privacy.parts import SHORTEST, Parts, Run
from qamem.domain.privacy.placeholders import PLACEHOLDER, placeholder
from qamem.domain.privacy.secret_patterns import REDACTED, STOCK
from qamem.domain.privacy.written import Phrases, Word, Words, Written, words_in, words_of

UNNAMED = "value"
_MARK = re.compile(rf"{PLACEHOLDER.pattern}|{re.escape(REDACTED)}")
_IN_PROSE = re.compile(r"\S+")
_IN_A_HANDLE = re.compile(
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|[\w.+-]+@[\w.-]+|[^\W_]+"
)
_ONE_VALUE = re.compile(r"[-_.@+]?")
_WORD_CHARACTERS = string.ascii_letters + string.digits + "_"  # as `git grep -w` has them

Kind = Literal[
    "text",  # getByText, an expected value
    "name",  # of a control, which is structure
    "handle",  # CSS, XPath, a test id
]


class TextFilter:
    """For one attempt. `values` are what it typed, sent or took from its environment, by name.

    `parts` are the words of other values that it gave the page, which have no name.
    """

    def __init__(
        self,
        written: Written,
        values: Mapping[str, str],
        secrets: Mapping[str, str],
        parts: Iterable[Words] = (),
    ) -> None:
        self.written = written
        self.typed = {words_of(value): value for value in values}
        self._names = {words_of(v): name for v, name in values.items() if self._is_data(v)}
        self._names |= {words_of(value): name for value, name in secrets.items()}
        self._values = Phrases(self._names)
        self._parts = Parts([*self.typed, *parts])
        self._used: set[Words] = set()
        self.name = cache(self._name)
        self.page_text = cache(self._page_text)

    def learn(self, values: Iterable[str]) -> None:
        """These turned out to be data, so they leave names and addresses too."""
        if new := {words_of(value) for value in values if self._is_data(value)} - {*self._names}:
            self._names |= dict.fromkeys(new, UNNAMED)
            self._values = Phrases(self._names)
            self.name.cache_clear()

    def holds_a_value(self, text: str) -> bool:
        words = words_in(text)
        return any(self._known(text, words)) or any(self._in_parts(text, words))

    def given(self, text: str, kind: Kind) -> str:
        """Text that the test handed to Playwright, with a placeholder for each value in it."""
        words = words_in(text)
        names = self._known(text, words)
        if any(names) or not self._is_written(text):
            is_strict = self.written.knowledge in ("exact", "partial" if kind == "text" else "")
            literal = self.written.literals.covering([word.text for word in words])
            chunks = _IN_A_HANDLE if kind == "handle" else _IN_PROSE
            looks = _flags(text, words, chunks, looks_like_data)
            parts = self._in_parts(text, words)
            for index, phrase in enumerate(literal):
                # A word of a code is no less a part of it for being written somewhere too.
                is_spelled = phrase and (kind == "handle" or len(phrase) > 1 or not looks[index])
                if not (names[index] or is_spelled) and (is_strict or looks[index] or parts[index]):
                    names[index] = UNNAMED
        spans = list(_spans(text, words, names, joins_all=kind != "handle"))
        self.learn(text[start:end] for start, end, name in spans if name == UNNAMED)
        self._used.add(tuple(w.text for w, name in zip(words, names, strict=True) if not name))
        marks = [(*self._whole(text, start, end), placeholder(name)) for start, end, name in spans]
        return _replaced(text, marks)

    def _whole(self, text: str, start: int, end: int) -> tuple[int, int]:
        """A typed value's own punctuation, before or after its words, is a part of it."""
        value = self.typed.get(words_of(text[start:end]), "").strip()
        words = words_in(value)
        first = start - words[0].start if words else -1
        return (
            (first, first + len(value))
            if first >= 0 and text.startswith(value, first)
            else (start, end)
        )

    def without_values(self, text: str) -> str:
        """For words that are Playwright's or a language's own, around whatever they quote."""
        words = words_in(text)
        looks = _flags(text, words, _IN_PROSE, looks_like_data)
        names = [
            name or UNNAMED * flag
            for name, flag in zip(self._known_or_parts(text, words), looks, strict=True)
        ]
        spans = _spans(text, words, names, joins_all=True)
        return _replaced(text, [(start, end, placeholder(name)) for start, end, name in spans])

    def handle(self, text: str, in_a_row: bool = False) -> str:
        """An id or a test id of the page's."""
        return self._name(text, in_a_row, _IN_A_HANDLE)

    def _name(self, text: str, in_a_row: bool = False, chunks: re.Pattern[str] = _IN_PROSE) -> str:
        """A control's or a heading's name is structure, but for the values that stand in it."""
        words = words_in(text)
        names = self._known_or_parts(text, words)
        looks = _flags(text, words, chunks, _has_a_digit_or_varies if in_a_row else may_vary)
        if any(looks) and not self.written.spells(text):
            names = [name or UNNAMED * flag for name, flag in zip(names, looks, strict=True)]
        return _elided(text, words, names)

    def _page_text(self, text: str) -> str:
        """All other text on a page is data, unless the test's scripts spell it out."""
        words = words_in(text)
        known = self._known(text, words)
        if not any(known) and self.written.spells(text) and any(map(str.isalpha, text)):
            return text
        plain = [word.text for word in words]
        literal, used = self.written.literals.covering(plain), Phrases(self._used).covering(plain)
        names = [
            "" if not name and (len(phrase or ()) > 1 or sought) else UNNAMED
            for name, phrase, sought in zip(known, literal, used, strict=True)
        ]
        return ELISION if all(names) else _elided(text, words, names)

    def _known(self, text: str, words: Sequence[Word]) -> list[str]:
        """For each word, the name of the value that it is a part of, if any."""
        covers = self._values.covering([word.text for word in words])
        names = [self._names[phrase] if phrase else "" for phrase in covers]
        for mark in _MARK.finditer(text):
            for index, word in enumerate(words):
                if mark.start() <= word.start < mark.end():
                    names[index] = mark[1] or "secret"
        return names

    def _known_or_parts(self, text: str, words: Sequence[Word]) -> list[str]:
        pairs = zip(self._known(text, words), self._in_parts(text, words), strict=True)
        return [name or UNNAMED * flag for name, flag in pairs]

    def _in_parts(self, text: str, words: Sequence[Word]) -> list[bool]:
        """For each word, whether it is in a part of a value that the repository does not spell."""
        flags = [False] * len(words)
        for run in self._parts.runs_in(text, words):
            if self._is_a_part(text, words[run.start : run.end], run):
                flags[run.start : run.end] = [True] * (run.end - run.start)
        return flags

    def _is_a_part(self, text: str, words: Sequence[Word], run: Run) -> bool:
        """It is judged as the page has it: a capture does not know the rest of the value."""
        start, end = words[0].start, words[-1].end
        part = text[start:end]
        if words_of(part) in self.typed:  # a whole value, which is judged as it was typed
            return False
        if run.is_cut and self.written.spells_the_start(part):
            return False
        # The repository is searched for whole words, and `add_item` is one.
        start = len(text[:start].rstrip(_WORD_CHARACTERS))
        end = len(text) - len(text[end:].lstrip(_WORD_CHARACTERS))
        return self._is_data(part) and not self._is_written(text[start:end])

    def _is_written(self, text: str) -> bool:
        if self.written.spells(text):
            return True
        # An application's own files may hold real keys and people, as seeds and fixtures.
        is_plain = not any(map(looks_like_data, text.split())) and any(map(str.isalpha, text))
        return is_plain and self.written.in_repository(text)

    def _is_data(self, value: str) -> bool:
        words = words_of(value)
        if len("".join(words)) < SHORTEST or value.lower() in STOCK:
            return False
        # One plain word may as well be the name of a page or a button.
        is_a_word = len(words) == 1 and not may_vary(value)
        return not (is_a_word and self.written.knowledge == "none") and not self._is_written(value)


def _has_a_digit_or_varies(chunk: str) -> bool:
    return any(map(str.isdigit, chunk)) or may_vary(chunk)


def _flags(
    text: str, words: Sequence[Word], chunks: re.Pattern[str], is_data: Callable[[str], bool]
) -> list[bool]:
    """For each word, whether the chunk of text around it is data."""
    spans = [chunk.span() for chunk in chunks.finditer(text) if is_data(chunk[0])]
    return [any(start <= word.start < end for start, end in spans) for word in words]


def _spans(
    text: str, words: Sequence[Word], names: Sequence[str], joins_all: bool
) -> Iterable[tuple[int, int, str]]:
    """Each stretch of words that are one value. A mark's own brackets belong to it."""
    marks = [mark.span() for mark in _MARK.finditer(text)]
    for name, group in groupby(zip(words, names, strict=True), key=lambda pair: pair[1]):
        stretches: list[list[int]] = []
        for word, _ in group if name else ():
            start, end = next((m for m in marks if m[0] <= word.start < m[1]), word[1:])
            gap = text[stretches[-1][1] : start] if stretches else None
            if gap is not None and (joins_all or name != UNNAMED or _ONE_VALUE.fullmatch(gap)):
                stretches[-1][1] = end
            else:
                stretches.append([start, end])
        yield from ((start, end, name) for start, end in stretches)


def _elided(text: str, words: Sequence[Word], names: Sequence[str]) -> str:
    if not any(names):
        return text
    spans = _spans(text, words, [name and UNNAMED for name in names], joins_all=True)
    elided = _replaced(text, [(start, end, ELISION) for start, end, _ in spans])
    return elided.replace(2 * ELISION, ELISION)


def _replaced(text: str, spans: Sequence[tuple[int, int, str]]) -> str:
    for start, end, mark in reversed(spans):
        text = text[:start] + mark + text[end:]
    return text
