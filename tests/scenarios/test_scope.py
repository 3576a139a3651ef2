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
