"""A daemon with its own Postgres: who can reach the two, and that neither is left behind."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from qamem import client
from qamem.client import location, wire
from qamem.client.location import Address
from qamem.daemon.store import host
from qamem.domain.errors import StoreError
from qamem.pg_index import cluster
from tests.support import beliefs
from tests.support.artefacts import saved
from tests.support.effort import soak_only, times
from tests.support.processes import family, running
from tests.support.records import record, step
from tests.support.waiting import wait_until

NOBODY = 65534


def learn(workspace, element):
    workspace.ingest_records(*[record(step("click", element)) for _ in range(2)])


def recalled(workspace, query):
    result = workspace.call("memory_recall", query=query)
    return result["mode"], [item["locator"] for item in result["items"]]


def processes_of(workspace):
    status = workspace.operate("status", wait=True)
    assert status["index"]["state"] == "ready"
    found = family(status["daemon"]["pid"])
    assert status["index"]["postgresPid"] in found
    return found


def postgres_socket(workspace):
    data = cluster.home_of(workspace.root / ".qamem") / "data"
    return Path((data / "postmaster.pid").read_text().splitlines()[4], ".s.PGSQL.5432")


def connects_as(user, path):
    """Root's child gives up its rights and connects, to a socket that this test has started."""

    def connect():
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        try:
            socket.socket(socket.AF_UNIX).connect(str(path))
        except PermissionError:
            os._exit(13)

    return {0: True, 13: False}[subprocess.run(["true"], preexec_fn=connect).returncode]


def test_two_workspaces_are_private_and_leave_nothing_when_idle_or_deleted(make_live):
    bank, shop = make_live(index=True), make_live(index=True, QAMEM_IDLE_SECONDS="3")
    learn(bank, "#transfer")
    banks, postgres = processes_of(bank), postgres_socket(bank)
    learn(shop, "#checkout")
    shops = processes_of(shop)
    assert shops.isdisjoint(banks)
    assert recalled(shop, "checkout transfer") == ("hybrid", ["locator('#checkout')"])
    assert recalled(bank, "checkout transfer") == ("hybrid", ["locator('#transfer')"])

    if os.geteuid() == 0:
        daemon, server = Address(str(bank.root)).socket, cluster.server_account()["user"]
        attempts = [(0, daemon), (0, postgres), (NOBODY, daemon), (NOBODY, postgres)]
        assert [connects_as(*each) for each in attempts] == [True, True, False, False]
        assert not connects_as(server, daemon)

    shutil.rmtree(bank.root)
    wait_until(lambda: not running(banks | shops))
    assert not postgres.parent.exists()


@soak_only
def test_an_upgrade_leaves_nothing_running_and_a_deleted_index_is_rebuilt(make_live):
    live = make_live(index=True)
    learn(live, "#checkout")
    processes = processes_of(live)
    shutil.rmtree(cluster.home_of(live.root / ".qamem"))
    learn(live, "#basket")
    assert recalled(live, "basket")[1][0] == "locator('#basket')"
    processes |= family(live.pid())
    with pytest.raises(wire.NotTaken):
        wire.exchange(Address(str(live.root)).socket, "GET /health", {"version": "999"}, None, 10)
    wait_until(lambda: not running(processes))
    assert processes_of(live)
    assert recalled(live, "basket")[0] == "hybrid"


def test_sixteen_writers_after_a_kill_get_one_daemon_and_lose_nothing(live, tmp_path, monkeypatch):
    for name, value in live.environ.items():
        monkeypatch.setenv(name, value)

    def write(title):
        path = saved(tmp_path / f"{title}.json", record(step("click", "#pay"), title=title))
        memory = client.Memory(live.root)
        assert memory.operate("ingest", paths=[str(path)])["added"] == 1
        return memory.operate("status")["daemon"]["pid"]

    for number in range(times(1, 8)):
        os.kill(pid := live.pid(), signal.SIGKILL)
        wait_until(lambda: not running([pid]))
        with ThreadPoolExecutor(16) as pool:
            assert len(set(pool.map(write, [f"{number}.{each}" for each in range(16)]))) == 1
        assert live.operate("status")["runs"] == 16 * (number + 1)
    assert live.operate("check")["ok"]


