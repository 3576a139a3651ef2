"""Keeping the resident set flat, however many threads take turns at the same work.

glibc gives each thread a heap of its own, and what one frees no other can reuse. Worker pools add
a thread now and then for as long as they live, so each heap would in turn grow to hold SQLite's
pages and the largest reply. Python runs one thread at a time, and they seldom contend for one heap.
"""

import ctypes

_M_ARENA_MAX = -8


def share_one_heap() -> None:
    """Call it before any thread starts. Other C libraries have no such setting."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)
