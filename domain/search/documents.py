"""A fact as search sees it: what it is about, where it belongs, and its own text.

A model makes little of `locator('#cc-num')`, and what it does see is the syntax that every locator
shares. So the first two lines are plain words, and only they are embedded. All three give terms.
"""

import re
from typing import NamedTuple

from qamem.domain.learning.facts import (
    AssertionFact,
    Change,
    EpisodeFact,
    Fact,
    FailureFact,
    LocatorFact,
    RouteFact,
)
from qamem.domain.locators import By, Part, RawSelector, Role, from_stored, words
from qamem.domain.pages.tree import ELISION, Element
from qamem.domain.search.page_terms import page_terms_of_learning
from qamem.domain.search.terms import as_borrowed, spelled_out, terms, whole_locators

_LONGEST_LABEL = 80
# What a spec's path says only of its being a test.
_SPEC_AFFIXES = re.compile(
    r"(?<![^/])(?:(?:_*tests?_*|e2e|specs?|src|playwright|integration|packages|apps)/|test_)"
    r"|(?:_test)?\.[^/]*$"
)
_WAITED = re.compile(r" — \w+ waited \d+ms$")
# What people call an element, going by what a test does to it.
_ACTED_ON = {
    "check": "checkbox", "uncheck": "checkbox", "setChecked": "checkbox", "click": "button",
    "tap": "button", "fill": "input field", "type": "input field", "clear": "input field",
    "pressSequentially": "input field", "selectOption": "dropdown", "dragTo": "drag",
    "setInputFiles": "file upload", "hover": "hover", "toHaveCount": "list",
    "toHaveText": "text", "toContainText": "text",
}  # fmt: skip
_ROLES = {
    "textbox": "input field", "combobox": "dropdown", "switch": "toggle", "img": "image",
    "generic": "", "paragraph": "",
}  # fmt: skip
_CHECKS = {"toHaveCount": "count", "toHaveText": "shows", "toContainText": "shows"}


class Parts(NamedTuple):
    subject: str
    setting: str


def document(fact: Fact) -> str:
    """A failure that was not its locator's fault does not name it, but an error will."""
    unnamed = f" {fact.locator}" if fact.locator and fact.locator not in fact.text else ""
    return "\n".join([*parts(fact), fact.text + unnamed])


def parts_of(document: str) -> Parts:
    subject, _, rest = document.partition("\n")
    return Parts(subject, rest.partition("\n")[0])


def parts(fact: Fact) -> Parts:
    page = None if fact.page is None else _page(fact.page)
    place = _once(page, *(spelled_out(_SPEC_AFFIXES.sub("", spec)) for spec, _ in fact.tests))
    around = _once(fact.region, _words(_containers(fact.locator)))
    setting = ", ".join(filter(None, [around, place, *(title for _, title in fact.tests)]))
    return Parts(" ".join(_subject(fact).split()), " ".join(setting.split()))


def terms_of(document: str) -> list[str]:
    """Those that it has only from its tests, and shares with their other steps, come twice.

    Every button in checkout.spec.ts holds "checkout", and only one is the checkout button.
    """
    subject, _, rest = document.partition("\n")
    setting, _, text = rest.partition("\n")
    named = [*page_terms_of_learning(text), *whole_locators(text)]
    own = list(dict.fromkeys([*terms(f"{subject}\n{text}"), *named]))
    borrowed = [term for term in terms(setting) if term not in own]
    return [*own, *borrowed, *map(as_borrowed, borrowed)]


def _subject(fact: Fact) -> str:
    match fact:
        case LocatorFact():
            role = fact.described[0]
            noun = _ROLES.get(role, role) or _ACTED_ON.get(fact.action or "", "")
            return _once(_named(fact.locator, _label(fact.element)), noun, fact.agent_words)
        case AssertionFact():
            check = _CHECKS.get(fact.matcher) or spelled_out(fact.matcher).removeprefix("to ")
            negation = "not " if fact.negated else ""
            return f"{_named(fact.locator, fact.label)} {negation}{check} {fact.expected or ''}"
        case RouteFact(locator=None):
            return f"{_page(fact.page)} {fact.kind} to {_page(fact.target)} page"
        case RouteFact():
            return f"go to {_page(fact.target)} page by {_named(fact.locator, fact.label)}"
        case Change():
            element = _once(_named(fact.locator, _label(fact.element)), _named(fact.old_locator))
            how = "" if fact.kind == "locator" else fact.kind
            return f"{element or spelled_out(fact.after)} {how}"
        case FailureFact():
            return f"{_named(fact.locator, fact.label)} failed: {_WAITED.sub('', fact.headline)}"
        case EpisodeFact():
            return fact.goal
    return fact.text


def _label(element: Element | None) -> str:
    return (element.name or element.text).replace(ELISION, "") if element else ""


def _named(locator: str | None, label: str = "") -> str:
    """An element's own label, then the words of its locator."""
    label = label[:_LONGEST_LABEL]
    parsed = from_stored(locator)
    if parsed is None:  # a newer qamem's locator must not keep the store from opening
        return _once(label, spelled_out(locator or "")) if locator else label
    return _once(label, _words(parsed.parts[len(_containers(locator)) :]))


def _containers(locator: str | None) -> tuple[Part, ...]:
    """The start of a chain, which only says where to look, if its end has words of its own."""
    parsed = from_stored(locator)
    chain = parsed.parts if parsed else ()
    starts = [n for n, part in enumerate(chain) if isinstance(part, RawSelector | Role | By)]
    named = (n for n in reversed(starts) if set(_words(chain[n:]).split()) - _roles(chain))
    return chain[: next(named, 0)]


def _words(chain: tuple[Part, ...]) -> str:
    """A role comes first in a locator, and last in speech."""
    said = words(chain)
    return spelled_out(" ".join(sorted(said, key=_roles(chain).__contains__)))


def _roles(chain: tuple[Part, ...]) -> set[str]:
    return {part.role for part in chain if isinstance(part, Role)}


def _page(page: str) -> str:
    return spelled_out(page.replace(":id", "")) or "home"


def _once(*phrases: str | None) -> str:
    return " ".join(dict.fromkeys(" ".join(filter(None, phrases)).casefold().split()))
