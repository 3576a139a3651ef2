"""The shape of a script, in either language: its imports, definitions, tests and hooks."""

import re
from collections.abc import Iterator, Mapping
from typing import Literal

from qamem.domain.base import Value
from qamem.domain.locators.tokens import HOLE
from qamem.domain.runs import Case

PieceKind = Literal[
    "import", "function", "class", "method", "fixture", "value",
    "test", "group", "hook", "setting", "other",
]  # fmt: skip
DEFINITIONS = ("function", "class", "method", "fixture", "value")
WHOLE_MODULE = "*"

_TEST_FILE = re.compile(
    r"""(?:^|/) (?: (?:tests?|__tests__|e2e|cypress)/ | (?:test_[^/]*|tests?|conftest)\.py$ )
    | _test\.py$ | \.(?:test|spec|cy|e2e|stories)\.\w+$""",
    re.VERBOSE,
)


class Piece(Value, frozen=True):
    """A statement. `start` and `end` count the bytes of the script in UTF-8."""

    kind: PieceKind
    name: str  # or a title, with a `HOLE` for each part that is computed
    start: int
    end: int
    line: int
    last_line: int
    uses: frozenset[str] = frozenset()  # the names that it mentions, outside its children
    children: tuple["Piece", ...] = ()
    parameters: tuple[str, ...] = ()
    exported_as: str = ""
    automatic: bool = False  # a fixture that every test gets, or a group whose tests run in order

    def holds(self, line: int) -> bool:
        return self.line <= line <= self.last_line

    @property
    def has_tests(self) -> bool:
        return self.kind == "test" or any(child.has_tests for child in self.children)


# From a statement of the module down to a piece inside it.
Trail = tuple[Piece, ...]


class Import(Value, frozen=True):
    source: str
    names: Mapping[str, str]  # what each is called here, and in its own module
    code: str
    passes_on: bool = False  # `export * from`, or Python's `import *`


class Outline(Value, frozen=True):
    pieces: tuple[Piece, ...] = ()
    imports: tuple[Import, ...] = ()
    is_whole: bool = True  # False: some of the script could not be read

    def trails(self) -> Iterator[Trail]:
        """To each piece, in the order of the source."""
        pending: list[Trail] = [(piece,) for piece in reversed(self.pieces)]
        while pending:
            yield (trail := pending.pop())
            pending += [(*trail, child) for child in reversed(trail[-1].children)]

    def at(self, line: int) -> Trail:
        trail: list[Piece] = []
        pieces = self.pieces
        while piece := next((each for each in pieces if each.holds(line)), None):
            trail.append(piece)
            pieces = piece.children
        return tuple(trail)

    def tests(self) -> list[Trail]:
        return [trail for trail in self.trails() if trail[-1].kind == "test"]

    def test(self, case: Case) -> Trail | None:
        """The one that has the case's titles. Those that are spelled out fit best."""
        titles = (*case.groups, case.title)
        if case.spec.endswith(".py"):
            titles = (*case.groups, case.title.partition("[")[0])
        tests = self.tests()
        fitting = [trail for trail in tests if _fit(titles_of(trail), titles)]
        fitting = fitting or [trail for trail in tests if _fit((trail[-1].name,), titles[-1:])]
        spelled = [len("".join(titles_of(trail)).replace(HOLE, "")) for trail in fitting]
        best = [
            trail for trail, length in zip(fitting, spelled, strict=True) if length == max(spelled)
        ]
        return best[0] if len(best) == 1 else None

    def around(self, test: Trail) -> Iterator[Piece]:
        """The hooks, settings and other statements that run with a test."""
        for pieces in (self.pieces, *(piece.children for piece in test[:-1])):
            yield from (p for p in pieces if p.kind != "import" and not p.has_tests)


class Project(Value, frozen=True):
    name: str | None = None  # None: it is computed
    dependencies: tuple[str, ...] = ()
    storage_state: str = ""


class Config(Value, frozen=True):
    """As much of a Playwright config as can be read without running it."""

    path: str
    test_folder: str
    global_scripts: tuple[str, ...] = ()
    storage_state: str = ""
    projects: tuple[Project, ...] = ()

    def project(self, name: str) -> Project:
        named = (each for wanted in (name, None) for each in self.projects if each.name == wanted)
        return next(named, Project(name))

    def dependencies(self, name: str) -> list[str]:
        """The projects that run before one, nearest first."""
        found = [name]
        for each in found:
            found += [other for other in self.project(each).dependencies if other not in found]
        return found[1:]


def titles_of(test: Trail) -> tuple[str, ...]:
    return tuple(piece.name for piece in test if piece.kind in ("group", "test") and piece.name)


def is_test_file(path: str) -> bool:
    """By its name and its folders alone."""
    return _TEST_FILE.search(path) is not None


def _fit(written: tuple[str, ...], titles: tuple[str, ...]) -> bool:
    return len(written) == len(titles) and all(
        one == other
        or (HOLE in one and re.fullmatch(".*".join(map(re.escape, one.split(HOLE))), other, re.S))
        for one, other in zip(written, titles, strict=True)
    )
