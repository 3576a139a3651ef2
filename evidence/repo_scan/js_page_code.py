"""What a JavaScript predicate asks for, and where a script that runs in the page may change it."""

from collections.abc import Iterator, Sequence

from qamem.domain.diagnosis.page_claims import Code
from qamem.evidence.repo_scan import js_syntax
from qamem.evidence.repo_scan.js_expressions import (
    SHORTHAND,
    bare,
    code_of,
    is_text,
    method_of,
    parameters_of,
    text_of,
    value_of,
)
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

# Which argument is the predicate.
WAITS = {
    "waitForEvent": 1, "waitForFunction": 0, "waitForRequest": 0, "waitForResponse": 0,
    "waitForURL": 0,
}  # fmt: skip
# Which argument is the script.
SCRIPTS = {
    "$$eval": 1, "$eval": 1, "addInitScript": 0, "evaluate": 0, "evaluateAll": 0,
    "evaluateHandle": 0, "waitForFunction": 0,
}  # fmt: skip
INSERTS = ("addScriptTag", "addStyleTag", "exposeBinding", "exposeFunction", "setContent")

# Calls that read, scroll or wait, by the first word of their names. Any other may write.
_HARMLESS = frozenset({
    "abs", "all", "Array", "at", "Boolean", "ceil", "char", "closest", "concat", "contains",
    "element", "elements", "ends", "entries", "every", "filter", "find", "flat", "floor", "for",
    "from", "get", "has", "includes", "index", "is", "item", "join", "key", "keys", "last", "log",
    "map", "match", "matches", "max", "min", "normalize", "now", "Number", "pad", "parse", "query",
    "reduce", "resolve", "round", "scroll", "slice", "some", "sort", "split", "starts", "String",
    "stringify", "substring", "test", "then", "to", "trim", "values",
})  # fmt: skip
_HARMLESS_NAMES = (
    "checkVisibility", "checkValidity", "clearInterval", "clearTimeout", "requestAnimationFrame",
    "setInterval", "setTimeout",
)  # fmt: skip
_IN_A_STRING = "<string>.js"
_SCROLLING = ("scrollLeft", "scrollTop")
_ASSIGNMENTS = ("assignment_expression", "augmented_assignment_expression", "update_expression")
_FRESH = ("array", "object", "new_expression")


def parsed(script: str) -> JsNode:
    """A script that is given as a string."""
    root = js_syntax.parse(_IN_A_STRING, script.encode(errors="replace"))
    only = root.children[0] if len(root.children) == 1 else root
    if only.type == "expression_statement":
        return bare(only.children[0])
    return only if only.type in FUNCTIONS else root


def script_in(argument: JsNode) -> JsNode:
    value = value_of(argument)
    value = value.properties().get("content", value)
    if value.type == "template_string" and not is_text(value):
        return parsed(value.source[1:-1].replace("${", "{"))
    return parsed(text_of(value)) if is_text(value) else value


def conditions_of(predicate: JsNode) -> set[Code]:
    """The parts of `a && b`. Each includes the statements before it, which could return early."""
    if predicate.type not in FUNCTIONS or (body := predicate.field("body")) is None:
        return {code_of(each) for each in _conjuncts(predicate)}
    names, before = parameters_of(predicate), list[str]()
    names += [each.word("name") for each in body.find("variable_declarator")]
    if body.type == "statement_block" and body.children:
        *earlier, last = body.children
        before = [token for each in earlier for token in code_of(each, names)]
        body = last.children[0] if last.type == "return_statement" and last.children else last
    return {(*before, *code_of(each, names)) for each in _conjuncts(body)}


def writes_of(script: JsNode) -> list[Code]:
    """A script that is not spelt out here, such as an imported one, counts as one write."""
    is_elsewhere = script.type in ("identifier", "member_expression", "object", "call_expression")
    if is_elsewhere and script.path != _IN_A_STRING:
        return [code_of(script)]
    declared = [each.field("name") for each in script.find("variable_declarator", *FUNCTIONS)]
    names = [each.source for at in declared if at for each in at.find("identifier", SHORTHAND)]
    own = [*(name for each in script.find(*FUNCTIONS) for name in parameters_of(each)), *names]
    nodes = script.find(*_ASSIGNMENTS, "unary_expression", "call_expression")
    return [code_of(each, own) for each in nodes if _may_write(each, own)]


def _conjuncts(node: JsNode) -> Iterator[JsNode]:
    node = bare(node)
    if node.type == "binary_expression" and node.word("operator") == "&&":
        for side in node.children:
            yield from _conjuncts(side)
    else:
        yield node


def _may_write(node: JsNode, own: Sequence[str]) -> bool:
    if node.type == "call_expression":
        owner, method = method_of(node)
        name = method or node.word("function")
        if owner is None and (name in own or bare(node.children[0]).type in FUNCTIONS):
            return False
        if name in ("replace", "replaceAll"):  # of a string, and not of `location` or a class list
            return owner is None or owner.source.endswith(("location", "classList"))
        return not (_is_harmless(name) or _is_fresh(owner))
    if node.type == "unary_expression" and node.word("operator") != "delete":
        return False
    target = bare(node.children[0])
    if target.type == "identifier":
        return target.source not in own
    return not (target.word("property") in _SCROLLING or _is_fresh(target.field("object")))


def _is_harmless(name: str) -> bool:
    end = next((at for at, letter in enumerate(name) if at and letter.isupper()), len(name))
    return name[:end] in _HARMLESS or name in _HARMLESS_NAMES


def _is_fresh(owner: JsNode | None) -> bool:
    """Whether it is a list or an object that the script made for its result."""
    value = owner and value_of(owner)
    made = value.word("constructor") if value else ""
    return value is not None and value.type in _FRESH and made in ("", "Map", "Set")
