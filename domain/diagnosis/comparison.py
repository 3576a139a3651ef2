"""The places where a failed run can part from the test's last pass, one function for each."""

import re
from collections.abc import Iterator

from qamem.domain.diagnosis.alignment import is_action, unchanged_pairs
from qamem.domain.diagnosis.incidents import Incident, StepPair, page_at
from qamem.domain.locators import from_stored
from qamem.domain.matching.element_similarity import could_become, family
from qamem.domain.matching.identity import (
    have_same_words,
    label_of,
    look_alike,
    shared_signs,
    words_of,
)
from qamem.domain.matching.resolving import Resolver, lacks_content
from qamem.domain.pages.layout import Layout, Position
from qamem.domain.pages.tree import CONTROLS, ELISION, HAS_POPUP, Element, Node, listed_elements
from qamem.domain.runs import FailedRequest, Run

_SIGN_IN = re.compile(r"(?<![a-z])(?:(?:log|sign)[-_]?[io]n|o?auth|sso)(?![a-z])", re.I)
# What stays in place when a site goes from one screen to another.
_SHELL = frozenset({"banner", "complementary", "contentinfo", "navigation"})
_OVERLAYS = frozenset({"alertdialog", "dialog", "menu"})
_SAME_SCREEN = 1 / 3  # more than this share of a screen's content must remain
_MESSAGES = ("alert", "status")
_PROMINENT = (*_MESSAGES, "alertdialog", "dialog", "heading")
_MOST_SHOWN = 3


def new_failed_requests(run: Run, last_pass: Run | None) -> list[FailedRequest]:
    """Those that did not fail in the last pass, the server's errors first."""
    if last_pass is None:
        return []
    new = [each for each in run.failed_requests if each not in last_pass.failed_requests]
    if run.viewport and not last_pass.viewport:  # it was recorded before requests were
        new = [each for each in new if each.status >= 500]
    return sorted(new, key=lambda each: 0 < each.status < 500)


def step_that_found_another(incident: Incident) -> StepPair | None:
    """The first action before the failure that found another element than in the last pass."""
    run, last_pass, trees = incident.run, incident.last_pass, incident.trees
    if last_pass is None or incident.pair.index is None:
        return None
    for then, now in unchanged_pairs(last_pass.steps, run.steps[: incident.pair.index]):
        passed, step = last_pass.steps[then], run.steps[now]
        old, new = passed.element, step.element
        if not (old and new and is_action(step) and passed.page == step.page):
            continue
        if shared_signs(old, new) or _are_rows_of_a_list(old, new):
            continue
        page_now = page_at(run, step, trees)
        page_then = page_at(last_pass, passed, trees, page_now)
        if were_both_there(old, new, page_then, page_now):
            return StepPair(step, now, passed, then, page_then, page_now)
    return None


def were_both_there(old: Element, new: Element, then: Node | None, now: Node | None) -> bool:
    """Whether one page showed both, so that the new one is not the old one renamed."""
    if shared_signs(old, new):
        return False
    return _shows(now, old, beside=new) or _shows(then, new, beside=old)


def stood_beside(pair: StepPair, new: Element) -> bool:
    """Whether the failure's page showed it, as neither what the step found then nor in its pass.

    Words play no part: a total and a deposit may well show the same value.
    """
    found, passed, marks = pair.step.element, pair.element, _marks(new)
    if not (found and passed and pair.page_now) or marks in (_marks(found), _marks(passed)):
        return False
    page = Layout(pair.page_now)
    alike = (p for p in page.places if (p.node.tag, p.node.attributes) == (new.tag, new.attributes))
    return any(_marks(page.element(place)) == marks for place in alike)


def expected_pages(incident: Incident) -> list[str]:
    """Where the test should have been, if it failed on another page."""
    failure, last_pass, page = incident.failure, incident.last_pass, incident.failure.page
    if page is None or not failure.blames_locator:
        return []
    passed = last_pass.steps if last_pass else ()
    usual = {step.page for step in passed if step.locator == failure.locator and step.page}
    return [] if page in usual else sorted(usual)


