"""An element's ARIA role, by the HTML-AAM mapping as Playwright reads it."""

from collections.abc import Callable

from qamem.evidence.page_tree.dom import Dom

# https://www.w3.org/TR/wai-aria-1.2/#role_definitions
ROLES = frozenset(
    """alert alertdialog application article banner blockquote button caption cell checkbox code
    columnheader combobox complementary contentinfo definition deletion dialog directory document
    emphasis feed figure form generic grid gridcell group heading img insertion link list listbox
    listitem log main mark marquee math menu menubar menuitem menuitemcheckbox menuitemradio meter
    navigation none note option paragraph presentation progressbar radio radiogroup region row
    rowgroup rowheader scrollbar search searchbox separator slider spinbutton status strong
    subscript superscript switch tab table tablist tabpanel term textbox time timer toolbar tooltip
    tree treegrid treeitem""".split()  # noqa: SIM905
)
# https://w3c.github.io/html-aam/#html-element-role-mappings
_BY_TAG = {
    "article": "article", "aside": "complementary", "blockquote": "blockquote", "button": "button",
    "caption": "caption", "code": "code", "datalist": "listbox", "dd": "definition",
    "del": "deletion", "details": "group", "dfn": "term", "dialog": "dialog", "dt": "term",
    "em": "emphasis", "fieldset": "group", "figure": "figure", "frame": "iframe", "h1": "heading",
    "h2": "heading", "h3": "heading", "h4": "heading", "h5": "heading", "h6": "heading",
    "hr": "separator", "iframe": "iframe", "ins": "insertion", "li": "listitem", "main": "main",
    "mark": "mark", "math": "math", "menu": "list", "meter": "meter", "nav": "navigation",
    "ol": "list", "option": "option", "output": "status", "p": "paragraph",
    "progress": "progressbar", "search": "search", "strong": "strong", "sub": "subscript",
    "sup": "superscript", "svg": "img", "table": "table", "tbody": "rowgroup",
    "textarea": "textbox", "tfoot": "rowgroup", "thead": "rowgroup", "time": "time", "tr": "row",
    "ul": "list",
}  # fmt: skip
_BY_INPUT_TYPE = {
    "button": "button", "checkbox": "checkbox", "file": "button", "hidden": "", "image": "button",
    "number": "spinbutton", "radio": "radio", "range": "slider", "reset": "button",
    "submit": "button",
}  # fmt: skip
_SECTIONS = frozenset({"article", "aside", "main", "nav", "section"})
_SECTION_ROLES = frozenset({"article", "complementary", "main", "navigation", "region"})
_PRESENTATIONAL = ("none", "presentation")
_OWNED = frozenset({"dd", "dt", "li", "tbody", "td", "tfoot", "th", "thead", "tr"})
# https://www.w3.org/TR/wai-aria-1.2/#global_states
_GLOBAL_ARIA = ("aria-label", "aria-labelledby", "aria-describedby", "aria-controls", "aria-live")


def role_of(dom: Dom) -> str:
    """Empty for an element that is generic or presentational."""
    explicit = _explicit(dom) if "role" in dom.attributes else ""
    if explicit in _PRESENTATIONAL:
        return _implicit(dom) if _insists(dom) else ""
    if explicit and dom.tag not in ("iframe", "frame"):
        return "" if explicit == "generic" else explicit
    return "" if dom.tag in _OWNED and _in_presentation(dom) else _implicit(dom)


def input_type(dom: Dom) -> str:
    return dom.attributes.get("type", "text").lower() if dom.tag == "input" else ""


def _explicit(dom: Dom) -> str:
    """https://www.w3.org/TR/wai-aria-1.2/#document-handling_author-errors_roles"""
    if "role" not in dom.attributes:
        return ""
    return next((role for role in dom.attributes["role"].lower().split() if role in ROLES), "")


def _implicit(dom: Dom) -> str:
    rule = _BY_RULE.get(dom.tag)
    return rule(dom) if rule else _BY_TAG.get(dom.tag, "")


def _insists(dom: Dom) -> bool:
    """What can be focused, or has ARIA attributes, keeps its role whatever its author says.

    https://www.w3.org/TR/wai-aria-1.2/#conflict_resolution_presentation_none
    """
    focusable = dom.tag in ("button", "details", "input", "select", "textarea")
    return focusable or any(key in dom.attributes for key in ("href", "tabindex", *_GLOBAL_ARIA))


def _in_presentation(dom: Dom) -> bool:
    while dom.tag in _OWNED and dom.parent:
        dom = dom.parent
        if "role" in dom.attributes and _explicit(dom) in _PRESENTATIONAL and not _insists(dom):
            return dom.tag in _OWNED or dom.tag in ("dl", "ol", "table", "ul")
    return False


def _is_named(dom: Dom) -> bool:
    return "aria-label" in dom.attributes or "aria-labelledby" in dom.attributes


def _in_section(dom: Dom) -> bool:
    return any(
        up.attributes["role"] in _SECTION_ROLES if "role" in up.attributes else up.tag in _SECTIONS
        for up in dom.ancestors()
    )


def _input(dom: Dom) -> str:
    kind = input_type(dom)
    if kind in _BY_INPUT_TYPE:
        return _BY_INPUT_TYPE[kind]
    # https://html.spec.whatwg.org/multipage/input.html#concept-input-list
    suggestions = dom.scope.ids.get(dom.attributes.get("list", ""))
    if suggestions and suggestions.tag == "datalist":
        return "combobox"
    return "searchbox" if kind == "search" else "textbox"


def _image(dom: Dom) -> str:
    decorative = dom.attributes.get("alt") == "" and not dom.attributes.get("title")
    return "" if decorative and not _insists(dom) else "img"


def _select(dom: Dom) -> str:
    rows = dom.attributes.get("size", "").strip()
    return "listbox" if "multiple" in dom.attributes or rows not in ("", "0", "1") else "combobox"


def _cell(dom: Dom) -> str:
    table = dom.parent
    while table and table.tag != "table":
        table = table.parent
    return "gridcell" if table and _explicit(table) in ("grid", "treegrid") else "cell"


def _header_cell(dom: Dom) -> str:
    scope = dom.attributes.get("scope", "")
    if scope.startswith(("col", "row")):
        return "columnheader" if scope.startswith("col") else "rowheader"
    beside_data = any(
        cell and cell.tag == "td" and (cell.elements() or cell.own_text().strip())
        for cell in (dom.previous, dom.next)
    )
    return "rowheader" if beside_data else "columnheader"


_BY_RULE: dict[str, Callable[[Dom], str]] = {
    "a": lambda dom: "link" if "href" in dom.attributes else "",
    "footer": lambda dom: "" if _in_section(dom) else "contentinfo",
    "form": lambda dom: "form" if _is_named(dom) else "",
    "header": lambda dom: "" if _in_section(dom) else "banner",
    "img": _image,
    "input": _input,
    "optgroup": lambda dom: "group" if dom.parent and _select(dom.parent) == "listbox" else "",
    "section": lambda dom: "region" if _is_named(dom) else "",
    "select": _select,
    "td": _cell,
    "th": _header_cell,
}
