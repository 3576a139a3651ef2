"""Connections to one Postgres, private or shared, on which no wait is without a bound.

A server's own timeouts do not help when it is frozen or the network has gone quiet, so the bound is
kept on our side. Every failure leaves as an UnavailableError that holds nothing of the DSN.

A pooler may lend the server's session to another client after any transaction. Behind one, each use
of a connection is therefore one transaction, whose settings end with it, and nothing is prepared.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psycopg
from psycopg.abc import PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import TupleRow

from qamem.domain.errors import UnavailableError

T = TypeVar("T")

READ_SECONDS = 3.0
WRITE_SECONDS = 60.0
_CONNECT_SECONDS = 3
_MOST_IDLE = 4
# Corrupt data or a corrupt index; a relation's file, a table or the database gone missing.
_DAMAGE = ("XX", "58P01", "42P01", "3D000", "3F000")


class DamagedError(UnavailableError):
    """Postgres answers, but the index in it is not whole. Making it afresh will help."""


class PostgresConnection(psycopg.Connection[TupleRow]):
    patience = READ_SECONDS
    pooled = False
    _settings: Mapping[str, str] = {}

    def set(self, settings: Mapping[str, str]) -> None:
        """For this use of the connection and all later ones."""
        if changed := dict(settings.items() - self._settings.items()):
            self._settings = {**self._settings, **changed}
            self._send(changed)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        if not self.pooled:
            yield
            return
        with self.transaction():
            self._send(self._settings)
            yield

    def notice_pooler(self) -> None:
        """A pooler greets its client with a process id of its own making."""
        serving = self.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
        self.pooled = serving != (self.info.backend_pid,)
        self.prepare_threshold = None if self.pooled else 1

    def _send(self, settings: Mapping[str, str]) -> None:
        self.execute(
            "SELECT set_config(name, value, %s) FROM unnest(%s::text[], %s::text[]) s(name, value)",
            [self.pooled, list(settings), list(settings.values())],
            prepare=False,
        )

    def wait(self, gen: PQGen[T], interval: float = 0.1, timeout: float | None = None) -> T:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError:
            # A rollback would only wait on the same silent server.
            self.pgconn.finish()
            raise


class ConnectionPool:
    """`prepare` is run on each new connection. Thread-safe."""

    def __init__(self, dsn: str, prepare: Callable[[PostgresConnection], None]) -> None:
        try:
            self._options: dict[str, Any] = conninfo_to_dict(dsn)
        except psycopg.Error:
            raise UnavailableError(
                "QAMEM_PG_DSN is not a connection string. "
                "It should look like postgresql://user:password@host/database."
            ) from None
        self._options.setdefault("connect_timeout", _CONNECT_SECONDS)
        self._options.setdefault("application_name", "qamem")
        self._prepare = prepare
        self._idle: list[PostgresConnection] = []
        self._closed = False

    @contextmanager
    def connection(self, patience: float = READ_SECONDS) -> Iterator[PostgresConnection]:
        """In autocommit, unless it is pooled. `patience` bounds each statement, in seconds."""
        connection = None
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = PostgresConnection.connect(
                    autocommit=True, client_encoding="utf8", **self._options
                )
                connection.notice_pooler()
                with connection.in_use():
                    self._prepare(connection)
            connection.patience = patience
            with connection.in_use():
                yield connection
            if not self._closed and len(self._idle) < _MOST_IDLE:
                self._idle.append(connection)
                connection = None
        except psycopg.Error as error:
            raise self._explained(error) from None
        finally:
            if connection:
                connection.close()

    def close(self) -> None:
        self._closed = True
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _explained(self, error: psycopg.Error) -> UnavailableError:
        cause = error.diag.message_primary or str(error).partition("\n")[0].split("failed: ")[-1]
        if password := self._options.get("password"):
            cause = cause.replace(password, "…")
        # Hosts and users are quoted, and a mistyped DSN may have put a password in either.
        cause = re.sub(r"\".*\"|'.*'", "…", cause).removeprefix("FATAL:").strip()
        if (error.sqlstate or "").startswith(_DAMAGE):
            return DamagedError(f"The index in Postgres is damaged: {cause}. It will be rebuilt.")
        return UnavailableError(f"Postgres cannot be used: {cause}.")
