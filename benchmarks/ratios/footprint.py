"""The daemon's memory and its idle CPU, with 100,000 learnings and the model loaded.

Memory is the resident set of the daemon and of any process that reads artefacts for it. Postgres
is a figure of its own.
"""

import json
import random
import time
import zipfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import psutil

from benchmarks.ratios import reading, recalling, stores
from benchmarks.ratios.figures import Figure
from tests.support.corpus import SHOP

_MB = 1_000_000
_TRACE = SHOP / "variants/js-1.66-trace-full/test-results/small-signs-in-chromium/trace.zip"
_IDLE_SECONDS = 20


def at_scale() -> Iterator[Figure]:
    """One call in ten is a recall, and the rest are Zibby's reads."""
    recipe, chance = recalling.LARGE, random.Random(1)
    with stores.served(stores.built(recipe), index=True) as client:
        daemon = stores.daemon_of(client)
        tools = islice(cycle(reading.FILTERS), 9)
        ways = [partial(reading.ask_about_one, client, t, chance, recipe.tests) for t in tools]
        ways.append(recalling.asking(recalling.recall_through(client), recipe.tests, 12_000))
        calls = cycle(ways)
        sizes = []
        for number in (20_000, 50_000, 50_000):
            for call in islice(calls, number):
                call()
            sizes.append(stores.megabytes(daemon))
        yield Figure("Daemon memory at 100,000 learnings", max(sizes), " MB", "resident", most=450)
        detail = ", ".join(f"{size:.1f}" for size in sizes) + " MB at 20, 70 and 120 thousand"
        yield Figure("Growth over 100,000 calls", sizes[-1] - sizes[0], " MB", detail, most=2)
        postgres = sum(p.memory_full_info().pss for p in daemon.children(True) if _is_postgres(p))
        yield Figure("Its Postgres", postgres / _MB, " MB", "proportional set size")
        before = sum(daemon.cpu_times()[:2])
        time.sleep(_IDLE_SECONDS)
        share = 100 * (sum(daemon.cpu_times()[:2]) - before) / _IDLE_SECONDS
        yield Figure("CPU when idle", share, "%", f"of one core, over {_IDLE_SECONDS} s", most=0.1)


def large_trace() -> Iterator[Figure]:
    with stores.scratch() as root, stores.served(root, index=True) as client:
        client.operate("ingest", paths=[str(SHOP / "story/01-pass")])
        client.operate("status", wait=True)
        size = _write_large_trace(root / "trace.zip", 500 * _MB)
        daemon = stores.daemon_of(client)
        before = stores.megabytes(daemon)

        def ingest() -> None:
            assert client.operate("ingest", paths=["trace.zip"])["added"] == 1

        added = _peak(daemon, ingest) - before
    detail = f"at its peak; {size / _MB:,.0f} MB unpacked"
    yield Figure("Memory that a 500 MB trace adds", added, " MB", detail, most=100)


def _is_postgres(process: psutil.Process) -> bool:
    return process.name() == "postgres"


def _peak(daemon: psutil.Process, action: Callable[[], None]) -> float:
    peak = 0.0
    with ThreadPoolExecutor(1) as other:
        running = other.submit(action)
        while not running.done():
            peak = max(peak, stores.megabytes(daemon))
            time.sleep(0.01)
        running.result()
    return peak


def _write_large_trace(path: Path, size: int) -> int:
    """A real trace, with 200 MB of DOM snapshots added, and noise in place of screenshots."""
    chance = random.Random(1)
    with (
        zipfile.ZipFile(_TRACE) as real,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, True, 1) as large,
    ):
        for name in real.namelist():
            with large.open(name, "w") as entry:
                entry.write(content := real.read(name))
                if name.endswith(".trace") and b'"frame-snapshot"' in content:
                    entry.writelines(_snapshots(content, 200 * _MB))
        while large.fp.tell() < size:
            name = f"screencast/{large.fp.tell()}.jpeg"
            large.writestr(name, chance.randbytes(200_000), zipfile.ZIP_STORED)
        return sum(entry.file_size for entry in large.infolist())


def _snapshots(trace: bytes, size: int) -> Iterator[bytes]:
    """Pages of 4,000 elements, no two alike."""
    event = json.loads([line for line in trace.splitlines() if b'"frame-snapshot"' in line][-1])
    for number in count():
        cells = (
            [["TD", {}, f"Order {number}-{row}-{cell}"] for cell in range(3)] for row in range(1000)
        )
        table = ["TABLE", {}, *(["TR", {}, *row] for row in cells)]
        event["snapshot"] |= {
            "callId": f"extra@{number}",
            "html": ["HTML", {}, ["BODY", {}, table]],
        }
        line = json.dumps(event, separators=(",", ":")).encode() + b"\n"
        if (size := size - len(line)) < 0:
            return
        yield line
