"""Everything that commands print goes through here.

Stored text comes from web pages and test output, so it may hold escape sequences. Text is data
here and has no markup: style travels beside it, and whatever cannot be printed is shown as its
escape. Colour appears only on a terminal, and never with NO_COLOR set.
"""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal, TextIO

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan"]
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_SPINNER = "|/-\\"
_SPINNER_DELAY_SECONDS = 0.4
_PROGRESS_LINE_SECONDS = 5


class _Progress:
    spinning: str | None = None  # the words beside the spinner, while there is one
    next_line_at = time.monotonic() + _PROGRESS_LINE_SECONDS


class Styled:
    __slots__ = ("style", "text")

    def __init__(self, text: str, style: Style) -> None:
        self.text = text
        self.style = style

    def __str__(self) -> str:
        return self.text


def styled(text: object, style: Style) -> Styled:
    return Styled(str(text), style)


def line(*parts: object) -> None:
    _write(sys.stdout, parts)


def warn(text: str) -> None:
    _write(sys.stderr, [styled(text, "yellow")])


def error(text: str) -> None:
    _write(sys.stderr, [styled("Error: ", "red"), text])


def did_not_start(program: str, fault: OSError) -> int:
    """Says why, and returns the exit status that a shell would give."""
    error(f"{program}: {fault.strerror}.")
    return 127 if isinstance(fault, FileNotFoundError) else 126


def json_value(value: object) -> None:
    """ASCII only, which no terminal or locale can misread."""
    text = json.dumps(value, indent=2 if sys.stdout.isatty() else None)
    sys.stdout.write(text.replace("\x7f", "\\u007f") + "\n")


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns, numbers to the right. No cell is cut: a locator must be there to copy."""
    body = [list(row) for row in rows]
    numeric = {i for row in body for i, cell in enumerate(row) if type(cell) in (int, float)}
    header: list[list[object]] = (
        [[styled(heading, "dim") for heading in headings]] if headings else []
    )
    lines = [[_cell(value) for value in row] for row in [*header, *body]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        parts: list[object] = []
        for index, cell in enumerate(cells):
            gap = " " * (widths[index] - _width(cell))
            parts += [gap, cell, "  "] if index in numeric else [cell, gap, "  "]
        while parts and not str(parts[-1]).strip():
            parts.pop()
        line(*parts)


@contextmanager
def progress(text: str) -> Iterator[None]:
    """A spinner with the time so far, for a wait that turns out to be long."""
    if not _is_terminal(sys.stderr):
        yield
        return
    import threading

    done = threading.Event()
    _Progress.spinning = text

    def spin() -> None:
        started = time.monotonic()
        if done.wait(_SPINNER_DELAY_SECONDS):
            return
        while not done.is_set():
            elapsed = time.monotonic() - started
            frame = _SPINNER[int(elapsed * 8) % len(_SPINNER)]
            shown = visible(f"{frame} {elapsed:.0f} s  {_Progress.spinning}")[: _columns() - 1]
            print(f"\r{shown}\x1b[K", end="", file=sys.stderr, flush=True)
            done.wait(0.125)
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    spinner = threading.Thread(target=spin, daemon=True)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()
        _Progress.spinning = None


def report_progress(text: str) -> None:
    """What the daemon is doing: beside the spinner, or else as a line now and then, for a log."""
    now = time.monotonic()
    if _Progress.spinning:
        _Progress.spinning = text
    elif now >= _Progress.next_line_at:
        _Progress.next_line_at = now + _PROGRESS_LINE_SECONDS
        _write(sys.stderr, [styled(text, "dim")])


def _columns() -> int:
    return os.get_terminal_size(sys.stderr.fileno()).columns or 80


def visible(text: str) -> str:
    """Controls, direction marks and the like as their escapes. Line ends and tabs stay."""
    if text.isprintable():
        return text
    return "".join(
        each if each.isprintable() or each in "\n\t\xa0" else each.encode("unicode_escape").decode()
        for each in text.replace("\r\n", "\n")
    )


def _cell(value: object) -> Styled | str:
    text = "" if value is None else " ".join(visible(str(value)).replace("\t", " ").splitlines())
    return Styled(text, value.style) if isinstance(value, Styled) else text


def _width(cell: Styled | str) -> int:
    text = str(cell)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _write(stream: TextIO, parts: Iterable[object]) -> None:
    colour = _is_terminal(stream) and not os.environ.get("NO_COLOR")
    pieces = (
        f"\x1b[{_CODES[part.style]}m{visible(part.text)}\x1b[0m"
        if colour and isinstance(part, Styled)
        else visible(str(part))
        for part in parts
    )
    stream.write("".join(pieces) + "\n")
    stream.flush()
