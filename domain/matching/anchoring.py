"""What two whole pages say about one pair of their elements.

Names that each page bears exactly once are paired first, as a patience diff pairs unique lines.
These anchors then place everything else. Namesakes are told apart by the anchors they share a box
with, and an element whose name is gone may be the newcomer that fills its place among them.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from qamem.domain.matching.element_similarity import Clue, contradict, family, meaning, tokens
from qamem.domain.pages.layout import Layout, Place

Name = tuple[str, tuple[str, ...]]  # a family of roles, and words


def _name(place: Place) -> Name:
    return family(place.node.role), tokens(place.words)


def _build(place: Place) -> tuple[str, ...]:
    return tuple(box.node.role or box.node.tag for box in place.ancestors())


def _by_name(layout: Layout) -> dict[Name, list[Place]]:
    named = defaultdict(list)
    for place in layout.places:
        if tokens(place.words):
            named[_name(place)].append(place)
    return dict(named)


class _Side:
    """One of the two pages, seen against the other."""

    def __init__(
        self, layout: Layout, named: dict[Name, list[Place]], other: dict[Name, list[Place]]
    ) -> None:
        self._layout, self._named, self._other = layout, named, other
        self._anchors = [place for place in layout.places if self.twin(place)]
        self._indexes = [place.index for place in self._anchors]
        self.home, self.anchors_in = cache(self._home), cache(self._anchors_in)
        self.strays_in, self._builds = cache(self._strays_in), cache(self._builds_of)
        # Per family of roles, how many different names use each word.
        self.uses = Counter((kind, word) for kind, words in named for word in set(meaning(words)))

    def bearers(self, place: Place) -> int:
        return len(self._named.get(_name(place), ()))

    def twin(self, place: Place) -> Place | None:
        """The same anchor on the other page, if this is one."""
        theirs = self._other.get(_name(place), ())
        return theirs[0] if len(theirs) == self.bearers(place) == 1 else None

    def is_stray(self, place: Place) -> bool:
        """Whether no name ties it to the other page."""
        return _name(place) not in self._other

    def is_repeated(self, place: Place) -> bool:
        """Whether a namesake is built into the page the same way, as in the rows of a list."""
        return self.bearers(place) > 1 and self._builds(_name(place))[_build(place)] > 1

    def lead(self, place: Place) -> Name | None:
        """The anchor that it stands under: the last before it in its box, or else the first."""
        box, own = self._span(self.home(place)), self._span(place)
        at = own.start - 1 if own.start > box.start else own.stop
        return _name(self._anchors[at]) if at in box else None

    def _builds_of(self, name: Name) -> Counter[tuple[str, ...]]:
        return Counter(map(_build, self._named[name]))

    def _span(self, place: Place) -> range:
        return range(bisect_left(self._indexes, place.index), bisect_left(self._indexes, place.end))

    def _home(self, place: Place) -> Place:
        """The smallest box that it shares with an anchor."""
        own = len(self._span(place))
        boxes = (box for box in place.ancestors() if len(self._span(box)) > own)
        return next(boxes, self._layout.root)

    def _anchors_in(self, box: Place) -> frozenset[Name]:
        return frozenset(_name(self._anchors[at]) for at in self._span(box))

    def _strays_in(self, box: Place, kind: str) -> list[Place]:
        inside = self._layout.inside(box)
        return [p for p in inside if family(p.node.role) == kind and self.is_stray(p)]


class Anchoring:
    def __init__(self, earlier: Layout, later: Layout) -> None:
        ours, theirs = _by_name(earlier), _by_name(later)
        self._old, self._new = _Side(earlier, ours, theirs), _Side(later, theirs, ours)
        self._overlap = cache(self._shared_anchors)

    def became(self, old: Place) -> Place | None:
        return self._old.twin(old)

    def is_repeated(self, old: Place) -> bool:
        return self._old.is_repeated(old)

    def clues(self, old: Place, new: Place) -> Iterator[Clue]:
        if _name(old) == _name(new) and self._old.bearers(old):
            yield from self._among_namesakes(old, new)
        elif not contradict(tokens(old.words), tokens(new.words)):
            yield from self._shared_words(old, new)
            if self._old.is_stray(old) and self._new.is_stray(new):
                yield from self._same_slot(old, new)

    def _company(self, old: Place, new: Place) -> float:
        return self._overlap(self._old.home(old), self._new.home(new))

    def _shared_anchors(self, old_box: Place, new_box: Place) -> float:
        """From 0 to 1."""
        ours, theirs = self._old.anchors_in(old_box), self._new.anchors_in(new_box)
        return len(ours & theirs) / (len(ours) * len(theirs)) ** 0.5 if ours and theirs else 0.0

    def _among_namesakes(self, old: Place, new: Place) -> Iterator[Clue]:
        if self._old.bearers(old) == self._new.bearers(new) == 1:
            return
        company, lead = self._company(old, new), self._old.lead(old)
        yield Clue(3.0 * company - 1.0, "in the same group" if company > 0.6 else "")
        if lead and lead == self._new.lead(new):
            yield Clue(1.5)
        elif lead and self._old.is_repeated(old):
            yield Clue(-3.5 * (1 - company))

    def _shared_words(self, old: Place, new: Place) -> Iterator[Clue]:
        """A word in common counts for as much as it singles the two out."""
        (kind, ours), (_, theirs) = _name(old), _name(new)
        was, now = set(meaning(ours)), set(meaning(theirs))
        shared = was & now
        alone = [w for w in shared if self._old.uses[kind, w] == self._new.uses[kind, w] == 1]
        singular = self._old.bearers(old) == self._new.bearers(new) == 1
        if was == now and was and singular and self._old.is_stray(old) and self._new.is_stray(new):
            yield Clue(2.5)  # Only a count, or a word of no meaning, has changed.
        elif alone and singular and old.node.role == new.node.role:
            yield Clue(2.0, f"no other says {min(alone)!r}")
        elif shared and was - now and all(self._old.uses[kind, word] > 1 for word in shared):
            yield Clue(-2.0)  # "Toggle status" is not "Toggle checks" on a page full of toggles.

    def _same_slot(self, old: Place, new: Place) -> Iterator[Clue]:
        kind, tags = family(old.node.role), {old.node.tag, new.node.tag} - {""}
        if not kind or old.node.role != new.node.role or len(tags) > 1:
            return
        if self._company(old, new) < 0.6:
            return
        gone = self._old.strays_in(self._old.home(old), kind)
        come = self._new.strays_in(self._new.home(new), kind)
        if len(gone) == len(come) and gone.index(old) == come.index(new):
            yield Clue(2.0 if len(gone) == 1 else 1.0, "in its place")
