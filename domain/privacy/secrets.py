"""Finding the secrets of a run, and scrubbing them from what is kept of it.

This is the second line: `structure` has already left out whatever the repository does not spell.
How far a value is scrubbed depends on how sure a match is to be the secret:

- a distinctive value (`hunter2!`) goes everywhere, in each encoding;
- a plain word or a short number (`swordfish`) goes from text, and from a locator that quotes just
  that word, but not from pages, attributes or a test's title, where it means something else;
- a stock value (`admin`, `password`) stays. Holes in its place would spell it out.

The values live in this object only. Nothing derived from them is stored, not even a hash.
"""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus, unquote, unquote_plus

import msgspec

from qamem.domain.privacy.placeholders import placeholder
from qamem.domain.privacy.secret_patterns import (
    OPAQUE,
    PLAIN,
    REDACTED,
    SETTING,
    SHELL_VARIABLE,
    SHORTEST,
    SHORTEST_IN_A_VARIABLE,
    STOCK,
    TOKEN_IN_A_PATH,
    TOOL_VARIABLE,
    is_secret_field,
    is_secret_name,
    scrub_patterns,
    secrets_in,
)
from qamem.domain.runs import Case, Step, Transition
from qamem.domain.timeline.error_text import without_colours

__all__ = ["REDACTED", "Secrets", "encodings", "scrub_patterns"]

T = TypeVar("T")

_SELECTOR = re.compile(
    r"^(?:[#.][a-z][\w-]*$|//?[a-z*]|(?:css|xpath|text|id)=)|\[[\w-]+[*^$]?=|\$\{"
)
_SAFE_INSIDE_WORDS = 8
_DEEPEST_DATA = 20

# Fields that hold our own vocabulary, a key or a file's name, and never text from the run.
_KEPT = frozenset({
    "action", "category", "cause", "file", "git_branch", "git_commit", "key", "kind", "matcher",
    "project", "role", "scripts", "spec", "status", "tag", "unreached", "verdict", "view", "views",
    "part", "preconditions", "method", "viewport", "uncommitted",
})  # fmt: skip
_LOCATORS = frozenset({"locator", "selector", "via"})
_NAMES = frozenset({"alias", "attributes", "function", "mocks", "page", "path", "source", "target"})


class Secrets:
    """The secrets seen so far. Each method that takes a value is a place where they turn up."""

    def __init__(self) -> None:
        self._marks: dict[str, str] = {}  # what stands for each value
        self._distinctive: dict[str, str] = {}  # the same, for each of their spellings
        self._plain: dict[str, str] = {}
        self._harmless: set[str] = set()  # texts in which no pattern finds anything

    def __iter__(self) -> Iterator[str]:
        return iter(self._marks)

    def add(self, value: str, mark: str = REDACTED) -> None:
        value = value.strip()
        if value in self._marks or len(value) < SHORTEST or value.lower() in STOCK:
            return
        self._marks[value] = mark
        spellings = dict.fromkeys(encodings(value), mark)
        (self._plain if PLAIN.fullmatch(value) else self._distinctive).update(spellings)

    def update(self, other: "Secrets") -> None:
        self._marks |= other._marks
        self._distinctive |= other._distinctive
        self._plain |= other._plain

    def named_in(self, text: str) -> dict[str, str]:
        """The distinctive values in some text, as they are spelled there, each with a name."""
        found = ((form, mark) for form, mark in self._distinctive.items() if form in text)
        return {form: mark.strip("${}[]") for form, mark in found}

    def environment(self, variables: Mapping[str, str]) -> None:
        for name, value in variables.items():
            mark = placeholder(re.sub(r"\W", "_", name)[:60])
            if SHELL_VARIABLE.match(name):
                continue
            if "://" in value:
                self.url(value)
                for token in TOKEN_IN_A_PATH.findall(value):
                    self.add(token, mark)
            elif is_secret_name(name) or not (
                len(value) < SHORTEST_IN_A_VARIABLE
                or TOOL_VARIABLE.match(name)
                or SETTING.match(value)
                or PLAIN.match(value)
            ):
                self.add(value, mark)

    def typed(self, value: str, *, into: str = "", password: bool = False) -> None:
        if password or is_secret_field(into):
            self.add(value)

    def header(self, name: str, value: str) -> None:
        name = name.lower()
        if name in ("cookie", "set-cookie"):
            for line in value.splitlines():
                for pair in line.split(";")[: 1 if name == "set-cookie" else None]:
                    key, _, content = pair.strip().partition("=")
                    self.cookie(key, content)
        elif name in ("location", "referer"):
            self.url(value)
        elif is_secret_name(name):
            self.add(value.rpartition(" ")[2])

    def cookie(self, name: str, value: str) -> None:
        """Most cookies are settings. One is a secret if its name or its looks say so."""
        value = value.strip('"')
        if OPAQUE.fullmatch(value) or (is_secret_name(name) and not PLAIN.fullmatch(value)):
            self.add(value)
            self.add(unquote(value))

    def url(self, url: str) -> None:
        """A URL, or a form's body."""
        if "=" in url or "@" in url:
            for value in secrets_in(url):
                self.add(value)
                self.add(unquote_plus(value))

    def text(self, text: str) -> None:
        """An error, a call log or source code, where `password: '#pw'` may well be a locator."""
        for value in secrets_in(without_colours(text)):
            is_label = PLAIN.fullmatch(value) and is_secret_field(value)
            if not is_label and not _SELECTOR.search(value):
                self.add(value)

    def data(self, value: object, name: str = "", depth: int = 0) -> None:
        """Decoded JSON: options, a storage state, or the body of a request."""
        if isinstance(value, str):
            if is_secret_name(name):
                self.add(value.removeprefix("Bearer "))
        elif depth > _DEEPEST_DATA:
            return
        elif isinstance(value, list):
            for item in value:
                self.data(item, name, depth + 1)
        elif isinstance(value, dict):
            key, content = value.get("name"), value.get("value")
            if isinstance(key, str) and isinstance(content, str):
                (self.cookie if name in ("cookies", "localStorage") else self.header)(key, content)
            for key, content in value.items():
                self.data(content, str(key), depth + 1)

    def reply(self, value: object) -> None:
        """A server's JSON. Under `password` it may well send a label, so only tokens count."""
        found = Secrets()
        found.data(value)
        for token in filter(OPAQUE.fullmatch, found):
            self.add(token)

    def scrub_text(self, text: str) -> str:
        return self._scrubber(text).text(text)

    def scrub(self, record: T) -> T:
        """A record, or a tuple of them, without secrets. Scrub before sealing."""
        texts = set(_strings(msgspec.to_builtins(record)))
        self._harmless.update(t for t in texts - self._harmless if not any(secrets_in(t)))
        scrubber = self._scrubber("\n".join(texts))
        if not scrubber.has_values and texts <= self._harmless:
            return record
        scrubbed: T = scrubber.value(record, scrubber.text)
        return scrubbed

    def _scrubber(self, text: str) -> "_Scrubber":
        return _Scrubber(
            {form: mark for form, mark in self._distinctive.items() if form in text},
            {form: mark for form, mark in self._plain.items() if form in text},
            self._harmless,
        )


