"""The command that `qamem run` or `qamem wrap` stands in front of. Signals are meant for it."""

import os
import signal
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Thread
from typing import Any

_SIGNALS = {
    signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1, signal.SIGUSR2,
}  # fmt: skip


@contextmanager
def started(
    words: Sequence[str], has_it_already: Callable[[int], bool] = lambda _: False, **options: Any
) -> Iterator[subprocess.Popen[bytes]]:
    """Starts the command with Popen's `options`, and passes signals on until the block ends.

    They queue in a pipe from before the start, and a thread sends them. A Python handler would not
    do: it never runs if the signal comes just as the main thread begins to wait.
    """
    ignored = {number for number in _SIGNALS if signal.getsignal(number) is signal.SIG_IGN}
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with ExitStack() as undo:
        undo.callback(os.close, writing)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(writing))
        _catch(_SIGNALS - ignored, undo)
        try:
            child = subprocess.Popen(words, **options)
        except OSError:
            os.close(reading)
            raise
        _catch(ignored, undo)  # only now, so that the command inherits what `nohup` set
        Thread(target=_pass_on, args=(reading, child, has_it_already), daemon=True).start()
        yield child


def exit_status(child: subprocess.Popen[bytes]) -> int:
    """Waits for it, and reports it as a shell would."""
    status = child.wait()
    return status if status >= 0 else 128 - status


def _catch(numbers: set[signal.Signals], undo: ExitStack) -> None:
    for number in numbers:
        undo.callback(signal.signal, number, signal.signal(number, lambda *_: None))


def _pass_on(
    reading: int, child: subprocess.Popen[bytes], has_it_already: Callable[[int], bool]
) -> None:
    with open(reading, "rb") as queued:
        while byte := queued.read(1):
            if byte[0] in _SIGNALS and not has_it_already(byte[0]):
                child.send_signal(byte[0])
