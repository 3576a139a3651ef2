"""A disk that fills or cannot be written, and files that are damaged under a running daemon."""

import errno
import json
import os
import random
import resource
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest

from qamem.client import CallError
from qamem.client.location import Address
from qamem.domain.errors import StoreError
from tests.support.beliefs import saved, selectors
from tests.support.effort import times
from tests.support.records import record, step


class SmallDisk:
    """A real file system of its own."""

    def __init__(self, root):
        self.root = root

    @contextmanager
    def full(self, room=0, *, new_file=False):
        ballast = self.root / "ballast"
        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError) as stopped:
            while True:
                file.write(bytes(1 << 20))
        assert stopped.value.errno == errno.ENOSPC
        os.truncate(ballast, ballast.stat().st_size - room)
        try:
            yield
        finally:
            ballast.unlink()

    @contextmanager
    def read_only(self):
        subprocess.run(["mount", "-o", "remount,ro", self.root], check=True)
        yield
        subprocess.run(["mount", "-o", "remount,rw", self.root], check=True)


class Folder:
    """Where mounting is not allowed: a limit on this process's files, and permissions."""

    def __init__(self, root):
        self.root = root

    @contextmanager
    def full(self, room=0, *, new_file=False):
        """The room is for the store to grow by, or else for a new file beside it."""
        before = resource.getrlimit(resource.RLIMIT_FSIZE)
        handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        stores = [path.stat().st_size for path in self.root.rglob("memory.db")]
        resource.setrlimit(
            resource.RLIMIT_FSIZE, (room + (0 if new_file else sum(stores)), before[1])
        )
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, before)
            signal.signal(signal.SIGXFSZ, handler)

    @contextmanager
    def read_only(self):
        if os.geteuid() == 0:
            pytest.skip("permissions do not hold root back, and it may not mount here")
        subprocess.run(["chmod", "-R", "u-w", self.root], check=True)
        try:
            yield
        finally:
            subprocess.run(["chmod", "-R", "u+w", self.root], check=True)


@pytest.fixture
def disk(tmp_path):
    root = tmp_path / "disk"
    root.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", root]
    if os.geteuid() != 0 or subprocess.run(mount, capture_output=True).returncode:
        yield Folder(root)
        return
    yield SmallDisk(root)
    subprocess.run(["umount", "--lazy", root], check=True)


def batch(name, runs=4):
    steps = [step("click", f"#{name}-{place}") for place in range(5)]
    return [record(*steps, title=f"{name} {number}") for number in range(runs)]


def titles(workspace):
    runs = workspace.call("memory_get_test_history", limit=1000)["runs"]
    return sorted(run["title"] for run in runs)


def refusal(action):
    """None if it worked. Otherwise the message, which must blame the disk."""
    try:
        action()
    except StoreError as error:
        assert "space" in str(error), error
        return str(error)
    return None


