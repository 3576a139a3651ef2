"""Whether a stylesheet's selector matches an element.

A snapshot does not say where the pointer or the focus was, so such states match nothing.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

from qamem.domain.locators import css
from qamem.evidence.page_tree.dom import Dom

PSEUDO_ELEMENTS = ("before", "after")
_MAX_STEPS = 1_000_000
_MAX_NESTING = 4
_STATES: dict[str, Callable[[Dom], bool]] = {
    "any-link": lambda dom: "href" in dom.attributes,
    "checked": lambda dom: dom.attributes.get("__playwright_checked_") == "true",
    "defined": lambda dom: True,
    "disabled": lambda dom: "disabled" in dom.attributes,
    "empty": lambda dom: not dom.children,
    "enabled": lambda dom: "disabled" not in dom.attributes,
    "first-child": lambda dom: dom.previous is None,
    "first-of-type": lambda dom: all(other.tag != dom.tag for other in _earlier(dom)),
    "last-child": lambda dom: dom.next is None,
    "last-of-type": lambda dom: all(other.tag != dom.tag for other in _later(dom)),
    "link": lambda dom: "href" in dom.attributes,
    "modal": lambda dom: dom.attributes.get("__playwright_dialog_open_") == "modal",
    "only-child": lambda dom: dom.previous is None and dom.next is None,
    "popover-open": lambda dom: "__playwright_popover_open_" in dom.attributes,
    "root": lambda dom: dom.parent is None,
}


class SelectorMatcher:
    """Matching for one page, with a bound on its work. Past that, nothing matches."""

    def __init__(self) -> None:
        self._steps = _MAX_STEPS

    def matches(self, selector: css.Selector, dom: Dom, nesting: int = 0) -> bool:
        self._steps -= 1
        last = selector[-1]
        if self._steps < 0 or (last.tag and last.tag != dom.tag):
            return False
        for attribute in last.attributes:
            if not attribute.accepts(_value(dom, attribute.key)):
                return False
        for name, argument in last.pseudos:
            if not self._has_state(dom, name, argument, nesting):
                return False
        rest = selector[:-1]
        return not rest or any(
            self.matches(rest, o, nesting) for o in _related(dom, last.combinator)
        )

    def _has_state(self, dom: Dom, name: str, argument: str, nesting: int) -> bool:
        if name in _STATES:
            return _STATES[name](dom)
        if name not in ("has", "is", "not", "where") or nesting > _MAX_NESTING:
            return name in PSEUDO_ELEMENTS
        options = [option for text in css.split_list(argument) if (option := css.parse(text))]
        if name == "has":
            return any(self._has(dom, option, nesting + 1) for option in options)
        return any(self.matches(option, dom, nesting + 1) for option in options) != (name == "not")

    def _has(self, dom: Dom, option: css.Selector, nesting: int) -> bool:
        relation = option[0].combinator if len(option) == 1 else " "
        others = {">": dom.elements(), "+": [dom.next] if dom.next else [], "~": _later(dom)}
        for other in others.get(relation, dom.descendants()):
            if self._steps < 0 or self.matches(option, other, nesting):
                return self._steps >= 0
        return False


def _value(dom: Dom, key: str) -> str | None:
    if key == "open" and dom.tag == "dialog":
        return dom.attributes.get("__playwright_dialog_open_", dom.attributes.get(key))
    return dom.attributes.get(key)


def _related(dom: Dom, combinator: str) -> Iterator[Dom]:
    for other in _earlier(dom) if combinator in "+~" else dom.ancestors():
        if other.scope is not dom.scope:
            return
        yield other
        if combinator in "+>":
            return


def _earlier(dom: Dom) -> Iterator[Dom]:
    while dom.previous is not None:
        dom = dom.previous
        yield dom


def _later(dom: Dom) -> Iterator[Dom]:
    while dom.next is not None:
        dom = dom.next
        yield dom


@lru_cache(maxsize=8192)
def specificity(selector: css.Selector) -> int:
    """https://www.w3.org/TR/selectors-4/#specificity-rules"""
    total = 0
    for compound in selector:
        total += bool(compound.tag)
        total += sum(10_000 if test[:2] == ("id", "=") else 100 for test in compound.attributes)
        for name, argument in compound.pseudos:
            if name in ("has", "is", "not"):
                options = (css.parse(text) for text in css.split_list(argument))
                total += max((specificity(option) for option in options if option), default=0)
            elif name != "where":
                total += 100
    return total
