"""The default engine: doltlite, with the whole store in one file."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import msgspec

from qamem.dolt_schema import user_query
from qamem.dolt_schema.engine import (
    AUTHOR_EMAIL,
    AUTHOR_NAME,
    Cell,
    Commit,
    EngineError,
    EngineKind,
    Row,
    Rows,
    marks,
)
from qamem.dolt_schema.libdoltlite import Connection
from qamem.domain.errors import StoreError
from qamem.domain.times import from_iso

_ROWS_AT_ONCE = 2000
_SCAN_CACHE_KB = 4000
# A file starts with these four bytes, and then the number of its format.
_MAGIC, FILE_FORMAT = b"CTLD", 12


class Embedded:
    kind: EngineKind = "doltlite"

    def __init__(self, path: Path, *, lazy: bool = False) -> None:
        self.place = str(path)
        self._path = path
        self._connection = _connect(path, lazy=lazy)

    @classmethod
    def lazy_clone(cls, path: Path, url: str) -> "Embedded":
        """A scratch clone that fetches each piece of the remote only when it is read."""
        with closing(Connection(path)) as empty:
            empty.run("SELECT dolt_clone('--lazy', ?)", [url])
        engine = cls(path, lazy=True)
        engine.run("PRAGMA synchronous = OFF")
        return engine

    @classmethod
    def create(cls, path: Path, fill: Callable[["Embedded"], None]) -> None:
        """Make the file aside, so that `path` never holds half a store."""
        with tempfile.TemporaryDirectory(dir=path.parent, prefix="new-") as aside:
            draft = Path(aside, path.name)
            with closing(cls(draft)) as engine:
                fill(engine)
            if not path.exists():
                draft.rename(path)

    def close(self) -> None:
        self._connection.close()

    def run(self, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
        try:
            return self._connection.run(sql, parameters)
        except EngineError as error:
            # doltlite sets up none of its own functions on a file that it cannot read through.
            if re.match(r"no such (function|table|module): (dolt_|active_branch)", str(error)):
                raise EngineError("it is damaged: its history cannot be read", "damaged") from None
            raise

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None:
        cells = ", ".join(f"value ->> {place}" for place in range(len(columns)))
        sql = f"INSERT INTO {table} ({', '.join(columns)}) SELECT {cells} FROM jsonb_each(?)"
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            self.run(sql, [msgspec.json.encode(rows[start : start + _ROWS_AT_ONCE]).decode()])

    def select(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> list[Row]:
        return self._read(
            f"SELECT json_array({', '.join(columns)}) FROM {table} "
            f"WHERE {columns[0]} IN (SELECT value FROM json_each(?))",
            [msgspec.json.encode(keys).decode()],
        )

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if self._connection.read_only:  # the file may have been made writable since
            earlier, self._connection = self._connection, _connect(self._path)
            earlier.close()
        self.run("BEGIN IMMEDIATE")
        try:
            yield
            if self._connection.in_transaction:  # as it still is after dolt_commit
                self.run("COMMIT")
        except BaseException:
            with suppress(EngineError):
                self.run("ROLLBACK")
            raise

    def tables(self) -> set[str]:
        found = self.run("SELECT name FROM sqlite_schema WHERE type = 'table'")
        return {str(name) for (name,) in found.rows}

    def query(self, sql: str, limit: int, seconds: float) -> Rows:
        return user_query.ask(self._path, sql, limit, seconds)

    def call(self, procedure: str, *arguments: str) -> Cell:
        return self.run(f"SELECT dolt_{procedure}({marks(arguments)})", arguments).rows[0][0]

    def another(self) -> "Embedded":
        engine = Embedded(self._path)
        # Long work passes through the file once, so the usual 64 MB of cache would only fill up.
        engine.run(f"PRAGMA cache_size = -{_SCAN_CACHE_KB}")
        return engine

    def log(self, start: str, limit: int | None) -> list[Commit]:
        found = self._read(
            "SELECT json_array(commit_hash, date, message, ("
            "    SELECT json_group_array(parent_hash ORDER BY parent_index)"
            "    FROM dolt_commit_ancestors AS a"
            "    WHERE a.commit_hash = l.commit_hash AND parent_hash IS NOT NULL"
            ")) FROM dolt_log(?) AS l LIMIT ?",
            [start, -1 if limit is None else limit],
        )
        return [
            Commit(hash, from_iso(date), message, tuple(parents))
            for hash, date, message, parents in msgspec.convert(
                found, list[tuple[str, str, str, list[str]]]
            )
        ]

    def tables_at(self, ref: str) -> set[str]:
        return {table for table in self.tables() if self._had(table, ref)}

    def _had(self, table: str, ref: str) -> bool:
        try:
            return self.call("hashof_table", table, ref) is not None
        except EngineError as error:
            if "not found" in str(error):
                return False
            raise

    def added_rows(
        self, table: str, columns: Sequence[str], old: str | None, new: str
    ) -> list[Row]:
        if old is None:
            cells = ", ".join(columns)
            return self._read(f"SELECT json_array({cells}) FROM dolt_at_{table}(?)", [new])
        cells = ", ".join(f"to_{column}" for column in columns)
        return self._read(
            f"SELECT json_array({cells}) FROM dolt_diff_{table}(?, ?) WHERE diff_type = 'added'",
            [old, new],
        )

    def _read(self, sql: str, parameters: Sequence[Cell]) -> list[Row]:
        """Rows that come as one JSON array each, which spares a foreign call for every cell."""
        return [tuple(msgspec.json.decode(str(row))) for (row,) in self.run(sql, parameters).rows]

    def for_pushing(self, scratch: Path) -> "Embedded":
        """A push locks its file for as long as the remote takes, so it is made from a copy."""
        return Embedded(Path(shutil.copyfile(self._path, scratch / self._path.name)))

    def backup(self, target: Path) -> Path:
        copy = target.with_name(f"{target.name}.db")
        with tempfile.TemporaryDirectory(dir=target.parent, prefix="new-") as aside:
            draft = Path(aside, copy.name)
            self.run("VACUUM INTO ?", [str(draft)])
            return draft.replace(copy)

    def compact(self) -> None:
        self.call("gc")

    def size(self) -> int:
        return self._path.stat().st_size

    def damage(self) -> list[str]:
        found = self.run("PRAGMA integrity_check")
        return [str(line) for (line,) in found.rows if line != "ok"]


def refuse_newer_file(path: Path) -> None:
    """doltlite would call it "not a database"."""
    with path.open("rb") as file:
        start = file.read(8)
    found = int.from_bytes(start[4:], "little")
    if start.startswith(_MAGIC) and FILE_FORMAT < found < 256:
        raise StoreError(
            f"{path} was written by a newer doltlite: it has file format {found}, and this one "
            f"reads {FILE_FORMAT}. Upgrade qamem. Nothing was changed."
        )


def _connect(path: Path, *, lazy: bool = False) -> Connection:
    connection = Connection(path, lazy=lazy)
    try:
        if connection.run("SELECT doltlite_engine()").rows != [("prolly",)]:
            raise EngineError("it is a plain SQLite file, with no history", "damaged")
        author = "SELECT dolt_config('user.name', ?), dolt_config('user.email', ?)"
        connection.run(author, [AUTHOR_NAME, AUTHOR_EMAIL])
    except EngineError:
        connection.close()
        raise
    return connection
