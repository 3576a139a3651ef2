"""Structure stays and data goes, whatever the data looks like."""

import random
import string

import msgspec
import pytest

from qamem.domain.locators import appears_in, from_code
from qamem.domain.pages.tree import Element, Node, PageView
from qamem.domain.privacy.details import scrubbed_prose
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.privacy.structure import Structure
from qamem.domain.privacy.written import Written, words_of
from qamem.domain.runs import Case, Observation, Step
from qamem.domain.timeline.failures import classify, fingerprint

SCRIPT = """
await page.goto('/orders/ORD-1234?tab=history');
await page.getByText(`Order ${number} confirmed`).click();
await page.getByText(paid ? 'Paid in full' : 'Total: $24.00').click();
await page.locator(`#row-${id} .edit`).click();
await page.getByRole('link', { name: `Open ${user.isNew ? 'draft' : 'copy'}` }).click();
await page.getByText(/signed\\s+in/i).click();
await page.getByRole('button', { name: '保存' }).click();
await page.locator(`text=Shared with ${team} >> span`).click();
throw new Error(`No ticket for ${name}: status ${status}`);
"""
IN_THE_APP = {"Place order", "getting-started-guide", "Add", "add_item"}


def structure(*steps, views=(), values=None, knowledge="exact", parts=(), **fields):
    attempt = Observation(at=0, source="trace", case=Case("a.ts", "a"), steps=steps, **fields)
    written = Written([SCRIPT] * (knowledge != "none"), knowledge, IN_THE_APP.__contains__)
    return Structure(attempt, views, written, values or {}, {}, parts)


def kept(code, **more):
    step = Step("click", True, "/", code, from_code(code).selector, "held")
    return structure(step, **more).observation().steps[0]


@pytest.mark.parametrize(
    "code",
    [
        "getByText('Paid in full')",
        "getByText('Total: $24.00')",
        "getByText(/signed\\s+in/i)",
        "getByRole('link', { name: 'Open draft' })",
        "getByRole('button', { name: '保存' })",
        "getByRole('button', { name: 'Place order' })",
    ],
)
def test_text_that_the_repository_spells_out_stays(code):
    assert kept(code).locator == code


@pytest.mark.parametrize(
    ("code", "stored"),
    [
        ("getByText('Order 17 confirmed')", "getByText('Order ${value} confirmed')"),
        ("getByText('Order quiet heron confirmed')", "getByText('Order ${value} confirmed')"),
        ("locator('text=Shared with owls')", "locator('text=Shared with ${value}')"),
        ("locator('#row-qabcd .edit')", "locator('#row-${value} .edit')"),
        (
            "locator('#row-1f0e6c1a-8d52-4f3b-9c11-5b2f0e9d7a44 .edit')",
            "locator('#row-${value} .edit')",
        ),
        ("getByRole('link', { name: 'Marta Lopez' })", "getByRole('link', { name: '${value}' })"),
        ("getByText('Hi [secret]!')", "getByText('${value} ${secret}!')"),
    ],
)
def test_what_a_test_generated_is_a_parameter_and_the_locator_still_counts(code, stored):
    step = kept(code)
    assert (step.locator, step.verdict) == (stored, "held")
    assert step.selector == from_code(stored).selector


def test_a_typed_value_is_named_for_its_field_and_the_script_still_has_the_locator():
    values = {"#Item x7f3!": 'internal:label="Title"i'}
    stored = kept("getByText('#Item x7f3!')", values=values).locator
    assert stored == "getByText('${title}')"
    assert appears_in(from_code(stored), ["page.getByText(title)"])
    assert not appears_in(from_code(stored), ["page.getByText('Saved')"])


@pytest.mark.parametrize(
    ("code", "stored"),
    [
        ("getByText('Thank you')", "getByText('Thank you')"),
        ("getByText('Total: $1,299.00')", "getByText('Total: $1,299.00')"),
        ("getByText('Sent to ada@example.org')", "getByText('Sent to ${value}')"),
        ("getByText('Code 482913')", "getByText('Code ${value}')"),
        ("locator('[data-e2e=\"save-v2\"] h1')", "locator('[data-e2e=\"save-v2\"] h1')"),
        ("getByTestId('row-x7f3k')", "getByTestId('row-${value}')"),
    ],
)
def test_with_no_script_to_go_by_data_is_told_by_its_looks(code, stored):
    assert kept(code, knowledge="none").locator == stored


