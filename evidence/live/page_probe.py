"""Load one page, make sure that it is the page meant, and count what each locator finds there."""

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from playwright.sync_api import Browser, Error, Page

from qamem.domain.diagnosis.probing import PagePlan, ProbeResult, Target
from qamem.domain.locators import EnterFrame, from_code
from qamem.domain.matching import candidates
from qamem.domain.pages.names import origin_of, page_with_query, without_query
from qamem.evidence.page_tree import read_role_yaml

_LOAD_MS = 30_000
_POLL_MS = 100
_PASSWORD = "input[type=password]:visible"
_SIGN_IN = "If it needs a session, give --storage-state"


class NotReachedError(Exception):
    """The browser is not on the page meant, so nothing can be said of its elements."""


class Fence:
    """Keeps a whole browser's navigations inside one origin.

    Playwright's routes are not asked about the later hops of a redirect, so this sits below them,
    on the browser's DevTools session. Every document passes there: pages, popups and frames. What
    a page loads into itself, such as a script from a CDN, is no navigation and is let through.
    """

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


def probe_page(
    page: Page, url: str, plan: PagePlan, fence: Fence, origin: str, seconds: float
) -> list[ProbeResult]:
    """Elements get `seconds` to appear. Raises NotReachedError."""
    fence.refused.clear()
    try:
        response = page.goto(url, wait_until="domcontentloaded", timeout=_LOAD_MS)
        if response and response.status >= 400:
            hint = f". {_SIGN_IN}" if response.status in (401, 403) else ""
            raise NotReachedError(f"it answered with HTTP {response.status}{hint}")
        with suppress(Error):
            page.wait_for_load_state("networkidle", timeout=seconds * 1000)
        _check_place(page, plan, fence, origin)
        counts = _counts(page, plan.targets, seconds)
        results = [
            _result(plan.page, *each, fence) for each in zip(plan.targets, counts, strict=True)
        ]
        _check_place(page, plan, fence, origin)
        if any(result.alarming for result in results) and _is_sign_in_wall(page, plan):
            raise NotReachedError(f"it shows a sign-in form instead. {_SIGN_IN}")
        return [*results, *_live_candidates(page, plan, results)]
    except Error as error:
        _check_place(page, plan, fence, origin, loaded=False)
        reason = error.message.splitlines()[0].partition(": ")[2].partition(" at http")[0]
        raise NotReachedError(f"it did not load ({reason})") from error


def _check_place(
    page: Page, plan: PagePlan, fence: Fence, origin: str, loaded: bool = True
) -> None:
    name = page_with_query(page.url, origin)
    if name is None and fence.refused:
        raise NotReachedError(fence.refused[-1])
    if not plan.covers(name) and (name or loaded):
        raise NotReachedError(f"it redirects to {without_query(name or 'no page')}. {_SIGN_IN}")


def _counts(page: Page, targets: tuple[Target, ...], seconds: float) -> list[int | None]:
    """The highest count of each while any is still awaited. None: Playwright refuses it."""
    deadline = time.monotonic() + seconds
    counts: list[int | None] = [0] * len(targets)
    while True:
        counts = [
            _count(page, target) if count == 0 else count
            for target, count in zip(targets, counts, strict=True)
        ]
        awaited = (n == 0 and not t.if_missing for t, n in zip(targets, counts, strict=True))
        if not any(awaited) or time.monotonic() >= deadline:
            return counts
        page.wait_for_timeout(_POLL_MS)


def _count(page: Page, target: Target) -> int | None:
    try:
        return page.locator(target.selector).count()
    except Error as error:
        # A navigation cuts a count short, and the next poll tries again.
        return 0 if "context was destroyed" in error.message else None


def _result(name: str, target: Target, count: int | None, fence: Fence) -> ProbeResult:
    if count is None:
        return ProbeResult(name, target, "unreached", "Playwright could not evaluate the locator")
    if count > 1 and not target.many:
        return ProbeResult(name, target, "ambiguous", f"{count} elements match")
    if count:
        return ProbeResult(
            name, target, "found", f"{count} elements, as meant" if count > 1 else ""
        )
    if fence.refused and EnterFrame() in from_code(target.locator).parts:
        return ProbeResult(name, target, "unreached", f"a frame was not loaded: {fence.refused[0]}")
    return ProbeResult(name, target, "missing", target.if_missing, doubtful=bool(target.if_missing))


def _is_sign_in_wall(page: Page, plan: PagePlan) -> bool:
    """Whether a password is asked for where none was before, with no change of address."""
    known = [*(plan.tree.walk() if plan.tree else ()), *(each.element for each in plan.targets)]
    words = [f"{each.name} {each.attributes.get('type')}" for each in known if each]
    expected = "password" in " ".join([*words, *(each.locator for each in plan.targets)]).lower()
    return not expected and page.locator(_PASSWORD).count() > 0


def _live_candidates(
    page: Page, plan: PagePlan, results: list[ProbeResult]
) -> Iterator[ProbeResult]:
    """For what breaks before any test has run into it, the live page is all there is to go by."""
    mended = {each.target.candidate_for for each in results if each.outcome == "found"}
    lost = [each.target for each in results if each.alarming and each.target.locator not in mended]
    if not lost:
        return
    tree = read_role_yaml(page.locator("body").aria_snapshot(), page.url).tree
    for old in lost:
        for each in candidates(from_code(old.locator), old.element, plan.tree, tree)[:1]:
            target = Target(each.locator.code, each.locator.selector, candidate_for=old.locator)
            if _count(page, target) == 1:
                yield ProbeResult(plan.page, target, "found", each.why, unsaved=True)
