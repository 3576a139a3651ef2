"""What an agent called an element, such as "the blue pay button", without any data in it.

An agent writes freely, so it may repeat what it typed or what the page shows. A word that could be
either is left out, which costs a search little.
"""

import re
from collections.abc import Sequence, Set
from functools import cached_property

from qamem.domain.pages.tree import Node
from qamem.domain.privacy.generated import looks_like_data, may_vary
from qamem.domain.privacy.text import TextFilter
from qamem.domain.privacy.written import words_of

_QUOTED = re.compile(r"""(?<!\w)["'`\u201c\u2018].*?["'`\u201d\u2019](?!\w)""")
_MOST_WORDS = 12


class DescriptionFilter:
    """`trees` are the pages with all their text, and `names` the part of it that is structure."""

    def __init__(self, text: TextFilter, trees: Sequence[Node], names: Set[str]) -> None:
        self._text = text
        self._trees = trees
        self._names = names

    def kept(self, description: str) -> str | None:
        chunks = _QUOTED.sub(" ", description).split()
        words = (word for chunk in chunks if self._is_plain(chunk) for word in words_of(chunk))
        return " ".join(list(dict.fromkeys(words))[:_MOST_WORDS]) or None

    def _is_plain(self, chunk: str) -> bool:
        if any(map(str.isdigit, chunk)) or looks_like_data(chunk) or may_vary(chunk):
            return False
        return self._data.isdisjoint(words_of(chunk)) and not self._text.holds_a_value(chunk)

    @cached_property
    def _data(self) -> set[str]:
        nodes = (node for tree in self._trees for node in tree.walk())
        shown = {word for node in nodes for word in words_of(f"{node.name} {node.text}")}
        structure = {word for name in self._names for word in words_of(name)}
        return (shown - structure).union(*self._text.typed)
