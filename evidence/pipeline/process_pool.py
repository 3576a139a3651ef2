"""One function over many inputs, on several cores once that will pay.

Reading a page is all Python, so threads would only take turns. The caller does the work itself,
and processes that run this module join in if enough is left. It never waits for one: whatever they
have not brought back by the end, it does too. So one that is slow, stopped or killed loses nothing.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Each may take 100 MB, and a container can have fewer cores than it sees.
HELPERS = min(3, (os.cpu_count() or 1) - 1)
# A helper takes a few tenths of a second to start. The first inputs also pay for warming up.
PACED_SECONDS, WORTH_SECONDS = 0.25, 1.0
_NICENESS = 5


def mapped(work: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    """As `map`. `work` is a module's function, and may be done twice for an input."""
    waiting = deque(enumerate(inputs))
    done: dict[int, R] = {}
    started, helped = time.monotonic(), False
    with ExitStack() as helpers:
        for index, given in _taken(waiting):
            done[index] = work(given)
            spent = time.monotonic() - started
            left = spent / len(done) * len(waiting)
            if not helped and spent >= PACED_SECONDS and left > WORTH_SECONDS:
                helped = True
                for _ in range(min(HELPERS, len(waiting) - 1)):
                    with suppress(OSError):
                        helpers.enter_context(_helper(work, waiting, done))
        return [done[index] if index in done else work(given) for index, given in enumerate(inputs)]


def _taken(waiting: deque[T]) -> Iterator[T]:
    while True:
        try:
            yield waiting.popleft()
        except IndexError:
            return


@contextmanager
def _helper(
    work: Callable[[T], R], waiting: deque[tuple[int, T]], done: dict[int, R]
) -> Iterator[None]:
    child = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )

    def ask(request: object) -> Any:
        assert child.stdin and child.stdout
        child.stdin.write(pickle.dumps(request))
        child.stdin.flush()
        return pickle.load(child.stdout)

    def feed() -> None:
        with suppress(Exception):  # whatever went wrong there, the caller will meet it or do better
            ask(work)
            for index, given in _taken(waiting):
                done[index] = ask(given)

    feeder = threading.Thread(target=feed, name="qamem-crew", daemon=True)
    with suppress(BrokenPipeError), child:
        try:
            feeder.start()
            yield
        finally:
            child.kill()
            feeder.join()


def _serve() -> None:
    """This thread only listens, so that the process leaves the moment that its parent does."""

    def answer(given: object) -> None:
        try:
            sys.stdout.buffer.write(pickle.dumps(work(given)))
            sys.stdout.flush()
        except BaseException:
            os._exit(1)

    os.nice(_NICENESS)
    gc.set_threshold(20_000)  # as in the daemon
    worker = ThreadPoolExecutor(1)
    try:
        work = pickle.load(sys.stdin.buffer)
        sys.stdout.buffer.write(pickle.dumps("ready"))
        sys.stdout.flush()
        while True:
            worker.submit(answer, pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
