"""Workspaces to measure: scratch ones, and large ones that are built once and kept in `.bench/`.

A large store is filled through `Memory.commit`, the daemon's one way to write. To save time, each
test's capture is read only once, and its later runs are that observation at other times.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import psutil
from msgspec.structs import replace

from benchmarks.ratios import application
from qamem.client import Memory as Client
from qamem.client import launch
from qamem.client.location import Address
from qamem.daemon.store.memory import Memory
from qamem.daemon.store.workspace import Workspace
from qamem.dolt_schema import open_store
from qamem.domain.base import Record, sealed
from qamem.evidence import read_artefacts

CACHE = Path(__file__).parents[2] / ".bench"
LEARNINGS_IN_TEST = 24
_RUNS_AT_ONCE = 500


class Recipe(NamedTuple):
    name: str
    tests: int
    fill: Callable[[Memory, int], None]


def with_learnings(count: int) -> Recipe:
    return Recipe(f"learnings-{count}", -(-count // LEARNINGS_IN_TEST), _pass_twice)


def with_steps(count: int) -> Recipe:
    return Recipe(f"steps-{count}", 500, partial(_run_daily, steps=count))


def with_commits(count: int) -> Recipe:
    return Recipe(f"commits-{count}", 30, partial(_commit_each_run, commits=count))


def built(recipe: Recipe) -> Path:
    """The workspace, with its rollups caught up."""
    root = CACHE / recipe.name
    whole = root / ".qamem" / "built"
    if not whole.exists():
        print(f"Building {root.name}, once", file=sys.stderr)
        shutil.rmtree(root, ignore_errors=True)
        _check_out(root, recipe.tests)
    workspace = Workspace(root, {"QAMEM_INDEX": "false"})
    workspace.create_folder()
    Client(root).stop()
    with closing(Memory(workspace)) as memory:
        if not whole.exists():
            recipe.fill(memory, recipe.tests)
    whole.touch()
    return root


def without_rollups(name: str, tests: int, attempts: int) -> Path:
    """A workspace with only a store: a commit for each daily run of the suite. 1 in 47 fails."""
    root = CACHE / name
    whole = root / ".qamem" / "built"
    if whole.exists():
        return root
    print(f"Building {name}, once", file=sys.stderr)
    shutil.rmtree(root, ignore_errors=True)
    _check_out(root, tests)
    passes, views = _read(root, range(tests))
    failures, more_views = _read(root, range(tests), failing=True)
    with closing(open_store(root / ".qamem")) as store:
        records = views + more_views
        for attempt in range(attempts):
            day, test = divmod(attempt, tests)
            records += _run_at(
                day * 1440 + test, (passes if (attempt + 1) % 47 else failures)[test]
            )
            if test == tests - 1 or attempt == attempts - 1:
                store.commit(records, "Ingest a run of the suite", application.at(day * 1440))
                records = []
    whole.touch()
    return root


@contextmanager
def scratch(tests: int = 1, copy_of: Path | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="qamem-bench-") as folder:
        root = Path(folder, "workspace")
        if copy_of:
            shutil.copytree(copy_of, root)
        _check_out(root, tests)
        os.sync()
        yield root


@contextmanager
def served(root: Path, *, index: bool) -> Iterator[Client]:
    """A client of the workspace's daemon, once its index has caught up."""
    client = Client(root)
    try:
        with index_setting(index):
            client.operate("init")
        while (found := client.operate("status", wait=True)["index"])["state"] == "indexing":
            pass
        if found["state"] != ("ready" if index else "off"):
            raise SystemExit(f"The index of {root} is {found['state']}. {found['detail']}")
        yield client
    finally:
        client.stop()


def index_setting(index: bool):
    return mock.patch.dict(os.environ, QAMEM_INDEX=str(index).lower(), QAMEM_IDLE_SECONDS="3600")


def daemon_of(client: Client) -> psutil.Process:
    return psutil.Process(client.operate("status")["daemon"]["pid"])


def megabytes(daemon: psutil.Process) -> float:
    """Resident, with any process that reads artefacts for it."""
    total = daemon.memory_info().rss
    for child in daemon.children():
        with suppress(psutil.NoSuchProcess):
            # One that is about to become git still shares, and reports, all the daemon's memory.
            is_a_reader = "--multiprocessing-fork" in child.cmdline()
            total += child.memory_info().rss if is_a_reader else 0
    return total / 1e6


def started(client: Client) -> psutil.Process:
    """Its daemon, without waiting for the store to open."""
    client.tools()
    return psutil.Process(launch.holder(Address(client.root)))


def postgres_of(client: Client) -> str:
    """The DSN of the daemon's private server."""
    words = psutil.Process(client.operate("status")["index"]["postgresPid"]).cmdline()
    return f"host={words[words.index('-k') + 1]} user=qamem dbname=postgres"


def learnings_in(client: Client) -> list[str]:
    """Their own texts, without the two lines that a document adds for search."""
    with closing(sqlite3.connect(Path(client.root, ".qamem", "rollups.db"))) as rollups:
        found = rollups.execute("SELECT text FROM documents WHERE text IS NOT NULL")
        return [text.split("\n", 2)[2] for [text] in found]


def _check_out(root: Path, tests: int) -> None:
    application.write_suite(root, range(tests))
    git = ["git", "-C", root, "-c", "user.name=qamem", "-c", "user.email=qamem@localhost"]
    for words in ("init -q", "add tests", "commit -q --allow-empty --no-gpg-sign -m Suite"):
        subprocess.run([*git, *words.split()], check=True)


def _read(root: Path, tests: range, *, failing: bool = False) -> tuple[list, list[Record]]:
    """Each test's observations (its capture, and its provenance), and all their views."""
    with tempfile.TemporaryDirectory() as folder:
        application.write_captures(Path(folder), [(test, test) for test in tests], failing=failing)
        harvest = read_artefacts([Path(folder)], root)
    provenance = sorted(harvest.provenance, key=lambda each: each.at)
    return list(zip(harvest.observations, provenance, strict=True)), [*harvest.views]


def _run_at(minute: int, observations: Iterable) -> list[Record]:
    return [sealed(replace(each, at=application.at(minute))) for each in observations]


def _pass_twice(memory: Memory, tests: int) -> None:
    for start in range(0, tests, _RUNS_AT_ONCE // 2):
        runs, records = _read(
            memory.workspace.root, range(start, min(start + _RUNS_AT_ONCE // 2, tests))
        )
        for minute, run in enumerate(runs * 2, 2 * start):
            records += _run_at(minute, run)
        memory.commit(records, "Ingest two passes")


def _run_daily(memory: Memory, tests: int, steps: int) -> None:
    """One run in 47 fails, so that every test does now and then."""
    passes, views = _read(memory.workspace.root, range(tests))
    failures, _ = _read(memory.workspace.root, range(tests), failing=True)
    minute = 0
    while steps > 0:
        records = list(views)
        for passed, failed in zip(passes * 10, failures * 10, strict=True):
            minute += 1
            run = passed if minute % 47 else failed
            records += _run_at(minute, run)
            if (steps := steps - len(run[0].steps)) <= 0:
                break
        memory.commit(records, "Ingest ten runs of the suite")


def _commit_each_run(memory: Memory, tests: int, commits: int) -> None:
    runs, views = _read(memory.workspace.root, range(tests))
    for minute in range(commits):
        memory.commit([*_run_at(minute, runs[minute % tests]), *views], "Ingest 1 run")
        views = []
