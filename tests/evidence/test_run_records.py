import json

import msgspec
import pytest

from qamem.domain.runs import Transition
from qamem.domain.timeline.failures import fingerprint, is_unexplained
from tests.support.artefacts import (
    HOST,
    MISSING,
    harvest_of,
    reason_for,
    run_record,
    runs_of,
    saved,
)

LOG = MISSING.partition("\n")[2]


def step(action, path="/cart", ok=True, **fields):
    return {"action": action, "url": HOST + path, "ok": ok, **fields}


@pytest.fixture
def read(tmp_path):
    def read(*steps, **fields):
        [run] = runs_of(saved(tmp_path / "run.json", run_record(steps=steps, **fields)))
        return run

    return read


def test_a_missing_element_is_blamed_and_earlier_locators_held(read):
    heading = step("expect", matcher="toBeVisible", locator="getByRole('heading')")
    click = step("click", selector="#pay", ok=False)
    run = read(step("goto"), heading, click, status="failed", error=MISSING)
    assert [each.verdict for each in run.steps] == [None, "held", "failed"]
    assert (run.failure.kind, run.failure.page, run.failure.step) == ("locator", "/cart", 2)


def test_a_selector_and_code_in_either_language_are_one_locator(read):
    run = read(
        step("click", selector='internal:role=button[name="Pay"i]'),
        step("click", locator="page.getByRole('button', { name: 'Pay' })"),
        step("select_option", locator='get_by_role("button", name="Pay")'),
    )
    assert {(each.locator, each.verdict) for each in run.steps} == {
        ("getByRole('button', { name: 'Pay' })", "held")
    }


@pytest.mark.parametrize(
    "check",
    [
        {"matcher": "toBeHidden"},
        {"matcher": "toBeVisible", "not": True},
        {"matcher": "not_to_be_visible"},
        {"matcher": "toBeVisible", "expected": False},
        {"matcher": "toHaveCount", "expected": 0},
        {"matcher": "toHaveText", "expected": []},
        {"action": "waitFor", "state": "detached"},
    ],
)
def test_a_check_for_absence_proves_nothing(read, check):
    assert read({**step("expect", selector="#ghost"), **check}).steps[0].verdict is None


def test_a_wrong_value_does_not_blame_the_locator(read):
    error = (
        'expect(locator).toHaveText(expected) failed\nExpected: "5"\nReceived: "0"\nCall log:\n'
        "  - waiting for locator('#count')\n  - locator resolved to <b>0</b>"
    )
    check = step("expect", matcher="toHaveText", selector="#count", ok=False)
    run = read(check, status="failed", error=error)
    assert (run.failure.kind, run.steps[0].verdict) == ("assertion", None)


@pytest.mark.parametrize(
    "error",
    [
        "Timeout 3000ms exceeded.\nCall log:\n  \u2013 waiting for locator(\u2018#pay\u2019)",
        "locator.click: Timeout 3000ms exceeded. Call log: - waiting for locator('#pay')",
        "Timeout 3000ms exceeded waiting for locator('#pay')",
        "Timeout 3000ms exceeded.\nCall log:\n  - waiting for locator('button#pay')",
        "TimeoutError: waiting for selector `#pay` failed: timeout 30000ms exceeded",
        "NoSuchElementException: Unable to locate element: #pay",
        "Element #pay not found",
    ],
)
def test_a_missing_element_is_one_failure_however_it_is_worded(read, error):
    click = step("click", selector="#pay", ok=False)
    failure, usual = (read(click, status="failed", error=each).failure for each in (error, MISSING))
    assert (failure.cause, fingerprint(failure)) == ("missing", fingerprint(usual))


def test_a_folded_log_still_tells_a_disabled_element(read):
    error = " ".join(MISSING.split()) + " - locator resolved to <button> - element is not enabled"
    run = read(step("click", selector="#pay", ok=False), status="failed", error=error)
    assert (run.failure.cause, run.steps[0].verdict) == ("not_actionable", None)


@pytest.mark.parametrize(
    ("fields", "error", "kind"),
    [
        ({"matcher": "toHaveText"}, f'expect(l).toHaveText()\nReceived: "0"\n{LOG}', "assertion"),
        ({"matcher": "toHaveText"}, "Wanted 'Hi' but got 'Element not found'", "assertion"),
        ({"matcher": "toBeHidden"}, f"expect(l).toBeHidden() failed\n{LOG}", "assertion"),
        ({"action": "click"}, "Timeout 3000ms exceeded: element is disabled", "timeout"),
        ({"action": "click"}, f"{MISSING}: element is not enabled", "timeout"),
        ({"action": "goto", "selector": None}, "Timeout 3000ms exceeded.", "navigation"),
    ],
)
def test_a_short_error_does_not_blame_an_element_that_was_there(read, fields, error, kind):
    run = read(step("expect", selector="#pay", ok=False) | fields, status="failed", error=error)
    assert (run.failure.kind, run.steps[0].verdict) == (kind, None)
    assert not is_unexplained(run.failure)


def test_code_under_selector_is_read_as_code(read):
    [click] = read(step("click", selector="page.getByText('Pay')")).steps
    assert click.locator == "getByText('Pay')"


def test_an_absolute_file_does_not_move_a_records_spec(read):
    run = read(step("click", selector="#a", file="C:\\w\\ui\\a.ts"), specPath="ui\\a.ts")
    assert (run.case.spec, list(run.scripts)) == ("ui/a.ts", ["ui/a.ts"])


