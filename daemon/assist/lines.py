"""Memory in as few bytes as an agent needs: one line for an element, a few for a diagnosis.

A line begins with qamem's own verdict, which stored text can then neither forge nor cut off.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from typing import TYPE_CHECKING, Any

from qamem.domain.learning import policy
from qamem.domain.learning.facts import (
    AssertionFact,
    EpisodeFact,
    Fact,
    FailureFact,
    LocatorFact,
    NoteFact,
    RepairFact,
    RouteFact,
)
from qamem.domain.learning.learnings import Belief
from qamem.domain.search.scoring import answers
from qamem.domain.trust.sanitise import clean, wrap

if TYPE_CHECKING:
    from qamem.daemon.recall.recall import Ranked

Json = Mapping[str, Any]

REPLY_BYTES = 2500
NOT_LIVE = "NOT FOUND ON A LIVE PAGE"
_PROSE, _NAME, _HEADLINE = 300, 40, 80
_IN_FULL, _LATE_PROSE = 10, 130
_MOST_LISTED = 3
_DOUBTS: dict[policy.State, str] = {
    "stale": "STALE",
    "contradicted": "FAILED LAST TIME",
    "unverified": "UNVERIFIED",
}
_CAUSES = {
    "locator": "The locator is the cause",
    "app": "The app is the cause, so do not change the test to fit",
    "flaky": "Flaky",
    "unknown": "Unknown cause",
    "none": "Not failing",
}


def block(lines: Iterable[str], most_bytes: int) -> str:
    """The untrusted element, or nothing if there are no lines."""
    lines, limit = list(lines), most_bytes
    while lines and limit > 0:
        text = wrap(lines, limit)
        size = len(text.encode(errors="replace"))
        if size <= most_bytes:
            return text
        limit = min(limit - 1, len(text) * most_bytes // size)
    return ""


def element_line(
    beliefs: Sequence[Belief], warnings: Iterable[str | None] = (), *, here: bool = False
) -> str:
    """The first fact, and what the others add. `here` leaves out its page and its id."""
    first, *others = beliefs
    fact = first.learning.fact
    is_altered = fact.locator is not None and clean(fact.locator) != fact.locator
    verdict = ", ".join(filter(None, [_sureness(first), *warnings, "ALTERED" * is_altered]))
    said = [_subject(fact) + _where(fact, here) + _news(fact)]
    said += (_addition(each, fact, here) for each in others)
    cited = "" if here else f"{first.learning.id} "
    return f"[{cited}{verdict}] {''.join(dict.fromkeys(said))}"


def recall_block(ranked: Sequence["Ranked"], first: Sequence[str] = ()) -> str:
    """The further down, the less of an answer's prose is given, so that more answers fit."""

    def line(rank: int, one: "Ranked") -> str:
        warnings = one.scope["flaky"] and "flaky", one.scope["projects"], one.warning and NOT_LIVE
        said = element_line([each.belief for each in (one, *one.also)], warnings)
        is_prose = isinstance(one.belief.learning.fact, NoteFact | EpisodeFact | FailureFact)
        return clean(said, _LATE_PROSE) if is_prose and rank >= _IN_FULL else said

    is_clear = any(answers(each.relevance.match) for one in ranked for each in (one, *one.also))
    lead = [] if is_clear else ["Nothing clearly answers this. The nearest:"]
    return block([*first, *lead, *starmap(line, enumerate(ranked))], REPLY_BYTES)


def _addition(belief: Belief, first: Fact, here: bool) -> str:
    fact, doubt = belief.learning.fact, _DOUBTS.get(policy.state_of(belief))
    is_same = fact.locator is not None and fact.locator == first.locator
    is_beside = fact.page == first.page or _where(fact, here) == _where(first, here)
    where = "" if is_beside else _where(fact, here)
    if is_same and not (where or isinstance(fact, AssertionFact)):
        return _news(fact)
    subject = _subject(fact).replace(fact.locator or "", "it") if is_same else _subject(fact)
    return f"; {f'[{doubt}] ' if doubt else ''}{subject}{where}{_news(fact)}"


