"""A passing run as legs: what it did on one page before it was on the next.

A goto is a leg of its own, and can be taken from anywhere. A leg is plain if it only moves the
browser. Any other may have changed something, so all that follows it in its run may need it.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from qamem.domain.locators import from_stored
from qamem.domain.pages.tree import ELISION, HAS_POPUP
from qamem.domain.pages.variables import has_variables
from qamem.domain.privacy.secret_patterns import is_secret_field
from qamem.domain.runs import Run, Step
from qamem.domain.timeline.events import ACTING
from qamem.domain.trust.sanitise import clean

ON_AN_ELEMENT = frozenset({
    "blur", "check", "click", "dblclick", "fill", "focus", "hover", "press", "pressSequentially",
    "selectOption", "setInputFiles", "tap", "uncheck",
})  # fmt: skip
_ON_THE_PAGE = frozenset({
    "goBack", "goForward", "goto", "keyboard.insertText", "keyboard.press", "keyboard.type",
    "reload",
})  # fmt: skip
# What these did is not recorded. Most only read, so a way may leave them out if it says so.
UNSEEN = frozenset({"$eval", "elementHandle", "evaluate", "evaluateHandle", "fetch"})
_ACTIONS = (ACTING | ON_AN_ELEMENT) - UNSEEN
_SHOWS = frozenset({"toBeVisible", "toBeEditable", "toBeEnabled", "toContainText", "toHaveText"})


class Action(NamedTuple):
    place: int  # among the run's steps
    step: Step
    page: str | None  # None: a goto, or it is not known
    reached: tuple[str, ...]  # the pages on which the test then was, in order
    check: Step | None  # the first element that the test then saw, on the last of them


class Leg(NamedTuple):
    run: Run
    actions: tuple[Action, ...]
    source: str | None
    target: str | None
    key: tuple[object, ...]  # equal for legs that do the same
    after: frozenset[tuple[object, ...]]  # the keys of its run's earlier legs that were not plain
    unseen: tuple[Step, ...]  # of its run, up to its end
    is_plain: bool

    @property
    def can_replay(self) -> bool:
        return all(_can_replay(each.step) for each in self.actions)

    @property
    def is_goto(self) -> bool:
        return self.actions[0].step.action == "goto"

    @property
    def signs_in(self) -> bool:
        """One password, and then another page. Signing up asks for more."""
        typed = [each.step for each in self.actions if each.step.action == "fill"]
        passwords = sum(map(is_a_password, typed))
        return passwords == 1 and len(typed) <= 3 and self.target not in (None, self.source)


def legs_of(run: Run, name: Callable[[str], str]) -> list[Leg]:
    """The run has its pages' stored names, and `name` gives the template of one."""
    legs: list[Leg] = []
    after: frozenset[tuple[object, ...]] = frozenset()
    for actions in _grouped(list(_actions(run, name))):
        first, last = actions[0], actions[-1]
        target = last.reached[-1] if last.reached else None
        key = tuple((a.page, a.step.action, a.step.locator or a.step.target) for a in actions)
        unseen = tuple(step for step in run.steps[: last.place] if step.action in UNSEEN)
        is_plain = _is_plain(actions, target, name)
        legs.append(Leg(run, actions, first.page, target, key, after, unseen, is_plain))
        after = after if is_plain else after | {key}
    return legs


def is_a_password(step: Step) -> bool:
    by_type = step.element is not None and step.element.attributes.get("type") == "password"
    return by_type or is_secret_field(step.locator or "")


def _actions(run: Run, name: Callable[[str], str]) -> Iterator[Action]:
    own = [
        (index, step)
        for index, step in enumerate(run.steps)
        if step.ok and step.part not in ("cleanup", "handler")
    ]
    starts = [place for place, (_, step) in enumerate(own) if step.action in _ACTIONS]
    here = None
    for start, end in pairwise([*starts, len(own)]):
        index, step = own[start]
        page = None if step.action == "goto" else name(step.page) if step.page else here
        later = [each for _, each in own[start + 1 : end + 1]]
        stored = [seen for each in later if (seen := _page_shown(each, run))] or _led_to(step, run)
        reached = tuple(dict.fromkeys(map(name, reversed(stored))))[::-1]
        here = reached[-1] if reached else None
        checks = (s for s in later if _shows_an_element(s) and s.page and name(s.page) == here)
        yield Action(index, step, page, reached, next(checks, None))


def _page_shown(step: Step, run: Run) -> str | None:
    """The page that a step proves the test to have been on."""
    if step.verdict == "held":
        return step.page
    is_a_check = step.matcher == "toHaveURL" and not step.negated
    named = step.target if step.action == "waitForURL" else step.expected if is_a_check else None
    if step.action == "waitForURL" or any(visit.page == named for visit in run.visits):
        return named
    return step.page if is_a_check or step.matcher == "toHaveTitle" else None


def _led_to(step: Step, run: Run) -> list[str]:
    """Where an action ended, if no later step shows it."""
    page = step.target if step.action == "goto" else step.page
    ways = {(way.source, way.via): way.target for way in run.transitions if way.via}
    if step.action != "goto":
        page = ways.get((page or "", step.locator or ""), page)
    redirects = {way.source: way.target for way in run.transitions if way.kind == "redirect"}
    while page in redirects and (step.action == "goto" or page != step.page):
        page = redirects.pop(page)
    return [page] if page and any(visit.page == page for visit in run.visits) else []


def _shows_an_element(step: Step) -> bool:
    waits = step.action == "waitFor" and step.expected in (None, "visible")
    is_shown = step.matcher in _SHOWS or waits or step.action in ("click", "fill")
    return is_shown and step.verdict == "held" and not step.negated and _is_intact(step)


def _grouped(actions: Sequence[Action]) -> Iterator[tuple[Action, ...]]:
    leg: list[Action] = []
    for action in actions:
        if leg and action.page != leg[-1].page:
            yield tuple(leg)
            leg = []
        leg.append(action)
        if action.step.action == "goto" or action.reached[-1:] != (action.page,):
            yield tuple(leg)
            leg = []
    if leg:
        yield tuple(leg)


def _is_plain(actions: Sequence[Action], target: str | None, name: Callable[[str], str]) -> bool:
    """A goto or a link that led where it said. Which record a page shows is a choice, too."""
    *openers, last = (each.step for each in actions)
    link = last.element.attributes.get("href") if last.element and last.action == "click" else None
    asked = last.target if last.action == "goto" else link
    only_open = all(
        step.action == "hover" or (step.element and HAS_POPUP in step.element.attributes)
        for step in openers
    )
    if not (asked and target and only_open) or has_variables(target):
        return False
    return name(asked) == target or (asked.startswith("#") and target.endswith(asked))


def _can_replay(step: Step) -> bool:
    if step.action.endswith("press") and not step.argument:
        return False
    if step.action == "goto":
        return bool(step.target) and ELISION not in (step.argument or "") and _is_intact(step)
    locator = from_stored(step.locator)
    if step.action not in ON_AN_ELEMENT or locator is None:
        return step.action in _ON_THE_PAGE
    # What is picked by its place cannot be told from its neighbour, unless it was described.
    return _is_intact(step) and (step.element is not None or not locator.positional)


def _is_intact(step: Step) -> bool:
    """Text that an agent may not be shown is no part of any flow."""
    element = step.element
    seen = (element.name, element.text, element.item, *element.regions) if element else ()
    given = element.attributes.values() if element else ()
    texts = (step.locator, step.target, step.page, *seen, *given)
    return all(clean(text) == text for text in texts if text)
