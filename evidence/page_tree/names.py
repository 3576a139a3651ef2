"""An element's accessible name, by the steps of the W3C's accname as Playwright takes them.

There is one departure. Where a field lies inside another element's name, the standard reads out
its value. Here it adds nothing, because that value was typed.

The steps: https://w3c.github.io/accname/#computation-steps
For each HTML element:
https://w3c.github.io/html-aam/#accessible-name-and-description-computation
"""

from qamem.domain.pages.tree import FIELDS, NAMED_BY_CONTENT
from qamem.evidence.page_tree.dom import Dom
from qamem.evidence.page_tree.markup import BUTTON_TYPES
from qamem.evidence.page_tree.roles import input_type, role_of

# https://www.w3.org/TR/wai-aria-1.2/#namefromprohibited
_NEVER_NAMED = frozenset({
    "caption", "code", "definition", "deletion", "emphasis", "iframe", "insertion", "mark",
    "paragraph", "strong", "subscript", "superscript", "term", "time",
})  # fmt: skip
# Inside another element's name, any other role is read by its own name and not by its content.
_READ_THROUGH = NAMED_BY_CONTENT | {
    "", "caption", "code", "contentinfo", "definition", "deletion", "emphasis", "insertion", "list",
    "listitem", "mark", "paragraph", "region", "rowgroup", "strong", "subscript", "superscript",
    "table", "term", "time",
}  # fmt: skip
_CAPTIONS = {"fieldset": "legend", "figure": "figcaption", "svg": "title", "table": "caption"}
_DEFAULT_LABELS = {"file": "Choose File", "image": "Submit", "reset": "Reset", "submit": "Submit"}
_NATIVELY_NAMED = frozenset({*_CAPTIONS, "img", "input", "optgroup", "option", "textarea"})
_NAMING = frozenset({"aria-label", "aria-labelledby", "title"})
_SILENT = frozenset({"noscript", "script", "style", "template"})
_MAX_ELEMENTS = 200


def name_of(dom: Dom, role: str, *, from_content: bool = True) -> str:
    if role in _NEVER_NAMED:
        return ""
    by_content = from_content and role in NAMED_BY_CONTENT
    if not (by_content or dom.labels or dom.tag in _NATIVELY_NAMED or has_naming_attribute(dom)):
        return ""
    reading = _Reading(dom)
    name = reading.given_name(dom)
    if by_content and not name.strip():
        name = reading.content(dom)
    return name if name.strip() else dom.attributes.get("title", "")


def has_naming_attribute(dom: Dom) -> bool:
    return not _NAMING.isdisjoint(dom.attributes)


class _Reading:
    """One name's computation, which reads each element once and only so many."""

    def __init__(self, start: Dom) -> None:
        self._seen = {start}
        self._referred = False  # inside a label or caption, where all content is read
        self._read_hidden = False  # inside one that is itself hidden

    def given_name(self, dom: Dom) -> str:
        """The name from anything but the element's own content."""
        attributes = dom.attributes
        if "aria-labelledby" in attributes and not self._referred:
            keys = attributes["aria-labelledby"].split()[:20]
            labels = [dom.scope.ids[key] for key in keys if key in dom.scope.ids]
            if dom in labels:
                self._seen.discard(dom)
            if (name := self._referred_text(labels)).strip():
                return name
        if attributes.get("aria-label", "").strip():
            return attributes["aria-label"]
        if input_type(dom) in BUTTON_TYPES:
            return attributes.get("value", "").strip() or _DEFAULT_LABELS.get(input_type(dom), "")
        return self._referred_text(list(dom.labels)) if dom.labels else self._native_name(dom)

    def _native_name(self, dom: Dom) -> str:
        attributes = dom.attributes
        if dom.tag in _CAPTIONS:
            captions = [child for child in dom.elements() if child.tag == _CAPTIONS[dom.tag]]
            return self._referred_text(captions[:1]) or attributes.get("summary", "")
        if input_type(dom) in _DEFAULT_LABELS:
            return attributes.get("alt") or _DEFAULT_LABELS[input_type(dom)]
        if dom.tag in ("input", "textarea"):
            return attributes.get("title") or attributes.get("placeholder", "")
        if dom.tag in ("option", "optgroup"):
            return attributes.get("label", "")
        return attributes.get("alt", "") if dom.tag == "img" else ""

    def _referred_text(self, labels: list[Dom]) -> str:
        outer = self._referred, self._read_hidden
        parts = []
        for label in labels:
            self._referred, self._read_hidden = True, label.hidden or label.invisible
            in_editor = any(ancestor.editable for ancestor in label.ancestors())
            parts.append("" if in_editor else self._text(label))
        self._referred, self._read_hidden = outer
        return " ".join(filter(None, parts))

    def content(self, dom: Dom) -> str:
        if dom.editable:
            return ""
        parts = [dom.before]
        for child in dom.shown:
            if isinstance(child, str):
                parts.append(child)
            elif child.inline and child.tag != "br":
                parts.append(self._text(child))
            else:
                parts.append(f" {self._text(child)} ")
        return "".join(parts) + dom.after

    def _text(self, dom: Dom) -> str:
        if dom in self._seen or len(self._seen) > _MAX_ELEMENTS or dom.tag in _SILENT:
            return ""
        self._seen.add(dom)
        unread = dom.hidden or dom.invisible or dom.attributes.get("aria-hidden") == "true"
        role = role_of(dom)
        if (unread and not self._read_hidden) or role in FIELDS or role in ("listbox", "menu"):
            return ""
        name = self.given_name(dom)
        if not name and role != "iframe" and (self._referred or role in _READ_THROUGH):
            name = self.content(dom)
        return name or dom.attributes.get("title", "")
