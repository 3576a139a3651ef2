"""`save_test_plan`: a plan may cite only what the scanner finds in the repository."""

from collections.abc import Container
from typing import Annotated, Literal

from msgspec import Meta, structs

from qamem.daemon.calls import Call
from qamem.daemon.queries import repo_contents
from qamem.daemon.registry import Arguments, Result, described, tool
from qamem.domain.base import Record, sealed
from qamem.domain.learning import plans
from qamem.domain.privacy.secret_patterns import scrub_patterns
from qamem.domain.records import Discovery, PlanItem

_Text = Annotated[str, Meta(max_length=500)]


class PlannedArea(Arguments):
    title: _Text
    evidence: Annotated[
        tuple[_Text, ...], Meta(max_length=200), described("Ids from get_discovery_graph.")
    ] = ()


class PlannedCase(PlannedArea):
    area: Annotated[_Text | None, described("The title of its area.")] = None
    spec_path: Annotated[_Text | None, described("The script to be written for it.")] = None


class SavePlanArguments(Arguments):
    areas: Annotated[tuple[PlannedArea, ...], Meta(max_length=1000)] = ()
    cases: Annotated[tuple[PlannedCase, ...], Meta(max_length=1000)] = ()


class AcceptedItem(Result):
    id: str
    type: Literal["area", "case"]
    title: str


class RejectedItem(Result):
    type: Literal["area", "case"]
    title: str
    reason: str


class SavedPlan(Result):
    accepted: list[AcceptedItem]
    rejected: list[RejectedItem]
    commit: str | None


@tool(writes=True)
def save_test_plan(call: Call, arguments: SavePlanArguments) -> SavedPlan:
    """Keep the areas and cases of a test plan. Each must cite evidence from get_discovery_graph:
    one that cites nothing, or an id that the scanner did not produce, is rejected.
    """
    with call.memory.read(call.checkout) as reader:
        present = repo_contents.present(call, reader.view)
        once_found = {record.id for record in reader.view.records(Discovery)}
        saved = plans.latest(reader.view.records(PlanItem))
    result = SavedPlan([], [], None)
    changed: dict[str, PlanItem] = {}
    for given in (*arguments.areas, *arguments.cases):
        item = _item(call, given)
        name = plans.item_id(item)
        reason = _fault(item, present, once_found) if once_found else _NO_CATALOGUE
        if not reason and item.area and plans.area_id(item.area) not in saved.keys() | changed:
            reason = f"Its area, {item.area!r}, is not in the plan."
        if reason:
            result.rejected.append(RejectedItem(item.kind, item.title, reason))
            continue
        result.accepted.append(AcceptedItem(name, item.kind, item.title))
        if name not in saved or sealed(structs.replace(item, at=saved[name].at)) != saved[name]:
            changed[name] = sealed(item)
    if changed:
        # Evidence that has appeared since the last `discover` is stored with what cites it.
        cited = {each: present[each].record for item in changed.values() for each in item.evidence}
        records: list[Record] = [*changed.values(), *cited.values()]
        message = f"Plan: {', '.join(item.title for item in changed.values())}"[:100]
        result.commit = call.memory.commit(records, message, call.checkout).commit
    return result


_NO_CATALOGUE = "The scanner has produced no ids yet. Run `qamem discover` first."


def _item(call: Call, given: PlannedArea) -> PlanItem:
    area, spec = (given.area, given.spec_path) if isinstance(given, PlannedCase) else (None, None)
    path = (spec or "").replace("\\", "/").removeprefix(f"{call.checkout}/").removeprefix("./")
    return PlanItem(
        at=call.now,
        kind="case" if isinstance(given, PlannedCase) else "area",
        title=_plain(given.title),
        evidence=tuple(sorted(set(given.evidence))),
        area=_plain(area or "") or None,
        spec=_plain(path) or None,
    )


def _plain(text: str) -> str:
    return " ".join(scrub_patterns(text).split())


def _fault(item: PlanItem, present: Container[str], once_found: Container[str]) -> str | None:
    missing = [cited for cited in item.evidence if cited not in present]
    if not item.title:
        return "It has no title."
    if not item.evidence:
        return "It cites no evidence. Give at least one id from get_discovery_graph."
    if invented := [cited[:40] for cited in missing if cited not in once_found]:
        return f"The scanner never produced {', '.join(invented)}."
    return f"No longer in the repository: {', '.join(missing)}." if missing else None
