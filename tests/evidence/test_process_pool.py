import os
import subprocess
import sys
from pathlib import Path

import pytest

from qamem.evidence import read_artefacts
from qamem.evidence.pipeline import process_pool
from tests.support.chores import square
from tests.support.corpus import SHOP
from tests.support.processes import running
from tests.support.waiting import wait_until

CALLER = """
import os, sys
from qamem.evidence.pipeline import process_pool
from tests.support.chores import square
process_pool.WORKERS, process_pool.PACED_SECONDS, process_pool.WORTH_SECONDS = 1, 0, 0
process_pool.mapped(square, [(n, os.getpid(), sys.argv[1], "all hang") for n in range(9)])
"""


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    for name, value in (("WORKERS", 2), ("PACED_SECONDS", 0), ("WORTH_SECONDS", 0)):
        monkeypatch.setattr(process_pool, name, value)


def workers_in(folder):
    return [int(file.name) for file in folder.iterdir()]


@pytest.mark.parametrize("mishap", [None, "hangs", "raises", "dies"])
def test_every_result_comes_in_order_whatever_befalls_a_worker(tmp_path, mishap):
    (folder := tmp_path / "workers").mkdir()
    inputs = [(number, os.getpid(), folder, mishap) for number in range(40)]
    assert process_pool.mapped(square, inputs) == [number * number for number in range(40)]
    assert workers_in(folder)
    (tmp_path / "released").touch()
    wait_until(lambda: not running(workers_in(folder)))


def test_a_busy_worker_leaves_when_its_caller_is_killed(tmp_path):
    with subprocess.Popen([sys.executable, "-c", CALLER, tmp_path]) as caller:
        workers = wait_until(lambda: workers_in(tmp_path))
        assert running(workers)
        caller.kill()
    wait_until(lambda: not running(workers))


def test_what_a_worker_reads_is_stored_under_the_same_keys(tmp_path, monkeypatch):
    def through_a_worker(work, inputs):
        monkeypatch.setattr(process_pool, "WORKERS", 1)
        with process_pool.start_pool() as pool:
            return list(pool.map(work, inputs))

    (tmp_path / "trace.zip").write_text("not a zip")
    paths = [SHOP.parent, tmp_path]
    monkeypatch.setattr(process_pool, "WORKERS", 0)
    alone = read_artefacts(paths, tmp_path)
    monkeypatch.setattr(process_pool, "mapped", through_a_worker)
    assert read_artefacts(paths, tmp_path) == alone
    assert len(alone.observations) > 100
    assert alone.rejected
