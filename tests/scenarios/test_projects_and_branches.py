"""A fact is true in the project, and on the line of history, where it was proved."""

CART = """`<h1>Cart</h1>
    <form><button type=button name=order>${v2 ? 'Buy now' : 'Place order'}</button></form>`"""
ORDERS = """
    test('orders', async ({ page }) => {
      await page.goto('/cart');
      await page.getByRole('button', { name: 'Place order' }).click();
    });"""


def test_desktop_and_mobile(scenario):
    s = scenario
    s.config(
        """projects: [{ name: 'desktop' },
        { name: 'phone', use: { viewport: { width: 390, height: 800 }, isMobile: true } }]"""
    )
    s.given(
        """`<style>#m{display:none}@media(max-width:600px){#d{display:none}#m{display:block}}</style>
        <h1>Home</h1><nav id=d><a href=#>Orders</a></nav>
        <nav id=m><a href=#>${v2 ? 'Purchases' : 'Orders'}</a></nav>`""",
        """
        test('opens orders', async ({ page, isMobile }) => {
          await page.goto('/home');
          await page.getByRole('link', { name: 'Orders' }).click();
        });""",
    )
    s.breaks()
    s.fails("--project=phone")
    assert "phone" in s.explained()
    assert s.tool("memory_get_test_history")["runs"][0]["project"] == "phone"
    assert not s.patch()
    [row] = s.selectors("'Orders'")
    assert (row["broken"], row["projects"]) == (False, "holds in desktop, fails in phone")
    s.edit("{ name: 'Orders' }", "{ name: isMobile ? 'Purchases' : 'Orders' }")
    s.passes()
    assert any("'Orders'" in each["locator"] for each in s.learnings("stable_locator"))


def test_feature_branch(scenario):
    s = scenario
    s.given(CART, ORDERS)
    s.passes("--repeat-each=2")
    s.git("checkout", "-b", "feature")
    s.release()
    s.fails()
    s.git("checkout", "main")
    assert not s.diagnoses()
    s.git("checkout", "feature")
    s.edit("Place order", "Buy now")
    s.passes("--repeat-each=2")
    s.commit()
    told = s.cli("diff", "--markdown").stdout
    assert "3 runs (2 passed, 1 failed), 1 script edited" in told and "### Repaired" in told
    s.git("checkout", "main")
    assert s.trusted("Place order")
    assert not s.learnings("healing_outcome")
    s.git("merge", "--squash", "feature")
    s.commit()
    s.git("branch", "-D", "feature")
    assert s.trusted("Buy now") and not s.trusted("Place order")
    assert len(s.learnings("healing_outcome")) == 1
