"""What counts as a repair, and what only looks like one."""

import pytest

from qamem.domain.learning import policy
from tests.support.beliefs import beliefs, facts, saved, selectors
from tests.support.records import record, step

WRONG_TEXT = """expect(locator).toHaveText(expected) failed
Locator: locator('#total')
Expected: "$12"
Received: "$13"
Call log:
  - waiting for locator('#total')
    - locator resolved to <b id="total">$13</b>
"""


def check(expected="$12", matcher="toHaveText", selector="#total", **fields):
    return step("expect", selector, matcher=matcher, expected=expected, **fields)


OPEN, PAY, DONE = step("goto"), step("click", "#pay"), step("click", "#done")
GOOD = [OPEN, PAY, check(), DONE]
MISSING = [OPEN, step("click", "#pay", ok=False)]
BUY = step("click", "#buy")


def repairs(local, *runs):
    local.ingest_records(*(run if isinstance(run, dict) else record(*run) for run in runs))
    return [(fact.kind, fact.before, fact.after) for fact in facts(local, "healing_outcome")]


def wrong_total(**fields):
    return record(OPEN, PAY, check(ok=False), error=WRONG_TEXT, **fields)


@pytest.mark.parametrize("history", [[GOOD], []], ids=["after a pass", "never passed"])
def test_a_changed_locator_that_passes_is_a_repair(local, history):
    found = repairs(local, *history, MISSING, [OPEN, BUY, check(), DONE])
    assert found == [("locator", "locator('#pay')", "locator('#buy')")]
    assert selectors(local)["locator('#pay')"]["broken"]


@pytest.mark.parametrize(
    "after",
    [
        pytest.param(GOOD, id="the app was fixed"),
        pytest.param([OPEN, check(), DONE], id="the step was deleted"),
        pytest.param([OPEN, DONE], id="step and check were deleted"),
        pytest.param([OPEN, BUY, DONE], id="a later check was deleted"),
        pytest.param([OPEN, BUY, check(None, "toBeVisible"), DONE], id="a check was weakened"),
        pytest.param([OPEN, BUY, check("/.*/"), DONE], id="a check matches anything"),
        pytest.param([OPEN, BUY, check(**{"not": True}), DONE], id="a check was negated"),
        pytest.param([OPEN, BUY, check(selector="body"), DONE], id="a check takes the whole page"),
        pytest.param([OPEN, PAY, check(selector="#sum"), DONE], id="another locator changed"),
    ],
)
def test_a_pass_is_no_repair_when(local, after):
    assert repairs(local, GOOD, MISSING, after) == []


def test_a_retry_a_skip_and_another_tests_pass_repair_nothing(local):
    fixed = [OPEN, BUY, check(), DONE]
    runs = [record(*GOOD), record(*MISSING), record(*fixed, title="another")]
    runs += [record(*fixed, status="skipped")]
    runs += [record(*MISSING, title="flaky"), record(*fixed, title="flaky", attempt=1)]
    assert repairs(local, *runs) == []


def test_a_caught_error_is_no_repair(local):
    caught = [OPEN, step("click", "#buy", ok=False), check(), DONE]
    runs = [record(*GOOD), record(*MISSING), record(*caught, status="passed", error=None)]
    assert repairs(local, *runs) == []


def test_a_locator_built_from_data_is_not_repaired_by_other_data(local):
    same = {"scripts": {"tests/checkout.spec.ts": "a" * 64}}
    runs = [record(OPEN, step("click", "#order-17", ok=False), **same)]
    runs += [record(OPEN, step("click", "#order-18"), **same)]
    assert repairs(local, *runs) == []


def test_a_fix_that_still_fails_is_remembered_as_failed(local):
    assert repairs(local, GOOD, MISSING, [OPEN, step("click", ".pay", ok=False)]) == []
    [fix] = facts(local, "failed_fix")
    assert (fix.old_locator, fix.locator) == ("locator('#pay')", "locator('.pay')")


def test_two_breaks_in_a_row_are_both_repaired_by_one_pass(local):
    second = [OPEN, BUY, check(), step("click", "#done", ok=False)]
    found = repairs(local, GOOD, MISSING, second, [OPEN, BUY, check(), step("click", "#finish")])
    assert sorted(found) == [
        ("locator", "locator('#done')", "locator('#finish')"),
        ("locator", "locator('#pay')", "locator('#buy')"),
    ]


