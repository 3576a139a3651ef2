"""A suite that runs again and again: what each pass weighs, and what 150,000 attempts cost."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.ratios import application, stores
from benchmarks.ratios.figures import Figure, medians, ratio, seconds
from qamem.client import Memory as Client
from tests.support.scenarios import Scenario

_TESTS, _ATTEMPTS = 400, 150_000
_MB = 1_000_000
# Every load has other rows, and each test makes an item with a name of its own.
_LARGE_APP = """
((id = () => Math.random().toString(36).slice(2, 10)) => `
  <nav aria-label=Main><a href="/items/${crypto.randomUUID()}">Latest item</a></nav>
  <main><h1>Items</h1><p>Updated ${new Date().toISOString()}</p>
  <label>Title <input id=field></label>
  <button onclick="rows.insertRow(0).innerHTML = '<td>' + field.value + '<td><button>Edit</button>'"
    >Add</button>
  <table id=rows>${Array.from({ length: 200 }, () => `
    <tr><td><a href="/items/${crypto.randomUUID()}">Item ${id()}</a>
    <td>${id()}@example.com<td><button>Edit</button>`).join('')}</table></main>`
)()
"""
_LARGE_SPEC = """
test.use({ actionTimeout: 30_000 });
for (let number = 0; number < 8; number++)
  test(`adds an item, way ${number}`, async ({ page }) => {
    test.slow();
    const title = `Item ${Math.random().toString(36).slice(2, 10)}`;
    await page.goto('/items');
    await page.getByLabel('Title').fill(title);
    await page.getByRole('button', { name: 'Add', exact: true }).click();
    await expect(page.getByText(title)).toBeVisible({ timeout: 30_000 });
    await page.getByRole('row', { name: title }).getByRole('button', { name: 'Edit' }).click();
    await page.getByRole('link', { name: 'Latest item' }).click();
    await expect(page.getByRole('heading', { name: 'Items' })).toBeVisible({ timeout: 30_000 });
  });
"""


def one_more_pass() -> Iterator[Figure]:
    with stores.scratch(_TESTS) as root, stores.served(root, index=False) as client:
        days = count()

        def run_suite() -> None:
            _ingest_suite(client, next(days))

        with stores.index_setting(False):
            store, whole = _growth(client, run_suite, _TESTS, rounds=4)
    detail = f"{_TESTS} tests a commit, mean of 4"
    yield Figure("One more pass, in the store", store, " KB", detail, most=0.5)
    yield Figure("The same with all derived files", whole, " KB", detail, most=1.5)


def one_more_pass_on_large_pages() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder, closing(Scenario(Path(folder))) as suite:
        suite.given(_LARGE_APP, _LARGE_SPEC)
        store, whole = _growth(suite.client, suite.passes, 8, rounds=2)
    detail = f"{store:.2f} KB in the store; 8 tests a commit"
    yield Figure("The same on large pages with generated data", whole, " KB", detail, most=10)


def at_150_000_attempts() -> Iterator[Figure]:
    with (
        stores.scratch(_TESTS, _history(_ATTEMPTS)) as root,
        stores.index_setting(False),
        ThreadPoolExecutor(1) as other,
    ):
        client, wal = Client(root), root / ".qamem/rollups.db-wal"
        peaks = {"memory": 0.0, "wal": 0.0}

        def watched(work: Callable[[], object]) -> tuple[float, str]:
            """The daemon's peak memory during the work, and how long that took."""
            peaks["memory"], running = 0.0, other.submit(seconds, work)
            while not running.done():
                peaks["memory"] = max(peaks["memory"], stores.megabytes(daemon))
                with suppress(FileNotFoundError):
                    peaks["wal"] = max(peaks["wal"], wal.stat().st_size / _MB)
                time.sleep(0.05)
            return peaks["memory"], f"resident, at its peak; it took {running.result():,.0f} s"

        try:
            daemon = stores.started(client)
            peak, detail = watched(partial(client.operate, "status"))
            yield Figure("Memory of a rebuild at 150,000 attempts", peak, " MB", detail, most=500)
            ingest = _one_run_at_a_time(client)
            alone = statistics.median(seconds(ingest) for _ in range(9))
            meanwhile: list[float] = []
            peak, detail = watched(partial(_check_while, client, ingest, meanwhile))
            yield Figure("Memory of `check` there", peak, " MB", detail, most=500)
            detail = (
                f"of {len(meanwhile)}; their median is {statistics.median(meanwhile):.2f} s, "
                f"against {alone:.2f} s alone"
            )
            yield Figure("The slowest ingest during it", max(meanwhile), " s", detail, most=5)
            watched(lambda: [_ingest_suite(client, 2000 + day) for day in range(3)])
            detail = "at its peak, through all that and three more runs of the suite"
            yield Figure("The rollups' WAL", peaks["wal"], " MB", detail, most=100)
        finally:
            client.stop()


def a_ci_job() -> Iterator[Figure]:
    """A job starts with no memory, so `send` is the only part of it that meets the history."""
    times: dict[str, list[float]] = {}
    with stores.scratch(_TESTS) as root, stores.served(root, index=False) as client:
        _ingest_suite(client, day=3000)
        for turn, attempts in enumerate([_ATTEMPTS // 100, _ATTEMPTS] * 3):
            remote = root.with_name(f"remote-{turn}.db")
            shutil.copyfile(_history(attempts) / ".qamem/memory.db", remote)
            sending = seconds(partial(client.operate, "send", url=str(remote)))
            times.setdefault(str(attempts), []).append(sending)
    short, long = medians(times).values()
    yield ratio("A CI job's `send` at 150,000 attempts, over 1,500", long, short, 1.5)


def _growth(
    client: Client, run_suite: Callable[[], None], tests: int, rounds: int
) -> tuple[float, float]:
    """Kilobytes a pass, in the store and in all of `.qamem`, after two runs have taught it."""
    folder = Path(client.root, ".qamem")

    def sizes_after(runs: int) -> tuple[int, int]:
        for _ in range(runs):
            run_suite()
        client.stop()
        files = (path for path in folder.rglob("*") if path.is_file())
        return (folder / "memory.db").stat().st_size, sum(path.stat().st_size for path in files)

    before, after = sizes_after(2), sizes_after(rounds)
    store, whole = ((b - a) / rounds / tests / 1000 for a, b in zip(before, after, strict=True))
    return store, whole


def _ingest_suite(client: Client, day: int) -> None:
    runs = [(test, day * 1440 + test) for test in range(_TESTS)]
    with tempfile.TemporaryDirectory() as folder:
        application.write_captures(Path(folder), runs)
        assert client.operate("ingest", paths=[folder])["added"] == _TESTS


def _one_run_at_a_time(client: Client) -> Callable[[], None]:
    minutes = count(1000 * 1440)

    def ingest() -> None:
        with tempfile.TemporaryDirectory() as folder:
            application.write_captures(Path(folder), [(0, next(minutes))])
            assert client.operate("ingest", paths=[folder])["added"] == 1

    return ingest


def _check_while(client: Client, ingest: Callable[[], None], took: list[float]) -> None:
    with ThreadPoolExecutor(1) as other:
        checking = other.submit(client.operate, "check")
        while not checking.done():
            took.append(seconds(ingest))
            time.sleep(2)
    assert checking.result()["ok"], checking.result()


def _history(attempts: int) -> Path:
    return stores.without_rollups(f"attempts-{attempts}", _TESTS, attempts)
