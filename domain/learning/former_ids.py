"""What has become of a fact that was made before today's templates were learned."""

from collections.abc import Iterator

from msgspec.structs import replace

from qamem.domain.learning.facts import (
    AssertionFact,
    Change,
    Fact,
    FailureFact,
    LocatorFact,
    RouteFact,
    locator_id,
)
from qamem.domain.pages.templates import Templates
from qamem.domain.pages.tree import Element
from qamem.domain.runs import LocatorScope


def id_on(page: str, locator: str, templates: Templates) -> str:
    """The id of a locator's fact on a page with nothing open. The page may have its stored name."""
    return locator_id(templates.name(page), locator, templates.scope(page, locator))


def successors(fact: Fact, templates: Templates) -> Iterator[Fact]:
    """The facts that it may be now, the likeliest first. One that was split has several."""
    if fact.page is None:
        yield fact
        return
    if isinstance(fact, RouteFact):
        fact = replace(fact, target=templates.name(fact.target))
    if isinstance(fact, AssertionFact) and fact.matcher == "toHaveURL" and fact.expected:
        fact = replace(fact, expected=templates.names.get(fact.expected, fact.expected))
    stored = fact.page or ""
    for page in (templates.name(stored), *templates.split_from(stored)):
        for scope in _scopes(fact, stored if page == templates.name(stored) else page, templates):
            home = scope.page if scope else page
            if isinstance(fact, Change):
                yield replace(fact, page=home, old_scope=scope)
            elif isinstance(fact, LocatorFact | AssertionFact | FailureFact):
                yield replace(fact, page=home, scope=scope)
            else:
                yield replace(fact, page=page, scope=scope)


def _scopes(fact: Fact, page: str, templates: Templates) -> list[LocatorScope | None]:
    locator = (isinstance(fact, Change) and fact.old_locator) or fact.locator
    if not locator:
        return [None]
    likeliest = templates.scope(page, locator, Element(regions=fact.regions))
    found = list(dict.fromkeys([likeliest, *templates.scopes(page, locator)]))
    if not (fact.scope and fact.scope.language):
        return found
    own = LocatorScope(templates.name(page))
    return [replace(scope or own, language=fact.scope.language) for scope in found]
