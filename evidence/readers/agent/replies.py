"""One reply of a browser tool: the code that it ran, the page after it, and what was typed.

A reply is Markdown in sections. A page can print text that looks like a section, so code is
believed only from tools that act, and an address never from those that echo a page's own output.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

from qamem.domain.errors import InputError
from qamem.domain.locators import Locator, find_in_source, parse
from qamem.domain.locators.calls import camel_case
from qamem.domain.locators.chains import Script
from qamem.domain.timeline.events import TYPING
from qamem.evidence.files import limits

ACTING = frozenset({
    "check", "click", "drag", "drop", "fill", "fill_form", "go_back", "go_forward", "goto", "hover",
    "navigate", "navigate_back", "navigate_forward", "open", "press", "press_key", "reload",
    "press_sequentially", "select", "select_option", "type", "uncheck", "dblclick",
    "verify_element_visible", "verify_text_visible", "verify_value",
})  # fmt: skip
LOOKING = frozenset({"find", "snapshot", "take_screenshot", "screenshot"})
_ECHOING = re.compile(r"console|network|request|response|storage|cookie|webmcp")
_SECTION = re.compile(r"^### (.*)\n?", re.M)
_PAGE = re.compile(r"Page(?: state| 1 of 1)?")
_URL = re.compile(r"^- Page URL: (\S+)", re.M)
_CURRENT_TAB = re.compile(r"^- \d+: \(current\) \[.*\]\((\S+)\)", re.M)
_INLINE = re.compile(r"^```yaml\n(.*?)\n?^```", re.M | re.S)
_LINKED = re.compile(r"^- \[Snapshot\]\(((?:.*/)?page-[\w-]+\.yml)\)$", re.M)
_MISSING = re.compile(r"does not match any elements")
_AMBIGUOUS = re.compile(r"strict mode violation")
_REF = re.compile(r"(?:f\d+)?e\d+")
_TYPED_ARGUMENTS = ("text", "value", "values", "promptText")
_ENTERING = {name.rpartition(".")[2] for name in TYPING} | {"selectOption", "toHaveValue", "accept"}
_LARGEST_SNAPSHOT = 2 * limits.MIB


@dataclass(frozen=True)
class Exchange:
    """A tool call and its reply. A snapshot's link starts from one of `folders`."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    text: str = ""
    failed: bool = False
    folders: tuple[Path, ...] = ()

    @property
    def verb(self) -> str:
        return self.tool.removeprefix("browser_").replace("-", "_")


class Target(NamedTuple):
    """How the agent named an element: by a reference into a snapshot, or by a locator."""

    ref: str | None
    locator: Locator | None
    words: str


class Statement(NamedTuple):
    action: str
    locator: Locator | None = None
    matcher: str | None = None
    url: str | None = None


class Reply(NamedTuple):
    statements: list[Statement]
    url: str | None
    is_believed: bool  # False: the address may be one that the page made up
    snapshot: str | None
    typed: dict[str, str]  # each value, with its field
    error: str | None
    missed: Locator | None  # the locator that found no element, or several


def read_reply(exchange: Exchange) -> Reply:
    _, *parts = _SECTION.split(exchange.text.replace("\r\n", "\n"))
    sections = dict(zip((title.strip() for title in parts[::2]), parts[1::2], strict=True))
    page = next((body for title, body in sections.items() if _PAGE.fullmatch(title)), "")
    tabs = sections.get("Result", "") if exchange.verb.startswith("tab") else ""
    address = _URL.search(page) or _CURRENT_TAB.search(tabs)
    error = sections.get("Error", exchange.text if exchange.failed else None)
    code = sections.get("Ran Playwright code", "").strip().removesuffix("```").partition("\n")[2]
    is_believed = not _ECHOING.search(exchange.verb)
    acted = exchange.verb in ACTING and error is None
    return Reply(
        statements=[s for line in code.split("\n") if acted and (s := _statement(line))],
        url=address[1] if address else None,
        is_believed=is_believed and not (error and exchange.verb not in ACTING),
        snapshot=_snapshot(sections.get("Snapshot", page), exchange) if is_believed else None,
        typed=dict([*_given(exchange), *_in_code(code, every_value=exchange.verb not in ACTING)]),
        error=error,
        missed=_missed(error, exchange) if error else None,
    )


