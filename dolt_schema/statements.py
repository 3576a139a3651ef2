"""Which of a user's statements a Dolt server may be sent.

doltlite asks before each thing that a statement does. A server has no such hook, and a read-only
transaction does not stop INTO OUTFILE, so here the words are read first. Comments are cut out of
what is sent: MySQL runs some of them, and Dolt has a kind that MySQL lacks.
"""

import re
from collections.abc import Mapping
from itertools import pairwise

from qamem.dolt_schema.engine import READING_FUNCTIONS, EngineError

_TOKEN = re.compile(
    r"""(?P<comment> (?:--|\#|//)[^\n]* | /\*.*?(?:\*/|\Z) )
      | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | [a-z_]\w* | .""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_OPENINGS = {"select", "with", "values", "table", "show", "describe", "desc", "explain"}
# A number may run straight into a keyword, as in 1e0INTO.
_WRITING_WORD = re.compile(r"(e\d*)?(into|insert|replace|update|delete|call|outfile|dumpfile)|;")
_ALSO_FUNCTIONS = {"insert", "replace"}
_WRITING_FUNCTIONS = {"load_file", "get_lock"}


def reading_only(sql: str) -> str:
    """The statement as it is to be sent. Raises EngineError if it might do more than read."""
    tokens = [" " if match["comment"] else match[0] for match in _TOKEN.finditer(sql)]
    statement = "".join(tokens).strip().removesuffix(";")
    words = _words(statement)
    if next((word for word in words if word != "("), None) not in _OPENINGS:
        raise EngineError("it is not a query", "forbidden")
    for word, following in pairwise([*words, ""]):
        if following == "(" and word in _ALSO_FUNCTIONS:
            continue
        if _WRITING_WORD.fullmatch(word) or (following == "(" and _writes(word.strip('`"'))):
            raise EngineError(f"it has {word.upper()}", "forbidden")
    return statement


def with_tables(statement: str, tables: Mapping[str, str]) -> str:
    """The statement, with a query standing for each of these tables that it names.

    One that asks for a table `AS OF` a commit gets the stored rows.
    """
    words = [word.strip("`") for word in _words(statement)]
    named = ", ".join(f"{name} AS ({query})" for name, query in tables.items() if name in words)
    if not named or words[0] not in ("select", "with", "(") or ("as", "of") in pairwise(words):
        return statement
    if own := re.match(r"with\s+(recursive\s+)?", statement, re.IGNORECASE):
        return f"{own[0]}{named}, {statement[own.end() :]}"
    return f"WITH {named} {statement}"


def _words(statement: str) -> list[str]:
    return [match[0].lower() for match in _TOKEN.finditer(statement) if not match[0].isspace()]


def _writes(function: str) -> bool:
    if function.startswith("dolt_"):
        return function not in READING_FUNCTIONS
    return function in _WRITING_FUNCTIONS
