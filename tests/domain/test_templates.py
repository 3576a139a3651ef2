"""Route templates and regions, learned from runs."""

import random

import pytest
from msgspec import msgpack

from qamem.domain.learning.extraction import fact_id_of, sightings
from qamem.domain.learning.former_ids import successors
from qamem.domain.pages.layout import Layout
from qamem.domain.pages.templates import Templates, clues_in, learn
from qamem.domain.pages.tree import Element, Node
from qamem.domain.records import Discovery
from qamem.domain.runs import Case, Run, Step, Transition, Visit

TREES = {}
TITLE, LOG_OUT = "getByLabel('Title')", "getByRole('button', { name: 'Log Out' })"


def screen(heading, *buttons):
    key = repr((heading, buttons))
    controls = (Node("button", name) for name in buttons)
    TREES[key] = Node(children=(Node("heading", heading), *controls))
    return key


def run(title, *steps, visits=(), **more):
    return Run(
        case=Case("a.spec.ts", title),
        at=1,
        status="passed",
        observations=("key",),
        steps=steps,
        visits=visits,
        **more,
    )


def visit(page, view=None, test=None):
    return run(test or page, visits=(Visit(page, (view,) if view else ()),))


def held(page, locator, *regions, name="", **element):
    found = Element("button", name or locator, regions=regions, **element)
    return Step("click", True, page, locator, verdict="held", element=found)


def failed(page, locator):
    return Step("click", False, page, locator, verdict="failed")


def learned(*runs, routes=()):
    found = [Discovery(id=p, kind="route", name=p, file="a", details={"path": p}) for p in routes]
    return learn({clue for each in runs for clue in clues_in(each, TREES.get)}, found)


def pages(*runs, **options):
    return set(learned(*runs, **options).names.values())


def ids(templates, *runs):
    return [fact_id_of(templates.run(each).steps[-1]) for each in runs]


def shown(paths, *buttons, heading=None, test=None):
    return [visit(path, screen(heading or path, *buttons), test) for path in paths.split()]


JOINED = {
    "slugs that change from run to run": (
        shown("/p/red-fox/edit /p/odd-elk/edit", "Save", test="one"),
        {"/p/:id/edit"},
    ),
    "words that change from run to run": (
        shown("/u/ada /u/bob /u/eve", "Follow", test="one"),
        {"/u/:id"},
    ),
    "two values at once": (
        shown("/a-1/p/b-1 /a-2/p/b-2", "Save", test="one"),
        {"/:id/p/:id"},
    ),
    "slugs with one screen": (
        shown("/shop/red-hat /shop/blue-cap /shop/old-map", "Buy") + shown("/shop/sale", "Sort"),
        {"/shop/:id", "/shop/sale"},
    ),
    "tenants, on all their pages": (
        shown("/acme/home /globex/home", "New", heading="Home") + shown("/acme/bill", "Pay"),
        {"/:id/home", "/:id/bill"},
    ),
    "a fixture among generated ids": (
        shown("/p/:id/settings /p/apollo/settings", "Archive", heading="Settings"),
        {"/p/:id/settings"},
    ),
    "folders in folders": (shown("/f/:id /f/:id/:id /f/:id/:id/:id", "New"), {"/f/:id"}),
    "ids and tokens": (shown("/d/:id /d/:token", "Open"), {"/d/:id"}),
    "languages": (
        shown("/en/cart", "Pay") + shown("/pt-BR/cart", "Pagar") + shown("/en/help"),
        {"/:locale/cart", "/:locale/help"},
    ),
    "a hash route": (
        shown("/#/doc/a-1 /#/doc/b-2", "Print", test="one"),
        {"/#/doc/:id"},
    ),
    "a filter": (
        shown("/items /items?sort=asc /items?sort=desc&view=all", "Add", heading="Items"),
        {"/items"},
    ),
    "a filter in a hash route": (
        shown("/#/items /#/items?sort=asc", "Add", heading="Items")
        + shown("/ /#/?sort=asc", "Go", heading="Home"),
        {"/#/items", "/"},
    ),
    "a filter beside a key that selects": (
        shown("/a.php?page=users /a.php?page=users&sort=asc", "Add", heading="Users")
        + shown("/a.php?page=billing", "Add"),
        {"/a.php?page=users", "/a.php?page=billing"},
    ),
}
APART = {
    "siblings": shown("/settings/profile /settings/billing /settings/team", "Save"),
    "siblings under one heading": shown("/settings/profile /settings/billing", "Save", heading="S"),
    "files": shown("/add-user.php /add-team.php /add-role.php", "Save"),
    "forms for two things": shown("/users/new /teams/new", "Save"),
    "a form beside records": shown("/users/new /users/:id", "Save"),
    "an owner and a repository": shown("/r/:id /r/:id/:id", "Star"),
    "a page and its new name": shown("/sign-in /log-in", "Go", heading="Hi", test="one"),
    "two landings": shown("/app/home /app/welcome", "Go", test="one"),
    "words that are also languages": shown("/my/list", "A", "B", "C") + shown("/it/list", "A"),
    "screens in the query": shown("/a.php?page=users /a.php?page=billing", "Update"),
    "screens in a hash route's query": shown(
        "/#/a?page=users /#/a?page=billing /#/?page=users /#/?page=billing", "Update"
    ),
    "a query with no screen to go by": [visit("/?p=a"), visit("/?p=b")],
    "one title and no screens": [
        visit(page, test="one") for n in "abcdefghij" for page in (f"/s/{n}", f"/{n}-1")
    ],
    "one title and other steps": [
        run("one", held(page, page), visits=(Visit(page),)) for page in ("/s/a-1", "/s/b-2")
    ],
    "another host": shown("/pay/x bank.test/pay/x", "Pay", heading="Pay"),
}


