"""A small ctypes binding to the library in DoltHub's `doltlite` wheel.

The package itself is never imported. Its loader replaces the interpreter's `sqlite3`, may
re-execute the process, and leaves a marker that makes child processes write unversioned files.
ctypes releases the interpreter's lock for each call, so callers pass many rows as one JSON value.
"""

import ctypes
import functools
import importlib.util
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char_p, c_double, c_int, c_int64, c_void_p
from pathlib import Path

from qamem.dolt_schema.engine import Cell, EngineError, Row, Rows, Trouble
from qamem.domain.errors import StoreError

_ROW, _DONE = 100, 101
_INTEGER, _FLOAT, _TEXT, _BLOB = 1, 2, 3, 4
_OPEN_READ_ONLY, _OPEN_OR_CREATE, _OPEN_URI = 1, 6, 64
_COPY_THE_VALUE = c_void_p(-1)
_BUSY_TIMEOUT_MS = 10_000
_LIMIT_LENGTH, _LONGEST_VALUE = 0, 16 << 20
_TROUBLES: dict[int, Trouble] = {
    5: "busy", 8: "read_only", 10: "disk", 11: "damaged", 13: "disk", 14: "read_only",
    23: "forbidden", 26: "damaged",
}  # fmt: skip

_Authorizer = ctypes.CFUNCTYPE(c_int, c_void_p, c_int, c_char_p, c_char_p, c_char_p, c_char_p)
_SIGNATURES: dict[str, tuple[type | None, tuple[type, ...]]] = {
    "open_v2": (c_int, (c_char_p, POINTER(c_void_p), c_int, c_char_p)),
    "close_v2": (c_int, (c_void_p,)),
    "errmsg": (c_char_p, (c_void_p,)),
    "busy_timeout": (c_int, (c_void_p, c_int)),
    "get_autocommit": (c_int, (c_void_p,)),
    "set_authorizer": (c_int, (c_void_p, c_void_p, c_void_p)),
    "db_readonly": (c_int, (c_void_p, c_char_p)),
    "limit": (c_int, (c_void_p, c_int, c_int)),
    "stmt_readonly": (c_int, (c_void_p,)),
    "prepare_v2": (c_int, (c_void_p, c_char_p, c_int, POINTER(c_void_p), POINTER(c_char_p))),
    "bind_text": (c_int, (c_void_p, c_int, c_char_p, c_int, c_void_p)),
    "bind_int64": (c_int, (c_void_p, c_int, c_int64)),
    "step": (c_int, (c_void_p,)),
    "finalize": (c_int, (c_void_p,)),
    "column_count": (c_int, (c_void_p,)),
    "column_name": (c_char_p, (c_void_p, c_int)),
    "column_type": (c_int, (c_void_p, c_int)),
    "column_int64": (c_int64, (c_void_p, c_int)),
    "column_double": (c_double, (c_void_p, c_int)),
    "column_blob": (c_void_p, (c_void_p, c_int)),
    "column_bytes": (c_int, (c_void_p, c_int)),
}