class _Scrubber:
    """Scrubs one record, of just the values that occur in it."""

    def __init__(
        self, distinctive: dict[str, str], plain: dict[str, str], harmless: set[str]
    ) -> None:
        self.has_values = bool(distinctive or plain)
        self._harmless = harmless
        self._marks = distinctive | plain
        self._distinctive = _any_of(distinctive)
        self._plain = _any_of(plain)
        self._quoted = re.compile(rf"(?<=['\"])(?:{self._plain.pattern})(?=\\*['\"])")

    def _mark(self, found: re.Match[str]) -> str:
        return self._marks[found[0]]

    def identity(self, text: str) -> str:
        return self._distinctive.sub(self._mark, text)

    def name(self, text: str) -> str:
        text = self.identity(text)
        return text if text in self._harmless else scrub_patterns(text)

    def locator(self, text: str) -> str:
        return self._quoted.sub(self._mark, self.name(text))

    def text(self, text: str) -> str:
        return self._plain.sub(self._mark, self.name(text))

    def value(self, value: Any, scrub: Callable[[str], str]) -> Any:
        if isinstance(value, str):
            return value and scrub(value)
        if isinstance(value, tuple):
            return tuple(self.value(item, scrub) for item in value)
        if isinstance(value, Mapping):
            return {key: self.value(item, scrub) for key, item in value.items()}
        return self._record(value) if isinstance(value, msgspec.Struct) else value

    def _record(self, record: msgspec.Struct) -> msgspec.Struct:
        changes = {}
        for field in record.__struct_fields__:
            if field not in _KEPT and (old := getattr(record, field)):
                new = self.value(old, self._treatment(record, field))
                if new != old:
                    changes[field] = new
        if isinstance(record, Step) and changes.keys() & _LOCATORS:
            # With a hole in it, the locator no longer finds anything.
            changes |= {"selector": None, "verdict": None, "element": None}
        if isinstance(record, Transition) and "via" in changes:
            changes["via"] = None
        return msgspec.structs.replace(record, **changes) if changes else record

    def _treatment(self, record: msgspec.Struct, field: str) -> Callable[[str], str]:
        if isinstance(record, Case):
            return self.identity
        if field in _LOCATORS:
            return self.locator
        return self.name if field in _NAMES else self.text


def encodings(value: str) -> set[str]:
    """The ways a value is spelt in URLs, JSON, HTML, selectors, code and regular expressions."""
    value = value.encode(errors="replace").decode()
    in_json = json.dumps(value, ensure_ascii=False)[1:-1]
    in_html = html.escape(value)
    return {
        value,
        " ".join(value.split()),
        quote(value),
        quote(value, safe=""),
        quote_plus(value),
        quote(value, safe="!'()*"),
        quote(value, safe="!#$%&'()*+,/:;=?@[]"),
        quote_plus(value, safe="*"),
        in_json,
        json.dumps(value)[1:-1],
        json.dumps(in_json, ensure_ascii=False)[1:-1],
        value.replace("\\", "\\\\").replace("'", "\\'"),
        re.sub(r"[.*+?^${}()|[\]\\/]", r"\\\g<0>", value),
        re.escape(value),
        in_html,
        in_html.replace("&#x27;", "&#39;"),
        html.escape(value, quote=False),
    }


def _any_of(forms: Iterable[str]) -> re.Pattern[str]:
    patterns = (
        re.escape(form)
        if len(form) >= _SAFE_INSIDE_WORDS and not PLAIN.fullmatch(form)
        else rf"(?<![A-Za-z0-9]){re.escape(form)}(?![A-Za-z0-9])"
        for form in sorted(forms, key=lambda form: (-len(form), form))
    )
    return re.compile("|".join(patterns) or r"\A(?!)")


def _strings(value: object) -> Iterator[str]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            pending.extend(item.values())
        elif isinstance(item, list | tuple):
            pending.extend(item)
