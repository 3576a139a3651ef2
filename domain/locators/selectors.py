"""Playwright's selector syntax, as traces hold it: `#list >> internal:role=link[name="A"i]`.

A part that is not understood is kept whole as a `RawSelector`, so an engine that a later
Playwright adds still has an identity and still prints as code that runs.

The engines, and `>>`: https://playwright.dev/docs/other-locators
"""

import json
import re
from typing import cast, get_args

from qamem.domain.errors import InputError
from qamem.domain.locators.parts import (
    ANY_FRAME,
    MAX_DEPTH,
    MAX_LENGTH,
    STATES,
    By,
    ByKind,
    EnterFrame,
    HasText,
    Nested,
    NestedKind,
    Nth,
    Part,
    Pattern,
    RawSelector,
    Regex,
    Role,
    State,
    Text,
    Visible,
    regex,
)

_QUOTED = r""""(?>(?:\\.|[^"\\])*)"|'(?>(?:\\.|[^'\\])*)'"""
_PIECE = re.compile(
    rf"(?>(?:\\.|{_QUOTED}|`(?>(?:\\.|[^`\\])*)`|[\"'`].*|[^>]|>(?!>))*)", re.DOTALL
)
# In `text=it's` a quote is a letter like any other.
_BARE_TEXT = re.compile(r"\s*text\s*=[^\"'`](?<![\\>])(?>(?:\\.|[^>]|>(?!>))*)", re.DOTALL)
_ENGINE = re.compile(r"([\w+:*-]+)\s*=(.*)", re.DOTALL | re.ASCII)
_REGEX = re.compile(r"/(.*)/([dgimsuvy]*)", re.DOTALL)
_ATTRIBUTE = re.compile(
    rf"""\[\s*(?P<key>{_QUOTED}|[^\s=\]]+)\s*(?:=\s*(?:
        (?P<text>{_QUOTED})\s*(?P<case>[iIsS]?)
        | /(?P<source>(?>(?:\\.|\[(?>(?:\\.|[^\]\\])*)\]|[^/\\\[])*))/(?P<flags>[dgimsuvy]*)
        | (?P<word>[\w.+-]+)
    ))?\s*\]\s*""",
    re.VERBOSE | re.DOTALL,
)
_SURROGATE = re.compile("[\ud800-\udfff]")

Attribute = tuple[str, Pattern | str]


def read_selector(text: str, depth: int = 0) -> tuple[Part, ...]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is longer than {MAX_LENGTH:,} characters")
    if depth > MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep")
    parts: list[Part] = []
    position = 0
    while position <= len(text):
        piece = _BARE_TEXT.match(text, position) or _PIECE.match(text, position)
        assert piece is not None
        position = piece.end() + len(">>")
        query = _query(piece[0].strip())
        if query.engine == "internal:describe":
            continue
        part = _typed(query, depth) or query
        parts.append(_within_frame(part, parts) if isinstance(part, Nested) else part)
    if not parts:
        raise InputError("it selects nothing")
    return tuple(parts)


def write_selector(parts: tuple[Part, ...]) -> str:
    return " >> ".join(map(_write, parts))


def json_string(text: str) -> str:
    """As JavaScript writes it: half a surrogate pair is escaped, so the result can be encoded."""
    written = json.dumps(text, ensure_ascii=False)
    return written if written.isascii() else _SURROGATE.sub(_escaped, written)