@pytest.mark.parametrize(
    ("page", "stored"),
    [
        ("/settings/two-factor", "/settings/two-factor"),
        ("/api/v2/myAccountSettings", "/api/v2/myAccountSettings"),
        ("/orders/ORD-1234?tab=history", "/orders/ORD-1234?tab=history"),
        ("/docs/getting-started-guide", "/docs/getting-started-guide"),
        ("/orders/ORD-9876?user=marta", "/orders/:id"),
        ("/projects/calm-fox/settings?q=teapot", "/projects/:id/settings"),
        ("/s/brave-otter-lamp#/l/XkQmZb", "/s/:id#/l/:id"),
        ("/invite/abcdef", "/invite/:id"),
    ],
)
def test_a_page_keeps_the_fixed_parts_of_its_address(page, stored):
    values = {"Calm Fox": "#name", "teapot": "#search"}
    assert structure(Step("hover", True, page), values=values).observation().steps[0].page == stored


def customers(*names):
    def row(number, name):
        link = Node("link", name, attributes={"href": "/people/" + name.lower().replace(" ", "-")})
        delete = Node("button", f"Delete {name}", attributes={"data-testid": f"delete-{number}"})
        cells = (Node("cell", children=(link,)), Node("cell", text=f"{number}.50"), delete)
        return Node("row", children=cells)

    table = Node("table", children=tuple(row(*each) for each in enumerate(names)))
    tree = Node(children=(Node("heading", "Customers"), Node("paragraph", text=names[0]), table))
    return PageView(page="/people", source="dom", tree=tree, title=f"{names[0]} | Customers")


def test_two_visits_to_a_screen_give_one_view():
    one = customers("Ada Byron", "Marta Lopez", "Li Wei")
    other = customers("Joan Clarke", "Mary Somerville", "Omar Haddad", "Ana Silva", "Tom Okoye")
    stored = structure(views=[one]).view(one)
    assert stored == structure(views=[other]).view(other)
    assert [node.name for node in stored.tree.walk() if node.name][:3] == [
        "Customers",
        "…",
        "Delete …",
    ]
    assert stored.title == "… | Customers"


def test_an_element_keeps_its_name_and_loses_its_rows_data():
    def stored(name, rank):
        element = Element(
            "button", "Edit", ancestors=("table", "row"), neighbours=(name, "Customers"),
            preceding=2, namesakes=rank + 3, rank=rank, item=name,
        )  # fmt: skip
        step = Step("click", True, "/people", "locator('.edit')", ".edit", element=element)
        return structure(step, views=[customers(name)]).observation().steps[0].element

    assert stored("Ada Byron", 1) == stored("Li Wei", 7)
    assert (stored("Li Wei", 7).name, stored("Li Wei", 7).neighbours) == ("Edit", ("Customers",))


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("Error: No ticket for swordfish: status 503", "No ticket for ${value}: status 503"),
        (
            "TypeError: Cannot read properties of undefined (reading 'marta')",
            "TypeError: Cannot read properties of undefined (reading '${value}')",
        ),
        (
            'expect(locator).toHaveText() failed\nExpected: "Paid in full"\nReceived: "Hi Marta"',
            'toHaveText did not hold — expected "Paid in full"',
        ),
        (
            "page.goto: net::ERR_CONNECTION_REFUSED at http://localhost:3000/l/Xk9fQ2mZ",
            "Could not reach http://localhost:3000/l/:id (net::ERR_CONNECTION_REFUSED) — goto",
        ),
    ],
)
def test_a_failure_keeps_its_finding_and_not_its_values(error, message):
    assert structure(failure=classify(error)).observation().failure.message == message


def test_a_failure_is_one_whether_or_not_its_artefact_shows_what_was_typed():
    error = "Timeout 5ms exceeded.\nCall log:\n  - waiting for getByText('Order x7f3 confirmed')"
    failures = [
        structure(failure=classify(error), values=values).observation().failure
        for values in ({}, {"Order x7f3": "#title"})
    ]
    assert failures[0].locator != failures[1].locator
    assert fingerprint(failures[0]) == fingerprint(failures[1])


def test_a_note_keeps_its_advice_and_loses_what_looks_like_data():
    advice = "On /cart wait 120000 ms for #row-17, as run_9b40c99b1801 did on 2026-05-01 in 1.66.1."
    assert scrubbed_prose(advice, Secrets()) == advice
    note = "Sign in as ada@example.org with 482913, 4111 1111 1111 1111 or /l/Xk9fQ2mZ"
    assert (
        scrubbed_prose(note, Secrets())
        == "Sign in as [secret] with [secret], [secret] or /l/[secret]"
    )


def planted(chance):
    def letters(count, alphabet=string.ascii_lowercase):
        return "".join(chance.choices(alphabet, k=count))

    return chance.choice([
        letters(9), f"{letters(6)} {letters(7)}", letters(6, string.digits),
        f"{letters(7)}@example.org", letters(24, string.ascii_letters + string.digits),
    ])  # fmt: skip


