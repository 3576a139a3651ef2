"""`qamem why` takes whatever someone copies from a script or an error."""

from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.errors import UsageError
from qamem.domain.locators import find_in_source, read_pasted
from tests.support.workspaces import Local

STATUS = "getByTestId('order-status')"
IN_FRAME = "locator('#delivery').contentFrame()."
POSTCODE = f"{IN_FRAME}getByLabel('Postcode')"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with closing(Local(tmp_path_factory.mktemp("shop"), {"QAMEM_INDEX": "false"})) as shop:
        shop.ingest_corpus("story/01-pass")
        yield shop


def found(shop, text):
    return {life["subject"]["locator"] for life in shop.operate("why", id=text)["lives"]}


def test_every_line_of_the_shop_that_spells_a_locator_finds_it(shop):
    lines = [line for path in shop.root.rglob("*.ts") for line in path.read_text().splitlines()]
    spelt = {line: mentions[0].locator for line in lines if (mentions := find_in_source(line))}
    assert len(spelt) >= 21
    for line, locator in spelt.items():
        codes = found(shop, line)
        assert all(locator.code in code for code in codes), line
        assert len(codes) == 1 or "frameLocator" in line, line


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (f"await expect(page.{STATUS}).toHaveText('Confirmed');", STATUS),
        ('expect(self.page.get_by_test_id("order-status")).to_have_text("Confirmed")', STATUS),
        (f"> 15 |     await expect(page.{STATUS}).toHaveText('Confirmed');", STATUS),
        (f"// it's flaky: await page.{STATUS}.click()", STATUS),
        (f"Call log:\n  - waiting for {STATUS}", STATUS),
        ("delivery.getByLabel('Postcode')", POSTCODE),
        ("await page.click('#checkout-btn')", "locator('#checkout-btn')"),
        ('page.wait_for_selector("li.product", timeout=5)', "locator('li.product')"),
        ("await page.$('#topic')", "locator('#topic')"),
        ("li.product", "locator('li.product')"),
        ("await this.checkoutButton.click();", "locator('#checkout-btn')"),
        ("await expect(cart.heading).toBeVisible()", "getByRole('heading', { name: 'Your cart' })"),
    ],
)
def test_a_line_finds_the_locator_that_it_uses(shop, text, code):
    assert found(shop, text) == {code}
    assert shop.call("memory_suggest_repair", locator=text)["locator"] == code


@pytest.mark.parametrize(
    ("text", "hint"),
    [("#top", "#topic"), ("page.getByLabel('Postcode')", "#delivery"), ("name.fill('#x')", "#x")],
)
def test_another_locator_is_only_suggested(shop, text, hint):
    with pytest.raises(UsageError, match=f"No run has used .*{hint}"):
        found(shop, text)


@pytest.mark.parametrize("text", ["sign in", "/cart", "email.fill('ada')", "cart.checkout()"])
def test_words_and_other_calls_are_no_locator(text):
    assert read_pasted(text) == []


@given(st.lists(st.sampled_from(["page", ".", "click", "locator", "(", ")", "'", "#a", " ", "="])))
def test_any_text_can_be_pasted(pieces):
    assert all(each.may_be(each.locator.code) for each in read_pasted("".join(pieces)))
