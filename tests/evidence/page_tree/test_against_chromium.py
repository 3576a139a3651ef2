"""Trees read from a real trace, held against what the browser itself says of the same page."""

from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect

from qamem.domain.locators import parse
from qamem.domain.matching import candidates, resolve
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.tree import CONTROLS
from qamem.evidence.live.browser import launch_chromium
from qamem.evidence.page_tree import read_role_yaml
from tests.support.trees import roles_and_names, snapshots_of

TYPED = {"#code": "SECRET-typed-4", "#miles": "SECRET-typed-5", "#memo": "SECRET-typed-6"}


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    """The open page, the snapshots of a trace that typed into it, and each call's id."""
    trace = tmp_path_factory.mktemp("trace") / "trace.zip"
    with launch_chromium() as browser:
        context = browser.new_context()
        context.route("**", serve)
        context.tracing.start(snapshots=True)
        page = context.new_page()
        page.goto("http://127.0.0.1/console.html")
        page.frame_locator("iframe").get_by_label("Stop").fill("SECRET-typed-7")
        for selector in ("van-card button.narrow", "button.stack span >> nth=1", "dialog button"):
            expect(page.locator(selector)).to_be_attached()
        for selector, value in TYPED.items():
            page.fill(selector, value)
        context.tracing.stop(path=trace)
        snapshots, calls = snapshots_of(trace)
        yield page, snapshots, {call["params"].get("selector"): call["callId"] for call in calls}


def serve(route):
    file = Path(__file__).parent / route.request.url.rpartition("/")[2]
    return route.fulfill(path=file) if file.is_file() else route.abort()


@pytest.fixture
def trees(console):
    page, snapshots, calls = console
    return {
        "dom": snapshots.view(calls["#memo"], "after").tree,
        "roles": read_role_yaml(page.aria_snapshot(mode="ai"), page.url).tree,
    }


def test_roles_and_names_are_those_of_the_browser(console, trees):
    theirs = read_role_yaml(console[0].locator("body").aria_snapshot()).tree
    # Playwright's tree leaves out what overrides `visibility`, though a locator finds it.
    ours = [pair for pair in roles_and_names(trees["dom"]) if pair != ("button", "Pinned")]
    assert ours == roles_and_names(theirs)
    assert len(ours) > 60


@pytest.mark.parametrize("kind", ["dom", "roles"])
def test_nothing_typed_and_no_token_is_in_a_tree(trees, kind):
    assert b"SECRET" not in msgspec.json.encode(trees[kind])


def test_only_the_password_field_gives_a_password(console):
    _, snapshots, calls = console
    assert snapshots.passwords() == {TYPED["#code"]}
    assert [snapshots.target(calls[each]).password for each in TYPED] == [True, False, False]
    targets = [snapshots.target(call) for call in calls.values()]
    assert b"SECRET" not in msgspec.json.encode(targets)


def test_a_target_is_described_wherever_it_is(console):
    _, snapshots, calls = console
    found = [target.element for call in calls.values() if (target := snapshots.target(call))]
    assert [(each.role, each.name or each.text) for each in found[:4]] == [
        ("textbox", "Stop"),
        ("button", "Retire"),
        ("", "CSV"),
        ("button", "Confirm"),
    ]


@pytest.mark.parametrize("kind", ["dom", "roles"])
def test_each_control_gets_a_locator_that_the_browser_finds_once(console, trees, kind):
    tree, written = trees[kind], set()
    layout = Layout(tree)
    controls = [place for place in layout.places if place.node.role in CONTROLS]
    for place in controls:
        first, *_ = candidates(parse("#gone"), layout.element(place), tree, tree)
        assert resolve(first.locator, tree) == [place.node]
        assert console[0].locator(first.locator.selector).count() == 1, first.locator.code
        written.add(first.locator.code)
    assert len(written) == len(controls) > 35
    assert "getByRole('button', { name: 'Save', exact: true })" in written


@pytest.mark.parametrize(
    "code",
    [
        "getByRole('button', { name: 'save' })",
        "getByRole('button', { name: 'save', exact: true })",
        "getByRole('tab', { name: /^Week$/ })",
        "getByRole('heading', { level: 3 })",
        "getByRole('button', { name: 'Confirm' })",
        "getByRole('row', { name: 'Bea' }).getByRole('button')",
        "getByRole('row').filter({ hasNot: getByRole('button') })",
        "getByRole('link', { name: 'Help' }).last()",
        "getByRole('tab').or(getByRole('searchbox'))",
        "getByLabel('Seats')",
        "getByPlaceholder('search')",
        "getByText('Wipers')",
        "getByTestId('menu').filter({ visible: true })",
        "locator('#plate')",
        "locator('form input[name=plate]')",
        "locator('iframe').contentFrame().getByRole('button')",
    ],
)
def test_a_locator_resolves_as_in_the_browser(console, trees, code):
    locator = parse(code)
    assert len(resolve(locator, trees["dom"])) == console[0].locator(locator.selector).count()


@pytest.mark.parametrize("code", ["getByTestId('menu')", "getByText('Offline')"])
def test_a_hidden_twin_leaves_the_count_unknown(console, trees, code):
    assert console[0].locator(parse(code).selector).count() == 2
    assert resolve(parse(code), trees["dom"]) is None
