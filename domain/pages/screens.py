"""What a page looks like, reduced to what tells it from other pages."""

from collections import Counter
from collections.abc import Iterable

from qamem.domain.base import Value
from qamem.domain.pages.regions import DIALOGS, REPEATED, region_name
from qamem.domain.pages.tree import CONTROLS, Node

_MOST = 60
# These come and go, are the same everywhere, or hold records. None says which screen this is.
_PASSED_OVER = DIALOGS | REPEATED | {"alert", "iframe", "listbox", "menu", "status"}
_RECORDS = frozenset({"article", "cell", "gridcell", "listitem"})


class Screen(Value, frozen=True):
    headings: tuple[str, ...] = ()
    controls: tuple[str, ...] = ()

    @property
    def size(self) -> int:
        return len(self.headings) + len(self.controls)


def screen_of(tree: Node) -> Screen:
    headings, controls = set(), set()
    pending = [node for node in tree.walk() if node.role == "main"] or [tree]
    while pending:
        node = pending.pop()
        if node.role == "heading":
            headings.add(node.name)
        elif node.role in CONTROLS - _PASSED_OVER or node.role == "columnheader":
            controls.add(region_name(node.role, node.name))
        elif node.role not in _PASSED_OVER:
            repeats = Counter(child.role for child in node.children if child.role in _RECORDS)
            pending += (child for child in node.children if repeats[child.role] < 2)
    return Screen(tuple(sorted(headings)[:_MOST]), tuple(sorted(controls)[:_MOST]))


def fullest(screens: Iterable[Screen]) -> Screen:
    """The one to judge a page by. The others may have been taken while it was loading."""
    return max(
        screens, key=lambda each: (each.size, each.headings, each.controls), default=Screen()
    )


def same_screen(one: Screen, other: Screen) -> bool:
    """Whether one shows what the other does, and at most a little more."""
    fewer, more = sorted(({*each.headings, *each.controls} for each in (one, other)), key=len)
    return bool(fewer) and fewer <= more and len(fewer) >= 0.6 * len(more)


def differ_in_kind(one: Screen, other: Screen) -> bool:
    """Whether they have under half their controls in common. Headings often hold data."""
    both, either = {*one.controls} & {*other.controls}, {*one.controls, *other.controls}
    return bool(one.size and other.size) and len(both) < 0.5 * len(either)


def could_be_translations(one: Screen, other: Screen) -> bool:
    """Whether they have about the same controls, whatever those are called."""
    ours, theirs = (Counter(name.partition(" ")[0] for name in s.controls) for s in (one, other))
    return not (one.size and other.size) or (ours & theirs).total() >= 0.7 * (ours | theirs).total()
