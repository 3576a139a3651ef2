"""A real PgBouncer in transaction mode. Run this module to fetch it ahead of the tests.

conda-forge has none, so Debian's packages are unpacked into the cache, which needs no root.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict

from qamem.dolt_schema.supervisor import free_port
from qamem.domain.errors import UnavailableError
from qamem.pg_index import cluster
from qamem.pg_index.cache import build_once, server_cache
from tests.support.waiting import wait_until

_UNPACKED = server_cache() / "programs" / "pgbouncer-debian"
_SETTINGS = """
[databases]
postgres = host={host}
[pgbouncer]
listen_port = {port}
unix_socket_dir = {folder}
auth_type = trust
auth_file = {folder}/users
pool_mode = transaction
default_pool_size = 2
server_round_robin = 1
"""


def program():
    return shutil.which("pgbouncer") or shutil.which("pgbouncer", path=_UNPACKED / "usr/sbin")


def _unpack(draft):
    def said(*command):
        return subprocess.check_output(command, cwd=draft, text=True)

    needs = said("apt-cache", "depends", "pgbouncer").split()
    libraries = [name for name in needs if name.startswith(("libevent", "libc-ares", "libcares"))]
    said("apt-get", "download", "-q", "pgbouncer", *libraries)
    for package in draft.glob("*.deb"):
        said("dpkg", "-x", package, draft)


@contextmanager
def pooled(dsn):
    """The DSN of a pooler in front of that server, on a private socket."""
    server, account, port = conninfo_to_dict(dsn), cluster.server_account(), free_port()
    libraries = os.pathsep.join(map(str, _UNPACKED.glob("usr/lib/*-linux-gnu")))
    with tempfile.TemporaryDirectory(prefix="qamem-pooler-", dir="/tmp") as name:
        folder = Path(name)
        (folder / "users").write_text(f'"{server["user"]}" ""\n')
        (folder / "ini").write_text(_SETTINGS.format(host=server["host"], port=port, folder=name))
        cluster.hand_over(folder, account)
        command = [program(), "--quiet", folder / "ini"]
        with subprocess.Popen(command, env={"LD_LIBRARY_PATH": libraries}, **account) as pooler:
            try:
                wait_until((folder / f".s.PGSQL.{port}").exists)
                yield f"host={name} port={port} user={server['user']} dbname=postgres"
            finally:
                pooler.kill()


if __name__ == "__main__" and not program():
    try:
        build_once(_UNPACKED, _unpack)
    except (subprocess.CalledProcessError, UnavailableError):
        print("No PgBouncer could be had from apt, so its test is skipped.", file=sys.stderr)
