"""Signs that two elements are the same one, apart from standing in the same place.

A score can rest on an element's neighbours alone, and so match "Cancel" to the "Confirm" that it
replaced. That will do for a candidate. A patch or a verified repair needs one of these signs.
"""

from collections.abc import Iterator
from typing import NamedTuple

from qamem.domain.matching.element_similarity import (
    contradict,
    family,
    in_same_item,
    meaning,
    tokens,
)
from qamem.domain.matching.icon_names import icon_meanings
from qamem.domain.pages.layout import Layout, Position
from qamem.domain.pages.tree import ELISION, ICON, TEST_IDS, Element, Node

WORDS = "words"
_HANDLES = {**dict.fromkeys(TEST_IDS, "test id"), "id": "id", "name": "field name"}
_MOST_NAMESAKES = 20
_LONGEST_PREFIX, _SHORTEST_STEM = 3, 3


class Sign(NamedTuple):
    kind: str
    value: object


def words_of(element: Element | Node) -> tuple[str, ...]:
    """What a person would call it. Empty if that is data, which is not kept."""
    return tokens(element.name or element.text)


def label_of(element: Element | Node) -> str:
    """Such as `button "Save"`."""
    kind, name = element.role or element.tag or "element", element.name or element.text
    if words_of(element):
        return f'{kind} "{name}"'
    return f"{kind} #{element.attributes['id']}" if "id" in element.attributes else kind


def shared_signs(old: Element | Node, new: Element | Node) -> list[Sign]:
    """The strongest first."""
    theirs = set(_signs(new))
    shared = [sign for sign in _signs(old) if sign in theirs]
    has_words = meaning(words_of(old)) and meaning(words_of(new))
    return [sign for sign in shared if not (has_words and sign.kind == "icon")]


def have_same_words(old: Element | Node, new: Element | Node) -> bool:
    return any(sign.kind == WORDS for sign in shared_signs(old, new))


def look_alike(old: Element | Node, new: Element | Node) -> bool:
    """Whether they are of one kind and share a sign, which other elements may have too."""
    return family(old.role) == family(new.role) and bool(shared_signs(old, new))


def are_opposites(old: Element, new: Element) -> bool:
    """As "Follow" and "Unfollow" are. One control often shows both, under one id."""
    ours, theirs = words_of(old), words_of(new)
    lost, gained = set(ours) - set(theirs), set(theirs) - set(ours)
    negated = any(_negates(a, b) or _negates(b, a) for a in lost for b in gained)
    return negated or contradict(ours, theirs)


def differ_in_numbers(old: Element, new: Element) -> bool:
    """As "Basket (2)" and "Basket (0)" do: the same control, showing another value."""
    ours, theirs = words_of(old), words_of(new)
    counts = [[word for word in words if word.isdigit()] for words in (ours, theirs)]
    return all(counts) and counts[0] != counts[1]


def sign_of_identity(
    old: Element, before: Node | None, after: Layout, place: Position
) -> str | None:
    """The kind of sign that singles out `place` as the old element. `before` is the old page."""
    new = after.element(place)
    if are_opposites(old, new) or differ_in_numbers(old, new):
        return None
    pages = [after.root.node, *filter(None, [before])]
    for sign in shared_signs(old, new):
        kinds = {family(old.role), family(new.role)}
        is_unique = all(_count(sign, kinds, page) <= 1 for page in pages)
        if is_unique and not (sign.kind == WORDS and old.namesakes):
            return sign.kind
        if _has_same_surroundings(old, after, place, sign):
            return sign.kind
    return None


def _has_same_surroundings(old: Element, after: Layout, place: Position, sign: Sign) -> bool:
    """Among elements that share a sign, its row or its containers must single it out."""
    new = after.element(place)
    if sign.kind not in (WORDS, "icon") and not have_same_words(old, new):
        return False
    if tokens(old.item) and in_same_item(old, new):
        return True
    if any(place.rows()) and old.item:
        return False
    rivals = [
        other
        for other in after.places
        if other is not place and other.node.role == new.role and sign in _signs(other.node)
    ]
    same_containers = (after.element(other).ancestors == old.ancestors for other in rivals)
    if not rivals:
        return not old.namesakes or new.ancestors == old.ancestors
    return (
        len(rivals) <= _MOST_NAMESAKES
        and new.ancestors == old.ancestors
        and not any(same_containers)
    )


def _count(sign: Sign, kinds: set[str], page: Node) -> int:
    return sum(family(node.role) in kinds and sign in _signs(node) for node in page.walk())


def _signs(element: Element | Node) -> Iterator[Sign]:
    attributes = element.attributes
    if own := words_of(element):
        yield Sign(WORDS, "".join(own))
    for text in (element.text, *(attributes.get(key, "") for key in ("placeholder", "title"))):
        if meaning(other := tokens(text)):
            yield Sign(WORDS, "".join(other))
    for key, kind in _HANDLES.items():
        if (value := attributes.get(key)) and ELISION not in value:
            yield Sign(kind, value)
    # `/items/:id` is the target of every link in a list.
    if (target := attributes.get("href")) and "/:" not in target and ELISION not in target:
        yield Sign("link target", target)
    if icons := icon_meanings(attributes.get(ICON, "")):
        yield Sign("icon", icons)


def _negates(longer: str, word: str) -> bool:
    prefix = len(longer) - len(word)
    return len(word) >= _SHORTEST_STEM and 1 < prefix <= _LONGEST_PREFIX and longer.endswith(word)
