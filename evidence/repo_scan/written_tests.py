"""The tests that a script declares, and the checks, waits and page scripts in each."""

import ast

from qamem.domain.diagnosis.written_checks import Block, WrittenScript
from qamem.domain.errors import InputError
from qamem.domain.locators.tokens import HOLE
from qamem.evidence.files import python_syntax
from qamem.evidence.repo_scan import js_checks, js_syntax, python_checks
from qamem.evidence.repo_scan.js_checks import LITERALS
from qamem.evidence.repo_scan.js_expressions import text_of
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

_SKIPS = ("skip", "fixme", "fail", "skipif", "xfail")
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_script(path: str, text: str) -> WrittenScript:
    """Empty for a file that is neither Python nor JavaScript, or cannot be parsed."""
    script, content = WrittenScript(path), text.encode(errors="replace")
    try:
        if path.endswith(".py"):
            _read_python(python_syntax.parse(content), script, script.rest, (), {}, guarded=False)
        elif path.endswith(("js", "ts", "jsx", "tsx")):
            _read_javascript(js_syntax.parse(path, content), script, script.rest, (), guarded=False)
    except (InputError, RecursionError):
        return WrittenScript(path)
    return script


def _read_javascript(
    node: JsNode, script: WrittenScript, block: Block, groups: tuple[str, ...], *, guarded: bool
) -> None:
    if node.type in ("identifier", "property_identifier", "shorthand_property_identifier_pattern"):
        block.names.add(node.source)
    elif node.type == "variable_declarator" and (value := node.field("value")):
        if value.type in (*LITERALS, "array", "object", "unary_expression"):
            script.constants[node.word("name")] = js_checks.literals_in(value)
    elif node.type == "call_expression":
        callee, title = node.word("function").split("."), _declared_title(node)
        skipped = callee[-1] in _SKIPS and callee[0] in ("test", "it")
        if title is not None and "describe" in callee:
            groups = (*groups, title)
        elif title is not None and (len(callee) == 1 or skipped or callee[-1] == "only"):
            block = script.tests[groups, title] = Block(skipped=skipped)
        elif check := js_checks.check_in(node, guarded):
            block.checks.append(check)
        block.waits += filter(None, [js_checks.wait_in(node, guarded)])
        block.writes += js_checks.writes_in(node)
        guarded = guarded or callee[-1] == "catch"
    if name := _function_name(node):
        block = script.functions.setdefault(name, Block())
    has_guard = node.type == "if_statement" or bool(node.field("handler"))
    for child in node.children:
        _read_javascript(child, script, block, groups, guarded=guarded or has_guard)


def _declared_title(call: JsNode) -> str | None:
    arguments = call.arguments
    if len(arguments) < 2 or arguments[-1].type not in FUNCTIONS:
        return None
    if call.word("function").partition(".")[0] not in ("test", "it", "describe"):
        return None
    return text_of(arguments[0]) if arguments[0].type in ("string", "template_string") else HOLE


def _function_name(node: JsNode) -> str:
    if node.type in ("function_declaration", "method_definition"):
        return node.word("name")
    value = node.field("value") or node.field("right")
    if value is None or value.type not in FUNCTIONS:
        return ""
    named = node.word("name") or node.word("key") or node.word("property") or node.word("left")
    return named.rpartition(".")[2]


def _read_python(
    node: ast.AST,
    script: WrittenScript,
    block: Block,
    groups: tuple[str, ...],
    scope: dict[str, ast.AST],
    *,
    guarded: bool,
) -> None:
    match node:
        case ast.Module(body=body):
            scope |= {each.name: each for each in body if isinstance(each, ast.FunctionDef)}
        case ast.ClassDef(name=name):
            groups = (*groups, name)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            block, scope[node.name] = _python_block(node, script, groups), node
            scope = scope.copy()
        case ast.arg(arg=name):
            block.names.add(name)
            scope.pop(name, None)
        case ast.Name(id=name) | ast.Attribute(attr=name):
            block.names.add(name)
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            scope[name] = value
            if not any(isinstance(each, ast.Call) for each in ast.walk(value)):
                script.constants[name] = tuple(python_checks.literals_in(value))
        case ast.Call():
            block.waits += filter(None, [python_checks.wait_in(node, script.path, scope, guarded)])
            block.writes += python_checks.writes_in(node, script.path, scope)
    if check := python_checks.check_in(node, scope, guarded):
        block.checks.append(check)
    has_guard = isinstance(node, ast.If) or bool(getattr(node, "handlers", None))
    for child in ast.iter_child_nodes(node):
        _read_python(child, script, block, groups, scope, guarded=guarded or has_guard)


def _python_block(function: _Function, script: WrittenScript, groups: tuple[str, ...]) -> Block:
    marks = [each for mark in function.decorator_list for each in ast.walk(mark)]
    if any(isinstance(each, ast.keyword) and each.arg == "autouse" for each in marks):
        return script.functions.setdefault(function.name, script.rest)
    if not function.name.startswith("test"):
        return script.functions.setdefault(function.name, Block())
    skipped = any(isinstance(each, ast.Attribute) and each.attr in _SKIPS for each in marks)
    script.tests[groups, function.name] = Block(skipped=skipped)
    return script.tests[groups, function.name]
