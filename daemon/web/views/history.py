"""The store's commits, and what changed between any two."""

from itertools import groupby, islice
from typing import Annotated

import msgspec

from qamem.daemon.audit.diff import Review, review
from qamem.daemon.calls import Call
from qamem.daemon.operations.history import Log, LogArguments, log
from qamem.daemon.registry import Arguments

Ref = Annotated[str, msgspec.Meta(min_length=1, max_length=200)]
_COMMITS = 40


class CommitsQuery(Arguments):
    start: Ref = "HEAD"


class ChangesQuery(Arguments):
    start: Ref | None = msgspec.field(default=None, name="from")
    end: Ref = msgspec.field(default="HEAD", name="to")
    per_kind: Annotated[int, msgspec.Meta(ge=0, le=1000)] = 100


def commits(call: Call, query: CommitsQuery) -> Log:
    return log(call, LogArguments(query.start, _COMMITS))


def changes(call: Call, query: ChangesQuery) -> Review:
    """The first few changes of each kind. The counts are still of all."""
    whole = review(call.memory, call.checkout, query.start, query.end)
    kinds = groupby(whole.changes, key=lambda change: change.kind)
    first = [change for _, group in kinds for change in islice(group, query.per_kind)]
    return msgspec.structs.replace(whole, changes=first)
