"""Which locator a person means, by whatever they copied from a script, a log or an error."""

from contextlib import suppress

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, find_in_source, parse
from qamem.rollups import View, lookups


def typed_locator(text: str) -> Locator:
    """A selector, a locator in JavaScript or Python, or a line that uses one. Raises InputError."""
    text = text.strip()
    if mentions := find_in_source(text):
        with suppress(InputError):
            return parse(text)
        return mentions[0].locator
    return parse(text)


def named_pages(view: View, text: str | None) -> list[str] | None:
    """The pages that a filter matches, or just the one that it names in full."""
    pages = lookups.matching_pages(view, text)
    names = view.templates.filters(text or "")
    return pages and ([page for page in pages if page in names] or pages)