def test_an_updated_expectation_is_no_repair_but_retires_the_old_one(local):
    assert repairs(local, record(*GOOD), wrong_total(), record(OPEN, PAY, check("$13"), DONE)) == []
    states = {b.learning.fact.expected: b.broken for b in beliefs(local, "assertion_pattern")}
    assert states == {"$12": True, "$13": False}
    assert selectors(local)["locator('#total')"]["failureCount"] == 0


@pytest.mark.parametrize("weaker", [check("$", "toContainText"), check(None, "toBeVisible")])
def test_weakening_the_failed_check_is_no_repair(local, weaker):
    assert repairs(local, record(*GOOD), wrong_total(), record(OPEN, PAY, weaker, DONE)) == []


@pytest.mark.parametrize("error", [None, "Timeout 3000ms exceeded.", "element not found"])
def test_a_terse_error_does_not_hide_a_repair(local, error):
    found = repairs(local, record(*MISSING, error=error), record(OPEN, BUY))
    assert found == [("locator", "locator('#pay')", "locator('#buy')")]


def test_a_timeout_with_no_log_contradicts_a_locator_but_is_not_blamed_on_it(local):
    terse = {"error": "locator.click: Timeout 3000ms exceeded."}
    runs = [record(*GOOD), record(*GOOD), record(*MISSING, **terse), record(*MISSING, **terse)]
    assert any("no call log" in note for note in local.ingest_records(*runs)["notes"])
    row = selectors(local)["locator('#pay')"]
    assert (row["failureCount"], row["broken"]) == (0, True)


@pytest.mark.parametrize(
    "after",
    [
        pytest.param([step("goto", page="/faq"), step("click", "#top", page="/faq")], id="page"),
        pytest.param([step("fill", "#coupon"), DONE], id="place"),
        pytest.param([step("click", "#cookies"), step("click", "#pay-now")], id="rival"),
        pytest.param([step("click", "#cookies"), BUY], id="inserted and changed"),
    ],
)
def test_with_no_earlier_pass_a_doubtful_replacement_is_no_repair(local, after):
    assert repairs(local, MISSING, [OPEN, *after]) == []


@pytest.mark.parametrize(("after", "found"), [([DONE], 0), ([BUY, DONE], 1), ([DONE, DONE], 1)])
def test_with_no_earlier_pass_the_script_tells_a_deleted_step_from_a_replaced_one(
    local, after, found
):
    script = "test('a', () => {\n  page.locator('#pay').click();\n  page.locator('#done').click();"
    script += "\n});\ntest('b', () => {\n  page.locator('#buy').click();\n});\n"
    spec = "tests/checkout.spec.ts"
    failed = record(
        OPEN, step("click", "#pay", ok=False, file=spec, line=2), scripts=saved(local, spec, script)
    )
    assert len(repairs(local, failed, [OPEN, *after])) == found


SPEC, CART = "tests/checkout.spec.ts", "tests/cart.ts"


def run_of(local, files, *steps):
    scripts = [saved(local, path, "\n".join(lines)) for path, lines in files.items()]
    local.ingest_records(record(*steps, scripts={k: v for s in scripts for k, v in s.items()}))


def click(selector, file, line, **fields):
    return step("click", selector, file=file, line=line, **fields)


@pytest.mark.parametrize(
    "following",
    [
        ["await cart.done.click();"],
        ["// Then leave.", "", "await page.locator(`#${last}`).click();"],
        ["const total = page.locator('#total');", "await cart.done.click();"],
        ["await expect(cart.total).toHaveText('$12');", "await cart.done.click();"],
    ],
)
def test_a_deleted_click_is_not_repaired_by_one_whose_locator_the_script_hides(local, following):
    failing = click("#pay", SPEC, 1, ok=False)
    run_of(local, {SPEC: ["await page.locator('#pay').click();", *following]}, failing)
    checks = [check()] * following[0].startswith("await expect")
    run_of(local, {SPEC: following}, *checks, click("#done", SPEC, len(following)))
    assert repairs(local) == []


