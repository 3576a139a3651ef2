"""What a caller's `to` means: a page, or something that a helper or a test does."""

import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from qamem.domain.flows.legs import Leg
from qamem.domain.flows.ways import MOST_RUNS_READ, Ways
from qamem.domain.runs import Run, Step
from qamem.domain.search.goals import Wish, words_of
from qamem.domain.suite.helpers import Helper, HelperCall

_NEAREST = 5


class Goal(NamedTuple):
    said: str  # the page, the helper's name, or the test's title
    proofs: Sequence[Sequence[Leg]]
    page: str | None = None


class Helpers(Protocol):
    def helpers_in(self, run: Run) -> list[Helper]: ...

    def calls_in(self, run: Run) -> list[HelperCall]: ...


def goals_for(text: str, ways: Ways, helpers: Helpers) -> Iterator[Goal]:
    """Those that some words may mean, the likeliest first."""
    wish = Wish.of(text)
    if not wish.words:
        return
    pages = (Goal(page, ways.arrivals(page), page) for page in pages_for(wish, ways))
    if not wish.is_a_deed:
        yield from pages
    if not wish.is_a_place:
        yield from _helpers(wish, ways, helpers)
        yield from _tests(wish, ways)
    yield from pages


def pages_for(wish: Wish, ways: Ways) -> list[str]:
    """By its path, or else by its heading or the link that leads to it."""
    by_path = [page for page in ways.pages if wish.words <= words_of(_path_words(page))]
    by_name = (page for page in ways.pages if _is_called(page, wish, ways))
    closest = sorted(by_path, key=lambda page: (len(words_of(_path_words(page))), len(page), page))
    return closest or list(by_name)


def nearest(text: str, known: Sequence[str]) -> list[str]:
    """Those with most words in common, and then the most alike in spelling."""
    wanted, spelling = words_of(text), difflib.SequenceMatcher(b=text.casefold()[:200])

    def similarity(name: str, exact: bool) -> tuple[int, float]:
        spelling.set_seq1(name.casefold())
        return len(wanted & words_of(name)), spelling.ratio() if exact else spelling.quick_ratio()

    rough = sorted(known, key=lambda name: similarity(name, False), reverse=True)[: 10 * _NEAREST]
    return sorted(rough, key=lambda name: similarity(name, True), reverse=True)[:_NEAREST]


def _path_words(page: str) -> str:
    return "home" if page == "/" else " ".join(p for p in page.split("/") if not p.startswith(":"))


def _is_called(page: str, wish: Wish, ways: Ways) -> bool:
    def names_it(step: Step | None, role: str) -> bool:
        element = step.element if step else None
        return element is not None and element.role == role and words_of(element.name) == wish.words

    runs = ways.visitors(page)[:MOST_RUNS_READ]
    if not any(names_it(s, "link") or names_it(s, "heading") for run in runs for s in run.steps):
        return False
    lasts = (legs[-1].actions[-1] for legs in ways.arrivals(page))
    return any(names_it(last.step, "link") or names_it(last.check, "heading") for last in lasts)


def _helpers(wish: Wish, ways: Ways, helpers: Helpers) -> Iterator[Goal]:
    users: dict[str, list[Run]] = {}
    for run in (each for each in ways.runs if any(step.stack for step in each.steps)):
        for helper in helpers.helpers_in(run):
            if helper.steps and wish.is_met_by(helper.short_name):
                users.setdefault(helper.name, []).append(run)
    for name in sorted(users, key=lambda name: len(words_of(name))):
        # A test may call it to see it fail.
        happy = [run for run in users[name] if Wish.of("").is_met_by(run.case.title)]
        proofs = [
            legs
            for run in (happy or users[name])[:MOST_RUNS_READ]
            for helper, steps in helpers.calls_in(run)
            if helper.name == name and (legs := _through(ways.legs(run), steps))
        ]
        yield Goal(name, [legs for legs in proofs if legs[-1].target != legs[-1].source] or proofs)


def _through(legs: Sequence[Leg], steps: range) -> list[Leg]:
    """A run's legs up to the end of a helper's call, if that acted at all."""
    kept = [
        leg._replace(actions=own, is_plain=False) if len(own) < len(leg.actions) else leg
        for leg in legs
        if (own := tuple(action for action in leg.actions if action.place < steps.stop))
    ]
    return kept if kept and kept[-1].actions[-1].place in steps else []


def _tests(wish: Wish, ways: Ways) -> Iterator[Goal]:
    fitting: dict[str, list[Run]] = {}
    for run in ways.runs:
        if wish.is_met_by(run.case.title):
            fitting.setdefault(run.case.title, []).append(run)
    for title in sorted(fitting, key=lambda title: len(words_of(title) - wish.words)):
        yield Goal(title, [legs for run in fitting[title] if (legs := ways.legs(run))])
