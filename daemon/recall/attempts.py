"""The log of recall attempts, in `.qamem/recalls.jsonl`: local, bounded, and never in the store.

It holds no word of the question, which may hold anything, a password included.
"""

import statistics
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

MAX_BYTES = 256 * 1024
_CURRENT, _EARLIER = "recalls.jsonl", "recalls.1.jsonl"
_writing = threading.Lock()


class RecallAttempt(msgspec.Struct, rename="camel", frozen=True):
    """`found` is what the search gave, even if shadow mode then withheld it."""

    at: str
    reason: str
    mode: str
    degraded: Sequence[str]
    found: Sequence[str]
    embedding_ms: float
    database_ms: float
    total_ms: float


class Latency(msgspec.Struct):
    median: float
    p95: float


class RecallSummary(msgspec.Struct, rename="camel"):
    """Latencies are over the attempts that searched, and null while there are none."""

    attempts: int
    reasons: dict[str, int]
    degraded: int
    embedding_ms: Latency | None
    database_ms: Latency | None
    total_ms: Latency | None


def record(folder: Path, attempt: RecallAttempt) -> None:
    """A full disk, or a workspace with no store yet, must not fail the recall."""
    with _writing, suppress(OSError):
        with (folder / _CURRENT).open("ab") as file:
            file.write(msgspec.json.encode(attempt) + b"\n")
            full = file.tell() > MAX_BYTES
        if full:
            (folder / _CURRENT).replace(folder / _EARLIER)


def summary(folder: Path) -> RecallSummary:
    attempts = list(_read(folder))
    searches = [attempt for attempt in attempts if attempt.database_ms]
    return RecallSummary(
        attempts=len(attempts),
        reasons=dict(Counter(attempt.reason for attempt in attempts).most_common()),
        degraded=sum(bool(attempt.degraded) for attempt in attempts),
        embedding_ms=_latency([each.embedding_ms for each in searches if each.embedding_ms]),
        database_ms=_latency([each.database_ms for each in searches]),
        total_ms=_latency([each.total_ms for each in searches]),
    )


def _read(folder: Path) -> Iterator[RecallAttempt]:
    decoder = msgspec.json.Decoder(RecallAttempt)
    for name in (_EARLIER, _CURRENT):
        with suppress(OSError):
            for line in (folder / name).read_bytes().splitlines():
                # A kill can leave half a line.
                with suppress(ValueError):
                    yield decoder.decode(line)


def _latency(values: list[float]) -> Latency | None:
    if not values:
        return None
    return Latency(round(statistics.median(values), 2), sorted(values)[len(values) * 95 // 100])
