"""Finding the parts of entered values in a page's text: a first name, a note that is cut short."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qamem.domain.pages.tree import ELISION
from qamem.domain.privacy.written import Word, Words

SHORTEST = 3  # letters, of a value or a part of one
_DOTS = (ELISION, "...")


class Run(NamedTuple):
    """Words of a text that follow each other in one value too."""

    start: int
    end: int
    is_cut: bool  # its last word is only the start of the value's


class Parts:
    def __init__(self, values: Iterable[Words]) -> None:
        self._places: defaultdict[str, list[tuple[Words, int]]] = defaultdict(list)
        for value in set(values):
            for index, word in enumerate(value):
                self._places[word].append((value, index))

    def runs_in(self, text: str, words: Sequence[Word]) -> Iterator[Run]:
        """The longest ones, from left to right."""
        start = 0
        while self._places and start < len(words):
            runs = (
                _run(words, start, value, index)
                for word in self._whole_words(text, words[start])
                for value, index in self._places[word]
            )
            run = max(runs, default=None)
            if run and sum(len(word.text) for word in words[start : run.end]) >= SHORTEST:
                yield run
                start = run.end
            else:
                start += 1

    def _whole_words(self, text: str, word: Word) -> list[str]:
        """The values' words that it may stand for. Beside an ellipsis it may be one end of one."""
        found = [word.text] if word.text in self._places else []
        if len(word.text) >= SHORTEST:
            if text[word.end : word.end + 4].lstrip().startswith(_DOTS):
                found += [each for each in self._places if each.startswith(word.text)]
            if text.endswith(_DOTS, 0, word.start):
                found += [each for each in self._places if each.endswith(word.text)]
        return found


def _run(words: Sequence[Word], start: int, value: Words, index: int) -> Run:
    end, last = start + 1, value[index]
    for word, own in zip(words[end:], value[index + 1 : index + len(words)], strict=False):
        if not own.startswith(word.text):
            break
        end, last = end + 1, own
        if own != word.text:
            break
    return Run(start, end, last != words[end - 1].text and last.startswith(words[end - 1].text))
