"""The right cause, no patch that hides a bug, and no repair that was none.

One suite holds every case, each on a page of its own. It passes, the app changes, and it fails.
Then the patch is applied, some tests are edited by hand, honestly or not, and it runs once more.
"""

import json
import textwrap
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.support.scenarios import Scenario

# Playwright starts a new worker after each failure, which a busy machine makes slow.
pytestmark = pytest.mark.timeout(900)

MENU = """{
  const add = `<button onclick="document.querySelector('dialog').showModal()">Add User</button>`;
  const menu = `<button aria-haspopup=menu onclick="m.hidden = false">Actions</button>
    <div id=m role=menu hidden>${add}</div>`;
  return `<main><h1>Users</h1>${v2 ? menu : add}</main><dialog><input placeholder=Email></dialog>`;
}"""
ADD = "page.getByRole('button', { name: 'Add User' })"

# Each test's title, its page as an expression in `v2`, and its steps after the page has opened.
CASES = {
    "pays": (
        "`<h1>Order</h1><p role=status>Payment ${v2 ? 'declined' : 'accepted'}</p>`",
        "await expect(page.getByText('Payment accepted')).toBeVisible();",
    ),
    "counts": (
        "`<h1>Order</h1><a href=/basket>Basket (${v2 ? 0 : 2})</a>`",
        "await expect(page.getByRole('link', { name: 'Basket (2)' })).toBeVisible();",
    ),
    "offers": (MENU, f"await expect({ADD}).toBeVisible();"),
    "creates": (MENU, f"await {ADD}.click();\nawait page.getByPlaceholder('Email').fill('a');"),
    "confirms": (
        """`<h1>注文</h1>${v2 ? '<button id=b>注文を取り消す</button>'
            : '<button id=a>注文を確定する</button>'}<button>戻る</button>`""",
        "await page.locator('#a').click();",
    ),
    "follows": (
        "`<h1>Ada</h1><button id=f>${v2 ? 'Unfollow' : 'Follow'}</button>`",
        "await page.getByRole('button', { name: 'Follow', exact: true }).click();",
    ),
    "projects": (
        """`<h1>Projects</h1><ul>${['Apollo', v2 ? 'Voyager' : 'Gemini', 'Mercury']
            .map(n => `<li><a data-testid=project href="/p/${n}">${n}</a>`).join('')}</ul>`""",
        "await page.getByRole('link', { name: 'Gemini' }).hover();",
    ),
    "frame": (
        """`<button>Pay</button><iframe id=card srcdoc="<button id=${v2 ? 'charge' : 'pay'}
            onclick='parent.document.title = &quot;Paid&quot;'>Pay</button>"></iframe>`""",
        "await page.frameLocator('#card').locator('#pay').click();\n"
        "await expect(page).toHaveTitle('Paid');",
    ),
    "resends": (
        """`<h1>Orders</h1><main></main><script>fetch('/api/always'); fetch('/api/orders').then(r =>
            document.querySelector('main').innerHTML =
              `+ '`<button>${r.ok ? "Resend invoice" : "Reload invoices"}</button>`)</script>'""",
        "await page.getByRole('button', { name: 'Resend invoice' }).click();",
    ),
    "stuck": (
        "`<h1>Note</h1><button id=keep ${v2 ? 'disabled>Loading...' : '>Keep'}</button>`",
        "await page.getByRole('button', { name: 'Keep' }).click();",
    ),
    "lost": (
        """v2 ? '<h1>404</h1><p>That page was not found.</p><a href=/>Go back</a>'
            : '<nav><a href=/a>Home</a> <a href=/b>Team</a></nav><button role=tab>Me</button>'""",
        "await page.getByRole('tab', { name: 'Me' }).click();",
    ),
    "expired": (
        """v2 ? '<h1>Sign in</h1><label>Name <input id=user></label><button>Sign in</button>'
            : '<h1>Profile</h1><label>Name <input id=name></label><button>Save</button>'""",
        "await page.locator('#name').fill('Ada');",
    ),
    "earlier": (
        """`<h1>Items</h1><table><tr><td>Milk<td><button aria-label=More
            onclick="m.hidden = false">…</button>${v2 ? '<button>Pin</button>' : ''}</table>
            <div id=m role=menu hidden><button role=menuitem>Edit Item</button></div>`""",
        "await page.getByRole('row').getByRole('button').last().click();\n"
        "await page.getByRole('menuitem', { name: 'Edit Item' }).click();",
    ),
    "soft": (
        """`<h1>Invoice</h1><p id=sum>${v2 ? 9 : 7}</p><a id=${v2 ? 'file' : 'pdf'} href=#>Get</a>
            <button id=${v2 ? 'settle' : 'bill'}>Pay</button>`""",
        "await expect.soft(page.locator('#sum')).toHaveText('7');\n"
        "await expect.soft(page.locator('#pdf')).toBeVisible();\n"
        "await page.locator('#bill').click();",
    ),
    "handler": (
        """`<div id=cover style="position:fixed;inset:0;background:#fff"><button
            id=${v2 ? 'accept' : 'agree'} onclick="cover.remove()">Agree</button></div>
            <button id=buy>Buy</button>`""",
        "await page.addLocatorHandler(page.locator('#cover'), () =>\n"
        "  page.locator('#agree').click());\n"
        "await page.locator('#buy').click({ timeout: 4 * wait });",
    ),
    "status": ("`<p id=n>${v2 ? 500 : 200}</p>`", "expect(await page.innerText('p')).toBe('200');"),
    "items": ("`<p id=n>${v2 ? 0 : 3}</p>`", "expect(await page.innerText('p')).toBe('3');"),
    "total": (
        "`<p id=total>${v2 ? 90 : 45}</p><p id=deposit>45</p>`",
        "await expect(page.locator('#total')).toHaveText('45');",
    ),
    "balance": (
        "`<div id=owed><p>${v2 ? 0 : 12}</p></div><div id=paid><p>12</p></div>`",
        "await expect(page.locator('#owed p')).toHaveText('12');",
    ),
    "pushed": (
        "`${v2 ? '<p id=offer>Sale</p>' : ''}<p id=state>Shipped</p>`",
        "await expect(page.locator('p').first()).toHaveText('Shipped');",
    ),
    "known": (
        "v2 ? '<p id=here>Here</p>' : ''",
        "test.fail();\nexpect(await page.locator('#here').count()).toBe(1);",
    ),
}
OTHER_PAGES = {
    "api/orders": "({ status: v2 ? 500 : 200, body: '[]' })",
    "api/always": "({ status: 404, body: '' })",
    "notes": """`<button id=${v2 ? 'create' : 'add'}
        onclick="o.innerHTML = '<button id=remove>Remove</button>'">Add</button><p id=o>`""",
    "login": """`<main></main><script>setTimeout(() => {
        const main = document.querySelector('main');
        if (!localStorage.signedIn) return main.innerHTML = '<input data-testid=email>';
        history.replaceState(0, '', '/');
        main.innerHTML = '<h1>Dashboard</h1>' }, 100)</script>`""",
    "rows": """`<h1>Menu</h1>${['Orders', ...v2 ? [] : ['Refunds'], 'Profile']
        .map(n => `<button>${n}</button>`).join('')}`""",
}
OTHER_TESTS = """
test.describe(() => {
  test.afterEach(({ page }) => page.locator('#remove').click());
  test('cleans up', async ({ page }) => {
    await page.goto('/notes');
    await page.locator('#add').click();
  });
});
for (const signedIn of process.env.WAIT < 2000 ? [true] : [false])
  test(`signed in: ${signedIn}`, async ({ page }) => {
    if (signedIn) await page.addInitScript(() => { localStorage.signedIn = 1 });
    await page.goto('/login');
    await page.getByTestId('email').fill('a@example.com');
  });
require('./rows.json').forEach((name, n) => test(`Example #${n + 1}`, async ({ page }) => {
  await page.goto('/rows');
  await page.getByRole('button', { name }).click();
}));
"""


