"""Whether an edit keeps what a test proves: the same elements, and every check as strong.

Memory, patches and `review` all ask here. Text in a check's locator is an expected value. When in
doubt, an edit does not keep the proof.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from qamem.domain.diagnosis.alignment import edited_blocks, is_action, shape, unchanged_pairs
from qamem.domain.diagnosis.comparison import were_both_there
from qamem.domain.diagnosis.incidents import Trees, is_check, page_at, with_element
from qamem.domain.learning.extraction import assertion_in
from qamem.domain.learning.facts import is_pattern
from qamem.domain.locators import (
    By,
    EnterFrame,
    HasText,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    Text,
    from_stored,
)
from qamem.domain.locators.parts import walk
from qamem.domain.matching import identity
from qamem.domain.matching.element_similarity import in_same_item, meaning, tokens
from qamem.domain.pages.tree import Element, Node
from qamem.domain.privacy.placeholders import PLACEHOLDER
from qamem.domain.runs import Run, Step

Flaw = Literal["weakened", "expectation_changed", "other_element"]

_ANY_PAGE = ("locator('body')", "locator('html')", "locator(':root')", "locator('*')")
_TEXT_MATCHERS = ("toHaveText", "toContainText", "toHaveAccessibleName")
_STRONGER = {
    "toBeAttached": ("toBeVisible", "toBeInViewport", *_TEXT_MATCHERS),
    "toBeVisible": ("toBeInViewport", *_TEXT_MATCHERS),
    "toContainText": ("toHaveText",),
    "toContainClass": ("toHaveClass",),
}
_OPPOSITES = ({"toBeVisible", "toBeHidden"}, {"toBeEnabled", "toBeDisabled"})
# They act on an element that a user could not: a hidden, covered or disabled one.
_BYPASSES = ("dispatchEvent", "evaluate", "evaluateHandle")
_FORCED = "forced"
_TEXT_IN_QUERY = re.compile(
    r"""(?:(?::|:has-)text(?:-is)?|text\(\)|normalize-space\(\.?\)|\(\.)\s*[(=,]\s*(["'])(.+?)\1"""
)


class Objection(NamedTuple):
    flaw: Flaw
    reason: str


class Surroundings(NamedTuple):
    """What else is known of an edited step."""

    page_then: Node | None = None
    page_now: Node | None = None
    is_followed: bool = False  # a later step of the test depends on what it did
    is_identified: bool = False  # it is known by other means to be the same element


def judge_test(steps: Sequence[Step], before: Run, after: Run, trees: Trees) -> Objection | None:
    """`steps` are the test as it was meant to go, and `before` the run that shows their pages."""
    edit = _TestEdit(steps, before, after, trees)
    return edit.caught_error() or edit.changed_action() or edit.changed_check()


class _TestEdit:
    def __init__(self, steps: Sequence[Step], before: Run, after: Run, trees: Trees) -> None:
        self._old = [with_element(step, before) for step in steps]
        self._new = [with_element(step, after) for step in after.steps]
        self._before, self._after, self._trees = before, after, trees
        self._blocks = edited_blocks(self._old, self._new)
        self._renamed: set[tuple[str | None, str | None]] = set()

    def caught_error(self) -> Objection | None:
        """A step that also failed in the pass before is a fallback, and was always caught."""
        before = self._before
        fallbacks = {shape(step) for step in before.steps if before.passed and not step.ok}
        for _, now in unchanged_pairs(self._old, self._new):
            step = self._new[now]
            if not step.ok and _counts(step) and shape(step) not in fallbacks:
                return _caught(step)
        return None

    def changed_action(self) -> Objection | None:
        old, new = self._old, self._new
        for removed, block in self._blocks:
            spare = [at for at in block if is_action(new[at])]
            for then in (at for at in removed if is_action(old[at]) and _counts(old[at])):
                options = [at for at in spare if _does_the_same(old[then], new[at])]
                now, objection = self._best(then, options)
                if objection:
                    return objection
                spare = [at for at in spare if at != now]
        return None

    def changed_check(self) -> Objection | None:
        old, new = self._old, self._new
        spare = [at for _, block in self._blocks for at in block if is_check(new[at])]
        edited = [(at, block) for gone, block in self._blocks for at in gone if is_check(old[at])]
        # A check for absence finds no element, so it relies on the renames that the others show.
        for then, block in sorted(edited, key=lambda each: old[each[0]].verdict is None):
            spare.sort(key=lambda at: (shape(new[at]) != shape(old[then]), at not in block, at))
            now, objection = self._best(then, spare)
            if now is not None and objection is None:
                spare.remove(now)
            elif now in block and (old[then].matcher or not new[now or 0].matcher):
                return objection
            elif old[then].matcher:
                return Objection("weakened", f"{code_of(old[then])} is no longer checked")
        return None

    def _best(self, then: int, options: Sequence[int]) -> tuple[int | None, Objection | None]:
        """The first option to which there is no objection, or else the first."""
        first: tuple[int | None, Objection | None] = None, None
        for now in options:
            objection = self._judge(then, now)
            if objection is None:
                self._renamed.add((self._old[then].locator, self._new[now].locator))
                return now, None
            first = first if first[1] else (now, objection)
        return first

    def _judge(self, then: int, now: int) -> Objection | None:
        old, new = self._old[then], self._new[now]
        is_moved = old.element and new.element and old.locator != new.locator
        around = Surroundings(
            page_then=page_at(self._before, old, self._trees) if is_moved else None,
            page_now=page_at(self._after, new, self._trees) if is_moved else None,
            is_followed=any(s.matcher or s.verdict == "held" for s in self._new[now + 1 :]),
            is_identified=not is_moved and (old.locator, new.locator) in self._renamed,
        )
        return judge_step(old, new, around)


def judge_step(old: Step, new: Step, around: Surroundings) -> Objection | None:
    """Whether `new` proves all that `old` did."""
    if not new.ok:
        return _caught(new)
    if is_check(old):
        return _weaker_check(old, new, around) or _another_element(old, new, around)
    bypasses = new.action in _BYPASSES and old.action not in _BYPASSES
    if bypasses or (new.expected == _FORCED != old.expected):
        return Objection("weakened", f"{code_of(new)} now acts where a user could not")
    return _another_element(old, new, around)


def expected_texts(step: Step) -> list[Pattern]:
    """The texts that a step's locator asks for. Those on the way into a frame only find it."""
    parts = _parts(step)
    entries = [at for at, part in enumerate(parts) if isinstance(part, EnterFrame)]
    return [text for part in walk(parts[entries[-1] if entries else 0 :]) for text in _texts(part)]


def shows_texts(page: Node | None, step: Step) -> bool:
    """Whether a page has all of a check's texts, so that only the way to them can be wrong."""
    shown = [text for node in page.walk() for text in _wordings(node)] if page else []
    return all(any(map(text.matches, shown)) for text in expected_texts(step))


def quoted(texts: Sequence[Pattern]) -> str:
    return " and ".join(f'"{t.value}"' if isinstance(t, Text) else f"/{t.source}/" for t in texts)


def code_of(step: Step) -> str:
    if check := assertion_in(step):
        return check.code
    if step.locator:
        return f"{step.locator}.{step.action}()"
    if step.matcher:
        return f"expect(…).{'not.' * step.negated}{step.matcher}()"
    return " ".join(filter(None, (step.action, step.target)))


def _caught(step: Step) -> Objection:
    return Objection("weakened", f"{code_of(step)} fails, and its error is caught")


def _counts(step: Step) -> bool:
    return step.part != "cleanup" and bool(step.locator or step.matcher)


def _does_the_same(old: Step, new: Step) -> bool:
    return old.action == new.action or old.locator == new.locator or new.action in _BYPASSES


def _weaker_check(old: Step, new: Step, around: Surroundings) -> Objection | None:
    was, now = _matcher(old), _matcher(new)
    changed = Objection("expectation_changed", f"{code_of(old)} became {code_of(new)}")
    weakened = Objection("weakened", f"{code_of(old)} became {code_of(new)}, which proves less")
    if old.negated != new.negated or {was, now} in _OPPOSITES:
        return changed
    if (old.locator is None) != (new.locator is None):
        return weakened
    if now != was and now not in _STRONGER.get(was, ()) and not _moved_into_locator(old, new):
        return weakened
    if new.locator != old.locator and (new.locator in _ANY_PAGE or _is_looser(old, new)):
        return weakened
    if old.verdict is not None and new.verdict is None:
        return weakened  # it now checks for absence, which any page passes
    if not _moved_into_locator(old, new) and (flaw := _expects_otherwise(old, new)):
        return changed if flaw == "expectation_changed" else weakened
    return _lost_text(old, new, around)


def _matcher(step: Step) -> str:
    if step.matcher:
        return step.matcher
    if step.target:
        return "toHaveURL"
    return "toBeHidden" if step.expected in ("hidden", "detached") else "toBeVisible"


def _expected(step: Step) -> str | None:
    expected = step.expected if step.matcher else step.target
    return expected and PLACEHOLDER.sub("${}", expected)


def _expects_otherwise(old: Step, new: Step) -> Flaw | None:
    was, now = _expected(old), _expected(new)
    if was is None or now == was:
        return None
    if not now or is_pattern(now):
        return "weakened"
    if is_pattern(was):
        source, _, flags = was[1:].rpartition("/")
        return None if Regex(source, flags).matches(now) else "expectation_changed"
    if old.matcher == "toContainText" and was in now:
        return None
    return "weakened" if new.matcher == "toContainText" and now in was else "expectation_changed"


def _moved_into_locator(old: Step, new: Step) -> bool:
    """`toHaveText('Paid')` on an element may become a check that the text "Paid" is visible."""
    if old.matcher not in _TEXT_MATCHERS or new.matcher != "toBeVisible" or not old.expected:
        return False
    wanted = Text(old.expected, exact=old.matcher != "toContainText")
    return any(_asks_as_much(wanted, text, new.element) for text in expected_texts(new))


def _is_looser(old: Step, new: Step) -> bool:
    """Whether the locator gained an alternative, or lost a state such as `checked`."""
    was, now = from_stored(old.locator), from_stored(new.locator)
    if was and now and now.union and not was.union:
        return True
    return not _states(old) <= _states(new)


def _states(step: Step) -> set[object]:
    roles = (part for part in walk(_parts(step)) if isinstance(part, Role))
    return {state for role in roles for state in role.states if state[0] != "level"}


def _lost_text(old: Step, new: Step, around: Surroundings) -> Objection | None:
    had, has = expected_texts(old), expected_texts(new)
    if new.matcher in _TEXT_MATCHERS and new.expected and not is_pattern(new.expected):
        has = [*has, Text(new.expected, exact=new.matcher != "toContainText")]
    lost = [t for t in had if not any(_asks_as_much(t, other, new.element) for other in has)]
    if not lost:
        return None
    others = [t for t in expected_texts(new) if t not in had]
    narrower = (isinstance(t, Regex) or any(_is_part_of(t, each) for each in lost) for t in others)
    if all(narrower):
        return Objection("weakened", f"{code_of(new)} no longer checks for {quoted(lost)}")
    if old.element and new.element and were_both_there(old.element, new.element, *around[:2]):
        return _moved(old, new)
    reason = f"the check expected {quoted(lost)}, and now expects {quoted(others)}"
    return Objection("expectation_changed", reason)


def _asks_as_much(old: Pattern, new: Pattern, found: Element | None) -> bool:
    if old == new or isinstance(new, Regex):
        return old == new
    if isinstance(old, Regex):
        return old.matches(new.value)
    old = Text(PLACEHOLDER.sub("${}", old.value), old.exact)
    if not old.matches(PLACEHOLDER.sub("${}", new.value)):
        return False
    return new.exact or not old.exact or bool(found and old.matches(found.name or found.text))


def _is_part_of(new: Text, old: Pattern) -> bool:
    return isinstance(old, Text) and Text(new.value).matches(old.value)


def _another_element(old: Step, new: Step, around: Surroundings) -> Objection | None:
    if old.locator == new.locator:
        return None
    was, now = old.element, new.element
    if around.is_identified:
        return None
    if is_check(old) and old.verdict is None and new.verdict is None and not (was or now):
        reason = f"{code_of(old)} became {code_of(new)}, which passes for any missing element"
        return Objection("other_element", reason)
    if was is None or now is None:
        return None
    if were_both_there(was, now, around.page_then, around.page_now) or _is_namesake(old, new):
        return _moved(old, new)
    if _takes_any_row(old, new):
        return Objection("weakened", f"{code_of(new)} no longer says which row it means")
    if identity.are_opposites(was, now) or identity.differ_in_numbers(was, now):
        return _moved(old, new)
    if identity.shared_signs(was, now):
        return None
    if is_check(old):
        pinned = expected_texts(old) or old.expected or old.matcher not in (None, *_STRONGER)
        return None if pinned else _moved(old, new)
    targets = {was.attributes.get("href"), now.attributes.get("href")}
    if len(targets - {None}) == 2 and not _share_a_word(was, now):
        return _moved(old, new)
    return None if around.is_followed or _share_a_word(was, now) else _moved(old, new)


def _is_namesake(old: Step, new: Step) -> bool:
    """Whether the new element has the old one's words, but in another row, dialog or frame."""
    was, now = old.element, new.element
    if was is None or now is None:
        return False
    in_frame = [any(isinstance(p, EnterFrame) for p in _parts(step)) for step in (old, new)]
    if not (was.namesakes or now.namesakes):
        return False
    if any(sign.kind in ("id", "test id") for sign in identity.shared_signs(was, now)):
        return was.namesakes > 0 and _in_another_row(was, now)
    moved = in_frame[0] != in_frame[1] or was.regions != now.regions
    return moved or _in_another_row(was, now) or (not was.item and was.ancestors != now.ancestors)


def _in_another_row(was: Element, now: Element) -> bool:
    if tokens(was.item) and tokens(now.item):
        return not in_same_item(was, now)
    return was.namesakes == now.namesakes and was.rank != now.rank


def _takes_any_row(old: Step, new: Step) -> bool:
    """Whether the words that chose a row were dropped, where rows are data and look all alike."""
    row = new.element.item if new.element else ""
    if not row or tokens(row) or _names_its_row(new) or not _names_its_row(old):
        return False
    was, now = _parts(old), _parts(new)
    return any(isinstance(part, Nth) for part in now) or all(part in was for part in now)


def _names_its_row(step: Step) -> bool:
    """Whether its locator asks for any text besides the element's own."""
    own = (step.element.name or step.element.text) if step.element else ""
    return any(not text.matches(own) for text in expected_texts(step))


def _share_a_word(was: Element, now: Element) -> bool:
    return bool(set(meaning(identity.words_of(was))) & set(meaning(identity.words_of(now))))


def _moved(old: Step, new: Step) -> Objection:
    was, now = (
        identity.label_of(step.element) if step.element else step.locator for step in (old, new)
    )
    what = "the check" if is_check(old) else f"the {old.action}"
    if was == now:
        return Objection("other_element", f"{what} on {was} moved to another one, {new.locator}")
    return Objection("other_element", f"{what} was on {was}, and is now on {now}")


def _parts(step: Step) -> tuple[Part, ...]:
    locator = from_stored(step.locator)
    return locator.parts if locator else ()


def _texts(part: Part) -> Iterator[Pattern]:
    match part:
        case Role(name=Text() | Regex() as name):
            yield name
        case By(kind, pattern) if kind != "testid":
            yield pattern
        case HasText(pattern, negated=False):
            yield pattern
        case RawSelector("text", body):
            yield Text(body.strip("\"'"), exact=body[:1] in "\"'")
        case RawSelector(_, body):
            yield from (Text(found[2]) for found in _TEXT_IN_QUERY.finditer(body))


def _wordings(node: Node) -> Iterator[str]:
    labels = (node.attributes.get(key) for key in ("aria-label", "placeholder", "title", "alt"))
    yield from filter(None, (node.name, node.text, *labels))
