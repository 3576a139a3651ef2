"""Each framework's way of writing a path, in one notation: `:one`, `:optional?` and `*rest`."""

import re

_ANGLED = re.compile(r"<(?:(\w+)(?:\([^>]*\))?:)?(\w+)>")
_BRACED = re.compile(r"\{(\w+)(?::(\w+))?\}")
_REGEX_PIECE = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|.", re.DOTALL)
_NAMED_GROUP = re.compile(r"\(\?P?<(\w+)>")


def joined(*parts: str) -> str:
    return "/" + "/".join(segment for part in parts for segment in part.split("/") if segment)


def from_angles(path: str) -> str:
    """Django's and Flask's `<int:id>`."""
    return _ANGLED.sub(lambda found: _parameter(found[2], found[1]), path)


def from_braces(path: str) -> str:
    """FastAPI's `{id}`."""
    return _BRACED.sub(lambda found: _parameter(found[1], found[2]), path)


def from_express(path: str) -> str:
    unconstrained = re.sub(r"(:\w+)\((?:[^()]|\([^()]*\))*\)", r"\1", path)
    return re.sub(r"\{/(:\w+)\}", r"/\1?", unconstrained).replace("{", "").replace("}", "")


def from_regex(pattern: str) -> str:
    """The literal parts of a pattern, with a parameter for each part that varies."""
    body = pattern.removeprefix("^").removesuffix("$").removesuffix(r"\Z").replace("/?", "/")
    parts: list[str] = []
    group, depth = "", 0
    for piece in _REGEX_PIECE.findall(body):
        depth += (piece == "(") - (piece == ")")
        if depth:
            group += piece
        elif piece == ")":
            parts.append(_group(group + piece))
            group = ""
        elif piece == "?" and parts:
            last = parts[-1]
            parts[-1] = f"{last}?" if last.startswith(":") else last
        elif piece in "*+" and parts:
            parts[-1] = "*" if parts[-1] == "." or "/" in parts[-1] else ":arg"
        else:
            varies = piece.startswith("[") or piece in (r"\d", r"\w")
            parts.append(":arg" if varies else piece.removeprefix("\\"))
    return "".join(parts)


def _group(group: str) -> str:
    named = _NAMED_GROUP.search(group)
    crosses = re.search(r"(?<!\\)\.[*+]|/", re.sub(r"\[\^[^\]]*\]", "", group))
    return f"{'*' if crosses else ':'}{named[1] if named else 'arg'}"


def _parameter(name: str, converter: str | None) -> str:
    return f"*{name}" if converter == "path" else f":{name}"
