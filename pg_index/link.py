"""The way from a store to its mirror: through a private Postgres, or through the one in a DSN."""

import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path

from qamem.domain.base import digest
from qamem.domain.errors import UnavailableError
from qamem.pg_index import cluster
from qamem.pg_index.cache import Progress
from qamem.pg_index.database import DamagedError
from qamem.pg_index.embedder import dimensions_of
from qamem.pg_index.mirror import Mirror
from qamem.pg_index.schema import Replica
from qamem.pg_index.server import PrivatePostgres


class MirrorConnector:
    def __init__(self, store: Path, project: str, team: str, dsn: str | None, model: str) -> None:
        name = _name_of(store) if dsn else "private"
        self._replica = Replica(project, name, team, model, dimensions_of(model))
        self._postgres = dsn or PrivatePostgres(store)
        self._mirror: Mirror | None = None

    @property
    def pid(self) -> int | None:
        """The private server's process id."""
        return self._postgres.pid if isinstance(self._postgres, PrivatePostgres) else None

    def open(self, progress: Progress, *, fresh: bool) -> Mirror:
        """Connect anew, restarting a private server. `fresh` throws away what was indexed."""
        self.close()
        if isinstance(self._postgres, str):
            try:
                self._mirror = Mirror(self._postgres, self._replica, fresh=fresh)
            except DamagedError:
                self._mirror = Mirror(self._postgres, self._replica, fresh=True)
            except UnavailableError as error:
                raise UnavailableError(
                    f"{error} Check that server, or correct QAMEM_PG_DSN and run `qamem stop`. "
                    "Until then, recall matches words only."
                ) from None
            return self._mirror
        cluster.installation(progress)
        try:
            self._mirror = Mirror(self._postgres.start(fresh=fresh), self._replica)
        except UnavailableError:
            # A server that starts and then cannot be used has nothing in it worth keeping.
            self._mirror = Mirror(self._postgres.start(fresh=True), self._replica)
        return self._mirror

    def close(self) -> None:
        if self._mirror:
            self._mirror.close()
        if isinstance(self._postgres, PrivatePostgres):
            self._postgres.stop()


def _name_of(store: Path) -> str:
    """A copy keeps the token but not the place. CI runners may share a place, but not the token."""
    file, token = store / "replica", b""
    with suppress(OSError):
        if not file.exists():
            file.write_text(secrets.token_hex(16))
        token = file.read_bytes()
    return digest(socket.gethostname(), os.fsencode(store.resolve()), token, length=24)
