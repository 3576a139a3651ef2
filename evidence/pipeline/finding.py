"""Finding the artefacts in files, folders and zips, and handing each to its reader.

A file is recognised by how it begins. In a folder, what is not recognised is passed over, unless
its name says that it should have been an artefact. A refusal costs only the file that is refused.
"""

import json
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from qamem.domain.errors import InputError
from qamem.evidence.files import limits
from qamem.evidence.files.archive import CUT_SHORT, ZIP_MAGIC, Archive, bounded_lines, open_archive
from qamem.evidence.files.text import plain_text
from qamem.evidence.pipeline import process_pool
from qamem.evidence.readers.blob_report import is_blob_report, read_blob_report
from qamem.evidence.readers.capture import read_capture
from qamem.evidence.readers.draft import Draft
from qamem.evidence.readers.error_context import is_error_context, read_error_context
from qamem.evidence.readers.html_report import read_html_report
from qamem.evidence.readers.json_report import is_json_report, read_json_report
from qamem.evidence.readers.junit import is_junit, read_junit
from qamem.evidence.readers.run_record import is_run_record, read_run_records
from qamem.evidence.readers.trace import is_trace, read_trace

_HEAD_BYTES = 1 << 17
_PASSED_FOLDERS = re.compile(
    r"node_modules|site-packages|__pycache__|__MACOSX|\.(git|qamem|venv|playwright-artifacts.*)"
)
# Media and code. Code may quote an artefact, and must not be taken for one.
_PASSED_FILES = re.compile(
    r"\._.*|.*\.(png|jpe?g|webp|gif|svg|webm|mp4|pdf|ttf|woff2?|css|map|[cm]?[jt]sx?|pyc?"
    r"|trace|network|stacks|db|jar|whl|docx|xlsx|(?<!^index\.)html?)",
    re.I,
)
_NOT_AN_ARTEFACT = (
    "this is not a Playwright trace, a JSON, JUnit, blob or HTML report, an error context or a "
    'run record (which has "format": "qamem.run/1"). Name one of those, or a results folder.'
)


class Found(NamedTuple):
    path: PurePosixPath  # it goes on through any zips
    draft: Draft


class Rejection(NamedTuple):
    path: str
    reason: str


class _File(NamedTuple):
    """On disk or in a zip."""

    path: PurePosixPath
    size: int
    written: int
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    unzip: Callable[[], AbstractContextManager[Archive]]

    def read(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)


class _Candidate(NamedTuple):
    path: Path
    named: bool  # by the user, and not only met in a folder


def find_artefacts(paths: Iterable[Path]) -> list[Found | Rejection]:
    unreadable: list[OSError] = []
    candidates = [each for path in paths for each in _candidates(path, unreadable.append)]
    results = [each for found in process_pool.mapped(_on_disk, candidates) for each in found]
    return results + [_refusal(error.filename, error) for error in unreadable]


def _candidates(path: Path, on_error: Callable[[OSError], None]) -> Iterator[_Candidate]:
    if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where this is false
        yield _Candidate(path, named=True)
        return
    for folder, folders, names in os.walk(path, onerror=on_error):
        folders[:] = sorted(name for name in folders if not _PASSED_FOLDERS.fullmatch(name))
        for name in sorted(names):
            if not _PASSED_FILES.fullmatch(name):
                yield _Candidate(Path(folder, name), named=False)


def _on_disk(candidate: _Candidate) -> list[Found | Rejection]:
    path, named = candidate
    try:
        facts = path.stat()
    except (OSError, ValueError) as error:
        return [_refusal(path, error)] if named else []
    if not stat.S_ISREG(facts.st_mode):
        problem = InputError("this is not a regular file. Save its content to one.")
        return [_refusal(path, problem)] if named else []
    file = _File(
        PurePosixPath(path.as_posix()),
        facts.st_size,
        facts.st_mtime_ns // 1_000_000,
        lambda: path.open("rb"),
        partial(open_archive, path),
    )
    try:
        return _read(file, file.read(_HEAD_BYTES), named)
    except OSError as error:
        return [_refusal(path, error)]


def _read(file: _File, head: bytes, named: bool) -> list[Found | Rejection]:
    try:
        if head.startswith(ZIP_MAGIC):
            with file.unzip() as archive:
                results = _in_archive(file.path, archive)
        else:
            draft = _read_text(file, plain_text(head), named)
            results = [Found(file.path, draft)] if draft else []
        if named and not results:
            raise InputError(_NOT_AN_ARTEFACT)
    except Exception as error:  # whatever one file does to its reader, the others are still read
        return [_refusal(file.path, error)]
    return results


