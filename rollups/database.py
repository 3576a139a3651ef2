"""The rollups' SQLite file: one writer, and readers that never wait for it."""

import secrets
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import resources
from pathlib import Path

from qamem.domain.base import digest
from qamem.domain.errors import StoreError
from qamem.domain.pages.templates import Templates
from qamem.rollups.codec import pack
from qamem.rollups.tallies import TallyCache
from qamem.rollups.view import LineConnection, View
from qamem.rollups.writer import Writer

_SCHEMA = resources.files("qamem.rollups").joinpath("schema.sql").read_text("utf-8")
_LONGEST_LOG = 8 << 20
_WAIT_SECONDS, _TRIM_WAIT_MS = 30, 250
_DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR")


def rule_files() -> list[Path]:
    """The source that decides what the same records add up to."""
    packages = (Path(str(resources.files(f"qamem.{name}"))) for name in ("domain", "rollups"))
    return [file for package in packages for file in sorted(package.rglob("*.py"))]


@cache
def rules_version() -> str:
    """It follows from the rules themselves, so nobody has to remember to raise it."""
    return digest(_SCHEMA, [file.read_bytes() for file in rule_files()])


class Rollups:
    """Starts empty when the file is missing, damaged, another project's or another version's."""

    def __init__(self, path: Path, project: str) -> None:
        self._path = path
        self._identity = f"{project} {rules_version()}"
        self._idle: list[LineConnection] = []
        self._connecting = threading.Lock()
        self._tallies = TallyCache()
        self.damaged = False
        with self._explained():
            self._db = self._reopen() or self._create()
        self._inode = path.stat().st_ino

    @property
    def usable(self) -> bool:
        """False once the file was found damaged, or was deleted while open."""
        try:
            return not self.damaged and self._path.stat().st_ino == self._inode
        except OSError:
            return False

    @property
    def commit(self) -> str | None:
        """The commit of the store that they have reached."""
        with self.read() as view:
            return view.commit

    def serves(self, project: str) -> bool:
        return self.usable and self._identity == f"{project} {rules_version()}"

    @contextmanager
    def read(self) -> Iterator[View]:
        with self._explained():
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._another_reader()
            db.execute("BEGIN")
            try:
                yield View(db, self._tallies)
            finally:
                db.rollback()
                db.lines.clear()
                self._idle.append(db)

    @contextmanager
    def write(self) -> Iterator[Writer]:
        """One transaction, undone by any exception. The caller keeps writers apart."""
        with self._explained():
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                self._db.lines.clear()
                yield (writer := Writer(self._db, self._tallies))
            self._tallies.adopt(writer.counted)

    def trim_log(self) -> None:
        """Empty a long WAL. SQLite cannot by itself, while a reading spans each write.

        The caller keeps writers out. If a reader is in the way, the next call tries again.
        """
        with suppress(OSError, sqlite3.Error):
            if Path(f"{self._path}-wal").stat().st_size > _LONGEST_LOG:
                self._db.execute(f"PRAGMA busy_timeout = {_TRIM_WAIT_MS}")
                try:
                    self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
                finally:
                    self._db.execute(f"PRAGMA busy_timeout = {_WAIT_SECONDS * 1000}")

    def close(self) -> None:
        with suppress(IndexError):  # a reader may take the last one first
            while True:
                self._idle.pop().close()
        self._db.close()

    def delete(self) -> None:
        """Readings under way end on the old file. No new one reaches the file that follows it."""
        with self._connecting:
            self.damaged = True
        self.close()
        self._unlink()

    def _another_reader(self) -> LineConnection:
        with self._connecting:
            if not self.usable:
                raise StoreError(f"{self._path} is being rebuilt. Try again.")
            return self._connect()

    def _reopen(self) -> LineConnection | None:
        db = None
        try:
            db = self._connect()
            kept = db.execute("SELECT value FROM meta WHERE name = 'identity'").fetchone()
            if kept == (self._identity,):
                return db
        except sqlite3.DatabaseError as error:
            # A full disk says nothing against the file, and leaves no room to make another.
            if error.sqlite_errorname.startswith(_NO_ROOM):
                raise
        if db is not None:
            db.close()
        return None

    def _create(self) -> LineConnection:
        self._unlink()
        db = self._connect()
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(f"BEGIN; {_SCHEMA}")
        meta: dict[str, object] = {
            "identity": self._identity,
            "generation": secrets.token_hex(8),
            "runs": 0,
        }
        meta["templates"] = pack(Templates())
        db.executemany("INSERT INTO meta VALUES (?, ?)", meta.items())
        db.commit()
        return db

    def _connect(self) -> LineConnection:
        db = sqlite3.connect(
            self._path,
            isolation_level=None,
            check_same_thread=False,
            timeout=_WAIT_SECONDS,
            factory=LineConnection,
        )
        db.prepare()
        # A commit that a power cut undoes is simply applied again from the store.
        db.execute("PRAGMA synchronous = NORMAL")
        return db

    def _unlink(self) -> None:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            name = getattr(error, "sqlite_errorname", "")
            if name.startswith(_DAMAGE):
                self.damaged = True
                fix = "Nothing is lost: try again, and it is rebuilt from the store."
            elif name.startswith(_NO_ROOM):
                fix = "Free some disk space, and try again."
            elif name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN")):
                fix = "Make its folder writable, and try again."
            else:
                raise
            raise StoreError(f"{self._path}: {error}. {fix}") from error
