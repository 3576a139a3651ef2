"""A test plan, and how its cases stand to the evidence and to the tests that exist."""

from collections.abc import Container, Iterable
from typing import Literal

from qamem.domain.base import digest
from qamem.domain.records import PlanItem

Grounding = Literal["grounded", "evidence_gone", "ungrounded", "legacy_unverified"]


def title_key(title: str) -> str:
    """Equal for `Pays by card` and `test_pays_by_card[chromium]`."""
    plain = title.partition("[")[0] if title.startswith("test_") else title
    return " ".join(plain.removeprefix("test_").replace("_", " ").casefold().split())


def item_id(item: PlanItem) -> str:
    return f"{item.kind}_{digest(title_key(item.area or ''), title_key(item.title))}"


def area_id(title: str) -> str:
    return item_id(PlanItem(at=0, kind="area", title=title))


def latest(items: Iterable[PlanItem]) -> dict[str, PlanItem]:
    """The plan as it stands: saving a title again replaces what it cited."""
    return {item_id(item): item for item in sorted(items, key=lambda item: (item.at, item.key))}


def grounding(item: PlanItem, present: Container[str]) -> Grounding:
    return "grounded" if all(cited in present for cited in item.evidence) else "evidence_gone"
