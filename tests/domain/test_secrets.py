import html
import json
from urllib.parse import quote, quote_plus

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.domain.locators import from_selector
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.privacy.secrets import REDACTED, Secrets, scrub_patterns
from qamem.domain.runs import Case, Observation, Step, Transition


def knowing(*values):
    secrets = Secrets()
    for value in values:
        secrets.add(value)
    return secrets


def click(selector, page="/"):
    locator = from_selector(selector)
    return Step("click", True, page, locator.code, locator.selector, verdict="held")


def run_naming(word):
    return Observation(
        at=0,
        source="trace",
        case=Case(f"tests/{word}.spec.ts", f"{word} signs in", (word,)),
        steps=(click(f'[id="x"] .c{word} a.c-{word}', f"/{word}/home"),),
        scripts={f"tests/{word}.spec.ts": None},
    )


@pytest.mark.parametrize(
    "text",
    [
        "https://ada:{}@shop.test/",
        "/account?tab=1&access_token={}#top",
        "log in with password={} first",
        "the password is {}.",
        'body: {{"apiKey": "{}"}}',
        "Authorization: Bearer {}",
        "Cookie: sid={}",
        "export DB_PASSWORD='{}'",
        "page.getByLabel('Password').fill('{}')",
        'page.fill("#pwd", "{}")',
    ],
)
def test_a_secret_is_told_by_the_name_beside_it(text):
    scrubbed = scrub_patterns(text.format("hunter2-x9"))
    assert "hunter2" not in scrubbed
    assert scrub_patterns(scrubbed) == scrubbed


@pytest.mark.parametrize(
    "token",
    ["eyJ" + "a" * 12 + ".eyJzdWIiOjF9.c2ln", "AKIA" + "A1" * 8, "ghp_" + "a1" * 18,
     "sk_live_" + "a1" * 9, "xoxb-" + "12-ab" * 4],
)  # fmt: skip
def test_a_well_known_token_is_told_by_its_shape(token):
    assert scrub_patterns(f"use {token} here") == f"use {REDACTED} here"


@pytest.mark.parametrize(
    "text",
    [
        "getByLabel('Password:').or(locator('#password:visible'))",
        "locator('input[type=password][name=\"password\"]')",
        "locator('[data-token=\"usd\"]')",
        "getByRole('textbox', { name: 'Password' })",
        "Password: must be 8 characters or more",
        "The token is invalid. Basic information is missing.",
        "/shop?code=SAVE10&key=price",
        "locator('.sk-fading-circle-with-long-name')",
        "http://localhost:3000/@ada",
    ],
)
def test_talk_of_secrets_is_left_alone(text):
    assert scrub_patterns(text) == text


@pytest.mark.parametrize(
    ("field", "is_secret"),
    [
        ("getByLabel('Password')", True),
        ("#pw", True),
        ("[name=newPassword2]", True),
        ("getByLabel('Mot de passe')", True),
        ('#b <input id="b" type="password"', True),
        ("getByLabel('Passenger')", False),
        ("getByLabel('Token name')", False),
        ("#shipping", False),
    ],
)
def test_a_typed_value_is_a_secret_if_its_field_says_so(field, is_secret):
    secrets = Secrets()
    secrets.typed("Blue Mug 2", into=field)
    assert list(secrets) == ["Blue Mug 2"] * is_secret


def test_credentials_are_found_in_options_and_settings_are_not():
    secrets = Secrets()
    cookies = {"sid": "s3ss10n", "lang": "en-US", "seen": "1", "zone": "Europe/London"}
    secrets.data(
        {
            "httpCredentials": {"username": "ada-lovelace", "password": "0pen-sesame"},
            "extraHTTPHeaders": [{"name": "X-Api-Key", "value": "k3y-1234"}],
            "storageState": {
                "cookies": [{"name": name, "value": value} for name, value in cookies.items()],
                "origins": [{"localStorage": [{"name": "u", "value": "9f8e7d6c5b4a39281706"}]}],
            },
        }
    )
    secrets.header("Authorization", "Basic YWRhOnBhc3M=")
    secrets.reply({"token": "t0k3n-t0k3n-t0k3n", "errors": {"password": "Too short"}})
    assert set(secrets) == {
        "0pen-sesame", "k3y-1234", "s3ss10n", "9f8e7d6c5b4a39281706", "YWRhOnBhc3M=",
        "t0k3n-t0k3n-t0k3n",
    }  # fmt: skip


def test_a_locator_in_source_code_is_not_taken_for_a_password():
    secrets = Secrets()
    secrets.text("{ password: '#pw-field', token: 'input[name=t]', newPassword: 'New password' }")
    secrets.text("const user = { password: 'S3cret!pass' };")
    assert list(secrets) == ["S3cret!pass"]


@pytest.mark.parametrize("word", ["password", "admin", "test", "1", "true", "products", "grafana"])
def test_a_password_that_is_a_word_wrecks_no_locator_page_or_test(word):
    assert knowing(word).scrub(run_naming(word)) == run_naming(word)


def test_a_password_that_is_a_word_still_leaves_text():
    tree = Node(children=(Node(role="status", text="Your password is now swordfish."),))
    view = knowing("swordfish").scrub(PageView(page="/", source="dom", tree=tree))
    assert view.tree.children[0].text == f"Your password is now {REDACTED}."


@pytest.mark.parametrize("password", ["swordfish", 'it\'s "4" <me>'])
def test_a_scrubbed_locator_no_longer_counts(password):
    step = click(f"internal:text={json.dumps(password)}i")
    step, route = knowing(password).scrub((step, Transition("/a", "/b", via=step.locator)))
    assert (step.locator, step.selector, step.verdict) == (f"getByText('{REDACTED}')", None, None)
    assert route.via is None


@settings(derandomize=True, deadline=None, max_examples=100)
@given(st.text("ab1 &<>\"'\\/+%é急", max_size=8))
def test_a_secret_leaves_a_record_in_every_encoding(middle):
    secret = f"Zq7{middle}Zq7Zq7"
    forms = [secret, quote(secret), quote_plus(secret), html.escape(secret), json.dumps(secret)]
    nodes = tuple(Node(name=f"x{form}x", attributes={"href": form}) for form in forms)
    view = PageView(page="/", source="dom", title=secret, tree=Node(children=nodes))
    assert b"Zq7" not in msgspec.json.encode(knowing(secret).scrub(view))
