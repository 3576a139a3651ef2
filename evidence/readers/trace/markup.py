"""The snapshot lines that are kept for `evidence.page_tree`, within a fixed number of bytes.

A snapshot refers back to earlier ones of its document, so old lines go a document at a time. The
latest documents stay, since the page at a failure matters most. Of one that alone is too large,
the beginning stays.
"""

import re
from collections import deque
from collections.abc import Iterator

from qamem.evidence.files import limits

# Parsed, markup takes up to seventeen times this.
MARKUP_BYTES = 3 * limits.MIB
_BACK_REFERENCE = re.compile(rb"\[\[\d+, ?\d+\]\]")


class Markup:
    def __init__(self) -> None:
        self.is_whole = True
        self._documents: deque[list[bytes]] = deque([[]])
        self._size = 0
        self._is_full = False

    def __iter__(self) -> Iterator[bytes]:
        return (line for document in self._documents for line in document)

    def add(self, line: bytes, of_main_frame: bool) -> None:
        if of_main_frame and not _BACK_REFERENCE.search(line):
            if self._is_full:
                # References count lines, so none may reach across those that were passed over.
                self._documents.clear()
                self._size, self._is_full = 0, False
            self._documents.append([])
        while self._size + len(line) > MARKUP_BYTES and len(self._documents) > 1:
            self._size -= sum(map(len, self._documents.popleft()))
            self.is_whole = False
        if self._is_full or self._size + len(line) > MARKUP_BYTES:
            self._is_full, self.is_whole = True, False
        else:
            self._documents[-1].append(line)
            self._size += len(line)
