"""Which definitions of a locator may be rewritten.

The same words can mean another element in another dialog, page, project or language. So a
definition is rewritten only if every step that comes from it has failed, or provably reaches the
element that failed, and one new locator will do for them all.
"""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.diagnosis.incidents import Incident, StepPair, with_element
from qamem.domain.diagnosis.rewriting import Definition, definitions_in, rewritten
from qamem.domain.diagnosis.suggestions import Option, objection_to
from qamem.domain.locators import Locator
from qamem.domain.pages.regions import REPEATED, role_of
from qamem.domain.pages.tree import TEST_IDS, Element
from qamem.domain.runs import Run, Step

_ACTED_ON = re.compile(r"\s*\.\s*\w+\(")
_CHECKED = re.compile(r"\bexpect(?:\.soft)?\(\s*[\w.]*\Z")
_NAMED = re.compile(
    r"(\w+)\s*(?::[^=\n]+=|=|:|\([^()]*\)[^{}()\n]*[{:]\s*return)\s*"
    r"(?:(?:\([^()]*\)|\w+)\s*=>|lambda[^:]*:)?\s*[\w.]*\Z"
)


class Scope(NamedTuple):
    """Steps with one locator and one scope reach the same element."""

    project: str
    viewport: str | None
    page: str | None
    element: tuple[object, ...] | None


@dataclass(frozen=True)
class Use:
    """A step that uses the locator, in its test's latest run or, if not reached, its last pass."""

    run: Run
    step: Step  # with the element that it found when it last held
    scope: Scope
    failed: bool = False


@dataclass(frozen=True)
class Fix:
    """What would mend the locator in one scope."""

    options: Sequence[Option]
    since: int  # a step that held after this time has seen the change, and still holds


class Edit(NamedTuple):
    path: str
    definition: Definition
    old: str
    new: str | None
    locator: Locator | None  # the one that `new` spells
    scopes: frozenset[Scope]  # of the steps that come from it
    obstacle: str = ""  # why it is left as it is, though the locator has a fix


def scope_of(run: Run, page: str | None, element: Element | None) -> Scope:
    if element is None:
        return Scope(run.case.project, run.viewport, page, None)
    handles = (element.attributes.get(key) for key in ("id", "name", *TEST_IDS))
    around = element.regions or element.ancestors
    is_shared = bool(around) and role_of(around[0]) in REPEATED
    described = (element.role, element.name, *handles, around)
    return Scope(run.case.project, run.viewport, None if is_shared else page, described)


def failing_use(incident: Incident, pair: StepPair) -> Use:
    step, run = pair.step, incident.run
    page = step.page if step.ok else incident.failure.page or step.page
    step = replace(step, element=pair.element)
    return Use(run, step, scope_of(run, page, pair.element), failed=True)


def changed_at(incident: Incident) -> int:
    """The app changed at some time between the last pass and the failure: take the middle."""
    run, last_pass = incident.run, incident.last_pass
    return (last_pass.at + run.at) // 2 + 1 if last_pass else run.at


def joined(fix: Fix | None, other: Fix) -> Fix:
    """Two failures in one scope. One may have no picture of its page, and so no options."""
    return Fix(fix.options or other.options, min(fix.since, other.since)) if fix else other


def uses_in(
    run: Run, last_pass: Run | None, code: str, at_fault: Sequence[tuple[Incident, StepPair]]
) -> Iterator[Use]:
    """`at_fault` are the run's failures that are this locator's own."""
    yield from (failing_use(*each) for each in at_fault)
    blamed = {pair.index for _, pair in at_fault}
    reached = set()
    for index, step in enumerate(run.steps):
        if step.locator != code:
            continue
        reached.add((step.file, step.line, step.page))
        if index not in blamed and step.ok:
            yield _use(run, step)
        elif index not in blamed:
            reached.discard((step.file, step.line, step.page))
    failed_steps = {pair.passed_index for _, pair in at_fault}
    for index, step in enumerate(last_pass.steps if last_pass and not run.passed else ()):
        is_unreached = (step.file, step.line, step.page) not in reached
        if last_pass and step.locator == code and is_unreached and index not in failed_steps:
            yield _use(last_pass, step)


def edits_for(
    old: Locator,
    texts: Mapping[str, str],
    hashes: Mapping[str, str | None],
    uses: Collection[Use],
    fixes: Mapping[Scope, Fix],
) -> list[Edit]:
    """One for each definition in `texts`. `hashes` are those files' present ones."""
    places = [
        _Place(path, text, d) for path, text in texts.items() for d in definitions_in(text, old)
    ]
    places = [place for place in places if place.definition.form != "tail"] or places
    feeds = [(use, _origins(use, places, hashes)) for use in uses]
    edits = []
    for place in places:
        own = [use for use, origins in feeds if place in origins]
        sure = [use for use, origins in feeds if origins == [place]]
        option, obstacle = _common_fix(own, fixes) if sure else (None, "no run is known to use it")
        text, definition = place.text, place.definition
        python = place.path.endswith(".py")
        new = rewritten(text, definition, old, option.locator, python=python) if option else None
        if option and new is None:
            obstacle = "the new locator cannot be written there"
        written = text[definition.start : definition.end]
        scopes = frozenset(use.scope for use in own)
        locator = option.locator if option and new else None
        obstacle = obstacle if any(fix.options for fix in fixes.values()) else ""
        edits.append(Edit(place.path, definition, written, new, locator, scopes, obstacle))
    return edits


