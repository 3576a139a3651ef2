import os
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import psycopg
import pytest

from qamem.domain.errors import UnavailableError
from qamem.pg_index import cluster
from qamem.pg_index.database import ConnectionPool
from qamem.pg_index.server import PrivatePostgres
from tests.support.waiting import wait_until


@pytest.fixture
def make_server():
    with ExitStack() as stack:

        def make(store):
            store.mkdir(exist_ok=True)
            server = PrivatePostgres(store)
            stack.callback(shutil.rmtree, server.home, ignore_errors=True)
            stack.callback(server.stop)
            return server

        yield make


@pytest.fixture
def server(make_server, tmp_path):
    return make_server(tmp_path)


def ask(dsn, query):
    with psycopg.connect(dsn, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def keep_something(dsn):
    ask(dsn, "SET synchronous_commit = on; CREATE TABLE kept ()")


def has_kept(dsn):
    return ask(dsn, "SELECT to_regclass('kept') IS NOT NULL")


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def test_it_listens_only_on_a_socket_in_a_private_folder(server):
    dsn = server.start()
    assert ask(dsn, "SHOW listen_addresses") == ""
    sockets = Path(ask(dsn, "SHOW unix_socket_directories")).stat()
    assert sockets.st_mode & 0o077 == 0
    assert sockets.st_uid not in (0, 65534)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_cannot_connect(server):
    psql = cluster.installation(print).programs / "psql"
    command = [psql, "-X", server.start(), "-c", "SELECT 1"]
    done = subprocess.run(command, user=65534, cwd="/", capture_output=True, text=True)
    assert "Permission denied" in done.stderr


def test_it_dies_with_its_owner_even_on_sigkill(server, tmp_path):
    script = (
        "import sys, pathlib; from qamem.pg_index.server import PrivatePostgres\n"
        "server = PrivatePostgres(pathlib.Path(sys.argv[1])); print(server.start(), flush=True)\n"
        "print(server.pid, flush=True); input()"
    )
    command = [sys.executable, "-P", "-c", script, tmp_path]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as owner:
        dsn, pid = owner.stdout.readline(), int(owner.stdout.readline())
        sockets = Path(ask(dsn, "SHOW unix_socket_directories"))
        keep_something(dsn)
        owner.kill()
    wait_until(lambda: not is_running(pid) and not sockets.exists())
    assert has_kept(server.start())


def test_it_recovers_its_data_after_a_kill_whoever_has_its_pid_now(server):
    keep_something(server.start())
    os.kill(server.pid, signal.SIGKILL)
    wait_until(lambda: server.pid is None)
    (server.home / "data/postmaster.pid").write_text("1\n")
    assert has_kept(server.start())


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, lambda data: (data / "global/pg_control").write_bytes(b"x" * 8192)]
)
def test_data_that_is_gone_or_corrupt_is_made_afresh(server, damage):
    keep_something(server.start())
    server.stop()
    damage(server.home / "data")
    assert not has_kept(server.start())


def test_the_data_of_a_deleted_store_is_swept_unless_its_server_runs(make_server, tmp_path):
    gone, other = make_server(tmp_path / "gone"), make_server(tmp_path / "other")
    gone.start()
    (tmp_path / "gone").rmdir()
    other.start()
    assert gone.home.exists()
    gone.stop()
    other.start()
    wait_until(lambda: not gone.home.exists())


def test_a_frozen_server_does_not_hang_its_caller(server):
    database = ConnectionPool(server.start(), lambda connection: None)
    with database.connection() as connection:
        backend = connection.info.backend_pid
    os.kill(backend, signal.SIGSTOP)
    try:
        with pytest.raises(UnavailableError, match="timeout"), database.connection(0.2) as frozen:
            frozen.execute("SELECT 1")
    finally:
        os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize(
    "dsn", ["hunter2", "host={0} password=hunter2", "postgresql://me:hunter2@/db?host={0}/hunter2"]
)
def test_an_error_never_repeats_the_dsn(dsn, tmp_path):
    with (
        pytest.raises(UnavailableError) as raised,
        ConnectionPool(dsn.format(tmp_path), print).connection(),
    ):
        pass
    assert "hunter2" not in str(raised.value)
    assert str(tmp_path) not in str(raised.value)
