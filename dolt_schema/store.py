"""The versioned store: records go in by the commit, and come out by the difference of two."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from qamem.dolt_schema import reading, rows
from qamem.dolt_schema.engine import (
    Commit,
    Engine,
    EngineError,
    Rows,
    commit_all,
    explained,
    hash_of,
)
from qamem.dolt_schema.history import CommitGraph
from qamem.dolt_schema.last_head import LastHead
from qamem.dolt_schema.migrations import project_at
from qamem.dolt_schema.tables import COLUMNS_OF
from qamem.domain import progress
from qamem.domain.base import Record
from qamem.domain.errors import StoreError, UsageError

# What both engines accept, less whatever would be taken for a branch or a hash.
_NAME = re.compile(
    r"(?!(head|main|working|staged|[0-9a-v]{32}|[0-9a-f]{40})\Z)(?!.*(\.\.|\.lock\Z|\.\Z))"
    r"\w[\w.+-]{0,99}",
    re.ASCII | re.IGNORECASE,
)


def is_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def check_name(text: str, of: str) -> None:
    if not is_name(text):
        raise UsageError(
            f"That cannot name a {of}. Use letters, digits, dots and dashes, as in release-1.2, "
            "and not HEAD, main or a hash."
        )


class Store:
    """Thread-safe. Make one with `open_store`."""

    def __init__(self, engine: Engine, folder: Path, last_head: LastHead) -> None:
        self.folder = folder
        self._engine = engine
        self._history = CommitGraph(engine)
        self._last_head = last_head
        self._steps = reading.StepCache()
        self._lock = threading.RLock()
        self.transferring = threading.RLock()  # one push or pull at a time; taken before any other
        with self.writing():
            self.project_id = project_at(engine, "HEAD")

    @contextmanager
    def reading(self) -> Iterator[Engine]:
        """The engine, to oneself. For this package only."""
        with self._lock, explained(self._engine.place):
            yield self._engine

    @contextmanager
    def writing(self) -> Iterator[Engine]:
        """As `reading`, for whatever may move the head."""
        with self.reading() as engine:
            yield engine
            self._last_head.write(self.project_id, self.head())

    @contextmanager
    def aside(self) -> Iterator[Engine]:
        """A connection of one's own, on which long work holds up no other call."""
        with explained(self._engine.place), closing(self._engine.another()) as engine:
            yield engine

    @contextmanager
    def outgoing(self) -> Iterator[Engine]:
        """As `aside`, for a push."""
        with explained(self._engine.place), ExitStack() as opened:
            try:
                scratch = opened.enter_context(TemporaryDirectory(dir=self.folder, prefix="new-"))
                with self._lock:
                    engine = opened.enter_context(closing(self._engine.for_pushing(Path(scratch))))
            except OSError:  # with no room for a copy, a push matters more than the wait
                opened.close()
                engine = opened.enter_context(self.reading())
            yield engine

    def close(self) -> None:
        with self._lock:
            self._engine.close()

    def head(self) -> str:
        with self.reading() as engine:
            return str(hash_of(engine, "HEAD"))

    def commit(self, records: Sequence[Record], message: str, at: int) -> str | None:
        """Store the sealed records that are new, all or none. None if there were no new ones."""
        with self.writing() as engine, engine.transaction():
            return commit_all(engine, message, at) if rows.insert_new(engine, records) else None

    def changes(self, old: str | None, new: str) -> list[Record]:
        """The records in commit `new` that are not in `old`. The cost follows their number."""
        return list(self.stream(old, new))

    def stream(self, old: str | None, new: str, *, afresh: bool = False) -> Iterator[Record]:
        """As `changes`, a few hundred at a time, with other calls going on between.

        Tables come in the order of `RECORD_TABLES`, and their records in the order of their keys.
        `afresh` reads even the shared steps that are already in memory.
        """
        if old == new:
            return
        with self.aside() if old is None else self.reading() as engine:
            added = reading.added_keys(engine, old, new)
        steps = reading.StepCache() if afresh else self._steps
        total = sum(len(keys) for _, keys in added)
        with progress.counted("Reading history", "records", total) as advance:
            for table, keys in added:
                for batch in rows.batches(keys):
                    with self.reading() as engine:
                        records = reading.records_at(engine, new, table, batch, steps)
                    yield from records
                    advance(len(batch))

    def is_empty(self) -> bool:
        with self.reading() as engine:
            return not rows.any_record(engine)

    def log(self, limit: int | None, start: str | None = None) -> list[Commit]:
        """Newest first, from the head or from the commit `start`."""
        with self.reading() as engine:
            return engine.log(start or self.head(), limit)

    def path(self, old: str | None, new: str) -> list[Commit] | None:
        """The commits after `old` up to `new`, each a parent of the next; first parents preferred.

        None if `old` is not an ancestor of `new`, or not in this store at all.
        """
        with self.reading():
            return self._history.path(old, new)

    def resolve(self, ref: str) -> str:
        """The hash that a user means by a hash or its start, HEAD~n, a tag, or a time."""
        with self.reading():
            return self._history.resolve(ref, self.head(), self.tags())

    def commit_of(self, ref: str) -> Commit:
        return self.log(1, self.resolve(ref))[0]

    def tags(self) -> dict[str, str]:
        """Each tag's name, and the hash of its commit."""
        with self.reading() as engine:
            found = engine.run("SELECT tag_name, tag_hash FROM dolt_tags ORDER BY tag_name")
            return {str(name): str(target) for name, target in found.rows}

    def tag(self, name: str, ref: str = "HEAD") -> str:
        check_name(name, "tag")
        with self.reading() as engine:
            target, taken = self.resolve(ref), self.tags().get(name)
            if not taken:
                engine.call("tag", name, target)
            elif taken != target:
                raise UsageError(
                    f"The tag {name} is already on {taken[:8]}. Choose another name, or first "
                    f"run `qamem tag --delete {name}`."
                )
            return target

    def untag(self, name: str) -> str:
        with self.reading() as engine:
            if not (target := self.tags().get(name)):
                raise UsageError(f"There is no tag named {name!r}. `qamem tag` lists them.")
            engine.call("tag", "-d", name)
            return target

    def sql(self, query: str, limit: int, seconds: float) -> Rows:
        """At most `limit` rows of a user's query. It has its own connection, and stops no write."""
        try:
            return self._engine.query(query, limit, seconds)
        except EngineError as error:
            if error.trouble == "timeout":
                raise StoreError(
                    f"The query was stopped after {seconds:g} s. Narrow it, or give --timeout."
                ) from None
            if error.trouble in ("forbidden", "read_only"):
                raise StoreError(
                    f"SQL here is read-only, one query at a time, and this is refused ({error}). "
                    "To take a commit back, use `qamem revert`."
                ) from None
            raise StoreError(
                f"The query failed: {error}. The tables are {', '.join(sorted(COLUMNS_OF))}, "
                "dolt_log and dolt_diff_<table>."
            ) from None

    def backup(self, target: Path) -> Path:
        """Copy the store, with its history. Returns where it went: the engine may add a suffix."""
        with self.reading() as engine:
            return engine.backup(target)

    def size(self) -> int | None:
        """Bytes on disk. None for a server that is not ours."""
        with self.reading() as engine:
            return engine.size()

    def compact(self) -> None:
        """Free what no commit refers to. History stays whole; other calls wait."""
        with self.reading() as engine:
            engine.compact()