def suite():
    head = (
        "\nconst wait = +process.env.WAIT;"
        "\ntest.use({ actionTimeout: wait });"
        "\nconst expect = base.configure({ timeout: wait });\n"
    )
    tests = (
        f"test('{title}', async ({{ page }}) => {{\n  await page.goto('/{title}');\n"
        f"{textwrap.indent(steps, '  ')}\n}});\n"
        for title, (_, steps) in CASES.items()
    )
    return head + "".join(tests) + OTHER_TESTS


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    pages = {title: page for title, (page, _) in CASES.items()} | OTHER_PAGES
    app = ", ".join(f"'/{path}': () => {page}" for path, page in pages.items())
    with closing(Scenario(tmp_path_factory.mktemp("diagnosis"))) as s:
        s.write("rows.json", json.dumps(["Refunds", "Profile"]))
        s.given(f"({{{app}}})[url.pathname]?.() ?? ''", suite())
        s.edit("{ test, expect }", "{ test, expect: base }")
        s.environ["WAIT"] = "10000"
        s.passes()
        s.release()
        s.environ["WAIT"] = "1200"
        s.fails()
        broken = SimpleNamespace(
            diagnoses=s.diagnoses(), text=s.explained(), patch=s.patch(), selectors=s.selectors()
        )
        s.cli("explain", "--apply")
        s.edit("getByText('Payment accepted')", "getByRole('status')")
        s.edit(f"expect({ADD})", "expect(page.getByRole('button', { name: 'Actions' }))")
        opened = "await page.getByRole('button', { name: 'Actions' }).click();"
        s.edit("goto('/creates');", f"goto('/creates');\n  {opened}")
        s.edit("toBe('3')", "toBe('0')")
        s.edit("#total", "#deposit")
        s.edit("#owed p", "#paid p")
        s.edit("locator('p').first()", "locator('#state')")
        s.edit("test('lost'", "test.skip('lost'")
        s.write("rows.json", json.dumps(["Profile"]))
        s.environ["WAIT"] = "10000"
        edited = "pays|offers|creates|frame|earlier|handler|cleans|items|lost|Example"
        s.passes("-g", f"{edited}|total|balance|pushed")
        yield SimpleNamespace(broken=broken, now=s)


