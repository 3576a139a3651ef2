"""The daemon's process. A client starts it as `python -m qamem.daemon ROOT LOCK`.

LOCK is the descriptor of the lock that the client took for it. Until the daemon listens, its
output is a pipe to that client, which shows the last line if the start fails.
"""

import asyncio
import ctypes
import gc
import logging
import os
import signal
import sys
import threading
from pathlib import Path

from qamem.client.launch import READY
from qamem.client.location import Address, identity
from qamem.client.version import VERSION

CLOSE_SECONDS = 20.0
_M_ARENA_MAX = -8
_log = logging.getLogger("qamem.daemon")


def main(root: Path, lock: int) -> None:
    if os.fork():
        # With its parent gone the daemon is nobody's child, so no caller has to reap it.
        os._exit(0)
    os.set_inheritable(lock, False)
    os.write(lock, str(os.getpid()).encode())
    # A parser on one thread otherwise makes each step of a read on another wait 5 ms.
    sys.setswitchinterval(0.0001)
    # An ingest makes millions of objects, and each full collection stops every thread.
    gc.set_threshold(20_000)
    _share_one_heap()

    from qamem.daemon.server.logs import log_to
    from qamem.daemon.server.server import Server
    from qamem.daemon.store.host import Host
    from qamem.daemon.store.workspace import Workspace
    from qamem.daemon.web.site import Site

    address = Address(str(root))
    # While the folder is held open, no other can be given its inode, and with that this socket.
    os.open(root, os.O_RDONLY)
    host = Host(Workspace(root))
    server = Server(host, address, Site)
    log_to(host.workspace.folder)
    _log.info("qamem %s started as process %d", VERSION, os.getpid())
    try:
        asyncio.new_event_loop().run_until_complete(server.serve(_let_go_of_caller))
        overdue = threading.Timer(CLOSE_SECONDS, _end, [address, lock])
        overdue.start()
        host.close()
    except Exception:
        _log.exception("the daemon failed")
    finally:
        _end(address, lock)


def _share_one_heap() -> None:
    """glibc gives each thread its own heap, and each would grow to hold the largest reply."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_ARENA_MAX, 1)


def _let_go_of_caller() -> None:
    """Report, then give up the pipe. The caller may have gone by now."""
    try:
        os.write(1, f"\n{READY}\n".encode())
    except BrokenPipeError:
        _log.info("the caller left before the daemon was ready")
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    os.close(nowhere)


def _end(address: Address, lock: int) -> None:
    """Exit without waiting for stuck workers, and end any child that is still in the group."""
    try:
        if identity(address.lock) == identity(lock):
            Path(address.lock).unlink()
        os.killpg(0, signal.SIGTERM)
    finally:
        os._exit(0)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
