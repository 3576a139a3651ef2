"""Clues to a pair of elements that come from comparing their whole pages.

Names that occur exactly once on each page are paired first, as a patience diff pairs unique lines.
These markers then place everything else. Namesakes are told apart by the markers they share a box
with, and an element whose name is gone may be the new one that stands in its place.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from qamem.domain.matching.element_similarity import Clue, contradict, family, meaning, tokens
from qamem.domain.pages.layout import Layout, Position

Name = tuple[str, tuple[str, ...]]  # a family of roles, and words


def _name(place: Position) -> Name:
    return family(place.node.role), tokens(place.words)


def _nesting(place: Position) -> tuple[str, ...]:
    return tuple(box.node.role or box.node.tag for box in place.ancestors())


def _by_name(layout: Layout) -> dict[Name, list[Position]]:
    named = defaultdict(list)
    for place in layout.places:
        if tokens(place.words):
            named[_name(place)].append(place)
    return dict(named)


class _Side:
    """One of the two pages, seen against the other."""

    def __init__(
        self, layout: Layout, named: dict[Name, list[Position]], other: dict[Name, list[Position]]
    ) -> None:
        self._layout, self._named, self._other = layout, named, other
        self._markers = [place for place in layout.places if self.counterpart(place)]
        self._indexes = [place.index for place in self._markers]
        self.group, self.markers_in = cache(self._group), cache(self._markers_in)
        self.unmatched_in, self._nestings = cache(self._unmatched_in), cache(self._nestings_of)
        # Per family of roles, how many different names use each word.
        self.uses = Counter((kind, word) for kind, words in named for word in set(meaning(words)))

    def name_count(self, place: Position) -> int:
        return len(self._named.get(_name(place), ()))

    def counterpart(self, place: Position) -> Position | None:
        """The same marker on the other page, if this is one."""
        theirs = self._other.get(_name(place), ())
        return theirs[0] if len(theirs) == self.name_count(place) == 1 else None

    def is_unmatched(self, place: Position) -> bool:
        """Whether no name ties it to the other page."""
        return _name(place) not in self._other

    def is_repeated(self, place: Position) -> bool:
        """Whether a namesake is built into the page the same way, as in the rows of a list."""
        return self.name_count(place) > 1 and self._nestings(_name(place))[_nesting(place)] > 1

    def group_label(self, place: Position) -> Name | None:
        """The marker that it stands under: the last before it in its box, or else the first."""
        box, own = self._span(self.group(place)), self._span(place)
        at = own.start - 1 if own.start > box.start else own.stop
        return _name(self._markers[at]) if at in box else None

    def _nestings_of(self, name: Name) -> Counter[tuple[str, ...]]:
        return Counter(map(_nesting, self._named[name]))

    def _span(self, place: Position) -> range:
        return range(bisect_left(self._indexes, place.index), bisect_left(self._indexes, place.end))

    def _group(self, place: Position) -> Position:
        """The smallest box that it shares with a marker."""
        own = len(self._span(place))
        boxes = (box for box in place.ancestors() if len(self._span(box)) > own)
        return next(boxes, self._layout.root)

    def _markers_in(self, box: Position) -> frozenset[Name]:
        return frozenset(_name(self._markers[at]) for at in self._span(box))

    def _unmatched_in(self, box: Position, kind: str) -> list[Position]:
        inside = self._layout.inside(box)
        return [p for p in inside if family(p.node.role) == kind and self.is_unmatched(p)]


class PageContext:
    def __init__(self, earlier: Layout, later: Layout) -> None:
        ours, theirs = _by_name(earlier), _by_name(later)
        self._old, self._new = _Side(earlier, ours, theirs), _Side(later, theirs, ours)
        self._overlap = cache(self._shared_markers)

    def became(self, old: Position) -> Position | None:
        return self._old.counterpart(old)

    def is_repeated(self, old: Position) -> bool:
        return self._old.is_repeated(old)

    def clues(self, old: Position, new: Position) -> Iterator[Clue]:
        if _name(old) == _name(new) and self._old.name_count(old):
            yield from self._among_namesakes(old, new)
        elif not contradict(tokens(old.words), tokens(new.words)):
            yield from self._shared_words(old, new)
            if self._old.is_unmatched(old) and self._new.is_unmatched(new):
                yield from self._same_slot(old, new)

    def _group_overlap(self, old: Position, new: Position) -> float:
        return self._overlap(self._old.group(old), self._new.group(new))

    def _shared_markers(self, old_box: Position, new_box: Position) -> float:
        """From 0 to 1."""
        ours, theirs = self._old.markers_in(old_box), self._new.markers_in(new_box)
        return len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5 if ours and theirs else 0.0

    def _among_namesakes(self, old: Position, new: Position) -> Iterator[Clue]:
        if self._old.name_count(old) == self._new.name_count(new) == 1:
            return
        overlap, label = self._group_overlap(old, new), self._old.group_label(old)
        yield Clue(3.0 * overlap - 1.0, "in the same group" if overlap > 0.6 else "")
        if label and label == self._new.group_label(new):
            yield Clue(1.5)
        elif label and self._old.is_repeated(old):
            yield Clue(-3.5 * (1 - overlap))

    def _shared_words(self, old: Position, new: Position) -> Iterator[Clue]:
        """A word in common counts for as much as it singles the two out."""
        (kind, ours), (_, theirs) = _name(old), _name(new)
        was, now = set(meaning(ours)), set(meaning(theirs))
        shared = was & now
        alone = [w for w in shared if self._old.uses[kind, w] == self._new.uses[kind, w] == 1]
        singular = self._old.name_count(old) == self._new.name_count(new) == 1
        if (
            was == now
            and was
            and singular
            and self._old.is_unmatched(old)
            and self._new.is_unmatched(new)
        ):
            yield Clue(2.5)  # Only a count, or a word of no meaning, has changed.
        elif alone and singular and old.node.role == new.node.role:
            yield Clue(2.0, f"no other says {min(alone)!r}")
        elif shared and was - now and all(self._old.uses[kind, word] > 1 for word in shared):
            yield Clue(-2.0)  # "Toggle status" is not "Toggle checks" on a page full of toggles.

    def _same_slot(self, old: Position, new: Position) -> Iterator[Clue]:
        kind, tags = family(old.node.role), {old.node.tag, new.node.tag} - {""}
        if not kind or old.node.role != new.node.role or len(tags) > 1:
            return
        if self._group_overlap(old, new) < 0.6:
            return
        gone = self._old.unmatched_in(self._old.group(old), kind)
        added = self._new.unmatched_in(self._new.group(new), kind)
        if len(gone) == len(added) and gone.index(old) == added.index(new):
            yield Clue(2.0 if len(gone) == 1 else 1.0, "in its place")
