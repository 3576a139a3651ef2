"""One real MySQL for a whole test process. Run this module to fetch it ahead of the tests."""

import atexit
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

from qamem.dolt_schema.mysql import ServerAddress
from qamem.dolt_schema.supervisor import Child, free_port
from qamem.pg_index.programs import install, quiet

_SMALL = [
    "--no-defaults", "--skip-log-bin", "--performance-schema=OFF", "--innodb-doublewrite=OFF",
    "--innodb-buffer-pool-size=16M", "--innodb-redo-log-capacity=8M", "--innodb-use-native-aio=OFF",
    "--innodb-flush-method=nosync", *(["--user=root"] if os.geteuid() == 0 else []),
]  # fmt: skip


def program(progress=quiet):
    return str(install("mysql", ["mysql-server 9.*"], progress) / "bin" / "mysqld")


@cache
def _server():
    home = Path(tempfile.mkdtemp(prefix="qamem-mysql-", dir="/tmp"))
    atexit.register(shutil.rmtree, home, ignore_errors=True)
    address = ServerAddress("127.0.0.1", free_port(), "root", secrets.token_hex(12) + "@/é", "")
    (home / "init.sql").write_text(
        f"SET NAMES utf8mb4;\nALTER USER root@localhost IDENTIFIED BY '{address.password}';\n",
        encoding="utf-8",
    )
    command = [program(), *_SMALL, f"--datadir={home / 'data'}", f"--init-file={home / 'init.sql'}"]
    subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
    command += [f"--bind-address={address.host}", f"--port={address.port}", "--mysqlx=OFF"]
    command += [f"--socket={home / 'socket'}", f"--secure-file-priv={home}"]
    child = Child(command, home, dict(os.environ), home / "log")
    atexit.register(child.stop)
    child.wait_for(address)
    return address


def new_database():
    """The address of an empty database. The server starts on the first call."""
    address = replace(_server(), database=f"test-{secrets.token_hex(4)}")
    address.create_database()
    return address


if __name__ == "__main__":
    program(lambda line: print(line, file=sys.stderr))
