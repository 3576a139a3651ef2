"""Which of a page's rules match an element.

A snapshot does not say where the pointer or the focus was, so such states match nothing.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from qamem.domain.locators import css
from qamem.evidence.page_tree.dom import Dom
from qamem.evidence.page_tree.stylesheet import Sheet, StyleRule, declarations

PSEUDO_ELEMENTS = ("before", "after")
_MAX_STEPS = 1_000_000
_MAX_NESTING = 4
_MAX_LINEAGES = 5000
_ASKED = re.compile(r"\[\s*+([\w-]++)|#")
_LOOKS_AROUND = re.compile(r"\+|~(?!=)|:(?:has|empty|first-|last-|only-)")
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

    @property
    def is_spent(self) -> bool:
        return self._steps < 0

    def matches(self, selector: css.Selector, dom: Dom, nesting: int = 0) -> bool:
        self._steps -= 1
        last = selector[-1]
        if self._steps < 0 or not _suits(last, dom):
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


Style = dict[str, str]  # by property; those of a pseudo-element as `before content`


class _Entry(NamedTuple):
    rank: tuple[bool, int, int]
    selector: css.Selector
    prefix: str
    rule: StyleRule
    looks_around: bool  # at siblings or children, and not only at ancestors


@dataclass(slots=True)
class _Lineage:
    """Elements that rules cannot tell apart, by themselves or by their ancestors."""

    below: "dict[tuple[object, ...], _Lineage]" = field(default_factory=dict)
    matched: list[_Entry] | None = None
    undecided: list[_Entry] = field(default_factory=list)
    style: Style = field(default_factory=dict)  # from `matched` alone


class RuleIndex:
    """Rules, under something that their element must have. Every state of a page shares it.

    An application has few lineages, so most elements are styled by one look-up.
    """

    def __init__(self, sheets: tuple[Sheet, ...]) -> None:
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._asked = {"class", "__playwright_checked_", "__playwright_dialog_open_"}
        self._top, self._size = _Lineage(), 0
        for order, rule in enumerate(rule for sheet in sheets for rule in sheet.rules):
            if selector := css.parse(rule.selector):
                last = selector[-1]
                side = next((name for name, _ in last.pseudos if name in PSEUDO_ELEMENTS), "")
                rank = not rule.layered, specificity(selector), order
                looks_around = _LOOKS_AROUND.search(rule.selector) is not None
                entry = _Entry(rank, selector, side and f"{side} ", rule, looks_around)
                self._entries[_key(last)].append(entry)
                self._asked.update(key.lower() or "id" for key in _ASKED.findall(rule.selector))

    def style(self, dom: Dom, matcher: SelectorMatcher) -> Style:
        """The result is shared, and must not be changed."""
        if not self._entries:
            return _cascaded([], dom.attributes.get("style"))
        lineage = self._lineage(dom)
        matched = lineage.matched
        if matched is None:
            matched = self._decide(lineage, dom, matcher)
        more = [entry for entry in lineage.undecided if _matches(entry, dom, matcher)]
        inline = dom.attributes.get("style")
        return _cascaded(sorted([*matched, *more]), inline) if more or inline else lineage.style

    def _lineage(self, dom: Dom) -> _Lineage:
        if not isinstance(dom.lineage, _Lineage):
            if self._size > _MAX_LINEAGES:
                self._top, self._size = _Lineage(), 0
            parent, asked = dom.parent, self._asked
            above = self._lineage(parent) if parent and parent.scope is dom.scope else self._top
            kind = (dom.tag, *[p if p[0] in asked else p[0] for p in dom.attributes.items()])
            if kind not in above.below:
                above.below[kind] = _Lineage()
                self._size += 1
            dom.lineage = above.below[kind]
        return dom.lineage

    def _decide(self, lineage: _Lineage, dom: Dom, matcher: SelectorMatcher) -> list[_Entry]:
        entries = (e for key in {"", dom.tag, *dom.names} for e in self._entries.get(key, ()))
        suited = sorted(entry for entry in entries if _suits(entry.selector[-1], dom))
        matched = [e for e in suited if not e.looks_around and _matches(e, dom, matcher)]
        if not matcher.is_spent:
            lineage.undecided = [entry for entry in suited if entry.looks_around]
            lineage.style = _cascaded(matched, None)
            lineage.matched = matched  # last, since another thread may be reading
        return matched


index_of = lru_cache(maxsize=8)(RuleIndex)


def _matches(entry: _Entry, dom: Dom, matcher: SelectorMatcher) -> bool:
    return entry.rule.names <= dom.scope.names and matcher.matches(entry.selector, dom)


def _cascaded(entries: list[_Entry], inline: str | None) -> Style:
    matched = [(entry.prefix, entry.rule.declarations) for entry in entries]
    if inline:
        matched.append(("", declarations(inline)))
    return {
        prefix + declaration.name: declaration.value
        for important in (False, True)
        for prefix, given in matched
        for declaration in given
        if declaration.important == important
    }


def _key(compound: css.Compound) -> str:
    for test in compound.attributes:
        if test[:2] in (("id", "="), ("class", "~=")):
            return ("#" if test.key == "id" else ".") + test.value
    return compound.tag


def _suits(compound: css.Compound, dom: Dom) -> bool:
    if compound.tag and compound.tag != dom.tag:
        return False
    return all(test.accepts(_value(dom, test.key)) for test in compound.attributes)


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
