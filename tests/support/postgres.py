"""One real Postgres for a whole test process. Each store gets a schema of its own in it."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

from qamem.pg_index.server import PrivatePostgres


@cache
def shared_dsn() -> str:
    """A superuser's DSN, fit for QAMEM_PG_DSN. The server starts on the first call."""
    store = Path(tempfile.mkdtemp(prefix="qamem-tests-"))
    server = PrivatePostgres(store)
    atexit.register(shutil.rmtree, store)
    atexit.register(shutil.rmtree, server.home, ignore_errors=True)
    atexit.register(server.stop)
    return server.start()
