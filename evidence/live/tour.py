"""Visit remembered pages. A template takes its address from a link on another page, or a run."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, cast
from urllib.parse import urljoin, urlsplit

from playwright.sync_api import Browser, BrowserContext, Error, StorageState

from qamem.domain.diagnosis.probing import PagePlan, ProbeResult
from qamem.domain.errors import InputError, UsageError
from qamem.domain.pages.names import origin_of, page_with_query, without_query
from qamem.domain.pages.variables import fits, has_variables
from qamem.evidence.live.browser import launch_chromium
from qamem.evidence.live.page_probe import Fence, NotReachedError, probe_page

_LINKS = "links => links.map(link => link.href).filter(href => typeof href === 'string')"
# Loading one of these may be all that it takes.
_ACTS = re.compile(r"[/#](?:(?:log|sign)[-_]?(?:out|off)|delete|destroy|unsubscribe)\b", re.I)
_SAVE_STATE = "Save one with `context.storageState({ path })`."


class LiveApp(NamedTuple):
    origin: str
    addresses: tuple[str, ...]
    state: StorageState | None

    @classmethod
    def at(cls, url: str, addresses: Iterable[str] = (), state: Path | None = None) -> "LiveApp":
        """`addresses` are of pages with ids. Raises UsageError and InputError."""
        origin = origin_of(url)
        if origin is None:
            raise UsageError("--base-url must be an address such as http://localhost:3000.")
        whole = tuple(urljoin(origin, each) for each in addresses)
        if any(origin_of(each) != origin for each in whole):
            raise UsageError(f"Each --url must be a path, or an address in {origin}.")
        return cls(origin, whole, _read_state(state, origin) if state else None)


def look_at(
    site: LiveApp, plans: Sequence[PagePlan], seconds: float, chromium: str | None = None
) -> list[ProbeResult]:
    """Raises UnavailableError if there is no browser."""
    with launch_chromium(chromium) as browser:
        fence = Fence(browser, site.origin)
        with closing(_context(browser, site)) as context:
            results = list(_tour(context, fence, site, plans, seconds))
    return sorted(results, key=lambda result: result.page)


def _context(browser: Browser, site: LiveApp) -> BrowserContext:
    try:
        # A service worker could answer a navigation before the fence is asked.
        return browser.new_context(
            storage_state=site.state, service_workers="block", accept_downloads=False
        )
    except Error as error:
        raise InputError(f"The browser refused the storage state. {_SAVE_STATE}") from error


def _tour(
    context: BrowserContext, fence: Fence, site: LiveApp, plans: Sequence[PagePlan], seconds: float
) -> Iterator[ProbeResult]:
    known = {page_with_query(url): url for url in site.addresses}
    waiting = []
    for plan in plans:
        if reason := _reason_to_keep_out(plan.page):
            yield from _unreached(plan, reason)
        else:
            waiting.append(plan)
    # Pages with no id go first, since their links are what leads to the others.
    waiting.sort(key=lambda plan: plan.page.count(":id"))
    while ready := next(_addressed(waiting, site, known), None):
        plan, url = ready
        waiting.remove(plan)
        page = context.new_page()
        try:
            yield from probe_page(page, url, plan, fence, site.origin, seconds)
            with suppress(Error):
                for link in page.locator("a[href]").evaluate_all(_LINKS):
                    if origin_of(link) == site.origin and not _ACTS.search(link):
                        known.setdefault(page_with_query(link), link)
        except NotReachedError as error:
            yield from _unreached(plan, str(error))
        for opened in context.pages:
            opened.close()
    for plan in waiting:
        yield from _unreached(plan, "no link leads to one. Give an address with --url")


def _reason_to_keep_out(page: str) -> str | None:
    if not page.startswith("/"):
        return "it is on another origin"
    if ":token" in page:
        return "its address holds a token"
    return "loading it may itself do something" if _ACTS.search(page) else None


def _addressed(
    plans: Sequence[PagePlan], site: LiveApp, known: dict[str | None, str]
) -> Iterator[tuple[PagePlan, str]]:
    """Best first. The record that a run was on may be gone by now, so a live link is better."""
    yield from ((plan, url) for plan in plans if (url := _address(plan, site, known)))
    for plan in plans:
        yield from ((plan, site.origin + page) for page in plan.examples if not has_variables(page))


def _address(plan: PagePlan, site: LiveApp, known: dict[str | None, str]) -> str | None:
    found = next((url for page, url in known.items() if plan.covers(page)), None)
    if not has_variables(plan.page):
        return found if found in site.addresses else site.origin + plan.page
    head, has_id, tail = plan.page.rpartition(":id")
    if found or not has_id:
        return found
    # A tab that only a script leads to, such as /items/:id/reviews, is below a page with a link.
    above = head + has_id
    records = (
        page
        for page in known
        if page and without_query(page) not in plan.siblings and fits(page, above)
    )
    if (record := next(records, None)) is None:
        return None
    split = urlsplit(known[record])
    route = f"#{split.fragment.partition('?')[0]}" if "#" in head else ""
    return f"{site.origin}{split.path}{route}".rstrip("/") + tail


def _unreached(plan: PagePlan, reason: str) -> list[ProbeResult]:
    return [ProbeResult(plan.page, target, "unreached", reason) for target in plan.targets]


def _read_state(path: Path, origin: str) -> StorageState:
    """Playwright visits each origin in a state to fill its storage, so the others are left out."""
    try:
        state = json.loads(path.read_bytes())
        ours = [each for each in state.get("origins", []) if origin_of(each["origin"]) == origin]
        return cast(StorageState, {"cookies": state.get("cookies", []), "origins": ours})
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. {_SAVE_STATE}") from None
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError(f"{path}: it is not a storage state. {_SAVE_STATE}") from None
