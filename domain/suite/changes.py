"""What an edit to one file touches: a script's definitions, or an app's test ids and labels."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from qamem.domain.locators.tokens import tokenise
from qamem.domain.pages.tree import TEST_IDS
from qamem.domain.suite.outline import DEFINITIONS, Piece, Trail
from qamem.domain.suite.sources import Script
from qamem.domain.suite.spellings import Spelling, SpellingIndex

PieceName = tuple[tuple[str, str], ...]

_MOST_LINES_COMPARED = 5000
_TEST_ID = re.compile(
    rf"""\s*\b(?:{"|".join(TEST_IDS)})=(?:"[\w:. -]*"|'[\w:. -]*'|[\w-]+(?![\w{{$-]))"""
)
_BREAK = re.compile(r"""(["'`<>{}\n])""")
_PATH = re.compile(r"""["'`](#?/[\w\-./:<>{}$\[\]]*)[?"'`]""")
_PARAMETER = re.compile(r"\$?\{[^/]*\}|<[^/]*>|\[[^/]*\]|\$\w+")


class Hunk(NamedTuple):
    old: str
    new: str
    lines: range  # of the old text, from 1. For an insertion, the line before it


class AppChange(NamedTuple):
    removed: list[Spelling]  # from the file
    touched: list[Spelling]  # on a changed line
    paths: list[str]  # that changed lines name, with `:x` for a parameter
    lines: list[range]  # where more than wording changed
    reworded: list[str]  # if it is judged, each text or test id that it had and has not now
    is_judged: bool  # nothing changed but test ids, and labels that tests use


def changed_pieces(old: Script, new: Script, python: bool) -> set[PieceName] | None:
    """The names of the pieces whose own code differs. None: it may bear on all that loads it."""
    if not (old.outline.is_whole and new.outline.is_whole):
        return None
    before, after = (_codes(each, python) for each in (old, new))
    changed = {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}
    sources = (
        {
            local: (each.source, name)
            for each in script.outline.imports
            for local, name in each.names.items()
        }
        for script in (old, new)
    )
    was, now = sources
    rebound = {local for local in was if was[local] != now.get(local)}
    bare = (
        [each.code for each in script.outline.imports if not each.names] for script in (old, new)
    )
    # What has gone is in no test's reach now, yet a test may still name it.
    has_lost = any(name[-1][0] not in ("test", "group") for name in before.keys() - after.keys())
    if rebound or has_lost or next(bare) != next(bare):
        return None
    return changed


def name_of(trail: Trail) -> PieceName:
    """A definition is known by its owner, and all else by the groups that it is in."""
    own = trail[-1:] if trail[-1].kind in DEFINITIONS and trail[0].has_tests else trail
    return tuple((piece.kind, piece.name) for piece in own)


def app_change(old: str, new: str, known: SpellingIndex, labels: set[str]) -> AppChange:
    """`labels` has the text of each known label, in lower case."""
    hunks = list(_hunks(old, new))
    touched = list(dict.fromkeys(each for hunk in hunks for each in known.found_in(hunk.old)))
    # A new element of the same name would make a locator ambiguous.
    added = [each for hunk in hunks for each in known.found_in(hunk.new) if each not in touched]
    removed = [each for each in touched if not each.is_in(new)]
    open_ = [hunk for hunk in hunks if not _is_rewording(hunk, labels)]
    differing = [] if open_ else [text for hunk in hunks for text in _differing(hunk)]
    if not open_:  # the rest of a reworded line is as it was
        touched = [each for each in touched if any(each.is_in(f"{was} ") for was in differing)]
    named = (path for hunk in open_ for path in _PATH.findall(hunk.old))
    return AppChange(
        removed=removed,
        touched=[each for each in dict.fromkeys(touched + added) if each not in removed],
        paths=list(dict.fromkeys(_PARAMETER.sub(":x", path).rstrip("/") or "/" for path in named)),
        lines=[hunk.lines for hunk in open_],
        reworded=[each.rpartition("=")[2].strip("\"' *:") for each in differing],
        is_judged=not open_,
    )


def _codes(script: Script, python: bool) -> dict[PieceName, list[object]]:
    content = script.text.encode(errors="replace")
    codes: dict[PieceName, list[object]] = {}
    for trail in script.outline.trails():
        if trail[-1].kind != "import":
            code = _own_text(trail[-1], content)
            tokens = [code[token.start : token.end] for token in tokenise(code, python)]
            depths = (
                [len(m[1]) for m in re.finditer(r"(?m)^([ \t]*)[^\s#]", code)] if python else []
            )
            codes.setdefault(name_of(trail), []).append((tokens, depths))
    return codes


def _own_text(piece: Piece, content: bytes) -> str:
    edges = [piece.start, *(at for c in piece.children for at in (c.start, c.end)), piece.end]
    own = (content[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return b"\n".join(each.lstrip(b",;") for each in own).decode(errors="replace")


def _hunks(old: str, new: str) -> Iterator[Hunk]:
    before, after = old.splitlines(), new.splitlines()
    if max(len(before), len(after)) > _MOST_LINES_COMPARED:
        kept, had = set(after), set(before)
        gone, come = (
            (line for line in before if line not in kept),
            (line for line in after if line not in had),
        )
        yield Hunk("\n".join(gone), "\n".join(come), range(1, len(before) + 1))
        return
    for change, start, end, first, last in SequenceMatcher(a=before, b=after).get_opcodes():
        if change != "equal":
            lines = range(min(start + 1, end), end + 1)
            yield Hunk("\n".join(before[start:end]), "\n".join(after[first:last]), lines)


def _is_rewording(hunk: Hunk, labels: set[str]) -> bool:
    """Whether only test ids differ, and texts that are, whole, labels which tests use."""
    before, after = (_BREAK.split(_TEST_ID.sub("", text).strip()) for text in (hunk.old, hunk.new))
    return (
        hunk.old.split() != hunk.new.split()
        and len(before) == len(after)
        and all(
            was == now or (" ".join(was.lower().split()).strip(" *:") in labels and now.strip())
            for was, now in zip(before, after, strict=True)
        )
    )


def _differing(hunk: Hunk) -> Iterator[str]:
    # Place by place, since two ids that are swapped are both still there.
    ids = zip_longest(_TEST_ID.findall(hunk.old), _TEST_ID.findall(hunk.new))
    yield from (was for was, now in ids if was and was != now)
    before, after = (_BREAK.split(_TEST_ID.sub("", text).strip()) for text in (hunk.old, hunk.new))
    yield from (was for was, now in zip(before, after, strict=True) if was != now)
