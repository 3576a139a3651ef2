"""How a page changed, in the roles and names that a page model lists."""

from qamem.domain.base import Value
from qamem.domain.matching.element_similarity import compare, tokens
from qamem.domain.matching.pairing import GONE
from qamem.domain.matching.resolving import lacks_content
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import Element, Node, listed_elements

# Past this many, the page is another page, and looking for new names would only invent them.
_MAX_RENAMED = 50

Pair = tuple[str, str]  # role and name


class PageChange(Value, frozen=True):
    added: tuple[Pair, ...] = ()
    removed: tuple[Pair, ...] = ()
    renamed: tuple[tuple[str, str, str], ...] = ()  # role, old name, new name

    def __bool__(self) -> bool:
        return bool(self.added or self.removed or self.renamed)

    def lines(self) -> list[str]:
        """What is new comes first: it says where the test is, and a long list is cut short."""
        return [
            *(f'{role} "{name}" is new' for role, name in self.added),
            *(f'{role} "{old}" is now "{new}"' for role, old, new in self.renamed),
            *(f'{role} "{name}" is gone' for role, name in self.removed),
        ]


def describe_change(before: Node, after: Node) -> PageChange:
    """A tree that was cut, or a frame that was not read, proves nothing new or gone."""
    ours, theirs = (
        dict.fromkeys(each for each in listed_elements(tree) if tokens(each[1]))
        for tree in (before, after)
    )
    removed = [pair for pair in ours if pair not in theirs]
    added = [pair for pair in theirs if pair not in ours]
    new_names = _new_names(_elements(before, removed), _elements(after, added))
    taken = {(role, name) for (role, _), name in new_names.items()}
    return PageChange(
        _surely_absent([pair for pair in added if pair not in taken], after, before),
        _surely_absent([pair for pair in removed if pair not in new_names], before, after),
        tuple((*pair, new_names[pair]) for pair in removed if pair in new_names),
    )


def _elements(tree: Node, pairs: list[Pair]) -> list[Element]:
    if len(pairs) > _MAX_RENAMED:
        return []
    layout = Layout(tree)
    places = {(place.node.role, place.node.name): place for place in reversed(layout.places)}
    return [layout.element(places[pair]) for pair in pairs]


def _new_names(gone: list[Element], added: list[Element]) -> dict[Pair, str]:
    """The likeliest pairs first, each element used once."""
    pairs = [(compare(a, b).odds, a, b) for a in gone for b in added if a.role == b.role]
    names: dict[Pair, str] = {}
    taken: set[Pair] = set()
    for odds, old, new in sorted(pairs, key=lambda pair: -pair[0]):
        if odds > GONE and (old.role, old.name) not in names and (new.role, new.name) not in taken:
            names[old.role, old.name] = new.name
            taken.add((new.role, new.name))
    return names


def _surely_absent(pairs: list[Pair], source: Node, other: Node) -> tuple[Pair, ...]:
    cut = {node.role for node in other.walk() if lacks_content(node)} - {"combobox", "listbox"}
    if cut - {"iframe"}:
        return ()
    frames = [node for node in source.walk() if node.role == "iframe"] if cut else []
    unread = {pair for frame in frames for pair in listed_elements(frame)}
    return tuple(pair for pair in pairs if pair not in unread)