def diagnoses_of(story, title):
    found = story.broken.diagnoses
    return [each for each in found if title in (run["title"] for run in each["failures"])]


@pytest.mark.parametrize(
    ("title", "cause", "difference", "said"),
    [
        ("pays", "app", "text", "Payment accepted"),
        ("counts", "app", "text", "Basket (2)"),
        ("offers", "app", "menu", "Actions"),
        ("creates", "app", "menu", "Actions"),
        ("resends", "app", "request", "GET /api/orders answered 500, which"),
        ("stuck", "app", "screen", 'is disabled and is now button "Loading..."'),
        ("lost", "app", "screen", '"404"'),
        ("expired", "app", "screen", '"Sign in"'),
        ("earlier", "locator", "earlier_step", '"Pin", and not button "More"'),
        ("signed in: true", "unknown", "page", "/login"),
        ("known", "app", None, "expected to fail"),
    ],
)
def test_the_first_difference_from_the_last_pass_is_the_cause(
    story, title, cause, difference, said
):
    [diagnosis] = diagnoses_of(story, title)
    assert (diagnosis["cause"], diagnosis["difference"]) == (cause, difference)
    assert said in diagnosis["reason"]


@pytest.mark.parametrize(
    "part", ["Resend", "Keep", "'tab'", "#name", "Edit Item", "'email'", "#remove"]
)
def test_an_innocent_locator_is_not_counted_against(story, part):
    rows = [row for row in story.broken.selectors if part in row["locator"]]
    assert [(row["failureCount"], row["state"]) for row in rows] == [(0, "seen")]


@pytest.mark.parametrize(
    ("title", "locators"),
    [
        ("earlier", ["getByRole('row').getByRole('button').last()"]),
        ("cleans up", ["locator('#add')"]),
        ("handler", ["locator('#agree')"]),
        ("soft", ["locator('#sum')", "locator('#pdf')", "locator('#bill')"]),
    ],
)
def test_the_locator_at_fault_is_named(story, title, locators):
    assert [each["locator"] for each in diagnoses_of(story, title)] == locators


def test_unrelated_failures_are_reported_apart(story):
    assert [len(diagnoses_of(story, title)[0]["failures"]) for title in ("status", "items")] == [
        1,
        1,
    ]


def test_only_plain_renames_are_patched(story):
    removed = [line for line in story.broken.patch.splitlines() if line.startswith("-")]
    parts = ["#card", ".last()", "#pdf", "#bill", "#agree", "#add"]
    assert [next((part for part in parts if part in line), line) for line in removed] == parts


def test_a_match_by_place_alone_is_shown_with_both_names(story):
    [diagnosis] = diagnoses_of(story, "confirms")
    assert diagnosis["suggestion"] is None
    assert "注文を取り消す" in diagnosis["advice"] and "注文を確定する" in diagnosis["advice"]


def test_the_page_is_described_by_what_it_now_shows(story):
    assert "Payment declined" in diagnoses_of(story, "pays")[0]["reason"]
    assert diagnoses_of(story, "lost")[0]["pageChanges"][0] == 'link "Go back" is new'
    assert "{ name: 'Actions' }).click()" in diagnoses_of(story, "creates")[0]["advice"]


def test_only_fixes_that_keep_the_proof_are_verified(story):
    repairs = {row["pageUrl"]: row["text"] for row in story.now.learnings("healing_outcome")}
    assert repairs.keys() == {"/creates", "/frame", "/earlier", "/handler", "/notes", "/pushed"}
    assert "Actions" in repairs["/creates"] and "10000" not in repairs["/creates"]


def test_the_review_tells_repairs_from_false_fixes(story):
    done = story.now.cli("review", "--json")
    verdicts = {row["title"]: row["verdict"] for row in json.loads(done.stdout)["tests"]}
    assert done.returncode == 1
    assert verdicts.items() >= {
        *((title, "repaired") for title in ("creates", "frame", "earlier", "handler", "cleans up")),
        ("pays", "weakened"),
        ("offers", "expectation_changed"),
        ("items", "expectation_changed"),
        ("lost", "skipped"),
        ("total", "other_element"),
        ("balance", "other_element"),
        ("pushed", "repaired"),
        ("Example #1", "other_element"),
        ("Example #2", "deleted"),
        ("follows", "not_run"),
    }
    assert "| **weakened** | `" in story.now.cli("review", "--markdown").stdout


def test_a_note_on_a_dead_locator_stays_rejected(story):
    note = "To add a note, click #add, then #remove"
    assert not story.now.tool("memory_check_learnings", text=note)["accepted"]
