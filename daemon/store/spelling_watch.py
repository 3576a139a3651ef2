"""Notices when the app no longer spells out a test id or a label that passing tests have used.

One file that has it is enough to show that it is still there. So each call costs a `stat` of those
files alone, however large the repository, which is searched only once one of them loses something.
"""

import logging
import re
import threading
import time
from collections.abc import Callable, Collection, Iterable
from pathlib import Path

import msgspec

from qamem.domain.suite.outline import is_test_file
from qamem.domain.suite.spellings import Spelling, SpellingIndex, longest_word
from qamem.watch.repository_text import RepositoryText, Stamp

log = logging.getLogger(__name__)

# Words about the app, and what is made from it, are not the app.
_NOT_THE_APP = re.compile(
    r"(?i)\.(?:md|rst|lock|map|snap|log|min\.\w+)$|(?:^|/)(?:package-lock\.json|change(?:log|s)\b)"
)
_TICK_NS = 2_000_000_000  # within it, a second save may leave a file's stamp as it was
_SHARE_SPENT_SEARCHING = 0.05
_FREE_SECONDS = 0.1


class LastSeen(msgspec.Struct):
    """Kept in a local file, so that an edit made while no daemon ran is noticed too."""

    progress: tuple[str, int] = ("", 0)  # through the runs: see `Removals`
    known: set[Spelling] = set()  # with those that the app was never seen to spell out
    homes: dict[str, list[Spelling]] = {}  # by the one file that vouches for them
    stamps: dict[str, Stamp | None] = {}
    lost: dict[str, list[Spelling]] = {}  # by the file that last had them


class SpellingWatch:
    """Hold `lock` for every call."""

    def __init__(self, root: Path) -> None:
        self.lock = threading.Lock()
        self.text = RepositoryText(root)
        self.seen = LastSeen()
        self._file: Path | None = None
        self._search_again_at = 0.0

    def open(self, file: Path) -> None:
        if self._file is None:
            self._file = file
            try:
                self.seen = msgspec.msgpack.decode(file.read_bytes(), type=LastSeen)
            except (OSError, ValueError):
                log.debug("No earlier look at the app's files can be used")

    def learn(
        self,
        spellings: Collection[Spelling],
        commit: str | None,
        is_a_script: Callable[[str], bool],
    ) -> None:
        """`commit` is one at which they passed, for those that are gone before the first look."""
        new = set(spellings) - self.seen.known
        self.seen.known |= new
        absent = self._house(new, is_a_script)
        index = SpellingIndex(absent)
        edited = self.text.changed_since(commit) if commit and absent and self.text.top else None
        paths = [path for path in edited or () if _is_the_apps(path, is_a_script)]
        for path, text in self.text.read_at(commit, paths):
            if had := index.found_in(text or ""):
                index.discard(had)
                self.seen.lost.setdefault(path, []).extend(had)

    def look(self, is_a_script: Callable[[str], bool]) -> dict[str, list[Spelling]]:
        """What is gone, by the file that had it."""
        seen, stamp = self.seen, self.text.stamp
        saved = [
            path for path in (*seen.homes, *seen.lost) if seen.stamps.get(path, ()) != stamp(path)
        ]
        has_news = sum(map(self._read_again, dict.fromkeys(saved))) > 0
        if seen.lost and (has_news or time.monotonic() >= self._search_again_at):
            started = time.monotonic()
            gone = [each for some in seen.lost.values() for each in some]
            absent = self._house(gone, is_a_script)
            left = {
                path: [each for each in some if each in absent] for path, some in seen.lost.items()
            }
            seen.lost = {path: some for path, some in left.items() if some}
            has_news |= len(absent) < len(gone)
            spent = max(time.monotonic() - started - _FREE_SECONDS, 0)
            self._search_again_at = time.monotonic() + spent / _SHARE_SPENT_SEARCHING
        if has_news:
            self.keep()
        return seen.lost

    def forget(self, spellings: Collection[Spelling]) -> None:
        """No test needs these now. One that passes with it again will bring it back."""
        left = {p: [e for e in some if e not in spellings] for p, some in self.seen.lost.items()}
        self.seen.lost = {path: some for path, some in left.items() if some}
        self.seen.known -= set(spellings)
        self.keep()

    def keep(self) -> None:
        if self._file:
            try:
                self._file.parent.mkdir(exist_ok=True)
                self._file.write_bytes(msgspec.msgpack.encode(self.seen))
            except OSError as error:
                log.debug("What the app spells out is not kept: %s", error)

    def _read_again(self, path: str) -> bool:
        """Whether it has lost or regained anything."""
        seen = self.seen
        had, lacked = seen.homes.pop(path, []), seen.lost.pop(path, [])
        has = SpellingIndex([*had, *lacked]).found_in(self._read(path))
        lacks = sorted({*had, *lacked} - {*has})
        seen.homes |= {path: has} if has else {}
        seen.lost |= {path: lacks} if lacks else {}
        return {*lacks} != {*lacked}

    def _house(
        self, spellings: Iterable[Spelling], is_a_script: Callable[[str], bool]
    ) -> set[Spelling]:
        """Finds a file for each, and gives those that have none."""
        absent = set(spellings)
        index = SpellingIndex(absent)
        paths = self.text.holding({longest_word(each) for each in absent}) if absent else []
        # Files that are watched already come first, so that they stay few.
        for path in sorted(paths, key=lambda path: path not in self.seen.homes):
            if not index:
                break
            stamp = self.text.stamp(path)
            if _is_the_apps(path, is_a_script) and (
                found := index.found_in(self.text.read(path) or "")
            ):
                index.discard(found)
                absent.difference_update(found)
                self.seen.homes.setdefault(path, []).extend(found)
                if self.seen.stamps.get(path, stamp) == stamp:
                    self._note(path, stamp)
        return absent

    def _read(self, path: str) -> str:
        self._note(path, self.text.stamp(path))
        return self.text.read(path) or ""

    def _note(self, path: str, stamp: Stamp | None) -> None:
        if stamp and abs(time.time_ns() - stamp[-1]) < _TICK_NS:
            self.seen.stamps.pop(path, None)
        else:
            self.seen.stamps[path] = stamp


def _is_the_apps(path: str, is_a_script: Callable[[str], bool]) -> bool:
    return not (_NOT_THE_APP.search(path) or is_test_file(path) or is_a_script(path))
