"""Of a long table, only the rows that could say something new are read."""

from tests.support.trees import dom_snapshots, roles_and_names


def row(number, action="Pack", **button):
    order = ["A", {"href": f"/orders/{number}"}, f"Order {number}"]
    return ["TR", {}, ["TD", {}, order], ["TD", {}, ["BUTTON", button, action]]]


def table(rows):
    return dom_snapshots(["TABLE", {}, ["TBODY", {}, *rows]])


def names(snapshots, role, *, whole=False):
    tree = snapshots.view("call", "action", whole=whole).tree
    return [name for each, name in roles_and_names(tree) if each == role]


def test_repeats_are_left_out_and_the_tree_says_so():
    snapshots = table(row(n, "Refund" if n == 70 else "Pack") for n in range(100))
    assert names(snapshots, "button") == ["Pack", "Pack", "Pack", "Refund"]
    tree = snapshots.view("call", "action", whole=False).tree
    assert [node.role for node in tree.walk() if node.cut] == ["rowgroup"]
    assert len(names(snapshots, "button", whole=True)) == 100


def test_the_row_that_a_step_used_is_read():
    marks = {50: {"__playwright_target__": "call"}}
    snapshots = table(row(n, **marks.get(n, {})) for n in range(100))
    element = snapshots.target("call").element
    assert element.item == "Order 50"
    assert names(snapshots, "link")[3:] == ["Order 50"]


def test_a_short_table_and_a_long_menu_are_read_whole():
    assert len(names(table(map(row, range(30))), "link")) == 30
    links = [["LI", {}, ["A", {"href": "/help"}, f"Topic {n}"]] for n in range(100)]
    assert len(names(dom_snapshots(["UL", {}, *links]), "link")) == 100
