"""Records and runs from their rows.

A test's attempts differ in little but their time and their commit. The rest is a *shape*, which is
kept once, so one more pass of an unchanged test is a short row.
"""

from functools import lru_cache
from typing import Any, TypeVar, cast

from msgspec import msgpack
from msgspec.structs import replace

from qamem.domain.base import Record
from qamem.domain.pages.templates import Templates
from qamem.domain.runs import Observation, Run
from qamem.rollups.codec import Interner, at_revision, deflate, inflate, pack, unpack_revision

R = TypeVar("R", bound=Record)

RECORDS = """SELECT key, records.body, shapes.body, revisions.body FROM records
    LEFT JOIN shapes ON shapes.id = shape LEFT JOIN revisions ON revisions.id = revision"""
RUNS = """SELECT runs.at, duration_ms, observations, shapes.body, revisions.body FROM runs
    CROSS JOIN shapes ON shapes.id = shape CROSS JOIN revisions ON revisions.id = revision"""


def record_row(record: Record, interner: Interner) -> tuple[bytes, int | None, int | None]:
    """Its body, shape and revision."""
    if not isinstance(record, Observation):
        return deflate(record), None, None
    body = pack((record.at, record.duration_ms, record.window))
    return body, interner.shape(replace(record, window=None)), interner.revision(record)


def record_from(row: Any, kind: type[R]) -> R:
    key, body, shape, revision = row
    if shape is None:
        return inflate(body, kind)
    at, duration_ms, window = msgpack.decode(body, type=tuple[int, int, tuple[int, int] | None])
    shared = at_revision(inflate(shape, Observation), unpack_revision(revision))
    return cast(R, replace(shared, key=key, at=at, duration_ms=duration_ms, window=window))


def run_shape(run: Run, interner: Interner) -> int:
    return interner.shape(replace(run, observations=()))


class RunDecoder:
    """Gives runs with their pages named by some templates."""

    def __init__(self, templates: Templates | None) -> None:
        self.templates = templates or Templates()
        named = templates.run if templates else lambda run: run
        self._shape = lru_cache(maxsize=512)(lambda body: named(inflate(body, Run)))

    def run(self, row: Any) -> Run:
        at, duration_ms, observations, shape, revision = row
        shared = at_revision(self._shape(shape), unpack_revision(revision))
        keys = tuple(observations.split())
        return replace(shared, at=at, duration_ms=duration_ms, observations=keys)


@lru_cache(maxsize=2)
def decoder_for(templates: bytes) -> RunDecoder:
    return RunDecoder(msgpack.decode(templates, type=Templates))


AS_STORED = RunDecoder(None)
