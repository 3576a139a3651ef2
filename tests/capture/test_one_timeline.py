"""A capture and a trace of the same real run give the same facts, in both languages."""

from contextlib import closing

import msgspec
import pytest
from msgspec.structs import replace

from qamem.domain.runs import FailedRequest
from qamem.domain.timeline.failures import fingerprint
from qamem.evidence import read_artefacts
from tests.support import suites
from tests.support.workspaces import Live

MORE = {
    "tests/more.spec.ts": """
import { expect, test } from '@playwright/test';
test.afterEach(({ page }) => page.locator('h1').hover());
test('shows', async ({ page }) => { await page.goto('/notice'); await page.goto('/rules'); });
test('prepared', async ({ page }) => {
  await page.context().addCookies([{ name: 'seen', value: '1', url: process.env.SITE_URL }]);
  await page.route('**/api/books', (route) => route.fulfill({ json: [] }));
  await page.request.post('/api/loans/18?token=abc');
  await page.goto('/shelf?from=1999&x7f3k9q2=1');
  await page.locator('h1').click({ button: 'right', modifiers: ['Shift'] });
  await page.locator('h1').press('Escape');
  await page.keyboard.press('q');
  await page.evaluate(() => fetch('/api/loans/17', { method: 'POST' }).then((r) => r.text()));
  await page.frameLocator('iframe').locator('#hours').click();
  const globals = () => Object.getOwnPropertyNames(window).filter((n) => /qamem|_binding/.test(n));
  expect(await page.evaluate(globals)).toEqual([]);
  await page.exposeFunction('double', (n) => 2 * n);
  expect(await page.evaluate('double(2)')).toBe(4);
});
""",
    "test_more.py": """
import os, pytest
@pytest.fixture(autouse=True)
def tidy(page):
    yield
    page.locator("h1").hover()
def test_shows(page):
    page.goto("/notice")
    page.goto("/rules")
def test_prepared(page):
    page.context.add_cookies([{"name": "seen", "value": "1", "url": os.environ["SITE_URL"]}])
    page.route("**/api/books", lambda route: route.fulfill(json=[]))
    page.request.post(os.environ["SITE_URL"] + "/api/loans/18?token=abc")
    page.goto("/shelf?from=1999&x7f3k9q2=1")
    page.locator("h1").click(button="right", modifiers=["Shift"])
    page.locator("h1").press("Escape")
    page.keyboard.press("q")
    page.evaluate("fetch('/api/loans/17', { method: 'POST' }).then(r => r.text())")
    page.frame_locator("iframe").locator("#hours").click()
    assert not page.evaluate("Object.getOwnPropertyNames(window).join().match(/qamem|_binding/)")
    page.expose_function("double", lambda n: 2 * n)
    assert page.evaluate("double(2)") == 4
""",
}
COMMANDS = {
    "js": ("tests/more.spec.ts", "npx playwright test --trace=on --workers=1 --grep-invert flaky"),
    "python": ("test_more.py", "pytest -q --tracing=on --deselect test_library.py::test_flaky"),
}


@pytest.fixture(scope="module", params=COMMANDS)
def run(request, tmp_path_factory):
    """Each test's observation, by source. No daemon takes the captures."""
    root, (spec, command) = tmp_path_factory.mktemp("suite"), COMMANDS[request.param]
    with suites.site() as site, closing(Live(root, site)) as live:
        suites.put_suite(request.param, live.root)
        live.write(spec, MORE[spec])
        done = live.cli("run", "--", *command.split(), env={"QAMEM_IDLE_SECONDS": "never"})
        assert "1 failed" in done.stdout, done.stdout
        harvests = {
            "capture": read_artefacts([live.root / ".qamem/spool"], live.root),
            "trace": read_artefacts([*live.root.glob("test-results/*/trace.zip")], live.root),
        }
        yield {
            source: {each.case.title.removeprefix("test_"): each for each in harvest.observations}
            for source, harvest in harvests.items()
        } | {"harvests": harvests}


def facts(observation):
    """All but times, and what only a capture knows: a Python trace has no hooks or requests."""
    steps = [
        (
            replace(step, element=None, timeout_ms=None, stack=(), part=None),
            [(frame.file, frame.line) for frame in step.stack],
        )
        for step in observation.steps
        if not (step.action == "fetch" and observation.case.spec.endswith(".py"))
    ]
    failures = [
        (fingerprint(f), f.cause, f.page, f.step, bool(f.view)) for f in observation.failures
    ]
    return {
        "steps": steps,
        "pages": [visit.page for visit in observation.visits],
        "transitions": observation.transitions,
        "failures": failures,
        "requests": observation.failed_requests,
        "setting": (observation.viewport, observation.mocks, observation.preconditions),
    }


def located(observation):
    return [step for step in observation.steps if step.locator]


@pytest.mark.parametrize("test", ["sign_in", "wander", "missing", "known_bug", "prepared"])
def test_a_capture_and_a_trace_give_the_same_facts(run, test):
    captured, traced = facts(run["capture"][test]), facts(run["trace"][test])
    for kind in captured:
        assert captured[kind] == traced[kind], kind
    # A trace may miss the mark on the first element of a new document.
    pairs = zip(located(run["capture"][test]), located(run["trace"][test]), strict=True)
    for ours, theirs in ((one.element, other.element) for one, other in pairs if other.element):
        assert (ours.role, ours.name, ours.regions) == (theirs.role, theirs.name, theirs.regions)


def test_what_a_test_was_given_and_what_failed_around_it_are_recorded(run):
    prepared = run["capture"]["prepared"]
    assert prepared.status == "passed", "no global leaks, and the test's own bindings work"
    assert (prepared.viewport, prepared.mocks) == ("1280x720", ("**/api/books",))
    assert prepared.preconditions == ("cookies",)
    assert prepared.failed_requests == (FailedRequest("POST", "/api/loans/:id", 404),)
    assert [step.part for step in prepared.steps if step.locator][-2:] == [None, "cleanup"]
    [in_frame] = (step.element for step in prepared.steps if "#hours" in (step.locator or ""))
    assert (in_frame.name, in_frame.ancestors) == ("Opening hours", ("iframe",))


def test_a_call_keeps_the_arguments_that_are_no_data(run):
    given = [step.argument for step in run["capture"]["prepared"].steps[:5]]
    assert given == ["POST /api/loans/:id", "from&…", "Shift+right", "Escape", None]


def test_a_step_in_a_helper_names_the_helper_and_its_caller(run):
    helper, caller = run["capture"]["sign_in"].steps[1].stack[:2]
    assert helper.function.lower().replace("_", "") == "door.fillin"
    assert caller.file == run["capture"]["sign_in"].case.spec


def test_a_secret_that_only_another_test_types_is_not_stored(run):
    for harvest in run["harvests"].values():
        stored = msgspec.json.encode([harvest.observations, harvest.views]).decode()
        assert "/notice" in stored
        assert [value for value in (*suites.SECRETS, suites.TYPED) if value in stored] == []
