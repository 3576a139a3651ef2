import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.domain.locators import parse
from qamem.domain.pages.tree import Element
from qamem.domain.trust.anchors import Anchor, anchors_in, anchors_of


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("It's slow on /orders/42.", [("page", "/orders/:id")]),
        ("(see http://localhost:3000/help#/returns?x=1)", [("page", "/help#/returns")]),
        ("https://shop.example/cart redirects", [("page", "/cart")]),
        ("https://evil.example/cart redirects", [("page", "evil.example/cart")]),
        ("Click `#save-draft`, then button#ok.", [("id", "save-draft"), ("id", "ok")]),
        ('the field with id="email"', [("id", "email")]),
        ("use [data-testid='cart count']", [("attribute", "data-testid=cart count")]),
        ("wait for data-state=open.", [("attribute", "data-state=open")]),
        ("wait for [data-ready]", [("attribute", "data-ready")]),
        (
            "Don't call page.locator('#a[data-b=c]').click()",
            [("locator", "locator('#a[data-b=c]')")],
        ),
        ('It\'s get_by_text("/cart").first now', [("locator", "getByText('/cart').first()")]),
        ("Use getByText('a'). Last time it failed", [("locator", "getByText('a')")]),
        ("Use getByText('a'). first check it", [("locator", "getByText('a')")]),
        ("and/or a data-driven test, 1 / 2, bug #12, in tests/cart.spec.ts </b>", []),
        ("prefer getByRole() or getByText(name)", []),
    ],
)
def test_anchors_are_found_and_normalised(line, expected):
    found = anchors_in(line, ["https://shop.example"])
    assert found == [Anchor(kind, value) for kind, value in expected]


def is_vouched(line, locator, element=None):
    [anchor] = anchors_in(line)
    return anchor in anchors_of(parse(locator), element)


@pytest.mark.parametrize(
    ("line", "locator"),
    [
        ("#save", "form > button#save.primary"),
        ("#save", "//button[@id='save']"),
        ("#save", "id=save"),
        ("locator('#save')", "[id='save']"),
        ('id="a:b"', r"#a\:b"),
        ('data-testid="total"', "getByTestId('total')"),
        ("getByTestId('total')", "[data-testid=total]"),
        ("data-qa=total", 'internal:testid=[data-qa="total"s]'),
        ("getByRole('row')", "getByRole('row').first().getByText('a')"),
        ("getByText('a')", "getByRole('row').filter({ has: getByText('a') })"),
    ],
)
def test_a_proven_locator_vouches_for_what_it_names(line, locator):
    assert is_vouched(line, locator)


@pytest.mark.parametrize(
    ("line", "locator"),
    [
        ("#save", "#save-draft"),
        ("#save", "button:not(#save)"),
        ("#save", "a[href='#save']"),
        ("#save", "#save, #other"),
        ("#save", "locator('#save').or(locator('#other'))"),
        ("#save", "locator('form').filter({ hasNot: locator('#save') })"),
        ("#save", "//a[not(self::*[@id='save'])]"),
        ("data-testid=tot", "[data-testid^=tot]"),
        ("data-testid=total", "getByTestId('total-price')"),
        ("getByText('Save')", "getByText('Save draft')"),
        ("getByText('a')", "frameLocator('iframe').getByText('a')"),
    ],
)
def test_a_substring_an_absence_or_an_alternative_vouches_for_nothing(line, locator):
    assert not is_vouched(line, locator)


def test_the_resolved_element_vouches_for_its_own_attributes():
    element = Element(attributes={"id": "pay", "data-step": "2", "class": "big"})
    assert is_vouched("#pay", "getByRole('button')", element)
    assert is_vouched("data-step=2", "getByRole('button')", element)
    assert not is_vouched("#big", "getByRole('button')", element)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from([*"#/\\'\"[]()=. a1", "data-a", "id", "http://", "locator(", "getByText("])
    ).map("".join)
)
def test_any_line_gives_distinct_anchors_with_values(line):
    found = anchors_in(line)
    assert len(set(found)) == len(found)
    assert all(anchor.value for anchor in found)
