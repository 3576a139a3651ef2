"""From paths to records that are fit to store.

Every artefact is read first, because a batch is finished as a whole: a report tells a trace where
the suite ran and an error context when.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path, PurePosixPath

from msgspec import ValidationError

from qamem.domain.base import sealed
from qamem.domain.errors import InputError
from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.details import FailureDetail
from qamem.domain.runs import Observation, Run
from qamem.domain.timeline.identity import join_key
from qamem.domain.timeline.joining import is_late, is_undated, join, span
from qamem.evidence.files.paths import WorkspacePaths, normal
from qamem.evidence.pipeline.dating import reset
from qamem.evidence.pipeline.finding import Found, Rejection, find_artefacts, refusal
from qamem.evidence.pipeline.gaps import gaps
from qamem.evidence.pipeline.placing import Placed, place, placed_details
from qamem.evidence.pipeline.provenance import WorkingCopy
from qamem.evidence.pipeline.repository import Repository, secrets_around
from qamem.evidence.pipeline.sealing import Sealed, Sealer
from qamem.evidence.readers.capture.reader import NO_CALLS
from qamem.evidence.readers.error_context import dated, is_unnamed, name_context
from qamem.evidence.readers.trace import merged

_ODDITIES_SHOWN = 5


@dataclass
class Harvest:
    observations: list[Observation] = field(default_factory=list)
    views: list[PageView] = field(default_factory=list)
    provenance: list[Observation] = field(default_factory=list)  # what the checkout adds to them
    runs: list[Run] = field(default_factory=list)  # what both add up to
    rejected: list[Rejection] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # Not for the store: the whole of each failure.
    details: list[tuple[Observation, tuple[FailureDetail, ...]]] = field(default_factory=list)


@dataclass
class _Artefact:
    found: Found
    placed: list[Placed]


def read_artefacts(
    paths: Sequence[Path], checkout: Path, variables: Mapping[str, str] | None = None
) -> Harvest:
    """`variables` are the environment that the tests may have had."""
    results = {(type(each), str(each.path)): each for each in find_artefacts(paths)}.values()
    found = [each for each in results if isinstance(each, Found)]
    rejected = [each for each in results if isinstance(each, Rejection)]
    _name_error_contexts(found)
    artefacts = _place(_with_siblings_merged(found), WorkspacePaths(checkout), rejected)
    _reset_clocks(artefacts)
    _date_error_contexts(artefacts)
    specs = {each.observation.case.spec for one in artefacts for each in one.placed}
    secrets = secrets_around(checkout, specs, variables or {})
    for each in found:
        secrets.update(each.draft.secrets)
    copy = WorkingCopy(checkout)
    done = _seal(artefacts, Sealer(secrets), Repository(copy), rejected)
    views = {view.key: view for each in done for view in each.views}

    observations = {
        placed.observation.key: placed.observation for each in artefacts for placed in each.placed
    }
    provenance = _provenance(artefacts, observations, copy)
    runs = join([*observations.values(), *provenance])
    notes = _oddities(artefacts) + gaps(runs)
    if not results:
        notes.append("No traces, reports or run records were found. Is this a results folder?")
    return Harvest(
        observations=[observations[key] for key in sorted(observations)],
        views=[views[key] for key in sorted(views)],
        provenance=provenance,
        runs=runs,
        rejected=[Rejection(path, secrets.scrub_text(reason)) for path, reason in rejected],
        notes=[secrets.scrub_text(note) for note in notes],
        details=[
            (each.observation, each.details)
            for each in sorted(done, key=lambda one: one.observation.key)
            if each.details
        ],
    )


def _with_siblings_merged(found: list[Found]) -> list[Found]:
    """pytest writes a numbered trace for each browser context of a test."""
    siblings: defaultdict[tuple[PurePosixPath, str | None], list[Found]] = defaultdict(list)
    for each in found:
        alias = each.draft.observations[0].alias if each.draft.observations else None
        numbered = alias and re.fullmatch(r"trace-\d+\.zip", each.path.name)
        siblings[(each.path.parent, alias) if numbered else (each.path, None)].append(each)
    return [
        Found(first.path, merged([each.draft for each in (first, *others)])) if others else first
        for first, *others in siblings.values()
    ]


def _place(
    found: list[Found], checkout: WorkspacePaths, rejected: list[Rejection]
) -> list[_Artefact]:
    known = {normal(each.draft.root) for each in found if each.draft.root}
    artefacts = []
    for each in found:
        roots = [normal(each.draft.root)] if each.draft.root else known
        try:
            placed = [place(one, checkout, roots) for one in each.draft.observations]
        except InputError as error:
            rejected.append(refusal(str(each.path), str(error)))
        else:
            artefacts.append(_Artefact(each, placed))
    return artefacts


def _reset_clocks(artefacts: list[_Artefact]) -> None:
    exact = (each for one in artefacts if one.found.draft.clock == "exact" for each in one.placed)
    in_exact_junit = {join_key(each) for each, _ in exact if each.source == "junit"}
    for artefact in (each for each in artefacts if each.found.draft.clock != "exact"):
        report = [placed.observation for placed in artefact.placed]
        tests = set(map(join_key, report))
        timed = [
            (_nearness(artefact.found.path, other.found.path), observation)
            for other in artefacts
            for observation, _ in other.placed
            if observation.window is None and join_key(observation) in tests
        ]
        nearest = max((nearness for nearness, _ in timed), default=0)
        beside = [observation for nearness, observation in timed if nearness == nearest]
        if artefact.found.draft.clock == "merged" and not tests.isdisjoint(in_exact_junit):
            beside = []  # with its clock set, it would pass for a repeat of that report's tests
        report_now = reset(report, artefact.found.draft.clock, beside)
        artefact.placed = list(
            map(Placed, report_now, (each.placement for each in artefact.placed))
        )


def _name_error_contexts(found: list[Found]) -> None:
    """Results folders are named alike from run to run, so the nearest report is the one."""
    reports: defaultdict[str, list[Found]] = defaultdict(list)
    for report in found:
        for name in dict(report.draft.attached):
            reports[name].append(report)
    for path, context in (each for each in found if is_unnamed(each.draft)):
        name = "/".join(path.parts[-2:])
        if nearest := max(reports[name], key=lambda r: _nearness(path, r.path), default=None):
            attempts = (attempt for each, attempt in nearest.draft.attached if each == name)
            name_context(context, nearest.draft, attempts)
        else:
            context.notes.append("it names no test. Ingest it with the report that attaches it.")


def _date_error_contexts(artefacts: list[_Artefact]) -> None:
    timed: defaultdict[str, list[tuple[PurePosixPath, Observation]]] = defaultdict(list)
    for artefact in artefacts:
        for observation, _ in artefact.placed:
            if not is_undated(observation):
                timed[observation.case.title].append((artefact.found.path, observation))
    for artefact in artefacts:
        path = artefact.found.path
        for index, (context, placement) in enumerate(artefact.placed):
            if is_undated(context):
                near = [(_nearness(path, where), each) for where, each in timed[context.case.title]]
                artefact.placed[index] = Placed(dated(context, path.parent.name, near), placement)


def _nearness(a: PurePosixPath, b: PurePosixPath) -> int:
    pairs = zip(a.parts, b.parts, strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def _seal(
    artefacts: list[_Artefact], sealer: Sealer, repository: Repository, rejected: list[Rejection]
) -> list[Sealed]:
    """Seal each artefact in place. One that used text of the repository's is sealed again."""
    done: list[list[Sealed]] = []
    asked: list[set[str]] = []
    for artefact in artefacts:
        done.append(_sealed(artefact, sealer, repository, rejected))
        asked.append(repository.take_questions())
    spelled = repository.answer(set().union(*asked))
    for index, artefact in enumerate(artefacts):
        if done[index] and asked[index] & spelled:
            done[index] = _sealed(artefact, sealer, repository, rejected)
        pairs = zip(done[index], artefact.placed, strict=False)
        artefact.placed = [Placed(each.observation, draft.placement) for each, draft in pairs]
    return [each for one in done for each in one]


