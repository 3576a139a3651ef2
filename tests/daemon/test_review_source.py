"""What `qamem review` reads in the source: reworded checks, predicates and page scripts."""

import pytest

from tests.daemon.test_review import PAY, PYTHON, TOTAL, commit, run, verdicts, write
from tests.support.records import step

TEXT = "expect(await l.textContent())"
RESPONSE = "r => r.url().includes('/order') && r.ok()"
WAIT = f"await page.waitForResponse({RESPONSE})"
EXPECT_RESPONSE = "with p.expect_response(lambda r: '/order' in r.url and r.ok): go()"
CHANGED, WEAKENED = "expectation_changed", "weakened"


def value(matcher="toBe", **fields):
    return step("expect", matcher=matcher, **fields)


def judged(local, before, after, then=(PAY, TOTAL), now=None, failed=None, python=False):
    fields = {"scripts": (PYTHON,), "title": "test_pays"} if python else {}
    for body, runs in ((before, [then, failed]), (after, [now or then])):
        if python:
            local.write(PYTHON, f"# '#pay' '#total' '$12'\ndef test_pays(p):\n    {body}\n")
        else:
            write(local, body)
        if body is before:
            commit(local)
        for steps in filter(None, runs):
            run(local, *steps, **fields)
    [verdict] = verdicts(local).values()
    return verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (f"{TEXT}.toBe('x')", "expect(l).toHaveText('x', { timeout: 5 })", "passing"),
        (f"{TEXT}.toBe(PRICE)", "expect(l).toHaveText('$12')", "passing"),
        (f"{TEXT}.toContain('x')", "expect(l).toHaveText('x')", "passing"),
        (f"{TEXT}.toMatch(/x+/)", "expect(l).toHaveText(/x+/)", "passing"),
        (
            "const t = await l.innerText(); expect(t.trim()).toBe('x')",
            "expect(l).toHaveText('x')",
            "passing",
        ),
        (
            "expect(await p.inputValue('#a')).toBe('x')",
            "expect(p.locator('#a')).toHaveValue('x')",
            "passing",
        ),
        ("expect(await l.isVisible()).toBe(false)", "expect(l).toBeHidden()", "passing"),
        ("expect(await l.isEnabled()).toBeFalsy()", "expect(l).toBeDisabled()", "passing"),
        ("expect(await l.isChecked()).toBeTruthy()", "expect(l).toBeChecked()", "passing"),
        ("expect(await l.count()).toEqual(2)", "expect(l).toHaveCount(2)", "passing"),
        ("expect(p.url()).toContain('/a')", r"expect(p).toHaveURL(/\/a/)", "passing"),
        (
            "expect(await l.getAttribute('a')).toBe('b')",
            "expect(l).toHaveAttribute('a', 'b')",
            "passing",
        ),
        (f"{TEXT}.toBe('x')", "expect(l).toHaveText('y')", CHANGED),
        (f"{TEXT}.toBe('x')", "expect(other).toHaveText('x')", "other_element"),
        (f"{TEXT}.toBe('x')", "expect(l).toContainText('x')", WEAKENED),
        (f"{TEXT}.toBe('x')", "expect(l).toHaveText(/x/)", WEAKENED),
        (f"{TEXT}.toBe('x')", "expect(l).not.toHaveText('x')", WEAKENED),
        (
            f"{TEXT}.toBe('x')",
            "expect(l).toHaveText('x', { ignoreCase: true, timeout: 5 })",
            CHANGED,
        ),
        (f"{TEXT}.toBe('x')", "await expect(l).toHaveText('x').catch(() => {})", WEAKENED),
        (f"{TEXT}.toBe('x'); expect(l).toHaveText('x')", "expect(l).toHaveText('x')", WEAKENED),
        ("expect(await l.isVisible()).toBe(true)", "expect(l).toBeHidden()", WEAKENED),
        ("expect(a).toStrictEqual({ b: 1 })", "expect(a).toEqual({ b: 1 })", WEAKENED),
        ("expect(n).toBe(1)", "expect(n).toBe(-1)", CHANGED),
        ("expect(n).toBeCloseTo(12, 1)", "expect(n).toBeCloseTo(12, -1)", WEAKENED),
        ("expect(n).toBeCloseTo(12)", "expect(n).toBeCloseTo(12, 0)", WEAKENED),
        ("expect(n).toBeCloseTo(12, 1)", "expect(n).toBeCloseTo(12, 3)", "passing"),
        ("expect(n).toBeCloseTo(12, 1)", "expect(n).toBeCloseTo(1, 12)", CHANGED),
        (WAIT, WAIT.replace(" && r.ok()", ""), WEAKENED),
        (WAIT, WAIT.replace("&&", "||"), WEAKENED),
        (WAIT, WAIT.replace("/order", "/cart"), CHANGED),
        (WAIT, f"{WAIT}.catch(() => {{}})", WEAKENED),
        (WAIT, WAIT.replace("r.ok()", "r.ok() && r.body()"), "passing"),
        (
            WAIT,
            'const f = a => { return a.ok() && a.url().includes("/order") }; p.waitForResponse(f)',
            "passing",
        ),
        (WAIT, "", "passing"),
        (
            "p.waitForFunction(() => has('Total 12'))",
            "p.waitForFunction(() => has('Total'))",
            WEAKENED,
        ),
        ("p.waitForFunction('a && b')", "p.waitForFunction(() => a)", WEAKENED),
        ("p.waitForFunction(n => a > n, 3)", "p.waitForFunction(n => a > n, 0)", CHANGED),
        (
            "p.waitForFunction(() => a)",
            "p.waitForFunction(() => a, null, { timeout: 5 })",
            "passing",
        ),
        ("", "await page.evaluate(() => localStorage.clear())", "passing"),
    ],
)
def test_javascript_must_ask_as_much(local, before, after, verdict):
    assert judged(local, before, after) == verdict


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("assert l.text_content() == 'x'", "expect(l).to_have_text('x')", "passing"),
        (
            "t = l.inner_text(); assert 'x' in t.strip()",
            "expect(l).to_contain_text('x')",
            "passing",
        ),
        ("assert not p.is_visible('#a')", "expect(p.locator('#a')).to_be_hidden()", "passing"),
        ("assert l.is_checked() is True", "expect(l).to_be_checked(timeout=5)", "passing"),
        ("assert 2 == l.count()", "expect(l).to_have_count(2)", "passing"),
        ("assert '/a' in p.url", "expect(p).to_have_url(re.compile('/a'))", "passing"),
        ("assert l.text_content() == 'x'", "expect(l).to_have_text('y')", CHANGED),
        ("assert l.text_content() == 'x'", "expect(l).to_contain_text('x')", WEAKENED),
        ("assert l.is_visible()", "expect(other).to_be_visible()", "other_element"),
        ("assert l.is_visible()", "expect(l).not_to_be_visible()", WEAKENED),
        ("assert round(n, 1) == 12", "assert round(n, -1) == 12", CHANGED),
        ("assert n == approx(12, abs=1)", "assert n == approx(12, rel=1)", CHANGED),
        (EXPECT_RESPONSE, EXPECT_RESPONSE.replace(" and r.ok", ""), WEAKENED),
        (
            EXPECT_RESPONSE,
            "with p.expect_response(lambda a: a.ok and '/order' in a.url): go()",
            "passing",
        ),
        ("p.wait_for_function('() => a && b')", "p.wait_for_function('() => a')", WEAKENED),
    ],
)
def test_python_must_ask_as_much(local, before, after, verdict):
    assert judged(local, before, after, python=True) == verdict


