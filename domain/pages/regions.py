"""The parts of a page that an element can be in.

A region is written as an ARIA snapshot writes it: `banner`, or `dialog "Add item"`. `layout` is
ours, for what lies before a page's main landmark and in no other. ARIA keeps that for content
that repeats from page to page: https://www.w3.org/TR/wai-aria-1.2/#main
"""

from collections.abc import Iterable

LAYOUT = "layout"
DIALOGS = frozenset({"alertdialog", "dialog"})
# What is in one of these is there only while it is open, and may have a namesake in the next.
OPENED = DIALOGS | {"iframe", "listbox", "menu", "tabpanel"}
# What is in one of these is usually on other pages too.
REPEATED = frozenset({"banner", "complementary", "contentinfo", "menubar", "navigation", "toolbar"})


def region_name(role: str, name: str) -> str:
    return f'{role} "{name}"' if name else role


def role_of(region: str) -> str:
    return region.partition(" ")[0]


def must_be_open(regions: Iterable[str]) -> str:
    """The dialogs, tab panels, menus and frames among them, outermost first. May be empty."""
    return " > ".join(region for region in regions if role_of(region) in OPENED)
