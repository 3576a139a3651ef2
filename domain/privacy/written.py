"""What a repository spells out. Text that a test uses and that is written nowhere is data.

Texts are compared as runs of letters and digits, so case, spacing, quoting and the syntax of a
selector or a regular expression make no difference.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from qamem.domain.locators.tokens import HOLE, is_python_file, string_value, tokenise

# Scripts without spaces between words are compared letter by letter.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
# A value goes here: a template's hole with the word that it touches, or a format's field.
_GAP = re.compile(rf"[^\W_]*(?:{HOLE}|\{{\w*\}}|%[sd])[^\W_]*")
# Where a selector's own syntax ends and a page's text begins, or the other way round.
_AROUND_TEXT = re.compile(r">>|\btext\s*=|:(?:has-)?text(?:-is)?\(")
_REGEX_CLASS = re.compile(r"\\[A-Za-z]")

Words = tuple[str, ...]
# How much is known of the scripts that a run used.
Knowledge = Literal[
    "exact",  # all of them and their imports, as they were, and the repository around them
    "partial",  # some of their text
    "none",
]


class Word(NamedTuple):
    text: str  # in lower case
    start: int
    end: int


def words_in(text: str) -> list[Word]:
    """An escape such as `\\s` is no part of a word."""
    plain = _REGEX_CLASS.sub("  ", text) if "\\" in text else text
    return [Word(found[0].lower(), *found.span()) for found in _WORD.finditer(plain)]


def words_of(text: str) -> Words:
    return tuple(word.text for word in words_in(text))


class Phrases:
    """A set of runs of words, to be found inside longer ones."""

    def __init__(self, phrases: Iterable[Words]) -> None:
        self._by_first: defaultdict[str, list[Words]] = defaultdict(list)
        for phrase in sorted(set(filter(None, phrases)), key=lambda each: (-len(each), each)):
            self._by_first[phrase[0]].append(phrase)

    def __bool__(self) -> bool:
        return bool(self._by_first)

    def covering(self, words: Sequence[str]) -> list[Words | None]:
        """For each word, the longest phrase that it is a part of there."""
        covers: list[Words | None] = [None] * len(words)
        for start, word in enumerate(words):
            fits = (
                p for p in self._by_first.get(word, ()) if tuple(words[start : start + len(p)]) == p
            )
            phrase = next(fits, ())
            for index in range(start, start + len(phrase)):
                covers[index] = max(covers[index] or (), phrase, key=len)
        return covers


class Written:
    """The text of one test's scripts. `in_repository` answers for the files around them."""

    def __init__(
        self,
        scripts: Iterable[str] = (),
        knowledge: Knowledge = "none",
        in_repository: Callable[[str], bool] = lambda _: False,
    ) -> None:
        contents = [_contents(text) for text in scripts]
        literals = {literal for each in contents for literal in each.literals}
        self.knowledge = knowledge
        self.in_repository = in_repository
        self.vocabulary = frozenset(word for literal in literals for word in literal)
        self.literals = Phrases(literals)
        self._whole = literals.union(*(each.names for each in contents))
        self._joined = "\n".join(f" {' '.join(literal)} " for literal in literals)

    def spells(self, text: str) -> bool:
        """Whether one string of the scripts holds it. A number must be the whole of one."""
        words = words_of(text)
        if not words or words in self._whole:
            return True
        return not all(map(str.isdecimal, words)) and f" {' '.join(words)} " in self._joined

    def spells_the_start(self, text: str) -> bool:
        """The same, for a text whose last word is cut short."""
        return f" {' '.join(words_of(text))}" in self._joined


class _Contents(NamedTuple):
    literals: frozenset[Words]
    names: frozenset[Words]  # and numbers. A key or an enum's member may be used as text.


@lru_cache(maxsize=512)
def _contents(script: str) -> _Contents:
    python = is_python_file(script)
    texts: list[str] = []
    names: set[Words] = set()
    pending = [script]
    while pending:
        source = pending.pop()
        for token in tokenise(source, python):
            if token.kind == "string":
                texts.append(value := string_value(token, python))
                if HOLE in value:  # what fills it may be chosen among strings of its own
                    pending += re.findall(
                        r"\{([^{}]*['\"][^{}]*)\}", source[token.start : token.end]
                    )
            elif token.kind == "regex":
                texts.append(token.text.rpartition("/")[0])
            elif token.kind in ("name", "number"):
                names.add(words_of(token.text))
    pieces = [piece for text in texts for piece in _GAP.split(text)]
    pieces += [text for text in texts if HOLE not in text]
    pieces += [part for piece in pieces for part in _AROUND_TEXT.split(piece)]
    return _Contents(frozenset(map(words_of, pieces)), frozenset(names))
