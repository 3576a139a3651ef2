"""Turn suggested edits into a patch, and into the user's files when asked.

Only the locator's own characters change. The file keeps its line ends, its byte order mark, its
encoding and its mode.
"""

import codecs
import difflib
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from qamem.cli.phrases import Json
from qamem.client.text import decode, encode_like
from qamem.domain.errors import InputError

_BOM = "\ufeff"
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class Rewrite(NamedTuple):
    name: str
    path: Path
    content: bytes
    before: str
    after: str

    def patch(self) -> str:
        """A unified diff, as `git apply` takes it."""
        mark = _BOM if self.content.startswith(codecs.BOM_UTF8) else ""
        old, new = _LINE.findall(mark + self.before), _LINE.findall(mark + self.after)
        lines = difflib.unified_diff(old, new, f"a/{self.name}", f"b/{self.name}")
        unended = "\n\\ No newline at end of file\n"
        return "".join(line if line.endswith("\n") else line + unended for line in lines)

    def save(self) -> None:
        """All or nothing: the new text is whole on disk before it takes the old one's place."""
        try:
            with tempfile.TemporaryDirectory(dir=self.path.parent, prefix=".qamem-") as folder:
                draft = Path(folder, self.path.name)
                draft.write_bytes(encode_like(self.content, self.after))
                shutil.copymode(self.path, draft)
                draft.replace(self.path)
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}. It was left as it was.") from None


def rewrites(root: Path, edits: Iterable[Json]) -> Iterator[Rewrite]:
    """One for each file. Raises InputError if a file is no longer as the edits found it."""
    by_file: dict[str, dict[int, Json]] = {}
    for edit in edits:
        if edit["new"] is not None:
            by_file.setdefault(edit["file"], {}).setdefault(edit["offset"], edit)
    for name, places in by_file.items():
        yield _rewrite(name, (root / name).resolve(), places)


def _rewrite(name: str, path: Path, edits: dict[int, Json]) -> Rewrite:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{name}: {error.strerror}. Nothing was changed.") from None
    before = after = decode(content, "surrogateescape")
    for start, edit in sorted(edits.items(), reverse=True):
        if not after.startswith(edit["old"], start):
            raise InputError(
                f"{name}: line {edit['line']} is not as it was just read. Nothing was changed. "
                "Try again, or edit it by hand."
            )
        after = after[:start] + edit["new"] + after[start + len(edit["old"]) :]
    return Rewrite(name, path, content, before, after)
