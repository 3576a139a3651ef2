"""Adding one entry to a settings file that people also edit.

Everything else in the file stays as it was: comments, order, indentation, encoding, line ends and
permissions. A file that cannot be understood is refused, and left alone.
"""

import json
import os
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import tomlkit

from qamem.client.text import decode, encode_like
from qamem.domain.errors import InputError

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")


def edit(path: Path, change: Callable[[str], str]) -> bool:
    """Replace a file's text with `change(text)` in one step, and say whether it differed."""
    target = path.resolve()
    content = target.read_bytes() if target.exists() else b""
    text = decode(content, "surrogateescape")
    windows = text.count("\r\n") == text.count("\n") > 0
    try:
        changed = change(text.replace("\r\n", "\n") if windows else text)
    except ValueError as error:
        raise InputError(
            f"{path}: not valid {path.suffix[1:].upper()} settings: {error}. "
            "It was left as it is: correct it first."
        ) from None
    changed = changed.replace("\n", "\r\n") if windows else changed
    if changed == text:
        return False
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        draft.write_bytes(encode_like(content, changed))
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    return True


def add_to_toml(text: str, section: str, name: str, value: Mapping[str, object]) -> str:
    document = tomlkit.parse(text)
    entries = document.setdefault(section, tomlkit.table(is_super_table=True))
    if not isinstance(entries, dict):
        raise ValueError(f"{section} is not a table")
    entries.setdefault(name, value)
    return document.as_string()


def add_to_json(text: str, section: str, name: str, value: Mapping[str, object]) -> str:
    """The text may have comments and trailing commas, as editors allow."""
    if not _plain(text).strip():
        text += "{}\n" if text.endswith("\n") or not text else "\n{}\n"
    plain = _plain(text)
    document = json.loads(plain)
    if not isinstance(document, dict) or not isinstance(document.get(section, {}), dict):
        raise ValueError(f"expected one object, with an object as its {section}")
    if section not in document:
        return _insert(text, plain.index("{"), {section: {name: value}}, depth=0)
    if name in document[section]:
        return text
    return _insert(text, _value_offset(plain, section), {name: value}, depth=1)


def _plain(text: str) -> str:
    """Strict JSON in which everything is at the same offset."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)
    return text


def _value_offset(plain: str, key: str) -> int:
    """Where a top-level key's value starts. Of a repeated key, the last counts."""
    member = re.compile(rf"\s*[{{,]\s*({_STRING})\s*:\s*")
    offsets, position = {}, 0
    while found := member.match(plain, position):
        offsets[json.loads(found[1])] = found.end()
        _, position = json.JSONDecoder().raw_decode(plain, found.end())
    return offsets[key]


def _insert(text: str, brace: int, member: Mapping[str, object], depth: int) -> str:
    """As the object's first member, where no comma or comment of the user's is in the way."""
    indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    unit = indented[1] if indented else "  "
    lines = json.dumps(member, indent=unit, ensure_ascii=False).split("\n")[1:-1]
    added = "".join(f"\n{unit * depth}{line}" for line in lines)
    rest = text[brace + 1 :]
    if not _plain(rest).lstrip().startswith("}"):
        added += ","
    elif rest.startswith("}"):
        added += f"\n{unit * depth}"
    return text[: brace + 1] + added + rest
