"""Opens each page in Chromium under a Playwright trace, and reads the trace with qamem's code."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from playwright.sync_api import Page, expect

from benchmarks.repair.apps import App, Release
from benchmarks.repair.serving import served
from qamem.domain.locators import Role, Text, from_parts
from qamem.domain.pages.tree import Element, Node
from qamem.evidence.live.browser import launch_chromium
from qamem.evidence.page_tree import Snapshots, read_role_yaml

_SURVEY = (Path(__file__).parent / "survey.js").read_text()
_SETTLE_MS = 800


class Surveyed(msgspec.Struct):
    """An element as the browser reports it. The matcher sees none of this."""

    xpath: str
    tag: str
    text: str
    behaviour: str
    id: str
    css: str
    # Of the old release only: locators that found it alone there, by kind.
    locators: dict[str, str] = {}
    broken: list[str] = []  # the kinds that fail in the new release


class Recording(msgspec.Struct):
    page: str
    elements: list[Surveyed]
    trace: str
    role_tree: str  # as `error-context.md` would hold it
    url: str


def record(app: App, cache: Path) -> list[tuple[Recording, Recording]]:
    """Each page in the old and the new release. Recorded once, and kept in the cache."""
    saved = cache / f"{app.name}.json"
    if not saved.exists():
        old = []
        for name, page in visit(app, app.old, cache):
            old.append(_record(name, page, cache / f"{app.name}-old-{len(old)}.zip", targets=True))
        new = []
        for name, page in visit(app, app.new, cache):
            new.append(_record(name, page, cache / f"{app.name}-new-{len(new)}.zip", targets=False))
            for element in old[len(new) - 1].elements:
                found = {
                    kind: page.locator(each).count() for kind, each in element.locators.items()
                }
                element.broken = [kind for kind, count in found.items() if count != 1]
        saved.write_bytes(msgspec.json.encode(list(zip(old, new, strict=True))))
    return msgspec.json.decode(saved.read_bytes(), type=list[tuple[Recording, Recording]])


def visit(app: App, release: Release, cache: Path) -> Iterator[tuple[str, Page]]:
    """Each page in turn, open and at rest, under its path in the old release."""
    with served(app, release, cache) as origin, _browser(origin) as page:
        for entry in app.pages:
            paths = (entry, entry) if isinstance(entry, str) else entry
            if entry == "@login":
                page.goto(origin + app.login)
                page.fill("[name=username]", "admin")
                page.fill("[name=password]", "benchmark")
                page.press("[name=password]", "Enter")
                page.wait_for_url(lambda url: app.login not in url)
                continue
            response = page.goto(origin + paths[release is app.new])
            if response is None or not response.ok:
                raise SystemExit(f"{app.name} {release.version}: {page.url} did not load")
            page.wait_for_timeout(_SETTLE_MS)
            yield paths[0], page


@contextmanager
def _browser(origin: str) -> Iterator[Page]:
    with launch_chromium() as browser:
        context = browser.new_context()
        context.set_default_timeout(120_000)
        context.route(lambda url: not url.startswith(origin + "/"), lambda route: route.abort())
        yield context.new_page()


def _record(name: str, page: Page, trace: Path, *, targets: bool) -> Recording:
    page.context.tracing.start(snapshots=True)
    page.reload()  # A trace holds only the stylesheets that were fetched under it.
    page.wait_for_timeout(_SETTLE_MS)
    elements = msgspec.convert(page.evaluate(_SURVEY), list[Surveyed])
    for xpath in ["/html", *(element.xpath for element in elements if targets)]:
        expect(page.locator(f"xpath={xpath}")).to_be_attached(timeout=60_000)
    page.context.tracing.stop(path=trace)
    recording = Recording(name, elements, trace.name, page.aria_snapshot(mode="ai"), page.url)
    _, remembered = read_trace(trace)
    for element in elements if targets else ():
        options = {"id": element.id, "css": element.css, "xpath": f"xpath={element.xpath}"}
        if (known := remembered.get(element.xpath)) and known.role and known.name:
            by_role = from_parts([Role(known.role, Text(known.name))])
            options = {"role": by_role.selector, **options}
        element.locators = {
            kind: selector
            for kind, selector in options.items()
            if selector and found_by(page, selector, elements) == [element.xpath]
        }
    return recording


def found_by(page: Page, selector: str, elements: list[Surveyed]) -> list[str]:
    """The path of each element that a selector finds. Empty for one that was not surveyed."""
    script = """(found, paths) => found.map((element) =>
        paths.find((path) => document.evaluate(path, document, null, 9).singleNodeValue === element)
        ?? '')"""
    paths: list[str] = page.locator(selector).evaluate_all(script, [e.xpath for e in elements])
    return paths


def read_trace(trace: Path) -> tuple[Node, dict[str, Element]]:
    """The page's tree, and what each checked XPath resolved to."""
    with zipfile.ZipFile(trace) as archive:
        names = set(archive.namelist())
        snapshots = Snapshots(lambda name: archive.read(name) if name in names else None)
        calls = {}
        for name in ("trace.network", "trace.trace"):
            for event in map(json.loads, archive.read(name).splitlines()):
                snapshots.add(event)
                if event["type"] == "before" and event["method"] == "expect":
                    calls[event["params"]["selector"].removeprefix("xpath=")] = event["callId"]
        view = snapshots.view(calls["/html"], "after")
        assert view is not None, trace
        targets = {xpath: snapshots.target(call) for xpath, call in calls.items()}
    return view.tree, {xpath: target.element for xpath, target in targets.items() if target}


def role_tree(recording: Recording) -> Node:
    return read_role_yaml(recording.role_tree, recording.url).tree
