import pytest

from qamem.domain.locators import parse
from qamem.domain.matching import candidates, resolve
from qamem.domain.matching.icon_names import icon_meaning, icon_meanings
from qamem.domain.pages.layout import Layout
from tests.support.trees import dom_tree, role_tree

BROKEN = parse("#gone")
WITH_AND_WITHOUT_THE_PAGE = pytest.mark.parametrize("has_before", [True, False])


def button(icon, *content, **attributes):
    return ["BUTTON", attributes, ["I", {"class": icon}], *content]


def toolbar(*buttons):
    return dom_tree(["H1", {}, "Inbox"], ["NAV", {}, *buttons], ["P", {}, "No new mail"])


def shelf(*names):
    rows = (["LI", {}, ["B", {}, name], button("fa-pen"), button("fa-trash")] for name in names)
    return dom_tree(["H1", {}, "Products"], ["UL", {}, *rows])


def buttons_of(tree):
    return [node for node in tree.walk() if node.role == "button"]


def offered(before, nth, after, has_before=True):
    """Which buttons of `after`, by number, are offered for the nth of `before`."""
    layout = Layout(before)
    own = [place for place in layout.places if place.node.role == "button"][nth]
    found = candidates(BROKEN, layout.element(own), before if has_before else None, after)
    nodes = [node for each in found for node in resolve(each.locator, after)]
    return [at for node in nodes for at, other in enumerate(buttons_of(after)) if other is node]


@pytest.mark.parametrize(
    "icon",
    ["fa-trash-o", "bi-trash3-fill", "DeleteOutlinedIcon", "ic_delete_24px.svg", "mdi:delete"],
)
def test_a_picture_is_the_same_in_any_set_and_style(icon):
    assert icon_meaning(icon) == ("delete",)


@WITH_AND_WITHOUT_THE_PAGE
def test_an_icon_is_followed_to_another_place_set_and_count(has_before):
    before = toolbar(button("fa fa-bell-o", "10"), button("fa fa-cog"))
    after = toolbar(button("bi-gear"), button("bi-star"), button("bi-bell-fill", "3"))
    assert offered(before, 0, after, has_before) == [2]
    assert offered(before, 1, after, has_before) == [0]


def test_an_icon_is_found_after_it_gains_a_label():
    labelled = button("fa-trash", **{"aria-label": "Discard"})
    assert offered(toolbar(button("fa-trash")), 0, toolbar(button("fa-star"), labelled)) == [1]


def test_the_same_icon_in_other_surroundings_is_not_offered():
    after = dom_tree(["ASIDE", {}, ["H2", {}, "Offers"], button("fa-times"), ["P", {}, "Sale"]])
    assert offered(toolbar(button("fa-times")), 0, after) == []


def test_an_icon_does_not_outweigh_two_labels():
    before, after = (toolbar(button("fa-user", title=t)) for t in ("Sign in", "Sign out"))
    assert offered(before, 0, after) == []


@WITH_AND_WITHOUT_THE_PAGE
@pytest.mark.parametrize(
    ("was", "now"), [("pen", "trash"), ("plus", "minus"), ("angle-left", "angle-right")]
)
def test_an_opposite_icon_in_the_same_place_is_not_offered(was, now, has_before):
    before, after = toolbar(button(f"fa-{was}")), toolbar(button(f"fa-{now}"))
    assert offered(before, 0, after, has_before) == []


@WITH_AND_WITHOUT_THE_PAGE
@pytest.mark.parametrize(
    "drawn",
    [
        lambda name: [["svg", {"class": f"icon icon-tabler icon-tabler-{name}"}]],
        lambda name: [["I", {"class": f"mat-icon notranslate mat-icon-no-color fa fa-{name}"}]],
        lambda name: [["I", {"class": f"fa-solid fa-2x fa-beat fa-{name}"}]],
        lambda name: [["I", {"class": f"icon icon--small icon-action icon-{name}"}]],
        lambda name: [["SPAN", {"class": "icon-holder"}, ["I", {"class": f"fa-{name}"}]]],
        lambda name: [["I", {"class": "fa-circle"}], ["I", {"class": f"fa-{name}"}]],
    ],
)
def test_a_modifier_does_not_make_two_icons_the_same(drawn, has_before):
    pencil, trash, link = (["BUTTON", {}, *drawn(name)] for name in ("pencil", "trash", "link"))
    assert offered(toolbar(pencil), 0, toolbar(trash), has_before) == []
    assert offered(toolbar(link), 0, toolbar(pencil), has_before) == []
    assert offered(toolbar(pencil, trash), 0, toolbar(trash, pencil), has_before) == [1]


