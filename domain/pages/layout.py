"""A tree laid out in document order, so that a node's surroundings can be asked for.

An element is described here both when it is remembered and when it is looked for again, so the
two descriptions compare like with like.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from qamem.domain.pages.regions import DIALOGS, LAYOUT, OPENED, REPEATED, region_name
from qamem.domain.pages.tree import ELISION, ICON, Element, Node

_NEIGHBOURS_A_SIDE = 3
_ANCESTORS = 5
_PHRASE = 40
_TEXT = 120
_MERE_CONTAINERS = frozenset({"", "cell", "gridcell", "paragraph", "rowgroup"})
_ROWS = frozenset({"listitem", "row"})
_REGIONS = OPENED | REPEATED


@dataclass(slots=True, eq=False)
class Position:
    """Where a node stands. Its descendants are the places after `index` and before `end`."""

    node: Node
    parent: "Position | None"
    frame: "Position | None"  # the nearest iframe around it
    index: int
    end: int = 0

    def ancestors(self) -> Iterator["Position"]:
        place = self.parent
        while place is not None:
            yield place
            place = place.parent

    def rows(self) -> Iterator["Position"]:
        """The table rows and list items around it, nearest first."""
        return (place for place in self.ancestors() if place.node.role in _ROWS)

    def holds(self, other: "Position") -> bool:
        return self.index <= other.index < self.end

    @property
    def words(self) -> str:
        """What a person would call it."""
        return self.node.name or self.node.text

    @property
    def icon(self) -> str:
        return self.node.attributes.get(ICON, "")


class Layout:
    def __init__(self, tree: Node) -> None:
        self.places: list[Position] = []
        self.root = self._place(tree, None, None)
        self._namesakes: dict[tuple[str, str], list[Position]] = defaultdict(list)
        self._lookalikes: dict[tuple[str, str], list[Position]] = defaultdict(list)
        for place in self.places:
            self._namesakes[place.node.role, place.words].append(place)
            if place.icon:
                self._lookalikes[place.node.role, place.icon].append(place)
        self._worded = [place.index for place in self.places if place.words]
        mains = (each for each in self.places if each.node.role == "main" and not each.frame)
        self._main = next(mains, None)

    def _place(self, node: Node, parent: Position | None, frame: Position | None) -> Position:
        place = Position(node, parent, frame, len(self.places))
        self.places.append(place)
        for child in node.children:
            self._place(child, place, place if node.role == "iframe" else frame)
        place.end = len(self.places)
        return place

    def inside(self, place: Position) -> list[Position]:
        return self.places[place.index + 1 : place.end]

    def namesakes(self, place: Position) -> list[Position]:
        """All places here with the role and words of this one, which may be of another page."""
        return self._namesakes.get((place.node.role, place.words), [])

    def shares_icon(self, place: Position) -> bool:
        return len(self._lookalikes.get((place.node.role, place.icon), ())) > 1

    def row_label(self, place: Position) -> str:
        """Whose action it is, for a button or a terse link that follows other words in a row."""
        role, row = place.node.role, next(place.rows(), None)
        if not row or not (role == "button" or (role == "link" and " " not in place.words)):
            return ""
        return self._first_unique(row.index, place.index)

    def element(self, place: Position) -> Element:
        node = place.node
        before, after = self._neighbours(place)
        namesakes = self.namesakes(place)
        text = node.text or ("" if node.name else node.content())
        return Element(
            role=node.role,
            name=node.name,
            tag=node.tag,
            text=shortened(text, _TEXT),
            attributes=node.attributes,
            ancestors=_ancestors(place),
            neighbours=(*before, *after),
            preceding=len(before),
            namesakes=len(namesakes) - 1,
            rank=_rank(place, namesakes),
            item=self._item(place),
            regions=self.regions(place),
        )

    def regions(self, place: Position) -> tuple[str, ...]:
        """The regions around it, outermost first."""
        around = list(place.ancestors())[::-1]
        found = [self._region(each) for each in around if each.node.role in _REGIONS]
        # An overlay with no role is put after the main landmark, and belongs to one page.
        if not found and self._main and place.end <= self._main.index:
            return (LAYOUT,)
        return tuple(found)

    def _region(self, place: Position) -> str:
        node = place.node
        name = node.name
        if not name and node.role == "iframe":
            name = node.attributes.get("name") or node.attributes.get("id", "")
        elif not name and node.role in OPENED:
            inside = self.places[place.index + 1 : min(place.end, place.index + 30)]
            name = next((each.words for each in inside if each.node.role == "heading"), "")
        return region_name(node.role, shortened(name, _PHRASE))

    def _neighbours(self, place: Position) -> tuple[list[str], list[str]]:
        """The page behind a dialog is no neighbour of what is in it."""
        dialog = next((each for each in place.ancestors() if each.node.role in DIALOGS), self.root)
        before: list[str] = []
        for at in range(bisect_left(self._worded, place.index) - 1, -1, -1):
            other = self.places[self._worded[at]]
            if other.index < dialog.index:
                break
            if not other.holds(place) and other.words != place.words:
                before.insert(0, shortened(other.words, _PHRASE))
            if len(before) == _NEIGHBOURS_A_SIDE or place.index - other.index > 100:
                break
        start = bisect_left(self._worded, place.end)
        near = self._worded[start : start + 12]
        following = (self.places[index].words for index in near if index < dialog.end)
        after = [shortened(words, _PHRASE) for words in following if words != place.words]
        return before, after[:_NEIGHBOURS_A_SIDE]

    def _item(self, place: Position) -> str:
        # A row's edit and delete icons are namesakes, but each is the only one of its kind there.
        by_icon = self.shares_icon(place)
        alike = self._lookalikes[place.node.role, place.icon] if by_icon else self.namesakes(place)
        rank = _rank(place, alike)
        nearest = [other for other in alike[max(rank - 1, 0) : rank + 2] if other is not place]
        if not nearest:
            return self.row_label(place)
        own = place
        for ancestor in place.ancestors():
            if any(ancestor.holds(other) for other in nearest):
                break
            own = ancestor
        return self._first_unique(own.index, own.end)

    def _first_unique(self, start: int, end: int) -> str:
        for other in self.places[start : min(end, start + 50)]:
            if other.words and len(self.namesakes(other)) == 1:
                return shortened(other.words, _PHRASE)
        return ""


def _rank(place: Position, among: list[Position]) -> int:
    return bisect_left(among, place.index, key=lambda other: other.index)


def _ancestors(place: Position) -> tuple[str, ...]:
    names = [name for ancestor in place.ancestors() if (name := _as_ancestor(ancestor.node))]
    return tuple(reversed(names[:_ANCESTORS]))


def _as_ancestor(node: Node) -> str:
    if node.role not in _MERE_CONTAINERS:
        return region_name(node.role, shortened(node.name, _PHRASE))
    if "id" in node.attributes:
        return "#" + node.attributes["id"]
    return "form" if node.tag == "form" else ""


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + ELISION
