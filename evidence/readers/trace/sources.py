"""The source files that a trace embeds: their hashes, and what their text settles."""

import ast
import re
from collections.abc import Iterator, Sequence

from qamem.client.text import decode
from qamem.domain.base import script_hash
from qamem.domain.errors import InputError
from qamem.domain.runs import StackFrame
from qamem.evidence.files import limits, python_syntax
from qamem.evidence.files.archive import Archive
from qamem.evidence.files.paths import is_library
from qamem.evidence.readers.trace import versions
from qamem.evidence.readers.trace.recording import Recording

_LARGEST_SOURCE = 4 * limits.MIB
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:[/\\]")
_CATCHES = re.compile(rb"\b(?:catch|rejects|allSettled|toPass|poll|Promise\.(?:race|any))\b")
# With a title as its first argument it declares a test, which then leaves no trace.
_ENDS_EARLY = re.compile(rb"\.(?:skip|fixme)\(\s*[^\s'\"`]|\.fail\(")


class Sources:
    def __init__(self, archive: Archive, recording: Recording) -> None:
        stacks = [step.before.stack for step in recording.steps.values()]
        files = {frame.file for stack in (*stacks, *recording.stacks.values()) for frame in stack}
        self._contents = {
            file: _embedded(archive, file)
            for file in sorted(files)
            if _ABSOLUTE.match(file) and not is_library(file)
        }

    def hashes(self) -> dict[str, str | None]:
        return {
            file: None if content is None else script_hash(content)
            for file, content in self._contents.items()
        }

    def text(self, file: str | None) -> str:
        return decode(self._contents.get(file or "") or b"")

    def texts(self) -> list[str]:
        return list(filter(None, map(self.text, self._contents)))

    def may_skip(self) -> bool:
        """Whether a test could have called `test.skip()` on its way, or was meant to fail."""
        contents = self._contents.values()
        return not contents or any(text is None or _ENDS_EARLY.search(text) for text in contents)

    def may_catch(self, stack: Sequence[StackFrame]) -> bool:
        """Whether an error raised under this stack could have been caught."""
        return not stack or any(map(self._may_catch_at, stack))

    def classes_around(self, file: str, line: int) -> tuple[str, ...]:
        around = self._python_around(StackFrame(file, line, "")) or ()
        return tuple(node.name for node in around if isinstance(node, ast.ClassDef))

    def _may_catch_at(self, frame: StackFrame) -> bool:
        if not frame.file.endswith(".py"):
            content = self._contents.get(frame.file)
            return content is None or _CATCHES.search(content) is not None
        around = self._python_around(frame)
        guards = (ast.Try, ast.TryStar, ast.With, ast.AsyncWith)
        return not around or any(isinstance(node, guards) for node in around)

    def _python_around(self, frame: StackFrame) -> list[ast.AST] | None:
        try:
            module = python_syntax.parse(self._contents.get(frame.file) or b"")
            return list(_enclosing(module, frame.line))
        except (InputError, RecursionError):
            return None


def _enclosing(module: ast.AST, line: int) -> Iterator[ast.AST]:
    """The statements that a line stands in, outermost first."""
    for node in ast.walk(module):
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
            yield node


def _embedded(archive: Archive, file: str) -> bytes | None:
    for entry in versions.source_entries(file):
        if entry in archive and archive.size(entry) <= _LARGEST_SOURCE:
            return archive.read(entry)
    return None
