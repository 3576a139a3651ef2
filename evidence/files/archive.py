"""A zip file, read in bounded pieces and never unpacked by name.

An entry's name is only ever a key, so no path inside an archive reaches the file system. Limits
are checked against the directory before any entry is read, and `zipfile` never yields more than
the directory declares. Archives inside archives draw on the outermost one's allowance.
"""

import calendar
import io
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from qamem.domain.errors import InputError
from qamem.evidence.files import limits
from qamem.evidence.files.salvage import salvage

ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, OSError)
# Other methods are unpacked by `zipfile` with no bound on a single read.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
CUT_SHORT = "the zip is cut short or damaged. Download or copy it again."
_SPOOL_BYTES = 16 * limits.MIB
_SMALL_ENTRY_BYTES = 1 << 16


@dataclass
class _Allowance:
    """What an archive and those inside it may still declare."""

    size: int
    entries: int = limits.ARCHIVE_ENTRIES * limits.ARCHIVE_DEPTH

    def spend(self, entries: list[zipfile.ZipInfo]) -> None:
        size = sum(entry.file_size for entry in entries)
        if len(entries) > min(self.entries, limits.ARCHIVE_ENTRIES):
            raise InputError(
                f"the zip holds too many entries: the limit is {limits.ARCHIVE_ENTRIES:,}. "
                "Unpack it and ingest the results folder."
            )
        if size > self.size:
            raise InputError(
                f"the zip would expand to {limits.size_text(size)}, past the limit of "
                f"{limits.EXPANSION} times its size or {limits.size_text(limits.ARCHIVE_BYTES)}. "
                "If it is a real results folder, unpack it and ingest that."
            )
        self.size -= size
        self.entries -= len(entries)


class Archive:
    """Made by `open_archive`. Every method raises InputError for damage or a passed limit."""

    def __init__(
        self, stream: IO[bytes], spare: IO[bytes], allowance: _Allowance, depth: int
    ) -> None:
        """`spare` is an empty file, to hold what is left of a zip that is cut short."""
        if depth > limits.ARCHIVE_DEPTH:
            raise InputError(
                f"zips are nested past the limit of {limits.ARCHIVE_DEPTH}. Unpack the outer ones."
            )
        self.is_whole = False
        with suppress(*_DAMAGE, NotImplementedError):
            self._zip = zipfile.ZipFile(stream)
            self.is_whole = True
        if not self.is_whole:
            salvage(stream, spare, allowance.size, min(allowance.entries, limits.ARCHIVE_ENTRIES))
            self._zip = zipfile.ZipFile(spare)
        allowance.spend(self._zip.infolist())
        self._allowance = allowance
        self._depth = depth
        # Windows PowerShell's Compress-Archive writes names with backslashes.
        entries = {entry.filename.replace("\\", "/"): entry for entry in self._zip.infolist()}
        self._entries = {name: entry for name, entry in entries.items() if name[-1:] != "/"}
        self.names = sorted(self._entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def size(self, name: str) -> int:
        return self._entries[name].file_size

    def modified(self, name: str) -> int:
        """In milliseconds. A zip keeps no time zone, so this may be half a day out."""
        year, month, *rest = self._entries[name].date_time
        return calendar.timegm((year, min(max(month, 1), 12), *rest)) * 1000

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        entry = self._entries[name]
        if entry.flag_bits & 1 or entry.compress_type not in _METHODS:
            raise InputError("the zip is encrypted or packed in an unusual way. Unpack it first.")
        try:
            with self._zip.open(entry) as stream:
                yield stream
        except (*_DAMAGE, NotImplementedError) as error:
            raise InputError("the zip is damaged. Download or copy it again.") from error

    def read(self, name: str, limit: int = limits.DOCUMENT_BYTES) -> bytes:
        if self.size(name) > limit:
            raise InputError(f"{name} is larger than the limit of {limits.size_text(limit)}.")
        with self.open(name) as stream:
            return stream.read(limit + 1)

    def lines(self, name: str) -> Iterator[bytes]:
        """An entry's lines, with their ends. Of a large entry, one is in memory at a time."""
        if self.size(name) <= _SMALL_ENTRY_BYTES:
            return io.BytesIO(self.read(name))
        return self._streamed_lines(name)

    def _streamed_lines(self, name: str) -> Iterator[bytes]:
        with self.open(name) as stream:
            yield from bounded_lines(stream, name)

    @contextmanager
    def nested(self, name: str) -> Iterator["Archive"]:
        """An entry that is itself a zip. It is copied out, since a zip is read from its end."""
        with _scratch() as copy, _scratch() as spare:
            with self.open(name) as stream:
                shutil.copyfileobj(stream, copy)
            yield Archive(copy, spare, self._allowance, self._depth + 1)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    with path.open("rb") as stream, _scratch() as spare:
        yield _outermost(stream, spare, path.stat().st_size)


def archive_of(data: bytes) -> Archive:
    if not zipfile.is_zipfile(io.BytesIO(data)):
        raise InputError(CUT_SHORT)
    return _outermost(io.BytesIO(data), io.BytesIO(), len(data))


def _scratch() -> IO[bytes]:
    return tempfile.SpooledTemporaryFile(_SPOOL_BYTES)


def _outermost(stream: IO[bytes], spare: IO[bytes], size: int) -> Archive:
    expanded = max(size * limits.EXPANSION, limits.EXPANSION_EXEMPT_BYTES)
    return Archive(stream, spare, _Allowance(min(expanded, limits.ARCHIVE_BYTES)), depth=1)


def bounded_lines(stream: IO[bytes], name: str) -> Iterator[bytes]:
    # A zip entry's own `readline` is slow when it is given a limit.
    buffered = io.BufferedReader(stream, 1 << 16)  # type: ignore[type-var]
    while line := buffered.readline(limits.LINE_BYTES + 1):
        if len(line) > limits.LINE_BYTES:
            limit = limits.size_text(limits.LINE_BYTES)
            raise InputError(f"{name} has a line longer than the limit of {limit}.")
        yield line
