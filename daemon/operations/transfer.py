"""Export, import and purge: a whole history, out of one store and into another.

The files may be far larger than a reply, so these operations take their paths.
"""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from qamem.client.text import decode
from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.dolt_schema import exports, open_store, remotes, replace_store
from qamem.dolt_schema.exports import Chapter
from qamem.dolt_schema.redaction import Redaction
from qamem.dolt_schema.transfer import chapters_of, replay
from qamem.domain.errors import InputError, UsageError

_INDEX_SECONDS = 30


class ExportArguments(Arguments):
    path: str


class Exported(Result):
    path: str
    bytes: int


@operation
def export(call: Call, arguments: ExportArguments) -> Exported:
    """Write every commit and record to a file, as JSON lines."""
    path = call.checkout / arguments.path
    _write(call, path, chapters_of(call.memory.store))
    return Exported(str(path), path.stat().st_size)


def _write(call: Call, path: Path, chapters: Iterable[Chapter]) -> None:
    """Whole or not at all: the file may be someone's only other copy."""
    path = path.resolve()
    if path.is_relative_to(call.workspace.folder.resolve()):
        raise UsageError(f"{path} is among qamem's own files. Name a file outside .qamem.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file. Name one.")
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        try:
            with draft.open("wb") as file:
                file.writelines(exports.lines(chapters))
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from None


class ImportArguments(Arguments):
    path: str
    name: str | None = None  # what a message calls the file


class Imported(Result):
    added: int  # records
    duplicates: int
    commits: int
    tags: int
    runs: int  # in the memory now
    commit: str | None


@operation(writes=True)
def import_(call: Call, arguments: ImportArguments) -> Imported:
    """Add whatever an export has that this memory lacks."""
    name = arguments.name or arguments.path
    try:
        chapters = exports.read((call.checkout / arguments.path).read_bytes(), name)
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror}.") from None
    memory = call.memory
    with memory.exclusive():
        done = replay(memory.store, chapters)
        head = memory.store.head() if done.commits else None
    return Imported(done.added, done.duplicates, done.commits, done.tags, memory.run_count(), head)


class PurgeArguments(Arguments):
    secrets: list[str]
    data: bool = False  # also take out all that would not be stored today
    path: str | None = None  # write the filtered export here, and leave the store as it is
    dry_run: bool = False


class Purged(Result):
    records: int  # that held a secret
    messages: int
    replaced: bool = False
    remotes: list[str] = []  # that still hold the old history
    remaining: list[str] = []  # files and servers of this workspace that still hold a secret


@operation(writes=True)
def purge(call: Call, arguments: PurgeArguments) -> Purged:
    """Replace the store with a new one, whose history never held the secrets."""
    from qamem.evidence.pipeline.rewriting import WithoutData
    from qamem.pg_index.upkeep import wipe_private

    rule = partial(WithoutData, checkout=call.checkout) if arguments.data else None
    redaction, workspace = Redaction(arguments.secrets, rule), call.workspace
    memory = call.host.memory(create=False)
    if workspace.settings.engine != "doltlite" and not (arguments.path or arguments.dry_run):
        raise UsageError(
            "qamem does not delete a Dolt repository. Run `qamem purge --output clean.jsonl`, "
            "point dolt_path or dolt_url at a new one, import that file, then delete the old."
        )
    clean = redaction.of(list(chapters_of(memory.store)))
    if arguments.path and not arguments.dry_run:
        _write(call, call.checkout / arguments.path, clean)
    if arguments.secrets and not (arguments.path or arguments.dry_run):
        memory.failure_details.clear()
    if arguments.path or arguments.dry_run or not (redaction.records or redaction.messages):
        left = [] if redaction.records else _holding(workspace.folder, redaction.pattern)
        return Purged(redaction.records, redaction.messages, remaining=left)
    shared_with = list(remotes.listed(memory.store).values())
    with call.store_closed():
        # Read again, now that nothing can be added to what the new store must hold.
        redaction = Redaction(arguments.secrets, rule)
        with closing(open_store(workspace.folder)) as old:
            clean = redaction.of(list(chapters_of(old)))
        replace_store(workspace.folder, lambda new: replay(new, clean))
        for derived in workspace.folder.glob("rollups.db*"):
            derived.unlink()
        shutil.rmtree(workspace.folder / "spellings", ignore_errors=True)
        wipe_private(workspace.folder)
    remaining = _holding(workspace.folder, redaction.pattern)
    if workspace.settings.pg_dsn:
        # On connecting, a mirror drops what its workspace had indexed under another project id.
        call.memory.indexer.wait(_INDEX_SECONDS)
        if not call.memory.indexer.mirror:
            remaining.append("The shared Postgres")
    return Purged(redaction.records, redaction.messages, True, shared_with, remaining)


def _holding(folder: Path, secret: re.Pattern[str]) -> list[str]:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [str(path) for path in files if secret.search(decode(path.read_bytes()))]
