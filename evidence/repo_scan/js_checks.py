"""The check, the wait or the page script that one JavaScript call spells."""

from qamem.domain.diagnosis.page_claims import READS, Code, Spelling
from qamem.domain.diagnosis.page_code import PageWrite, Wait
from qamem.domain.diagnosis.written_checks import WrittenCheck
from qamem.evidence.repo_scan import js_page_code
from qamem.evidence.repo_scan.js_expressions import (
    code_of,
    is_signed_number,
    method_of,
    text_of,
    value_of,
)
from qamem.evidence.repo_scan.js_page_code import INSERTS, SCRIPTS, WAITS
from qamem.evidence.repo_scan.js_syntax import FUNCTIONS, JsNode

LITERALS = ("string", "template_string", "number", "regex", "true", "false", "null", "undefined")
_SAME_AS = {"toEqual": "toBe", "toStrictEqual": "toBe"}
_NO_EXPECTATION = {"timeout", "useInnerText"}
_USUAL_DIGITS = 2


def check_in(call: JsNode, guarded: bool) -> WrittenCheck | None:
    callee, negated = call.field("function"), False
    matcher = method_of(call)[1]
    while callee and callee.type == "member_expression":
        negated |= callee.word("property") == "not"
        callee = callee.field("object")
    if not (callee and matcher.startswith("to")):
        return None
    if callee.word("function").partition(".")[0] != "expect":
        return None
    subject, values, digits = next(iter(callee.arguments), None), _expected(call), 0
    if matcher == "toBeCloseTo":
        digits = _USUAL_DIGITS
        if len(values) == 2 and (given := _whole_number(values[1])) is not None:
            values, digits = values[:1], given
    return WrittenCheck(
        matcher="not." * negated + _SAME_AS.get(matcher, matcher),
        literals=tuple(each for value in values for each in literals_in(value)),
        names=tuple(name.source for value in values for name in value.find("identifier")),
        guarded=guarded,
        line=call.place.line,
        step_name="not." * negated + matcher,
        has_message=len(callee.arguments) > 1,
        strictness=(digits + _is_strict(matcher, values)) * (-1 if negated else 1),
        spelling=subject and _spelling(subject, matcher, negated, values),
    )


def wait_in(call: JsNode, guarded: bool) -> Wait | None:
    name, arguments = method_of(call)[1], call.arguments
    if name not in WAITS or len(arguments) <= WAITS[name]:
        return None
    given = value_of(arguments[WAITS[name]])
    predicate = value_of(given.properties().get("predicate", given))
    if name == "waitForFunction":
        conditions = js_page_code.conditions_of(js_page_code.script_in(predicate))
        conditions |= {code_of(each) for each in arguments[1:2] if _is_argument(each)}
    elif predicate.type in FUNCTIONS or name not in ("waitForEvent", "waitForURL"):
        conditions = js_page_code.conditions_of(predicate)
    else:
        return None  # it has only options, or an address, which a run records
    return Wait(name, frozenset(conditions), guarded, _place(call))


def writes_in(call: JsNode) -> list[PageWrite]:
    name, arguments = method_of(call)[1], call.arguments
    codes: list[Code] = [(name,)] if name in INSERTS else []
    if name in SCRIPTS and len(arguments) > SCRIPTS[name]:
        codes = js_page_code.writes_of(js_page_code.script_in(arguments[SCRIPTS[name]]))
        arguments = arguments[SCRIPTS[name] + 1 :][:1]
    given = [token for each in arguments if codes for token in code_of(each)]
    return [PageWrite(name, (*code, *given), _place(call)) for code in codes]


def literals_in(node: JsNode) -> tuple[str, ...]:
    found = []
    for each in node.find(*LITERALS):
        is_negative = each.type == "number" and is_signed_number(next(each.ancestors()))
        text = " ".join(text_of(each).split()) if "string" in each.type else each.source
        found.append("-" * is_negative + text)
    return tuple(found)


def _expected(call: JsNode) -> list[JsNode]:
    """Its arguments, without the options that only say how to wait."""
    values = []
    for each in call.arguments:
        options = each.properties()
        if _NO_EXPECTATION.isdisjoint(options):
            values.append(each)
        elif not _NO_EXPECTATION.issuperset(options):
            values += [pair for pair in each.children if pair.word("key") not in _NO_EXPECTATION]
    return values


def _whole_number(node: JsNode) -> int | None:
    source = value_of(node).source
    return int(source) if source.removeprefix("-").isdecimal() and len(source) < 5 else None


def _is_strict(matcher: str, values: list[JsNode]) -> bool:
    """`toEqual` differs from `toBe` and `toStrictEqual` only for objects."""
    plain = (is_signed_number(each) or each.type in LITERALS for each in map(value_of, values))
    return matcher != "toEqual" or all(plain)


def _spelling(subject: JsNode, matcher: str, negated: bool, values: list[JsNode]) -> Spelling:
    subject = value_of(subject)
    owner, read = method_of(subject)
    if owner and read == "trim":  # a web-first check ignores outer spaces too
        owner, read = method_of(subject := value_of(owner))
    element = code_of(subject)
    if owner and read in READS:
        element, given = code_of(value_of(owner)), _expected(subject)
        if len(given) > (read == "getAttribute"):  # `page.textContent('#total')`
            element = (*element, ".", "locator", "(", *code_of(given.pop(0)), ")")
        values = [*given, *values]
    expected = tuple(token for each in values for token in code_of(each))
    is_pattern = bool(values) and value_of(values[-1]).type in ("regex", "new_expression")
    return Spelling(element, read * (read in READS), matcher, negated, expected, is_pattern)


def _is_argument(node: JsNode) -> bool:
    is_options = node.type == "object" and {"timeout", "polling"}.issuperset(node.properties())
    return not is_options and node.source not in ("null", "undefined")


def _place(call: JsNode) -> str:
    return f"{call.path}:{call.place.line}"
