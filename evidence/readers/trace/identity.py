"""Which test a trace is of, and when it ran."""

import re

from qamem.domain.runs import Case
from qamem.evidence.files import limits
from qamem.evidence.files.paths import is_library
from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.recording import Recording, Span
from qamem.evidence.readers.trace.sources import Sources

_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_RUNNER_TITLE = re.compile(rf"(.+?):\d+{_SEPARATOR}(.*)", re.DOTALL)
_PROJECT = "project#"


def case_of(recording: Recording, sources: Sources) -> tuple[Case, str | None] | None:
    """The test, and pytest's slug for it. None if the trace does not say."""
    title = next((context.title for context in recording.contexts if context.title), "")
    title = title[: limits.NAME_CHARS]
    if found := _RUNNER_TITLE.fullmatch(title):
        *groups, own = found[2].split(_SEPARATOR)
        return Case(found[1], own, tuple(groups), _project(recording)), None
    frames = [
        frame
        for stack in recording.stacks.values()
        for frame in reversed(stack)
        if not is_library(frame.file)
    ]
    if not frames or recording.steps:
        return None
    browser = next((c.browser_name for c in recording.contexts if c.browser_name), "")
    if not any(context.sdk_language == "python" for context in recording.contexts):
        return Case(frames[0].file, title or frames[0].function or "untitled", (), browser), None
    test = next((frame for frame in frames if _function(frame.function).startswith("test")), None)
    if test is None:
        return Case(frames[0].file, title or "untitled", (), browser), title or None
    name = _function(test.function)
    name += _parameters(title, name, browser)
    return Case(
        test.file, name, sources.classes_around(test.file, test.line), browser
    ), title or None


def span_of(recording: Recording) -> tuple[int, int]:
    """The start, and the duration up to the end of the test's own hooks."""
    calls = list((recording.steps or recording.calls).values())
    # The runner's clock was read at the very moment that its reports give as the start.
    began = [c.monotonic_time for c in recording.contexts if c.origin == "testRunner"]
    start = min([call.start for call in calls] + [time for time in began if time])
    hooks = after_hooks(recording)
    ends = (call.after.end_time if call.after else call.start for call in calls)
    end = hooks.end if hooks and hooks.after else max(ends, default=start)
    clocks = [(call.before.wall_time, call.start) for call in calls[:1] if call.before.wall_time]
    for context in sorted(recording.contexts, key=lambda context: context.origin != "testRunner"):
        clocks.append((context.wall_time, context.monotonic_time or start))
    wall, monotonic = clocks[0]
    return limits.checked_time(wall + (start - monotonic)), limits.checked_duration(end - start)


def after_hooks(recording: Recording) -> Span | None:
    steps = recording.steps.values()
    return next((step for step in steps if versions.name_of(step.before) == "After Hooks"), None)


def attempt_in(folder: str) -> int | None:
    found = re.search(r"-retry(\d{1,3})(?:-repeat\d+)?$", folder)
    return int(found[1]) if found else None


def _project(recording: Recording) -> str:
    """Newer runners give an option from the configuration its project as a place of origin."""
    files = (frame.file for step in recording.steps.values() for frame in step.before.stack)
    return next((file.removeprefix(_PROJECT) for file in files if file.startswith(_PROJECT)), "")


def _function(name: str | None) -> str:
    return (name or "").rpartition(".")[2]


def _parameters(slug: str, function: str, browser: str) -> str:
    """A test's parameters as far as its slug keeps them, so that its cases stay apart."""
    _, found, rest = slug.rpartition(
        "-" + re.sub(r"[\W_]+", "-", function.lower()).strip("-") + "-"
    )
    parameters = [word for word in rest.split("-") if word != browser]
    return f"[{'-'.join(parameters)}]" if found and parameters else ""
