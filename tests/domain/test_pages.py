import random
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.domain.learning.facts import AssertionFact
from qamem.domain.pages.names import origin_of, page_filter, page_name
from qamem.domain.pages.tree import is_lasting

OWN = "http://localhost:3000"
JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (OWN, "/"),
        (f"{OWN}/cart/?coupon=x#total", "/cart"),
        (f"{OWN}//a/./b/../c", "/a/c"),
        (f"{OWN}/orders/123/items/4", "/orders/:id/items/:id"),
        (f"{OWN}/items/3F2504E0-4F89-11D3-9A0C-0305E82C3301", "/items/:id"),
        (f"{OWN}/posts/507f1f77bcf86cd799439011", "/posts/:id"),
        (f"{OWN}/users/ann%40example.com", "/users/:id"),
        (f"{OWN}/help#/returns/7?tab=2", "/help#/returns/:id"),
        (f"{OWN}/#!/users/7/", "/#/users/:id"),
        (f"{OWN}/app#/", "/app"),
        (f"{OWN}/cb#access_token=abc", "/cb"),
        (f"{OWN}/cb#/access_token=abc&state=1", "/cb"),
        (f"{OWN}/caf%C3%A9/a%2fb/my%20list", "/café/a%2Fb/my%20list"),
        (f"{OWN}/cart;jsessionid=A1B2/view", "/cart/view"),
        (f"{OWN}/(S(lit3py55t21z5v55vlm25s55))/cart", "/:token/cart"),
        (f"{OWN}/magic/{JWT}", "/magic/:token"),
        (f"{OWN}/#/reset/{JWT}", "/#/reset/:token"),
        (f"{OWN}/reset/MQ/c4x1ab-9f86d081884c7d659a2feaa0c55ad015/", "/reset/MQ/:token"),
        (f"{OWN}/invite/x7Kp2Qz9", "/invite/:token"),
        ("http://127.0.0.1:3000/cart", "/cart"),
        ("https://[::1]:3000/cart", "/cart"),
        ("http://127.0.0.1:4000/cart", "localhost:4000/cart"),
        ("https://ann:hunter2@Pay.Example.com:443/checkout/9", "pay.example.com/checkout/:id"),
        ("file:///home/ann/site/index.html#/todo", "/index.html#/todo"),
        ("/orders/5?x=1", "/orders/:id"),
    ],
)
def test_a_url_names_its_page(url, name):
    assert page_name(url, OWN) == name


@pytest.mark.parametrize(
    "path",
    [
        "/api/v2/oauth2/2fa",
        "/blog/top-10-ways-to-test-html5-apps-in-2024",
        "/settings/notificationPreferencesAndAlerts",
        "/reset-password/confirmation",
        "/docs/internationalization/i18n-and-l10n",
        "/products/iphone-15-pro-max-256gb",
        "/products/sony-wh-1000xm5-headphones",
        "/de/geschwindigkeitsbegrenzung/rechtsschutzversicherung",
        "/aws/s3-ec2-k8s-overview",
        "/admin/XMLHttpRequestSettings",
        "/verify/step2Of3",
        "/@ann/lists",
    ],
)
def test_words_are_not_taken_for_tokens(path):
    assert page_name(path) == path


@pytest.mark.parametrize(
    "alphabet",
    [
        string.hexdigits[:16],
        string.ascii_lowercase + string.digits,
        string.ascii_uppercase + "234567",
        string.ascii_letters + string.digits,
        string.ascii_letters + string.digits + "-_",
    ],
)
def test_generated_tokens_do_not_survive(alphabet):
    chance = random.Random(1)
    for prefix, length in (("/s", 32), ("/password-reset", 20)):
        tokens = ["".join(chance.choices(alphabet, k=length)) for _ in range(300)]
        assert [token for token in tokens if token in page_name(f"{prefix}/{token}")] == []


@pytest.mark.parametrize(
    "url",
    ["", "about:blank", "chrome-error://chromewebdata/", "data:text/html,x", "http://", "http://["],
)
def test_what_no_application_serves_is_no_page(url):
    assert (page_name(url), origin_of(url)) == (None, None)


def test_an_origin_has_no_credentials_and_no_default_port():
    assert origin_of("HTTPS://ann:pw@Shop.example:443/a?b") == "https://shop.example"
    assert origin_of("http://[::1]:8080/") == "http://[::1]:8080"


@pytest.mark.parametrize(
    ("text", "tries"),
    [
        ("https://ci.example/orders/12?x=1", ("ci.example/orders/:id", "/orders/:id")),
        ("/orders/123", ("/orders/:id", "/orders/123")),
        ("orders/123", ("orders/123", "orders/:id")),
        ("localhost:3000/cart", ("localhost:3000/cart", "/cart")),
        ("#/users/7", ("#/users/:id", "#/users/7")),
        ("100%", ("100%",)),
        ("404", ("404",)),
        (" ", ()),
    ],
)
def test_a_filter_finds_its_page(text, tries):
    assert page_filter(text) == tries


def test_a_file_name_does_not_fall_back_to_every_page():
    assert "/" not in page_filter("index.html")


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("/#!?;%.:@&=[ aé10F\n") | st.text())
def test_a_name_is_its_own_name(tail):
    name = page_name(f"{OWN}/{tail}", OWN)
    assert page_name(name) == name
    assert all(page_filter(tail))


@pytest.mark.parametrize("name", ["radix-_r_a_", "_R_1b_", "radix-:r5:", "v-0", "reka-menu-v-12"])
def test_an_id_that_a_framework_counts_out_does_not_last(name):
    assert not is_lasting(name)
    assert is_lasting("nav-2")


@pytest.mark.parametrize(
    ("matcher", "expected", "call"),
    [
        ("toHaveClass", "/dark/", "toHaveClass(/dark/)"),
        ("toHaveURL", "/cart/", "toHaveURL('/cart/')"),
        ("toHaveAttribute", "aria-selected=true", "toHaveAttribute('aria-selected', 'true')"),
        ("toHaveAttribute", "href=/^http/", "toHaveAttribute('href', /^http/)"),
        ("toHaveText", "a=b", "toHaveText('a=b')"),
    ],
)
def test_a_check_is_given_as_code_that_runs(matcher, expected, call):
    assert AssertionFact(matcher=matcher, expected=expected).code == f"expect(page).{call}"
