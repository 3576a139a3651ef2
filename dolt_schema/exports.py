"""A memory as JSON lines, which belong to no engine.

A header, then each commit oldest first, followed by the records that it was the first to add, then
an end line, without which a file is known to be cut short. Commit hashes only tie the lines
together: an import makes new commits, and records keep their keys.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, cast

import msgspec

from qamem.client.text import decode
from qamem.dolt_schema import migrations
from qamem.dolt_schema.engine import Commit
from qamem.dolt_schema.rows import check_fit
from qamem.dolt_schema.tables import RECORD_TABLES, TABLE_OF
from qamem.domain.base import Record, sealed
from qamem.domain.errors import InputError
from qamem.domain.times import from_iso, iso

FORMAT = "qamem.export/1"
_TABLES = {table.name: table for table in RECORD_TABLES}
# Editors and `cat` leave byte order marks between values, and `jq -s` makes an array of them.
_BETWEEN = re.compile(r"[\s\ufeff\x1a,\[\]]*")


class Chapter(msgspec.Struct):
    """A commit, with its tags and the records that it added."""

    commit: Commit
    tags: list[str]
    records: list[Record]


class _CommitLine(msgspec.Struct, kw_only=True):
    commit: str
    date: str
    message: str
    parents: tuple[str, ...] = ()
    tags: list[str] = []


def lines(chapters: Iterable[Chapter]) -> Iterator[bytes]:
    yield _line({"format": FORMAT, "storeFormat": migrations.MIGRATIONS[-1].format})
    for chapter in chapters:
        commit = chapter.commit
        yield _line(
            _CommitLine(
                commit=commit.hash,
                date=iso(commit.at),
                message=commit.message,
                parents=commit.parents,
                tags=chapter.tags,
            )
        )
        for record in chapter.records:
            fields = _with_times(msgspec.to_builtins(record), iso)
            yield _line({"table": TABLE_OF[type(record)].name, "record": fields})
    yield _line({"end": True})


def _line(value: object) -> bytes:
    """ASCII only, so that no shell or editor can change it by guessing an encoding."""
    return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode() + b"\n"


def _with_times(fields: dict[str, Any], convert: Any) -> dict[str, Any]:
    if "at" in fields:
        fields["at"] = convert(fields["at"])
    if fields.get("window"):
        fields["window"] = [convert(time) for time in fields["window"]]
    return fields


def read(content: bytes, name: str) -> list[Chapter]:
    """All of one export, or of several in a row. Raises InputError unless every line is good."""
    try:
        text = decode(content, "strict")
    except UnicodeDecodeError as error:
        raise _refusal(name, f"it is not text ({error.reason})") from None
    parser, decoder = _ExportParser(), json.JSONDecoder()
    place = _skip(text, 0)
    while place < len(text):
        try:
            value, end = decoder.raw_decode(text, place)
            parser.take(value)
        except (ValueError, TypeError, OverflowError, RecursionError, InputError) as error:
            line = text.count("\n", 0, place) + 1
            raise _refusal(name, f"line {line}: {_cause(error)}") from None
        place = _skip(text, end)
    if not parser.ended:
        cause = "it ends early. Was the export interrupted?" if parser.begun else "it is empty"
        raise _refusal(name, cause)
    return parser.chapters


def _skip(text: str, place: int) -> int:
    return cast("re.Match[str]", _BETWEEN.match(text, place)).end()


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg}). Is the file whole, and from `qamem export`?"
    return str(error)


def _refusal(name: str, cause: str) -> InputError:
    stop = "" if cause.endswith((".", "?")) else "."
    return InputError(f"{name}: {cause}{stop} Nothing was stored from it.")


class _ExportParser:
    def __init__(self) -> None:
        self.chapters: list[Chapter] = []
        self.begun = self.ended = False

    def take(self, value: object) -> None:
        if not self.begun or self.ended:
            self._begin(value)
            return
        match value:
            case {"table": str(table), "record": dict(fields)} if self.chapters:
                self.chapters[-1].records.append(_record(table, fields))
            case {"commit": _}:
                line = msgspec.convert(value, _CommitLine)
                at = from_iso(line.date)
                iso(at)  # a zone can take a date past the years that can be written
                commit = Commit(line.commit, at, line.message, line.parents)
                self.chapters.append(Chapter(commit, line.tags, []))
            case {"end": True}:
                self.ended = True
            case _:
                raise InputError("expected a commit, or a record of one")

    def _begin(self, header: object) -> None:
        match header:
            case {"format": str(name), "storeFormat": int(found)} if name == FORMAT:
                if found > migrations.MIGRATIONS[-1].format:
                    raise InputError(f"it comes from a store of format {found}. Upgrade qamem")
            case {"format": str(name)} if name.startswith("qamem.run/"):
                raise InputError("this is a run record. Use `qamem ingest` for those")
            case {"format": str(name)} if name.startswith("qamem.export/") and name != FORMAT:
                raise InputError(f"this qamem reads {FORMAT}, and the file is newer. Upgrade qamem")
            case _:
                raise InputError("expected the first line of a `qamem export`")
        self.begun, self.ended = True, False


def _record(table_name: str, fields: dict[str, Any]) -> Record:
    table = _TABLES.get(table_name)
    if table is None:
        raise InputError(f"no table is named {table_name[:40]!r}")
    record = cast("Record", msgspec.convert(_with_times(fields, from_iso), table.holds))
    if sealed(record).key != record.key:
        raise InputError(
            "the record does not fit its key, so it was changed after the export. "
            "To take text out of a memory, use `qamem purge`"
        )
    check_fit(record)
    return record
