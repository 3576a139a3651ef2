"""Candidates for a locator that no longer finds its element. Each is a hypothesis, not a fact."""

import math
from itertools import chain

from msgspec.structs import replace

from qamem.domain.base import Value
from qamem.domain.locators import By, EnterFrame, Locator, RawSelector, Role, Text, css
from qamem.domain.matching.element_similarity import in_same_item, mentions, tokens
from qamem.domain.matching.identity import sign_of_identity
from qamem.domain.matching.pairing import GONE, ElementMatch, Page, Pairing
from qamem.domain.matching.resolving import Resolver
from qamem.domain.matching.writing import LocatorWriter
from qamem.domain.pages.layout import Position
from qamem.domain.pages.tree import ICON, Element, Node

_CONSIDERED = 6
_OFFERED = 3
_LEAST_FIRST = 0.55  # Above a half, so that a tie offers nothing.
_LEAST_OTHER = 0.15


class Candidate(Value, frozen=True):
    locator: Locator
    score: float  # its share of the odds, among all matches and "it is gone"
    why: str
    element: Element
    sign: str | None  # what shows that it is the same element, other than its place
    alternatives: tuple[Locator, ...] = ()  # other locators for it


def candidates(
    broken: Locator,
    remembered: Element | None,
    before: Node | None,
    after: Node,
    *,
    finds_another: bool = False,
) -> list[Candidate]:
    """Locators for what the element has become, best first, each unique in `after`.

    `before` is the page when the locator last held. There are none if the element is gone, if
    nothing tells it from others, or if the locator finds one element as it is, unless that is
    known to be another.
    """
    page = Page(after)
    resolver = Resolver(page.layout)
    if not finds_another and len(resolver.find(broken.parts) or ()) == 1:
        return []
    earlier = Page(before) if before else None
    own = _own_place(broken, remembered, earlier) if earlier else None
    old = remembered or (earlier.element(own) if earlier and own else _implied(broken))
    if old is None:
        return []
    if earlier and own and old.name and len(page.layout.namesakes(own)) == 1:
        # A stored element has lost its neighbours that were data, and a stored page has not. That
        # must not let a text with the same words outweigh the one element with its role and name.
        stored = earlier.element(own)
        old = replace(old, neighbours=stored.neighbours, preceding=stored.preceding)
    if earlier and own:
        matches = _with_earlier_page(old, own, earlier, page)
    else:
        matches = _from_memory_alone(old, page)
    matches = [match for match in matches if _is_in_its_frame(match.place, broken, resolver)]
    total = 1 + sum(math.exp(match.similarity.odds - GONE) for match in matches)
    writer = LocatorWriter(page.layout)
    offered: list[Candidate] = []
    for match in matches[:_OFFERED]:
        score = math.exp(match.similarity.odds - GONE) / total
        if score < (_LEAST_OTHER if offered else _LEAST_FIRST):
            break
        written = writer.locators(match.place, broken)
        # It may match the page's data too, which the tree lacks, and its exact form may not.
        locator, *others = [each for each in written if each != broken] or [broken]
        if locator == broken or (written[0] == broken and not _is_exact_form(locator, broken)):
            break  # A worse match must not take the place of a better one.
        sign = sign_of_identity(old, before, page.layout, match.place)
        if match.place.frame and EnterFrame() not in broken.parts:
            sign = None  # a frame holds another document, which may be another party's
        why, element = match.similarity.why(), page.element(match.place)
        offered.append(Candidate(locator, round(score, 2), why, element, sign, tuple(others)))
    return offered


def _is_exact_form(locator: Locator, of: Locator) -> bool:
    return locator.code.replace(", exact: true", "").replace(", { exact: true }", "") == of.code


def _is_in_its_frame(place: Position, broken: Locator, resolver: Resolver) -> bool:
    entries = [at for at, part in enumerate(broken.parts) if isinstance(part, EnterFrame)]
    if not entries:
        return True
    frames = resolver.find(broken.parts[: entries[-1] + 1])
    return place.frame in frames if frames else place.frame is not None


def _own_place(broken: Locator, remembered: Element | None, earlier: Page) -> Position | None:
    if remembered is None:
        found = Resolver(earlier.layout, guess=True).find(broken.parts) or []
        return found[0] if len(found) == 1 else None
    matches = earlier.matches(remembered)
    unchanged = (match for match in matches if earlier.element(match.place) == remembered)
    return next((match.place for match in chain(unchanged, matches)), None)


def _with_earlier_page(
    old: Element, own: Position, earlier: Page, page: Page
) -> list[ElementMatch]:
    pairing = Pairing(earlier, page)
    layout = earlier.layout
    in_a_row = pairing.context.is_repeated(own) or layout.shares_icon(own) or layout.row_label(own)
    return [
        match
        for match in pairing.matches(own, old)[:_CONSIDERED]
        if not (in_a_row and _left_its_row(old, match, page)) and not pairing.is_taken(match, own)
    ]


def _from_memory_alone(old: Element, page: Page) -> list[ElementMatch]:
    return [
        match
        for match in page.matches(old)[:_CONSIDERED]
        if not _left_its_row(old, match, page)
        and not _was_a_neighbour(old, page.element(match.place))
    ]


def _left_its_row(old: Element, match: ElementMatch, page: Page) -> bool:
    called = old.name or old.text or old.attributes.get(ICON)
    if not (old.item and called) or in_same_item(old, page.element(match.place)):
        return False
    layout = page.layout
    # In a row that has a label, the old one must be there. Otherwise the page will do.
    box = [*match.place.rows()][-1] if layout.row_label(match.place) else layout.root
    return not any(mentions(place.words, old.item) for place in (box, *layout.inside(box)))


def _was_a_neighbour(old: Element, new: Element) -> bool:
    """Whether the match already existed beside the element, and so cannot be it."""
    was, words = tokens(old.name or old.text), tokens(new.name or new.text)
    if words == was:  # With fewer namesakes than before, one is gone, and it may be this one.
        return new.namesakes < old.namesakes and not (old.item and in_same_item(old, new))
    return bool(was) and words in map(tokens, old.neighbours)


def _implied(broken: Locator) -> Element | None:
    """What the locator itself says of an element that was never seen."""
    searches = [part for part in broken.parts if isinstance(part, Role | By | RawSelector)]
    if len(searches) != 1 or broken.parts[-1] is not searches[0]:
        return None  # It relied on a scope or a position, of which nothing is known.
    match searches[0]:
        case Role(role, Text(name)):
            return Element(role, name)
        case By("text", Text(text)):
            return Element(text=text)
        case By("label" | "placeholder", Text(name)):
            return Element("textbox", name)
        case By("testid", Text(value), attribute):
            return Element(attributes={attribute: value})
        case RawSelector("css", body) if selector := css.parse(body):
            return Element(attributes={test.key: test.value for test in selector[-1].attributes})
    return None
