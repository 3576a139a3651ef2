"""Text and JSON as people save them: in any encoding that a shell or an editor leaves."""

import json
import re
from typing import TypeVar

import msgspec

from qamem.client.text import decode
from qamem.domain.errors import InputError
from qamem.domain.times import from_iso
from qamem.evidence.files import limits

T = TypeVar("T")

# An escaped backslash, a surrogate pair, or the half of one that JavaScript leaves in cut text.
_SURROGATES = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.I)
_DECODER = json.JSONDecoder(strict=False)


def plain_text(content: bytes) -> str:
    """With `\\n` line ends, and without the second byte order mark that a pipe can add."""
    return re.sub(r"\r+\n?", "\n", decode(content).lstrip("\ufeff"))


def line_of(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def whole_letters(text: str) -> str:
    """JSON text without halves of surrogate pairs, which no store can hold."""
    return _SURROGATES.sub(lambda found: r"\ufffd" if found[1] else found[0], text)


def json_at(text: str, offset: int, what: str) -> tuple[object, int]:
    """The JSON value that starts at `offset`, and where it ends."""
    try:
        return _DECODER.raw_decode(text, offset)
    except json.JSONDecodeError as error:
        rest = text[error.pos :].strip()
        if error.msg.startswith("Unterminated") or re.fullmatch(r"[\w.-]{0,5}", rest):
            cause = f"the {what} ends early. Was the run interrupted?"
        else:
            cause = f"the {what} is not valid JSON ({error.msg.lower()}). Write it again."
        raise InputError(f"line {error.lineno}: {cause}") from error
    except (RecursionError, ValueError) as error:
        raise InputError(
            f"line {line_of(text, offset)}: the {what} is nested too deeply, or holds an endless "
            "number. Write it again."
        ) from error


def shaped(value: object, shape: type[T]) -> T:
    """Check decoded JSON against a type, in which `3.0` and `"3"` are both whole numbers.

    The error names the field, and never quotes its value.
    """
    try:
        return msgspec.convert(value, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, field = str(error).rpartition(" - at `$")
        problem = re.sub(r"(?s)Invalid (enum )?value .*", "Unknown value", problem or field)
        where = f"`{field.lstrip('.')}: " if " - at `$" in str(error) else ""
        raise InputError(f"{where}{problem[0].lower()}{problem[1:]}.") from error
    except RecursionError as error:
        raise InputError(f"groups are nested past the limit of {limits.NESTING}.") from error


def moment(text: str, field: str) -> int:
    try:
        return limits.checked_time(from_iso(text.strip().upper()))
    except (ValueError, OverflowError) as error:
        raise InputError(
            f"`{field}` is not an ISO 8601 time. Write it as 2026-05-15T14:00:00Z."
        ) from error
