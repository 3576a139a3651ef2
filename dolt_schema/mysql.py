"""Plain SQL over MySQL's protocol: the part of the server engine that is not Dolt's own.

A dropped connection is made again before the next statement. A statement is never sent twice: one
that is cut off fails, with its transaction, and whoever asked may ask again.
"""

import ssl
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias
from urllib.parse import unquote, urlsplit

import pymysql
from pymysql.cursors import Cursor

from qamem.dolt_schema.engine import Cell, EngineError, Row, Rows, Trouble, marks
from qamem.dolt_schema.statements import reading_only, with_tables
from qamem.dolt_schema.views import full_tables
from qamem.domain.errors import InputError

MySQLConnection: TypeAlias = "pymysql.Connection[Cursor]"

_CONNECT_SECONDS = 10
_STATEMENT_SECONDS = 600  # a push or a garbage collection is one statement
_TROUBLES: dict[object, Trouble] = {
    **dict.fromkeys((0, 1053, 2003, 2006, 2013), "unreachable"),
    1021: "disk", 1114: "disk", 1205: "busy", 1213: "busy", 1290: "read_only", 1792: "forbidden",
}  # fmt: skip


@dataclass(frozen=True)
class ServerAddress:
    host: str
    port: int
    user: str
    password: str = field(repr=False)
    database: str
    tls: bool = False

    @classmethod
    def from_url(cls, url: str) -> "ServerAddress":
        with suppress(ValueError):
            parts = urlsplit(url)
            database = unquote(parts.path.strip("/"))
            known = parts.scheme == "mysql" and parts.query in ("", "tls=true")
            if known and parts.hostname and database and "@" not in database:
                user, password = unquote(parts.username or "root"), unquote(parts.password or "")
                port = parts.port or 3306
                return cls(parts.hostname, port, user, password, database, bool(parts.query))
        raise InputError(
            "The setting dolt_url must look like mysql://user:password@host:3306/database, with "
            "?tls=true at the end for TLS. Write a password's punctuation as in a URL: @ is %40."
        )

    def __str__(self) -> str:
        return f"mysql://{self.host}:{self.port}/{self.database}"

    def connect(self, seconds: float = _STATEMENT_SECONDS) -> MySQLConnection:
        tls = ssl.create_default_context() if self.tls else None
        with _translated():
            return pymysql.connect(
                host=self.host, port=self.port, user=self.user, password=self.password.encode(),
                database=self.database or None, charset="utf8mb4", autocommit=True,
                sql_mode="STRICT_ALL_TABLES", ssl=tls,
                connect_timeout=_CONNECT_SECONDS, read_timeout=seconds, write_timeout=seconds,
            )  # fmt: skip

    def ask(self, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
        """Run one statement on a connection of its own, outside any database."""
        with closing(replace(self, database="").connect(_CONNECT_SECONDS)) as link:
            return _run(link, sql, parameters)

    def create_database(self) -> None:
        """Unless it exists: a user who was given one may have no right to make any."""
        if (self.database,) not in self.ask("SHOW DATABASES").rows:
            self.ask(f"CREATE DATABASE {_quoted(self.database)} COLLATE utf8mb4_0900_bin")


class MySQL:
    """`locate` says where the server is now, and may start it."""

    def __init__(self, locate: Callable[[], ServerAddress]) -> None:
        self._locate = locate
        self._link: MySQLConnection | None = None
        self._in_transaction = False

    def close(self) -> None:
        self.disconnect()

    def disconnect(self) -> None:
        link, self._link = self._link, None
        if link and link.open:
            link.close()

    def _live(self) -> MySQLConnection:
        if self._link and not self._in_transaction:
            try:
                self._link.ping(reconnect=False)
            except pymysql.Error:
                self.disconnect()
        self._link = self._link or self._locate().connect()
        return self._link

    def run(self, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
        return _run(self._live(), sql, parameters)

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks(columns)})"
        with _translated(), self._live().cursor() as cursor:
            cursor.executemany(sql.replace("?", "%s"), rows)

    def select(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> list[Row]:
        sql = f"SELECT {', '.join(columns)} FROM {table} WHERE {columns[0]} IN ({marks(keys)})"
        return self.run(sql, keys).rows

    @contextmanager
    def transaction(self) -> Iterator[None]:
        # After START TRANSACTION, a CREATE TABLE would leave what follows it to commit by itself.
        self.run("SET autocommit = 0")
        self._in_transaction = True
        try:
            yield
            self.run("COMMIT")
            self.run("SET autocommit = 1")
        except BaseException:
            self.disconnect()  # the one rollback that works whatever went wrong
            raise
        finally:
            self._in_transaction = False

    def tables(self) -> set[str]:
        return {str(row[0]) for row in self.run("SHOW TABLES").rows}

    def query(self, sql: str, limit: int, seconds: float) -> Rows:
        statement, address, late = reading_only(sql), self._locate(), threading.Event()
        with closing(address.connect(seconds + _CONNECT_SECONDS)) as link:
            [session] = _run(link, "SELECT CONNECTION_ID()").rows
            schema = _quoted(address.database)
            statement = with_tables(statement, full_tables(schema, lambda sql: _run(link, sql)))
            _run(link, "SET sql_select_limit = ?", [limit])
            _run(link, "START TRANSACTION READ ONLY")

            def interrupt() -> None:
                late.set()
                with suppress(EngineError):
                    address.ask("KILL QUERY ?", session)

            timer = threading.Timer(seconds, interrupt)
            timer.start()
            try:
                found = _run(link, statement)
            finally:
                timer.cancel()
                if late.is_set():  # some statements end quietly when killed, with half an answer
                    raise EngineError("interrupted", "timeout")
        return Rows(found.columns, found.rows[:limit])


def _run(link: MySQLConnection, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
    with _translated(), link.cursor() as cursor:
        cursor.execute(sql.replace("?", "%s") if parameters else sql, parameters or None)
        names = [column[0] for column in cursor.description or ()]
        return Rows(names, [tuple(map(_cell, row)) for row in cursor.fetchall()])


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def _cell(value: Any) -> Cell:
    if value is None or isinstance(value, str | int | float):
        return value
    return value.hex() if isinstance(value, bytes) else str(value)


@contextmanager
def _translated() -> Iterator[None]:
    try:
        yield
    except pymysql.Error as error:
        code, message = error.args[0], error.args[-1]
        raise EngineError(str(message or "the connection was lost"), _TROUBLES.get(code)) from None