def edits_within(edits: Sequence[Edit], scopes: Collection[Scope]) -> list[Edit]:
    """Those of one diagnosis, its own first. Another's definition is listed, and not rewritten."""
    own = [edit for edit in edits if not edit.scopes.isdisjoint(scopes)]
    others = [edit for edit in edits if edit not in own]
    theirs = "it is for another page or element"
    return [
        *sorted(own, key=lambda edit: edit.new is None),
        *(
            e._replace(new=None, locator=None, obstacle=(e.obstacle or theirs) if scopes else "")
            for e in others
        ),
    ]


def project_notes(uses: Collection[Use], failing: Collection[Scope], since: int) -> list[str]:
    """Which projects have held with a locator since it began to fail, on the same pages."""
    fails, pages = {scope.project for scope in failing}, {scope.page for scope in failing}
    held = (
        use for use in uses if use.run.passed and use.run.at >= since and use.scope.page in pages
    )
    holds = {use.scope.project for use in held} - fails - {""}
    if not holds or not any(fails):
        return []
    return [f"It fails in {', '.join(sorted(fails))}, and holds in {', '.join(sorted(holds))}."]


def _common_fix(uses: Sequence[Use], fixes: Mapping[Scope, Fix]) -> tuple[Option | None, str]:
    allowed: list[list[Option]] = []
    for use in uses:
        fix = fixes.get(use.scope)
        is_known = use.step.element or any(each.failed for each in uses)
        if fix is None or not (use.failed or (use.run.at < fix.since and is_known)):
            project = f" in {use.run.case.project}" if use.run.case.project else ""
            state = "failed for another reason" if use.failed else "held when it last ran"
            return None, f'"{use.run.case.title}"{project} uses it too, and {state}'
        step = use.step
        allowed.append([o for o in fix.options if objection_to(step, step.element, o) is None])
        if fix.options and not allowed[-1]:
            return None, "a check uses it, and would prove less"
    first, *others = allowed
    common = (o for o in first if all(o.locator in (x.locator for x in each) for each in others))
    option = next(common, None)
    return option, "" if option else "its tests need different locators"


def _use(run: Run, step: Step) -> Use:
    step = with_element(step, run)
    return Use(run, step, scope_of(run, step.page, step.element))


@dataclass(frozen=True)
class _Place:
    path: str
    text: str
    definition: Definition

    @property
    def lines(self) -> range:
        """The lines of its statement, where a chain or a call is written over several."""
        lines = self.text.split("\n")
        first = self.definition.line
        last = first + self.text.count("\n", self.definition.start, self.definition.end)
        while first > 1 and _continues(lines[first - 2], lines[first - 1]):
            first -= 1
        while last < len(lines) and _continues(lines[last - 1], lines[last]):
            last += 1
        return range(first, last + 1)

    @property
    def is_used_in_place(self) -> bool:
        if self.definition.form == "action" or _ACTED_ON.match(self.text, self.definition.end):
            return self.definition.form == "action" or self.name is None or "await" in self._lead
        return _CHECKED.search(self._lead) is not None

    @property
    def name(self) -> str | None:
        """The variable, field or function that it is the value of."""
        found = _NAMED.search(self._lead)
        return found[1] if found else None

    @property
    def _lead(self) -> str:
        start = self.definition.start
        return self.text[max(start - 160, 0) : start].rpartition(";")[2]


def _continues(line: str, following: str) -> bool:
    return line.rstrip().endswith("(") or following.lstrip().startswith((".", ")"))


def _origins(use: Use, places: list[_Place], hashes: Mapping[str, str | None]) -> list[_Place]:
    """The definitions from which a step may have come. More than one means that it is not known."""
    step, scripts = use.step, use.run.scripts
    frames = [(step.file, step.line), *((frame.file, frame.line) for frame in step.stack)]
    # A line number means nothing in a file that has been edited since.
    lines = [(f, n) for f, n in frames if f and n and scripts.get(f) in (None, hashes.get(f))]
    for file, line in lines:
        if here := [place for place in places if place.path == file and line in place.lines]:
            return here
    if lines and lines[0] == frames[0]:
        places = [place for place in places if not place.is_used_in_place]
    own = [p for p in places if p.path in (step.file, use.run.case.spec) or p.path in scripts]
    places = own or [place for place in places if not place.is_used_in_place]
    for file, line in lines:
        text = next((place.text for place in places if place.path == file), "")
        words = set(re.findall(r"\w+", "".join(text.split("\n")[line - 1 : line])))
        named = [p for p in places if p.path == file and p.name in words]
        if named:
            return [p for p in named if p.definition.line <= line][-1:] or named
    return [place for place in places if place.path == step.file] or places