def _escaped(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"


def _query(piece: str) -> RawSelector:
    if named := _ENGINE.fullmatch(piece):
        engine, body = named.groups()
        query = RawSelector(engine, body.strip() if engine in ("css", "xpath") else body)
    elif len(piece) > 1 and piece[0] == piece[-1] and piece[0] in "\"'":
        query = RawSelector("text", piece)
    else:
        query = RawSelector("xpath" if re.match(r"\(*//|\.\.", piece) else "css", piece)
    if query.engine in ("css", "xpath") and not query.body:
        raise InputError("a part of it is empty")
    return query


def _typed(query: RawSelector, depth: int) -> Part | None:
    body = query.body
    name = query.engine.removeprefix("internal:")
    match query.engine:
        case "nth" if re.fullmatch(r"-?[0-9]{1,9}", body):
            return Nth(int(body))
        case "visible" if body in ("true", "false"):
            return Visible(body == "true")
        case "internal:control" if body == "enter-frame":
            return EnterFrame()
        case "internal:text" | "internal:label":
            return By(cast(ByKind, name), _text_pattern(body))
        case "internal:has-text" | "internal:has-not-text":
            pattern = _text_pattern(body)
            has_no_code = isinstance(pattern, Text) and pattern.exact
            return None if has_no_code else HasText(pattern, negated=name == "has-not-text")
        case "internal:role":
            return _role(body)
        case "internal:testid" | "internal:attr":
            return _by_attribute(name, body)
    if name != query.engine and name in get_args(NestedKind):
        return Nested(cast(NestedKind, name), read_selector(_read_json(body), depth + 1))
    return None


def _within_frame(nested: Nested, outer: list[Part]) -> Nested:
    """An inner locator built from the same frame as the outer repeats the way into that frame."""
    entries = [at for at, part in enumerate(nested.parts[:-1]) if isinstance(part, EnterFrame)]
    end = entries[-1] + 1 if entries else 0
    outer = outer[1:] if outer[:1] == [ANY_FRAME] else outer
    shared = list(nested.parts[:end]) == outer[:end]
    return Nested(nested.kind, nested.parts[end:]) if shared else nested


def _read_json(body: str) -> str:
    if body.startswith('"'):
        try:
            return cast(str, json.loads(body, strict=False))
        except ValueError:
            pass
    raise InputError("a quoted text in it is malformed")


def _text_pattern(body: str) -> Pattern:
    if literal := _REGEX.fullmatch(body):
        return regex(*literal.groups())
    if not body.startswith('"'):
        return Text(body)
    if body.endswith(('"i', '"s')):
        return Text(_read_json(body[:-1]), exact=body.endswith("s"))
    return Text(_read_json(body), exact=True)


def _attributes(body: str) -> list[Attribute]:
    found: list[Attribute] = []
    position = 0
    while position < len(body):
        match = _ATTRIBUTE.match(body, position)
        if match is None:
            raise InputError("an attribute in it is malformed")
        position = match.end()
        value: Pattern | str = match["word"] or "true"
        if match["text"]:
            text = re.sub(r"\\(.)", r"\1", match["text"][1:-1], flags=re.DOTALL)
            value = Text(text, exact=match["case"].lower() != "i")
        elif match["source"] is not None:
            value = regex(match["source"], match["flags"])
        found.append((match["key"], value))
    return found


def _by_attribute(engine: str, body: str) -> By | None:
    match _attributes(body):
        case [(key, Text(value))] if engine == "testid":
            return By("testid", Text(value, exact=True), key)
        case [(key, Regex() as expression)] if engine == "testid":
            return By("testid", expression, key)
        case [("placeholder" | "alt" | "title" as kind, Text() | Regex() as pattern)]:
            return By(cast(ByKind, kind), pattern)
    return None


def _role(body: str) -> Role | None:
    role, bracket, rest = body.partition("[")
    patterns: dict[str, Pattern] = {}
    states: dict[str, State] = {}
    for key, value in _attributes(bracket + rest):
        key = "includeHidden" if key == "include-hidden" else key
        word = value.value if isinstance(value, Text) else value
        if key in ("name", "description"):
            patterns[key] = Text(value, exact=True) if isinstance(value, str) else value
        elif key in STATES and isinstance(word, str) and re.fullmatch(r"\w{1,9}", word, re.ASCII):
            flags = {"true": True, "false": False}
            states[key] = (key, int(word) if word.isdigit() else flags.get(word, word))
        else:
            return None
    if len({pattern.exact for pattern in patterns.values() if isinstance(pattern, Text)}) > 1:
        return None
    ordered = tuple(states[key] for key in STATES if key in states)
    return Role(role.strip(), patterns.get("name"), patterns.get("description"), ordered)


def _write(part: Part) -> str:
    match part:
        case RawSelector(engine, body):
            implied = engine == "css" or (engine == "xpath" and body.startswith(("//", "..")))
            return body if implied and _query(body) == part else f"{engine}={body}"
        case Role():
            return _write_role(part)
        case By():
            return _write_by(part)
        case HasText(pattern, negated):
            return f"internal:has{'-not' * negated}-text={_write_text(pattern)}"
        case Visible(visible):
            return f"visible={str(visible).lower()}"
        case Nth(index):
            return f"nth={index}"
        case EnterFrame():
            return "internal:control=enter-frame"
        case Nested(kind, parts):
            return f"internal:{kind}={json_string(write_selector(parts))}"


def _write_by(part: By) -> str:
    if part.kind in ("text", "label"):
        return f"internal:{part.kind}={_write_text(part.pattern)}"
    if part.kind != "testid":
        return f"internal:attr=[{part.kind}={_write_value(part.pattern)}]"
    whole = Text(part.pattern.value, exact=True) if isinstance(part.pattern, Text) else part.pattern
    return f"internal:testid=[{part.attribute}={_write_value(whole)}]"


def _write_role(part: Role) -> str:
    pairs = [
        ("include-hidden" if key == "includeHidden" else key, str(value).lower())
        for key, value in part.states
    ]
    named = (("name", part.name), ("description", part.description))
    pairs += [(key, _write_value(pattern)) for key, pattern in named if pattern is not None]
    pairs.sort(key=lambda pair: pair[0] == "pressed")
    return f"internal:role={part.role}" + "".join(f"[{key}={value}]" for key, value in pairs)


def _write_text(pattern: Pattern) -> str:
    if isinstance(pattern, Regex):
        return _write_regex(pattern)
    return json_string(pattern.value) + ("s" if pattern.exact else "i")


def _write_value(pattern: Pattern) -> str:
    if isinstance(pattern, Regex):
        return _write_regex(pattern)
    escaped = pattern.value.replace("\\", "\\\\").replace('"', '\\"')
    return f'"{escaped}"' + ("s" if pattern.exact else "i")


def _write_regex(pattern: Regex) -> str:
    source = regex(pattern.source, pattern.flags).source
    if not {"u", "v"} & set(pattern.flags):
        source = re.sub(r"[\"'`]", r"\\\g<0>", source)
    return f"/{source}/{pattern.flags}"
