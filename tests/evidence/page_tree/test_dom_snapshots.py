import json
from itertools import product

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.pages.tree import listed_elements
from qamem.evidence.page_tree import Snapshots
from qamem.evidence.page_tree.kept import MAX_NODES
from tests.support.corpus import SHOP
from tests.support.trees import (
    dom_snapshots,
    dom_tree,
    frame_event,
    page,
    roles_and_names,
    snapshots_of,
)

EXPECTED = json.loads((SHOP / "expected.json").read_text())
PHASES = ("before", "action", "after")
MARK = "__playwright_target__"


def views(snapshots, calls):
    return [view for call in calls for p in PHASES if (view := snapshots.view(call["callId"], p))]


def test_the_dom_gives_the_same_roles_and_names_as_the_role_trees():
    compared = 0
    for trace in SHOP.glob("variants/js-1.66-trace-dom-aria/*/*/trace.zip"):
        both, calls = snapshots_of(trace)
        by_dom, by_roles = (snapshots_of(trace, [f"{k}-snapshot"])[0] for k in ("aria", "frame"))
        for moment in product((call["callId"] for call in calls), PHASES):
            if dom := by_dom.view(*moment):
                assert roles_and_names(dom.tree) == roles_and_names(by_roles.view(*moment).tree)
                assert (both.view(*moment).source, both.view(*moment).tree) == ("aria", dom.tree)
                compared += 1
    assert compared > 20


def test_the_story_lists_every_expected_element():
    listed = {
        (view.url.split("4871")[1].partition("?")[0], role, name)
        for trace in SHOP.glob("story/07*/*/*/trace.zip")
        for view in views(*snapshots_of(trace))
        for role, name in listed_elements(view.tree)
    }
    assert {(e["page"], e["role"], e["name"]) for e in EXPECTED["story"]["elements"]} <= listed
    assert not any(name == "Secret deal" for _, _, name in listed)


@pytest.mark.parametrize("variant", ["js-1.40", "js-1.50", "js-1.66-trace-dom"])
def test_every_version_gives_the_same_targets(variant):
    trace = SHOP / "variants" / variant / "test-results/small-signs-in-chromium/trace.zip"
    snapshots, calls = snapshots_of(trace)
    targets = [target for call in calls if (target := snapshots.target(call["callId"]))]
    assert [(t.element.role, t.element.name or t.element.text, t.password) for t in targets] == [
        ("textbox", "Password", True),
        ("button", "Sign in", False),
        ("", "0", False),
    ]
    assert snapshots.passwords() == {"FAKE-password-1111"}


def test_no_secret_of_the_corpus_is_in_a_tree_or_a_target():
    for trace in [*SHOP.glob("kinds/*/*/trace.zip"), *SHOP.glob("variants/*aria/*/*/trace.zip")]:
        snapshots, calls = snapshots_of(trace)
        trees = [view.tree for view in views(snapshots, calls)]
        assert b"FAKE" not in msgspec.json.encode(
            [trees, [snapshots.target(c["callId"]) for c in calls]]
        )


def test_typing_and_focus_leave_the_tree_as_it_was():
    def form(value, classes, key):
        field = {"__playwright_value_": value, "value": value, "class": classes, "id": key}
        return dom_tree(["LABEL", {}, "City", ["INPUT", field]])

    assert form("", "city ng-pristine", ":r1:") == form("Oslo", "city ng-dirty is-focused", ":r7:")


def test_a_password_that_is_shown_is_still_a_password():
    field = {"type": "text", "name": "user[password]", "__playwright_value_": "opensesame"}
    assert dom_snapshots(["INPUT", field]).passwords() == {"opensesame"}


def test_a_url_in_the_text_loses_its_query_and_credentials():
    tree = dom_tree(["P", {}, "See https://ann:hunter2@app.test/a?key=hunter2 now"])
    assert tree.children[0].text == "See https://…app.test/a… now"


def test_several_marked_elements_are_no_target():
    assert dom_snapshots(["LI", {MARK: ""}, "a"], ["LI", {MARK: ""}, "b"]).target("call") is None


def test_a_button_among_namesakes_remembers_its_row():
    rows = [
        ["LI", {}, ["B", {}, name], ["BUTTON", mark, "Edit"]]
        for name, mark in (("Ada", {}), ("Bea", {MARK: ""}))
    ]
    element = dom_snapshots(["UL", {}, *rows]).target("call").element
    assert (element.item, element.namesakes, element.ancestors) == ("Bea", 1, ("list", "listitem"))