READ, CART = step("textContent", "#total"), "expect(t).toBe('Cart')"
READ_AND_CHECK = f"{TEXT}.toBe('$12')", "await expect(l).toHaveText('$12')"


@pytest.mark.parametrize(
    ("before", "after", "then", "now", "verdict"),
    [
        (*READ_AND_CHECK, [READ, value()], [TOTAL], "passing"),
        (*READ_AND_CHECK, [READ, value(), READ, value()], [TOTAL, TOTAL], "passing"),
        (*READ_AND_CHECK, [READ, value(), READ, value()], [TOTAL], WEAKENED),
        (*READ_AND_CHECK, [READ, value()], [PAY], WEAKENED),
        (*READ_AND_CHECK, [READ, value()], [TOTAL | {"selector": "body"}], WEAKENED),
        (CART, "expect(t, 'title').toBe('Cart')", [value()], [value("unnamed")], "passing"),
        ("expect(t, 'title').toBe('Cart')", CART, [value("unnamed")], [value()], "passing"),
        (CART, "expect(t, 'title').toBeDefined()", [value()], [value("unnamed")], WEAKENED),
        (
            "expect(p).toHaveTitle(a)",
            "expect(p, 'title').toHaveTitle(b)",
            [value("toHaveTitle", expected="$12")],
            [value("toHaveTitle", expected="/.*/")],
            WEAKENED,
        ),
        ("expect(t).toEqual('Cart')", CART, [value("toEqual")], [value()], "passing"),
        (CART, "expect(t).toEqual('Cart')", [value()], [value("toEqual")], "passing"),
    ],
)
def test_a_reworded_check_must_still_be_reached(local, before, after, then, now, verdict):
    assert judged(local, before, after, then, now) == verdict


