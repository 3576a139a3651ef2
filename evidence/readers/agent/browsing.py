"""One agent's browser, followed from reply to reply.

A reply gives the address after a call, if it has changed. The address before it is the last one
that was given, so whatever may have moved the page unseen makes it unknown until the next.
"""

import re
from collections.abc import Collection, Hashable
from copy import copy
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, cast
from urllib.parse import urlsplit

from qamem.domain.locators import Locator
from qamem.domain.locators.calls import camel_case
from qamem.domain.matching import resolve
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.names import is_loopback, origin_of, page_name
from qamem.domain.pages.tree import Element, Node, PageView
from qamem.domain.privacy.trees import is_a_records_link
from qamem.domain.runs import BROWSING, Observation
from qamem.domain.timeline.events import BrowserCall, Moment, Timeline
from qamem.evidence.page_tree import read_role_yaml
from qamem.evidence.readers.agent import replies
from qamem.evidence.readers.agent.replies import Exchange, Reply, Statement, Target
from qamem.evidence.readers.draft import Draft, Private

# Every address of the application under test is read as if it were on this one.
_APP = "http://app.invalid"
_MOST_VALUES = 2000
_LEAVES_THE_PAGE = re.compile(r"close|test_|.*_setup_page|navigate|go_|goto|open|reload|tab")


class Turn(NamedTuple):
    """What one call did, for whoever advises the agent."""

    used: list[Locator]  # those that the agent wrote out itself, and that worked
    missed: Locator | None
    error: str | None
    has_looked: bool  # whether it had read this page, since it came to it


class Browsing:
    """It holds what was typed, so it lives in memory only."""

    def __init__(self) -> None:
        self.url: str | None = None
        self._snapshot: str | None = None
        self._has_looked = False
        self._knows_all_typed = True
        self._tab = 0
        self._clock = 0
        self._origins: dict[str, None] = {}
        self._values: dict[str, str] = {}
        self._calls: list[BrowserCall] = []
        self._began = 0

    def __len__(self) -> int:
        """How much is waiting to be stored."""
        return len(self._calls)

    def add(self, exchange: Exchange, at: int) -> Turn:
        reply, targets = replies.read_reply(exchange), replies.targets_of(exchange)
        self._began = self._began if self._calls else at
        if len(self._values) < _MOST_VALUES:
            self._values |= reply.typed
        if exchange.verb.startswith("run_code") and not exchange.arguments.get("code"):
            self._knows_all_typed = False  # so any heading from now on may repeat a value
        used = [] if reply.error else [each.locator for each in targets if each.locator]
        turn = Turn(used, reply.missed, reply.error, self._has_looked)
        before = self._now()
        self._follow(exchange, reply)
        if reply.missed:
            action, tab = camel_case(exchange.verb), str(self._tab)
            self._calls.append(
                BrowserCall(action, False, before, self._now(), tab=tab, locator=reply.missed)
            )
        elif reply.statements:
            self._act(reply.statements, targets, before)
        elif exchange.verb not in replies.LOOKING or self.url != before.url:
            self._tab += 1  # what follows was not caused by the last action
        if not reply.statements and reply.snapshot and self.url:
            now = self._now()
            self._calls.append(BrowserCall("ariaSnapshot", True, now, now, tab=str(self._tab)))
        self._has_looked |= exchange.verb in replies.LOOKING
        return turn

    def tree(self) -> Node | None:
        """The page as it was last shown, with all its text."""
        return _tree(self._snapshot, self.url) if self._snapshot else None

    def page(self, origins: Collection[str]) -> str | None:
        """The name of the page that it is on. `origins` are those on which tests have run."""
        return Timeline((), "replied", base_url=_APP).page(self._placed(self.url, origins))

    def taken(self) -> "Browsing":
        """A copy with all that was waiting, which this one no longer has."""
        taken = copy(self)
        self._calls, self._values, self._origins = [], {**self._values}, {**self._origins}
        return taken

    def draft(self, origins: Collection[str]) -> Draft:
        def placed(moment: Moment) -> Moment:
            url = self._placed(moment.url, origins)
            # Another site's pages are no part of the project. Only the way through them is kept.
            is_kept = moment.snapshot and url and (url.startswith(_APP) or not origins)
            return Moment(moment.at, url, (moment.snapshot, url) if is_kept else None)

        def on_the_app(call: BrowserCall) -> BrowserCall:
            before, after = placed(call.before), placed(call.after)
            if call.ok and _had_moved(call.locator, before, after):
                before = Moment(before.at)
            is_shown = call.ok and call.locator and before.snapshot
            element = (before.snapshot, call.locator, call.element) if is_shown else None
            target = self._placed(call.target, origins)
            return replace(call, before=before, after=after, target=target, element=element)

        timeline = Timeline(
            [*map(on_the_app, self._calls)], "replied", base_url=_APP, screens=_Screens()
        )
        attempt = Observation(source="agent", case=BROWSING, at=self._began)
        draft = Draft()
        draft.add(attempt, timeline, self._values)
        [observation] = draft.observations
        draft.keep(observation, Private({**_records_in(observation), **self._values}))
        return draft

    def _now(self) -> Moment:
        self._clock += 1
        return Moment(self._clock, self.url, self._snapshot if self._knows_all_typed else None)

    def _follow(self, exchange: Exchange, reply: Reply) -> None:
        url = self.url
        if reply.url and reply.url != url:
            url = reply.url if reply.is_believed else None
        elif not reply.url and (not exchange.text or _LEAVES_THE_PAGE.match(exchange.verb)):
            url = None
        if url != self.url:
            self.url, self._snapshot, self._has_looked = url, None, False
        if url and reply.is_believed:
            self._snapshot = reply.snapshot or self._snapshot
            self._origins.setdefault(origin_of(url) or "")

    def _act(self, statements: list[Statement], targets: list[Target], before: Moment) -> None:
        """Only the last of a call's statements is taken to have moved the page."""
        is_paired = len(targets) == len(statements)
        for index, statement in enumerate(statements):
            target = targets[index] if is_paired else targets[0] if len(targets) == 1 else None
            start, end = (before._replace(at=self._now().at) for _ in range(2))
            self._calls.append(
                BrowserCall(
                    statement.action,
                    True,
                    start,
                    self._now() if index == len(statements) - 1 else end,
                    tab=str(self._tab),
                    locator=statement.locator,
                    element=target and target.ref,
                    matcher=statement.matcher,
                    target=statement.url,
                    agent_words=target.words or None if target else None,
                )
            )

    def _placed(self, url: str | None, origins: Collection[str]) -> str | None:
        """The app is where tests have run, or else on the first local port that was opened."""
        if not url or origin_of(url) is None:
            return url
        sites = {_site(each) for each in origins}
        if sites.isdisjoint(map(_site, self._origins)):
            sites.update(map(_site, [*filter(is_loopback, self._origins)][:1]))
        if _site(url) not in sites:
            return url
        return urlsplit(url)._replace(scheme="http", netloc=urlsplit(_APP).netloc).geturl()


