"""An observation with its paths made relative to the workspace."""

from collections.abc import Collection
from typing import NamedTuple

from msgspec.structs import replace

from qamem.domain.errors import InputError
from qamem.domain.runs import Observation, Step
from qamem.domain.timeline.identity import slug
from qamem.evidence.files import limits
from qamem.evidence.files.paths import Placement, WorkspacePaths, normal
from qamem.evidence.readers.draft import Private


class Placed(NamedTuple):
    observation: Observation
    placement: Placement


def place(observation: Observation, checkout: WorkspacePaths, roots: Collection[str]) -> Placed:
    """`roots` are the folders in which the batch's reports say that suites ran."""
    case = observation.case
    if max(map(len, (case.spec, case.title, case.project, *case.groups))) > limits.NAME_CHARS:
        raise InputError(f"a test's name is past the limit of {limits.NAME_CHARS:,} characters.")
    spec, placement = _placement(observation, checkout, roots)
    # A spec outside the workspace can never be current, but its runs are still history.
    relative = placement.relative(spec) or spec.rpartition("/")[2].replace("\0", "")
    if not relative.strip("."):
        raise InputError("a test names no spec file. Is the file whole?")
    scripts: dict[str, str | None] = {relative: None}
    for path, content in observation.scripts.items():
        if script := placement.relative(path):
            scripts[script] = content or scripts.get(script)
    steps = tuple(_placed_step(step, placement) for step in observation.steps)
    # Artefacts differ on whether a group with no name is listed.
    case = replace(case, spec=relative, groups=tuple(filter(None, case.groups)))
    return Placed(replace(observation, case=case, steps=steps, scripts=scripts), placement)


def placed_details(private: Private, placement: Placement) -> Private:
    files = (detail.file and placement.relative(detail.file) for detail in private.details)
    details = (
        replace(detail, file=file, line=detail.line if file else None)
        for detail, file in zip(private.details, files, strict=True)
    )
    return private._replace(details=tuple(details))


def _placed_step(step: Step, placement: Placement) -> Step:
    file = placement.relative(step.file) if step.file else None
    frames = ((frame, placement.relative(frame.file)) for frame in step.stack)
    stack = tuple(replace(frame, file=path) for frame, path in frames if path)
    return replace(step, file=file, line=step.line if file else None, stack=stack)


def _placement(
    observation: Observation, checkout: WorkspacePaths, roots: Collection[str]
) -> tuple[str, Placement]:
    named = normal(observation.case.spec)
    if named.startswith("/"):
        if root := _pytest_root(named, observation.alias):
            roots = [root]
        return named, checkout.place(named, named.rpartition("/")[2], roots)
    files = [normal(path) for path in observation.scripts]
    absolute = [path for path in files if path.startswith("/")]
    # A project's tests may lie beside the folder that they are named from.
    end = named.rpartition("../")[2]
    if specs := [path for path in absolute if path.endswith("/" + end)]:
        spec = min(specs, key=len)
        if observation.source == "record":
            roots = [spec.removesuffix(end).rstrip("/") or "/"]
        return spec, checkout.place(spec, end, roots)
    if observation.source == "record":
        return named, Placement(normal(str(checkout.root)))
    return end, checkout.place_relative(end)


def _pytest_root(spec: str, alias: str | None) -> str | None:
    """The slug begins with the spec's path from pytest's root folder."""
    parts = spec.split("/")
    for start in range(1, len(parts)):
        if alias and alias.startswith(slug("/".join(parts[start:])) + "-"):
            return "/".join(parts[:start]) or "/"
    return None
