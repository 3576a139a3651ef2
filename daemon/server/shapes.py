"""A declared Struct at the edge: its JSON schema, its arguments checked, and its blank value."""

import difflib
import functools
import re
from typing import Any

import msgspec
from msgspec import inspect as types

from qamem.daemon.registry import Entry
from qamem.domain.errors import UsageError

_JSON_NAMES = {"str": "string", "int": "integer", "float": "number", "bool": "boolean"}


def schema(struct: type[msgspec.Struct]) -> dict[str, Any]:
    """One self-contained schema. Some agents follow no `$ref`, and some refuse a null type."""
    (root,), components = msgspec.json.schema_components([struct], ref_template="{name}")

    def inlined(node: dict[str, Any]) -> dict[str, Any]:
        node = dict(node)
        if "$ref" in node:
            named = components[node.pop("$ref")]
            return inlined({k: named[k] for k in named.keys() - {"title", "description"}} | node)
        if "anyOf" in node:
            options = [inlined(each) for each in node.pop("anyOf") if each.get("type") != "null"]
            return (options[0] if len(options) == 1 else {"anyOf": options}) | _no_null(node)
        if "properties" in node:
            node["properties"] = {k: inlined(v) for k, v in node["properties"].items()}
        for key in ("items", "additionalProperties"):
            if isinstance(node.get(key), dict):
                node[key] = inlined(node[key])
        if "enum" in node and all(isinstance(value, str) for value in node["enum"]):
            node["type"] = "string"
        return dict(sorted(node.items()))

    return inlined(root)


def arguments_of(entry: Entry, given: object) -> msgspec.Struct:
    """Check a call's arguments. A null stands for an argument left out, and "5" for 5."""
    if not isinstance(given, dict):
        raise UsageError(f"{entry.name}: the arguments must be one JSON object.")
    fields = _fields(entry.arguments)
    for name in given.keys() - fields.keys():
        close = difflib.get_close_matches(name, fields, n=1)
        hint = f"Did you mean {close[0]}?" if close else f"It takes {', '.join(fields) or 'none'}."
        raise UsageError(f"{entry.name}: there is no argument named {name!r}. {hint}")
    try:
        return msgspec.convert(_no_null(given), entry.arguments, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(f"{entry.name}: {_explained(str(error), entry)}.") from None


def blank(struct: type[msgspec.Struct]) -> dict[str, Any]:
    """The result with nothing in it, so that a program finds the keys that it expects."""
    return dict(_blank(types.type_info(struct)))


@functools.cache
def _fields(struct: type[msgspec.Struct]) -> dict[str, msgspec.structs.FieldInfo]:
    return {field.encode_name: field for field in msgspec.structs.fields(struct)}


def _no_null(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _explained(message: str, entry: Entry) -> str:
    problem, _, path = message.partition(" - at `$.")
    path = path.removesuffix("`")
    if missing := re.fullmatch(r"Object missing required field `(.+)`", problem):
        return f"{f'{path}.' if path else ''}{missing[1]} is required"
    if problem.startswith("Invalid enum value") and (choices := _choices(entry, path)):
        return f"{path} must be one of {', '.join(map(str, choices))}"
    plain = re.sub(
        r"`(\w+)(?: \| null)?`", lambda found: _JSON_NAMES.get(found[1], found[1]), problem
    )
    plain = plain[0].lower() + plain[1:]
    return f"{path}: {plain}" if path else plain


def _choices(entry: Entry, path: str) -> list[object]:
    node = schema(entry.arguments)
    for step in re.findall(r"\[\d+\]|\w+", path):
        node = node.get("items", {}) if step[0] == "[" else node.get("properties", {}).get(step, {})
    return list(node.get("enum", []))


def _blank(kind: types.Type) -> Any:
    match kind:
        case types.Metadata():
            return _blank(kind.type)
        case types.StructType():
            return {
                field.encode_name: _blank(field.type)
                if field.default is msgspec.NODEFAULT
                else msgspec.to_builtins(field.default)
                for field in kind.fields
            }
        case types.CollectionType():
            return []
        case types.DictType():
            return {}
        case types.StrType():
            return ""
        case types.IntType() | types.FloatType():
            return 0
        case types.BoolType():
            return False
    return None
