"""Helpers: the functions, page-object methods and fixtures that passing tests have used.

A step's stack says what a helper does. One that makes no call to the browser, such as a maker of
test data, is known from the scripts alone.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.base import Value, digest
from qamem.domain.runs import Run, StackFrame, Step
from qamem.domain.search.goals import Wish, words_of
from qamem.domain.suite.outline import Trail
from qamem.domain.suite.sources import Place, Sources

_KINDS = ("function", "method", "fixture")
_CITED = 3
_ASKS = re.compile(
    r"\b(?:helpers?|fixtures?|page[ -]?objects?|util(?:it(?:y|ies))?s?|functions?|methods?)\b", re.I
)
_CALLED = re.compile(r"(?<![\w#/.-])(?:[\w$]+\.)*([A-Za-z_$][\w$]*)(?=\(|`)|\b([a-z]+[A-Z_]\w+)\b")
_PLAYWRIGHTS = re.compile(
    r"(?:get_?by|to_?(?:be|have|contain))\w*|(?:frame_?)?locator|expect|goto|click|fill|has_?text",
    re.I,
)


class Helper(Value, frozen=True):
    name: str  # `logIn`, or `CartPage.pay`
    kind: str
    file: str
    line: int
    parameters: tuple[str, ...] = ()
    imported_as: str = ""  # the name that another script imports; empty if none can
    # From one test that used it:
    spec: str = ""
    steps: tuple[Step, ...] = ()
    evidence: tuple[str, ...] = ()
    tests: int = 0

    @property
    def id(self) -> str:
        return "helper_" + digest(self.file, self.name)

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def signature(self) -> str:
        return self.name if self.kind == "fixture" else f"{self.name}({', '.join(self.parameters)})"

    @property
    def call(self) -> str:
        """As a test would write it, with an instance named for its class."""
        owner, dot, _ = self.name.rpartition(".")
        if self.file.endswith(".py"):
            owner = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", owner).lower()
        called = f"{owner[:1].lower()}{owner[1:]}{dot}{self.short_name}"
        if self.kind == "fixture":
            return f"{'#' if self.file.endswith('.py') else '//'} ask for the fixture {self.name}"
        code = f"{called}({', '.join(self.parameters)})"
        return code if self.file.endswith(".py") else f"await {code};"


class HelperCall(NamedTuple):
    helper: Helper
    steps: range


def calls_in(run: Run, sources: Sources) -> list[HelperCall]:
    """Each call of a helper that made steps, the outer ones first. The scripts must be current."""
    chains = [list(_chain(step, sources)) for step in run.steps]
    found = []
    for depth in range(max(map(len, chains), default=0)):
        callers = [tuple(chain[: depth + 1]) if depth < len(chain) else () for chain in chains]
        for chain, group in groupby(range(len(chains)), key=callers.__getitem__):
            places = list(group)
            if chain:
                found.append(HelperCall(chain[-1][0], range(places[0], places[-1] + 1)))
    return found


def helpers_of(run: Run, sources: Sources) -> list[Helper]:
    """Those that one test calls, each with the steps of its first call."""
    found: dict[str, Helper] = {}
    for helper, places in calls_in(run, sources):
        steps = run.steps[places.start : places.stop]
        found.setdefault(helper.id, _used(helper, run, steps))
    spec = run.case.spec
    test = sources.outline(spec).test(run.case)
    used = sources.used_by(spec, test) if test else []
    called = {name for place in used if place.file == spec for name in place.piece.uses}
    functions = {place.piece.name for place in used if place.piece.kind == "function"}
    for place in used:
        if place.piece.kind == "method" and place.piece.name in functions:
            continue  # it is the function of that name that the spec calls
        if (other := _helper(place)) and (other.short_name in called or place.piece.automatic):
            found.setdefault(other.id, _used(other, run, ()))
    return list(found.values())


def functions_in(run: Run) -> dict[tuple[str, str], list[int]]:
    """The places of the steps in each function, by its name and file as a stack gave them."""
    found: dict[tuple[str, str], list[int]] = {}
    for place, step in enumerate(run.steps):
        for frame in step.stack[:-1]:
            found.setdefault((frame.function.rpartition(".")[2], frame.file), []).append(place)
    return found


def catalogue(uses: Iterable[Helper]) -> list[Helper]:
    """One entry for each helper, the most used first."""
    by_id: dict[str, list[Helper]] = {}
    for helper in uses:
        by_id.setdefault(helper.id, []).append(helper)
    entries = []
    for same in by_id.values():
        best = max(same, key=lambda each: bool(each.steps))
        evidence = tuple(dict.fromkeys(run for each in (best, *same) for run in each.evidence))
        entries.append(replace(best, evidence=evidence[:_CITED], tests=len(same)))
    return sorted(entries, key=lambda each: (-each.tests, each.file, each.line))


def import_of(helper: Helper, sources: Sources) -> str | None:
    """The statement that gets it, for a script in the folder of `helper.spec`."""
    name, spec = helper.imported_as, helper.spec
    if not name or helper.file == spec:
        return None
    statements = sources.outline(spec).imports
    local = helper.name.partition(".")[0] if helper.kind != "fixture" else "test"
    giving = (
        each
        for each in statements
        for file in sources.files_of(spec, each)
        if (file == helper.file and "conftest" not in file)
        or (name in each.names.values() and helper.file in sources.loaded_with(file))
    )
    source = next((each.source for each in giving), None)
    if helper.file.endswith(".py"):
        module = helper.file.removeprefix(posixpath.dirname(spec) + "/").removesuffix(".py")
        return f"from {source or module.replace('/', '.')} import {name}"
    if source is None:
        path = posixpath.relpath(f"/{helper.file}", f"/{posixpath.dirname(spec)}")
        source = re.sub(r"^(?!\.\./)", "./", path.removesuffix(".ts"))
    names, quoted = local if name == "default" else f"{{ {name} }}", repr(source)
    if any("require(" in each.code for each in statements):
        return f"const {names} = require({quoted});"
    return f"import {names} from {quoted};"


def names_called(text: str) -> list[str]:
    """What some prose may mean as a helper's name: `logIn()`, `log_in` or a word in backticks."""
    names = dict.fromkeys(one or other for one, other in _CALLED.findall(text))
    return [name for name in names if not _PLAYWRIGHTS.fullmatch(name)]


