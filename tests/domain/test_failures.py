import json
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.domain.timeline.failures import classify, fingerprint, first_error
from tests.support.corpus import SHOP
from tests.support.traces import drafts_in

RUNS = json.loads((SHOP / "expected.json").read_text())["runs"]
WAITING = "locator.click: Timeout 3000ms exceeded.\nCall log:\n  - waiting for locator('#pay')"


def reported_errors(folder):
    """Each test's first error by title, as the folder's report prints it."""
    if not (SHOP / folder / "results.json").exists():
        cases = ElementTree.parse(SHOP / folder / "junit.xml").iter("testcase")
        return {case.get("name"): case.findtext("failure") for case in cases}
    errors, suites = {}, json.loads((SHOP / folder / "results.json").read_text())["suites"]
    for suite in suites:
        suites += suite.get("suites", [])
        for spec in suite["specs"]:
            first_attempt = spec["tests"][0]["results"][0]
            errors[spec["title"]] = first_error(e["message"] for e in first_attempt["errors"])
    return errors


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["folder"])
def test_the_text_alone_gives_the_class_the_locator_and_the_traces_fingerprint(run):
    errors = reported_errors(run["folder"])
    traced = {
        seen.case.title: seen.failure
        for draft in drafts_in(run["folder"])
        for seen in draft.observations
        if seen.failure
    }
    for test in (test for test in run["tests"] if test["failure_class"]):
        failure = classify(errors[test["title"]])
        assert (failure.kind, failure.locator) == (test["failure_class"], test["failing_locator"])
        assert not any(mark in failure.message for mark in ("\n", "\x1b", "FAKE", " | ", ".spec."))
        if other := traced.get(test["title"].removesuffix("[chromium]")):
            assert fingerprint(failure) == fingerprint(other)


@pytest.mark.parametrize("title", ["broken locator", "assertion mismatch", "expect on a missing"])
def test_every_version_and_language_gives_one_fingerprint(title):
    prints = [
        fingerprint(classify(error))
        for variant in ("js-1.40", "js-1.50", "js-1.66-trace-off", "python-1.66")
        for name, error in reported_errors(f"variants/{variant}").items()
        if title in name.replace("_", " ")
    ]
    assert len(prints) == 4
    assert len(set(prints)) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WAITING, WAITING.replace("3000", "30000")),
        (WAITING, 'Locator.fill: Timeout 5ms exceeded.\nCall log:\nwaiting for locator("#pay")'),
        (
            "page.goto: net::ERR_CONNECTION_REFUSED at http://localhost:3000/orders/1?x=1",
            "page.goto: net::ERR_CONNECTION_REFUSED at http://127.0.0.1:41234/orders/977",
        ),
        (
            "Error: no order 3f2b8c1e-5a47-4d09-9c1b-7e6a2d4f8b10 at 2026-01-02T10:00:01Z\n"
            "    at load (/app/a.ts:10:5)",
            "Error: no order a91d6e72-0c3b-4f58-8e24-b5c7d9013f6a at 2027-11-12T23:59:00Z\n"
            "    at load (/app/a.ts:99:1)",
        ),
    ],
)
def test_a_fingerprint_ignores_times_ids_ports_and_lines(one, other):
    assert fingerprint(classify(one)) == fingerprint(classify(other))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (WAITING.replace("#pay", "#row1"), WAITING.replace("#pay", "#row2")),
        (WAITING, WAITING + "\n  - locator resolved to <button disabled>"),
        ("Error: request failed with status 401", "Error: request failed with status 500"),
    ],
)
def test_a_fingerprint_keeps_different_failures_apart(one, other):
    assert fingerprint(classify(one)) != fingerprint(classify(other))


@pytest.mark.parametrize(
    ("error", "kind", "cause"),
    [
        (WAITING + "\n - locator resolved to <a>\n - <div> intercepts pointer events",
         "timeout", "not_actionable"),
        (WAITING + '\n - waiting for "http://a.test/" navigation to finish...',
         "navigation", "unreachable"),
        (WAITING + " to be hidden\n - locator resolved to visible <p>",
         "timeout", "not_actionable"),
        (WAITING.replace("Timeout 3000ms exceeded", "Test ended"), "execution", "thrown"),
        (WAITING.replace("Timeout 3000ms exceeded", "Target closed"), "execution", "thrown"),
        (WAITING.replace("Timeout 3000ms exceeded", "Page crashed"), "execution", "page_error"),
        ("locator.click: Timeout 3000ms exceeded.", "timeout", "wait_timeout"),
        ('page.waitForResponse: Timeout 50ms exceeded while waiting for event "response"',
         "timeout", "wait_timeout"),
        ("Page.wait_for_url: Timeout 50ms exceeded.\n====== logs ======\n"
         'waiting for navigation to "**/done" until "load"\n======', "navigation", "unreachable"),
        ("page.evaluate: ReferenceError: cart is not defined", "execution", "page_error"),
        ('Traceback (most recent call last):\n  File "t.py", line 3, in t\n    assert a\n'
         "AssertionError", "assertion", "wrong_value"),
        ("", "execution", "thrown"),
    ],
)  # fmt: skip
def test_these_do_not_count_against_a_locator(error, kind, cause):
    failure = classify(error, locator="locator('#pay')" if "locator" in error else None)
    assert (failure.kind, failure.cause, failure.blames_locator) == (kind, cause, False)


def test_a_server_error_clears_the_locator_and_keeps_the_fingerprint():
    on_error_page = classify(WAITING, http_status=503)
    assert classify(WAITING, http_status=404).blames_locator
    assert not on_error_page.blames_locator
    assert fingerprint(on_error_page) == fingerprint(classify(WAITING))


@pytest.mark.parametrize(
    "error",
    [
        'expect(locator).toHaveValue(expected) failed\nExpected: "typed"\nReceived: "typed!"',
        "AssertionError: Locator expected to have Value 'typed'\nActual value: typed!",
        'expect(received).toBe(expected)\nExpected: "typed"\nReceived: "typed!"',
        "E   AssertionError: assert 'typed' == 'typed!'",
        'expect(page).toHaveURL(expected) failed\nReceived: "http://a.test/find?q=typed"',
        WAITING + '\n  - locator resolved to <input>\n  - fill("typed")',
        "Error: boom\n\n  3 |   await field.fill('typed');\n> 4 |   boom();",
    ],
)
def test_a_message_holds_nothing_that_was_typed(error):
    assert "typed" not in classify(error).message


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.text() | st.sampled_from([*WAITING.splitlines(), "Locator: (", "E   ", "a" * 999]))
)
def test_any_text_gives_a_short_failure(lines):
    failure = classify("\n".join(lines))
    assert 0 < len(failure.message) <= 301
    assert len(fingerprint(failure)) == 12