def targets_of(exchange: Exchange) -> list[Target]:
    """One for each field of a form, and otherwise one at most."""
    arguments, fields = exchange.arguments, exchange.arguments.get("fields")
    if isinstance(fields, list):
        return [_target(each, each.get("name")) for each in fields if isinstance(each, dict)]
    if "target" in arguments or "ref" in arguments:
        return [_target(arguments, arguments.get("element"), arguments.get("intent"))]
    return []


def _target(arguments: Mapping[str, Any], *descriptions: object) -> Target:
    given = str(arguments.get("target") or arguments.get("ref") or "")
    words = " ".join(each for each in descriptions if isinstance(each, str))
    if not _REF.fullmatch(given):
        with suppress(InputError):
            return Target(None, parse(given), words)
    return Target(given, None, words)


def _missed(error: str, exchange: Exchange) -> Locator | None:
    headline = error.strip().partition("\n")[0]
    if not (_MISSING.search(headline) or _AMBIGUOUS.search(headline)):
        return None
    given = [each.locator for each in targets_of(exchange)]
    named = [each for each in given if each and (each.code in headline or len(given) == 1)]
    return named[0] if len(named) == 1 else None


def _statement(line: str) -> Statement | None:
    """`await page.getByRole('link').click();` or the same in Python, or a check of visibility."""
    script = Script(line)
    texts = [token.text for token in script.tokens]
    if "page" not in texts[:4]:
        return None
    mention = next(iter(find_in_source(line)), None)
    start = mention.end if mention else script.tokens[texts.index("page")].end
    called = re.match(r"\)?\.((?:keyboard\.|mouse\.)?\w+)\(", line[start:])
    if called is None:
        return None
    action, locator = camel_case(called[1]), mention.locator if mention else None
    if "expect" in texts[:2]:
        return Statement("expect", locator, action) if action == "toBeVisible" else None
    strings = [at for at, token in enumerate(script.tokens) if token.kind == "string"]
    url = script.string(strings[0]) if action == "goto" and strings else None
    return Statement(action, locator, url=url)


def _given(exchange: Exchange) -> Iterator[tuple[str, str]]:
    """A call that fails shows no code, and its text is as private."""
    if exchange.verb in LOOKING or exchange.verb.startswith(("wait", "verify_text")):
        return
    fields = exchange.arguments.get("fields")
    for each in fields if isinstance(fields, list) else [exchange.arguments]:
        if isinstance(each, dict) and each.get("type") not in ("checkbox", "radio"):
            into = str(each.get("element") or each.get("name") or each.get("target") or "")
            given = (each.get(name) for name in _TYPED_ARGUMENTS)
            values = (one for v in given for one in (v if isinstance(v, list) else [v]))
            yield from ((value, into) for value in values if isinstance(value, str))
    paths = exchange.arguments.get("paths")  # of an upload
    for path in paths if isinstance(paths, list) else ():
        yield PureWindowsPath(str(path)).name, "file"  # which splits at either slash
    if isinstance(code := exchange.arguments.get("code"), str):
        yield from _in_code(code, every_value=True)


def _in_code(code: str, every_value: bool) -> Iterator[tuple[str, str]]:
    """In code of the agent's own, a value may be given a name before it is typed."""
    script, mentions = Script(code), find_in_source(code)
    for at, token in enumerate(script.tokens):
        if token.kind != "string" or any(m.start <= token.start < m.end for m in mentions):
            continue
        before = script.text(at - 1)
        is_entered = before == "(" and camel_case(script.text(at - 2)) in _ENTERING
        # A flow's plan is JSON, in which only the lists of arguments hold values.
        is_field = before == ":" and script.text(at - 2)[:1] != '"'
        is_named = every_value and (is_field or before in ("=", "[")) and "/" not in token.text
        if is_entered or is_named:
            field = next((m for m in reversed(mentions) if m.end <= token.start), None)
            into = field.locator.selector if field and is_entered else script.text(at - 2)
            yield script.string(at), into


def _snapshot(section: str, exchange: Exchange) -> str | None:
    """Of the whole page."""
    if exchange.verb == "snapshot" and {"target", "depth"} & exchange.arguments.keys():
        return None
    if inline := _INLINE.search(section):
        return inline[1] if len(inline[1]) <= _LARGEST_SNAPSHOT else None
    for folder in exchange.folders if (link := _LINKED.search(section)) else ():
        with suppress(OSError, ValueError):
            file = folder / (link[1] if link else "")
            if file.is_file() and file.stat().st_size <= _LARGEST_SNAPSHOT:
                return file.read_text(encoding="utf-8", errors="replace")
    return None