@WITH_AND_WITHOUT_THE_PAGE
@pytest.mark.parametrize(
    ("was", "now"),
    [
        ("trash", "trash-restore"),
        ("eye", "eye-slash"),
        ("file-pdf", "file-excel"),
        ("h1", "h2"),
        ("print", "copy"),
        ("pen", "trash"),
    ],
)
def test_another_icon_is_not_offered_however_alike_the_rest_is(was, now, has_before):
    before, after = (toolbar(button(f"fa-{name}", **{"class": "tool"})) for name in (was, now))
    assert offered(before, 0, after, has_before) == []


def test_a_test_id_outweighs_another_icon():
    before, after = (toolbar(button(n, **{"data-qa": "peek"})) for n in ("fa-eye", "fa-eye-slash"))
    assert offered(before, 0, after) == [0]


def test_a_caret_beside_an_icon_is_not_part_of_its_picture():
    before = toolbar(button("fa-user", ["I", {"class": "fa-caret-down"}]))
    assert offered(before, 0, toolbar(button("fa-caret-down"), button("fa-user"))) == [1]


def test_a_scrubbed_name_is_no_picture():
    assert not icon_meanings("[secret].png")


@WITH_AND_WITHOUT_THE_PAGE
def test_an_icon_follows_its_row(has_before):
    before = shelf("Mug", "Kettle", "Teapot")
    assert offered(before, 3, shelf("Kettle", "Mug", "Jug", "Teapot"), has_before)[:1] == [1]
    for left in (("Mug", "Teapot"), ("Mug", "Jug", "Teapot"), ("Mug",)):
        assert offered(before, 3, shelf(*left), has_before) == []


def test_a_role_tree_which_has_no_icons_offers_no_control_by_its_place_alone():
    after = role_tree("""
        - heading "Inbox" [level=1]
        - navigation:
          - button
          - button
        - paragraph: No new mail
    """)
    assert offered(toolbar(button("fa-pen"), button("fa-trash")), 1, after) == []


def people(*rows, table):
    """Each row is a name, and perhaps a control."""
    if table:
        cells = ([["TD", {}, each] for each in row] for row in rows)
        listed = ["TABLE", {}, ["TBODY", {}, *(["TR", {}, *row] for row in cells)]]
    else:
        listed = ["UL", {}, *(["LI", {}, ["SPAN", {}, name], *rest] for name, *rest in rows)]
    return dom_tree(["MAIN", {}, ["H1", {}, "Team"], listed, ["P", {}, "Ask an owner for more"]])


@WITH_AND_WITHOUT_THE_PAGE
@pytest.mark.parametrize("table", [True, False])
@pytest.mark.parametrize("control", [button("fa-trash"), ["BUTTON", {}, "Delete"]])
def test_the_only_control_of_its_kind_stays_with_its_row(control, table, has_before):
    def offered_in(*rows):
        before = people(["Alice"], ["Bob", control], ["Carol"], table=table)
        return offered(before, 0, people(*rows, table=table), has_before)

    assert offered_in(["Alice"], ["Bob"], ["Carol", control]) == []
    assert offered_in(["Alice", control]) == []
    assert offered_in(["Alice", control], ["Bob"], ["Carol", control]) == []
    assert offered_in(["Carol"], ["Bob", control], ["Dave"]) == [0]
    assert offered_in(["Alice", control], ["Bob", control]) == [1]
    assert offered_in(["Alice"], ["Owner: ", "Bob", control], ["Carol"]) == [0]


@WITH_AND_WITHOUT_THE_PAGE
@pytest.mark.parametrize("holder", ["DIV", "LI"])
def test_the_same_icon_in_another_part_of_the_page_is_not_offered(holder, has_before):
    def page(banner, guest):
        texts = (["P", {}, text] for text in ("Tuesday", "At noon", "Room 4", "Bring lunch"))
        return dom_tree(["MAIN", {}, *banner, *texts, [holder, {}, ["B", {}, "Dave"], *guest]])

    cross = button("fa-times")
    before = page([["DIV", {}, ["P", {}, "We use cookies"], cross]], [])
    assert offered(before, 0, page([], [cross]), has_before) == []