@pytest.mark.parametrize("name", JOINED)
def test_values_are_one_page(name):
    runs, templates = JOINED[name]
    assert pages(*runs) == templates


@pytest.mark.parametrize("name", APART)
def test_pages_stay_apart(name):
    assert pages(*APART[name]) == {each.visits[0].page for each in APART[name]}


def test_an_error_at_a_new_slug_is_on_the_same_page():
    passes = shown("/p/a-1/edit /p/b-2/edit", "Save", "Undo", test="one")
    assert pages(*passes, *shown("/p/c-3/edit", "Retry", test="one")) == {"/p/:id/edit"}


def test_one_redirect_elsewhere_undoes_nothing():
    runs = [visit(page, test="one") for page in ("/p/a-1/edit", "/p/b-2/edit", "/sso/log/in")]
    assert pages(*runs) == {"/p/:id/edit", "/sso/log/in"}


def test_a_discovered_route_names_its_parameters_but_not_its_tabs():
    runs = shown("/u/ada /u/new /login", "Go") + shown("/s/mail", "Send") + shown("/s/keys", "Add")
    routes = ["/u/:name", "/u/new", "/s/:tab", "/:slug", "/*"]
    assert pages(*runs, routes=routes) == {"/u/:id", "/u/new", "/login", "/s/mail", "/s/keys"}


def test_a_real_url_finds_its_template():
    templates = learned(*JOINED["slugs with one screen"][0], *APART["screens in the query"])
    assert templates.filters("http://localhost:3000/shop/red-hat?ref=7")[0] == "/shop/:id"
    assert "/shop/:id" in templates.filters("/shop/never-seen")
    assert templates.name("/shop/sale") == "/shop/sale"
    assert templates.name("/a.php?page=users&sort=asc") == "/a.php?page=users"


def test_a_change_of_filter_is_no_transition():
    sorts = run("sorts", transitions=(Transition("/items", "/items?sort=asc"),))
    assert learned(sorts, *JOINED["a filter"][0]).run(sorts).transitions == ()


BROWSE = "/#/browse"


def redirected(source, target, view=None):
    visits = (Visit(target, (view,) if view else ()),)
    return run("waits", visits=visits, transitions=(Transition(source, target, "redirect"),))


