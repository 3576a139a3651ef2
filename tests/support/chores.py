"""Work for `evidence.crew`, which a helper process must be able to import."""

import os
import time
from pathlib import Path

from tests.support.waiting import wait_until


def square(given):
    """The caller does its first input at once, and no other until a helper has begun one."""
    number, caller, folder, mishap = given
    if os.getpid() != caller:
        Path(folder, str(os.getpid())).touch()
        if mishap in ("hangs", "all hang"):
            time.sleep(300)
        elif mishap == "raises":
            raise ValueError
        elif mishap == "dies":
            os._exit(9)
    elif number:
        wait_until(lambda: mishap != "all hang" and any(Path(folder).iterdir()))
    return number * number
