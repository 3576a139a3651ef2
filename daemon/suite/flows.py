"""From a page or a goal to the best proven way there, and all that its caller needs to know."""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from qamem.daemon.store.reader import Reader
from qamem.domain.flows import goals
from qamem.domain.flows.goals import Goal
from qamem.domain.flows.legs import Leg
from qamem.domain.flows.moves import Move, moves_of, parameters_of
from qamem.domain.flows.replay import plan_for
from qamem.domain.flows.ways import SIGNED_IN, Way, Ways, after_signing_in
from qamem.domain.learning import policy
from qamem.domain.learning.extraction import fact_id_of
from qamem.domain.pages.names import origin_of, page_name
from qamem.domain.pages.variables import has_variables
from qamem.domain.runs import Run
from qamem.domain.search.goals import Wish
from qamem.domain.suite import preconditions
from qamem.domain.suite.helpers import Helper
from qamem.rollups import anchors
from qamem.rollups.suite import last_failures, last_passes

Reason = Literal["ok", "no_tests", "unknown_page", "unknown_goal", "not_passing", "no_way"]

_MOST_GOALS = 8
_ADDRESS = re.compile(r"https?://\S+|[/#]\S*|[\w.-]+(?::\d+)?/\S*")
_NO_WAY = (
    "No way to {} can be replayed. Each has a locator that has failed since, or a step that is not "
    "recorded in full, such as a drag or a click by position."
)


class Refusal(NamedTuple):
    reason: Reason
    note: str
    nearest: list[str]


class Flow(NamedTuple):
    goal: Goal
    way: Way
    moves: list[Move]
    sign_in: Way | None  # for a browser that turns out to have no session
    origin: str | None

    @property
    def signing_in(self) -> list[Move]:
        """The user who signs in is not the one whose email a later form asks for."""
        moves = moves_of(self.sign_in) if self.sign_in else []
        if self.sign_in and {*parameters_of(moves)} & {*parameters_of(self.moves)}:
            return moves_of(self.sign_in, prefix="sign_in_")
        return moves


