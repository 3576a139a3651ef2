"""The tests that a script declares, and the checks in it whose values no run records."""

import ast
from collections.abc import Iterator

from qamem.domain.diagnosis.written_checks import Block, WrittenCheck, WrittenScript
from qamem.domain.errors import InputError
from qamem.domain.locators.tokens import HOLE, string_value, tokenise
from qamem.domain.timeline.error_text import javascript_name
from qamem.evidence.files import python_syntax
from qamem.evidence.repo_scan import js_syntax
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

# A run shows all that these expect, and which element they found.
_RECORDED = frozenset({
    "toBeAttached", "toBeChecked", "toBeDisabled", "toBeEditable", "toBeEmpty", "toBeEnabled",
    "toBeFocused", "toBeHidden", "toBeInViewport", "toBeVisible", "toContainClass",
    "toContainText", "toHaveAccessibleName", "toHaveAttribute", "toHaveClass", "toHaveCount",
    "toHaveId", "toHaveRole", "toHaveText", "toHaveTitle", "toHaveURL", "toPass",
})  # fmt: skip
_SAME_AS = {"toEqual": "toBe", "toStrictEqual": "toBe"}
_SKIPS = ("skip", "fixme", "fail", "skipif", "xfail")
_LITERALS = ("string", "template_string", "number", "regex", "true", "false", "null", "undefined")
_TAKES_A_SELECTOR = frozenset({
    "evaluate", "frame_locator", "get_attribute", "get_by_role", "get_by_test_id", "inner_text",
    "input_value", "is_checked", "is_enabled", "is_visible", "locator", "nth", "query_selector",
    "query_selector_all", "text_content",
})  # fmt: skip
_SIGNS = {
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.In: "in", ast.NotIn: "not in", ast.Is: "is", ast.IsNot: "is not", ast.Not: "not",
    ast.Or: "or",
}  # fmt: skip
_Function = ast.FunctionDef | ast.AsyncFunctionDef


def read_script(path: str, text: str) -> WrittenScript:
    """Empty for a file that is neither Python nor JavaScript, or cannot be parsed."""
    script, content = WrittenScript(), text.encode(errors="replace")
    try:
        if path.endswith(".py"):
            _read_python(python_syntax.parse(content), script, script.rest, (), guarded=False)
        elif path.endswith(("js", "ts", "jsx", "tsx")):
            _read_javascript(js_syntax.parse(path, content), script, script.rest, (), guarded=False)
    except (InputError, RecursionError):
        return WrittenScript()
    return script


def _read_javascript(
    node: JsNode, script: WrittenScript, block: Block, groups: tuple[str, ...], *, guarded: bool
) -> None:
    if node.type in ("identifier", "property_identifier", "shorthand_property_identifier_pattern"):
        block.names.add(node.source)
    elif node.type == "variable_declarator" and (value := node.field("value")):
        if value.type in (*_LITERALS, "array", "object", "unary_expression"):
            script.constants[node.word("name")] = _javascript_literals(value)
    elif node.type == "call_expression":
        callee, title = node.word("function").split("."), _declared_title(node)
        skipped = callee[-1] in _SKIPS and callee[0] in ("test", "it")
        if title is not None and "describe" in callee:
            groups = (*groups, title)
        elif title is not None and (len(callee) == 1 or skipped or callee[-1] == "only"):
            block = script.tests[groups, title] = Block(skipped=skipped)
        elif check := _javascript_check(node, guarded):
            block.checks.append(check)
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
    return _text(arguments[0]) if arguments[0].type in ("string", "template_string") else HOLE


def _function_name(node: JsNode) -> str:
    if node.type in ("function_declaration", "method_definition"):
        return node.word("name")
    value = node.field("value") or node.field("right")
    if value is None or value.type not in FUNCTIONS:
        return ""
    named = node.word("name") or node.word("key") or node.word("property") or node.word("left")
    return named.rpartition(".")[2]


def _javascript_check(call: JsNode, guarded: bool) -> WrittenCheck | None:
    callee, negated = call.field("function"), False
    matcher = callee.word("property") if callee and callee.type == "member_expression" else ""
    while callee and callee.type == "member_expression":
        negated |= callee.word("property") == "not"
        callee = callee.field("object")
    is_check = callee and callee.word("function").partition(".")[0] == "expect"
    if not is_check or not matcher.startswith("to") or matcher in _RECORDED:
        return None
    values = [each for each in call.arguments if "timeout" not in each.properties()]
    return WrittenCheck(
        matcher="not." * negated + _SAME_AS.get(matcher, matcher),
        literals=tuple(each for value in values for each in _javascript_literals(value)),
        names=tuple(name.source for value in values for name in value.find("identifier")),
        guarded=guarded,
        line=call.place.line,
    )


def _javascript_literals(node: JsNode) -> tuple[str, ...]:
    return tuple(
        " ".join(_text(each).split()) if "string" in each.type else each.source
        for each in node.find(*_LITERALS)
    )


def _text(string: JsNode) -> str:
    tokens = tokenise(string.source, python=False)
    return string_value(tokens[0], python=False) if tokens and tokens[0].kind == "string" else ""


def _read_python(
    node: ast.AST, script: WrittenScript, block: Block, groups: tuple[str, ...], *, guarded: bool
) -> None:
    match node:
        case ast.ClassDef(name=name):
            groups = (*groups, name)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            block = _python_block(node, script, groups)
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.arg(arg=name):
            block.names.add(name)
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            if not any(isinstance(each, ast.Call) for each in ast.walk(value)):
                script.constants[name] = tuple(_python_literals(value))
    if check := _python_check(node, guarded):
        block.checks.append(check)
    has_guard = isinstance(node, ast.If) or bool(getattr(node, "handlers", None))
    for child in ast.iter_child_nodes(node):
        _read_python(child, script, block, groups, guarded=guarded or has_guard)


def _python_block(function: _Function, script: WrittenScript, groups: tuple[str, ...]) -> Block:
    if not function.name.startswith("test"):
        return script.functions.setdefault(function.name, Block())
    marks = (each for mark in function.decorator_list for each in ast.walk(mark))
    skipped = any(isinstance(each, ast.Attribute) and each.attr in _SKIPS for each in marks)
    script.tests[groups, function.name] = Block(skipped=skipped)
    return script.tests[groups, function.name]


def _python_check(node: ast.AST, guarded: bool) -> WrittenCheck | None:
    values: list[ast.expr]
    match node:
        case ast.Assert(test=test):
            signs = [_SIGNS[type(each)] for each in ast.walk(test) if type(each) in _SIGNS]
            matcher, values = " ".join(["assert", *signs]), [test]
        case ast.Call(func=ast.Attribute(ast.Call(ast.Name("expect")), name), args=values):
            matcher = name
            if javascript_name(name.removeprefix("not_")) in _RECORDED:
                return None
        case _:
            return None
    names = (each.id for value in values for each in ast.walk(value) if isinstance(each, ast.Name))
    literals = (each for value in values for each in _python_literals(value))
    return WrittenCheck(matcher, tuple(literals), tuple(names), guarded, node.lineno)


def _python_literals(node: ast.AST) -> Iterator[str]:
    """A selector says how to find an element, and not what is expected of it."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(value=value):
            yield str(value)
        case ast.Call(func=ast.Attribute(attr=name), args=selectors) if name in _TAKES_A_SELECTOR:
            children = [child for child in children if child not in selectors]
    for child in children:
        yield from _python_literals(child)
