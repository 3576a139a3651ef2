"""What to write in place of a locator that is at fault, or why there is nothing to write."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from qamem.domain.diagnosis.causes import Finding
from qamem.domain.diagnosis.incidents import StepPair
from qamem.domain.diagnosis.proof import Objection, Surroundings, judge_step
from qamem.domain.locators import Locator, from_stored
from qamem.domain.matching import Candidate, candidates, resolve
from qamem.domain.matching.identity import label_of
from qamem.domain.matching.writing import LocatorWriter
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import Element, Node
from qamem.domain.runs import Step


@dataclass(frozen=True)
class Option:
    """A locator that may be written, and what it finds."""

    locator: Locator
    element: Element | None


@dataclass(frozen=True)
class Known:
    """What memory holds on the fixes of a locator."""

    verified: Sequence[Option] = ()
    refuted: Collection[str | None] = ()
    # Whether `qamem verify` looked for a locator on the live page, and did not find it alone.
    failed_live: Callable[[str], bool] = lambda _: False
    has_held: bool | None = None  # None: only reports have named it, and they show no passing step


@dataclass(frozen=True)
class Suggestion:
    advice: str = ""
    options: tuple[Option, ...] = ()  # for one element, best first
    candidates: tuple[Candidate, ...] = ()


def suggest(finding: Finding, known: Known) -> Suggestion:
    pair, broken = finding.pair, from_stored(finding.pair.step.locator)
    if finding.blame != "locator" or broken is None:
        return Suggestion(_advice_without_fix(finding, broken))
    misled = finding.difference == "earlier_step"
    found = (
        candidates(broken, pair.element, pair.page_then, pair.page_now, finds_another=misled)
        if pair.page_now
        else []
    )
    untried = tuple(each for each in found if each.locator.code not in known.refuted)
    proven = [
        option
        for option in known.verified
        if matches_in(pair.page_now, option.locator.code) in (1, None)
        and objection_to(pair.step, pair.element, option) is None
    ]
    best = next((each for each in untried if not known.failed_live(each.locator.code)), None)
    written = _options_for(best, pair, known) if best and best is found[0] else []
    if proven:
        advice = "Use the verified repair: a test has passed with it."
        return Suggestion(advice, (proven[0], *written), untried)
    if written:
        advice = "A candidate is a hypothesis until a test passes with it."
        return Suggestion(advice, tuple(written), untried)
    if best:
        return Suggestion(_why_not_written(best, pair), (), untried)
    if found:
        advice = "What best matches the element has already failed, in a run or a live page."
        return Suggestion(advice, (), untried)
    return Suggestion(f"No candidate: {_why_no_candidate(pair, known)}")


def objection_to(step: Step, found: Element | None, option: Option) -> Objection | None:
    """Why a step may not be given a new locator. `found` is its element when it last held."""
    old = replace(step, element=found, ok=True, verdict="held" if found or step.verdict else None)
    new = replace(old, locator=option.locator.code, element=option.element)
    return judge_step(old, new, Surroundings(is_followed=True, is_identified=True))


def matches_in(tree: Node | None, code: str | None) -> int | None:
    """None if the tree cannot tell."""
    locator = from_stored(code)
    found = resolve(locator, tree) if locator and tree else None
    return None if found is None else len(found)


def _options_for(candidate: Candidate, pair: StepPair, known: Known) -> list[Option]:
    """A position may find another element tomorrow, and hides a duplicate today."""
    if candidate.sign is None:
        return []
    locators = (candidate.locator, *candidate.alternatives)
    options = (
        Option(locator, candidate.element)
        for locator in locators
        if locator.code not in known.refuted and not locator.positional
    )
    return [each for each in options if objection_to(pair.step, pair.element, each) is None]


def _why_not_written(best: Candidate, pair: StepPair) -> str:
    was = label_of(pair.element) if pair.element else "the element"
    if best.sign is None:
        return (
            f"No patch: {label_of(best.element)} stands where {was} stood, but nothing shows that "
            "it is the same element. Use the candidate only if it means the same."
        )
    objection = objection_to(pair.step, pair.element, Option(best.locator, best.element))
    why = objection.reason if objection else "only its position tells the element from others"
    return f"No patch: {why}."


def _why_no_candidate(pair: StepPair, known: Known) -> str:
    if pair.page_now is None:
        return (
            "memory has no picture of the page as it is now. Run the test with `qamem run`, or "
            "look at the live page with `qamem verify`."
        )
    matches = matches_in(pair.page_now, pair.step.locator)
    if matches == 1 and not pair.step.ok:
        return "the page did hold the element in the end, so it may have come late."
    if matches and matches > 1:
        return "nothing tells which of the elements that it matches is the one meant."
    if known.has_held:
        return "the element is gone, or nothing on the page is surely the same one."
    unseen = "it has never held" if known.has_held is False else "no report shows what it found"
    return f"{unseen}, and nothing on the page is like what it asks for."


def _advice_without_fix(finding: Finding, broken: Locator | None) -> str:
    now = finding.pair.page_now
    if finding.blame == "flaky":
        return ""
    if finding.opener and now and broken:
        layout = Layout(now)
        opener = LocatorWriter(layout).locator(layout.places[finding.opener.index], broken)
        step = f"{opener.code}.click()" if opener else "open the menu"
        return f"Keep the locator. If the element is in that menu, add a step before it: {step}."
    if finding.difference == "late":
        return "Keep the locator. Find out what the page was waiting for, or wait longer."
    if finding.difference == "text":
        return (
            "No patch: the text is what the test checks. Change it only if the app is meant to "
            "say something else now."
        )
    if finding.difference == "gone":
        return "No candidate: the element is gone. If that is not meant, mend the app."
    is_innocent = broken and finding.spares_locator
    return "Leave the locator as it is: it is not the cause." if is_innocent else ""
