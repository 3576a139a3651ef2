"""Where the rollups are kept, and how they reach a commit of the store, one diff at a time."""

import shutil
import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qamem.client.location import Address
from qamem.daemon.store.workspace import Workspace
from qamem.dolt_schema import Store
from qamem.domain import progress
from qamem.rollups import Rollups

_NAME = "rollups.db"
_RECORDS_PER_TRANSACTION = 20_000


@contextmanager
def rollups_file(workspace: Workspace) -> Iterator[Path]:
    """Beside the store. A read-only workspace is served from a copy beside the daemon's socket."""
    if workspace.is_writable:
        yield workspace.folder / _NAME
        return
    # The name is fixed, so that what a killed daemon has left is cleared by the next.
    aside = Path(Address(str(workspace.root)).socket).with_suffix(".rollups")
    shutil.rmtree(aside, ignore_errors=True)
    aside.mkdir()
    try:
        for name in (_NAME, f"{_NAME}-wal"):
            with suppress(FileNotFoundError, PermissionError):
                shutil.copyfile(workspace.folder / name, aside / name)
        yield aside / _NAME
    finally:
        shutil.rmtree(aside, ignore_errors=True)


def catch_up(rollups: Rollups, store: Store, target: str) -> bool:
    """False when the rollups are at a commit that `target` does not descend from."""
    reached = rollups.commit
    if reached == target:
        return True
    commits = store.path(reached, target)
    if commits is None:
        return False
    waiting = deque(commits)
    with progress.counted("Building the look-up tables", "commits", len(commits)) as advance:
        while waiting:
            with rollups.write() as writer:
                records = 0
                while waiting and records < _RECORDS_PER_TRANSACTION:
                    commit = waiting.popleft()
                    records += 1 + writer.stream(store.stream(reached, commit.hash))
                    if not waiting or records >= _RECORDS_PER_TRANSACTION:
                        writer.settle()
                    writer.reach(commit.hash, commit.at)
                    reached = commit.hash
                    advance(1)
            rollups.trim_log()
    return True


@contextmanager
def rebuilt(store: Store, target: str) -> Iterator[Rollups]:
    """Scratch rollups of one commit, made in a single step from all of its records."""
    with tempfile.TemporaryDirectory(prefix="qamem-") as folder:
        rollups = Rollups(Path(folder, "rollups.db"), store.project_id)
        try:
            with rollups.write() as writer:
                writer.stream(store.stream(None, target))
                writer.settle()
                writer.reach(target, store.commit_of(target).at)
            yield rollups
        finally:
            rollups.close()
