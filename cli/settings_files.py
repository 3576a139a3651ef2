"""Changing a settings file that people also edit.

Everything else in the file stays as it was: comments, order, indentation, encoding, line ends and
permissions. A file that cannot be understood is refused, and left alone.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import tomlkit

from qamem.client.text import decode, encode_like
from qamem.domain.errors import InputError

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


Settings = dict[str, Any]
Change = Callable[[Settings], None]


def read(path: Path) -> Settings:
    return _Text.of(path).settings


def edit(path: Path, change: Change) -> bool:
    """Write what `change` does to the settings in one step, and say whether it did anything.

    A file that it leaves with nothing, not even a comment, is removed.
    """
    old = _Text.of(path)
    wanted = deepcopy(old.settings)
    with refusing(path):
        change(wanted)
    if wanted == old.settings:
        return False
    text = (_patched_toml if path.suffix == ".toml" else _patched_json)(old.text, wanted)
    if "".join(text.split()) in ("", "{}") and not path.is_symlink():
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
        return True
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_bytes(encode_like(old.content, text.replace("\n", old.line_end)))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


class _Text(NamedTuple):
    content: bytes
    line_end: str
    text: str
    settings: Settings

    @classmethod
    def of(cls, path: Path) -> "_Text":
        content = path.read_bytes() if path.exists() else b""
        text = decode(content, "surrogateescape")
        line_end = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        text = text.replace(line_end, "\n")
        with refusing(path):
            if path.suffix == ".toml":
                return cls(content, line_end, text, tomlkit.parse(text).unwrap())
            if not _plain(text).strip():
                text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
            if not isinstance(settings := json.loads(_plain(text)), dict):
                raise ValueError("expected one object")
        return cls(content, line_end, text, settings)


@contextmanager
def refusing(path: Path) -> Iterator[None]:
    """A ValueError inside is the file's fault."""
    try:
        yield
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path}: not valid {path.suffix[1:].upper()} settings: {error}. "
            "It was left as it is: correct it first."
        ) from None


def _next_in_list(old: list[Any], new: list[Any]) -> tuple[int | None, Any]:
    """One step from a list towards another: an index to remove, or else an item to put first."""
    shared = 0
    while shared < min(len(old), len(new)) and old[-1 - shared] == new[-1 - shared]:
        shared += 1
    return (len(old) - 1 - shared, None) if shared < len(old) else (None, new[-1 - shared])


def _patched_toml(text: str, wanted: Settings) -> str:
    def patch(table: MutableMapping[str, Any], old: Settings, new: Settings) -> None:
        for key in old.keys() - new.keys():
            del table[key]
        for key, value in new.items():
            if isinstance(value, dict) and isinstance(old.get(key), dict):
                patch(table[key], old[key], value)
            elif isinstance(value, list) and isinstance(old.get(key), list):
                while (items := table[key].unwrap()) != value:
                    index, item = _next_in_list(items, value)
                    table[key].insert(0, item) if index is None else table[key].pop(index)
            elif key not in old or old[key] != value:
                table[key] = value

    document = tomlkit.parse(text)
    patch(document, document.unwrap(), wanted)
    # A table is added after a blank line, which must go when it does.
    ending = text[len(text.rstrip("\n")) :] or "\n"
    return document.as_string().rstrip("\n") + ending


class _Member(NamedTuple):
    """Of an object or an array. It spans from `start`, and its value from `value`, to `end`."""

    key: str | int
    start: int
    value: int
    end: int


def _patched_json(text: str, wanted: Settings) -> str:
    """The text may have comments and trailing commas, as editors allow."""
    while (settings := json.loads(plain := _plain(text))) != wanted:
        text = _step(text, plain, plain.index("{"), settings, wanted)
    return text


def _step(text: str, plain: str, opener: int, old: Any, new: Any) -> str:
    """One edit, inside the object or array that begins at `opener`."""
    members = _members(plain, opener)
    if isinstance(old, list):
        index, item = _next_in_list(old, new)
        if index is None:
            return _inserted(text, opener, members, [item])
        return _removed(text, opener, members, members[index])
    by_key = {member.key: member for member in members}  # of a repeated key, the last counts
    if gone := [key for key in old if key not in new]:
        return _removed(text, opener, members, by_key[gone[0]])
    if added := [key for key in new if key not in old]:
        return _inserted(text, opener, members, {added[-1]: new[added[-1]]})
    key = next(key for key in new if old[key] != new[key])
    member = by_key[key]
    if type(old[key]) is type(new[key]) and isinstance(new[key], dict | list):
        return _step(text, plain, member.value, old[key], new[key])
    return text[: member.value] + json.dumps(new[key], ensure_ascii=False) + text[member.end :]


def _plain(text: str) -> str:
    """Strict JSON in which everything is at the same offset."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return text


def _members(plain: str, opener: int) -> list[_Member]:
    key = rf"({_STRING})\s*:\s*" if plain[opener] == "{" else r"()(?![\]\s])"
    lead = re.compile(rf"\s*[{{\[,]\s*{key}")
    members: list[_Member] = []
    while found := lead.match(plain, members[-1].end if members else opener):
        _, end = json.JSONDecoder().raw_decode(plain, found.end())
        name = json.loads(found[1]) if found[1] else len(members)
        members.append(_Member(name, found.start(1), found.end(), end))
    return members


def _inserted(text: str, opener: int, members: list[_Member], holder: object) -> str:
    """As the first member, where no comma or comment of the user's is in the way."""
    if members and "\n" not in text[opener : members[0].start]:
        inline = json.dumps(holder, ensure_ascii=False)[1:-1]
        return f"{text[: members[0].start]}{inline}, {text[members[0].start :]}"
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    unit, line = indented[1] if indented else "  ", text[text.rfind("\n", 0, opener) + 1 :]
    margin = line[: len(line) - len(line.lstrip(" \t"))]
    lines = json.dumps(holder, indent=unit, ensure_ascii=False).split("\n")[1:-1]
    added, rest = "".join(f"\n{margin}{each}" for each in lines), text[opener + 1 :]
    added += "," if members else f"\n{margin}" if rest[0] in "]}" else ""
    return text[: opener + 1] + added + rest


def _removed(text: str, opener: int, members: list[_Member], member: _Member) -> str:
    """The way back from `_inserted`, and right wherever the member has been moved since."""
    bare = _COMMENT.sub(lambda found: found[1] or " " * len(found[0]), text)
    before, after = text[: member.start], text[member.end :]
    if comma := re.compile(r"\s*,").match(bare, member.end):
        after = text[member.end : comma.end() - 1] + text[comma.end() :]
    elif member is not members[0]:
        last = bare.rindex(",", 0, member.start)
        before = before[:last] + before[last + 1 :]
    margin = before[len(before.rstrip()) :]
    if "\n" not in margin:
        before, after = (before, after.removeprefix(" ")) if comma else (before.rstrip(" "), after)
    elif after.lstrip(" \t")[:1] in ("\n", "\r"):  # it had its lines to itself
        before = before.rstrip()
    if len(members) == 1 and len(before) == opener + 1 and after.lstrip()[0] in "]}":
        after = after.lstrip()
    return before + after
