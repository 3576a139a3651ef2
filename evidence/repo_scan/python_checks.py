"""The check, the wait or the page script that one Python statement or call spells."""

import ast
from collections.abc import Iterator, Mapping, Sequence

from qamem.domain.diagnosis.page_claims import READS, Code, Spelling
from qamem.domain.diagnosis.page_code import PageWrite, Wait
from qamem.domain.diagnosis.written_checks import WrittenCheck
from qamem.domain.locators.tokens import HOLE
from qamem.domain.timeline.error_text import javascript_name
from qamem.evidence.repo_scan import js_page_code
from qamem.evidence.repo_scan.js_page_code import INSERTS, SCRIPTS, WAITS

# What each name was last given, in the function at hand or around it.
Scope = Mapping[str, ast.AST]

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
_JAVASCRIPT_NAMES = {
    "eval_on_selector": "$eval", "eval_on_selector_all": "$$eval", "expect_event": "waitForEvent",
    "expect_request": "waitForRequest", "expect_response": "waitForResponse",
}  # fmt: skip
_CODE_KEYWORDS = ("expression", "path", "predicate", "script", "url", "url_or_predicate")
_NO_EXPECTATION = ("timeout", "use_inner_text")


def check_in(node: ast.AST, scope: Scope, guarded: bool) -> WrittenCheck | None:
    values: list[ast.expr]
    match node:
        case ast.Assert(test=test):
            signs = [_SIGNS[type(each)] for each in ast.walk(test) if type(each) in _SIGNS]
            matcher, values, step_name = " ".join(["assert", *signs]), [test], ""
            spelling = _asserted(test, scope, negated=False)
        case ast.Call(ast.Attribute(ast.Call(ast.Name("expect"), subjects), matcher), values):
            name, negated = javascript_name(matcher.removeprefix("not_")), matcher[:4] == "not_"
            element = tuple(token for each in subjects[:1] for token in _code(_value(each, scope)))
            spelling = Spelling(element, "", name, negated, *_expected(_given(node), scope))
            step_name = "not." * negated + name
        case _:
            return None
    names = (each.id for value in values for each in ast.walk(value) if isinstance(each, ast.Name))
    literals = tuple(each for value in values for each in literals_in(value))
    return WrittenCheck(
        matcher, literals, tuple(names), guarded, node.lineno, step_name, spelling=spelling
    )


def wait_in(call: ast.Call, path: str, scope: Scope, guarded: bool) -> Wait | None:
    written, name = _names(call)
    if name not in WAITS or (predicate := _code_argument(call, WAITS[name], scope)) is None:
        return None
    is_function = isinstance(predicate, ast.Lambda | ast.FunctionDef)
    if name == "waitForFunction" and (script := _text(predicate)) is not None:
        conditions = js_page_code.conditions_of(js_page_code.parsed(script))
        conditions |= {_code(each.value) for each in call.keywords if each.arg == "arg"}
    elif is_function or name not in ("waitForEvent", "waitForURL"):
        conditions = _conditions(predicate)
    else:
        return None  # it has an address, which a run records
    return Wait(written, frozenset(conditions), guarded, f"{path}:{call.lineno}")


def writes_in(call: ast.Call, path: str, scope: Scope) -> list[PageWrite]:
    written, name = _names(call)
    codes: list[Code] = [(name,)] if name in INSERTS else []
    given = _given(call)
    if name in SCRIPTS and (script := _code_argument(call, SCRIPTS[name], scope)):
        text = None if any(each.arg == "path" for each in call.keywords) else _text(script)
        codes = js_page_code.writes_of(js_page_code.parsed(text)) if text else [_code(script)]
        given = given[SCRIPTS[name] + 1 :]
    tokens = [token for each in given if codes for token in _code(each)]
    return [PageWrite(written, (*code, *tokens), f"{path}:{call.lineno}") for code in codes]


