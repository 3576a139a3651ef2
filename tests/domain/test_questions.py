from textwrap import indent

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.search.page_terms import (
    page_terms_of_learning,
    page_terms_of_question,
    with_page_names,
)
from qamem.domain.search.pasted_errors import restated
from qamem.domain.search.questions import Question

TIMEOUT = "locator.click: Timeout 30000ms exceeded.\nCall log:\n  - waiting for locator('#pay')"
FRAMES = "lib/playwright/frame.py:575: in click\n    return await self._channel.click(\n" * 60


@pytest.mark.parametrize(
    "printed",
    [
        TIMEOUT,
        f"TimeoutError: {TIMEOUT}\n\n> 14 |  await page.locator('#pay').click();\n   at a.ts:14:9",
        TIMEOUT.replace("\n", "\r\n").replace("  - ", "\x1b[2m  - ") + "\x1b[22m",
        TIMEOUT.replace("\n", " ").replace("  - ", ""),
        TIMEOUT.replace("\n", "") + " 13 | await page.locator('#log').click(); at a.ts:14:9",
        f"1) [chromium] \u203a a.spec.ts:4:1 \u203a pays {TIMEOUT}".replace("\n", " "),
        f"I got `TimeoutError: {TIMEOUT}`",
        f"{TIMEOUT} how do I fix it?",
        "- waiting for locator('#pay') - element is not enabled - retrying click action",
        f"\n    \n{FRAMES}E   playwright._impl._errors.TimeoutError: Locator.click: Timeout 30000ms"
        ' exceeded.\nE   Call log:\nE     - waiting for locator("#pay")\n\nzones.py:58: Error',
    ],
)
def test_an_error_asks_about_its_locator_however_it_was_printed(printed):
    question = Question.of(printed)
    assert "idpay" in question.terms
    assert not {"timeout", "30000", "exceed", "log"} & set(question.terms)
    assert question.suits("healing_outcome") > question.suits("failure_pattern") > 0.8


def test_what_is_written_around_an_error_still_counts():
    question = Question.of(f"On /cart I get {TIMEOUT}\nHow was it fixed?")
    assert {"idpay", "cart"} <= set(question.terms)
    assert question.suits("healing_outcome") == 1


@pytest.mark.parametrize(
    "heading", ["  2) [chromium] \u203a a.spec.ts:9:1 \u203a totals", "_____ test_totals _____"]
)
def test_a_whole_console_asks_about_its_first_failure(heading):
    other = "Error: expect(locator).toHaveText(expected) failed\nLocator: locator('#total')"
    margin = "E   " if heading.startswith("_") else "    "
    first, second = (indent(error, margin) for error in (TIMEOUT, other))
    console = "server: ok\n" * 3000 + f"{first}\n\n{heading}\n{second}\nwhy?\nThanks"
    subject, around, aside = restated(console)
    assert (subject, aside) == ("locator('#pay') failed", "No element matched")
    assert "why?" in around


PLAYWRIGHT = f"""[dotenv] injecting env (3) from .env
Running 3 tests using 1 worker
Error: Failed to load source map
  ok 1 [chromium] \u203a a.spec.ts:4:1 \u203a says Timeout 3000ms exceeded

  1) [chromium] \u203a a.spec.ts:9:1 \u203a totals

    TypeError: total is undefined

  2) [chromium] \u203a a.spec.ts:14:1 \u203a pays

{indent(TIMEOUT, "    ")}
"""
PYTEST = f"""===== test session starts =====
cachedir: .pytest_cache
test_a.py .FF                [100%]

===== FAILURES =====
_____ test_totals _____
>       assert total == 5
E       assert 0 == 5
_____ test_pays _____
{indent(TIMEOUT, "E   ")}
"""
SUMMARY = "test_a.py .F   [100%]\nFAILED test_a.py::test_totals - KeyError: 'total'\n1 failed"


@pytest.mark.parametrize(
    "prefix",
    ["", "> ", "e2e-1  | ", "web:test: ", "#12 {n}.5 ", "e2e\tRun it\t2026-05-15T14:00:{n:02}.1Z "],
)
@pytest.mark.parametrize(
    ("console", "finding"),
    [
        (PLAYWRIGHT, "TypeError: total is undefined"),
        (PYTEST, "assert 0 == 5"),
        (SUMMARY, "KeyError: 'total'"),
    ],
    ids=["playwright", "pytest", "summary"],
)
def test_a_first_failure_with_no_locator_is_found_in_any_log(console, finding, prefix):
    logged = "\n".join(prefix.format(n=n) + line for n, line in enumerate(console.splitlines()))
    assert restated(logged).subject == f"failed: {finding}"


