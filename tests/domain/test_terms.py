from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.learning.facts import LocatorFact
from qamem.domain.search.documents import document, parts, terms_of
from qamem.domain.search.questions import Question, Rarity
from qamem.domain.search.terms import handles, terms, whole_locators


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("locator('#checkout-btn')", "checkout button"),
        ("getByTestId('saveButton')", "Save button"),
        ("/settings/profile", "profile settings"),
        ("parseHTTPResponse", "http response"),
        ("user_name", "username"),
        ("input[name=dob]", "date of birth"),
        ("Café", "cafe"),
        ("places an order", "placing orders"),
        ("今すぐ購入する", "購入"),
    ],
)
def test_a_question_meets_the_text_it_is_about(stored, asked):
    assert terms(asked)
    assert set(terms(asked)) <= set(terms(stored))


def test_sign_in_and_sign_up_stay_apart():
    assert terms("Sign in") != terms("Sign up")


@given(st.text())
def test_terms_are_unique_and_safe_in_any_query_syntax(text):
    found = terms(text)
    assert len(found) == len(set(found))
    assert all(term.isalnum() and term not in ("AND", "OR", "NOT") for term in found)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("What locator passed for the checkout button?", "stable_locator"),
        ("Why did the locator fail?", "failure_pattern"),
        ("How was the failing login fixed?", "healing_outcome"),
        ("How do I get to the cart?", "route_transition"),
        ("#pay: element is not enabled", "healing_outcome"),
        ("What's failing in the buyers' cart?", "failure_pattern"),
        ("What does the badge show?", "assertion_pattern"),
        ("Which selector finds #failed-orders?", "stable_locator"),
    ],
)
def test_a_question_says_which_kind_of_learning_it_wants(text, kind):
    assert Question.of(text).suits(kind) == 1
    assert Question.of(text).suits("agent_episode") < 1


def test_a_rare_term_outweighs_a_common_one():
    wording = Question.of("coupon cart").wording(Rarity(1000, {"coupon": 2, "cart": 600}))
    assert wording.coverage({"coupon"}) > 5 * wording.coverage({"cart"})


def test_an_unknown_subject_counts_against_a_match_and_unknown_framing_does_not():
    rarity = Rarity(100, {"cart": 5})
    assert Question.of("What worked for the cart?").wording(rarity).coverage({"cart"}) == 1
    assert Question.of("cart newsletter").wording(rarity).coverage({"cart"}) < 0.5


def coverage(question, text, *others):
    held = [terms(each) for each in (text, *others)]
    holding = {term: sum(term in each for each in held) for each in held for term in each}
    return Question.of(question).wording(Rarity(len(held), holding)).coverage(held[0])


def test_two_words_find_the_one_that_they_spell():
    assert coverage("How do I log in?", "held on /login") == 1


def test_neighbouring_words_count_for_more_than_scattered_ones():
    together, apart = "getByText('Order history')", "getByText('History') on /order"
    assert coverage("order history", together, apart) > coverage("order history", apart, together)


def test_a_pasted_locator_finds_itself_before_one_with_the_same_words():
    same, alike = "getByRole('link', { name: 'Next' })", "getByRole('link', { name: 'Next page' })"
    for asked in (f"waiting for {same}", 'page.get_by_role("link", name="Next")'):
        assert coverage(asked, same, alike) > coverage(asked, alike, same)
    assert coverage(same, f"getByRole('row').{same}") == 1
    assert handles(same) == handles(same.replace(" }", ", exact: true }"))
    assert coverage("#pay", "locator('#pay')", "locator('.pay')") == 1
    assert coverage("#pay", "locator('.pay')", "locator('#pay')") < 1


@pytest.mark.parametrize(
    ("stored", "asked", "alike"),
    [
        ("getByLabel('-')", 'page.get_by_label("-").click()', "getByLabel('+')"),
        ("locator('#pay')", "is #pay still good?", "locator('#pay > span')"),
        ("locator('#pay').first()", 'locator("#pay").first', "locator('#pay')"),
        ("locator('//td[2]')", "locator('xpath=//td[2]')", "locator('//td[3]')"),
        ("locator('button.save')", "locator('button.save')", "locator('.save')"),
        (
            "getByRole('link', { name: 'Price (USD)', exact: true })",
            'get_by_role("link", name="Price (USD)", exact=True)',
            "getByRole('link', { name: 'Price (USD)' })",
        ),
    ],
)
def test_a_whole_locator_has_one_term_in_either_language(stored, asked, alike):
    [term] = whole_locators(asked)
    for locator in (stored, alike):
        held = terms_of(document(LocatorFact(page="/cart", locator=locator)))
        assert (term in held) == (locator == stored)
    assert term in Question.of(asked).terms


def test_a_word_that_only_its_spec_lends_counts_for_less():
    tests = (("tests/checkout.spec.ts", "places an order"),)
    own, lent = (
        terms_of(document(LocatorFact(page="/cart", locator=locator, tests=tests)))
        for locator in ("locator('#checkout')", "locator('#coupon')")
    )
    wording = Question.of("checkout").wording(Rarity(2, Counter(own + lent)))
    assert wording.coverage(own) > wording.coverage(lent) > 0


@pytest.mark.parametrize(
    ("spec", "setting"),
    [
        ("tests/e2e/billing/refunds.spec.ts", "cart billing refunds, pays"),
        ("apps/shop/__tests__/test_refunds.py", "cart shop refunds, pays"),
        ("contests/latest_test.py", "cart contests latest, pays"),
    ],
)
def test_a_specs_path_gives_only_the_words_that_tell_it_from_others(spec, setting):
    fact = LocatorFact(page="/cart", locator="locator('#pay')", tests=((spec, "pays"),))
    assert parts(fact).setting == setting


def test_a_quoted_label_is_no_cue():
    assert Question.of("getByRole('button', { name: 'Retry failed jobs' })").wanted == {}
