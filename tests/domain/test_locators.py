import json
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qamem.domain.errors import InputError
from qamem.domain.locators import (
    By,
    EnterFrame,
    HasText,
    Nested,
    Nth,
    RawSelector,
    Regex,
    Role,
    Text,
    Visible,
    appears_in,
    find_in_prose,
    find_in_source,
    from_code,
    from_parts,
    from_selector,
    parse,
    words,
)
from tests.support.effort import times

PAIRS = Path(__file__).parents[1] / "corpus" / "shop" / "selector-pairs.json"
QUICK = settings(derandomize=True, deadline=None, max_examples=times(200, 1500))


def test_the_corpus_prints_and_reads_as_playwright_does():
    for pair in json.loads(PAIRS.read_text(encoding="utf-8")):
        locator = from_selector(pair["selector"])
        assert (locator.code, locator.python) == (pair["javascript"], pair["python"])
        assert from_code(pair["javascript"]) == from_code(pair["python"]) == locator


@pytest.mark.parametrize(
    "spellings",
    [
        (
            "getByRole('heading', { name: 'A', exact: true, level: 2 })",
            'await this.page.getByRole( "heading", {level: 2, exact: true, "name": `A`,}, );',
            'self.page.get_by_role(role="heading", level=2, name="A", exact=True)',
            'internal:role=heading[name="A"s][level=2] >> internal:describe="the title"',
            "page.getByRole('heading', { name: 'A', exact: true, level: 2 }).describe('x')",
        ),
        (
            "locator('li').filter({ hasText: 'a b' }).first()",
            "page\n  .locator('css=li', { hasText: 'a ' + 'b' }) // why\n  .nth(0)",
            'page.locator("li", has_text="a " "b").first',
            'li>>internal:has-text="a b"i>>nth=0',
        ),
        (
            "locator('#f').first().contentFrame().getByText('é')",
            "frameLocator('#f').first().getByText('\\u00e9', { exact: false })",
            '#f >> nth=0 >> internal:control=enter-frame >> internal:text="\\u00e9"i',
        ),
        (
            r"getByText(/it's a\/b/im)",
            r"""getByText(new RegExp("it's a/b", 'mi'))""",
            r"""get_by_text(re.compile(r"it's a/b", re.I | re.MULTILINE))""",
            r"internal:text=/it\'s a/b/im",
        ),
        (
            "getByTestId('a')",
            'internal:testid=[data-qa="a"s]',
        ),
        ("locator('a').visible()", "locator('a').filter({ visible: true })", "a >> visible=true"),
        ("locator('xpath=(//a)[2]')", "(//a)[2]"),
        ("locator('text=it\\'s').last()", "text=it's >> nth=-1"),
        ("locator('text=\"Go\"')", '"Go"'),
        ("locator('#f')", "locator('#f').contentFrame().owner()"),
        ("frameLocator().locator('a')", "internal:control=any-frame >> a"),
        ("locator('later=x')", "later=x"),
    ],
)
def test_every_spelling_of_a_locator_is_one_locator(spellings):
    assert {parse(spelling).code for spelling in spellings} == {spellings[0]}


def test_a_selector_keeps_the_test_id_attribute_that_it_needs_to_run():
    assert from_selector('internal:testid=[data-qa="a"s]').selector.count("data-qa") == 1


def test_each_language_reads_an_unknown_escape_its_own_way():
    assert from_code(r"getByText('a\d')").parts == (By("text", Text("ad")),)
    assert from_code(r"get_by_text('a\d')").parts == (By("text", Text(r"a\d")),)


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("", "does not start"),
        ("page.goto('/')", "does not start"),
        ("getByText('a'", "never closed"),
        ("getByText()", "missing"),
        ("getByText(title)", "not a literal"),
        ("getByText(`row ${n}`)", "not a literal"),
        ('get_by_text(f"row {n}")', "not a literal"),
        ("getByRole('link', options)", "not written out"),
        ("getByRole('link', { ...options })", "not written out"),
        ("getByText('a').click()", "not part of a locator"),
        ("locator('')", "empty"),
    ],
)
def test_code_that_is_no_definite_locator_is_refused_with_its_cause(code, cause):
    with pytest.raises(InputError, match=cause):
        from_code(code)


@pytest.mark.parametrize(
    "unit",
    [
        "locator('a').or(",
        "(",
        "[",
        "'",
        '"\\',
        "`${",
        "(/[",
        "/*",
        ">>",
        "a.",
        " ",
        "getByText(x).",
    ],
)
@pytest.mark.parametrize("times", [1000, 15_000])
def test_repetitive_junk_neither_hangs_nor_crashes(unit, times):
    text = unit * times + ")" * times
    for read in (from_code, from_selector, parse):
        with suppress(InputError):
            assert read(text).code
    assert not appears_in(from_selector("#absent"), [text[:30_000]])


def test_nesting_past_the_limit_is_refused():
    with pytest.raises(InputError):
        from_code("locator('a').or(" * 40 + "locator('b')" + ")" * 40)