def asks_for_helpers(question: str) -> bool:
    return _ASKS.search(question) is not None


def matching(question: str, helpers: Sequence[Helper]) -> list[Helper]:
    """Those that a question names or describes, best first. A bare "helpers" is for them all."""
    named = [each for each in helpers if each.short_name in names_called(question)]
    if named or not asks_for_helpers(question):
        return named
    if re.search("fixture", question, re.I):
        helpers = [each for each in helpers if each.kind == "fixture"] or helpers
    wish = Wish.of(_ASKS.sub(" ", question), also_ignoring="there use exist list all available")
    for fits in (_name_words, _all_words):
        if found := [each for each in helpers if wish.words <= fits(each)]:
            return sorted(found, key=lambda each: len(_name_words(each)) if wish.words else 0)
    return []


def _name_words(helper: Helper) -> frozenset[str]:
    return words_of(helper.name)


def _all_words(helper: Helper) -> frozenset[str]:
    seen = (
        text
        for step in helper.steps
        for text in (
            step.page,
            step.target,
            step.locator,
            step.element.name if step.element else "",
        )
    )
    stem = posixpath.basename(helper.file).partition(".")[0]
    return words_of(" , ".join(filter(None, (helper.name, stem, *helper.parameters, *seen))))


def _chain(step: Step, sources: Sources) -> Iterator[tuple[Helper, StackFrame | None]]:
    """The helpers that a step is in, outermost first, each with the place that called it."""
    frames = step.stack or ([StackFrame(step.file, step.line)] if step.file and step.line else [])
    caller, last = None, None
    for frame in reversed(frames):
        helper = _helper(Place(frame.file, _defining(sources.outline(frame.file).at(frame.line))))
        if helper and helper != last:
            yield helper, caller
        caller, last = frame, helper


def _defining(trail: Trail) -> Trail:
    """A function that declares tests is no helper of theirs."""
    return () if trail and (trail[-1].has_tests or trail[-1].kind == "hook") else trail


def _helper(place: Place) -> Helper | None:
    if not place.trail or (piece := place.piece).kind not in _KINDS or piece.has_tests:
        return None
    owner = place.trail[-2] if len(place.trail) > 1 else None
    is_a_method = piece.kind == "method" and owner is not None and owner.name != "default"
    name = f"{owner.name}.{piece.name}" if owner and is_a_method else piece.name
    if name == "default":
        name = re.sub(r"\W", "_", posixpath.basename(place.file).partition(".")[0])
    export = (owner or piece).exported_as
    if owner and owner.name == "default" and piece.kind == "method":
        export = piece.name
    return Helper(name, piece.kind, place.file, piece.line, piece.parameters, export)


def _used(helper: Helper, run: Run, steps: tuple[Step, ...]) -> Helper:
    return replace(helper, spec=run.case.spec, steps=steps, evidence=(run.id,), tests=1)
