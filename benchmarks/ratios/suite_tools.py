"""Flows, examples, helpers, `affected`, `flaky`, `slow` and the watch on saves, on a large store.

Calls are made in this process, through the daemon's own dispatch, and their CPU time is taken, with
that of any git that they run. So a busy machine changes little.
"""

import random
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.ratios import application, stores
from benchmarks.ratios.figures import Figure
from qamem.daemon.calls import Caller
from qamem.daemon.server import dispatch
from qamem.daemon.store.host import Host
from qamem.daemon.store.workspace import Workspace

_TESTS, _ATTEMPTS, _APP_FILES = 400, 150_000, 20_000
_GOAL_MS, _CALLS = 200, 15


def at_150_000_runs() -> Iterator[Figure]:
    built = stores.without_rollups(f"attempts-{_ATTEMPTS}", _TESTS, _ATTEMPTS)
    with stores.scratch(_TESTS, built) as root:
        yield from measured(root)


def measured(root: Path) -> Iterator[Figure]:
    chance = random.Random(18)
    with closing(Host(Workspace(root, {"QAMEM_INDEX": "false"}))) as host:

        def call(name: str, **arguments: object) -> dict:
            return dispatch.call_tool(host, name, arguments, Caller())

        def ingest(minute: int) -> None:
            with tempfile.TemporaryDirectory() as folder:
                application.write_captures(Path(folder), [(0, 1000 * 1440 + minute)])
                dispatch.operate(host, "ingest", {"paths": [folder]}, Caller())

        def any_test() -> int:
            return chance.randrange(_TESTS)

        def goal() -> str:
            return call("memory_get_test_history", limit=1)["runs"][0]["title"]

        def affected_by_the_app() -> object:
            path = next((root / "app").glob("screen*"))
            with _edited(path):
                return call("memory_get_affected", paths=[str(path)])["tests"]

        page, spec = application.page_of, application.spec_of
        rows: dict[str, Callable[[], object]] = {
            "A flow to a page": lambda: call("memory_get_flow", to=page(any_test()).path)["steps"],
            "A flow to a goal": lambda: call("memory_get_flow", to=goal())["steps"],
            "An unknown page": lambda: call("memory_get_flow", to="/billing/nothing")["nearest"],
            "Examples": lambda: call("memory_get_examples", query=goal())["examples"],
            "Recall of a helper": lambda: call("memory_recall", query="the login helper"),
            "`affected`, by a spec": lambda: call("memory_get_affected", paths=[spec(any_test())]),
            "`affected`, by the app": affected_by_the_app,
            "`flaky`": lambda: call("memory_get_flaky"),
            "`flaky`, over all runs": lambda: call("memory_get_flaky", days=3650)["tests"],
            "`slow`, over all runs": lambda: call("memory_get_slow", days=3650)["tests"],
        }
        _write_app(root, others=0)
        ingest(0)
        for number, (name, ask) in enumerate(rows.items()):
            first, *usual = (_cpu_ms(ask) for _ in range(_CALLS))
            after = []
            for turn in range(3):
                ingest(1 + 3 * number + turn)
                after.append(_cpu_ms(ask))
            detail = f"{statistics.median(usual):.0f} ms again; {first:.0f} ms the first time"
            value = statistics.median(after)
            yield Figure(f"{name}: just after an ingest", value, " ms", detail, most=_GOAL_MS)
        _write_app(root, others=_APP_FILES)
        time.sleep(2)  # until then a file's times prove nothing, and it is read again

        def warnings() -> object:
            return call("memory_get_test_history", limit=1).get("removedFromApp", "none")

        idle = statistics.median(_cpu_ms(warnings) for _ in range(_CALLS))
        detail = f"in a repository of {_APP_FILES:,} files"
        yield Figure("A whole call while the app is watched", idle, " ms", detail, most=_GOAL_MS)
        with _edited(next((root / "app").glob("screen*"))):
            taken = _cpu_ms(lambda: warnings() != "none")
        yield Figure("The call that warns of a save there", taken, " ms", detail, most=_GOAL_MS)


def _write_app(root: Path, others: int) -> None:
    """A file for each first page, which spells out its controls, and some that spell out none."""
    (root / "app").mkdir(exist_ok=True)
    for test in range(0, _TESTS, 3):
        lines = (
            f'<{c.role} data-testid="{c.name.lower().replace(" ", "-")}">{c.name}</{c.role}>'
            for c in application.page_of(test).controls
        )
        (root / f"app/screen{test}.html").write_text("\n".join(lines))
    for number in range(others):
        (folder := root / f"app/lib{number % 200}").mkdir(exist_ok=True)
        (folder / f"m{number}.js").write_text(f"export const v{number} = {number};\n" * 60)
    subprocess.run(["git", "-C", root, "add", "app"], check=True)


@contextmanager
def _edited(path: Path) -> Iterator[None]:
    text = path.read_text()
    path.write_text(text.replace('data-testid="', 'data-testid="new-', 8))
    try:
        yield
    finally:
        path.write_text(text)


def _cpu_ms(ask: Callable[[], object]) -> float:
    def spent() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.thread_time() + children.ru_utime + children.ru_stime

    started = spent()
    assert ask()
    return 1000 * (spent() - started)
