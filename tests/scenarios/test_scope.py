"""A fact is true where it was proved: on that page, in that region, with that data."""


def test_a_plain_rename_is_mended(scenario):
    scenario.given(
        """`<h1>Cart</h1>
        <form><button type=button id=${v2 ? 'order' : 'buy'}>Place order</button></form>`""",
        """
        test('orders', async ({ page }) => {
          await page.goto('/cart');
          await page.locator('#buy').click();
        });""",
    )
    scenario.breaks()
    assert scenario.mended()
    assert len(scenario.learnings("healing_outcome")) == 1


def test_two_dialogs_with_one_label_are_two_facts(scenario):
    scenario.given(
        """`<main><h1>Items</h1>
        <button onclick="show('Add item', '${v2 ? 'Name' : 'Title'}')">Add</button>
        <button onclick="show('Edit item', 'Title')">Edit</button></main>
        <script>function show(name, label) {
          document.body.insertAdjacentHTML('beforeend', '<dialog aria-label="' + name + '">'
            + '<label>' + label + ' <input name=title></label></dialog>');
          document.body.lastChild.showModal();
        }</script>`""",
        """
        test('edits', async ({ page }) => {
          await page.goto('/items');
          await page.getByRole('button', { name: 'Edit' }).click();
          await page.getByLabel('Title').fill('y'); // holds
        });
        test('adds', async ({ page }) => {
          await page.goto('/items');
          await page.getByRole('button', { name: 'Add' }).click();
          await page.getByLabel('Title').fill('x');
        });""",
    )
    scenario.breaks()
    assert "// holds" not in scenario.patch()
    assert scenario.mended()
    assert scenario.trusted("'Title'")
    stable = [row["region"] for row in scenario.selectors("'Title'") if row["stable"]]
    assert stable == ['dialog "Edit item"']


def test_typed_slugs_are_one_page(scenario):
    scenario.given(
        """url.pathname == '/new'
        ? `<input aria-label=Name id=field>
           <button onclick="location = '/projects/' + field.value + '/settings'">Create</button>`
        : `<h1>Settings</h1>
           <button name=archive>${v2 ? 'Archive project now' : 'Archive it'}</button>`""",
        """
        const words = ['red', 'calm', 'brave', 'tidy', 'odd', 'warm', 'fox', 'otter', 'heron'];
        const word = () => words[Math.random() * words.length | 0];
        test('archives', async ({ page }) => {
          await page.goto('/new');
          await page.getByLabel('Name').fill(`${word()}-${word()}-${word()}`);
          await page.getByRole('button', { name: 'Create' }).click();
          await page.getByRole('button', { name: 'Archive it' }).click();
        });""",
    )
    scenario.passes("--repeat-each=3")
    assert [row["passingRuns"] for row in scenario.selectors("Archive it")] == [3]
    url = f"{scenario.url}/projects/never-seen/settings"
    [row] = scenario.tool("memory_get_selectors", pageUrl=url)["selectors"]
    assert row["pageUrl"] == "/projects/:id/settings"
    scenario.release()
    scenario.fails()
    assert scenario.mended()


def test_screens_in_the_query_are_pages(scenario):
    scenario.given(
        """url.searchParams.get('page') == 'users'
        ? `<h1>Users</h1><button name=submit>${v2 ? 'Save user' : 'Update'}</button>`
        : `<h1>Billing</h1><a href="?page=users">Users</a><button name=submit>Update</button>`""",
        """
        test('users', async ({ page }) => {
          await page.goto('/admin.php?page=users&nonce=' + Math.random());
          await page.getByRole('button', { name: 'Update' }).click();
        });
        test('billing', async ({ page }) => {
          await page.goto('/admin.php?page=billing');
          await page.getByRole('button', { name: 'Update' }).click(); // holds
        });""",
    )
    scenario.passes("--repeat-each=2")
    pages = {row["pageUrl"] for row in scenario.selectors("Update")}
    assert pages == {"/admin.php?page=users", "/admin.php?page=billing"}
    scenario.release()
    scenario.fails()
    assert "// holds" not in scenario.patch()
    assert scenario.mended()


