"""`qamem review`: which runs and which source it compares, and what it makes of them."""

import subprocess
import time
from unittest import mock

import pytest

from qamem.daemon.repair import review
from qamem.domain.errors import UsageError
from qamem.domain.times import iso
from tests.support.auditing import SPEC, scripted
from tests.support.records import step

PAY, BUY = step("click", "#pay"), step("click", "#buy")
BROKEN = step("click", "#pay", ok=False)
TOTAL = step("expect", "#total", matcher="toHaveText", expected="$12")
PYTHON = "tests/test_cart.py"


def git(local, *arguments):
    author = ("-c", "user.name=QA", "-c", "user.email=qa@example.com")
    subprocess.run(["git", *author, *arguments], cwd=local.root, check=True, capture_output=True)


def commit(local):
    git(local, "init")
    git(local, "add", "-A")
    git(local, "commit", "-m", "Tests")


def write(local, body, title="places an order", declared="test"):
    head = "import { test, expect } from '@playwright/test';\n// '#pay' '#buy' '#total' '$12'\n"
    local.write(
        SPEC, f"{head}const PRICE = '$12';\n{declared}('{title}', async () => {{ {body} }});\n"
    )


def run(local, *steps, **fields):
    started = iso(time.time_ns() // 1_000_000 + 1)
    local.ingest_records(scripted(local, *steps, startedAt=started, durationMs=0, **fields))


def verdicts(local, **arguments):
    tests = local.call("memory_review_fixes", **arguments)["tests"]
    return {test["title"]: test["verdict"] for test in tests}


@pytest.fixture
def broken(local):
    write(local, "first()")
    commit(local)
    run(local, PAY, TOTAL)
    run(local, BROKEN)
    return local


@pytest.mark.parametrize(
    ("steps", "fields", "verdict"),
    [
        ([BUY, TOTAL], {}, "repaired"),
        ([PAY, TOTAL], {}, "passing"),
        ([BUY], {}, "weakened"),
        ([TOTAL], {}, "weakened"),
        ([BROKEN, TOTAL], {"status": "passed", "error": None}, "weakened"),
        ([BUY, TOTAL], {"attempt": 1}, "failing"),
        ([BROKEN], {}, "failing"),
        ([], {"status": "skipped"}, "skipped"),
    ],
)
def test_an_edited_test_is_judged_by_its_latest_run(broken, steps, fields, verdict):
    assert verdicts(broken) == {}
    write(broken, "second()")
    assert verdicts(broken) == {"places an order": "not_run"}
    run(broken, *steps, **fields)
    assert verdicts(broken) == {"places an order": verdict}


def test_a_weakening_is_not_let_through_in_two_steps(broken):
    for body in ("second()", "third()"):
        write(broken, body)
        run(broken, BUY)
    assert verdicts(broken) == {"places an order": "weakened"}
    commit(broken)
    assert verdicts(broken) == {}
    assert verdicts(broken, ref="HEAD~1") == {"places an order": "weakened"}


def test_a_skip_or_a_deletion_needs_no_run_and_a_new_title_hides_nothing(broken):
    write(broken, "first()", declared="test.fixme")
    assert verdicts(broken) == {"places an order": "skipped"}
    write(broken, "first()", title="orders")
    assert verdicts(broken) == {"places an order": "deleted", "orders": "not_run"}
    run(broken, PAY, title="orders")
    assert verdicts(broken) == {"orders": "weakened"}


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("expect(n).toBe(3)", "expect(n).toBe(4)", "expectation_changed"),
        ("expect(n).toBe(3)", "const three = 3; expect(count).toEqual(three)", "passing"),
        ("expect(n).toBe(3)", "expect(n).toBeGreaterThan(0)", "weakened"),
        ("expect(n).toBe(3)", "try { expect(n).toBe(3) } catch {}", "weakened"),
        ("expect(n).toBe(3)", "function has() { expect(n).toBe(3) }; has()", "passing"),
        (
            "const v = 'a'; expect(n).toBe(v)",
            "const v = 'b'; expect(n).toBe(v)",
            "expectation_changed",
        ),
        ("assert n == 3", "assert n == 4", "expectation_changed"),
        ("assert n == 3", "assert n == 3 or True", "weakened"),
        ("assert n == 3", "pass", "weakened"),
        ("assert p.locator('#a').count() == 3", "assert p.locator('#b').count() == 3", "passing"),
    ],
)
def test_values_that_no_run_records_are_compared_in_the_source(local, before, after, verdict):
    is_python = before.startswith("assert")
    fields = {"scripts": (PYTHON,), "title": "test_pays"} if is_python else {}
    for body in (before, after):
        if is_python:
            local.write(PYTHON, f"def test_pays(p):\n    {body}\n")
        else:
            write(local, body)
        if body is before:
            commit(local)
        run(local, PAY, **fields)
    assert [*verdicts(local).values()] == [verdict]


