"""What to tell an agent about the page that it is on, and about an action that failed there."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from qamem.daemon.assist.lines import NOT_LIVE, element_line
from qamem.daemon.queries.fixes import fixes_of
from qamem.daemon.queries.probes import warning_for
from qamem.daemon.queries.rows import scope_of
from qamem.daemon.store.reader import Reader
from qamem.domain.learning import policy
from qamem.domain.learning.facts import FactType, FragileFact, LocatorFact
from qamem.domain.learning.learnings import Belief
from qamem.domain.locators import Locator
from qamem.domain.matching import candidates, resolve
from qamem.domain.matching.identity import label_of
from qamem.domain.pages.tree import Node
from qamem.rollups import lookups

_CONSIDERED = 40
_MOST_WARNINGS = 3


class PageLine(NamedTuple):
    """`id` is that of the fact which it tells, and `offers` the locator that it says to use."""

    id: str
    text: str
    offers: str | None = None


def page_lines(reader: Reader, page: str) -> list[PageLine]:
    """Warnings, then the locators that may be used, the best first."""
    beliefs = _beliefs(reader, "stable_locator", page)
    routes: defaultdict[str | None, list[Belief]] = defaultdict(list)
    for route in policy.offered(_beliefs(reader, "route_transition", page)):
        routes[route.learning.fact.rests_on].append(route)
    fragile = (each.learning.fact for each in _beliefs(reader, "fragile_step", page))
    reasons = {fact.rests_on: fact.reason for fact in fragile if isinstance(fact, FragileFact)}
    broken = [each for each in beliefs if each.broken and not each.retired]
    lines = [_warning(reader, each) for each in broken[:_MOST_WARNINGS]]
    for belief in policy.offered(beliefs):
        learning = belief.learning
        if learning.tally.held or learning.tally.observed:
            warnings = (
                reasons.get(learning.id, "").replace("_", " "),
                scope_of(reader.view, learning)["projects"],
                warning_for(reader.view, learning) and NOT_LIVE,
            )
            text = element_line([belief, *routes[learning.id][:2]], warnings, here=True)
            lines.append(PageLine(learning.id, text, learning.fact.locator))
    return lines


def _beliefs(reader: Reader, kind: FactType, page: str) -> list[Belief]:
    best = list(lookups.best_facts(reader.view, kind, [page], 5 * _CONSIDERED))
    # Broken ones come last, and are the ones to warn of.
    broken = [each for each in best[_CONSIDERED:] if each.tally.broken]
    return reader.judge_all([*best[:_CONSIDERED], *broken])


def _warning(reader: Reader, broken: Belief) -> PageLine:
    fact = broken.learning.fact
    fixes = fixes_of(reader, fact.locator or "", fact.page).verified
    instead = f": use {fixes[0].learning.fact.locator}" if fixes else ""
    return PageLine(broken.learning.id, f"[BROKEN] {fact.locator}{instead}")


def failed_action_lines(
    reader: Reader, locator: Locator, page: str | None, tree: Node | None
) -> Iterator[PageLine]:
    """Why a locator found no one element. `tree` is the page as the agent last saw it."""
    code = locator.code
    known = reader.judge_all(lookups.facts_with_locator(reader.view, code))
    used = [each for each in known if isinstance(each.learning.fact, LocatorFact)]
    on_page = {each.id for each in lookups.best_facts(reader.view, "stable_locator", [page or ""])}
    own = next((each for each in used if each.learning.id in on_page), None)
    fact = own.learning.fact if own else None
    if diagnosis := _why_it_failed(own, used, page):
        yield PageLine("", f"{code} {diagnosis}")
    fixes = fixes_of(reader, code, fact.page if fact else page)
    for fix in policy.offered(fixes.verified)[:1]:
        instead = fix.learning.fact.locator
        yield PageLine(fix.learning.id, f"Fix, verified by {fix.evidence[0]}: {instead}", instead)
        return
    if tree is None or (fact and fact.region and resolve(locator, tree) == []):
        return
    refuted = {each.learning.fact.locator for each in fixes.failed}
    element = fact.element if isinstance(fact, LocatorFact) else None
    for each in candidates(locator, element, None, tree)[:2]:
        if each.locator.code not in refuted:
            sign = each.sign or "nothing shows that it is the same element"
            found = f"{each.locator.code}, the {label_of(each.element)} ({sign})"
            yield PageLine("", f"Candidate, which no test has proved: {found}", each.locator.code)


def _why_it_failed(own: Belief | None, used: list[Belief], page: str | None) -> str | None:
    if own is None:
        pages = sorted({str(e.learning.fact.page) for e in policy.offered(used)} - {"None"})
        return f"has held on {', '.join(pages[:3])}, never on {page}" if pages and page else None
    fact, tally = own.learning.fact, own.learning.tally
    if own.broken or own.failing:
        return "has failed in tests too, since it last held" if tally.held else "has never held"
    held = "was only observed" if tally.is_only_observed else "has held in tests"
    if fact.region:
        return f"{held} here, inside the {fact.region}, which must be open"
    return f"{held} here, so the page has changed or is in another state"
