import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from qamem.domain.locators import parse
from qamem.domain.matching import candidates, describe_change, resolve
from tests.support.corpus import SHOP
from tests.support.trees import dom_tree, element_in, role_tree, snapshots_of

BROKEN = parse("#checkout-btn")


def codes(*arguments):
    return [candidate.locator.code for candidate in candidates(*arguments)]


def cart(*buttons):
    form = ["FORM", {}, *(["BUTTON", attributes, name] for name, attributes in buttons)]
    links = [["A", {"href": f"/{name}"}, name] for name in ("Products", "Terms")]
    return dom_tree(["MAIN", {}, ["H1", {}, "Your cart"], *links, form, ["P", {}, "Free returns"]])


def shelf(*names):
    rows = (["LI", {}, ["A", {"href": f"/{n}"}, n], ["BUTTON", {}, "Add to cart"]] for n in names)
    return dom_tree(["H1", {}, "Products"], ["UL", {}, *rows])


CLEAR = ("Clear", {})
CART = cart(CLEAR, ("Place order", {"id": "checkout-btn"}))
CHECKOUT = element_in(CART, "Place order")
MEMORIES = pytest.mark.parametrize(
    ("remembered", "before"), [(CHECKOUT, CART), (CHECKOUT, None), (None, CART)]
)


def test_the_shops_checkout_button_is_found_again():
    held = [
        (snapshots.target(call["callId"]).element, snapshots.view(call["callId"], "before").tree)
        for snapshots, calls in map(snapshots_of, SHOP.glob("story/02*/*/*/trace.zip"))
        for call in calls
        if call["params"].get("selector") == "#checkout-btn"
    ]
    context = next(SHOP.glob("story/03*/*/*/error-context.md")).read_text()
    after = role_tree(re.search(r"```yaml\n(.*?)```", context, re.DOTALL)[1])
    (only,) = candidates(BROKEN, *held[0], after)
    assert only.locator.code == "getByRole('button', { name: 'Place order' })"
    assert only.score > 0.9
    assert "same name" in only.why


@MEMORIES
def test_a_renamed_button_is_found_by_its_place(remembered, before):
    after = cart(CLEAR, ("Buy now", {}))
    assert codes(BROKEN, remembered, before, after) == ["getByRole('button', { name: 'Buy now' })"]


@MEMORIES
def test_the_button_beside_a_removed_one_is_not_offered(remembered, before):
    assert codes(BROKEN, remembered, before, cart(CLEAR)) == []


@MEMORIES
def test_a_button_that_does_the_opposite_is_not_offered(remembered, before):
    assert codes(BROKEN, remembered, before, cart(CLEAR, ("Cancel order", {}))) == []


@MEMORIES
def test_another_page_offers_nothing(remembered, before):
    after = role_tree('- heading "Server error"\n- button "Try again"')
    assert codes(BROKEN, remembered, before, after) == []


def test_a_namesake_that_was_there_before_is_not_offered():
    def help_links(*landmarks):
        return dom_tree(
            *([tag, {}, ["P", {}, tag], ["A", {"href": "/h"}, "Help"]] for tag in landmarks)
        )

    before = help_links("NAV", "FOOTER")
    assert codes(BROKEN, element_in(before, "Help"), before, help_links("FOOTER")) == []


@pytest.mark.parametrize("has_before", [True, False])
def test_a_button_follows_its_row(has_before):
    before = shelf("Mug", "Kettle", "Teapot")
    memory = element_in(before, "Add to cart", 1), before if has_before else None
    assert codes(BROKEN, *memory, shelf("Kettle", "Mug", "Jug", "Teapot")) == [
        "getByRole('listitem').filter({ hasText: 'Kettle' })"
        ".getByRole('button', { name: 'Add to cart' })"
    ]
    assert codes(BROKEN, *memory, shelf("Mug", "Teapot")) == []
    assert codes(BROKEN, *memory, shelf("Mug", "Jug", "Teapot")) == []
    assert codes(BROKEN, *memory, shelf("Mug")) == []


def page(*content):
    return dom_tree(["H1", {}, "Library"], *content, ["P", {}, "Open daily"])


def menu(*names):
    return ["NAV", {}, *(["A", {"href": "#"}, name] for name in names)]


def test_a_moved_link_is_found_though_its_count_changed():
    before, after = page(menu("Inbox 3 17", "Sent")), page(menu("Drafts", "Spam", "Inbox 2"))
    found = codes(BROKEN, element_in(before, "Inbox 3 17"), before, after)
    assert found == ["getByRole('link', { name: 'Inbox 2' })"]


def test_a_word_that_many_controls_share_does_not_make_a_match():
    before = page(menu("Toggle status", "Toggle preview", "Toggle comments"))
    after = page(menu("Toggle preview", "Toggle comments", "Toggle checks", "Toggle map"))
    assert codes(BROKEN, element_in(before, "Toggle status"), before, after) == []


def test_a_link_renamed_to_a_synonym_is_found():
    before, after = page(menu("Login", "Help")), page(menu("Help", "Register", "Sign in"))
    found = codes(BROKEN, element_in(before, "Login"), before, after)
    assert found == ["getByRole('link', { name: 'Sign in' })"]


