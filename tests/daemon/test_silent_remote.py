"""Nothing waits on the network, and whoever does wait is told what for."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from qamem.client import CallError, Memory
from tests.support.records import record, step
from tests.support.remotes import http_remote, stalling
from tests.support.waiting import wait_until


def run():
    return record(step("click", "#pay"))


@pytest.fixture
def url(tmp_path, make_local):
    """A remote with one run."""
    with http_remote(tmp_path) as url:
        first = make_local()
        first.ingest_records(run())
        first.operate("add_remote", name="origin", url=url)
        first.operate("push")
        yield url


@pytest.mark.parametrize(
    ("operation", "answered"), [("pull", 0), ("push", 0), ("push", 3), ("send", 0), ("send", 6)]
)
def test_reads_and_ingests_go_on_while_a_remote_is_silent(local, url, operation, answered):
    local.operate("clone", url=url)
    local.ingest_records(run())
    with ThreadPoolExecutor(2) as pool, stalling(url, answered) as (silent, stalled):
        local.operate("add_remote", name="silent", url=silent)
        where = {"url": silent} if operation == "send" else {"name": "silent"}
        transfer = pool.submit(local.operate, operation, **where)
        assert stalled.wait(20)

        def work():
            assert local.ingest_records(run())["added"] == 1
            assert local.operate("log")["commits"] and local.operate("diff")
            return local.operate("status")["runs"], local.operate("check")["ok"]

        assert pool.submit(work).result(9) == (3, True)
        assert not transfer.done()
    assert silent in str(transfer.exception())
    assert local.operate("push")["head"] == local.memory.store.head()


def test_many_waiting_transfers_show_progress_and_leave_room_for_a_write(live, url):
    live.operate("clone", url=url)
    told = []
    client = Memory(live.root, on_progress=told.append)
    with ThreadPoolExecutor(5) as pool, stalling(url, 0) as (silent, _):
        live.operate("add_remote", name="silent", url=silent)
        pulls = [pool.submit(client.operate, "pull", name="silent") for _ in range(5)]
        assert wait_until(lambda: told)[0] == "Fetching from silent"
        assert live.ingest_records(run())["added"] == 1
        assert not any(pull.done() for pull in pulls)
    assert all(isinstance(pull.exception(), CallError) for pull in pulls)
