"""The seam between the store and its two engines.

`Database` is plain SQL, which doltlite, Dolt and MySQL all run alike. `Engine` adds what the two
Dolts spell differently. Everything else in this package is written once, against these.
"""

import re
from collections.abc import Iterator, Sequence, Sized
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

import msgspec

from qamem.domain.errors import StoreError
from qamem.domain.times import iso

Cell = str | int | float | None
Row = tuple[Cell, ...]
EngineKind = Literal["doltlite", "dolt"]
Trouble = Literal[
    "busy", "damaged", "disk", "forbidden", "not_admin", "read_only", "timeout", "unreachable",
]  # fmt: skip

AUTHOR_NAME, AUTHOR_EMAIL = "qamem", "qamem@localhost"
# Of the functions whose names start with `dolt`, those that a user's query may call.
READING_FUNCTIONS = frozenset({
    "dolt_diff", "dolt_diff_stat", "dolt_diff_summary", "dolt_hashof", "dolt_hashof_db",
    "dolt_hashof_table", "dolt_log", "dolt_merge_base", "dolt_patch", "dolt_reflog",
    "dolt_schema_diff", "dolt_version", "doltlite_engine",
})  # fmt: skip
FIXES: dict[Trouble | None, str] = {
    "busy": "Another program is writing to it. Close that program, and try again.",
    "damaged": "Put back a backup, or move the store away and `qamem clone` from a remote.",
    "disk": "Is the disk full? Free some space, and try again. What it held is safe.",
    "not_admin": (
        "On a Dolt server, remotes, fetch, push, backup and compact need admin rights. Ask for "
        "GRANT EXECUTE ON PROCEDURE of dolt_remote, dolt_fetch, dolt_push, dolt_backup and dolt_gc."
    ),
    "read_only": "Check that you may write to it and to its folder. What it held is safe.",
    "unreachable": "Check that the Dolt server is running, and try again.",
}


class EngineSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """`path` and `url` are for Dolt: a repository to serve, or else a server that is running."""

    engine: EngineKind = "doltlite"
    path: str | None = None
    url: str | None = None


class Commit(msgspec.Struct, frozen=True):
    hash: str
    at: int  # in milliseconds, rounded down to the second
    message: str
    parents: tuple[str, ...]


class Rows(NamedTuple):
    columns: list[str]
    rows: list[Row]


class EngineError(StoreError):
    """What an engine said, in its words. The store adds the place and the fix."""

    def __init__(self, message: str, trouble: Trouble | None = None) -> None:
        super().__init__(message)
        self.trouble = trouble


class Database(Protocol):
    def run(self, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
        """Run one statement of ours, with `?` for each parameter."""

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Row]) -> None: ...

    def select(self, table: str, columns: Sequence[str], keys: Sequence[str]) -> list[Row]:
        """The present rows whose first column, of those given, is among a few hundred keys."""

    def transaction(self) -> AbstractContextManager[None]:
        """Rolled back on any exception."""

    def tables(self) -> set[str]: ...

    def query(self, sql: str, limit: int, seconds: float) -> Rows:
        """Run a user's statement, which must change nothing. Safe beside any other call."""

    def close(self) -> None: ...


class Engine(Database, Protocol):
    """A commit is named here by HEAD or by its full hash, and never in a user's words."""

    kind: EngineKind
    place: str  # how a message names the store

    def call(self, procedure: str, *arguments: str) -> Cell:
        """Call `dolt_<procedure>`, and return the first thing that it returns."""

    def another(self) -> "Engine":
        """A second connection, for long work that must hold up nothing on this one."""

    def log(self, start: str, limit: int | None) -> list[Commit]:
        """`start` and its ancestors, each before its parents."""

    def tables_at(self, ref: str) -> set[str]: ...

    def added_rows(
        self, table: str, columns: Sequence[str], old: str | None, new: str
    ) -> list[Row]:
        """A column that the table lacked at `new` reads as NULL."""

    def for_pushing(self, scratch: Path) -> "Engine":
        """As `another`, for a push. It may use the folder."""

    def backup(self, target: Path) -> Path:
        """Copy the store with its history to `target`, plus any suffix; return where it went."""

    def compact(self) -> None: ...

    def size(self) -> int | None:
        """Bytes on disk, if they are on this machine."""

    def damage(self) -> list[str]:
        """What the engine's own check finds."""


def hash_of(engine: Engine, ref: str) -> str | None:
    try:
        return str(engine.run("SELECT dolt_hashof(?)", [ref]).rows[0][0])
    except EngineError as error:
        if "invalid ref spec" in str(error):
            return None
        raise


def marks(values: Sized) -> str:
    return ", ".join("?" * len(values))


def commit_all(engine: Engine, message: str, at: int, *flags: str) -> str:
    text = re.sub(r"[\0\ud800-\udfff]", "\ufffd", message).strip() or "(no message)"
    return str(engine.call("commit", "-A", *flags, "--date", iso(at)[:19] + "Z", "-m", text))


@contextmanager
def explained(place: str) -> Iterator[None]:
    """Turn an engine's words into an error that names the store and the fix."""
    try:
        yield
    except EngineError as error:
        message = f"{place}: {str(error).rstrip('.')}. {FIXES.get(error.trouble, '')}"
        raise StoreError(message.strip()) from error
    except OSError as error:
        fix = FIXES["read_only" if isinstance(error, PermissionError) else "disk"]
        raise StoreError(f"{error.filename or place}: {error.strerror}. {fix}") from error
