"""One trace in, one observation out."""

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.runs import Observation
from qamem.domain.scripts.unreached import failed_step, unreached_after
from qamem.evidence.files import limits
from qamem.evidence.files.archive import Archive
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.trace.identity import attempt_in, case_of, span_of
from qamem.evidence.readers.trace.leaks import Leaks
from qamem.evidence.readers.trace.markup import MARKUP_BYTES
from qamem.evidence.readers.trace.moves import lacks_calls, moves_in
from qamem.evidence.readers.trace.outcome import annotations_of, outcome_of
from qamem.evidence.readers.trace.recording import Recording, record
from qamem.evidence.readers.trace.routes import transitions_in
from qamem.evidence.readers.trace.sources import Sources
from qamem.evidence.readers.trace.steps import steps_of, without_repeats
from qamem.evidence.readers.trace.views import Gallery, snapshots_of
from qamem.evidence.readers.trace.whereabouts import Whereabouts


def is_trace(archive: Archive) -> bool:
    return any(name.endswith(".trace") and "/" not in name for name in archive.names)


def read_trace(archive: Archive, folder: str = "") -> Draft:
    """`folder` is the name of the one that holds the trace, which tells a retry."""
    leaks = Leaks(archive)
    recording = record(archive, leaks)
    if not recording.contexts or not (recording.calls or recording.steps):
        raise InputError(
            "the trace holds no call that qamem can read. It is empty or damaged, or from a "
            "Playwright older than 1.40. Record it again."
        )
    if not (archive.is_whole or recording.steps or recording.stacks):
        raise InputError("the trace ends before it says which test it is of.")
    sources = Sources(archive, recording)
    named = case_of(recording, sources)
    if named is None:
        return Draft(notes=["the trace names no test, as when no browser is used. A report does."])
    case, alias = named
    at, duration_ms = span_of(recording)

    moves = moves_in(recording)
    where = Whereabouts(recording, moves)
    every_step = steps_of(moves, where, leaks)
    snapshots = snapshots_of(archive, recording)
    steps = without_repeats(every_step)
    status, failure, scene = outcome_of(recording, steps, where, sources)

    draft = Draft(secrets=leaks.secrets, notes=_oddities(recording))
    draft.step_starts = [move.start for move in steps]
    gallery = Gallery(snapshots, where, steps, draft)
    if failure and failure.page and scene:
        failure = replace(failure, view=gallery.at_failure(scene, failure.page))
    observation = Observation(
        source="trace",
        case=case,
        alias=alias,
        origin=where.origin,
        at=at,
        duration_ms=duration_ms,
        attempt=attempt_in(folder),
        status=status,
        expected_to_fail="fail" in (annotations_of(recording) or ()),
        failure=failure,
        steps=tuple(gallery.steps.values()),
        visits=gallery.visits,
        transitions=transitions_in(recording, every_step, where),
        scripts=sources.hashes(),
        partial=bool(recording.cut_files) or lacks_calls(recording, moves),
    )
    if observation.partial and not recording.cut_files:
        draft.notes.append("the browser's side of some calls is missing, so they were not learned.")
    if not archive.is_whole:
        observation = replace(observation, partial=True)
    if step := failed_step(observation):
        ahead = unreached_after(step, sources.text(step.file))
        observation = replace(observation, unreached=ahead)
    draft.observations.append(observation)
    for password in snapshots.passwords():
        draft.secrets.add(password)
    return draft


def _oddities(recording: Recording) -> list[str]:
    notes = [
        f"{name} is cut short or damaged. Only what comes before the break was learned."
        for name in recording.cut_files
    ]
    if not recording.markup.is_whole:
        notes.append(
            f"page structure was read from {limits.size_text(MARKUP_BYTES)} of its snapshots "
            "only. Steps, locators and navigation are complete."
        )
    return notes