def test_wherever_the_disk_fills_an_ingest_is_whole_or_refused(disk, make_local, tmp_path):
    local, chance = make_local(disk.root), random.Random(1)
    stored, refusals = [], 0
    for number in range(times(5, 60)):
        runs = batch(f"b{number}")
        path = tmp_path / "runs.json"
        path.write_text(json.dumps(runs))
        ingest = partial(local.operate, "ingest", paths=[str(path)])
        offered = sorted(stored + [run["title"] for run in runs])
        if chance.random() < 0.5:
            local.reopen()
        with disk.full(room=4096 * int(2 ** chance.uniform(-1, 7)) if number else 0):
            refused = refusal(ingest)
        refusals += bool(refused)
        found = titles(local)
        assert found == offered or (refused and found == stored)
        if local.host.workspace.has_store:
            assert local.operate("status")["runs"] == len(found)
            assert local.operate("check")["ok"]
        ingest()
        assert titles(local) == offered
        stored = offered
    assert refusals > 1
    assert (local.root / ".qamem/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("operation", ["pull", "compact"])
def test_a_pull_or_a_compaction_that_runs_out_of_room_can_be_run_again(
    disk, make_local, tmp_path, operation
):
    local, peer, remote = make_local(disk.root), make_local(), str(tmp_path / "remote.db")
    local.ingest_records(*batch("first"))
    local.operate("add_remote", name="origin", url=remote)
    local.operate("push")
    peer.operate("clone", url=remote)
    refusals = 0
    for number, pages in enumerate(times([0], range(0, 60, 3))):
        local.ingest_records(*batch(f"ours{number}"))
        peer.ingest_records(*batch(f"theirs{number}"))
        peer.operate("push")
        with disk.full(room=4096 * pages, new_file=operation == "compact"):
            refusals += bool(refusal(partial(local.operate, operation)))
        assert local.operate("check")["ok"]
        local.operate(operation)
        local.operate("pull")
        assert len(titles(local)) == 4 + 8 * (number + 1)
    assert refusals


def test_a_full_disk_does_not_stop_reads_or_cost_the_rollups(disk, make_local):
    local = make_local(disk.root)
    local.ingest_records(*batch("pay"))
    local.session = "agent"
    with local.memory.read() as reader:
        generation = reader.view.generation
    with disk.full():
        assert local.call("memory_recall", query="pay")["items"]
        local.reopen()
        refusal(lambda: titles(local))
    with local.memory.read() as reader:
        assert reader.view.generation == generation


def test_a_read_only_workspace_answers_and_says_why_it_cannot_learn(disk, make_local):
    local = make_local(disk.root)
    script = saved(local, "tests/checkout.spec.ts", "page.locator('#pay')")
    local.ingest_records(*[record(step("click", "#pay"), scripts=script) for _ in range(2)])
    local.reopen()
    local.write("tests/checkout.spec.ts", "page.locator('#pay') // edited while no daemon ran")
    local.session = "agent"
    with disk.read_only():
        [item] = local.call("memory_recall", query="pay")["items"]
        assert item["stale"]
        assert local.operate("status")["runs"] == 2
        assert local.operate("check")["ok"]
        with pytest.raises(StoreError, match="may write"):
            local.ingest_records(*batch("late"))
        local.reopen()
    assert not Path(Address(str(local.root)).socket).with_suffix(".rollups").exists()
    assert local.ingest_records(*batch("late"))["added"] == 4


def test_a_read_only_workspace_with_no_store_is_empty_and_says_where_to_go(disk, make_local):
    local = make_local(disk.root)
    with disk.read_only():
        assert titles(local) == []
        with pytest.raises(StoreError, match="qamem -C FOLDER"):
            local.ingest_records(*batch("first"))


@pytest.mark.parametrize("damage", times(["truncated"], ["truncated", "swapped"]))
def test_a_store_that_goes_back_in_time_under_its_daemon_is_noticed(live, damage):
    store = live.root / ".qamem/memory.db"
    live.ingest_records(*batch("old"))
    older = store.read_bytes()
    live.ingest_records(*batch("new"))
    whole = store.read_bytes()
    if damage == "swapped":
        store.unlink()
    store.write_bytes(older)
    with pytest.raises(CallError, match="lost its latest commits"):
        live.ingest_records(*batch("later"))
    store.write_bytes(whole)
    assert len(titles(live)) == 8


def test_compaction_is_not_taken_for_damage(local):
    local.ingest_records(*batch("one"))
    local.operate("compact")
    assert not local.host.is_replaced()


def test_no_reader_sees_half_of_a_rebuild(local):
    for number in range(6):
        local.ingest_records(*batch(f"b{number}"))
    expected, done = selectors(local), threading.Event()

    def read():
        while not done.is_set():
            assert local.memory.run_count() == 24
        return selectors(local)

    with ThreadPoolExecutor(2) as pool:
        readers = [pool.submit(read) for _ in range(2)]
        try:
            for _ in range(times(2, 20)):
                local.memory.rebuild()
        finally:
            done.set()
    assert [reader.result() for reader in readers] == [expected] * 2