def quick(view, *regions):
    """It clicks on `/`, and finds itself on another page."""
    steps = Step("goto", True, target="/"), held("/", "#new", *regions)
    way = Transition("/", BROWSE, "hash", "#new")
    return run("hurries", *steps, visits=(Visit("/", (view,)),), transitions=(way,))


def test_a_step_that_outruns_the_first_redirect_is_on_the_page_that_follows():
    hurried = quick(screen("App", "New"))
    waited = redirected("/", BROWSE, screen("App", "New", "Sort"))
    placed = learned(hurried, waited).run(hurried)
    assert [(step.target, step.page) for step in placed.steps] == [("/", None), (None, BROWSE)]
    assert placed.transitions == waited.transitions
    assert [each.page for each in placed.visits] == [BROWSE]


def test_a_header_alone_makes_a_doorway_only_if_the_next_page_has_it_too():
    TREES["bare"] = Node()
    hurried, waited = quick("bare", "banner"), redirected("/", BROWSE, screen("App", "Sort"))
    assert learned(hurried, waited).name("/") == "/"
    later = run("later", held(BROWSE, "#new", "banner"))
    assert learned(hurried, waited, later).name("/") == BROWSE


@pytest.mark.parametrize(
    "others",
    [
        [visit(BROWSE, screen("App", "New"))],
        [redirected("/", BROWSE, screen("Sign in", "New"))],
        [redirected("/", BROWSE, screen("App", "New")), redirected("/", "/#/login")],
    ],
    ids=["it never redirects", "to another screen", "to two pages"],
)
def test_a_page_of_its_own_is_no_doorway(others):
    home = quick(screen("App", "New"))
    assert learned(home, *others).run(home) == home


def test_a_key_that_the_app_writes_into_its_hash_route_selects_nothing():
    views = shown("/#/a?view=grid", "Sort") + shown("/#/a?view=clock", "Set")
    assert len(pages(*views)) == 2
    assert pages(*views, redirected("/#/a", "/#/a?view=grid")) == {"/#/a"}


def in_dialog(test, opener, name, last=None):
    field = last or held("/items", TITLE, f'dialog "{name}"')
    return run(test, held("/items", opener), field)


ADDS, EDITS = in_dialog("adds", "#add", "Add item"), in_dialog("edits", "#edit", "Edit item")


def test_two_dialogs_are_two_facts_that_say_what_must_be_open():
    templates = learned(ADDS, EDITS)
    assert len(set(ids(templates, ADDS, EDITS))) == 2
    fact = sightings(templates.run(ADDS))[1].fact
    assert fact.region == 'dialog "Add item"'
    assert 'on /items in the dialog "Add item"' in fact.text


def test_one_dialog_keeps_the_id_of_its_page():
    assert ids(learned(ADDS), ADDS) == ids(Templates(), ADDS)


@pytest.mark.parametrize("test", ["adds", "a new test"])
def test_a_failure_counts_in_the_dialog_that_was_open(test):
    fails = in_dialog(test, "#add", "", failed("/items", TITLE))
    own, added = ids(learned(ADDS, EDITS, fails), fails, ADDS)
    assert own == added


def test_a_failure_with_no_dialog_open_counts_in_none():
    fails = run("forgets to open it", failed("/items", TITLE))
    assert len(set(ids(learned(ADDS, EDITS, fails), fails, ADDS, EDITS))) == 3


def test_a_renamed_dialog_is_still_one_fact():
    renamed = in_dialog("adds", "#add", "New item")
    assert len(set(ids(learned(ADDS, renamed), ADDS, renamed))) == 1


def test_an_element_stored_without_regions_splits_nothing():
    old = in_dialog("adds", "#add", "", held("/items", TITLE, ancestors=('dialog "Add item"',)))
    assert len(set(ids(learned(ADDS, old), ADDS, old))) == 1


def on_two_pages(*regions, opener=None, neighbours=((), ())):
    return [
        run(page, *([held(page, "#open", *opener)] if opener is not None else []), step)
        for page, near in zip(("/a", "/b"), neighbours, strict=True)
        for step in [held(page, LOG_OUT, *regions, neighbours=near)]
    ]


