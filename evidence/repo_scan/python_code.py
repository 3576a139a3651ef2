"""Models, validation rules, public functions and tests of one Python module.

Of a field's arguments only bounds, flags and patterns are kept: a default may be a secret.
"""

import ast
import re
from collections.abc import Iterator

from qamem.evidence.repo_scan.findings import Located
from qamem.evidence.repo_scan.python_names import (
    Function,
    PythonModule,
    PythonNode,
    PythonProject,
    dotted,
    last_name,
)

_MODELS = {
    "Model", "BaseModel", "SQLModel", "DeclarativeBase", "declarative_base", "Document",
    "AbstractUser", "AbstractBaseUser",
}  # fmt: skip
_FORM = re.compile(r"(Form|Serializer|Schema)$")
_LIMITS = {
    "max_length", "min_length", "max_value", "min_value", "max_digits", "max_items", "min_items",
    "gt", "ge", "lt", "le", "min", "max", "multiple_of", "unique", "required", "nullable", "blank",
    "allow_blank",
}  # fmt: skip
_FORMATS = {"EmailStr", "EmailField", "URLField", "HttpUrl", "SlugField", "PositiveIntegerField"}
_VALIDATORS = {"validator", "field_validator", "model_validator", "root_validator", "validates"}
_VALIDATING = re.compile(r"(clean|validate)(_|$)")


def tests(module: PythonModule) -> Iterator[Located]:
    for node in module.statements:
        groups = [scope.name for scope in node.scopes if isinstance(scope, ast.ClassDef)]
        is_collected = len(groups) == len(node.scopes) - 1
        if isinstance(node.syntax, Function) and node.syntax.name[:4] == "test" and is_collected:
            title = node.syntax.name
            yield node.place.finding("test", " > ".join([*groups[::-1], title]), title=title)


def declarations(project: PythonProject, module: PythonModule) -> Iterator[Located]:
    for node in module.statements:
        if isinstance(node.syntax, ast.ClassDef):
            yield from _of_class(project, node, node.syntax)
        elif isinstance(node.syntax, Function) and len(node.scopes) == 1:
            yield from _function(node, node.syntax, "")


def _function(node: PythonNode, function: Function, owner: str) -> Iterator[Located]:
    if not (function.name.startswith("_") or owner.startswith("_")):
        taken = function.args.posonlyargs + function.args.args + function.args.kwonlyargs
        names = ", ".join(each.arg for each in taken if each.arg not in ("self", "cls"))
        yield node.place.finding("function", owner + function.name, parameters=names)


def _of_class(
    project: PythonProject, node: PythonNode, declared: ast.ClassDef
) -> Iterator[Located]:
    ancestors = set(_ancestors(project, node, declared))
    fields = dict(_fields(declared))
    is_model = not _MODELS.isdisjoint(ancestors) or "__tablename__" in fields
    has_rules = is_model or any(map(_FORM.search, ancestors))
    fields = {name: field for name, field in fields.items() if not name.startswith("_")}
    if is_model:
        yield node.place.finding("model", declared.name, fields=", ".join(fields))
    for name, field in fields.items() if has_rules else ():
        if rules := ", ".join(dict.fromkeys(_rules(field))):
            yield node.at(field).place.finding("validation", f"{declared.name}.{name}", rule=rules)
    for method in (each for each in declared.body if isinstance(each, Function)):
        marked = not _VALIDATORS.isdisjoint(map(last_name, method.decorator_list))
        if has_rules and (marked or _VALIDATING.match(method.name)):
            name = f"{declared.name}.{method.name}"
            yield node.at(method).place.finding("validation", name, rule="a method")
        elif len(node.scopes) == 1:
            yield from _function(node.at(method), method, f"{declared.name}.")


def _ancestors(
    project: PythonProject, node: PythonNode, declared: ast.ClassDef, depth: int = 0
) -> Iterator[str]:
    """The names of the classes from other packages that a class descends from."""
    for base in declared.bases if depth < 6 else ():
        plain = base.value if isinstance(base, ast.Subscript) else base
        found = project.resolve(node.at(plain))
        if not isinstance(found, PythonNode):
            yield (found or dotted(base)).rpartition(".")[2]
        elif isinstance(found.syntax, ast.ClassDef):
            yield from _ancestors(project, found, found.syntax, depth + 1)
        else:
            yield last_name(found.syntax)


def _fields(declared: ast.ClassDef) -> Iterator[tuple[str, ast.stmt]]:
    for statement in declared.body:
        match statement:
            case ast.AnnAssign(ast.Name(name)) | ast.Assign([ast.Name(name)], ast.Call()):
                if name not in ("objects", "model_config"):
                    yield name, statement
            case ast.Assign([ast.Name("__tablename__")]):
                yield "__tablename__", statement


def _rules(field: ast.stmt) -> Iterator[str]:
    parts: list[ast.AST] = [field]
    for part in parts:
        if not (isinstance(part, ast.keyword) and part.arg in ("validators", "validate")):
            parts.extend(ast.iter_child_nodes(part))
        match part:
            case ast.keyword(str(name), value) if name in _LIMITS and _is_plain(value):
                yield f"{name}={ast.unparse(value)}"
            case ast.keyword("pattern" | "regex", ast.Constant(str(pattern))):
                yield f"pattern={pattern}"
            case ast.keyword("choices"):
                yield "choices"
            case ast.keyword("validators" | "validate", value):
                listed = value.elts if isinstance(value, ast.List | ast.Tuple) else [value]
                yield from filter(None, map(_validator, listed))
            case ast.Name(name) | ast.Attribute(_, name) if name in _FORMATS:
                yield name


def _validator(given: ast.expr) -> str:
    bounds: list[ast.AST] = []
    if isinstance(given, ast.Call):
        bounds += (each for each in given.args if _is_plain(each))
        bounds += (each for each in given.keywords if _is_plain(each.value))
    listed = ", ".join(map(ast.unparse, bounds))
    return f"{last_name(given)}({listed})" if listed else last_name(given)


def _is_plain(value: ast.expr) -> bool:
    number = value.operand if isinstance(value, ast.UnaryOp) else value
    return isinstance(number, ast.Constant) and isinstance(number.value, int | float)
