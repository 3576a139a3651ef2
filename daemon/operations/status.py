"""Creating the store, and saying how the daemon and its parts are."""

import os
from typing import Any

import msgspec

from qamem.client.location import Address
from qamem.client.version import VERSION
from qamem.daemon.calls import Call
from qamem.daemon.recall import attempts
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.host import EMPTY

WAIT_SECONDS = 900.0


class StatusArguments(Arguments):
    wait: bool = False


class Daemon(Result):
    pid: int
    version: str
    socket: str


class Status(Result, kw_only=True):
    workspace: str
    daemon: Daemon
    engine: str
    head: str | None = None
    runs: int = 0
    index: dict[str, Any]
    recall: dict[str, Any] | None = None
    switches: dict[str, bool]
    note: str | None = None


class Created(Result):
    workspace: str
    engine: str
    created: bool


@operation(writes=True)
def init(call: Call, arguments: Arguments) -> Created:
    """Create the store, unless there is one."""
    created = not call.has_store
    workspace = call.memory.workspace
    return Created(str(workspace.root), workspace.settings.engine, created)


@operation
def status(call: Call, arguments: StatusArguments) -> Status:
    """With `wait`, return once the index has caught up, or has failed to."""
    report = Status(
        workspace=str(call.workspace.root),
        daemon=Daemon(os.getpid(), VERSION, Address(str(call.workspace.root)).socket),
        engine=call.workspace.settings.engine,
        index={"state": "off", "pending": 0},
        switches=msgspec.structs.asdict(call.switches),
    )
    if call.has_store:
        memory = call.memory
        memory.checkout(call.checkout).watcher.flush()
        if arguments.wait:
            memory.indexer.wait(WAIT_SECONDS)
        report.head = memory.store.head()
        report.runs = memory.run_count()
        report.index = msgspec.to_builtins(memory.indexer.status())
        report.recall = msgspec.to_builtins(attempts.summary(call.workspace.folder))
    report.note = None if report.runs else EMPTY
    return report