def test_the_first_use_needs_no_network(make_live, open_folder):
    with socket.socket() as proxy:
        proxy.bind(("127.0.0.1", 0))
        closed = f"http://127.0.0.1:{proxy.getsockname()[1]}"
        proxies = {name: closed for each in ("http", "https", "all") for name in _both(each)}
        live = make_live(
            index=True,
            XDG_CACHE_HOME=str(open_folder),
            HF_HOME=str(open_folder / "hub"),
            HF_ENDPOINT=closed,
            **proxies | dict.fromkeys(_both("no"), ""),
        )
        learn(live, "#pay")
        index = live.operate("status", wait=True)["index"]
        assert (index["state"], index["degraded"]) == ("degraded", ["model", "postgres"])
        assert index["detail"].count("The network is needed once") == 2
        assert recalled(live, "pay") == ("lexical", ["locator('#pay')"])
        processes = family(live.pid())
        live.reopen()
        wait_until(lambda: not running(processes))


def _both(scheme):
    return f"{scheme}_proxy", f"{scheme.upper()}_PROXY"


@pytest.fixture
def open_folder():
    """Root keeps its servers in a cache only if their user can get there."""
    with tempfile.TemporaryDirectory(prefix="qamem-tests-", dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


def test_git_worktrees_share_the_store_and_are_let_go_when_removed(local, tmp_path):
    def git(*arguments):
        who = ["-c", "user.name=qamem", "-c", "user.email=qamem@localhost"]
        subprocess.run(["git", *who, *arguments], cwd=local.root, check=True, capture_output=True)

    def is_stale(checkout):
        found = location.find(checkout)
        assert found.root == str(local.root)
        local.checkout = found.checkout
        return local.call("memory_recall", query="pay")["items"][0]["stale"]

    def watchers():
        return sum(thread.name == "qamem-watch" for thread in threading.enumerate())

    script = beliefs.saved(local, "tests/checkout.spec.ts", "page.locator('#pay')")
    local.ingest_records(*[record(step("click", "#pay"), scripts=script) for _ in range(2)])
    git("init")
    git("add", ".")
    git("commit", "--no-gpg-sign", "-m", "First")
    before, tree = watchers(), tmp_path / "tree"
    git("worktree", "add", "--detach", tree)
    assert not is_stale(tree)
    (tree / "tests/checkout.spec.ts").write_text("page.locator('#pay') // edited")
    assert (is_stale(tree), is_stale(local.root)) == (True, False)
    git("worktree", "remove", "--force", tree)
    assert not is_stale(local.root)
    assert watchers() == before


def test_neither_reads_nor_restarts_make_a_commit(local):
    learn(local, "#pay")
    local.reopen()
    store = local.root / ".qamem/memory.db"
    head, size = local.operate("status")["head"], store.stat().st_size
    for _ in range(times(5, 100)):
        assert recalled(local, "pay")[1]
        local.reopen()
    assert (local.operate("status")["head"], store.stat().st_size) == (head, size)


@soak_only
def test_a_daemon_at_work_is_not_called_frozen(live, monkeypatch):
    live.operate("init")
    monkeypatch.setattr(client.memory, "OPERATION_SECONDS", 0.1)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with pytest.raises(client.CallError, match="still at work"):
        live.operate("sql", query=endless, seconds=0.5)


def test_a_held_lock_is_reported_rather_than_waited_for(local, make_local, monkeypatch):
    learn(local, "#pay")
    monkeypatch.setattr(host, "LOCK_SECONDS", 0.1)
    rival = make_local(local.root)
    with pytest.raises(StoreError, match="in use by a daemon"):
        learn(rival, "#buy")
    local.reopen()
    learn(rival, "#buy")
    assert rival.operate("status")["runs"] == 4
