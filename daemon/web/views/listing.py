"""A long list is cut, and always says so."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from qamem.daemon.registry import Arguments, Result

T = TypeVar("T")


class Listed(Result, Generic[T]):
    rows: list[T]
    total: int


class ListQuery(Arguments):
    all: bool = False

    def cut(self, rows: Sequence[T], most: int) -> Listed[T]:
        return first(rows, len(rows) if self.all else most)


def first(rows: Sequence[T], most: int) -> Listed[T]:
    return Listed(list(rows[:most]), len(rows))
