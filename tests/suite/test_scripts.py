"""Reading scripts, and printing code: any text gives a result, and a value stays a value."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.daemon.store.suite import outline_of
from qamem.domain.flows.moves import filled_locator
from qamem.domain.flows.printing import statements
from qamem.domain.flows.replay import address_pattern
from qamem.domain.locators import Role, Text
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.runs import Case, Run, Step
from qamem.domain.suite import examples
from qamem.domain.suite.sources import Script, Sources

WORDS = [
    *"(){}[],;=.'`\n ",
    "=>",
    "test",
    "describe",
    "export",
    "class",
    "def",
    "const",
    "import",
    "é",
]


def sources_of(files):
    def script(path):
        return Script(files[path], outline_of(path, files[path])) if path in files else None

    return Sources(script, files.get)


def run_of(spec, title="t", steps=()):
    return Run(at=0, case=Case(spec, title), observations=("key",), steps=tuple(steps))


@given(st.sampled_from(["a.ts", "a.js", "a.py"]), st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_any_text_has_an_outline_whose_pieces_lie_inside_it(path, text):
    for *_, piece in outline_of(path, text).trails():
        assert 0 <= piece.start <= piece.end <= len(text.encode())


@pytest.mark.parametrize(
    ("spec", "title", "text", "kept"),
    [
        (
            "a.spec.ts",
            "sells pens",
            "const é = 1;\nconst spare = 2;\n// Other\ntest('other', () => spare);\n"
            "for (const x of all) {\n  test(`sells ${x}`, () => é);\n}\n",
            "const é = 1;\nfor (const x of all) {\n  test(`sells ${x}`, () => é);\n}\n",
        ),
        (
            "test_a.py",
            "test_b[chromium]",
            "import pytest\n@pytest.fixture\ndef user(): ...\ndef test_a(): ...\n"
            "@pytest.mark.slow\ndef test_b(user): ...\n",
            "import pytest\n@pytest.fixture\ndef user(): ...\n"
            "@pytest.mark.slow\ndef test_b(user): ...\n",
        ),
    ],
)
def test_an_excerpt_keeps_what_one_test_needs(spec, title, text, kept):
    sources = sources_of({spec: text})
    test = sources.outline(spec).test(Case(spec, title))
    assert examples.excerpt(spec, test, sources, 1000) == (kept, False)


@pytest.mark.parametrize(
    "line",
    [
        "const password = 'FAKE one';",
        "const user = { apiKey: 'FAKE one' };",
        "await page.getByLabel('Password').fill('FAKE one');",
        "await page.fill('#pwd', 'FAKE one');",
        "await logIn('ada', 'FAKE one');",
        "await page.goto('/in?token=FAKE1234abcd');",
        "// the password is 'FAKE1234abcd'",
    ],
)
def test_a_secret_leaves_an_example_and_its_code_stays(line):
    plain = "function logIn(name, password) { page.getByLabel('Password').fill(password); }\n"
    text = plain + line
    kept = examples.scrubbed(text, run_of("a.js"), sources_of({"a.js": text}), Secrets())
    assert "FAKE" not in kept and kept.startswith(plain)


@given(st.text(min_size=1).filter(str.isprintable))
def test_a_value_in_a_locator_is_its_text(value):
    filled = filled_locator("getByRole('row', { name: '${title}' })", {"title": value})
    assert filled.parts == (Role("row", Text(value)),)
    in_css = filled_locator("""locator('[data-id="${id}"]')""", {"id": value})
    assert len(in_css.parts) == 1 and in_css.selector.count('"') == 2


@pytest.mark.parametrize(
    ("page", "url", "is_on_it"),
    [
        ("/a/:id", "/a/7/?x=1#top", True),
        ("/a/:id", "/a/7/edit", False),
        ("/a.php?page=users", "/a.php?n=2&page=users", True),
        ("/a.php?page=users", "/a.php?page=users2", False),
        ("/#/mine/:id", "/#/mine/7?view=grid", True),
        ("/#/mine?view=grid", "/#/mine?n=2&view=grid", True),
        ("/#/mine?view=grid", "/?view=grid#/mine", False),
        ("/#/?view=grid", "/#/?view=grid", True),
        ("/#/?view=grid", "/", False),
        ("/", "/#/mine", False),
        ("/", ".example/", False),
    ],
)
def test_a_replay_knows_a_page_by_its_template(page, url, is_on_it):
    pattern = address_pattern(page, "http://127.0.0.1:3000")
    assert bool(re.search(pattern, f"http://127.0.0.1:3000{url}")) == is_on_it


def test_printed_steps_are_calls_that_playwright_has():
    field = {"locator": "getByText('Hi ${name}')", "page": "/"}
    steps = [
        Step("waitForURL", True, target="/cart"),
        Step("press", True, argument="Enter", **field),
        Step("click", True, argument="Shift+right", **field),
        Step("expect", True, matcher="toHaveAttribute", expected="rel=next", **field),
    ]
    options = json.dumps({"modifiers": ["Shift"], "button": "right"})
    assert statements(run_of("a.js", steps=steps)) == [
        'await page.waitForURL("/cart");',
        """await page.getByText('Hi ' + name).press("Enter");""",
        f"await page.getByText('Hi ' + name).click({options});",
        """await expect(page.getByText('Hi ' + name)).toHaveAttribute("rel", "next");""",
    ]
    assert statements(run_of("a.py", steps=steps))[0] == 'page.wait_for_url("/cart")'
