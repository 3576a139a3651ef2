"""Which elements are drawn, which stand on a line of their own, and what CSS writes around them.

A DOM snapshot holds no computed styles, yet most applications hide their menus and dialogs with a
class. So the cascade is run here for the few properties that matter. Where a stylesheet is
missing from the trace, what it would have hidden counts as shown.

The order of rules: https://www.w3.org/TR/css-cascade-5/#cascade-sort
Flex and grid items are blocks: https://www.w3.org/TR/css-display-3/#transformations
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from qamem.domain.locators import css
from qamem.evidence.page_tree.dom import Dom, TreeScope, absolute
from qamem.evidence.page_tree.selector_matching import (
    PSEUDO_ELEMENTS,
    RuleIndex,
    SelectorMatcher,
    Style,
    index_of,
)
from qamem.evidence.page_tree.stylesheet import (
    Sheet,
    media_applies,
    read_sheet,
)

_NEVER_DRAWN = frozenset({
    "area", "base", "datalist", "desc", "head", "link", "meta", "noscript", "script", "source",
    "style", "template", "title", "track",
})  # fmt: skip
_INLINE = frozenset({
    "a", "abbr", "b", "bdi", "bdo", "cite", "code", "data", "del", "dfn", "em", "font", "i", "img",
    "ins", "kbd", "label", "mark", "output", "q", "s", "samp", "small", "span", "strong", "sub",
    "sup", "svg", "time", "tt", "u", "var", "wbr",
})  # fmt: skip
_LAYS_OUT_BLOCKS = ("flex", "grid", "inline-flex", "inline-grid")
_QUOTED = re.compile(r""""((?>(?:[^"\\]|\\.)*))"|'((?>(?:[^'\\]|\\.)*))'""")
_MAX_SHEETS = 500
# A capture has no stylesheets. Its recorder notes what the browser computed.
_COMPUTED_INLINE = "qamem:inline"


class Cascade:
    """`fetch` gives the text of the stylesheet at a URL, or None."""

    def __init__(self, fetch: Callable[[str], str | None]) -> None:
        self._fetch = fetch
        self._matcher = SelectorMatcher()
        self._rules: dict[TreeScope, RuleIndex] = {}
        self._sheets_left = _MAX_SHEETS

    def draw(self, dom: Dom, *, blocked: bool = False, invisible: bool = False) -> None:
        if dom.tag in _NEVER_DRAWN or (
            dom.tag == "input" and dom.attributes.get("type") == "hidden"
        ):
            return
        style = self._style(dom)
        display = style.get("display") or _default_display(dom)
        whole_page = dom.tag in ("html", "body")  # A test cannot have worked on a hidden one.
        if display == "none" and not whole_page:
            return
        if "visibility" in style and style["visibility"] != "inherit" and not whole_page:
            invisible = style["visibility"] in ("hidden", "collapse")
        dom.hidden, dom.invisible = False, invisible
        dom.inline = display == "inline" and not blocked and not _out_of_flow(style, "")
        lays_out = display in _LAYS_OUT_BLOCKS
        if ("before content" in style or "after content" in style) and dom.tag not in (
            "img",
            "input",
            "select",
        ):
            dom.before, dom.after = (
                _written(style, f"{side} ", lays_out) for side in PSEUDO_ELEMENTS
            )
        elif _COMPUTED_INLINE in dom.attributes:
            dom.before, dom.after = (dom.attributes.get(f"qamem:{s}", "") for s in PSEUDO_ELEMENTS)
        if dom.tag == "details" and "open" not in dom.attributes:
            dom.shown = [child for child in dom.elements() if child.tag == "summary"]
        for child in dom.shown:
            if isinstance(child, Dom):
                self.draw(child, blocked=lays_out, invisible=invisible)

    def _style(self, dom: Dom) -> Style:
        rules = self._rules.get(dom.scope)
        if rules is None:
            sheets = tuple(sheet for owner in dom.scope.sheets for sheet in self._sheets_of(owner))
            rules = self._rules[dom.scope] = index_of(sheets)
        return rules.style(dom, self._matcher)

    def _sheets_of(self, owner: Dom) -> Iterator[Sheet]:
        scope, attributes = owner.scope, owner.attributes
        if not media_applies(attributes.get("media", ""), scope.viewport):
            return
        if owner.tag != "link":
            text = attributes.get("__playwright_style_sheet_") or owner.own_text()
            yield from self._sheets(text, scope.base, scope)
        elif attributes.get("rel", "").lower() == "stylesheet" and "disabled" not in attributes:
            url = absolute(attributes.get("href", ""), scope.base)
            yield from self._sheets(self._fetch(url), url, scope)

    def _sheets(
        self, text: str | None, base: str, scope: TreeScope, depth: int = 0
    ) -> Iterator[Sheet]:
        self._sheets_left -= 1
        if text and depth < 4 and self._sheets_left >= 0:
            sheet = read_sheet(text, scope.viewport)
            for url in (absolute(address, base) for address in sheet.imports[:50]):
                yield from self._sheets(self._fetch(url), url, scope, depth + 1)
            yield sheet


def _default_display(dom: Dom) -> str:
    attributes = dom.attributes
    if _COMPUTED_INLINE in attributes:
        return "inline" if attributes[_COMPUTED_INLINE] else "block"
    if dom.tag == "dialog" and not attributes.keys() & {"open", "__playwright_dialog_open_"}:
        return "none"
    if "hidden" in attributes or (
        "popover" in attributes and "__playwright_popover_open_" not in attributes
    ):
        return "none"
    return "inline" if dom.tag in _INLINE or "-" in dom.tag else "block"


def _out_of_flow(style: Style, prefix: str) -> bool:
    floats = style.get(prefix + "float", "none") != "none"
    return floats or style.get(prefix + "position") in ("absolute", "fixed")


def _written(style: Style, prefix: str, blocked: bool) -> str:
    """The text of a pseudo-element, or its alternative text where it has one."""
    content, display = style.get(prefix + "content", ""), style.get(prefix + "display", "inline")
    if not content.startswith(("'", '"')) or display == "none":
        return ""
    text = _quoted(content[:200])
    apart = blocked or display != "inline" or _out_of_flow(style, prefix)
    return f" {text} " if apart else text


@lru_cache(maxsize=1024)
def _quoted(content: str) -> str:
    strings = _QUOTED.findall(content)
    if "/" in _QUOTED.sub("", content):
        strings = strings[-1:]
    return css.unescaped("".join(double + single for double, single in strings))