def test_with_no_error_the_last_step_says_what_it_can(read):
    own = read(step("click", selector="#pay", ok=False, error=MISSING), status="failed")
    check = read(step("expect", matcher="toHaveText", selector="h1", ok=False), status="failed")
    assert (own.failure.cause, check.failure.kind) == ("missing", "assertion")


def test_what_a_check_received_is_only_in_the_detail_and_loses_a_password_there(tmp_path):
    error = 'expect(locator).toHaveText() failed\nExpected: "Order A-17"\nReceived: "Hi Tr0ub4dor"'
    harvest = harvest_of(saved(tmp_path / "run.json", run_record(status="failed", error=error)))
    [(observation, [detail])] = harvest.details
    assert observation.failure.message.endswith('expected "Order A-17"')
    assert detail.error.endswith('Expected: "Order A-17"\nReceived: "Hi [secret]"')


def test_a_caught_error_is_not_the_failure(read):
    caught, later = step("click", selector="#old", ok=False), step("click", selector="#new")
    run = read(caught, later, status="failed", error="TypeError: total is undefined")
    assert (run.failure.locator, run.failure.step, run.steps[0].verdict) == (None, None, None)
    assert read(caught, later, error=MISSING).failure is None


def test_a_step_with_its_own_error_is_judged_even_in_a_pass(read):
    assert (
        read(step("click", selector="#pay", ok=False, error=MISSING)).steps[0].verdict == "failed"
    )


def test_a_change_of_page_is_put_down_to_what_caused_it(read):
    run = read(
        step("goto", "/account"),
        step("fill", "/login?next=1", selector="#user"),
        step("click", "/login", selector="#go"),
        step("expect", "/login", matcher="toHaveURL", expected=f"{HOST}/orders/17"),
        step("goto", "/help"),
        step("click", "/help", selector="#returns"),
        step("hover", "/help#/returns", selector="h1"),
    )
    assert run.transitions == (
        Transition("/account", "/login", "redirect"),
        Transition("/login", "/orders/:id", "navigation", "locator('#go')"),
        Transition("/help", "/help#/returns", "hash", "locator('#returns')"),
    )
    assert [each.page for each in run.visits] == [
        "/login",
        "/orders/:id",
        "/help",
        "/help#/returns",
    ]


def test_typed_values_are_dropped_and_a_password_leaves_the_whole_batch(tmp_path):
    steps = [
        step("fill", locator="getByLabel('Password')", value="tr0ub4dor&3"),
        step("fill", selector="#search", value="teapot"),
        step("expect", selector="#search", matcher="toHaveValue", expected="teapot"),
    ]
    saved(tmp_path / "a.json", run_record(steps=steps))
    saved(tmp_path / "b.json", run_record(title="b", status="failed", error="bad tr0ub4dor&3"))
    stored = msgspec.json.encode(harvest_of(tmp_path)).decode()
    assert "bad [secret]" in stored
    assert "tr0ub4dor" not in stored
    assert "teapot" not in stored


def test_optional_fields_are_kept_and_unknown_ones_ignored(read):
    run = read(
        step("click", selector="#pay", file="pages\\pay.ts", line=4, confidence="low", mood=1),
        git={"commit": "ABCDEF1", "branch": "main"},
        scripts={"./tests/pay.spec.ts": "A" * 64},
        groups=["checkout"],
        attempt=1,
        runner="mine",
    )
    assert run.scripts == {"tests/pay.spec.ts": "a" * 64, "pages/pay.ts": None}
    assert (run.git_commit, run.git_branch, run.attempt) == ("abcdef1", "main", 1)
    assert (run.steps[0].file, run.steps[0].low_confidence) == ("pages/pay.ts", True)


def test_records_that_overlap_in_time_are_separate_runs(tmp_path):
    records = [run_record(startedAt=f"2026-05-15T14:00:00.{n}Z") for n in range(3)]
    lines = saved(tmp_path / "runs.jsonl", "\n\n".join(map(json.dumps, records)))
    assert len(runs_of(lines)) == 3
    assert runs_of(saved(tmp_path / "runs.json", records)) == runs_of(lines)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"status": "green"}, "`status`: unknown value. It is one of passed, failed"),
        ({"title": None}, "`title`: expected `str`, got `null`"),
        ({"startedAt": "15/05/2026"}, "`startedAt` is not an ISO 8601 time"),
        ({"startedAt": "9999-01-01T00:00:00Z"}, "not between the years 2000 and 2100"),
        ({"durationMs": -1}, "`durationMs`"),
        ({"durationMs": float("nan")}, "`durationMs`"),
        ({"attempt": 10**30}, "`attempt`"),
        ({"steps": [{"action": "click"}]}, "`steps[0]`: object missing required field `ok`"),
        ({"steps": [step("click", locator="getBy(")]}, "`steps[0].locator` is not"),
        ({"scripts": {"a.ts": "abc"}}, "`scripts[...]`"),
        ({"format": "qamem.run/2"}, "upgrade qamem"),
    ],
)
def test_a_bad_record_refuses_its_file_with_the_line_and_the_field(tmp_path, change, said):
    lines = [json.dumps(run_record()), json.dumps(run_record(**change))]
    reason = reason_for(saved(tmp_path / "runs.jsonl", "\n".join(lines)))
    assert reason.startswith("line 2: ")
    assert said in reason
