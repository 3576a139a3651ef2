"""Tidying a checkout loses nothing."""


def test_memory_survives_cleaning_the_checkout(scenario):
    scenario.given(
        "'<button>Pay</button>'",
        """
        test('pays', async ({ page }) => {
          await page.goto('/cart');
          await page.getByRole('button', { name: 'Pay' }).click();
        });""",
    )
    scenario.passes("--repeat-each=2")
    scenario.git("clean", "-fdx")
    scenario.git("stash", "--all")
    assert (scenario.root / ".qamem/memory.db").exists()
    scenario.reopen()
    assert scenario.trusted("Pay")
