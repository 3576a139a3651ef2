"""Where the rollups are kept: beside the store, unless nothing can be written there.

Even a read needs them caught up. So a read-only workspace is served from a copy in the private
folder of the daemon's socket, which lasts for as long as the store is open.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from qamem.client.location import Address
from qamem.daemon.store.workspace import Workspace

_NAME = "rollups.db"


@contextmanager
def rollups_file(workspace: Workspace) -> Iterator[Path]:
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
