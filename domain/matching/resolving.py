"""What a locator finds in a tree, by Playwright's rules.

A tree is not a page. It has no hidden elements, states or wrappers, and its long texts are cut.
Whenever an answer would rest on what is left out, there is no answer.
"""

from collections.abc import Callable, Iterable, Sequence

from qamem.domain.locators import (
    By,
    EnterFrame,
    HasText,
    Locator,
    Nested,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Role,
    Text,
    Visible,
    css,
)
from qamem.domain.pages.layout import Layout, Position
from qamem.domain.pages.tree import ELISION, HANDLES, LABELLED, NAMED_BY_CONTENT, Node, is_lasting

_KEPT_WHOLE = HANDLES | {"alt", "aria-label", "name", "placeholder", "title", "type"}
_NEVER_COLLAPSED = frozenset(
    {"a", "button", "form", "iframe", "input", "select", "summary", "textarea"}
)

_SHORTEST_CUT = 100  # characters. In a shorter text, `…` stands for data.
_MOST_ROWS = 50

Test = Callable[[Position], bool]


class _CannotTell(Exception):
    pass


def resolve(locator: Locator, tree: Node) -> list[Node] | None:
    """The shown elements that a locator matches, or None if the tree cannot tell."""
    found = Resolver(Layout(tree)).find(locator.parts)
    return None if found is None else [place.node for place in found]


def lacks_content(node: Node) -> bool:
    """Whether it was cut short. Dropping more rows like two that it keeps loses nothing new."""
    rows = [child for child in node.children if child.children or child.role != "text"]
    return node.cut and not any(rows[at] in rows[:at] for at in range(min(len(rows), _MOST_ROWS)))