FAILED = [PAY, TOTAL | {"ok": False}]


@pytest.mark.parametrize("python", [False, True])
@pytest.mark.parametrize(
    ("script", "writes"),
    [
        ("e => e.textContent = 1", True),
        ("() => { window.fetch = async () => new Response() }", True),
        ("() => { fetch = null }", True),
        ("e => e.remove()", True),
        ("e => { delete e.dataset.state }", True),
        ("e => e.toggleAttribute(hidden)", True),
        ("() => setTimeout(() => Object.assign(window.cart, { total: 12 }))", True),
        ("e => e.scrollIntoView()", False),
        ("e => { e.scrollTop = e.scrollHeight }", False),
        ("e => getComputedStyle(e).color.trim()", False),
        ("e => { const a = []; let n = 0; n++; a.push(e.id); return a }", False),
        ("() => new Promise(done => requestAnimationFrame(() => done()))", False),
    ],
)
def test_a_new_script_that_changes_the_page_is_no_repair(local, script, writes, python):
    after = f"p.evaluate('{script}')" if python else f"await l.evaluate({script})"
    assert (judged(local, "go()", after, failed=FAILED, python=python) == WEAKENED) == writes


@pytest.mark.parametrize(
    ("before", "after", "python", "verdict"),
    [
        ("go()", "page.addInitScript({ path: 'stub.js' })", False, WEAKENED),
        ("go()", "page.addInitScript(stub)", False, WEAKENED),
        ("go()", "page.addInitScript(`window.total = ${n}`)", False, WEAKENED),
        ("go()", "page.addStyleTag({ content: '.error { display: none }' })", False, WEAKENED),
        ("go()", "p.add_init_script(path='stub.js')", True, WEAKENED),
        ("go()", "p.add_init_script(script=f'window.total = {n}')", True, WEAKENED),
        ("l.evaluate((e, v) => e.id = v, 1)", "l.evaluate((e, v) => e.id = v, 2)", False, WEAKENED),
        ("l.evaluate(e => e.id = 1)", "go(); l.evaluate((el) => { el.id = 1; })", False, "passing"),
    ],
)
def test_a_script_is_compared_with_those_that_the_test_had(local, before, after, python, verdict):
    assert judged(local, before, after, failed=FAILED, python=python) == verdict


def test_a_wait_that_failed_may_not_be_dropped(local):
    waits = step("waitForResponse")
    steps = [PAY, waits, TOTAL], [PAY, TOTAL], [PAY, waits | {"ok": False}]
    assert judged(local, WAIT, "go()", *steps) == WEAKENED
