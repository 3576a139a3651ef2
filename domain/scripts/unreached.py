"""What a failed test would have used next, as its script shows it.

For a test that never passed, only this tells a replaced step from a deleted one, whose successor
moves up into its place. Source may hold secrets, so a locator is kept as a short digest.
"""

import re
from itertools import takewhile

from qamem.domain.base import digest
from qamem.domain.locators import find_in_source
from qamem.domain.runs import Attempt, Step

# Before the digests: the block ends, or its next statement shows what it does, or may hide it.
END, PLAIN, HIDDEN = "end", "plain", "hidden"

_LOOKED_AHEAD = 20
_NO_STATEMENT = re.compile(r"\s*(?:$|[.)\]}#*]|//|/\*)")
_ASSIGNMENT = re.compile(r"\s*(?:const |let |var |[\w.]+ *=)")
_CHECK = re.compile(r"\s*(?:await )?expect\b")
_PAGE_CALL = re.compile(r"\s*(?:await )?[\w.]*page\.(?:goto|reload|wait)")


def failed_step(attempt: Attempt) -> Step | None:
    index = attempt.failure.step if attempt.failure else None
    return None if index is None else attempt.steps[index]


def unreached_after(step: Step, script: str) -> tuple[str, ...]:
    """The locators from a step's line to the end of its block. Empty if the line is not known."""
    lines = script.split("\n")[step.line - 1 :] if step.line else []
    if not lines:
        return ()
    depth = _indent(lines[0])
    block = list(takewhile(lambda line: not line.strip() or _indent(line) >= depth, lines))
    codes = [found.locator.code for found in find_in_source("\n".join(block))]
    tokens = tuple(token(code) for code in codes[:_LOOKED_AHEAD] if code != step.locator)
    later = (line for line in block[1:] if _indent(line) == depth and not _NO_STATEMENT.match(line))
    following = next(later, None)
    if following is None:
        return END, *tokens
    return (PLAIN if _is_plain(following, step) else HIDDEN), *tokens


def token(locator: str | None) -> str:
    return digest(locator, length=5)


def _is_plain(statement: str, failed: Step) -> bool:
    """Whether its step, if it moved up, could be told from a new form of the failed one."""
    if _PAGE_CALL.match(statement) or (_CHECK.match(statement) and not failed.matcher):
        return True
    return not _ASSIGNMENT.match(statement) and any(find_in_source(statement))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