class Resolver:
    """With `guess`, it answers from what the tree holds, whatever may have been left out.

    With `past_data`, it assumes only that the page's data does not spell what is asked for.
    """

    def __init__(self, layout: Layout, *, guess: bool = False, past_data: bool = False) -> None:
        self._past_data = past_data
        self._layout = layout
        self._guess = guess
        self.has_dom = any(place.node.tag for place in layout.places)
        self._cut = [place for place in layout.places if lacks_content(place.node)]
        self._texts: dict[Position, str] = {}

    def find(self, parts: Sequence[Part], within: Sequence[Position] = ()) -> list[Position] | None:
        try:
            return self._chain(parts, [*within] or [self._layout.root])
        except _CannotTell:
            return None

    def _doubt(self, reason: object = True) -> None:
        if reason and not self._guess:
            raise _CannotTell

    def _chain(self, parts: Sequence[Part], start: list[Position]) -> list[Position]:
        found = start
        for at, part in enumerate(parts):
            if isinstance(part, Nested):
                found = self._nested(part, found, start)
            elif isinstance(part, Role | By | RawSelector):
                found = self._search(part, found, parts[at + 1 : at + 2])
            else:
                found = self._narrow(part, found)
        return found

    def _narrow(
        self, part: HasText | Visible | Nth | EnterFrame, found: list[Position]
    ) -> list[Position]:
        match part:
            case HasText(pattern, negated):
                return [
                    place for place in found if self._reads(pattern, self._text(place)) != negated
                ]
            case Nth(index):
                self._doubt(any(box.node.cut for place in found for box in place.ancestors()))
                return found[index:][:1]
            case Visible(visible=False):
                raise _CannotTell
            case EnterFrame():
                self._doubt(len(found) > 1)
                return [place for place in found if place.node.role == "iframe"]
        return found

    def _nested(self, part: Nested, found: list[Position], start: list[Position]) -> list[Position]:
        if part.kind == "chain":
            return self._chain(part.parts, found)
        if part.kind in ("has", "has-not"):
            wanted = part.kind == "has"
            return [place for place in found if bool(self._chain(part.parts, [place])) == wanted]
        if part.kind == "or":
            return _in_order([*found, *self._chain(part.parts, start)])
        # What was found so far is in the tree, so the other side need not prove itself complete.
        others = set(Resolver(self._layout, guess=True)._chain(part.parts, start))
        return [place for place in found if place in others]

    def _search(
        self, part: Role | By | RawSelector, roots: list[Position], then: Sequence[Part]
    ) -> list[Position]:
        for cut in self._cut:
            # A long list of options is cut, and so is a frame whose content was not recorded.
            options = cut.node.role in ("combobox", "listbox")
            elsewhere = cut.node.role == "iframe" and cut not in roots
            seeks_options = part.role == "option" if isinstance(part, Role) else _by_text(part)
            if not elsewhere and (seeks_options or not options):
                self._doubt(
                    any(root.holds(cut) and _frame_of(root) is _frame_of(cut) for root in roots)
                )
        self._doubt(self._layout.root in self._cut)
        test = self._test(part)
        inside = (
            p for root in roots for p in self._layout.inside(root) if p.frame is _frame_of(root)
        )
        found = _in_order(place for place in inside if test(place))
        if not isinstance(part, Role) and list(then) != [Visible(True)]:
            self._doubt(any(place.node.hidden_twin for place in found))
        return _innermost(found) if _by_text(part) else found

    def _test(self, part: Role | By | RawSelector) -> Test:
        match part:
            case Role():
                return self._role_test(part)
            case By(kind="text"):
                return lambda place: self._reads(part.pattern, self._text(place))
            case By(kind="label"):
                return lambda place: self._reads(part.pattern, self._label(place.node))
            case By():
                self._doubt(not self.has_dom)
                key = part.attribute if part.kind == "testid" else part.kind
                self._doubt(key not in _KEPT_WHOLE)
                return lambda place: self._reads(part.pattern, place.node.attributes.get(key))
        selector = css.parse(part.body) if part.engine == "css" else None
        if selector is None or any(each.pseudos or each.combinator in "+~" for each in selector):
            raise _CannotTell
        self._doubt(not all(map(self._is_all_there, selector)))
        self._doubt(any(compound.combinator == ">" for compound in selector))
        return lambda place: _selects(selector, place)

    def _role_test(self, part: Role) -> Test:
        states = dict(part.states)
        level = states.pop("level", None)
        self._doubt(states or part.description or part.role in ("generic", "none", "presentation"))
        self._doubt(part.role == "img" and part.name is None)  # Icons are folded into their button.

        def test(place: Position) -> bool:
            node = place.node
            if node.role != part.role or (level and node.attributes.get("level") != str(level)):
                return False
            return part.name is None or self._reads(part.name, node.accessible_name())

        return test

    def _is_all_there(self, compound: css.Compound) -> bool:
        """Whether every shown element that could match is in the tree, with what is asked of it."""
        if not self.has_dom:
            return compound.tag == "iframe" and not compound.attributes
        tests = compound.attributes
        kept = all(test.key in _KEPT_WHOLE and is_lasting(test.value) for test in tests)
        return kept and (compound.tag in _NEVER_COLLAPSED or any(t.key in HANDLES for t in tests))

    def _reads(self, pattern: Pattern, text: str | None) -> bool:
        if not text:
            return False
        if pattern.matches(text):
            return True
        if ELISION in text and not (self._past_data and len(text) < _SHORTEST_CUT):
            known = text.partition(ELISION)[0]
            exact = isinstance(pattern, Text) and pattern.exact
            self._doubt(
                not exact or (isinstance(pattern, Text) and pattern.value.startswith(known))
            )
        return False

    def _text(self, place: Position) -> str:
        if place not in self._texts:
            inner = (other.node for other in [place, *self._layout.inside(place)[:500]])
            self._texts[place] = " ".join(filter(None, map(shown_text, inner)))
        return self._texts[place]

    def _label(self, node: Node) -> str | None:
        if "aria-label" in node.attributes:
            return node.attributes["aria-label"]
        stand_ins = (node.attributes.get("placeholder"), node.attributes.get("title"))
        if not self.has_dom:  # A role tree does not say where a name came from.
            self._doubt()
        return node.name if node.role in LABELLED and node.name not in stand_ins else None


def shown_text(node: Node) -> str:
    """The text that stands in the node itself. A name counts when it came from there."""
    if node.text or node.children or node.role not in NAMED_BY_CONTENT:
        return node.text
    labelled = node.role in LABELLED or node.name == node.attributes.get("aria-label")
    return "" if labelled else node.name


def _by_text(part: Part) -> bool:
    return isinstance(part, By) and part.kind == "text"


def _frame_of(place: Position) -> Position | None:
    return place if place.node.role == "iframe" else place.frame


def _in_order(places: Iterable[Position]) -> list[Position]:
    return sorted(set(places), key=lambda place: place.index)


def _innermost(found: list[Position]) -> list[Position]:
    following = [*found[1:], None]
    return [a for a, b in zip(found, following, strict=False) if b is None or not a.holds(b)]


def _selects(selector: css.Selector, place: Position) -> bool:
    """A child is read as any descendant, because the wrappers between are not known."""
    if not _fits(selector[-1], place.node):
        return False
    outer = [compound for compound in selector[:-1] if compound.tag not in ("body", "html")]
    for ancestor in place.ancestors():
        if outer and _fits(outer[-1], ancestor.node):
            outer.pop()
    return not outer


def _fits(compound: css.Compound, node: Node) -> bool:
    tag = node.tag or ("iframe" if node.role == "iframe" else "")
    if not tag or compound.tag not in ("", tag):
        return False
    return all(test.accepts(node.attributes.get(test.key)) for test in compound.attributes)
