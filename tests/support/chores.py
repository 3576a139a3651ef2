"""Work for `process_pool`, which a worker process must be able to import."""

import os
from pathlib import Path

from tests.support.waiting import wait_until


def square(given):
    """The caller does its first input at once, and no other until a worker has begun one."""
    number, caller, folder, mishap = given
    if os.getpid() != caller:
        Path(folder, str(os.getpid())).touch()
        if mishap in ("hangs", "all hang"):
            wait_until(Path(folder).with_name("released").exists, 300)
        elif mishap == "raises":
            raise ValueError
        elif mishap == "dies":
            os._exit(9)
    elif number:
        wait_until(lambda: mishap != "all hang" and any(Path(folder).iterdir()))
    return number * number