def _site(url: str) -> str | None:
    return page_name(f"{origin_of(url)}/", "")


def _had_moved(locator: Locator | None, before: Moment, after: Moment) -> bool:
    """Whether the page may have gone on by itself, before the action found its element."""
    if not (locator and before.snapshot) or before.url == after.url:
        return False
    return resolve(locator, _tree(*cast("tuple[str, str]", before.snapshot))) == []


def _records_in(observation: Observation) -> dict[str, str]:
    """No script spells out an agent's locators, so the table's own rows must say what is data."""
    elements = [step.element for step in observation.steps if step.element]
    in_rows = (e for e in elements if any(each.split(" ")[0] == "row" for each in e.ancestors))
    named = (each.name if is_a_records_link(each) else each.item for each in in_rows)
    return dict.fromkeys(filter(None, named), "")


@lru_cache(maxsize=8)
def _tree(snapshot: str, url: str | None) -> Node:
    return read_role_yaml(snapshot, url).tree


class _Screens:
    """A snapshot is its text and its address. An element is a snapshot, a locator and a ref."""

    def view(self, snapshot: Hashable, whole: bool) -> PageView | None:
        tree = _tree(*cast("tuple[str, str]", snapshot))
        return PageView(page="", source="aria", tree=tree) if tree.children else None

    def element(self, element: Hashable) -> Element | None:
        snapshot, locator, ref = cast("tuple[tuple[str, str], Locator, str | None]", element)
        layout = Layout(_tree(*snapshot))
        found = resolve(locator, layout.root.node) or []
        places = [place for place in layout.places if any(place.node is node for node in found)]
        if not places and ref:
            line = re.search(rf"^ *(- .*\[ref={re.escape(ref)}\].*)$", snapshot[0], re.M)
            named = read_role_yaml(line[1]).tree.children[:1] if line else ()
            alike = [(node.role, node.name) for node in named if node.name]
            places = [each for each in layout.places if (each.node.role, each.node.name) in alike]
        return layout.element(places[0]) if len(places) == 1 else None