def test_a_bare_timeout_is_about_whatever_is_named_beside_it():
    named = restated("locator.click: Timeout 3000ms exceeded on the wishlist button")
    assert "wishlist" in named.subject
    assert "timed out" in named.aside
    assert "download" in restated('Timeout 3000ms exceeded while waiting for event "download"')[0]
    for rest in ("", ". How do I fix it?", ' while running "beforeEach" hook.'):
        asked = f"Test timeout of 3000ms exceeded{rest}"
        assert restated(asked).subject == "failed: The test timed out"


def test_colours_are_no_part_of_a_question():
    assert Question.of("why did \x1b[31m#pay\x1b[39m fail") == Question.of("why did #pay fail")


@pytest.mark.parametrize(
    "text",
    [
        "Hello.\nWhich field takes a coupon?\nLast time I saw Timeout 3000ms exceeded.\nThanks",
        "getByText('Error: card declined')",
        "getByText('Timeout 3000ms exceeded')",
        "await expect(page).toHaveURL('/cart')",
        "Is the test waiting for locator('#pay') too long?",
    ],
)
def test_code_and_labels_are_not_errors(text):
    assert restated(text).subject == text


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Pay on http://localhost:3000/orders/17?tab=2.", "Pay on /orders/:id."),
        ("(/orders/17), then `/app#/users/9`", "(/orders/:id), then `/app#/users/:id`"),
        ('on "http://a.test/orders/17" or </orders/2>', "on /orders/:id or /orders/:id"),
        ("url=http://a.test/orders/17, localhost:3000/cart", "/orders/:id, /cart"),
        ("page.goto('/orders/17'), http://127.0.0.1:8000/", "page.goto(/orders/:id), /"),
        ("http://a.test/cart?ids=1,2&x=3, or www.a.com/pay?x=1", "/cart, or /pay"),
        ("Node.js/TypeScript", "Node.js/TypeScript"),
        ("/orders/17->/cart", "/orders/:id->/cart"),
        (
            "locator('a[href=\"/orders/17\"]') or //div",
            "locator('a[href=\"/orders/17\"]') or //div",
        ),
    ],
)
def test_an_address_is_read_as_its_page(text, named):
    assert with_page_names(text) == named


@pytest.mark.parametrize(
    "asked",
    [
        "How do I get from /my-cart to /orders?",
        "route to /orders from /my-cart",
        "/my-cart -> /orders",
        "`/my-cart`→`/orders`",
        "Which link on /my-cart opens /orders?",
        "navigate from the my cart page to the orders page",
    ],
)
def test_a_route_is_asked_for_in_one_direction(asked):
    there = page_terms_of_learning("Navigation from /my-cart to /orders via #a.")
    back = page_terms_of_learning("Navigation from /orders to /my-cart via #b.")
    assert set(Question.of(asked).terms) & {*there, *back} == set(there)


def test_a_question_about_an_element_is_at_the_page_that_it_goes_to():
    asked = page_terms_of_question("I go to /cart, then which locator?", for_a_route=False)
    assert asked == page_terms_of_learning("Locator #pay held on /cart.")


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("What should the subtotal be?", "assertion_pattern"),
        ("what text does locator('.total') have", "assertion_pattern"),
        ("What should I click to be signed in?", "stable_locator"),
        ("#pay no longer works", "healing_outcome"),
        ("I can't find the pay button", "healing_outcome"),
        ("Why can't it find the pay button?", "failure_pattern"),
    ],
)
def test_plain_speech_says_which_type_is_wanted(text, kind):
    assert Question.of(text).suits(kind) == 1


PIECES = [TIMEOUT, "Error: ", "E   ", "\n", " to ", "/a/", "http://[", "->", "'", "`", " on the "]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=12).map("".join))
def test_any_text_gives_terms_that_are_safe_in_a_query(text):
    found = Question.of(text).terms
    assert len(found) == len(set(found))
    assert all(term.isalnum() for term in found)
