"""What a run was given, in words: all that its steps alone would leave out."""

import re
from collections.abc import Iterable, Iterator, Sequence

from qamem.domain.runs import Run, Step
from qamem.domain.suite.helpers import Helper
from qamem.domain.suite.outline import Config
from qamem.domain.suite.sources import Place, Script

_GIVEN = {
    "cookies": "cookies: the test added its own",
    "init_script": "init script: the test ran one in each new page",
    "http_credentials": "HTTP credentials: the browser was given some",
}
_NARROWEST_DESKTOP = 1000
_REACHES_OUT = re.compile(
    rb"\bawait\b|\bexec\w*\(|\.(?:post|put|patch|delete|execute|create|run)\("
)


def session_of(run: Run, config: Config | None, set_up: Sequence[Run]) -> Iterator[str]:
    """`set_up` has the tests of the projects that its own depends on."""
    if "storage_state" in run.preconditions:
        file = config and (config.project(run.case.project).storage_state or config.storage_state)
        yield f"storage state: the browser starts signed in{f', from {file}' if file else ''}"
    for project in config.dependencies(run.case.project) if config else ():
        specs = sorted({each.case.spec for each in set_up if each.case.project == project})
        yield f"set-up project: {project} runs first{''.join(f', {spec}' for spec in specs)}"


def given_to(run: Run) -> Iterator[str]:
    yield from (_GIVEN[each] for each in run.preconditions if each in _GIVEN)
    yield from (f"mock: the test answered {pattern} itself" for pattern in run.mocks)
    width = (run.viewport or "").partition("x")[0]
    if width.isdecimal() and int(width) < _NARROWEST_DESKTOP:
        yield f"viewport: {run.viewport}"


def done_unseen(steps: Iterable[Step]) -> Iterator[str]:
    for step in steps:
        where = f" at {step.file}:{step.line}" if step.file and step.line else ""
        if step.action == "fetch":
            yield f"API call: the test sent {step.argument or 'a request'}{where}"
        else:
            yield f"script: the test ran its own in the page{where}"


def hooks_of(used: Sequence[Place], config: Config | None) -> Iterator[str]:
    """`used` is all that the test depends on, in any script."""
    defined = {each.piece.name for each in used if each.piece.kind in ("function", "method")}
    for place in sorted(used, key=lambda each: (each.file, each.piece.line)):
        piece, where = place.piece, f"{place.file}:{place.piece.line}"
        calls = ", ".join(sorted(piece.uses & defined - {piece.name}))
        if piece.kind in ("hook", "fixture"):
            yield f"{piece.kind}: {piece.name} at {where}" + (calls and f", which calls {calls}")
        elif piece.kind == "setting" and piece.name == "use":
            yield f"options: test.use at {where}"
    if any(each.piece.automatic for each in used if each.piece.kind in ("group", "setting")):
        yield "serial: it starts from what the tests before it left"
    yield from (f"global set-up: {path}" for path in (config.global_scripts if config else ()))


def reaches_out(helper: Helper, script: Script) -> bool:
    """Whether a helper that made no step may still have done something, as an API client does."""
    piece = script.outline.at(helper.line)[-1]
    source = script.text.encode()[piece.start : piece.end]
    return piece.kind != "fixture" and _REACHES_OUT.search(source) is not None