def was_sent_away(incident: Incident) -> bool:
    """With no pass to go by: whether the test failed on a page that it never asked for."""
    run, failure, last_pass = incident.run, incident.failure, incident.last_pass
    page, passed = failure.page, last_pass.steps if last_pass else ()
    if page is None or not failure.blames_locator:
        return False
    if any(step.locator == failure.locator and step.page for step in passed):
        return False
    steps = (*passed, *run.steps)
    if any(step.target == page or (step.page, step.verdict) == (page, "held") for step in steps):
        return False
    redirected = any((each.target, each.kind) == (page, "redirect") for each in run.transitions)
    return redirected or page_asked_for(incident) is not None or bool(_SIGN_IN.search(page))


def page_asked_for(incident: Incident) -> str | None:
    """The page that the test opened, if it did nothing more there before it failed."""
    for step in reversed(incident.run.steps[: incident.pair.index or 0]):
        if step.action == "goto":
            return step.target
        if not step.matcher and not step.action.startswith("wait"):
            return None
    return None


def closed_overlay(pair: StepPair) -> str | None:
    """The dialog or menu that held the element, if none is open now."""
    own, now = _own_place(pair), pair.page_now
    if own is None or now is None or lacks_content(now):
        return None
    overlay = next((box.node for box in own.ancestors() if box.node.role in _OVERLAYS), None)
    if overlay is None or any(family(node.role) == family(overlay.role) for node in now.walk()):
        return None
    return None if is_still_shown(pair) else label_of(overlay)


def is_another_screen(pair: StepPair) -> bool:
    """Whether most of what stood around the element is gone too, though the address is the same."""
    own, now = _own_place(pair), pair.page_now
    if own is None or now is None or pair.page_then is None or lacks_content(now):
        return False
    overlay = next((box for box in own.ancestors() if box.node.role in _OVERLAYS), None)
    if _is_in_shell(own) and is_still_shown(pair):
        return False
    content = overlay.node if overlay else _without_shell(pair.page_then)
    itself = (own.node.role, own.node.name)
    around = _known(content, itself) or _known(pair.page_then, itself)
    lost = [each for each in around if each not in set(listed_elements(now))]
    if not lost or len(lost) < (1 - _SAME_SCREEN) * len(around) - 1e-9:
        return False
    titles = [each for each in around if each[0] in ("heading", "dialog")]
    if titles and titles[0] not in lost:
        return False  # the same screen, with other content
    return len(lost) > 1 or (bool(titles) and not is_still_shown(pair, by_words=False))


def new_menu_opener(pair: StepPair) -> Position | None:
    """A new control that opens a menu, where the element is gone and nothing like it is shown."""
    then, now = pair.page_then, pair.page_now
    if pair.element is None or pair.element.role not in CONTROLS or then is None or now is None:
        return None
    if pair.element.attributes.get(HAS_POPUP) or is_still_shown(pair, by_words=False):
        return None
    known = [node for node in then.walk() if node.role in CONTROLS]
    openers = (place for place in Layout(now).places if place.node.attributes.get(HAS_POPUP))
    return next((p for p in openers if not any(_is_same(p.node, each) for each in known)), None)


def came_late(pair: StepPair) -> bool:
    """Whether the locator that found nothing does find its element in the page at the failure."""
    locator, now = from_stored(pair.step.locator), pair.page_now
    if locator is None or now is None:
        return False
    return len(Resolver(Layout(now), past_data=True).find(locator.parts) or ()) == 1


def is_gone(pair: StepPair) -> bool:
    """Whether the page has lost the element, and has nothing new that it could have become."""
    old, then, now = pair.element, pair.page_then, pair.page_now
    if old is None or then is None or now is None or any(map(lacks_content, now.walk())):
        return False
    if old.role not in CONTROLS or not words_of(old) or is_still_shown(pair, by_words=False):
        return False
    known = {(node.role, node.name) for node in then.walk()}
    new = (node for node in now.walk() if (node.role, node.name) not in known)
    return not any(node.role in CONTROLS and could_become(old, node.role, node.tag) for node in new)


