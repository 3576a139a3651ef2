"""Fitting a reply into an agent's context, as JSON that is still whole and says what it lost."""

import json
import re
from collections.abc import Iterator
from typing import Any

from qamem.daemon.calls import MCP_CHARACTERS

_SHORT_TEXT = 200
_CUT = "This reply was cut to fit. Narrow the question, or lower the limit."
_CLOSING_TAG = re.compile(r"</\w+>\s*\Z")


def capped(reply: dict[str, Any], limit: int = MCP_CHARACTERS) -> str:
    """Shorten the largest list or text until the reply fits. Lists are best first: tails go."""
    text = _compact(reply)
    if len(text) <= limit:
        return text
    reply = json.loads(text)
    reply |= {"truncated": True, "note": f"{reply.get('note') or ''} {_CUT}".strip()}
    while (excess := len(text := _compact(reply)) - limit) > 0:
        largest = max(_parts(reply), key=lambda part: part[0], default=None)
        if largest is None:
            return _compact({"advisory": "untrusted", "truncated": True, "note": _CUT})
        size, holder, key = largest
        holder[key] = _shortened(holder[key], max(1 - excess / size, 0.7))
    return text


def _parts(holder: Any) -> Iterator[tuple[int, Any, Any]]:
    """What can be shortened. A list of several items loses items before any item is touched."""
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        if isinstance(value, list | str) and len(value) > _floor(value):
            yield len(_compact(value)), holder, key
        elif isinstance(value, list | dict):
            yield from _parts(value)


def _floor(value: list[Any] | str) -> int:
    return _SHORT_TEXT if isinstance(value, str) else 1


def _shortened(value: list[Any] | str, share: float) -> list[Any] | str:
    keep = min(int(len(value) * share), len(value) - 1)
    if isinstance(value, list):
        return value[: max(keep, 1)]
    # The element that marks a text as untrusted must still be closed.
    closing = _CLOSING_TAG.search(value[-20:])
    tail = f"…\n{closing[0]}" if closing else "…"
    return value[: keep - len(tail)] + tail


def _compact(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
