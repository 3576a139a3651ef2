"""Listens to one connection between Playwright's client and server, and writes down what passes.

Every message goes on unchanged. The tap sends a few of its own, marked internal so that no trace
shows them: to put page.js into a new context and hear of its responses and errors, and to look at
a page when a call has failed there or it is about to close. A close waits for that look, for a
second at most.
"""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from .recording import Session, now
from .rules import PAGE_SCRIPT, RULES

if TYPE_CHECKING:
    Json = dict[str, Any]

_OWN_ID = "qamem@"
_NAVIGATION = re.compile(r'waiting for navigation to "(.*)" until')


@dataclass(eq=False)
class _Tab:
    frame: str
    url: str
    page: str | None = None
    context: str | None = None
    focus: str = ""  # the selector that was acted on last


@dataclass(eq=False)
class _Frame:
    guid: str
    tab: _Tab
    view: Json | None = None


@dataclass
class _Call:
    event: Json
    tab: _Tab | None
    typed: str | None = None


def is_own(message: Json) -> bool:
    """The answer to a tap's message, or the error that 1.40 raises when a binding meets a popup."""
    if message.get("method") == "pageError":
        return "'__installed'" in str(message.get("params"))
    return str(message.get("id")).startswith(_OWN_ID)


class Tap:
    def __init__(self, session: Session, send: Callable[[Json], object]) -> None:
        self._session = session
        self._send = send
        self._frames: dict[str, _Frame] = {}  # by its own guid, its page's or an element's
        self._calls: dict[object, _Call] = {}
        self._questions: dict[str, Callable[[], None]] = {}
        self._opening: dict[object, Json] = {}  # by its message: how a context is set up
        self._contexts: dict[str | None, Json] = {}  # by its guid: the same
        self._requests: dict[str, tuple[str, str]] = {}  # under way: method and URL
        self._numbers = itertools.count(1)
        self._prompt = ""  # what the last dialog said

    def sent(self, message: Json) -> None:
        method, params = message["method"], message.get("params") or {}
        metadata = message.get("metadata") or {}
        if method in RULES["carriesCredentials"]:
            self._session.redaction.data(params)
        self._session.redaction.given(method, params, self._prompt)
        self._set_up(message["id"], method, params)
        if method == "resolveLocatorHandlerNoReply":
            self._session.recording.handlers = max(self._session.recording.handlers - 1, 0)
        elif method == "fetch":
            call = self._calls[message["id"]] = self._begin(None, method, metadata)
            target = self._session.redaction.address(params["url"])
            call.event.update(verb=params.get("method"), target=target)
        frame = self._frames.get(message["guid"])
        if frame and method in ("__waitInfo__", "waitForEventInfo"):
            self._waited(frame.tab, method, params.get("info") or params, metadata)
        elif frame and not metadata.get("internal"):
            selector = params.get("selector") or (method == "dragAndDrop" and params["source"])
            if selector or method in RULES["pageCalls"]:
                call = self._calls[message["id"]] = self._begin(frame.tab, method, metadata)
                # From an element or an inner frame, a selector does not mean what it seems to.
                call.event["scoped"] = message["guid"] != frame.tab.frame or None
                self._describe(call, frame.tab, selector or None, params)

    def went_out(self, message: Json) -> None:
        """A test that stops listening to a context must not stop the tap's listening too."""
        if message["method"] == "updateSubscription" and not message["params"]["enabled"]:
            self._subscribe(message["guid"])

    def look_before_closing(self, message: Json, then: Callable[[], None]) -> bool:
        """True if the message closes pages. `then` is called once they have all been looked at."""
        if message["method"] != "close" or (message.get("params") or {}).get("runBeforeUnload"):
            return False
        tabs = {frame.tab for frame in self._frames.values()}
        waiting = {tab for tab in tabs if message["guid"] in (tab.page, tab.context)}

        def looked(tab: _Tab) -> None:
            waiting.remove(tab)
            if not waiting:
                then()

        for tab in waiting:
            self._look(tab, self._open_calls(tab), looked)
        return bool(waiting)

    def received(self, message: Json) -> None:
        number, result = message.get("id"), message.get("result") or {}
        if number in self._questions:
            self._questions.pop(number)()
        elif number in self._opening and result:
            self._contexts[result["context"]["guid"]] = self._opening.pop(number)
            self._subscribe(result["context"]["guid"])
            self._ask(result["context"]["guid"], "exposeBinding", {"name": RULES["binding"]})
            self._ask(result["context"]["guid"], "addInitScript", {"source": PAGE_SCRIPT})
        elif number in self._calls:
            self._end(number, _error_of(message, self._calls[number].event))
        elif number is None and not is_own(message):
            self._happened(message["guid"], message["method"], message.get("params") or {})

    def _set_up(self, number: object, method: str, params: Json) -> None:
        """What a test is given before it starts: a screen, a session, answers to its requests."""
        recording, names = self._session.recording, RULES["preconditions"]
        if method in RULES["opens"]:
            size = params.get("viewport") or RULES["defaultViewport"]
            self._opening[number] = {
                "viewport": None
                if params.get("noDefaultViewport")
                else "{width}x{height}".format(**size),
                "preconditions": [names[each] for each in names if _is_given(params.get(each))],
            }
        elif method in names and method != "storageState":  # that call only saves a session
            recording.preconditions[names[method]] = None
        elif method == "setNetworkInterceptionPatterns":
            for pattern in params["patterns"]:
                recording.mocks[pattern.get("glob") or f"/{pattern.get('regexSource', '.*')}/"] = (
                    None
                )

    def _subscribe(self, context: str) -> None:
        for event in RULES["subscriptions"] if context in self._contexts else ():
            self._ask(context, "updateSubscription", {"event": event, "enabled": True})

    def _happened(self, guid: str, method: str, params: Json) -> None:
        recording = self._session.recording
        frame = self._frames.get((params.get("page") or {}).get("guid", guid))
        if method == "__create__":
            self._created(guid, params["type"], params["guid"], params["initializer"])
        elif method == "__dispose__":
            self._frames.pop(guid, None)
            self._contexts.pop(guid, None)
        elif method == "navigated" and frame and frame.tab.frame == guid and "error" not in params:
            self._navigated(frame.tab, params["url"], "newDocument" in params)
        elif method == "pageError" and frame:
            text = params["error"].get("error", {}).get("message", "")
            recording.note(type="pageError", tab=frame.tab.frame, message=text)
        elif method == "console" and frame and params.get("type") == "error":
            text = params["text"][:2000]
            recording.note(type="pageError", tab=frame.tab.frame, message=text, logged=True)
        elif method == "requestFailed":
            called_off = re.search(RULES["calledOff"], params.get("failureText", ""), re.I)
            self._answered(params["request"]["guid"], None if called_off else 0)
        elif method == "locatorHandlerTriggered":
            recording.handlers += 1

    def _answered(self, guid: str, status: int | None) -> None:
        method, url = self._requests.pop(guid, ("", ""))
        if method and status is not None and not 0 < status < 400:
            address = self._session.redaction.address(url)
            self._session.recording.request_failed(method, address, status)

    def _created(self, parent: str, kind: str, guid: str, initial: Json) -> None:
        if kind == "Frame":
            above = self._frames.get(initial.get("parentFrame", {}).get("guid"))
            self._frames[guid] = _Frame(guid, above.tab if above else _Tab(guid, initial["url"]))
        elif kind == "Dialog":
            self._prompt = initial["message"]
        elif kind == "Request":
            self._requests[guid] = initial["method"], initial["url"]
        elif kind == "Response":
            self._answered(initial["request"]["guid"], initial["status"])
        elif kind == "ElementHandle" and parent in self._frames:
            self._frames[guid] = self._frames[parent]
        elif kind == "Page":
            main = self._frames[guid] = self._frames[initial["mainFrame"]["guid"]]
            main.tab.page, main.tab.context = guid, parent
            opener = self._frames.get(initial.get("opener", {}).get("guid"))
            self._navigated(main.tab, main.tab.url, True, opener.tab.frame if opener else None)
        elif kind == "BindingCall" and initial["name"] == RULES["binding"]:
            self._reported(initial["frame"]["guid"], json.loads(initial["args"][0]["s"]))

    def _navigated(self, tab: _Tab, url: str, is_new: bool, opener: str | None = None) -> None:
        tab.url = self._session.redaction.address(url)
        if tab.page:
            self._session.recording.note(
                type="navigated", tab=tab.frame, url=tab.url, newDocument=is_new, opener=opener
            )

    def _reported(self, guid: str, report: Json) -> None:
        """What page.js says. It cannot name a call, so it counts only while one is at work."""
        recording, redaction = self._session.recording, self._session.redaction
        frame = self._frames[guid]
        calls = self._open_calls(frame.tab)
        typed = [call.typed for call in calls if call.typed and report.get("password")]
        for secret in (*report.get("secrets", ()), *typed):
            redaction.add(secret)
        if "view" in report:
            frame.view = {**report["view"], "url": redaction.address(report["view"]["url"])}
        self._show(frame)
        working = (c.event for c in calls if not recording.handlers or c.event["part"] == "handler")
        locating = [event for event in working if event.get("selector")]
        if "resolved" in report and len(locating) == 1:
            place = report["resolved"]
            is_known = place is not None and frame.view and locating[0]["method"] != "dragAndDrop"
            locating[0]["element"] = [recording.cite(frame.view), place] if is_known else None
            locating[0]["foundAt"] = now()

    def _show(self, frame: _Frame | None) -> None:
        """A frame's last view may be from an earlier test, and so be new to this recording."""
        recording = self._session.recording
        if frame and frame.view and not any(frame.view is view for view in recording.views):
            recording.note(type="view", tab=frame.tab.frame, view=recording.cite(frame.view))

    def _waited(self, tab: _Tab, method: str, info: Json, metadata: Json) -> None:
        """The client waits by itself, and only tells the server that it does."""
        wait, phase = info["waitId"], info["phase"]
        if phase == "before" and not metadata.get("internal"):
            self._calls[wait] = self._begin(tab, method, metadata)
        elif phase == "log" and wait in self._calls:
            navigation = _NAVIGATION.match(info["message"])
            if navigation:
                self._calls[wait].event["target"] = self._session.redaction.address(navigation[1])
        elif phase == "after" and wait in self._calls:
            self._end(wait, info.get("error"))

    def _begin(self, tab: _Tab | None, method: str, metadata: Json) -> _Call:
        recording = self._session.recording
        event = recording.note(
            type="call", method=method, **recording.locate(metadata.get("location"))
        )
        event.update({name: metadata.get(name) for name in ("timeout", "title", "apiName")})
        if tab:
            event.update(tab=tab.frame, url=tab.url)
            context = self._contexts.get(tab.context, {})
            recording.viewport = recording.viewport or context.get("viewport")
            recording.preconditions.update(dict.fromkeys(context.get("preconditions", ())))
        return _Call(event, tab)

    def _describe(self, call: _Call, tab: _Tab, selector: str | None, params: Json) -> None:
        event, redaction = call.event, self._session.redaction
        event.update({name: params[name] for name in RULES["keptParameters"] if name in params})
        event["selector"] = selector
        if event["method"] == "goto":
            event["target"] = redaction.address(params["url"])
            event["queryKeys"] = re.findall(RULES["queryKey"], params["url"])
        if re.match(RULES["namedKey"], params.get("key") or ""):  # any other is a typed letter
            event["key"] = params["key"]
        if event["method"] == "expect":
            event["expression"] = params["expression"]
        if event.get("expression") == "to.be.checked":
            event["expectedValue"] = (params.get("expectedValue") or {}).get("value")
        if redaction.repeats_typing(params):
            event["expectedText"] = None
        call.typed = params.get(RULES["typedParameters"].get(event["method"]))
        if call.typed:
            redaction.typed(call.typed, selector or tab.focus)
        if selector and event["method"] != "expect":
            tab.focus = selector

    def _end(self, number: object, error: str | None) -> None:
        call = self._calls.pop(number)
        call.event.update(ok=not error, error=error, endedAt=now())
        if error and call.tab:
            self._look(call.tab, [call], lambda _: None)

    def _look(self, tab: _Tab, calls: list[_Call], then: Callable[[_Tab], None]) -> None:
        """Have the page report itself as it is now, and note when in these calls."""
        in_frame = any("internal:control=" in (call.event.get("selector") or "") for call in calls)
        inner = {each.guid for each in self._frames.values() if in_frame and each.tab is tab}
        waiting = {tab.frame, *inner}

        def looked(frame: str) -> None:
            waiting.remove(frame)
            self._show(self._frames.get(frame))
            if not waiting:
                for call in calls:
                    call.event.setdefault("lookedAt", now())
                then(tab)

        nothing = {"value": {"v": "undefined"}, "handles": []}
        params = {"expression": RULES["look"], "isFunction": False, "arg": nothing}
        for frame in sorted(waiting):
            self._ask(frame, "evaluateExpression", params, partial(looked, frame))

    def _open_calls(self, tab: _Tab) -> list[_Call]:
        return [call for call in self._calls.values() if call.tab is tab]

    def _ask(
        self, guid: str, method: str, params: Json, then: Callable[[], None] = lambda: None
    ) -> None:
        number = f"{_OWN_ID}{next(self._numbers)}"
        self._questions[number] = then
        question = {"id": number, "guid": guid, "method": method, "params": params}
        self._send({**question, "metadata": {"internal": True}})


def _is_given(option: object) -> bool:
    """An empty storage state is how a test starts signed out."""
    return any(option.values()) if isinstance(option, dict) else bool(option)


def _error_of(answer: Json, call: Json) -> str | None:
    result = answer.get("result") or {}
    if answer.get("error"):
        headline, log = answer["error"].get("error", {}).get("message", ""), answer.get("log")
    elif "matches" in result and result["matches"] == call.get("isNot"):
        # In older versions, an expectation that is not met is an ordinary result.
        headline, log = "Expect failed", result.get("log")
    else:
        return None
    return "\n".join([headline, "Call log:", *(log or ())])