def disabled_lookalike(pair: StepPair) -> Node | None:
    """What the element has become, if the step acts on it and it now takes no action."""
    found = list(lookalikes(pair)) if is_action(pair.step) else []
    return found[0] if found and all(node.disabled for node in found) else None


def is_still_shown(pair: StepPair, *, by_words: bool = True) -> bool:
    """Whether the page at the failure has the element's words, or else any sign of it."""
    return next(lookalikes(pair, by_words=by_words), None) is not None


def lookalikes(pair: StepPair, *, by_words: bool = False) -> Iterator[Node]:
    old = pair.element
    for node in pair.page_now.walk() if old and pair.page_now else ():
        if old and look_alike(old, node) and (not by_words or have_same_words(old, node)):
            yield node


def newly_shown(pair: StepPair) -> list[str]:
    """The first few things that the page did not show before, the most prominent first.

    The last pass kept none of the page's data, so of that only what stands out is told: an alert,
    or what is now in the element's place.
    """
    then, now, own = pair.page_then, pair.page_now, _own_place(pair)
    if then is None or now is None:
        return []
    known = {(node.role, node.name or node.text) for node in then.walk()}
    new = [*_without_shell(now).walk()]
    if pair.full_page:
        texts = [node for node in pair.full_page.walk() if node.text and not node.name]
        same = [node for node in texts if own and _is_built_like(own.node, node)]
        new += [node for node in texts if node.role in _MESSAGES] + same * (len(same) == 1)
        if not any(node.role == "heading" and ELISION in node.name for node in then.walk()):
            new[:0] = (node for node in pair.full_page.walk() if node.role == "heading")
    new = [
        node for node in new if words_of(node) and (node.role, node.name or node.text) not in known
    ]
    new.sort(key=lambda node: node.role not in _PROMINENT)
    return list(dict.fromkeys(map(label_of, new)))[:_MOST_SHOWN]


def _is_built_like(old: Node, new: Node) -> bool:
    return (old.role, old.tag, old.attributes) == (new.role, new.tag, new.attributes)


def _are_rows_of_a_list(old: Element, new: Element) -> bool:
    """`.first()` is meant to find whichever row is first, and rows come and go between runs."""
    targets = old.attributes.get("href", ""), new.attributes.get("href", "")
    if "/:" in targets[0] and targets[0] == targets[1]:
        return True
    return old.role == new.role and old.role not in CONTROLS


def _shows(page: Node | None, element: Element, beside: Element) -> bool:
    if page is None:
        return bool(words_of(element)) and (element.name or element.text) in beside.neighbours
    return any(look_alike(element, node) and not look_alike(beside, node) for node in page.walk())


def _marks(element: Element) -> tuple[object, ...]:
    return element.tag, element.attributes, element.ancestors


def _own_place(pair: StepPair) -> Position | None:
    old = pair.element
    if old is None or pair.page_then is None:
        return None
    places = [
        place
        for place in Layout(pair.page_then).places
        if (place.node.role, place.node.name, place.node.attributes.get("id"))
        == (old.role, old.name, old.attributes.get("id"))
    ]
    return places[min(old.rank, len(places) - 1)] if places else None


def _is_same(one: Node, other: Node) -> bool:
    return look_alike(one, other) or (one.role, one.name) == (other.role, other.name)


def _is_in_shell(place: Position) -> bool:
    return any(box.node.role in _SHELL for box in place.ancestors())


def _without_shell(node: Node) -> Node:
    kept = tuple(_without_shell(child) for child in node.children if child.role not in _SHELL)
    return Node(node.role, node.name, node.tag, node.text, node.attributes, kept)


def _known(tree: Node, but: tuple[str, str]) -> list[tuple[str, str]]:
    return [each for each in listed_elements(tree) if each != but and words_of(Node(*each))]