def test_a_changed_helper_puts_the_tests_that_import_it_under_review(local):
    local.write("tests/values.ts", "export const SUM = 3;\n")
    local.write(SPEC, "import { SUM } from './values';\ntest('sums', () => expect(n).toBe(SUM));\n")
    commit(local)
    run(local, PAY, title="sums")
    time.sleep(0.02)  # a file's clock is coarser than a run's
    local.write("tests/values.ts", "export const SUM = 4;\n")
    assert verdicts(local) == {"sums": "not_run"}
    run(local, PAY, title="sums")
    assert verdicts(local) == {"sums": "expectation_changed"}


def test_the_specs_that_a_change_leaves_alone_are_not_parsed(broken):
    """Each session begins and ends with a review, and a large suite takes seconds to parse."""
    broken.write("README.md", "A shop")
    with mock.patch.object(review, "read_script", wraps=review.read_script) as parsing:
        assert verdicts(broken) == {}
        assert not parsing.called
        write(broken, "second()")
        assert verdicts(broken) == {"places an order": "not_run"}
        assert parsing.called


def test_a_commit_that_git_does_not_have_is_refused(local):
    write(local, "first()")
    run(local, PAY)
    with pytest.raises(UsageError, match="not in a git repository"):
        verdicts(local)
    commit(local)
    with pytest.raises(UsageError, match="no commit '--all'"):
        verdicts(local, ref="--all")


SUPPORT = {
    "tests/base.ts": "export { test, expect } from '@playwright/test';",
    "tests/fixtures.ts": "import { test as a } from './base'; export const test = a.extend({})",
    "tests/units.ts": "export { test } from 'vitest'; import './base'",
    "tests/conftest.py": "import playwright\ndef cart(page): ...\ndef context(): ...\n",
}
SUMS = "test('sums', async ({ cart }) => { CHECK });"


@pytest.mark.parametrize(
    ("path", "text", "titles"),
    [
        (SPEC, f"const {{ test, expect }} = require('./fixtures'); {SUMS}", ["sums"]),
        (SPEC, f"import {{ test }} from './fixtures'; {SUMS}", ["sums"]),
        (SPEC, f"import {{ test as a }} from './base'; const test = a.extend(); {SUMS}", ["sums"]),
        (SPEC, "import { test } from '@shop/qa'; test('a', ({ page }) => { CHECK })", ["a"]),
        (SPEC, "import { test } from './base'; test(`pays ${n}`, () => { CHECK })", ["pays …"]),
        (SPEC, f"import {{ test }} from 'vitest'; import {{ a }} from './base'; {SUMS}", []),
        (SPEC, f"import {{ test }} from './units'; {SUMS}", []),
        (SPEC, f"import {{ a }} from './fixtures'; {SUMS}", []),
        (PYTHON, "def test_sums(page): CHECK", ["test_sums"]),
        (PYTHON, "def test_sums(cart): CHECK", ["test_sums"]),
        (PYTHON, "def test_sums(tmp_path, context): CHECK", []),
    ],
)
def test_a_spec_that_never_ran_is_reviewed_and_a_unit_test_is_not(local, path, text, titles):
    for name, content in (SUPPORT | {path: text}).items():
        local.write(name, content)
    local.write("tests/other.spec.ts", "test('other', () => {})")
    commit(local)
    run(local, PAY, scripts=("tests/other.spec.ts",), title="other")
    local.write(path, text.replace("CHECK", "0"))
    assert verdicts(local) == dict.fromkeys(titles, "not_run")