@pytest.mark.parametrize(
    ("text", "positional", "union"),
    [
        ("getByRole('row').last()", True, False),
        ("locator('a').filter({ has: locator('li:nth-child(2)') })", True, False),
        ("//ul/li[3]", True, False),
        ("[title=':nth-child(2), b']", False, False),
        ("getByText('a, b').or(getByText('c'))", False, True),
        ("#a, #b", False, True),
        ("//a | //b", False, True),
        ("//a[contains(., 'x')]", False, False),
    ],
)
def test_positional_and_union_locators_are_told_apart(text, positional, union):
    assert (parse(text).positional, parse(text).union) == (positional, union)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("getByRole('button', { name: 'Add to cart' }).first()", "button add to cart"),
        ("getByTestId('saveButton_top')", "save button top"),
        (r"getByText(/red\s+kettle[0-9]{2}/i)", "red kettle"),
        ("div.cart-row:nth-child(2) > [data-qa='totalPrice']", "cart row total price"),
        ("//div[contains(@class, 'menu')]", "menu"),
        ("getByText('Théière 急須').filter({ hasNotText: 'Mug' })", "théière 急須"),
    ],
)
def test_words_leave_syntax_out(text, expected):
    assert words(parse(text)) == tuple(expected.split())


def test_patterns_match_as_playwright_matches():
    assert Text("add  to").matches("Add to\ncart")
    assert not Text("Add", exact=True).matches("Add to cart")
    assert Regex("^(?<verb>add)", "i").matches("Add to cart")
    assert not Regex("(").matches("(")


texts = st.text("ab '\"`\\/>=[](){}$#,.\n\té急😀\x00", min_size=1, max_size=8)
regex_atoms = st.sampled_from(["a", r"\d+", "'", '"', "`", ">>", "/", r"\\", "[/'\\]]", "(x|y)"])
regexes = st.builds(
    Regex,
    st.lists(regex_atoms, min_size=1, max_size=4).map("".join),
    st.sampled_from(["", "i", "ms"]),
)
patterns = st.builds(Text, texts, st.booleans()) | regexes
states = st.sampled_from([(), (("checked", False), ("level", 2)), (("pressed", "mixed"),)])
finders = st.one_of(
    st.builds(Role, st.just("link"), st.none() | patterns, states=states),
    st.builds(By, st.sampled_from(["text", "label", "placeholder", "alt", "title"]), patterns),
    st.builds(By, st.just("testid"), st.builds(Text, texts, st.just(True))),
    st.sampled_from(
        [
            RawSelector("css", 'a > b[c=">>"]'),
            RawSelector("xpath", "../b"),
            RawSelector("text", "it's"),
            RawSelector("id", "x"),
        ]
    ),
)
narrowers = st.one_of(
    st.builds(Nth, st.integers(-2, 3)),
    st.builds(Visible, st.booleans()),
    st.builds(HasText, st.builds(Text, texts) | regexes, st.booleans()),
)


def chains_of(later):
    return st.builds(lambda first, rest: (first, *rest), finders, st.lists(later, max_size=3))


nestings = st.sampled_from(["has", "has-not", "and", "or", "chain"])
chains = st.recursive(
    chains_of(finders | narrowers),
    lambda inner: chains_of(finders | narrowers | st.builds(Nested, nestings, inner)),
    max_leaves=3,
)
framed = chains | st.builds(
    lambda inner: (RawSelector("css", "iframe"), EnterFrame(), *inner), chains
)


@QUICK
@given(framed)
def test_a_locator_survives_every_round_trip(parts):
    locator = from_parts(parts)
    assert len(locator.parts) == len(parts)
    for again in (from_selector(locator.selector), parse(locator.code), parse(locator.python)):
        assert (again.parts, again.selector) == (locator.parts, locator.selector)
    script = f"await page.{locator.code}.click();"
    assert find_in_source(script)[0].locator == locator
    assert find_in_prose(f"Don't use {locator.code}, it's slow")[0].locator == locator
    assert appears_in(locator, [script])


@QUICK
@given(texts, st.booleans())
def test_text_comes_back_as_it_went_in(text, exact):
    parts = (Role("link", Text(text, exact)), By("text", Text(text, exact)))
    assert from_code(from_parts(parts).code).parts == parts


@QUICK
@given(framed, st.data())
def test_a_damaged_locator_is_read_or_refused(parts, data):
    locator = from_parts(parts)
    for text in (locator.code, locator.python, locator.selector):
        at = data.draw(st.integers(0, len(text)))
        damaged = text[:at] + data.draw(st.text(max_size=1) | texts) + text[at + 1 :]
        for mention in find_in_source(damaged):
            assert 0 <= mention.start < mention.end <= len(damaged)
        assert appears_in(locator, [damaged, f"page.{locator.code}"])
        with suppress(InputError):
            assert parse(damaged).code.encode()
