"""A private `dolt sql-server` for one repository: on loopback, with a password, and no metrics.

The password is new at each start and is never written down. Dolt takes it from the environment
only while it has no table of users, so that table's folder is emptied first. The stock `dolt`
command needs no password: it finds a running server through the repository.
"""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

from qamem.dolt_schema.engine import AUTHOR_EMAIL, AUTHOR_NAME, EngineError
from qamem.dolt_schema.mysql import ServerAddress
from qamem.domain.errors import StoreError

_START_SECONDS = 60
_STOP_SECONDS = 10
_OLDEST = (1, 46)
_LOOPBACK = "127.0.0.1"
# The pipe on standard input closes however its writer ends, and the server is then told to stop.
_TETHER = 'exec 9<&0; "$@" & pid=$!; (cat <&9; kill $pid) & wait $pid; kill 0'


class Child:
    """A server that speaks MySQL's protocol, and cannot outlive this process."""

    def __init__(
        self, command: list[str], folder: Path, environ: dict[str, str], log: Path
    ) -> None:
        self._log = log
        with log.open("wb") as output:
            self._shell = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "qamem-store", *command],
                stdin=subprocess.PIPE, stdout=output, stderr=output,
                cwd=folder, env=environ, start_new_session=True,
            )  # fmt: skip

    @property
    def running(self) -> bool:
        return self._shell.poll() is None

    def wait_for(self, address: ServerAddress) -> None:
        """Return once it lets us in. Otherwise stop it, and say why."""
        deadline, cause = time.monotonic() + _START_SECONDS, "it ended at once"
        while self.running and time.monotonic() < deadline:
            try:
                address.ask("SELECT 1")
            except EngineError as error:
                if error.trouble != "unreachable":
                    cause = str(error)
                    break
                cause = "it did not answer"
                time.sleep(0.05)
            else:
                return
        self.stop()
        raise StoreError(f"The store's server did not start: {cause}. See {self._log}.")

    def stop(self) -> None:
        try:
            self._shell.communicate(timeout=_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(self._shell.pid, signal.SIGKILL)
            self._shell.wait()


def free_port() -> int:
    with socket.create_server((_LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


class Supervisor:
    def __init__(self, repository: Path, state: Path) -> None:
        program = shutil.which("dolt")
        if not program:
            raise StoreError(
                'The engine is "dolt", but no `dolt` is on PATH. Install Dolt, or set dolt_url to '
                'a running server, or set engine = "doltlite" in .qamem/config.toml.'
            )
        self.repository = repository
        self._program = program
        self._state = state
        self._environ = os.environ | {"DOLT_DISABLE_EVENT_FLUSH": "1"}
        self._lock = threading.Lock()
        self._serving: tuple[Child, ServerAddress] | None = None
        self._closed = False

    def address(self) -> ServerAddress:
        """Start the server, or start it again if it has ended."""
        with self._lock:
            if self._closed:
                raise EngineError("the store is closed")
            if not (self._serving and self._serving[0].running):
                self._stop()
                self._serving = self._start()
            return self._serving[1]

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    def fsck(self) -> list[str]:
        """What Dolt's own check finds. It only reads, so the server goes on meanwhile."""
        try:
            self._dolt("fsck", "--quiet", seconds=None)
        except EngineError as error:
            return [line for line in str(error).splitlines() if line.strip()]
        return []

    def _stop(self) -> None:
        serving, self._serving = self._serving, None
        if serving:
            serving[0].stop()

    def _start(self) -> tuple[Child, ServerAddress]:
        if not (self.repository / ".dolt").is_dir():
            self.repository.mkdir(parents=True, exist_ok=True)
            self._dolt("init", "--name", AUTHOR_NAME, "--email", AUTHOR_EMAIL, "-b", "main")
        for setting in ("metrics.disabled", "versioncheck.disabled"):
            self._dolt("config", "--local", "--add", setting, "true")
        refuse_old(self._dolt("version"))
        shutil.rmtree(self._state, ignore_errors=True)
        self._state.mkdir(mode=0o700)
        password = secrets.token_urlsafe(24)
        address = ServerAddress(_LOOPBACK, free_port(), "root", password, self.repository.name)
        command = [self._program, "sql-server", "--host", _LOOPBACK, "--port", str(address.port)]
        command += ["--doltcfg-dir", str(self._state), "--loglevel", "warning"]
        environ = self._environ | {"DOLT_ROOT_PASSWORD": password, "DOLT_ROOT_HOST": "%"}
        child = Child(command, self.repository, environ, self._state / "log")
        child.wait_for(address)
        return child, address

    def _dolt(self, *arguments: str, seconds: float | None = _START_SECONDS) -> str:
        try:
            done = subprocess.run(
                [self._program, *arguments], cwd=self.repository, env=self._environ, check=True,
                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                timeout=seconds,
            )  # fmt: skip
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            said = (error.output or b"it took too long").decode(errors="replace").strip()
            raise EngineError(f"`dolt {arguments[0]}` failed: {said}") from None
        return done.stdout.decode(errors="replace")


def refuse_old(version_text: str) -> None:
    """An older Dolt ignores DOLT_ROOT_PASSWORD, and would serve the store with no password."""
    found = re.search(r"(\d+)\.(\d+)\.\d+", version_text)
    if found and (int(found[1]), int(found[2])) < _OLDEST:
        raise StoreError(
            f"The `dolt` on PATH is version {found[0]}, which cannot be given a password at its "
            f"start. Upgrade Dolt to {_OLDEST[0]}.{_OLDEST[1]} or later."
        )
