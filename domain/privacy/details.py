"""What is kept beside the store, and never in it: the whole of a failure, scrubbed."""

import re

from msgspec.structs import replace

from qamem.domain.base import Value
from qamem.domain.pages.tree import Node, PageView
from qamem.domain.privacy.generated import looks_like_a_secret
from qamem.domain.privacy.secret_patterns import (
    REDACTED,
    is_secret_field,
    scrub_error,
    scrub_patterns,
)
from qamem.domain.privacy.secrets import Secrets
from qamem.domain.timeline.error_text import without_source
from qamem.domain.timeline.failures import call_named_in

_LONGEST_ERROR = 8000
_CONSOLE_LINES = 10
_LONGEST_CONSOLE_LINE = 500
_CHUNK = re.compile(r"[^\s\"'`/\\()\[\]{}<>,;:=?&#]+")
_CARD = re.compile(r"\b\d{4}(?:[ -]?\d{3,6}){2,3}\b")
_PLACE = re.compile(r"^ +at (?:[^(\n]*\()?(.+?):(\d+):\d+\)?$|^(\S+\.py):(\d+): ", re.M)
_COMPARED = re.compile(r"^((?:Expected|Received|Actual value)(?: \w+)?: +).+|(value ['\"]).+", re.M)
_PERSONAL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)+|(?<![\w.-])\d{6,}(?<!000)(?![\w-])")
_OUR_ID = re.compile(r"[a-z]+_[0-9a-f]{12}\.?")


class FailureDetail(Value, frozen=True):
    error: str  # with what was expected and received, and the call's log
    file: str | None = None
    line: int | None = None
    view: PageView | None = None  # with all of the page's text
    console: tuple[str, ...] = ()  # the page's errors, thrown or logged


def places_in(error: str) -> list[tuple[str, int]]:
    """The files and lines of an error's stack, innermost first."""
    found = _PLACE.findall(error)
    places = [(script or module, int(line or other)) for script, line, module, other in found]
    return places[::-1] if found and found[0][2] else places


def scrubbed_detail(detail: FailureDetail, locator: str | None, secrets: Secrets) -> FailureDetail:
    """Its view has lost the known secrets already."""

    def clean(text: str, limit: int) -> str:
        return _without_tokens(secrets.scrub_text(scrub_error(text)))[:limit]

    error = without_source(detail.error)
    field = f"{locator} {' '.join(re.findall('<input[^>]*', error))}"
    if call_named_in(error) == "toHaveValue" and is_secret_field(field):
        error = _COMPARED.sub(lambda found: (found[1] or found[2]) + REDACTED, error)
    view = detail.view
    return replace(
        detail,
        error=clean(error, _LONGEST_ERROR),
        view=view and replace(view, tree=_tree_without_tokens(view.tree)),
        console=tuple(
            clean(line, _LONGEST_CONSOLE_LINE) for line in detail.console[-_CONSOLE_LINES:]
        ),
    )


def scrubbed_prose(text: str, secrets: Secrets) -> str:
    """An agent's or a person's own words. Nothing shows where those came from but their looks."""
    return _without_tokens(_PERSONAL.sub(REDACTED, secrets.scrub_text(scrub_patterns(text))))


def _without_tokens(text: str) -> str:
    def unless_secret(chunk: re.Match[str]) -> str:
        is_secret = looks_like_a_secret(chunk[0]) and not _OUR_ID.fullmatch(chunk[0])
        return REDACTED if is_secret else chunk[0]

    return _CHUNK.sub(unless_secret, _CARD.sub(REDACTED, text))


def _tree_without_tokens(node: Node) -> Node:
    attributes = {
        key: value if key in ("class", "icon") else _without_tokens(value)
        for key, value in node.attributes.items()
    }
    return replace(
        node,
        name=node.name and _without_tokens(node.name),
        text=node.text and _without_tokens(node.text),
        attributes=attributes,
        children=tuple(map(_tree_without_tokens, node.children)),
    )
