"""Conclusions that are kept for as long as all that they were drawn from is unchanged."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any, NamedTuple

from msgspec import msgpack

from qamem.domain.runs import Scripts


class Conclusion(NamedTuple):
    value: Any
    commit: str | None
    scripts: Scripts  # each one that was looked at, with its hash then


class Memo:
    """The latest conclusion on each of the subjects last asked about. Threads may share it."""

    def __init__(self, room: int) -> None:
        """`room` is in bytes of the subjects and conclusions, were they written out."""
        self._room = room
        self._used = 0
        self._lock = threading.Lock()
        self._kept: OrderedDict[Hashable, tuple[Conclusion, int]] = OrderedDict()

    def get(self, subject: Hashable) -> Conclusion | None:
        with self._lock:
            if subject not in self._kept:
                return None
            self._kept.move_to_end(subject)
            return self._kept[subject][0]

    def keep(self, subject: Hashable, conclusion: Conclusion) -> None:
        size = len(repr(subject)) + len(msgpack.encode(conclusion))
        with self._lock:
            _, replaced = self._kept.pop(subject, (None, 0))
            self._kept[subject] = conclusion, size
            self._used += size - replaced
            while self._used > self._room:
                _, (_, freed) = self._kept.popitem(last=False)
                self._used -= freed
