"""What long work this process is doing, in words, for whoever is waiting on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

_under_way: dict[object, Callable[[], str]] = {}


@contextmanager
def shown(describe: Callable[[], str]) -> Iterator[None]:
    """`describe` is called from another thread, and must not wait for anything."""
    _under_way[token := object()] = describe
    try:
        yield
    finally:
        del _under_way[token]


@contextmanager
def counted(what: str, unit: str, total: int) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each amount that is done."""
    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount

    with shown(lambda: f"{what}: {done:,} of {total:,} {unit}"):
        yield advance


def current() -> str | None:
    """The outermost work first, as in `Rebuilding; Reading history: 5 of 9 records`."""
    return "; ".join(describe() for describe in list(_under_way.values())) or None
