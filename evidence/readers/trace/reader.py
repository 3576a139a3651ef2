"""One trace in, one attempt's events out."""

from collections.abc import Hashable, Sequence
from typing import Any, cast

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.pages.tree import Element, PageView
from qamem.domain.privacy.written import words_of
from qamem.domain.runs import Observation
from qamem.domain.scripts.unreached import failed_step, unreached_after
from qamem.domain.timeline.events import BrowserCall, Loaded, Timeline
from qamem.evidence.files import limits
from qamem.evidence.files.archive import Archive
from qamem.evidence.page_tree import Snapshots
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.trace.calls import as_events, lacks_calls, traced_calls, typed_values
from qamem.evidence.readers.trace.events import loose
from qamem.evidence.readers.trace.identity import attempt_in, case_of, span_of
from qamem.evidence.readers.trace.leaks import Leaks
from qamem.evidence.readers.trace.markup import MARKUP_BYTES
from qamem.evidence.readers.trace.recording import Recording, record
from qamem.evidence.readers.trace.sources import Sources
from qamem.evidence.readers.trace.status import annotations_of, ending_of

_LARGEST_ENTRY = 8 * limits.MIB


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
    traced = traced_calls(recording)
    lacks_some = lacks_calls(recording, traced)
    screens = _Screens(archive, recording)
    at, duration_ms = span_of(recording)
    attempt = Observation(
        source="trace",
        case=named[0],
        alias=named[1],
        at=at,
        duration_ms=duration_ms,
        attempt=attempt_in(folder),
        expected_to_fail="fail" in (annotations_of(recording) or ()),
        scripts=sources.hashes(),
        viewport=_viewport(recording),
        mocks=tuple(dict.fromkeys(recording.mocks)),
        preconditions=tuple(sorted(set(recording.preconditions))),
        partial=bool(recording.cut_files) or lacks_some or not archive.is_whole,
    )
    draft = Draft(
        secrets=leaks.secrets, notes=_oddities(recording, lacks_some), sources=sources.texts()
    )
    timeline = _timeline(recording, as_events(recording, traced), sources, screens)
    values = recording.sent | dict(typed_values(traced))
    draft.add(attempt, timeline, values, map(words_of, recording.given.values()))
    if step := failed_step(draft.observations[0]):
        ahead = unreached_after(step, sources.text(step.file))
        draft.observations[0] = replace(draft.observations[0], unreached=ahead)
    for password in screens.snapshots.passwords():
        draft.secrets.add(password)
    return draft


def _timeline(
    recording: Recording, calls: list[BrowserCall], sources: Sources, screens: "_Screens"
) -> Timeline:
    status, errors = ending_of(recording, calls, sources)
    bases = (context.options.get("baseURL") for context in recording.contexts)
    base_url = next((base for base in bases if isinstance(base, str)), None)
    return Timeline(
        calls,
        "watched" if recording.main_frames else "logged",
        status,
        errors,
        base_url,
        loads=_loads(recording, calls),
        popups=[popup for popup in recording.tabs.values() if popup.opener],
        page_errors=recording.page_errors,
        requests=recording.failed_requests,
        screens=screens,
    )


def _viewport(recording: Recording) -> str | None:
    for context in recording.contexts:
        match context.options.get("viewport"):
            case {"width": int(width), "height": int(height)}:
                return f"{width}x{height}"
    return None


def _loads(recording: Recording, calls: Sequence[BrowserCall]) -> list[Loaded]:
    documents = recording.documents
    if tabs := {frame: tab for tab, frame in recording.main_frames.items()}:
        return [Loaded(d.time, tabs[d.frame], d.status) for d in documents if d.frame in tabs]
    # With no network log, only the console tells of an error page, and names it by its address.
    statuses = {document.url: document.status for document in documents}
    return [
        Loaded(call.before.at, call.tab, statuses.get(call.after.url or call.target or ""))
        for call in calls
        if call.tab and (call.after.url or call.action == "goto")
    ]


class _Screens:
    """A snapshot is named by its call's id and its phase, and an element by its call's id."""

    def __init__(self, archive: Archive, recording: Recording) -> None:
        def read(name: str) -> bytes | None:
            fits = name in archive and archive.size(name) <= _LARGEST_ENTRY
            return archive.read(name) if fits else None

        self.snapshots = Snapshots(read)
        for line in (*recording.stylesheets, *recording.markup):
            if event := loose(line):
                self.snapshots.add(event)

    def view(self, snapshot: Hashable, whole: bool) -> PageView | None:
        seen = self.snapshots.view(*cast("tuple[str, Any]", snapshot), whole=whole)
        if seen is None:
            return None
        return PageView(page="", source=seen.source, tree=seen.tree, title=seen.title)

    def element(self, element: Hashable) -> Element | None:
        target = self.snapshots.target(str(element))
        return target.element if target else None


def _oddities(recording: Recording, lacks_calls: bool) -> list[str]:
    notes = [
        f"{name} is cut short or damaged. Only what comes before the break was learned."
        for name in recording.cut_files
    ]
    if not recording.markup.is_whole:
        notes.append(
            f"page structure was read from {limits.size_text(MARKUP_BYTES)} of its snapshots "
            "only. Steps, locators and navigation are complete."
        )
    if lacks_calls and not recording.cut_files:
        notes.append("the browser's side of some calls is missing, so they were not learned.")
    return notes
