"""JavaScript expressions in a form that can be compared across an edit."""

from collections.abc import Iterator, Sequence

from qamem.domain.diagnosis.page_claims import Code
from qamem.domain.locators.tokens import HOLE, string_value, tokenise
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

SHORTHAND = "shorthand_property_identifier_pattern"
_WRAPPERS = ("await_expression", "parenthesized_expression", "non_null_expression", "as_expression")
_LAYOUT = ("comment", "type_annotation", "type_arguments", ",", ";", "`")
_SAME_AS = {"?.": ".", "===": "==", "!==": "!="}


def code_of(node: JsNode, parameters: Sequence[str] = ()) -> Code:
    """A name has a HOLE before it, since it may be a constant. A parameter has its number."""
    return tuple(_tokens(node, parameters))


def text_of(string: JsNode) -> str:
    tokens = tokenise(string.source, python=False)
    return string_value(tokens[0], python=False) if tokens and tokens[0].kind == "string" else ""


def is_text(node: JsNode) -> bool:
    return node.type == "string" or (node.type == "template_string" and "${" not in node.source)


def is_signed_number(node: JsNode) -> bool:
    is_signed = node.type == "unary_expression" and node.word("operator") == "-"
    return node.type == "number" or (is_signed and node.children[0].type == "number")


def bare(node: JsNode) -> JsNode:
    """Without `await`, brackets and casts."""
    while node.type in _WRAPPERS and node.children:
        node = node.children[0]
    return node


def value_of(node: JsNode) -> JsNode:
    """What a name was declared as, if that is in this file."""
    node = bare(node)
    for scope in node.ancestors() if node.type == "identifier" else ():
        if scope.type in FUNCTIONS and node.source in parameters_of(scope):
            break
        for each in _declarations(scope):
            if each.word("name") == node.source:
                return each if each.type in FUNCTIONS else bare(each.field("value") or node)
    return node


def parameters_of(function: JsNode) -> list[str]:
    listed = function.field("parameters") or function.field("parameter")
    return [each.source for each in listed.find("identifier", SHORTHAND)] if listed else []


def method_of(call: JsNode) -> tuple[JsNode | None, str]:
    """`page` and `goto` for `page.goto()`."""
    callee = call.field("function") if call.type == "call_expression" else None
    if callee is None or callee.type != "member_expression":
        return None, ""
    return callee.field("object"), callee.word("property")


def _declarations(scope: JsNode) -> Iterator[JsNode]:
    for statement in scope.children if scope.type in ("program", "statement_block") else ():
        declared = statement.field("declaration") or statement
        if declared.type == "function_declaration":
            yield declared
        elif declared.type in ("lexical_declaration", "variable_declaration"):
            yield from declared.children


def _tokens(node: JsNode, parameters: Sequence[str]) -> Iterator[str]:
    if node.type in ("non_null_expression", "as_expression"):
        yield from _tokens(node.children[0], parameters)
    elif is_text(node):
        yield text_of(node)
    elif node.type == "identifier":
        name = node.source
        yield f"${parameters.index(name)}" if name in parameters else HOLE + name
    elif node.type == "regex" or is_signed_number(node) or not node.syntax.children:
        yield _SAME_AS.get(node.source, node.source)
    else:
        for child in node.syntax.children:
            if child.type not in _LAYOUT:
                yield from _tokens(JsNode(node.path, child), parameters)