def test_a_race_with_the_first_redirect_leaves_one_page_and_no_false_way(scenario):
    scenario.given(
        """`<h1>Files</h1><button>New</button><button>Sort</button>
        <script>setTimeout(() => location.hash = '/browse', 1000)</script>`""",
        """
        for (const waits of [false, true]) test(`waits: ${waits}`, async ({ page }) => {
          await page.goto('/');
          if (waits) await page.waitForURL(/browse/);
          await page.getByRole('button', { name: 'New' }).click();
          await expect(page).toHaveURL(/browse/);
          await page.getByRole('button', { name: 'Sort' }).click();
        });""",
    )
    scenario.passes()
    assert [row["pageUrl"] for row in scenario.selectors("New")] == ["/#/browse"]
    ways = scenario.call("memory_get_navigation")["transitions"]
    assert [(way["fromUrl"], way["toUrl"], way["via"]) for way in ways] == [
        ("/", "/#/browse", None)
    ]
    assert scenario.call("memory_get_flow", to="/#/browse")["reason"] == "ok"


def test_generated_titles_are_one_locator(scenario):
    scenario.given(
        """`<input aria-label=Title id=field><ul id=list></ul>
        <button onclick="list.innerHTML = '<li>' + field.value + '</li>'">Save</button>`""",
        """
        test('adds an item', async ({ page }) => {
          const title = `Item q${Math.random().toString(36).slice(2, 7)}`;
          await page.goto('/items');
          await page.getByLabel('Title').fill(title);
          await page.getByRole('button', { name: 'Save' }).click();
          await expect(page.getByRole('listitem').filter({ hasText: title })).toBeVisible();
        });""",
    )
    scenario.passes("--repeat-each=4")
    assert [row["passingRuns"] for row in scenario.selectors("listitem")] == [4]
    assert "Item q" not in str([scenario.selectors(), scenario.tool("memory_get_page_model")])


def test_a_header_on_every_page_is_one_fact(scenario):
    log_out = "getByRole('button', { name: 'Log Out' })"
    scenario.write("helper.js", f"exports.logOut = page => page.{log_out}.click();\n")
    scenario.given(
        """`<header><button name=logout>${v2 ? 'Sign Out' : 'Log Out'}</button>
        <button style="display: flex"><span>Appearance</span><span>Toggle theme</span></button>
        </header><h1>${url.pathname}</h1>`""",
        """
        const { logOut } = require('./helper');
        test('from home', async ({ page }) => {
          await page.goto('/');
          await page.getByRole('button', { name: 'Log Out' }).click();
        });
        test('from settings', async ({ page }) => {
          await page.goto('/settings');
          await logOut(page);
        });""",
    )
    scenario.passes()
    assert len(scenario.tool("memory_suggest_repair", locator=log_out)["usedBy"]) == 2
    assert len(scenario.learnings("stable_locator")) == 1
    model = str(scenario.tool("memory_get_page_model", url="/settings"))
    assert log_out in model
    assert "Appearance Toggle theme" in model
    scenario.release()
    scenario.fails()
    assert len(scenario.diagnoses()) == 1
    assert scenario.mended()
    assert len(scenario.learnings("healing_outcome")) == 1


def test_a_line_that_serves_two_languages_gets_the_words_of_neither(scenario):
    scenario.given(
        """`<main><h1>Cart</h1><button id=${v2 ? 'pay' : 'co'}>
        ${url.pathname.startsWith('/de') ? 'Zur Kasse' : 'Checkout'}</button></main>`""",
        """
        for (const language of ['en', 'de']) test(`checkout ${language}`, async ({ page }) => {
          await page.goto(`/${language}/cart`);
          await page.locator('#co').click();
        });""",
    )
    scenario.passes()
    assert [row["pageUrl"] for row in scenario.selectors("#co")] == ["/:locale/cart"]
    scenario.release()
    scenario.fails("-g", "checkout en")
    assert "Checkout" not in scenario.patch()
