"""Keep a whole browser's navigations inside one origin.

Playwright's routes are not asked about the later hops of a redirect, so this sits below them, on
the browser's own DevTools session. Every document passes through there: pages, popups and frames.
What a page loads into itself, such as a script from a CDN, is not a navigation and is let through.
"""

from contextlib import suppress
from typing import Any

from playwright.sync_api import Browser, Error

from qamem.domain.pages.names import origin_of


class Fence:
    def __init__(self, browser: Browser, origin: str) -> None:
        self.refused: list[str] = []  # in words, with no path or query, where a token may be
        self._origin = origin
        self._session = browser.new_browser_cdp_session()
        self._session.on("Fetch.requestPaused", self._decide)
        self._session.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})

    def _decide(self, paused: dict[str, Any]) -> None:
        request, held = paused["request"], {"requestId": paused["requestId"]}
        origin = origin_of(request["url"])
        with suppress(Error):  # its page may have closed meanwhile
            if origin == self._origin and request["method"] == "GET":
                self._session.send("Fetch.continueRequest", held)
                return
            leaving = f"it leads to {origin or 'another scheme'}, outside {self._origin}"
            self.refused.append("it submits a form" if origin == self._origin else leaving)
            self._session.send("Fetch.failRequest", held | {"errorReason": "BlockedByClient"})