def _in_archive(path: PurePosixPath, archive: Archive) -> list[Found | Rejection]:
    if not archive.is_whole:
        return _in_remains(path, archive)
    if is_trace(archive):
        return [Found(path, read_trace(archive, path.parent.name))]
    results: list[Found | Rejection] = []
    for name in archive.names:
        *folders, last = name.split("/")
        if _PASSED_FILES.fullmatch(last) or any(map(_PASSED_FOLDERS.fullmatch, folders)):
            continue
        file = _File(
            path / name.lstrip("/"),
            archive.size(name),
            archive.modified(name),
            partial(archive.open, name),
            partial(archive.nested, name),
        )
        results += _read(file, file.read(_HEAD_BYTES), named=False)
    return results


def _in_remains(path: PurePosixPath, archive: Archive) -> list[Found | Rejection]:
    """A trace gives what is whole. It is still refused in part, so that it is fetched again."""
    with suppress(InputError):
        if is_trace(archive) and (draft := read_trace(archive, path.parent.name)).observations:
            kept = "Only what comes before the break was stored."
            return [Found(path, draft), refusal(str(path), CUT_SHORT, kept)]
    raise InputError(CUT_SHORT)


def _read_text(file: _File, head: str, named: bool) -> Draft | None:
    reader: Callable[[str], Draft | None]
    if is_blob_report(head):
        if b"\0" in file.read(8):  # UTF-16 cannot be cut into lines before it is decoded
            return read_blob_report(_whole(file).split("\n"))
        with file.open() as stream:
            return read_blob_report(map(plain_text, bounded_lines(stream, file.path.name)))
    if re.match(r"\s*<(!doctype html|html)", head, re.I) and file.path.suffix != ".zip":
        reader = read_html_report
    elif is_error_context(head):
        reader = partial(read_error_context, folder=file.path.parent.name, written=file.written)
    elif file.path.suffix == ".md" and not named:
        return None
    elif re.match(r'\s*\{\s*"format"\s*:\s*"qamem\.capture/', head):
        reader = read_capture
    elif is_run_record(head):
        reader = read_run_records
    elif is_json_report(head):
        reader = read_json_report
    elif is_junit(head):
        reader = read_junit
    else:
        _refuse_if_spoilt(file, head, named)
        return None
    return reader(_whole(file))


def _whole(file: _File) -> str:
    if file.size > limits.DOCUMENT_BYTES:
        limit = limits.size_text(limits.DOCUMENT_BYTES)
        raise InputError(f"it is larger than the limit of {limit}. Split it, or shard the run.")
    return plain_text(file.read(file.size))


def _refuse_if_spoilt(file: _File, head: str, named: bool) -> None:
    """Too little may be left of an artefact to recognise it by anything but its name."""
    name = file.path.name.lower()
    if re.fullmatch(r"(trace|report).*\.zip", name):
        spoilt = True
    elif re.fullmatch(r"(junit|results).*\.xml", name):
        spoilt = not head.rstrip().endswith(">") and file.size < _HEAD_BYTES
    elif re.fullmatch(r"(test-)?(results|report)\.json", name):
        spoilt = file.size < _HEAD_BYTES and not _is_json(head)
    else:
        spoilt = named and not head.strip()
    if spoilt:
        state = "damaged or cut short" if head.strip() else "empty"
        raise InputError(f"the file is {state}. Was the run or the download interrupted?")


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _refusal(path: object, error: Exception) -> Rejection:
    if isinstance(error, InputError):
        cause = str(error)
    elif isinstance(error, FileNotFoundError):
        cause = "there is no such file or folder. Check the path."
    elif isinstance(error, OSError):
        cause = f"it cannot be read ({error.strerror}). Check the path and its permissions."
    else:
        # The exception's own text might quote the file, and so a secret.
        cause = f"qamem could not make sense of it ({type(error).__name__}). Please report this."
    return refusal(str(path), cause)


def refusal(path: str, cause: str, outcome: str = "Nothing was stored from it.") -> Rejection:
    printable = path.encode(errors="replace").decode()
    return Rejection(printable, f"{cause} {outcome}")
