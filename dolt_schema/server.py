"""The server engine: every statement that is Dolt's own.

Table functions take only literals, which is what PyMySQL makes of parameters.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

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
from qamem.dolt_schema.mysql import MySQL, ServerAddress
from qamem.dolt_schema.supervisor import Supervisor
from qamem.domain.errors import StoreError
from qamem.domain.times import from_iso


class DoltServer(MySQL):
    kind: EngineKind = "dolt"

    def __init__(
        self, place: str, locate: Callable[[], ServerAddress], supervisor: Supervisor | None = None
    ) -> None:
        super().__init__(locate)
        self.place = place
        self._supervisor = supervisor
        self._owns_server = True

    @classmethod
    def given(cls, address: ServerAddress) -> "DoltServer":
        address.ask("SELECT 1")
        try:
            address.ask("SELECT DOLT_VERSION()")
        except EngineError:
            raise StoreError(
                f"{address} is not a Dolt server, so it could keep no history. Point dolt_url at "
                "`dolt sql-server`. Nothing was changed."
            ) from None
        address.create_database()
        return cls(str(address), lambda: address)

    @classmethod
    def supervised(cls, repository: Path, state: Path) -> "DoltServer":
        supervisor = Supervisor(repository, state)
        return cls(str(repository), supervisor.address, supervisor)

    def close(self) -> None:
        self.disconnect()
        if self._supervisor and self._owns_server:
            self._supervisor.close()

    def call(self, procedure: str, *arguments: str) -> Cell:
        if procedure == "commit":
            arguments = ("--author", f"{AUTHOR_NAME} <{AUTHOR_EMAIL}>", *arguments)
        try:
            found = self.run(f"CALL DOLT_{procedure.upper()}({marks(arguments)})", arguments)
        except EngineError as error:
            if "command denied" in str(error):
                raise EngineError(f"DOLT_{procedure.upper()}: {error}", "not_admin") from None
            raise
        return found.rows[0][0]

    def another(self) -> "DoltServer":
        second = DoltServer(self.place, self._locate, self._supervisor)
        second._owns_server = False
        return second

    def for_pushing(self, scratch: Path) -> "DoltServer":
        return self.another()

    def log(self, start: str, limit: int | None) -> list[Commit]:
        sql = "SELECT * FROM DOLT_LOG(?, '--parents')"
        found = self.run(f"{sql} LIMIT ?", [start, limit]) if limit else self.run(sql, [start])
        return [
            Commit(
                str(row["commit_hash"]),
                # --date sets the author's date, which later releases keep apart from `date`.
                from_iso(str(row.get("author_date") or row["date"])[:19]),
                str(row["message"]),
                tuple(re.findall(r"\w+", str(row["parents"] or ""))),
            )
            for row in _by_name(found)
        ]

    def tables_at(self, ref: str) -> set[str]:
        return {str(row[0]) for row in self.run("SHOW TABLES AS OF ?", [ref]).rows}

    def added_rows(
        self, table: str, columns: Sequence[str], old: str | None, new: str
    ) -> list[Row]:
        if old is None:
            found = self.run(f"SELECT * FROM {table} AS OF ?", [new])
        else:
            sql = "SELECT * FROM DOLT_DIFF(?, ?, ?) WHERE diff_type = 'added'"
            found, columns = self.run(sql, [old, new, table]), [f"to_{name}" for name in columns]
        return [tuple(row.get(name) for name in columns) for row in _by_name(found)]

    def backup(self, target: Path) -> Path:
        """A given server writes it on its own machine."""
        self.call("backup", "sync-url", f"file://{target}")
        return target

    def compact(self) -> None:
        self.call("gc")
        self.disconnect()  # some releases refuse any further use of the connection

    def size(self) -> int | None:
        if not self._supervisor:
            return None
        files = (self._supervisor.repository / ".dolt").rglob("*")
        total = 0
        for path in files:
            with suppress(FileNotFoundError):  # the server is at work on them
                total += path.stat().st_size if path.is_file() else 0
        return total

    def damage(self) -> list[str]:
        """`dolt fsck` has no SQL form, so it cannot be run for a server that is not ours."""
        return self._supervisor.fsck() if self._supervisor else []


def _by_name(found: Rows) -> list[dict[str, Cell]]:
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]
