"""The rules for causes, proofs and patches, on pages and steps that are made for each."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from qamem.domain.diagnosis import patches
from qamem.domain.diagnosis.causes import cause_of
from qamem.domain.diagnosis.history import history_sightings
from qamem.domain.diagnosis.incidents import incidents_in
from qamem.domain.diagnosis.proof import Surroundings, judge_step, judge_test
from qamem.domain.diagnosis.suggestions import Known, Option, suggest
from qamem.domain.learning.facts import LocatorFact, RepairFact
from qamem.domain.locators import from_code
from qamem.domain.pages.tree import Element, Node
from qamem.domain.runs import Case, FailedRequest, Failure, Run, Step, Visit
from tests.support.trees import element_in

PAY = "locator('#pay')"
DOWN = FailedRequest("GET", "/api/cart", 500)


def node(role, name="", *children, **attributes):
    return Node(role, name, "a" if role == "link" else "button", "", attributes, children)


def page(*children):
    return Node(tag="body", children=children)


def run(*steps, at=0, project="", **fields):
    status = "failed" if "failure" in fields else "passed"
    case = Case("a.spec.js", "pays", project=project)
    return Run(at=at, case=case, observations=("k",), status=status, steps=steps, **fields)


def click(locator, element=None, **fields):
    return Step("click", True, "/", locator, verdict="held", element=element, **fields)


def check(locator, matcher="toBeVisible", expected=None, **fields):
    fields = {"verdict": "held", **fields}
    return Step("expect", True, "/", locator, matcher=matcher, expected=expected, **fields)


def pass_and_failure(then, now, name="Pay", locator=PAY, before=(), after=()):
    step = click(locator, element_in(then, name))
    passed = run(step, visits=(Visit("/", ("then",)),), failed_requests=before)
    failure = Failure("locator", "missing", "No element matched", locator, "/", 0, view="now")
    broken = replace(step, ok=False, verdict="failed", element=None)
    failed = run(broken, failure=failure, failed_requests=after)
    return passed, failed, {"then": then, "now": now}.get


def finding(*pages, **fields):
    passed, failed, trees = pass_and_failure(*pages, **fields)
    [incident] = incidents_in(failed, passed, trees)
    return cause_of(incident)


def written(found):
    return [option.locator.code for option in suggest(found, Known()).options][:1]


def cart(*more):
    return page(node("heading", "Cart"), node("link", "Help"), *more)


CART = cart(node("button", "Pay", id="pay"))
RENAMED, RETRY = cart(node("button", "Pay", id="buy")), cart(node("button", "Retry", id="buy"))


@pytest.mark.parametrize(
    ("now", "before", "after", "difference"),
    [
        (RETRY, (), (DOWN,), "request"),
        (RETRY, (replace(DOWN, status=404),), (DOWN,), "request"),
        (RETRY, (DOWN,), (DOWN,), "step"),
        (RENAMED, (), (DOWN,), "step"),
        (CART, (), (), "late"),
        (cart(), (), (), "gone"),
        (cart(node("button", "More", haspopup="menu")), (), (), "menu"),
        (page(node("heading", "Sign in"), node("button", "Pay")), (), (), "screen"),
    ],
)
def test_the_first_difference_is_found(now, before, after, difference):
    assert finding(CART, now, before=before, after=after).difference == difference


def test_another_screen_is_seen_through_a_shell_that_stays():
    shell = node("navigation", "", *(node("link", f"Section {each}") for each in "ABCDEFGH"))
    then, now = page(shell, *CART.children), page(shell, node("heading", "Not found"))
    assert 'heading "Not found"' in finding(then, now).reason


def test_an_element_that_came_late_gets_no_other_locator():
    late = cart(node("paragraph", "…"), node("button", "Pay"))
    found = finding(late, late, locator="getByText('Pay')")
    assert (found.blame, written(found)) == ("unknown", [])


@pytest.mark.parametrize(("now", "marks"), [(CART, []), (RENAMED, ["failed"])])
def test_an_element_that_came_late_does_not_count_against_its_locator(now, marks):
    passed, failed, trees = pass_and_failure(CART, now)
    seen = history_sightings(failed, [], passed, trees)
    assert [each.mark for each in seen if isinstance(each.fact, LocatorFact)] == marks


@pytest.mark.parametrize(("now", "repairs"), [(CART, set()), (RENAMED, {PAY})])
def test_another_locator_for_an_element_that_came_late_is_no_repair(now, repairs):
    passed, failed, trees = pass_and_failure(CART, now)
    edited = run(click("getByRole('button', { name: 'Pay' })", element_in(now, "Pay")), at=1)
    seen = history_sightings(edited, [failed], passed, trees)
    assert {each.fact.before for each in seen if isinstance(each.fact, RepairFact)} == repairs
    assert {each.fact.locator for each in seen if each.mark == "replaced"} == repairs


def test_a_dialog_that_did_not_open_is_the_cause():
    then = cart(node("dialog", "Payment", node("button", "Pay", id="pay")))
    assert "is not open" in finding(then, cart()).reason


@pytest.mark.parametrize(
    ("old", "new", "is_written"),
    [
        ({"name": "Pay", "id": "pay"}, {"name": "Pay"}, True),
        ({"name": "Pay", "id": "go"}, {"name": "Check out", "id": "go"}, True),
        ({"name": "Pay"}, {"name": "Check out"}, False),
        ({"name": "Follow", "id": "go"}, {"name": "Unfollow", "id": "go"}, False),
        ({"name": "Pay 12", "id": "go"}, {"name": "Pay 99", "id": "go"}, False),
    ],
)
def test_a_patch_needs_a_sign_of_identity(old, new, is_written):
    locator = PAY if old.get("id") == "pay" else f"getByText('{old['name']}', {{ exact: true }})"
    found = finding(cart(node("button", **old)), cart(node("button", **new)), old["name"], locator)
    assert bool(written(found)) == is_written


def test_a_table_of_data_does_not_keep_a_link_from_being_mended():
    row = node("row", "", node("link", "…"))
    table = replace(node("table", "", row, row), cut=True)
    then, now = cart(table, node("link", "Pay", id="pay")), cart(table, node("link", "Pay"))
    assert written(finding(then, now)) == ["getByRole('link', { name: 'Pay' })"]


NAMES = st.sampled_from(["Save", "Print", "Löschen", "送信", "Share", "Close", "Export"])


@given(st.lists(NAMES, min_size=2, unique=True), st.data())
def test_a_button_that_only_takes_anothers_place_is_never_written(names, data):
    newcomer, *names = names
    gone = data.draw(st.sampled_from(names))
    then = cart(*(node("button", name) for name in names))
    now = cart(*(node("button", newcomer if name == gone else name) for name in names))
    assert written(finding(then, now, gone, f"getByRole('button', {{ name: '{gone}' }})")) == []


PAID, STATUS = "getByText('Paid in full')", "getByRole('status')"


@pytest.mark.parametrize(
    ("old", "new", "flaw"),
    [
        (check(PAID), check(STATUS, "toHaveText", "Paid in full"), None),
        (check(STATUS, "toContainText", "Paid in full"), check(PAID), None),
        (check(PAID), check(f"getByRole('main').{PAID}"), None),
        (check(STATUS, "toHaveText", "${a}"), check("locator('#s')", "toHaveText", "${b}"), None),
        (check(PAID), check(STATUS), "weakened"),
        (check(PAID), check("getByText('Paid')"), "weakened"),
        (check(PAID), check("getByText(/Paid.*/)"), "weakened"),
        (check(PAID), check(f"{PAID}.or({STATUS})"), "weakened"),
        (check("locator('p:has-text(\"Paid\")')"), check("locator('p')"), "weakened"),
        (check("getByRole('tab', { selected: true })"), check("getByRole('tab')"), "weakened"),
        (check(PAID), check("getByText('Declined')"), "expectation_changed"),
        (check(PAID), check(PAID, "toBeHidden", verdict=None), "expectation_changed"),
        (click(PAY), click(PAY, expected="forced"), "weakened"),
        (
            check(PAY, "toBeHidden", verdict=None),
            check("locator('#none')", "toBeHidden", verdict=None),
            "other_element",
        ),
    ],
)
def test_a_step_must_prove_as_much(old, new, flaw):
    objection = judge_step(old, new, Surroundings())
    assert (objection and objection.flaw) == flaw


RENEW = "getByRole('button', { name: 'Renew' })"


@pytest.mark.parametrize(("name", "row"), [("Amara", "Amara"), ("${name}", "…")])
@pytest.mark.parametrize(
    ("locator", "flaw"),
    [
        (f"{RENEW}.first()", "weakened"),
        (f"getByRole('row').nth(1).{RENEW}", "weakened"),
        (RENEW, "weakened"),
        (f"getByRole('row').filter({{ hasText: '${{who}}' }}).{RENEW}.first()", None),
        ("getByRole('row', { name: '${who}' }).getByRole('button').last()", None),
        (f"getByTestId('own-row').{RENEW}", None),
    ],
)
def test_a_step_among_rows_of_data_must_still_say_which(name, row, locator, flaw):
    was = Element("button", "Renew", "button", namesakes=2, item=row)
    old = click(f"getByRole('row', {{ name: '{name}' }}).{RENEW}", was)
    new = click(locator, replace(was, namesakes=1, item="…"))
    objection = judge_step(old, new, Surroundings())
    assert (objection and objection.flaw) == flaw


def test_a_step_that_always_took_the_first_row_may_be_renamed():
    found = Element("button", "Renew", "button", namesakes=1, item="…")
    old, new = click(f"{RENEW}.first()", found), click("getByTestId('renew').first()", found)
    assert judge_step(old, new, Surroundings()) is None


STEPS = st.lists(
    st.builds(
        lambda make, name: make(f"getByText('{name}')"), st.sampled_from([click, check]), NAMES
    ),
    min_size=1,
    max_size=8,
)


@given(STEPS, STEPS, st.data())
def test_adding_steps_keeps_the_proof_and_losing_a_check_does_not(steps, more, data):
    def judged(edited):
        return judge_test(steps, run(*steps), run(*edited), {}.get)

    at = data.draw(st.integers(0, len(steps) - 1))
    checks = [each for each in more if each.matcher]
    assert judged([*steps[:at], *checks, *steps[at:]]) is None
    if steps[at].matcher:
        assert judged(steps[:at] + steps[at + 1 :]).flaw == "weakened"


BUTTON = Element("button", "Pay", attributes={"id": "pay"})
BY_NAME, BY_ID = "getByRole('button', { name: 'Pay' })", "locator('#buy')"


def edits(text, *uses):
    """Each use is a line, and then options if it failed or the time at which it held."""
    found, fixes = [], {}
    for line, outcome, *rest in uses:
        fields = {"element": BUTTON, "project": "", **(rest[0] if rest else {})}
        failed, element = isinstance(outcome, list), fields["element"]
        own = run(at=100 if failed else outcome, project=fields["project"])
        scope = patches.scope_of(own, "/", element)
        step = click(PAY, element, file="a.spec.js", line=line)
        found.append(patches.Use(own, step, scope, failed))
        if failed:
            fixes[scope] = patches.Fix([Option(from_code(each), element) for each in outcome], 50)
    made = patches.edits_for(from_code(PAY), {"a.spec.js": text}, {}, found, fixes)
    return {edit.definition.line: edit.new for edit in made}


TWO_LINES = f"await page.{PAY}.click();\n" * 2
SHARED = f"const pay = page.{PAY};\nawait pay.click();\nawait pay.click();\n"
GERMAN = {"element": replace(BUTTON, name="Zahlen")}


@pytest.mark.parametrize(
    ("other", "is_patched"),
    [
        pytest.param((0,), True, id="the same element, not run since"),
        pytest.param((90,), False, id="it held since the change"),
        pytest.param((0, {"project": "phone"}), False, id="another project"),
        pytest.param((0, GERMAN), False, id="another language"),
        pytest.param((0, {"element": replace(BUTTON, regions=("dialog",))}), False, id="a dialog"),
    ],
)
def test_another_use_is_patched_only_if_it_provably_broke_too(other, is_patched):
    new = BY_NAME if is_patched else None
    assert edits(TWO_LINES, (1, [BY_NAME]), (2, *other)) == {1: BY_NAME, 2: new}
    assert edits(SHARED, (2, [BY_NAME]), (3, *other)) == {1: new}


def test_a_line_that_no_run_has_used_is_left_alone():
    assert edits(TWO_LINES, (2, [BY_NAME])) == {1: None, 2: BY_NAME}


def test_each_variable_serves_the_steps_that_follow_it():
    assert edits(SHARED * 2, (2, 90), (5, [BY_NAME])) == {1: None, 4: BY_NAME}


def test_a_chain_over_several_lines_is_one_statement():
    text = f"await page\n  .{PAY}\n  .click();\nawait page.{PAY}.click();"
    assert edits(text, (3, [BY_NAME]), (4, 90)) == {2: BY_NAME, 4: None}


def test_a_line_for_two_languages_gets_the_locator_that_serves_both():
    german = ["getByRole('button', { name: 'Zahlen' })", BY_ID]
    assert edits(SHARED, (2, [BY_NAME, BY_ID]), (2, german, GERMAN)) == {1: BY_ID}
