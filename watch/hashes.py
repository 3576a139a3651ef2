"""The content hash of a script as it is right now, at the price of one `stat`.

A cached hash is good while the file's inode, size and times are unchanged. Timestamps are coarse,
though: a second write within the same tick leaves them as they were. So, as in git, a file that was
read soon after it was written is read again next time.
"""

import os
import stat
import time
from operator import attrgetter
from pathlib import Path

from qamem.client.text import decode
from qamem.domain.base import script_hash

MAX_SCRIPT_BYTES = 32 * 1024 * 1024

# The coarsest tick in common use is FAT's.
_TICK_NS = 2_000_000_000

_Stamp = tuple[int, ...]
_stamp_of = attrgetter("st_dev", "st_ino", "st_size", "st_mtime_ns", "st_ctime_ns")


class ScriptHashes:
    """Paths are relative to `root`. One that leads outside it, or to no plain file, is missing.

    Safe to share between threads: an entry is replaced whole and checked on every use.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._prefix = f"{self.root}{os.sep}"
        self._cache: dict[str, tuple[_Stamp, str]] = {}

    def hash_of(self, path: str) -> str | None:
        cached = self._cache.get(path)
        if cached is not None and cached[0] == self._stamp(path):
            return cached[1]
        self._cache.pop(path, None)
        now = time.time_ns()
        read = self._read(path)
        if read is None:
            return None
        status, content = read
        digest = script_hash(content)
        if min(abs(now - status.st_mtime_ns), abs(now - status.st_ctime_ns)) > _TICK_NS:
            self._cache[path] = _stamp_of(status), digest
        return digest

    def exists(self, path: str) -> bool:
        """At the price of one `stat`, for a path that most likely does not."""
        return self._stamp(path) is not None

    def text_of(self, path: str) -> str | None:
        """With its line ends as they are, so that offsets into it can patch the file."""
        read = self._read(path)
        return decode(read[1]) if read else None

    def locate(self, path: str) -> Path | None:
        """Where `path` leads once links are followed, if that is inside the root."""
        try:
            real = Path(os.path.realpath(self.root / path))
        except (OSError, ValueError):
            return None
        return real if real.is_relative_to(self.root) else None

    def _stamp(self, path: str) -> _Stamp | None:
        try:
            # Every request comes through here for every script, and a Path would triple the cost.
            return _stamp_of(os.stat(self._prefix + path))  # noqa: PTH116
        except (OSError, ValueError):
            return None

    def _read(self, path: str) -> tuple[os.stat_result, bytes] | None:
        real = self.locate(path)
        if real is None:
            return None
        try:
            with open(real, "rb", opener=_without_waiting) as file:
                status = os.fstat(file.fileno())
                if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_SCRIPT_BYTES:
                    return None
                return status, file.read()
        except OSError:
            return None


def _without_waiting(path: str, flags: int) -> int:
    """Opening a named pipe would block, and the last name may have just become a link."""
    return os.open(path, flags | os.O_NONBLOCK | os.O_NOFOLLOW)