def test_the_role_tree_corrects_what_the_dom_could_not_know():
    roles = [{"role": "button", "name": name} for name in ("Cut", "Save", "★ Keep", "Quit")]
    snapshots = Snapshots({"roles.json": json.dumps(roles).encode()}.get)
    buttons = [["BUTTON", {"id": name.lower()}, name] for name in ("Cut", "Hidden", "Save", "Keep")]
    snapshots.add(frame_event(page(*buttons)))
    snapshots.add(
        {"type": "aria-snapshot", "callId": "call", "phase": "action", "file": "roles.json"}
    )
    found = snapshots.view("call", "action").tree.children
    assert [(node.name, node.attributes.get("id")) for node in found] == [
        ("Cut", "cut"),
        ("Save", "save"),
        ("★ Keep", "keep"),
        ("Quit", None),
    ]


def test_the_role_tree_does_not_bring_back_what_an_editor_holds():
    roles = [{"role": "heading", "name": "SECRET"}, *[{"role": "button", "name": "Send"}] * 3]
    snapshots = Snapshots({"roles.json": json.dumps(roles).encode()}.get)
    editor = ["DIV", {"contenteditable": ""}, ["H1", {}, "SECRET"]]
    snapshots.add(frame_event(page(editor, *[["BUTTON", {}, "Send"]] * 3)))
    snapshots.add(
        {"type": "aria-snapshot", "callId": "call", "phase": "action", "file": "roles.json"}
    )
    assert b"SECRET" not in msgspec.json.encode(snapshots.view("call", "action").tree)


def test_references_that_double_each_time_give_a_cut_tree():
    snapshots = Snapshots({}.get)
    snapshots.add(frame_event(["BUTTON", {MARK: ""}, "x"], call="0"))
    for n in range(1, 80):
        earlier = [[1, 1 if n == 1 else 0]]
        snapshots.add(frame_event(["DIV", {}, earlier, earlier], call=str(n)))
    tree = snapshots.view("79", "action").tree
    assert tree.cut
    assert len(list(tree.walk())) < 2 * MAX_NODES
    assert snapshots.target("79") is None


@pytest.mark.parametrize("tag", ["DIV", "BUTTON", "LABEL"])
def test_deep_nesting_is_cut(tag):
    html = ["A", {"href": "/"}, "deep"]
    for _ in range(400):
        html = [tag, {}, "x", html]
    tree = dom_tree(html)
    assert any(node.cut for node in tree.walk())
    assert msgspec.json.decode(msgspec.json.encode(tree), type=type(tree)) == tree


def test_a_reference_to_nothing_cuts_the_tree_there():
    tree = dom_tree(["BUTTON", {}, "Save"], [[7, 3]])
    assert listed_elements(tree) == [("button", "Save")]
    assert any(node.cut for node in tree.walk())


def test_a_frame_inside_itself_is_entered_once():
    snapshots = Snapshots({}.get)
    iframe = ["IFRAME", {"src": "/snapshot/child"}]
    snapshots.add(frame_event(page(iframe)))
    snapshots.add(frame_event(page(["BUTTON", {}, "Pay"], iframe), frame="child"))
    roles = [node.role for node in snapshots.view("call", "action").tree.walk()]
    assert roles == ["", "iframe", "button", "iframe"]


WORDS = st.sampled_from(["", "a", "none", "textbox", "display:none", "//[", "a{b", "\ud800", "²"])
KEYS = st.sampled_from(
    ["id", "for", "role", "aria-labelledby", "aria-level", "href", "style", "class", "type", MARK]
)
TAGS = st.sampled_from(["A", "LABEL", "INPUT", "STYLE", "TH", "DETAILS", "IFRAME", "BASE", "H1"])
MARKUP = st.recursive(
    WORDS | st.none() | st.lists(st.lists(st.integers(-1, 3), max_size=3), max_size=1),
    lambda inner: st.builds(
        lambda tag, attributes, children: [tag, attributes, *children],
        TAGS,
        st.dictionaries(KEYS, WORDS | st.integers(0, 1), max_size=3),
        st.lists(inner, max_size=3),
    ),
    max_leaves=8,
)


@given(st.lists(MARKUP, max_size=3))
def test_any_markup_gives_something_storable_or_nothing(body):
    snapshots = dom_snapshots(*body)
    view = snapshots.view("call", "action")
    assert msgspec.json.encode([view and view.tree, snapshots.target("call")])
