"""Reading the store's history as it is: commits, tags and SQL."""

import math
from collections import defaultdict
from typing import Annotated

import msgspec

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.host import EMPTY
from qamem.domain.times import iso

Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]


class LogArguments(Arguments):
    ref: str = "HEAD"
    limit: Count | None = None


class LogEntry(Result):
    hash: str
    date: str
    message: str
    parents: list[str]
    tags: list[str]


class Log(Result):
    commits: list[LogEntry]
    more: bool
    note: str | None = None


@operation
def log(call: Call, arguments: LogArguments) -> Log:
    """Commits, newest first."""
    if not call.has_store:
        return Log(commits=[], more=False, note=EMPTY)
    store, limit = call.memory.store, arguments.limit
    call.memory.checkout(call.checkout).watcher.flush()
    commits = store.log(limit and limit + 1, store.resolve(arguments.ref))
    tags: defaultdict[str, list[str]] = defaultdict(list)
    for name, target in store.tags().items():
        tags[target].append(name)
    entries = [
        LogEntry(each.hash, iso(each.at), each.message, list(each.parents), tags[each.hash])
        for each in commits[:limit]
    ]
    return Log(commits=entries, more=len(commits) > len(entries))


class Tag(Result):
    name: str
    hash: str


class Tags(Result):
    tags: list[Tag]


class TagArguments(Arguments):
    name: str
    ref: str = "HEAD"


class UntagArguments(Arguments):
    name: str


@operation
def tags(call: Call, arguments: Arguments) -> Tags:
    """Every tag, by name."""
    found = call.memory.store.tags() if call.has_store else {}
    return Tags([Tag(name, target) for name, target in found.items()])


@operation(writes=True)
def tag(call: Call, arguments: TagArguments) -> Tag:
    """Name a commit."""
    memory = call.host.memory(create=False)
    memory.checkout(call.checkout).watcher.flush()
    return Tag(arguments.name, memory.store.tag(arguments.name, arguments.ref))


@operation(writes=True)
def untag(call: Call, arguments: UntagArguments) -> Tag:
    """Delete a tag. Its commit stays."""
    return Tag(arguments.name, call.host.memory(create=False).store.untag(arguments.name))


class SqlArguments(Arguments):
    query: str
    limit: Count = 1000
    seconds: Annotated[float, msgspec.Meta(gt=0, le=300)] = 30.0


class QueryResult(Result):
    columns: list[str]
    rows: list[list[str | int | float | None]]
    more: bool


@operation
def sql(call: Call, arguments: SqlArguments) -> QueryResult:
    """One read-only query."""
    found = call.memory.store.sql(arguments.query, arguments.limit + 1, arguments.seconds)
    rows = [
        # JSON has no infinity.
        [str(cell) if isinstance(cell, float) and math.isinf(cell) else cell for cell in row]
        for row in found.rows[: arguments.limit]
    ]
    return QueryResult(found.columns, rows, more=len(found.rows) > len(rows))
