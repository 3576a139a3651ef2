"""Which page each call was on: the one on which it found its element, or gave up.

A call often begins while the click before it is still taking effect, so the address at its start
will only do when nothing better is known.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from qamem.domain.pages.names import page_name
from qamem.domain.timeline.events import ACTING, NAVIGATING, BrowserCall, Moment, Timeline

_PATTERN = re.compile(r"/.*/[dgimsuvy]*|.*[*{].*", re.S)


def moment_of(call: BrowserCall) -> Moment:
    """When the call did its work. It has no address if the evidence leaves two possible."""
    before, after = call.before, call.after
    if call.found and (call.ok or call.action in ACTING):
        return call.found
    if call.action == "goto" or (call.ok and call.action in ACTING) or after.url is None:
        return before._replace(url=None) if call.page_changed_first else before
    if call.ok and call.locator and before.url and _differ(before.url, after.url):
        return after._replace(url=None)
    return after


def literal(url: str | None) -> str | None:
    """None for a glob or a regular expression."""
    return None if url is None or _PATTERN.fullmatch(url) else url


def with_addresses(timeline: Timeline) -> Timeline:
    """The timeline, with the addresses that follow from its calls."""
    match timeline.addresses:
        case "logged":
            return replace(timeline, calls=_followed(timeline.calls))
        case "stated":
            return replace(timeline, calls=_with_arrivals(timeline.calls))
    return timeline


def _with_arrivals(calls: Sequence[BrowserCall]) -> list[BrowserCall]:
    def arrival(call: BrowserCall, following: BrowserCall | None) -> str | None:
        # A goto may have been redirected, which the next call's address would show.
        if call.action == "goto" and following and following.before.url:
            return None
        return _confirmed(call) or (call.target if call.ok else None)

    return [
        _placed(call, call.before.url, arrival(call, following), found=call.before)
        for call, following in zip(calls, [*calls[1:], None], strict=False)
    ]


def _followed(calls: Sequence[BrowserCall]) -> list[BrowserCall]:
    """An address holds from the call that names it until the next call that may navigate."""
    placed = list(calls)
    # For each tab: the calls since it last may have navigated, and its address.
    stays: dict[str, tuple[list[int], str | None]] = {}
    for index, call in enumerate(calls):
        if not call.tab:
            placed[index] = _placed(call, None, None)
            continue
        stay, url = ([], None) if call.page_changed_first else stays.get(call.tab, ([], None))
        named = _named_by(call)
        if call.action in NAVIGATING:
            placed[index] = _placed(call, url, named, found=call.before._replace(url=url))
            stay, url = [], named
        else:
            if (not url or _differ(named, url)) if named else _waits_for_address(call):
                # The address may have changed unseen, at any time during these calls.
                for earlier in stay:
                    placed[earlier] = _placed(calls[earlier], None, None)
                stay, url = [], named
            placed[index] = _placed(call, url, url, found=call.after._replace(url=url))
            stay.append(index)
        stays[call.tab] = stay, url
    return placed


def _named_by(call: BrowserCall) -> str | None:
    """A redirect of a goto is not logged. A site's root often redirects, so it names no page."""
    asked = call.target if call.ok and call.action == "goto" else None
    return (
        call.after.url or _confirmed(call) or (asked if asked and page_name(asked) != "/" else None)
    )


def _confirmed(call: BrowserCall) -> str | None:
    passed = call.ok and call.matcher == "toHaveURL" and not call.negated
    return literal(call.expected) if passed else None


def _waits_for_address(call: BrowserCall) -> bool:
    """A test that waits for an address expects it to have changed."""
    return call.action in ("waitForURL", "waitForNavigation") or call.matcher == "toHaveURL"


def _placed(
    call: BrowserCall, url: str | None, arrival: str | None, found: Moment | None = None
) -> BrowserCall:
    before, after = call.before._replace(url=url), call.after._replace(url=arrival)
    return replace(call, before=before, after=after, found=found, page_changed_first=False)


def _differ(one: str, other: str) -> bool:
    return page_name(one, "") != page_name(other, "")