class Flows:
    def __init__(self, reader: Reader, project: str | None) -> None:
        self._reader = reader
        self._view = reader.view
        self._suite = suite = reader.suite
        one_of_each = {run.case.project: run for run in suite.passing}.values()
        self._set_up = {run.id for one in one_of_each for run in suite.set_up_for(one)}
        runs = [
            r for r in suite.passing if project in (None, r.case.project) or r.id in self._set_up
        ]
        self._ways = Ways(runs, self._view.templates.name)
        self._named: dict[str, Run] = {}
        self._sound: dict[tuple[str, int], bool] = {}

    def find(self, to: str, source: str | None) -> Flow | Refusal:
        start = self._page(source) if source else None
        if source and start is None:
            return self._refusal(source)
        if _ADDRESS.fullmatch(to):
            page = self._page(to)
            meant = iter([Goal(page, self._ways.arrivals(page), page)] if page else [])
        else:
            meant = goals.goals_for(to, self._ways, self._suite)
        tried = []
        for goal in islice(meant, _MOST_GOALS):
            if way := self._ways.best(goal.proofs, start, self._is_sound):
                return self._flow(goal, way, start, to)
            tried.append(goal.said)
        if not tried:
            return self._refusal(to)
        others = [page for page in self._ways.pages if page not in tried]
        return Refusal("no_way", _NO_WAY.format(tried[0]), goals.nearest(tried[0], others))

    def preconditions(self, way: Way) -> list[str]:
        suite, found = self._suite, list[str]()
        for run in way.runs:
            config, set_up = suite.config(run.case.spec), suite.set_up_for(run)
            if SIGNED_IN in way.given:
                found += preconditions.session_of(run, config, set_up)
            found += preconditions.given_to(run)
            found += self._prepared(run, way)
        found += preconditions.done_unseen(step for leg in way.legs for step in leg.unseen)
        pages = dict.fromkeys(filter(None, (leg.source or leg.target for leg in way.assumed)))
        found += [f"earlier steps: the test had acted on {', '.join(pages)}"] if pages else []
        return list(dict.fromkeys(found))

    def by_helper(self, moves: list[Move]) -> Iterator[tuple[Helper | None, list[Move]]]:
        """In order. A helper stands for some moves if they are all that one call of it did."""
        position = 0
        while position < len(moves):
            helper, count = self._helper_from(moves[position:])
            yield helper, moves[position : position + count]
            position += count

    def _helper_from(self, moves: list[Move]) -> tuple[Helper | None, int]:
        run = moves[0].leg.run
        places = [action.place for leg in self._ways.legs(run) for action in leg.actions]
        ours = [(move.leg.run.id, move.action.place) for move in moves]
        for helper, steps in self._suite.calls_in(run):
            theirs = [(run.id, place) for place in places if place in steps]
            # A lone goto is plainer than its helper, unless the test went on from that helper.
            is_lone = len(theirs) == 1 and moves[0].address and run.id not in dict(ours[1:2])
            if theirs and ours[: len(theirs)] == theirs and not is_lone:
                known = (each for each in self._suite.helpers_in(run) if each.id == helper.id)
                return next(known, helper), len(theirs)
        return None, 1

    def _prepared(self, run: Run, way: Way) -> Iterator[str]:
        """A test that types into the app may have made what it types by other means first."""
        if all(leg.is_plain for leg in way.legs if leg.run.id == run.id):
            return
        for helper in self._suite.helpers_in(run):
            script = self._suite.sources.script(helper.file)
            if script and not helper.steps and preconditions.reaches_out(helper, script):
                yield f"set-up: the test calls {helper.signature} from {helper.file}:{helper.line}"

    def _flow(self, goal: Goal, way: Way, start: str | None, to: str) -> Flow:
        sign_in = None
        if SIGNED_IN in way.given:
            whole = self._ways.sign_in(self._is_sound, lambda run: run.id in self._set_up)
            sign_in = whole and Way(tuple(leg for leg in whole.legs if not leg.is_goto))
        if sign_in and start and start == sign_in.legs[0].source:
            way, sign_in = after_signing_in(way, sign_in), None
        last = way.legs[-1]
        asked = last.actions[0].step.target if last.is_goto and _ADDRESS.fullmatch(to) else None
        goes_straight = asked and asked[0] == "/" and self._view.templates.name(asked) == goal.page
        moves = moves_of(way, _own_address(to) if goes_straight else None)
        origin = origin_of(to) if goal.page and goal.page.startswith("/") else None
        return Flow(goal, way, moves, sign_in, origin or last.run.origin)

    def _page(self, text: str) -> str | None:
        """The template that an address or some words name, if a passing test has been there."""
        if not _ADDRESS.fullmatch(text):
            wish = Wish.of(text)
            return next(iter(goals.pages_for(wish, self._ways) if wish.words else ()), None)
        return next((page for page in self._templates(text) if self._ways.visitors(page)), None)

    def _templates(self, address: str) -> list[str]:
        url = _rooted(address)
        origins = anchors.own_origins(self._view)
        names = [name for origin in (*origins, None) if (name := page_name(url, origin))]
        query = "&".join(sorted(urlsplit(url).query.split("&"))) if names else ""
        asking = (f"{p}?{query}{mark}{r}" for n in names for p, mark, r in [n.partition("#")])
        templates = map(self._view.templates.name, [*(asking if query else ()), *names])
        return list(dict.fromkeys([address, *templates]))

    def _refusal(self, text: str) -> Refusal:
        known, is_an_address = self._ways.pages, _ADDRESS.fullmatch(text)
        runs = [*(run for run, _ in last_passes(self._view)), *last_failures(self._view)]
        ever = set(map(self._view.templates.name, {v.page for run in runs for v in run.visits}))
        if is_an_address and (lost := [page for page in self._templates(text) if page in ever]):
            note = (
                f"Each test that was on {lost[0]} has failed or been edited since. Run one again."
            )
            return Refusal("not_passing", note, goals.nearest(lost[0], known))
        if not self._ways.runs:
            note = "No test has passed with its steps, as it now stands. Run the suite with qamem."
            return Refusal("no_tests", note, [])
        if is_an_address:
            page = page_name(_rooted(text)) or "that page"
            note = f"No passing test has been on {page}."
            return Refusal("unknown_page", note, goals.nearest(page, known))
        titles = list(dict.fromkeys(run.case.title for run in self._ways.runs))
        note = "No page, helper or passing test has all of those words in its name."
        return Refusal("unknown_goal", note, goals.nearest(text, known + titles))

    def _is_sound(self, leg: Leg) -> bool:
        """Another test may have shown since that a locator which held here no longer works."""
        key, project = (leg.run.id, leg.actions[0].place), leg.run.case.project
        if key not in self._sound:
            if leg.run.id not in self._named:
                self._named[leg.run.id] = self._view.templates.run(leg.run)
            steps = self._named[leg.run.id].steps
            ids = {each for action in leg.actions if (each := fact_id_of(steps[action.place]))}
            beliefs = self._reader.judge_all(self._view.learnings(ids).values()) if ids else []
            self._sound[key] = all(
                project in each.learning.tally.holds_in or not each.failing for each in beliefs
            ) and all(map(policy.is_offered, beliefs))
        return self._sound[key]


def code_for(flow: Flow, values: Mapping[str, str], origin: str | None) -> str:
    """One JavaScript expression, `async page => {…}`."""
    plan = plan_for(flow.moves, flow.signing_in, values, origin or flow.origin, flow.goal.page)
    return _program().replace("PLAN", plan, 1)


@cache
def _program() -> str:
    source = Path(__file__).with_name("replay.js").read_text(encoding="utf-8")
    return re.sub(r"(?m)^ *//.*\n", "", source).strip()


def _rooted(address: str) -> str:
    if re.match("https?://|/", address):
        return address
    return f"http://{address}" if re.match(r"[\w-]+[.:][\w.:-]+/", address) else f"/{address}"


def _own_address(address: str) -> str | None:
    """A caller's own path, with its ids and its query. None for a template."""
    own = urlsplit(_rooted(address))._replace(scheme="", netloc="").geturl() or "/"
    return own if re.fullmatch(r"/(?!/)[^${}\\]*", own) and not has_variables(own) else None
