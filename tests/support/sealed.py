"""Small sealed records for tests of the store."""

from qamem.domain.base import sealed
from qamem.domain.pages.tree import Element
from qamem.domain.records import Insight
from qamem.domain.runs import Case, Observation, Step, Transition, Visit
from qamem.domain.times import from_iso

START = from_iso("2026-05-15T14:00:00Z")


def minute(number):
    return START + number * 60_000


def note(number, content="The cart loads slowly"):
    return sealed(Insight(at=minute(number), category="timing", content=content))


def observation(number, steps=2):
    return sealed(
        Observation(
            at=minute(number),
            source="record",
            case=Case("tests/cart.spec.ts", "fills the cart"),
            status="passed",
            duration_ms=1200,
            steps=tuple(_click((number * 7 + place) % 300, place) for place in range(steps)),
            visits=(Visit("/cart"), Visit("/checkout")),
            transitions=(Transition("/cart", "/checkout", via="locator('#checkout')"),),
            scripts={"tests/cart.spec.ts": "c0ffee00" * 8},
        )
    )


def _click(item, line):
    return Step(
        action="click",
        ok=True,
        page="/cart",
        locator=f"getByRole('button', {{ name: 'Add item {item}' }})",
        selector=f'internal:role=button[name="Add item {item}"i]',
        verdict="held",
        file="tests/cart.spec.ts",
        line=line + 1,
        element=Element(role="button", name=f"Add item {item}", tag="button"),
    )
