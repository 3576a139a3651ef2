"""A store's private Postgres: no TCP port, and a socket in a folder that only its user can enter.

A small shell stands between us and the server, and waits on a pipe from us. The pipe closes
however we end, SIGKILL included, and the shell then stops the server. Both inherit the lock on the
data, so whoever holds that lock next knows that no earlier server is left.
"""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from qamem.domain.errors import UnavailableError
from qamem.pg_index import cluster
from qamem.pg_index.cache import Progress, lock, make_folder
from qamem.pg_index.programs import quiet

_START_SECONDS = 60
_STOP_SECONDS = 5
# TERM reaches a server that has no handlers yet, INT one that has, and CONT one that is frozen.
_KEEPER = """
sockets=$1; shift
exec 3<&0
"$@" & server=$!
{ read -r _ <&3; kill -TERM $server; kill -INT $server; kill -CONT $server; } & watcher=$!
wait $server
kill $watcher 2>/dev/null; wait
rm -rf "$sockets"
"""
_SETTINGS = {
    "listen_addresses": "",
    "unix_socket_permissions": "0700",
    # A crash may cost the last commits. The cursor is lost with them, so they are simply redone.
    "synchronous_commit": "off",
    "wal_level": "minimal",
    "max_wal_senders": "0",
    "min_wal_size": "2MB",
    "max_wal_size": "256MB",
    # Only pages that are used take memory, and this holds the graph of 100,000 vectors.
    "shared_buffers": "256MB",
    "wal_buffers": "1MB",
    # Files in the data folder go with it. Segments in /dev/shm would outlive a kill.
    "dynamic_shared_memory_type": "mmap",
    "io_method": "sync",
    "max_logical_replication_workers": "0",
    # Statements hold users' questions.
    "log_min_error_statement": "panic",
    "log_checkpoints": "off",
}


class PrivatePostgres:
    """`store` is a path that exists for as long as the index is wanted. Not thread-safe."""

    def __init__(self, store: Path) -> None:
        self._store = store.resolve()
        self.home = cluster.home_of(self._store)
        self._data = self.home / "data"
        self._keeper: subprocess.Popen[bytes] | None = None
        self._sockets = ""

    @property
    def pid(self) -> int | None:
        """The server's process id, while it accepts connections."""
        if not self._keeper or self._keeper.poll() is not None:
            return None
        lines = self._pid_file()
        return int(lines[0]) if lines[7:8] == ["ready"] else None

    def start(self, progress: Progress = quiet, *, fresh: bool = False) -> str:
        """Start or restart, and return the DSN. Data that will not start is thrown away."""
        self.stop()
        programs, template = cluster.installation(progress)
        account = cluster.server_account()
        try:
            make_folder(self.home)
            with lock(self.home / "lock", 3 * _STOP_SECONDS) as held:
                with suppress(FileExistsError):
                    (self.home / "store").symlink_to(self._store)
                if fresh or not self._data.is_dir() or not self._launch(programs, account, held):
                    cluster.fill(self._data, template, account)
                    if not self._launch(programs, account, held):
                        raise UnavailableError(f"Postgres did not start. See {self.home / 'log'}.")
        except OSError as error:
            raise UnavailableError(
                f"Postgres cannot run in {self.home}: {str(error)[:200]}. "
                "Put that right, or set QAMEM_PG_DSN to use another Postgres."
            ) from error
        cluster.sweep()
        return f"host={self._sockets} port=5432 user={cluster.ROLE} dbname=postgres"

    def stop(self) -> None:
        keeper, self._keeper = self._keeper, None
        if not keeper:
            return
        assert keeper.stdin
        keeper.stdin.close()
        try:
            keeper.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(keeper.pid, signal.SIGKILL)
            keeper.wait()
        shutil.rmtree(self._sockets, ignore_errors=True)

    def _launch(self, programs: Path, account: cluster.SystemUser, held: BinaryIO) -> bool:
        # We hold the lock, so the file is stale even if some new process now has its pid.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        # Not $TMPDIR: that may be too long for a socket, or closed to the server's user.
        self._sockets = tempfile.mkdtemp(prefix="qamem-pg-", dir="/tmp")
        cluster.hand_over(Path(self._sockets), account)
        command = [str(programs / "postgres"), "-D", str(self._data), "-k", self._sockets]
        command += [f"--{name}={value}" for name, value in _SETTINGS.items()]
        log = os.open(self.home / "log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        try:
            self._keeper = subprocess.Popen(
                ["/bin/sh", "-c", _KEEPER, "qamem-postgres", self._sockets, *command],
                stdin=subprocess.PIPE, stdout=log, stderr=log, pass_fds=[held.fileno()],
                start_new_session=True, cwd="/", env={"LC_ALL": "C", "PATH": os.defpath}, **account,
            )  # fmt: skip
        except OSError:
            shutil.rmtree(self._sockets)
            raise
        finally:
            os.close(log)
        deadline = time.monotonic() + _START_SECONDS
        while self._keeper.poll() is None and time.monotonic() < deadline:
            if self.pid:
                return True
            time.sleep(0.01)
        self.stop()
        return False

    def _pid_file(self) -> list[str]:
        try:
            text = (self._data / "postmaster.pid").read_text(errors="replace")
        except OSError:
            return []
        return [line.strip() for line in text.splitlines()]
