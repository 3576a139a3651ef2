"""How values are packed into the rollups' blobs, and how those that repeat are kept once."""

import hashlib
import sqlite3
import zlib
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import TypeVar

from msgspec import json, msgpack
from msgspec.structs import replace

from qamem.domain.learning.facts import Fact
from qamem.domain.learning.lines import Revision
from qamem.domain.runs import Attempt, Case, Scripts

T = TypeVar("T")
A = TypeVar("A", bound=Attempt)

# Takes `array(values)`.
AMONG = "IN (SELECT value FROM json_each(?))"

pack = msgpack.Encoder(order="sorted").encode
unpack_revision = lru_cache(maxsize=16384)(msgpack.Decoder(Revision).decode)
unpack_case = lru_cache(maxsize=8192)(msgpack.Decoder(Case).decode)
unpack_numbers = lru_cache(maxsize=1024)(msgpack.Decoder(tuple[int, ...]).decode)
_FACTS: msgpack.Decoder[Fact] = msgpack.Decoder(Fact)


@lru_cache(maxsize=8192)
def unpack_fact(blob: bytes) -> Fact:
    return _FACTS.decode(blob)


@lru_cache(maxsize=4096)
def unpack_scripts(body: bytes) -> Scripts:
    return msgpack.decode(body, type=dict[str, str | None])


def deflate(value: object) -> bytes:
    return zlib.compress(pack(value), 1)


def inflate(blob: bytes, kind: type[T]) -> T:
    return msgpack.decode(zlib.decompress(blob), type=kind)


def array(values: Iterable[object]) -> str:
    return json.encode(list(values)).decode()


def fingerprint(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:12]


def number_for(text: str) -> int:
    """Eight bytes in place of a long name, in a column that is only ever compared."""
    return int.from_bytes(fingerprint(text.encode(errors="replace"))[:8], signed=True)


def undated(attempt: A) -> A:
    """What a repeat of an attempt has in common with it."""
    return at_revision(replace(attempt, key="", at=0, duration_ms=0), Revision())


def at_revision(attempt: A, revision: Revision) -> A:
    commit, branch, edits = revision.commit, revision.branch, revision.uncommitted
    return replace(attempt, git_commit=commit, git_branch=branch, uncommitted=edits)


class Interner:
    """Gives equal values one row, in a table of `id`, `digest` and `body`."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._known: dict[tuple[str, bytes], int] = {}

    def put(
        self, table: str, body: bytes, name: bytes | None = None, *, compress: bool = False
    ) -> tuple[int, bool]:
        """The row's id, and whether it is new. `name` stands for a body that holds other ids."""
        digest = fingerprint(name or body)
        if known := self._known.get((table, digest)):
            return known, False
        row = self._db.execute(f"SELECT id FROM {table} WHERE digest = ?", (digest,)).fetchone()
        number = row and row[0]
        if not row:
            values = digest, zlib.compress(body, 1) if compress else body
            insert = f"INSERT INTO {table} (digest, body) VALUES (?, ?)"
            number = self._db.execute(insert, values).lastrowid
        self._known[table, digest] = number
        return number, not row

    def shape(self, attempt: Attempt) -> int:
        return self.put("shapes", pack(undated(attempt)), compress=True)[0]

    def revision(self, attempt: Attempt, after: Revision | None = None) -> int:
        return self.put("revisions", pack(replace(Revision.of(attempt), after=after)))[0]

    def scripts(self, scripts: Scripts) -> int:
        number, is_new = self.put("script_sets", pack(scripts))
        if is_new:
            rows = [(path, number) for path in scripts]
            self._db.executemany("INSERT INTO script_files VALUES (?, ?)", rows)
            if scripts and None not in scripts.values():
                files, _ = self.put("lists", pack(sorted(scripts)))
                self._db.execute("UPDATE script_sets SET files = ? WHERE id = ?", (files, number))
        return number

    def case(self, case: Case) -> int:
        number, is_new = self.put("cases", pack(case))
        if is_new:
            self._db.execute(
                "UPDATE cases SET (name, test, spec, folded, title) = (?, ?, ?, ?, ?) WHERE id = ?",
                (case.id, test_of(case), case.spec, case.spec.casefold(), case.title, number),
            )
        return number


def test_of(case: Case) -> str:
    """The id that a case would have without its project."""
    return replace(case, project="").id


def within(column: str, values: Collection[object] | None) -> tuple[str, list[object]]:
    """A further condition. A single value gets `=`, under which an index is already in order."""
    if values is None:
        return "", []
    if len(values) == 1:
        return f"AND {column} = ?", [*values]
    return f"AND {column} {AMONG}", [array(values)]
