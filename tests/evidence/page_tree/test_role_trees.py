from types import SimpleNamespace

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.pages.tree import PageView, listed_elements
from qamem.domain.timeline.events import Moment, Timeline
from qamem.domain.timeline.visits import view_at
from qamem.evidence.page_tree import read_role_yaml
from tests.support.trees import role_tree


def test_refs_focus_and_wrappers_leave_no_trace():
    noisy = """
        - generic [active] [ref=e1]:
          - generic [ref=e2]:
            - button "Save" [active] [ref=f2e3] [cursor=pointer]
          - checkbox "Keep" [checked] [ref=e4]
    """
    assert role_tree(noisy) == role_tree('- button "Save"\n- checkbox "Keep"')


def test_a_control_is_known_to_be_disabled_only_at_a_failure():
    saving, ready = (role_tree(f'- form:\n  - button "Save"{s}') for s in (" [disabled]", ""))
    screens = SimpleNamespace(view=lambda *_: PageView(page="", source="aria", tree=saving))
    timeline, moment = Timeline([], "watched", screens=screens), Moment(snapshot=1)
    assert [node.name for node in saving.walk() if node.disabled] == ["Save"]
    assert view_at(timeline, moment, "/", whole=True).tree == saving
    assert view_at(timeline, moment, "/", whole=False).tree == ready


def test_quoting_is_undone():
    tree = role_tree(r"""
        - 'button "It''s \"on\": now" [ref=e1]'
        - paragraph: "yes\x07"
        - 'link "a #b"':
          - /url: /x?token=1
    """)
    assert [(node.name or node.text, node.attributes) for node in tree.children] == [
        ('It\'s "on": now', {}),
        ("yes", {}),
        ("a #b", {"href": "/x"}),
    ]


def test_a_name_that_its_children_spell_is_put_back():
    tree = role_tree("""
        - link [ref=e1]:
          - img "Logo" [ref=e2]
          - heading "Shop" [level=2] [ref=e3]
    """)
    assert listed_elements(tree) == [("link", "Logo Shop"), ("heading", "Shop")]


def test_values_are_dropped_from_fields_and_from_the_names_around_them():
    read = read_role_yaml(
        '- row "Ada TYPED1":\n'
        '  - cell "TYPED1":\n'
        '    - spinbutton "Miles": TYPED1\n'
        '- checkbox "Repeat TYPED2 times"\n'
        "- textbox: TYPED2\n"
        '- textbox "New password":\n'
        "  - /placeholder: Long\n"
        "  - text: TYPED3\n"
        '- textbox "Message":\n'
        "  - paragraph: TYPED4\n"
    )
    assert b"TYPED" not in msgspec.json.encode(read.tree)
    assert ("checkbox", "Repeat times") in listed_elements(read.tree)
    assert read.passwords == {"TYPED3"}


def test_a_file_cut_short_gives_what_is_whole_and_says_so():
    tree = role_tree('- button "Save"\r\n- button "Qu')
    assert (listed_elements(tree), tree.cut) == ([("button", "Save")], True)


def test_deep_nesting_is_cut():
    tree = role_tree("\n".join("  " * depth + "- list:" for depth in range(2000)))
    assert any(node.cut for node in tree.walk())


PIECES = ["- ", "  ", "\n", "link", "text", "/url", ":", " ", '"', "'", "\\", "\\ud800", "[", "*a"]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_text_gives_a_storable_tree(text):
    assert msgspec.json.encode(read_role_yaml(text).tree)
