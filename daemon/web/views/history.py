"""The store's commits, and what changed between any two."""

from itertools import groupby, islice
from typing import Annotated, NamedTuple

import msgspec

from qamem.daemon.audit.diff import MemoryDiff, review, review_branch
from qamem.daemon.calls import Call
from qamem.daemon.operations.history import Log, LogArguments, log
from qamem.daemon.registry import Arguments, Result
from qamem.domain.times import iso

Ref = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
Span = Annotated[str, msgspec.Meta(pattern=r"^\d{1,14}-\d{1,14}\Z")]
_COMMITS = 40


class CommitsQuery(Arguments):
    start: Ref = "HEAD"


class ChangesQuery(Arguments):
    start: Ref | None = msgspec.field(default=None, name="from")
    end: Ref = msgspec.field(default="HEAD", name="to")
    # Of an end that is a time, its first and last millisecond. Only the browser knows its zone.
    from_span: Span | None = None
    to_span: Span | None = None
    branch: bool = False  # in place of the ends: since this git branch left the main one
    per_kind: Annotated[int, msgspec.Meta(ge=0)] = 100
    all: bool = False


class Changes(Result):
    review: MemoryDiff | None  # None: the checkout is on no branch of its own
    since: str | None = None  # the times that were asked for, if the ends are times
    until: str | None = None
    swapped: bool = False  # the ends were given the later first


class _End(NamedTuple):
    """A date or a time stands for the whole of its day or minute, which a span takes in."""

    ref: str
    first_ms: int | None = None
    last_ms: int | None = None

    @property
    def before(self) -> str:
        return self.ref if self.first_ms is None else iso(self.first_ms - 1)

    @property
    def after(self) -> str:
        return self.ref if self.last_ms is None else iso(self.last_ms)


def commits(call: Call, query: CommitsQuery) -> Log:
    return log(call, LogArguments(query.start, _COMMITS))


def changes(call: Call, query: ChangesQuery) -> Changes:
    """The first few changes of each kind. The counts are still of all."""
    if query.branch:
        found = Changes(review_branch(call.memory, call.checkout, None))
    else:
        found = _span(call, query)
    if found.review and not query.all:
        kinds = groupby(found.review.changes, key=lambda change: change.kind)
        found.review.changes = [one for _, kind in kinds for one in islice(kind, query.per_kind)]
    return found


def _span(call: Call, query: ChangesQuery) -> Changes:
    """Always the earlier end first. Backwards, whatever was learned would read as retracted."""
    end = _end(call, query.end, query.to_span)
    if query.start is None and end.first_ms is None:
        return Changes(review(call.memory, call.checkout, None, end.ref))
    start = _end(call, query.start, query.from_span) if query.start else end
    both_times = start.first_ms is not None and end.last_ms is not None
    swapped = both_times and (start.first_ms or 0) > (end.last_ms or 0)
    found = None if swapped else review(call.memory, call.checkout, start.before, end.after)
    if found is None or found.backward:
        start, end, swapped = end, start, True
        found = review(call.memory, call.checkout, start.before, end.after)
    since, until = (None if at is None else iso(at) for at in (start.first_ms, end.last_ms))
    return Changes(found, since, until, swapped)


def _end(call: Call, ref: str, span: str | None) -> _End:
    """A tag may be named for a date."""
    if span is None or ref.strip() in call.memory.store.tags():
        return _End(ref)
    return _End(ref, *map(int, span.split("-")))