@functools.cache
def library() -> ctypes.CDLL:
    spec = importlib.util.find_spec("doltlite")
    folders = (spec and spec.submodule_search_locations) or ()
    found = [path for folder in folders for path in Path(folder).glob("_lib/libdoltlite*")]
    if not found:
        raise StoreError(
            "The doltlite library is not installed. It has builds for Linux and Apple silicon: "
            "reinstall qamem there, or use `qamem init --engine dolt`."
        )
    # Without DEEPBIND its calls to its own sqlite3_* functions may reach the system's SQLite.
    loaded = ctypes.CDLL(str(found[0]), mode=os.RTLD_LOCAL | getattr(os, "RTLD_DEEPBIND", 0))
    for name, (result, arguments) in _SIGNATURES.items():
        function = getattr(loaded, f"sqlite3_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


class Connection:
    """One connection to a file. The caller keeps two threads from using it at once."""

    def __init__(self, path: Path, *, read_only: bool = False, lazy: bool = False) -> None:
        self._lib = library()
        self._handle = c_void_p()
        flags = _OPEN_READ_ONLY if read_only else _OPEN_OR_CREATE
        name = bytes(path)
        if lazy:
            name, flags = f"{path.as_uri()}?lazy_origin=1".encode(), flags | _OPEN_URI
        try:
            self._check(self._lib.sqlite3_open_v2(name, byref(self._handle), flags, None))
        except EngineError:
            self.close()
            raise
        self._lib.sqlite3_busy_timeout(self._handle, _BUSY_TIMEOUT_MS)

    def close(self) -> None:
        self._lib.sqlite3_close_v2(self._handle)
        self._handle = c_void_p()

    @property
    def read_only(self) -> bool:
        return bool(self._handle and self._lib.sqlite3_db_readonly(self._handle, b"main") == 1)

    @property
    def in_transaction(self) -> bool:
        return not self._lib.sqlite3_get_autocommit(self._handle)

    def run(self, sql: str, parameters: Sequence[Cell] = ()) -> Rows:
        with self._prepared(sql) as (statement, _):
            for place, value in enumerate(parameters, 1):
                self._bind(statement, place, value)
            return self._rows(statement, None)

    def run_guarded(self, sql: str, allows: Callable[[int, str], bool], limit: int) -> Rows:
        """Run a user's query. `allows` is asked of each action, by SQLite's code and subject."""
        refused: list[str] = []

        def refuses(_: object, action: int, first: bytes, second: bytes, *__: object) -> bool:
            subject = (first or second or b"").decode(errors="replace").lower()
            if not allows(action, subject):
                refused.append(subject)
            return bool(refused)

        authorizer = _Authorizer(refuses)
        self._lib.sqlite3_limit(self._handle, _LIMIT_LENGTH, _LONGEST_VALUE)
        self._lib.sqlite3_set_authorizer(self._handle, authorizer, None)
        try:
            with self._prepared(sql) as (statement, rest), self._prepared(rest) as (another, _):
                if another:
                    raise EngineError("it has a second statement", "forbidden")
                if not statement or not self._lib.sqlite3_stmt_readonly(statement):
                    raise EngineError("it is not a query", "forbidden")
                return self._rows(statement, limit)
        except EngineError as error:
            raise EngineError(str(error), "forbidden" if refused else error.trouble) from None
        finally:
            self._lib.sqlite3_set_authorizer(self._handle, None, None)

    @contextmanager
    def _prepared(self, sql: str) -> Iterator[tuple[c_void_p, str]]:
        """The first statement of `sql`, which is null if there is none, and the text after it."""
        if not self._handle:
            raise EngineError("the store is closed")
        text, statement, rest = sql.encode(errors="replace"), c_void_p(), c_char_p()
        prepare = self._lib.sqlite3_prepare_v2
        self._check(prepare(self._handle, text, -1, byref(statement), byref(rest)))
        try:
            yield statement, (rest.value or b"").decode()
        finally:
            self._lib.sqlite3_finalize(statement)

    def _rows(self, statement: c_void_p, limit: int | None) -> Rows:
        lib = self._lib
        places = range(lib.sqlite3_column_count(statement))
        names = [lib.sqlite3_column_name(statement, i).decode(errors="replace") for i in places]
        rows: list[Row] = []
        while len(rows) != limit and (code := lib.sqlite3_step(statement)) != _DONE:
            if code != _ROW:
                self._check(code)
            rows.append(tuple([self._cell(statement, i) for i in places]))
        return Rows(names, rows)

    def _bind(self, statement: c_void_p, place: int, value: Cell) -> None:
        if isinstance(value, int):
            self._check(self._lib.sqlite3_bind_int64(statement, place, value))
        elif value is not None:
            text = str(value).encode()
            bind = self._lib.sqlite3_bind_text
            self._check(bind(statement, place, text, len(text), _COPY_THE_VALUE))

    def _cell(self, statement: c_void_p, place: int) -> Cell:
        lib = self._lib
        kind = lib.sqlite3_column_type(statement, place)
        if kind == _INTEGER:
            return int(lib.sqlite3_column_int64(statement, place))
        if kind == _FLOAT:
            return float(lib.sqlite3_column_double(statement, place))
        if kind not in (_TEXT, _BLOB):
            return None
        start = lib.sqlite3_column_blob(statement, place)
        content = ctypes.string_at(start, lib.sqlite3_column_bytes(statement, place))
        return content.hex() if kind == _BLOB else content.decode(errors="replace")

    def _check(self, code: int) -> None:
        if code:
            message = self._lib.sqlite3_errmsg(self._handle).decode(errors="replace")
            trouble = _TROUBLES.get(code & 0xFF)
            raise EngineError(
                f"it is damaged ({message})" if code & 0xFF == 11 else message, trouble
            )
