"""`.qamem/spool/`, where captures wait until the daemon has stored them.

Each `qamem run` writes into a folder of its own, and holds a lock on it while it lives. So a run
is delivered whole, as one commit, and one that was killed leaves a folder that is anybody's.
"""

import contextlib
import fcntl
import os
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

from qamem.client import location
from qamem.client.capture.rules import RULES
from qamem.client.text import decode
from qamem.client.wire import SWITCHES

_EXIT_SECONDS = 2  # a runner that has no more to do is gone by then
_CLAIM_SECONDS = 5  # a folder is made before it is locked


def folder_of(root: str | Path) -> Path:
    return Path(root, location.FOLDER, "spool")


def create(root: str) -> Path:
    location.create_folder(root)
    folder_of(root).mkdir(exist_ok=True)
    return folder_of(root)


@contextlib.contextmanager
def claimed(root: str) -> Iterator[Path]:
    """A new folder for one run's captures. It is removed if it ends up empty."""
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=create(root)))
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield folder
    finally:
        with contextlib.suppress(OSError):
            (folder / RULES["roundEnded"]).unlink(missing_ok=True)
            folder.rmdir()
        os.close(descriptor)


def take_ended_round(folder: Path) -> bool:
    """Whether a runner ended a round of tests a while ago, as in watch mode. True once for each."""
    with contextlib.suppress(OSError):
        mark = folder / RULES["roundEnded"]
        if time.time() - mark.stat().st_mtime > _EXIT_SECONDS:
            mark.unlink()
            return True
    return False


def waiting(root: str | Path, own: str | None = None) -> list[Path]:
    """The captures that no live run is still adding to, and those in the folder named `own`."""
    spool = folder_of(root)
    runs = [run for run in spool.glob("run-*") if run.name == own or not _is_claimed(run)]
    return sorted(file for folder in (spool, *runs) for file in folder.glob("*.json"))


def tidy(root: str | Path) -> None:
    """Remove the folders that ended runs have left empty."""
    for run in folder_of(root).glob("run-*"):
        with contextlib.suppress(OSError):
            if time.time() - run.stat().st_ctime > _CLAIM_SECONDS and not _is_claimed(run):
                (run / RULES["roundEnded"]).unlink(missing_ok=True)
                run.rmdir()


def is_writing_enabled(root: str) -> bool:
    """As the daemon would answer. It is asked here, because a run must not wait for a daemon."""
    value: object = os.environ.get(SWITCHES["write_enabled"], "").strip()
    if not value:
        with contextlib.suppress(OSError, ValueError):
            text = decode(Path(root, location.FOLDER, "config.toml").read_bytes())
            value = tomllib.loads(text).get("write_enabled")
    return str(value).lower() not in ("0", "false", "no", "off")


def _is_claimed(folder: Path) -> bool:
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except FileNotFoundError:
        return False
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    finally:
        os.close(descriptor)
    return False
