"""What must not reach the disk. Secrets are learned as a test uses them, and live only in memory.

A distinctive value goes everywhere. A plain word goes from text, but not from a URL or an id,
where it means something else. A stock value such as "admin" stays: the holes would spell it out.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from urllib.parse import quote, quote_plus

from .given import Given, shown_parts
from .rules import RULES, SECRETS

_IS = {name: re.compile(source) for name, source in SECRETS["exactCase"].items()}
_WORTH_A_LOOK = re.compile(SECRETS["worthALook"], re.I)
_PATTERNS = [
    (re.compile(sign, re.I), [re.compile(each, re.I) for each in group])
    for sign, group in SECRETS["patterns"]
]
_IN_ERRORS = [re.compile(each, re.I) for each in SECRETS["inErrors"]]
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MARK = re.compile(r"\$\{\w+\}|" + re.escape(SECRETS["redacted"]))
_REDACTED: str = SECRETS["redacted"]


class Redaction:
    def __init__(self) -> None:
        self._lasting: dict[str, str] = {}  # a spelling of a variable's value: what stands for it
        # The same for the secrets used last, so that a long run costs no more.
        self._recent: dict[str, str] = {}
        self._variables: dict[str, str] = {}
        self._entered: dict[str, str] = {}  # what this attempt typed or sent: its field
        self._given = Given()

    def add(self, value: str, mark: str = _REDACTED) -> None:
        secret = value.strip()
        if len(secret) < SECRETS["shortest"] or secret.lower() in SECRETS["stock"]:
            return
        known = self._recent if mark == _REDACTED else self._lasting
        raw = secret.encode(errors="replace")
        escaped = _in_json(secret), repr(secret)[1:-1], quote(raw, ""), quote_plus(raw, "*")
        for spelling in (secret, *escaped):
            known.pop(spelling, None)
            known[spelling] = mark

    def typed(self, value: str, into: str = "") -> None:
        self._entered[value] = into
        if _IS["secretField"].search(_words(into)):
            self.add(value)

    def given(self, method: str, params: object, question: str = "") -> None:
        """`question` is that of the last dialog, which may ask for a secret."""
        for value in self._given.take(method, params):
            if method == "accept" and _IS["secretField"].search(_words(question)):
                self.add(value)

    def data(self, value: object, name: str = "") -> None:
        """Options, a storage state, headers or the body of a request, however they are nested."""
        if isinstance(value, str):
            if name == "jsonData":
                self.data(json.loads(value, object_hook=self._sent))
            elif _is_secret_name(name):
                self.add(re.sub("^Bearer ", "", value))
        elif isinstance(value, list):
            for item in value:
                self.data(item, name)
        elif isinstance(value, dict):
            key, content = value.get("name"), value.get("value")
            if isinstance(key, str) and isinstance(content, str):
                is_stored = name in ("cookies", "localStorage")
                (self._cookie if is_stored else self._header)(key, content)
            for key, content in value.items():
                self.data(content, str(key))

    def url(self, url: str, mark: str = _REDACTED) -> None:
        for start, end in _spans(url):
            self.add(url[start:end], mark)

    def environment(self, variables: Mapping[str, str]) -> None:
        """A test may load or set variables at any time, so this is asked after each one."""
        for name, value in variables.items():
            if self._variables.get(name) == value or _IS["shellVariable"].match(name):
                continue
            self._variables[name] = value
            mark = "${" + re.sub(r"\W", "_", name)[:60] + "}"
            is_setting = (
                len(value) < SECRETS["shortestInAVariable"]
                or _IS["toolVariable"].match(name)
                or _IS["setting"].match(value)
                or _IS["plain"].match(value)
            )
            if "://" in value:
                self.url(value, mark)
                for token in _IS["tokenInAPath"].findall(value):
                    self.add(token, mark)
            elif _is_secret_name(name) or not is_setting:
                self.add(value, mark)

    def address(self, url: str) -> str:
        """The URL without its credentials and most of its query, which are learned on the way."""
        if url.lower().startswith(("data:", "blob:", "javascript:")):
            return "about:blank"
        self.url(url)
        return re.sub(
            r"\?([^#]*)", _words_of_query, re.sub(r"(?<=//)[^/?#]*@|#[^/!].*=.*", "", url)
        )

    def repeats_typing(self, params: dict[str, Any]) -> bool:
        """A check that a field holds what was typed would repeat it."""
        selector = params.get("selector") or ""
        texts = [text["string"] for text in params.get("expectedText") or () if text.get("string")]
        is_of_a_field = params.get("expression") in ("to.have.value", "to.have.values")
        if is_of_a_field or params.get("expressionArg") == "value":
            for text in texts:
                self.typed(text, selector)
            return True
        return bool(selector) and any(self._entered.get(text) == selector for text in texts)

    def scrubbed(self, content: dict[str, Any]) -> dict[str, Any]:
        """An attempt's JSON values without secrets, and with the `entered` ones that they show.

        Of any other value, `parts` has only the words that they show anyway.
        """
        text = json.dumps(content, ensure_ascii=False)
        known = {**self._recent, **self._lasting}
        scrub = _scrubber({each: mark for each, mark in known.items() if _in_json(each) in text})
        result = dict(scrub(content, ""))
        values = [*self._entered, *self._given.values()]
        shown = json.dumps(result, ensure_ascii=False) if values else ""
        letters = _letters(shown)
        entered = [
            [value, scrub(field, "selector")]
            for value, field in self._entered.items()
            if len(_letters(value)) > 2 and _letters(value) in letters and scrub(value, "") == value
        ]
        whole = {value for value, _ in entered}
        others = [value for value in values if value not in whole]
        # A secret that is shown only in part is not among those that `scrub` looks for.
        scrub = _scrubber({each: _REDACTED for each in known if any(each in v for v in others)})
        parts = shown_parts([_MARK.sub(" ", scrub(value, "")) for value in others], shown)
        self._entered, self._given = {}, Given()
        self._recent = dict(list(self._recent.items())[-RULES["mostSecrets"] :])
        found = {"entered": entered, "parts": parts}
        return {**result, **{key: each for key, each in found.items() if each}}

    def _sent(self, fields: dict[str, Any]) -> dict[str, Any]:
        self._entered.update((text, key) for key, text in fields.items() if isinstance(text, str))
        return fields

    def _header(self, name: str, value: str) -> None:
        if name.lower() == "cookie":
            for key, content in re.findall(r"([^=; ]+)=([^;]*)", value):
                self._cookie(key, content)
        elif _is_secret_name(name):
            self.add(value.rpartition(" ")[2])

    def _cookie(self, name: str, value: str) -> None:
        if _IS["opaque"].match(value) or (_is_secret_name(name) and not _IS["plain"].match(value)):
            self.add(value)


def _scrubber(marks: dict[str, str]) -> Callable[[Any, str], Any]:
    spellings = sorted(marks, key=len, reverse=True)
    distinctive = re.compile(_any_of(each for each in spellings if not _IS["plain"].match(each)))
    plain = _any_of(each for each in spellings if _IS["plain"].match(each))
    as_word = re.compile(rf"(?<![A-Za-z0-9])(?:{plain})(?![A-Za-z0-9])")
    quoted = re.compile(rf"""(?<=['"])(?:{plain})(?=\\*['"])""")
    # Pages repeat their tags, classes and words, and a pattern costs more than a look-up.
    done: dict[tuple[str, str], str] = {}

    def mark(found: re.Match[str]) -> str:
        return marks[found[0]]

    def scrub_text(value: str, key: str) -> str:
        known = distinctive.sub(mark, _COLOUR.sub("", value))
        text = _without(_spans(known, _IN_ERRORS if key in RULES["errors"] else ()), known)
        if key in RULES["names"]:
            return text
        return (quoted if key == "selector" else as_word).sub(mark, text)

    def scrub(value: Any, key: str) -> Any:
        if isinstance(value, str):
            if (value, key) not in done:
                done[value, key] = value if key in RULES["neverSecret"] else scrub_text(value, key)
            return done[value, key]
        if isinstance(value, list):
            return [scrub(item, key) for item in value]
        if isinstance(value, dict):
            return {name: scrub(item, name) for name, item in value.items() if item is not None}
        return value

    return scrub


def _spans(text: str, more: Iterable[re.Pattern[str]] = ()) -> list[tuple[int, int]]:
    """Each pattern captures the secret alone, as its last group that matched."""
    if not _WORTH_A_LOOK.search(text):
        return []
    likely = (pattern for sign, group in _PATTERNS if sign.search(text) for pattern in group)
    patterns = (*likely, _IS["shapes"], *more)
    return [found.span(found.lastindex or 0) for each in patterns for found in each.finditer(text)]


def _without(spans: list[tuple[int, int]], text: str) -> str:
    kept, position = "", 0
    for start, end in sorted(spans):
        if start >= position:
            kept += text[position:start] + _REDACTED
        position = max(position, end)
    return kept + text[position:]


def _words_of_query(query: re.Match[str]) -> str:
    pairs = (pair for pair in query[1].split("&") if _IS["wordInAQuery"].match(pair))
    kept = "&".join(pair for pair in pairs if not _is_secret_name(pair.partition("=")[0]))
    return kept and f"?{kept}"


def _words(name: str) -> str:
    return str(_IS["wordBreak"].sub(" ", name[-200:])).strip().lower()


def _is_secret_name(name: str) -> bool:
    return _IS["secretName"].search(_words(name)) is not None


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.lower())


def _in_json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]


def _any_of(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, texts)) or "(?!)"
