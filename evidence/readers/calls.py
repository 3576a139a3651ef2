"""From a plain list of calls to steps, pages, transitions and the failure.

This serves every source that knows a test's calls but has no trace of the browser. It sees the URL
only between calls, so a change of page is put down to the last call that could have caused it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import urljoin

from msgspec.structs import replace

from qamem.domain.base import Value
from qamem.domain.locators import Locator
from qamem.domain.pages.names import origin_of, page_name
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.runs import Failure, Status, Step, Transition, TransitionKind, Visit
from qamem.domain.timeline.failures import classify
from qamem.domain.timeline.verdicts import verdict

_JUMPS = frozenset({"goto", "reload", "goBack", "goForward", "setContent", "newPage", "close"})
_TRIGGERS = frozenset({"click", "dblclick", "tap", "press", "check", "selectOption"})
_COMPARES_TYPED = frozenset({"toHaveValue", "toHaveValues"})
_LONGEST_EXPECTED = 200
_TIMED_OUT = "Test timeout of 0ms exceeded."
_PATTERN = re.compile(r"/.*/[dgimsuvy]*|.*[*{].*", re.S)


class Call(Value, frozen=True):
    action: str
    ok: bool
    url: str | None = None  # the page's, when the call began
    locator: Locator | None = None
    matcher: str | None = None
    negated: bool = False
    expected: str | None = None  # for a wait, the state
    target: str | None = None  # the URL that a goto or waitForURL asked for
    url_after: str | None = None
    timeout_ms: int | None = None
    file: str | None = None
    line: int | None = None
    low_confidence: bool = False
    error: str | None = None  # the call's own, which the test may have caught


class Account(NamedTuple):
    steps: tuple[Step, ...]
    visits: tuple[Visit, ...]
    transitions: tuple[Transition, ...]
    failure: Failure | None
    origin: str | None


def account_of(
    calls: Sequence[Call],
    status: Status | None,
    error: str | None,
    secrets: Secrets,
    base_url: str | None = None,
) -> Account:
    """`error` is the one that failed the attempt. Secrets in the calls are added to `secrets`."""
    urls = [url for call in calls for url in (call.target, call.url, call.url_after) if url]
    origin = next(filter(None, map(origin_of, [base_url or "", *urls])), None)
    for url in urls:
        secrets.url(url)
    secrets.text(error or "")
    pages = _Pages(origin, base_url)
    steps = [_step(call, pages, secrets) for call in calls]
    failure = None
    if status in ("failed", "timedOut"):
        failure = _failure(calls, steps, error or _implied_error(calls, status))
        if failure.step is not None:
            step = steps[failure.step]
            steps[failure.step] = replace(step, verdict=verdict(step, failure))
    seen = list(_sightings(calls, steps, pages))
    visits = dict.fromkeys(sighting for sighting in seen if isinstance(sighting, str))
    transitions = dict.fromkeys(_transitions(seen))
    return Account(tuple(steps), tuple(map(Visit, visits)), tuple(transitions), failure, origin)


class _Pages(NamedTuple):
    origin: str | None
    base_url: str | None

    def name(self, url: str | None) -> str | None:
        try:
            return page_name(urljoin(self.base_url or "", url), self.origin) if url else None
        except ValueError:
            return None

    def literal(self, url: str | None) -> str | None:
        return None if url is None or _PATTERN.fullmatch(url) else self.name(url)


def _step(call: Call, pages: _Pages, secrets: Secrets) -> Step:
    expected = call.expected
    if expected is not None and call.matcher in _COMPARES_TYPED:
        secrets.typed(expected, into=call.locator.code if call.locator else "")
        expected = None
    elif expected is not None and call.matcher == "toHaveURL":
        secrets.url(expected)
        expected = pages.literal(expected) or expected
    step = Step(
        action=call.action,
        ok=call.ok,
        page=pages.name(call.url),
        locator=call.locator.code if call.locator else None,
        selector=call.locator.selector if call.locator else None,
        matcher=call.matcher,
        negated=call.negated,
        expected=expected if len(expected or "") <= _LONGEST_EXPECTED else None,
        target=pages.name(call.target) if call.action == "goto" else pages.literal(call.target),
        timeout_ms=call.timeout_ms,
        file=call.file,
        line=call.line,
        low_confidence=call.low_confidence,
    )
    secrets.text(call.error or "")
    own_failure = classify(call.error, locator=step.locator) if call.error else None
    return replace(step, verdict=verdict(step, own_failure))


def _implied_error(calls: Sequence[Call], status: Status) -> str:
    """For an attempt that gives no error of its own: what its last call shows."""
    last = calls[-1] if calls and not calls[-1].ok else None
    if last and last.error:
        return last.error
    return _TIMED_OUT if status == "timedOut" else ""


def _failure(calls: Sequence[Call], steps: Sequence[Step], error: str) -> Failure:
    """A step that did not succeed may have been caught: it must be last, or named by the error."""
    named = classify(error)
    unsuccessful = [index for index, step in enumerate(steps) if not step.ok]
    causes = [i for i in unsuccessful if named.locator and steps[i].locator == named.locator]
    # An error may spell the last step's locator in another way, unless that step has its own.
    if not causes and not (named.locator and calls and calls[-1].error):
        causes = [index for index in unsuccessful if index == len(steps) - 1]
    if not causes:
        return replace(named, page=steps[-1].page if steps and not steps[-1].ok else None)
    index = causes[-1]
    step = steps[index]
    read = partial(classify, locator=step.locator, page=step.page, step=index)
    failure = read(error)
    if calls[index].error or failure.cause not in ("thrown", "wait_timeout"):
        return failure
    # The text is in some other runner's words, but the step shows what kind of thing failed.
    if step.matcher and failure.cause == "thrown":
        return read(f"expect().{'not.' * step.negated}{step.matcher}\n{error}")
    is_goto = step.action == "goto"
    return replace(failure, kind="navigation", cause="unreachable") if is_goto else failure


def _sightings(calls: Sequence[Call], steps: Sequence[Step], pages: _Pages) -> Iterator[str | Step]:
    """The pages that were seen and the steps between them, in order."""
    for index, (call, step) in enumerate(zip(calls, steps, strict=True)):
        if step.page:
            yield step.page
        yield step
        if not step.ok:
            continue
        after = pages.name(call.url_after)
        if step.matcher == "toHaveURL" and not step.negated:
            after = after or pages.literal(call.expected)
        # A goto may have been redirected, which the next step's page would show.
        elif step.action != "goto" or index == len(steps) - 1 or not steps[index + 1].page:
            after = after or step.target
        if after:
            yield after


def _transitions(seen: Sequence[str | Step]) -> Iterator[Transition]:
    page: str | None = None
    cause: Step | None = None
    for item in seen:
        if isinstance(item, Step):
            if item.action in _JUMPS:
                page, cause = (item.target if item.ok else None), item
            elif item.ok and item.action in _TRIGGERS:
                # With no URL of its own, the step may have acted on some page in between.
                page, cause = (page if item.page else None), item
            continue
        if page and item != page:
            yield Transition(page, item, _kind(page, item, cause), cause.locator if cause else None)
            cause = None
        page = item


def _kind(source: str, target: str, cause: Step | None) -> TransitionKind:
    if cause and cause.action == "goto":
        return "redirect"
    return "hash" if source.partition("#")[0] == target.partition("#")[0] else "navigation"
