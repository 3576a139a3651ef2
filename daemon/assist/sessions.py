"""Agents' sessions while they last: what each was told, and the browsing that it has yet to store.

A session knows what its agent typed, so it is kept in memory only. Its browsing is stored when the
browser closes, when the agent is quiet for a while, and when the session or the daemon ends.
"""

import logging
import threading
from collections import defaultdict
from collections.abc import Iterable
from typing import Any
from weakref import WeakKeyDictionary

from qamem.daemon.assist import pages
from qamem.daemon.assist.lines import block
from qamem.daemon.assist.outcomes import Outcomes
from qamem.daemon.assist.pages import PageLine
from qamem.daemon.calls import Call
from qamem.daemon.store.host import Host
from qamem.daemon.store.reader import Reader
from qamem.domain.learning.sessions import tool_name
from qamem.domain.records import Session, ToolCall
from qamem.evidence.pipeline.browsing import seal_browsing
from qamem.evidence.readers.agent import Browsing, Exchange, Turn
from qamem.evidence.readers.draft import Draft
from qamem.rollups import anchors

# As one more item of a reply's content, a block's JSON takes the rest of 1,200 bytes.
ORDINARY_BYTES, REPORT_BYTES = 1100, 4000
QUIET_SECONDS = 60.0
_MOST_WAITING = 100
_MOST_SESSIONS = 64
_UNSEEN_MS = 10 * 60_000  # how far back a session looks for its runs, if its start was not seen

_log = logging.getLogger(__name__)
_lock = threading.Lock()
_sessions: WeakKeyDictionary[Host, dict[str, "LiveSession"]] = WeakKeyDictionary()


class LiveSession:
    """Hold `lock` while using it."""

    def __init__(self, call: Call) -> None:
        self.lock = threading.RLock()
        self.outcomes = Outcomes()
        self.runs_since = call.now - _UNSEEN_MS
        self._call = call  # the latest
        self._browsers: defaultdict[str, Browsing] = defaultdict(Browsing)
        self._told: set[str] = set()  # pages, and the ids of facts
        self._offered: dict[str, str] = {}  # locators, each with its fact's id
        self._storing = threading.Lock()
        self._timer: threading.Timer | None = None

    def forget_what_was_told(self) -> None:
        """The agent's context is new, or a block did not reach it."""
        self._told.clear()

    def browsed(self, call: Call, exchange: Exchange, browser: str = "") -> list[PageLine]:
        """Take in one call of a browser tool, and give what there is to say of it."""
        browsing = self._browsers[browser]
        turn = browsing.add(exchange, call.now)
        reused = [self._offered[each.code] for each in turn.used if each.code in self._offered]
        done = ToolCall(
            tool_name(exchange.tool)[:128],
            ok=not (exchange.failed or turn.error),
            from_memory=bool(reused) and not turn.has_looked,
        )
        self.report(call, calls=(done,), reused=tuple(filter(None, reused)))
        self._call = call
        if not call.switches.write:
            browsing.taken()
        self._store_after(0 if exchange.verb == "close" else QUIET_SECONDS)
        if not may_advise(call):
            return []
        with call.memory.read(call.checkout) as reader:
            return self._advice(reader, browsing, turn)

    def say(self, call: Call, lines: Iterable[PageLine | str], most_bytes: int) -> str:
        """The block. A fact that it had no room for may still be told on another page."""
        whole = [PageLine("", each) if isinstance(each, str) else each for each in lines]
        text = block((each.text for each in whole), most_bytes) if may_advise(call) else ""
        for line in (each for each in whole if f"- {each.text}\n" in text):
            self._told.add(line.id)
            self._offered |= {line.offers: line.id} if line.offers else {}
        if text:
            self.report(call, consulted=True)
        return text

    def report(self, call: Call, **fields: Any) -> None:
        if call.session and call.switches.write:
            report = Session(at=call.now, session=call.session[:200], **fields)
            call.host.memory(create=True).deferred.add(report)

    def store(self) -> None:
        """Commit the browsing so far. The agent is held up only while it is taken."""
        call = self._call
        try:
            with self._storing:
                for draft in self._take(call):
                    sealed = seal_browsing(draft, call.checkout)
                    pages = ", ".join(visit.page for visit in sealed.observation.visits[:5])
                    message = f"Observe an agent's browsing of {pages or 'no known page'}"
                    call.memory.commit([sealed.observation, *sealed.views], message, call.checkout)
        except Exception:
            _log.exception("an agent's browsing was not stored")

    def _take(self, call: Call) -> list[Draft]:
        with self.lock:
            if self._timer:
                self._timer.cancel()
            waiting = [each.taken() for each in self._browsers.values() if len(each)]
        if not waiting:
            return []
        with call.memory.read(call.checkout) as reader:
            origins = anchors.own_origins(reader.view)
        return [each.draft(origins) for each in waiting]

    def _store_after(self, seconds: float) -> None:
        def store() -> None:
            with self._call.host.in_use():
                self.store()

        if self._timer:
            self._timer.cancel()
        if waiting := max(map(len, self._browsers.values())):
            self._timer = threading.Timer(seconds if waiting < _MOST_WAITING else 0, store)
            self._timer.daemon = True
            self._timer.start()

    def _advice(self, reader: Reader, browsing: Browsing, turn: Turn) -> list[PageLine]:
        name = browsing.page(anchors.own_origins(reader.view))
        page = name and reader.view.templates.name(name)
        lines: list[PageLine] = []
        if turn.missed:
            lines += pages.failed_action_lines(reader, turn.missed, page, browsing.tree())
        if page and page not in self._told:
            known = reader.concluded(pages.page_lines, page)
            missed = turn.missed.code if turn.missed else ""
            news = [each for each in known if each.id not in self._told and each.offers != missed]
            lines += [PageLine("", f"On {page}:"), *news] if news else []
            self._told.add(page)
        return lines


def may_advise(call: Call) -> bool:
    return call.switches.recall and not call.switches.shadow and call.has_store


def session_of(call: Call) -> LiveSession:
    with _lock:
        if call.host not in _sessions:
            own = _sessions[call.host] = {}
            call.host.before_close(lambda: _store_all(own))
        own, name = _sessions[call.host], call.session or ""
        own[name] = session = own.pop(name, None) or LiveSession(call)
        if len(own) > _MOST_SESSIONS:
            del own[next(iter(own))]  # its timer still stores what it has
        return session


def end_session(call: Call) -> None:
    with _lock:
        session = _sessions.get(call.host, {}).pop(call.session or "", None)
    if session:
        session.store()


def _store_all(sessions: dict[str, LiveSession]) -> None:
    while sessions:
        sessions.popitem()[1].store()
