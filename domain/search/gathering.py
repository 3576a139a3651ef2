"""What is known of one element is one answer, so that its copies crowd out no other."""

from collections.abc import Hashable, Sequence

from qamem.domain.learning.facts import AssertionFact, Fact, LocatorFact, RouteFact


def gathered(facts: Sequence[Fact]) -> list[list[int]]:
    """The places of the facts that belong together. Each group keeps the order that was given.

    They share a locator, on whatever page, or are other ways to one element of one page. A failure,
    a repair or a note is news of its own.
    """
    groups: list[list[int]] = []
    group_of: dict[Hashable, list[int]] = {}
    for index, fact in enumerate(facts):
        names = _names(fact)
        group = next((group_of[name] for name in names if name in group_of), None)
        if group is None:
            groups.append(group := [])
        group.append(index)
        group_of = dict.fromkeys(names, group) | group_of
    return groups


def _names(fact: Fact) -> list[Hashable]:
    if not (fact.locator and isinstance(fact, LocatorFact | AssertionFact | RouteFact)):
        return []
    element = fact.element if isinstance(fact, LocatorFact) else None
    if element is None or not element.name or element.namesakes:
        return [fact.locator]
    return [fact.locator, (fact.page, fact.region, element.role, element.name)]
