"""Models, validation rules, functions and tests of one JavaScript or TypeScript module.

Of a rule's arguments only numbers, flags and patterns are kept: a string may be a secret.
"""

import re
from collections.abc import Iterator

from qamem.evidence.repo_scan.findings import Located
from qamem.evidence.repo_scan.js_names import JsProject, exports
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

_TEST = re.compile(r"(?:test|it)(?:\.(?:only|skip|fixme|fail|slow|concurrent))*")
_GROUP = re.compile(r"(?:test\.)?describe(?:\.\w+)*")
_SCHEMA_LIBRARIES = ("zod", "yup", "joi", "@hapi/joi")
_SHAPES = ("object", "shape", "keys", "extend")
_TABLES = ("drizzle-orm", "mongoose.Schema")
_LIMITS = {
    "required", "unique", "min", "max", "minlength", "maxlength", "match", "enum", "allownull",
    "validate", "length",
}  # fmt: skip
_COLUMN_RULE = re.compile(r"notNull\(|unique\(|length=")
_PLAIN = ("number", "true", "false", "regex")
_NO_RULE = ("default", "describe", "withMessage", "messages", "label", "catch")


def tests(project: JsProject, module: JsNode) -> Iterator[Located]:
    for call in module.find("call_expression"):
        if _TEST.fullmatch(call.word("function")) and (title := _title(project, call)):
            groups = [
                _title(project, each)
                for each in call.ancestors()
                if each.type == call.type and _GROUP.fullmatch(each.word("function"))
            ]
            name = " > ".join(filter(None, [*reversed(groups), title]))
            yield call.place.finding("test", name, title=title)


def declarations(project: JsProject, module: JsNode) -> Iterator[Located]:
    yield from _functions(module)
    for call in module.find("call_expression", "new_expression"):
        yield from _of_call(project, call)
    for declared in module.find("class_declaration"):
        yield from _of_class(declared)


def _title(project: JsProject, call: JsNode) -> str | None:
    """A title as it is written, so a test in a loop keeps its `${placeholder}`."""
    arguments = call.arguments
    if len(arguments) < 2 or arguments[0].type not in ("string", "template_string"):
        return None
    return project.text(arguments[0]) or arguments[0].source[1:-1]


def _functions(module: JsNode) -> Iterator[Located]:
    named = [(name, value) for name, value in exports(module) if isinstance(value, JsNode)]
    for statement in module.children:
        for each in [statement, *statement.children]:
            if each.type in ("function_declaration", "variable_declarator"):
                named.append((each.word("name"), each.field("value") or each))
    for name, value in named:
        name = value.word("name") or name
        if value.type in FUNCTIONS and name != "default" and not name.startswith("_"):
            yield value.place.finding("function", name)


def _of_call(project: JsProject, call: JsNode) -> Iterator[Located]:
    function = call.field("function") or call.field("constructor")
    if function is None or function.type not in ("identifier", "member_expression"):
        return
    arguments, method = call.arguments, function.word("property") or function.source
    fields = next((each.properties() for each in arguments if each.type == "object"), {})
    maker = project.resolve(function) if fields or arguments else None
    library = maker if isinstance(maker, str) else ""
    if library.startswith("express-validator") and (field := project.text(arguments[0])):
        yield call.place.finding("validation", f"{method}.{field}", rule=_chain(_whole(call)))
    elif fields and method in _SHAPES and _library(project, call) in _SCHEMA_LIBRARIES:
        for key, value in fields.items():
            if rule := _chain(value):
                yield value.place.finding("validation", f"{_owner(call)}.{key}", rule=rule)
    elif fields and _is_model(library, method, fields):
        name = project.text(arguments[0]) or (method == "init" and function.word("object"))
        name = name or _registered(project, call) or _owner(call)
        yield call.place.finding("model", name, fields=", ".join(fields))
        for key, value in fields.items():
            chain = _chain(value)
            if rule := (chain if _COLUMN_RULE.search(chain) else _options(value)):
                yield value.place.finding("validation", f"{name}.{key}", rule=rule)


def _is_model(library: str, method: str, fields: dict[str, JsNode]) -> bool:
    if method in ("define", "init"):
        return any(re.search(r"\b(DataTypes|Sequelize)\.", each.source) for each in fields.values())
    return library.startswith(_TABLES) and method.endswith(("Table", "Schema"))


def _registered(project: JsProject, schema: JsNode) -> str | None:
    """The name that Mongoose's `model(name, schema)` gives, in the schema's own file."""
    for call in project.module(schema.path).find("call_expression"):
        is_model = call.word("function").rpartition(".")[2] == "model" and len(call.arguments) > 1
        held = project.value(call.arguments[1]) if is_model else None
        if held and held.syntax.byte_range == schema.syntax.byte_range:
            return project.text(call.arguments[0])
    return None


def _of_class(declared: JsNode) -> Iterator[Located]:
    """TypeORM's entities, and class-validator's decorators."""
    name, body = declared.word("name"), declared.field("body")
    fields = [each for each in (body.children if body else []) if "field_definition" in each.type]
    keys = [each.word("name") or each.word("property") for each in fields]
    marks = _decorators(declared) + _decorators(next(declared.ancestors()))
    if any(mark.startswith("Entity") for mark in marks):
        yield declared.place.finding("model", name, fields=", ".join(keys))
    for key, field in zip(keys, fields, strict=True):
        rules = [
            each for each in _decorators(field) if re.match("Is[A-Z]|Min|Max|Length|Match", each)
        ]
        if rules:
            yield field.place.finding("validation", f"{name}.{key}", rule=", ".join(rules))


def _decorators(node: JsNode) -> list[str]:
    marks = (each for each in node.children if each.type == "decorator")
    return [_chain(called) for mark in marks for called in mark.children]


def _links(value: JsNode | None) -> Iterator[tuple[JsNode, JsNode]]:
    """Each call of a chain with what it calls, from the last to the first."""
    while value and value.type == "call_expression" and (function := value.field("function")):
        yield value, function
        value = function.field("object")


def _chain(value: JsNode) -> str:
    rules = []
    for call, function in _links(value):
        name = function.word("property") or (function.source if not function.children else "")
        if name and name not in _NO_RULE:
            bounds = [
                each.source if each.type in _PLAIN else _options(each) for each in call.arguments
            ]
            rules.append(f"{name}({', '.join(filter(None, bounds))})")
    return ".".join(reversed(rules))


def _options(value: JsNode) -> str:
    return ", ".join(
        f"{key}={given.source}" if given.type in _PLAIN else key
        for key, given in value.properties().items()
        if key.lower() in _LIMITS
    )


def _library(project: JsProject, call: JsNode) -> str:
    functions = [function for _, function in _links(call)]
    found = project.resolve(functions[-1]) if functions else None
    return found.partition(".")[0].removesuffix("/v4") if isinstance(found, str) else ""


def _whole(call: JsNode) -> JsNode:
    """The chain that a call begins."""
    for each in call.ancestors():
        if each.type not in ("member_expression", "call_expression"):
            break
        call = each
    return call


def _owner(node: JsNode) -> str:
    """The variable, and the keys within it, that a value is given to."""
    names = []
    for each in node.ancestors():
        if each.type == "pair":
            names.append(each.word("key"))
        elif each.type in ("variable_declarator", "function_declaration"):
            names.append(each.word("name"))
            break
    return ".".join(reversed(names)) or "schema"
