"""What a test gives a page without filling a field: an answer, a choice, a file's name, a query.

The trace reader uses this too, and given.cjs is its twin.
"""

from __future__ import annotations

import re
from urllib.parse import unquote_plus

from .rules import RULES

_WORD = re.compile(r"[{0}]|[^\W_{0}]+".format(RULES["unspaced"]))
_ESCAPE = re.compile(r"\\.")


class Given:
    """For one attempt."""

    def __init__(self) -> None:
        self._values: list[str] = []
        self._keys = ""  # the letters that were pressed one by one
        self._field: object = None

    def take(self, method: str, params: object) -> list[str]:
        """Returns the values in this call."""
        if not isinstance(params, dict):
            return []
        if params.get("selector", self._field) != self._field:
            self._field = params["selector"]
            self._keys += " "
        if method in RULES["keyPresses"]:
            letter = re.fullmatch(RULES["letterKey"], str(params.get("key")))
            self._keys += letter[1] if letter else " "
        values = [
            value
            for path in RULES["givenParameters"].get(method, ())
            for text in _texts_at(params, path.split("."))
            for value in _values_in(text, path)
        ]
        self._values += values
        return values

    def values(self) -> list[str]:
        return [*self._values, self._keys] if self._keys.strip() else self._values


def shown_parts(values: list[str], content: str) -> list[str]:
    """Each value's words, with `*` for all that the content, which is JSON, does not show."""
    shown = set(_words_in(_ESCAPE.sub(" ", content))) if values else set()
    parts = []
    for value in values:
        kept: list[str] = []
        for word in _words_in(value):
            follows = bool(kept) and not kept[-1].endswith("*")
            part = word if word in shown else _ends(word, shown, follows)
            if part != "*" or kept[-1:] != ["*"]:
                kept.append(part)
        if len("".join(kept).replace("*", "")) >= RULES["shortestPart"]:
            parts.append(" ".join(kept))
    return list(dict.fromkeys(parts))


def _texts_at(value: object, keys: list[str]) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _texts_at(item, keys)]
    if keys:
        return _texts_at(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
    return [value] if isinstance(value, str) else []


def _values_in(text: str, path: str) -> list[str]:
    if path == "url":
        return [unquote_plus(value) for value in re.findall(RULES["queryValue"], text)]
    return re.findall(r"[^/\\]+", text)[-1:] if path in RULES["filePaths"] else [text]


def _ends(word: str, shown: set[str], follows: bool) -> str:
    """A page may cut a word short. After a word that is shown, even its initial counts."""
    sizes = range(min(len(word), RULES["longestCutWord"]), 0, -1)
    long = [size for size in sizes if size >= RULES["shortestPart"]]
    start = next((word[:size] for size in (sizes if follows else long) if word[:size] in shown), "")
    end = next((word[-size:] for size in long if word[-size:] in shown), "")
    return f"{start}*{end}"


def _words_in(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]
