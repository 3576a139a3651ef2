"""What is worked out for one state of a page must not leak into another."""

import itertools

from tests.support.trees import dom_tree, roles_and_names

SHEET = """.shut .a, [data-state=off] .b, #gone .c, .x + .d, .box:has(.x) .e, :not([open]) > .f
    { display: none }"""


def test_each_state_is_styled_by_its_own_ancestors_and_siblings():
    for shut, off, gone, marker, closed in itertools.product((False, True), repeat=5):
        box = {
            "class": "box shut" if shut else "box",
            "data-state": "off" if off else "on",
            "id": "gone" if gone else "here",
            **({} if closed else {"open": ""}),
        }
        buttons = [["BUTTON", {"class": name}, name] for name in "dabcef"]
        first = ["I", {"class": "x" if marker else "y"}]
        tree = dom_tree(["STYLE", {}, SHEET], ["DIV", box, first, *buttons])
        hidden = dict(zip("dabcef", (marker, shut, off, gone, marker, closed), strict=True))
        assert [name for _, name in roles_and_names(tree)] == [n for n in hidden if not hidden[n]]
