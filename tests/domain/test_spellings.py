"""Finding a suite's labels and test ids in the app's files."""

import random

import pytest

from qamem.domain.suite.spellings import Spelling, SpellingIndex

SPELLINGS = [
    *(
        Spelling("label", text)
        for text in ("Save", "Save all", "+ Add", "Don't save", "Add & save")
    ),
    Spelling("label", "All (3)"),
    Spelling("test id", "save-all"),
    Spelling("id", "_add"),
]
PIECES = (
    "Save", "save", "all", "ALL", "Add", "add", "Don", "t", "3", "é", "&#39;", "&amp;", "'", '"',
    "\\'", "&", "+", "-", "_", "=", "(", ")", ">", ".", " ", " ", " ", "\n  ",
)  # fmt: skip


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("<b>Don&#39;t\n    save</b>", {"Don't save", "Save"}),
        ("<a>Add &amp; save</a> <a>+ Add</a>", {"Add & save", "+ Add", "Save"}),
        ('<a data-testid="save-all">', {"save-all"}),
        ("save(all); all.save; Add", set()),
    ],
)
def test_a_spelling_is_found_as_an_app_writes_it(text, found):
    assert {each.text for each in SpellingIndex(SPELLINGS).found_in(text)} == found


def test_the_index_finds_what_a_search_of_the_whole_text_finds():
    chance, index, seen = random.Random(18), SpellingIndex(SPELLINGS), set()
    pieces = [*PIECES, *(each.text for each in SPELLINGS)]
    for _ in range(5000):
        text = "".join(chance.choices(pieces, k=chance.randrange(1, 14)))
        expected = {each for each in SPELLINGS if each.is_in(text)}
        assert set(index.found_in(text)) == expected, text
        seen |= expected
    assert seen == set(SPELLINGS)