def _sealed(
    artefact: _Artefact, sealer: Sealer, repository: Repository, rejected: list[Rejection]
) -> list[Sealed]:
    draft, done = artefact.found.draft, []
    try:
        for read, (observation, placement) in zip(draft.observations, artefact.placed, strict=True):
            private = placed_details(draft.private_of(read), placement)
            written = repository.written_for(observation, draft.sources, placement.here)
            done.append(sealer.seal(observation, private, draft.views, written))
    except (ValidationError, ValueError, OverflowError, RecursionError):
        cause = "it holds a value that cannot be stored. Is the file whole?"
        rejected.append(refusal(str(artefact.found.path), cause))
        return []
    return done


def _provenance(
    artefacts: list[_Artefact], observations: dict[str, Observation], copy: WorkingCopy
) -> list[Observation]:
    here = {each.observation.key for one in artefacts for each in one.placed if each.placement.here}
    began: dict[str, int] = {}
    for artefact in artefacts:
        # A runner may load a script as the suite starts, long before the test that uses it.
        first = min((span(each.observation)[0] for each in artefact.placed), default=0)
        for observation, _ in artefact.placed:
            own = observation.source == "record" or is_undated(observation)
            began[observation.key] = observation.at if own else first

    def loaded(run: Run) -> int:
        timed = [key for key in run.observations if not is_late(observations[key])]
        return min(began[key] for key in timed or run.observations)

    vouched = (
        copy.provenance(
            run,
            anchor=observations[run.observations[0]],
            here=not here.isdisjoint(run.observations),
            began=loaded(run),
        )
        for run in join(observations.values())
    )
    return [sealed(each) for each in vouched if each]


def _oddities(artefacts: list[_Artefact]) -> list[str]:
    notes = dict.fromkeys(
        (note if note == NO_CALLS else f"{each.found.path}: {note}")
        .encode(errors="replace")
        .decode()
        for each in artefacts
        for note in each.found.draft.notes
    )
    more = len(notes) - _ODDITIES_SHOWN
    return [*list(notes)[:_ODDITIES_SHOWN], *([f"And {more} more such notes."] if more > 0 else [])]
