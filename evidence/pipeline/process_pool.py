"""One function over many inputs, on several cores once that will pay.

Reading a page is all Python, so threads would only take turns. The caller works from the front
of the inputs, and a pool from the back. The caller never waits for the pool, so a worker that is
slow, stopped or killed loses nothing.
"""

import gc
import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

# Each may take 100 MB, and a container can have fewer cores than it sees.
WORKERS = min(3, (os.cpu_count() or 1) - 1)
# A worker takes a few tenths of a second to start. The first inputs also pay for warming up.
PACED_SECONDS, WORTH_SECONDS = 0.25, 1.0
_NICENESS = 5


def mapped(work: Callable[[T], R], inputs: Sequence[T]) -> list[R]:
    """As `map`. `work` is a module's function, and may be done twice for an input."""
    results: list[R] = []
    shared: dict[int, Future[R]] = {}
    started, may_share = time.monotonic(), WORKERS > 0
    with ExitStack() as stack:
        for index, given in enumerate(inputs):
            future = shared.pop(index, None)
            is_done = future and future.done() and not future.exception()
            results.append(future.result() if future and is_done else work(given))
            spent, left = time.monotonic() - started, len(inputs) - len(results)
            if may_share and spent >= PACED_SECONDS and spent / len(results) * left > WORTH_SECONDS:
                may_share = False
                # A sandbox may have no semaphores, or no room for a process.
                with suppress(OSError, NotImplementedError, BrokenExecutor):
                    pool = start_pool()
                    stack.callback(pool.shutdown, wait=False, cancel_futures=True)
                    for last in range(len(inputs) - 1, index + 1, -1):
                        shared[last] = pool.submit(work, inputs[last])
    return results


def start_pool() -> ProcessPoolExecutor:
    """Spawned, since a fork of the daemon would copy the locks that its other threads hold."""
    return ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn"), _start_worker)


def _start_worker() -> None:
    os.nice(_NICENESS)
    gc.set_threshold(20_000)  # as in the daemon
    threading.Thread(target=_leave_with_parent, daemon=True).start()


def _leave_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
