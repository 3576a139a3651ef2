"""A page's name, with only the fixed parts of its path and the pairs that could choose a screen."""

import re
from collections.abc import Set

from qamem.domain.pages.names import with_pairs_that
from qamem.domain.privacy.generated import looks_generated, may_vary
from qamem.domain.privacy.text import TextFilter
from qamem.domain.privacy.written import words_of

_VARIABLE = ":id"
_PATH = re.compile(r"(?:^|#)[^?#]*")  # with its host; and a hash route's
# What follows one of these in a path often lets its holder in.
_GRANTS = re.compile(r"token|reset|verif|confirm|invit|activat|magic|unsubscribe|share|join", re.I)
# Capitals where no camelCase has them.
_RANDOM_CASE = re.compile(r"[a-z][A-Z][a-z]?[A-Z]|[A-Z]{2}[a-z][A-Z]")
_WORDS_IN_A_SLUG = 3


class AddressFilter:
    """`vocabulary` has the words of the controls and headings that the attempt saw."""

    def __init__(self, text: TextFilter, vocabulary: Set[str]) -> None:
        self._text = text
        self._vocabulary = vocabulary | text.written.vocabulary
        self._done: dict[str, str] = {}

    def link(self, target: str) -> str:
        """A page has too many links for the repository to be asked of each."""
        return self.page(target, may_ask=False)

    def page(self, name: str, may_ask: bool = True) -> str:
        if name not in self._done:
            chosen = with_pairs_that(self._chooses, name)
            self._done[name] = _PATH.sub(lambda path: self._path(path[0], may_ask), chosen)
        return self._done[name]

    def _path(self, path: str, may_ask: bool) -> str:
        first, *segments = path.split("/")
        kept, grants = [first], False
        for segment in segments:
            kept.append(segment if self._is_fixed(segment, grants, may_ask) else _VARIABLE)
            grants = grants or _GRANTS.search(kept[-1]) is not None
        return "/".join(kept)

    def _is_fixed(self, segment: str, grants: bool, may_ask: bool) -> bool:
        if self._text.holds_a_value(segment):
            return False
        if segment.startswith(":") or self._text.written.spells(segment):
            return True
        if may_vary(segment) or _RANDOM_CASE.search(segment):
            return False
        words = words_of(segment)
        is_familiar = 2 * sum(word in self._vocabulary for word in words) >= len(words)
        if grants:
            return is_familiar and not looks_generated(segment, expected=True)
        is_a_slug = len(words) >= _WORDS_IN_A_SLUG and segment.isascii() and not is_familiar
        return not is_a_slug or (may_ask and self._text.written.in_repository(segment))

    def _chooses(self, pair: str) -> bool:
        value = pair.partition("=")[2]
        words, written = words_of(value), self._text.written
        if not words or words in self._text.typed or self._text.holds_a_value(value):
            return False
        if written.spells(pair):
            return True
        is_familiar = self._vocabulary >= set(words)
        return not may_vary(value) and (is_familiar or written.in_repository(pair))