@pytest.mark.parametrize("seed", range(40))
def test_a_value_that_a_test_typed_leaves_every_place(seed):
    value = planted(random.Random(seed))
    nodes = [Node(role, f"For {value}") for role in ("heading", "button", "status", "img")]
    link = Node("link", "Open", attributes={"href": f"/x/{value}", "id": f"a-{value}"})
    view = PageView(
        page=f"/x/{value}", source="dom", title=value, tree=Node(children=(*nodes, link))
    )
    code = f"getByRole('link', {{ name: 'Open {value}' }}).filter({{ hasText: '{value}' }})"
    element = Element("link", value, text=value, ancestors=(f'dialog "{value}"',), item=value)
    step = Step(
        "expect", False, view.page, code, "", None, "toHaveText", expected=value, element=element
    )
    rule = structure(step, views=[view], values={value: "#a"}, failure=classify(f"Error: {value}"))
    stored = msgspec.json.encode([rule.observation(), rule.view(view)]).decode()
    assert value.split()[0].split("@")[0] not in stored


def heading(text, **more):
    view = PageView(page="/", source="dom", tree=Node(children=(Node("heading", text),)))
    return structure(views=[view], **more).view(view).tree.children[0].name


@pytest.mark.parametrize(
    ("value", "shown", "stored"),
    [
        ("Diagnosed with narcolepsy last spring", "Diagnosed with narcole...", "…..."),
        ("Diagnosed with narcolepsy last spring", "Note: …lepsy last spring", "Note: …"),
        ("narcolepsy", "On narco…", "On …"),
        ("Quillon Vexley", "Welcome, Quillon", "Welcome, …"),
        ("Quillon Vexley", "By VEXLEY, Quillon", "By …"),
        ("Quillon Vexley", "By Quillon V.", "By …."),
        ("quillon@example.org", "Hi quillon", "Hi …"),
        ("東京都港区", "東京都の店", "…の店"),
        ("Add new quokka", "Add", "Add"),
        ("Add new quokka", "Add to cart", "Add to cart"),
        ("Add item quokka", "add_item", "add_item"),
        ("Shared quokka", "Shared files", "Shared files"),
        ("Paid in full", "Paid in fu…", "Paid in fu…"),
        ("Production of it", "Product of the day", "Product of the day"),
    ],
)
def test_a_part_of_a_value_leaves_a_name_unless_the_repository_spells_it(value, shown, stored):
    assert heading(shown, values={value: "#a"}) == stored
    assert heading(shown, parts=[words_of(value)]) == stored


def test_a_part_of_a_value_leaves_a_locator_that_no_script_is_known_for():
    code, values = "getByRole('link', { name: 'Visit Quillon' })", {"Quillon Vexley": "#a"}
    stored = kept(code, values=values, knowledge="partial").locator
    assert stored == "getByRole('link', { name: 'Visit ${value}' })"


@pytest.mark.parametrize("seed", range(40))
def test_a_part_of_a_value_leaves_every_place_and_repeats_are_stored_alike(seed):
    def stored(chance):
        words = ["".join(chance.choices(string.ascii_lowercase, k=9)) for _ in range(4)]
        value, word = " ".join(words), chance.choice(words)
        part = [word, word.upper(), value[: chance.randrange(4, 38)].strip() + "…"][seed % 3]
        link = Node("link", "Open", attributes={"href": f"/x/{word}", "id": f"a-{word}"})
        tree = Node(children=(Node("heading", f"For {part}"), Node("button", "Add"), link))
        view = PageView(page=f"/x/{word}", source="dom", title=part, tree=tree)
        element = Element(
            "link", part, ancestors=(f'dialog "{part}"',), neighbours=(f"For {part}",)
        )
        step = Step("click", True, view.page, "locator('.edit')", ".edit", element=element)
        failure = classify(f"TypeError: {word} is not a function")
        rule = structure(step, views=[view], values={f"Add {value}": "#a"}, failure=failure)
        return msgspec.json.encode([rule.observation(), rule.view(view)]).decode()

    chance = random.Random(seed)
    first = stored(chance)
    assert first == stored(chance)
    assert '"Add"' in first


def test_a_link_to_a_record_is_data_even_where_the_scripts_have_changed():
    table = Node("table", children=(Node("row", children=(Node("link", "Marta Lopez"),)),))
    code = "getByRole('link', { name: 'Marta Lopez' })"
    step = kept(code, views=[PageView(page="/", source="dom", tree=table)], knowledge="partial")
    assert step.locator == "getByRole('link', { name: '${value}' })"