def literals_in(node: ast.AST) -> Iterator[str]:
    """A selector says how to find an element, and not what is expected of it."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Constant(value=value):
            yield str(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(value=value)):
            yield f"-{value!s}"
            return
        case ast.keyword(arg="abs" | "rel" | "abs_tol" | "rel_tol" as tolerance, value=value):
            yield from (f"{tolerance}={each}" for each in literals_in(value))
            return
        case ast.Call(func=ast.Attribute(attr=name), args=selectors) if name in _TAKES_A_SELECTOR:
            children = [child for child in children if child not in selectors]
    for child in children:
        yield from literals_in(child)


def _asserted(test: ast.AST, scope: Scope, *, negated: bool) -> Spelling | None:
    match test:
        case ast.UnaryOp(ast.Not(), operand):
            return _asserted(operand, scope, negated=not negated)
        case ast.Compare(part, [ast.In() | ast.NotIn() as sign], [whole]):
            return _read(whole, "toContain", negated != isinstance(sign, ast.NotIn), [part], scope)
        case ast.Compare(left, [ast.Eq() | ast.Is() | ast.NotEq() | ast.IsNot() as sign], [right]):
            negated ^= isinstance(sign, ast.NotEq | ast.IsNot)
            found = _read(left, "toBe", negated, [right], scope)
            return found or _read(right, "toBe", negated, [left], scope)
    return _read(test, "toBeTruthy", negated, [], scope)


def _read(
    subject: ast.AST, matcher: str, negated: bool, values: Sequence[ast.AST], scope: Scope
) -> Spelling | None:
    match subject := _value(subject, scope):
        case ast.Call(ast.Attribute(text, "strip"), []):  # a web-first check ignores outer spaces
            subject = _value(text, scope)
    match subject:
        case ast.Attribute(owner, "url"):
            read, given = "url", []
        case ast.Call(ast.Attribute(owner, name)) if javascript_name(name) in READS:
            read, given = javascript_name(name), _given(subject)
        case _:
            return None
    element = _code(_value(owner, scope))
    if len(given) > (read == "getAttribute"):  # `page.text_content("#total")`
        element = ("Call", "locator", *element, *_code(given.pop(0)))
    return Spelling(element, read, matcher, negated, *_expected([*given, *values], scope))


def _expected(values: Sequence[ast.AST], scope: Scope) -> tuple[Code, bool]:
    """With whether it is a pattern."""
    tokens = tuple(token for each in values[:-1] for token in _code(each))
    match _value(values[-1], scope) if values else None:
        case None:
            return (), False
        case ast.Call(ast.Attribute(ast.Name("re"), "compile"), [ast.Constant(str(source))], []):
            return (*tokens, f"/{source}/"), True
    return (*tokens, *_code(values[-1])), False


def _conditions(predicate: ast.AST) -> set[Code]:
    """The parts of `a and b`. Each includes the statements before it, which could return early."""
    if not isinstance(predicate, ast.Lambda | ast.FunctionDef):
        return {_code(predicate)}
    names = [each.arg for each in predicate.args.args]
    *earlier, last = predicate.body if isinstance(predicate.body, list) else [predicate.body]
    before = [token for each in earlier for token in _code(each, names)]
    result = last.value if isinstance(last, ast.Return) and last.value else last
    return {(*before, *_code(each, names)) for each in _conjuncts(result)}


def _conjuncts(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [each for value in node.values for each in _conjuncts(value)]
    return [node]


def _code(node: ast.AST, parameters: Sequence[str] = ()) -> Code:
    """As for JavaScript: a name has a HOLE before it, and a parameter has its number."""
    match node:
        case ast.Constant(value=value):
            return (str(value).lower() if isinstance(value, bool) else str(value),)
        case ast.Name(id=name):
            return (f"${parameters.index(name)}" if name in parameters else HOLE + name,)
        case ast.Or():
            return ("||",)
        case ast.expr_context():
            return ()
    word = getattr(node, "attr", None) or getattr(node, "arg", None) or type(node).__name__
    parts = (token for each in ast.iter_child_nodes(node) for token in _code(each, parameters))
    return (word, *parts)


def _value(node: ast.AST, scope: Scope) -> ast.AST:
    node = scope.get(node.id, node) if isinstance(node, ast.Name) else node
    return node.value if isinstance(node, ast.Await) else node


def _text(node: ast.AST) -> str | None:
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_text(each) or "" for each in parts)
        case ast.FormattedValue(value=value):
            return ast.unparse(value)
    return None


def _given(call: ast.Call) -> list[ast.AST]:
    return [*call.args, *(each for each in call.keywords if each.arg not in _NO_EXPECTATION)]


def _code_argument(call: ast.Call, at: int, scope: Scope) -> ast.AST | None:
    named = (each.value for each in call.keywords if each.arg in _CODE_KEYWORDS)
    found = call.args[at] if len(call.args) > at else next(named, None)
    return found and _value(found, scope)


def _names(call: ast.Call) -> tuple[str, str]:
    """As it is written, and as JavaScript has it."""
    name = call.func.attr if isinstance(call.func, ast.Attribute) else ""
    return name, _JAVASCRIPT_NAMES.get(name) or javascript_name(name)
