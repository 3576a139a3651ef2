"""A durable queue for reports on sessions, since a read must never cause a commit of its own."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from qamem.domain.base import sealed
from qamem.domain.learning.sessions import CALLS_KEPT, added_up
from qamem.domain.records import Session


class Deferred:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._reports: defaultdict[str, list[Session]] = defaultdict(list)
        for line in path.read_bytes().splitlines() if path.exists() else []:
            with suppress(msgspec.DecodeError):  # the line that a crash cut short
                report = msgspec.json.decode(line, type=Session)
                self._reports[report.session].append(report)

    def add(self, report: Session) -> None:
        with self._lock:
            reports = self._reports[report.session]
            if len(reports) >= CALLS_KEPT and not _tells_more(report, reports):
                return
            reports.append(report)
            # A full disk must not fail the read. The report still goes with the next commit.
            with suppress(OSError), self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode(report))

    def drop_stored(self, is_stored: Callable[[str], bool]) -> None:
        """A kill or a full disk can come between a commit and the queue's being emptied."""
        counts = {
            session: count
            for session, reports in self._reports.items()
            for count in range(1, len(reports) + 1)
            if is_stored(sealed(added_up(reports[:count])).key)
        }
        if counts:
            self._drop(counts)

    def waiting(self) -> list[Session]:
        """One sealed record for each session."""
        with self._lock:
            return self._records()

    @contextmanager
    def taken(self) -> Iterator[list[Session]]:
        """What is waiting, which leaves the queue if the block ends well."""
        with self._lock:
            records = self._records()
            counts = {session: len(reports) for session, reports in self._reports.items()}
        yield records
        if counts:
            self._drop(counts)

    def _records(self) -> list[Session]:
        return [sealed(added_up(reports)) for reports in self._reports.values()]

    def _drop(self, counts: dict[str, int]) -> None:
        with self._lock, suppress(OSError):
            for session, count in counts.items():
                del self._reports[session][:count]
                if not self._reports[session]:
                    del self._reports[session]
            left = [report for reports in self._reports.values() for report in reports]
            draft = self._path.with_suffix(".new")
            draft.write_bytes(b"\n".join(map(msgspec.json.encode, left)))
            draft.replace(self._path)


def _tells_more(report: Session, earlier: list[Session]) -> bool:
    first_to_consult = report.consulted and not any(each.consulted for each in earlier)
    return first_to_consult or report.completed or bool(report.reused)