@pytest.mark.parametrize(
    ("calls", "selector", "line", "found"),
    [(["pay", "leave"], "#buy", 2, 1), (["leave"], "#done", 5, 0), (["leave"], "#done", 2, 0)],
    ids=["edited", "call deleted", "method deleted too"],
)
def test_a_page_objects_step_is_repaired_only_where_it_stood(local, calls, selector, line, found):
    def files(calls, selector):
        method = ["pay() {", f"  page.locator('{selector}').click();", "}"]
        return {SPEC: [f"await cart.{name}();" for name in calls], CART: method}

    run_of(local, files(["pay", "leave"], "#pay"), click("#pay", CART, 2, ok=False))
    run_of(local, files(calls, selector), click(selector, CART, line))
    assert len(repairs(local)) == found


def test_a_click_inserted_before_the_failing_one_is_no_failed_fix(local):
    pay = "await page.locator('#pay').click();"
    run_of(local, {SPEC: [pay]}, click("#pay", SPEC, 1, ok=False))
    inserted = {SPEC: ["await page.locator('#menu').click();", pay]}
    run_of(local, inserted, click("#menu", SPEC, 1, ok=False))
    assert facts(local, "failed_fix") == []


def test_steps_after_a_soft_failure_show_what_was_deleted(local):
    assert repairs(local, [*MISSING, DONE], [OPEN, DONE]) == []


def test_a_new_step_beside_the_repair_is_not_taken_for_it(local):
    after = [OPEN, step("click", "#cookies"), step("click", "#pay-now"), check(), DONE]
    found = repairs(local, GOOD, MISSING, after)
    assert found == [("locator", "locator('#pay')", "locator('#pay-now')")]


def test_checking_another_thing_is_no_repair_of_a_wrong_value(local):
    other = record(OPEN, PAY, check("Cart", selector="h1"), DONE)
    assert repairs(local, record(*GOOD), wrong_total(), other) == []


def test_a_run_with_no_project_shares_the_history_of_those_with_one(local):
    fixed = [record(*MISSING), *(record(OPEN, BUY, project=name) for name in ("desk", "phone"))]
    assert repairs(local, *fixed) == [("locator", "locator('#pay')", "locator('#buy')")]


def test_a_pass_in_one_project_repairs_nothing_in_another(local):
    runs = record(*MISSING, project="desk"), record(OPEN, BUY, project="phone")
    assert repairs(local, *runs) == []


@pytest.mark.parametrize("history", [[GOOD], []], ids=["after a pass", "never passed"])
def test_an_inserted_click_gets_the_credit_and_not_a_timeout_that_rose_beside_it(local, history):
    missing = [OPEN, step("click", "#pay", ok=False, timeoutMs=2000)]
    after = [OPEN, step("click", "#menu"), step("click", "#pay", timeoutMs=9000), check(), DONE]
    [(kind, _, change)] = repairs(local, *history, missing, after)
    assert (kind, change) == ("step", "locator('#menu').click(), then locator('#pay').click()")


@pytest.mark.parametrize("action", ["evaluate", "dispatchEvent"])
def test_a_script_inserted_before_the_failing_step_is_no_repair(local, action):
    missing = [OPEN, step("click", "#pay", ok=False)]
    assert repairs(local, GOOD, missing, [OPEN, step(action, "#cart"), *GOOD[1:]]) == []


def test_an_added_wait_is_a_timing_repair(local):
    [(kind, _, after)] = repairs(local, GOOD, MISSING, [OPEN, step("waitForResponse"), *GOOD[1:]])
    assert (kind, after) == ("timing", "waitForResponse, then locator('#pay').click()")
    assert not selectors(local)["locator('#pay')"]["broken"]


def test_a_corrected_address_is_a_navigation_repair(local):
    lost = record(
        step("goto", page="/basket", ok=False),
        error="page.goto: net::ERR_ABORTED at http://localhost:3000/basket",
    )
    assert repairs(local, lost, GOOD) == [("navigation", "goto /basket", "goto /cart")]


def test_a_repair_falls_when_its_own_locator_breaks(local):
    again = [OPEN, step("click", "#buy", ok=False)]
    repairs(local, GOOD, MISSING, [OPEN, BUY, check(), DONE], again, again)
    assert [policy.is_recalled(belief) for belief in beliefs(local, "healing_outcome")] == [False]