@pytest.mark.parametrize(
    ("runs", "facts"),
    [
        (on_two_pages("banner"), 1),
        (on_two_pages("layout"), 1),
        (on_two_pages("menu", opener=["banner"]), 1),
        (on_two_pages('dialog "Leave?"'), 1),
        (on_two_pages(), 2),
        (on_two_pages("menu", opener=[]), 2),
        (on_two_pages("dialog"), 2),
        (on_two_pages('dialog "Edit"', neighbours=(("Price",), ("Email",))), 2),
        (on_two_pages('tabpanel "General"'), 2),
    ],
)
def test_only_a_shared_region_joins_pages(runs, facts):
    assert len(set(ids(learned(*runs), *runs))) == facts


def test_a_menu_that_shows_who_is_signed_in_is_one_menu():
    def signs_out(page, user):
        button = held(page, "#me", "layout", name=user, attributes={"id": "me"})
        return run(user, button, held(page, LOG_OUT, f'menu "{user}"'))

    runs = [signs_out("/a", "Ann"), signs_out("/a", "Bob"), signs_out("/b", "Eve")]
    templates = learned(*runs)
    assert len({fact_id_of(step) for each in runs for step in templates.run(each).steps}) == 2


def test_a_shared_header_fails_as_one_and_is_found_from_each_page():
    runs, fails = on_two_pages("banner"), run("/b", failed("/b", LOG_OUT))
    templates = learned(*runs, fails)
    assert len(set(ids(templates, *runs, fails))) == 1
    assert list(templates.shared_on("/b")) == [("/a", LOG_OUT)]
    assert templates.pages_sharing(templates.scope("/b", LOG_OUT), LOG_OUT) == ["/a", "/b"]


@pytest.mark.parametrize(("locator", "facts"), [("locator('#pay')", 1), ("getByText('OK')", 2)])
def test_words_hold_in_one_language(locator, facts):
    runs = [run(page, held(page, locator)) for page in ("/en/cart", "/de/cart")]
    assert len(set(ids(learned(*runs), *runs))) == facts


def test_regions_are_read_from_the_tree():
    def button(name):
        return Node("button", name)

    unnamed = Node("dialog", children=(Node("heading", "Add item"), button("Save")))
    tab = Node("tabpanel", "Cards", children=(Node("iframe", "Bank", children=(button("Pay"),)),))
    layout = Layout(
        Node(
            children=(
                Node("banner", children=(button("Menu"),)),
                Node(children=(button("Sidebar"),)),
                Node("main", children=(button("Add"), tab)),
                unnamed,
                button("Overlay"),
            )
        )
    )
    buttons = (place for place in layout.places if place.node.role == "button")
    assert {place.words: layout.element(place).regions for place in buttons} == {
        "Menu": ("banner",),
        "Sidebar": ("layout",),
        "Add": (),
        "Pay": ('tabpanel "Cards"', 'iframe "Bank"'),
        "Save": ('dialog "Add item"',),
        "Overlay": (),
    }


ALL = [
    *(each for runs, _ in JOINED.values() for each in runs),
    *(each for runs in APART.values() for each in runs),
    *on_two_pages("banner"),
    *(run(page, held(page, TITLE)) for page in ("/en/cart", "/pt-BR/cart", "/p/red-fox/edit")),
    ADDS,
    EDITS,
]


@pytest.mark.parametrize("seed", range(12))
def test_order_changes_nothing_and_every_earlier_id_leads_to_a_fact(seed):
    runs, known = random.Random(seed).sample(ALL, len(ALL)), len(ALL) * seed // 12
    clues = [clue for each in runs for clue in clues_in(each, TREES.get)]
    now = learn(list(dict.fromkeys(clues)))
    assert msgpack.decode(msgpack.encode(now), type=Templates) == now == learned(*ALL)
    present = {seen.fact.id for each in runs for seen in sightings(now.run(each))}
    for then in (Templates(), learned(*runs[:known])):
        for seen in (seen for each in runs[:known] for seen in sightings(then.run(each))):
            assert present & {fact.id for fact in successors(seen.fact, now)}, seen.fact