def _sureness(belief: Belief) -> str:
    tally = belief.learning.tally
    runs = tally.support or len(belief.evidence)
    if tally.is_only_observed:
        return "observed"
    if isinstance(belief.learning.fact, FailureFact):
        return "failure" if runs < 2 else f"{runs} failures"
    passes = f"{runs} pass{'es' * (runs != 1)}"
    counted = passes if tally.support or not tally.held else "seen"
    return ", ".join(filter(None, [counted, _DOUBTS.get(policy.state_of(belief))]))


def _subject(fact: Fact) -> str:
    match fact:
        case AssertionFact():
            return fact.code
        case RepairFact():
            return fact.after
        case FailureFact():
            return fact.locator or f'"{clean(fact.title, _NAME)}"'
        case LocatorFact():
            name = fact.described[1]
            is_plain = not name.strip("…") or name.casefold() in fact.locator.casefold()
            return fact.locator if is_plain else f'{fact.locator} "{clean(name, _NAME)}"'
        case RouteFact():
            return fact.locator or fact.kind
    return clean(fact.text, _PROSE)


def _where(fact: Fact, here: bool) -> str:
    if isinstance(fact, NoteFact):
        return ""  # it names its own page
    page = f" on {fact.page}{' and others' * fact.shared}" if fact.page and not here else ""
    return page + (f" in {fact.region}" if fact.region else "")


def _news(fact: Fact) -> str:
    match fact:
        case RouteFact():
            return f" → {fact.target}"
        case RepairFact():
            return f" (verified repair of {fact.before})"
        case FailureFact():
            return f" failed: {clean(fact.headline, _HEADLINE)}"
    return ""


def diagnosis_lines(diagnosis: Json) -> Iterator[str]:
    """Of a diagnosis as `memory_suggest_repair` gives it. The fix comes first, to survive a cut."""
    subject = " on ".join(filter(None, (diagnosis["locator"], diagnosis["pageUrl"])))
    cause = _CAUSES.get(diagnosis["cause"], _CAUSES["unknown"])
    yield f"{cause}: {f'{subject}: ' if subject else ''}{diagnosis['reason']}"
    edits = [edit for edit in diagnosis["edit"] if edit["new"]]
    for edit in edits[:_MOST_LISTED]:
        yield f"Fix: in {edit['file']}:{edit['line']} replace {edit['old']} with {edit['new']}"
    if more := [f"{edit['file']}:{edit['line']}" for edit in edits[_MOST_LISTED:]]:
        yield f"Likewise at {_some(more, 10)}"
    if diagnosis["suggestion"] and not edits:
        places = [f"{edit['file']}:{edit['line']}" for edit in diagnosis["edit"]]
        yield f"Fix: use {diagnosis['suggestion']}{f' at {_some(places)}' if places else ''}"
    for fix in diagnosis["verified"][:1]:
        yield f"Verified by {_some(fix['evidence'], 1)}: {fix['change']}"
    for each in [] if diagnosis["suggestion"] else diagnosis["candidates"][:2]:
        yield f"Candidate, not shown to be the same element: {each['locator']}"
    if tried := [fix["change"] for fix in diagnosis["alreadyFailed"]]:
        yield f"Already tried, and failed: {_some(tried)}"
    yield from filter(None, [diagnosis["advice"], *diagnosis["warnings"][:2]])
    if failures := diagnosis["failures"]:
        yield f"Failing: {_some([*dict.fromkeys(map(_test, failures))])} ({failures[0]['id']})"
    for later in diagnosis.get("laterFailures", ()):
        fix = f" Fix: use {later['suggestion']}" if later["suggestion"] else ""
        yield f"Also failed at {later['locator'] or 'a check'}: {later['reason']}.{fix}"


def review_line(test: Json) -> str:
    """Of one test as `memory_review_fixes` gives it."""
    verdict = f"{'sound' if test['sound'] else 'NOT SOUND'}, {test['verdict']}"
    return f"[Review: {verdict}] {_test(test)}: {clean(test['reason'], _PROSE)}"


def _test(test: Json) -> str:
    return f'{test["specPath"]} "{clean(test["title"], _HEADLINE)}"'


def _some(items: Sequence[str], most: int = _MOST_LISTED) -> str:
    more = len(items) - most
    return ", ".join(items[:most]) + (f" and {more} more" if more > 0 and most > 1 else "")