def test_controls_renamed_in_every_row_keep_to_their_rows():
    def rows(*pairs):
        box = {"type": "checkbox"}
        items = (
            ["LI", {}, ["INPUT", {**box, "aria-label": label}], ["A", {"href": "#"}, title]]
            for label, title in pairs
        )
        return page(["UL", {}, *items])

    before = rows(("first", "Dracula"), ("second", "Carmilla"), ("third", "Emma"))
    memory = element_in(before, "second"), before
    after = rows(("Select", "Emma"), ("Select", "Dracula"), ("Select", "Carmilla"))
    assert codes(BROKEN, *memory, after) == [
        "getByRole('listitem').filter({ hasText: 'Carmilla' })"
        ".getByRole('checkbox', { name: 'Select' })"
    ]
    assert codes(BROKEN, *memory, rows(("Select", "Dracula"), ("Select", "Emma"))) == []


def test_the_label_of_a_removed_field_is_not_offered():
    label = ["LABEL", {"for": "cover", "class": "caption"}, "Cover"]
    before = page(["DIV", {}, label, ["INPUT", {"type": "file", "id": "cover"}]])
    assert codes(parse("#cover"), None, before, page(["DIV", {}, label])) == []


def test_a_tie_offers_nothing():
    before = role_tree('- link "Help"')
    after = role_tree('- link "Help"\n- link "Help"')
    assert codes(parse("getByRole('link')"), element_in(before, "Help"), before, after) == []


def test_a_name_inside_another_is_matched_exactly():
    after = cart(CLEAR, ("Place order", {}), ("Place order later", {}))
    first, *_ = codes(parse("getByRole('button', { name: 'Place order' })"), CHECKOUT, CART, after)
    assert first == "getByRole('button', { name: 'Place order', exact: true })"


def test_what_was_scrubbed_from_a_name_is_not_written_into_a_locator():
    after = cart(CLEAR, ("Place order as [secret]", {}))
    assert codes(BROKEN, CHECKOUT, CART, after) == [
        "getByRole('button', { name: 'Place order as' })"
    ]


@pytest.mark.parametrize("key", ["data-testid", "id"])
def test_an_id_outweighs_a_new_name_and_place(key):
    before = cart(CLEAR, ("Place order", {key: "pay"}))
    after = dom_tree(["NAV", {}, ["BUTTON", {key: "pay"}, "Bezahlen"]])
    found = codes(BROKEN, element_in(before, "Place order"), before, after)
    assert found == ["getByRole('button', { name: 'Bezahlen' })"]


def test_a_locator_with_no_history_is_matched_by_its_own_words():
    after = role_tree('- link "Place order"\n- button "Clear"')
    broken = parse("getByRole('button', { name: 'Place order' })")
    assert codes(broken, None, None, after) == ["getByRole('link', { name: 'Place order' })"]
    assert codes(BROKEN, None, None, after) == []


def test_a_locator_that_still_finds_its_element_needs_no_repair():
    assert codes(BROKEN, CHECKOUT, CART, CART) == []


def test_the_tests_own_way_into_a_frame_is_kept():
    after = role_tree('- iframe:\n  - button "Place order"')
    assert codes(parse("frameLocator('#pay').locator('#go')"), CHECKOUT, None, after) == [
        "locator('#pay').contentFrame().getByRole('button', { name: 'Place order' })"
    ]


def test_a_cut_tree_proves_neither_uniqueness_nor_absence():
    after = replace(cart(("Place order", {})), cut=True)
    assert codes(BROKEN, CHECKOUT, CART, after) == []
    assert resolve(parse("getByRole('button', { name: 'Clear' })"), after) is None
    assert describe_change(CART, after).removed == ()


@pytest.mark.parametrize(
    "code",
    [
        ".cta",
        "xpath=//button",
        "button:nth-child(2)",
        "#mui-4",
        "getByRole('button', { pressed: true })",
    ],
)
def test_what_a_tree_leaves_out_cannot_be_resolved(code):
    assert resolve(parse(code), CART) is None


def test_an_id_is_missing_from_a_dom_tree_but_unknown_to_a_role_tree():
    assert resolve(BROKEN, cart(CLEAR)) == []
    assert resolve(BROKEN, role_tree('- button "Clear"')) is None


def test_a_change_is_told_as_new_renamed_and_gone():
    before = cart(("Wish list", {}), CLEAR, ("Place order", {}))
    after = cart(CLEAR, ("Place your order", {}), ("Print", {}))
    assert describe_change(before, after).lines() == [
        'button "Print" is new',
        'button "Place order" is now "Place your order"',
        'button "Wish list" is gone',
    ]
    assert not describe_change(before, before)


NAMES = ["Save", "Save all", "Save as", "Edit", "Edit user", "Delete", "Print", "OK"]


@given(st.lists(st.sampled_from(NAMES), min_size=2, unique=True), st.data())
def test_removing_any_button_never_offers_another(names, data):
    gone = data.draw(st.sampled_from(names))
    before = cart(*((name, {}) for name in names))
    after = cart(*((name, {}) for name in names if name != gone))
    assert codes(BROKEN, element_in(before, gone), before, after) == []


@given(st.lists(st.sampled_from(NAMES), min_size=1, unique=True), st.data())
def test_a_moved_button_is_found_and_found_alone(names, data):
    sought = data.draw(st.sampled_from(names))
    before = cart(*((name, {}) for name in names))
    after = cart(*((name, {}) for name in data.draw(st.permutations(names))))
    first, *_ = candidates(BROKEN, element_in(before, sought), before, after)
    assert [node.name for node in resolve(first.locator, after)] == [sought]
