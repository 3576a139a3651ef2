"""What a long history costs: in time, against a short one, and in the size of each commit."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

from benchmarks.ratios import application, stores
from benchmarks.ratios.figures import Figure, in_turns, medians, ratio, seconds
from qamem.client import Memory as Client

_SHORT, _LONG = stores.with_commits(100), stores.with_commits(10_000)
_FIRST_MINUTE, _NEW_TESTS = 10_000, 60
# At this size doltlite writes out its whole index, some 5 MB, about once in this many commits.
_CYCLE = 3000


def as_it_grows() -> Iterator[Figure]:
    with ExitStack() as stack:
        clients = {}
        for recipe in (_SHORT, _LONG):
            root = stack.enter_context(stores.scratch(recipe.tests, stores.built(recipe)))
            clients[recipe.name] = stack.enter_context(stores.served(root, index=False))

        def compared(what: str, times: dict[str, list[float]]) -> Figure:
            short, long = medians(times).values()
            return ratio(f"{what} at 10,000 commits, over 100", long, short, 1.5)

        ingests = {
            name: _ingesting(client, range(_SHORT.tests), 31) for name, client in clients.items()
        }
        yield compared("One ingest", in_turns(ingests, 30))
        diffs = {name: partial(client.operate, "diff") for name, client in clients.items()}
        yield compared("One diff", in_turns(diffs, 30))
        starts = [{name: _start(client) for name, client in clients.items()} for _ in range(7)]
        yield compared("A daemon's start", {name: [at[name] for at in starts] for name in clients})


def growth() -> Iterator[Figure]:
    """One run a commit. A test's first two runs also bring views, transitions and the journal."""
    new = range(_LONG.tests, _LONG.tests + _NEW_TESTS)
    with (
        stores.scratch(new.stop, stores.built(_LONG)) as root,
        stores.served(root, index=False) as client,
    ):
        first = _store_size(root) / 10_000 / 1000
        known = _kilobytes(root, _ingesting(client, range(_LONG.tests), _CYCLE), _CYCLE)
        fresh = _kilobytes(root, _ingesting(client, new, 2 * len(new), _CYCLE), 2 * len(new))
    yield Figure("A commit of 20 steps", first, " KB", "mean of the first 10,000", most=30)
    yield Figure("The same after those", known, " KB", f"mean of {_CYCLE:,}", most=30)
    yield Figure("The same for a test's first two runs", fresh, " KB", "mean of 120", most=30)


def _ingesting(client: Client, tests: range, runs: int, after: int = 0) -> Callable[[], None]:
    """Each call ingests one more run, of the tests in turn. The captures are written now."""
    folders = (
        application.write_captures(Path(client.root, "results", str(minute)), [(test, minute)])
        for minute, test in zip(count(_FIRST_MINUTE + after), islice(cycle(tests), runs))
    )
    waiting = iter(list(folders))

    def ingest() -> None:
        assert client.operate("ingest", paths=[str(next(waiting))])["added"] == 1

    return ingest


def _kilobytes(root: Path, commit: Callable[[], None], commits: int) -> float:
    before = _store_size(root)
    for _ in range(commits):
        commit()
    return (_store_size(root) - before) / commits / 1000


def _store_size(root: Path) -> int:
    return (root / ".qamem" / "memory.db").stat().st_size


def _start(client: Client) -> float:
    """From no daemon to the first answer out of the store."""
    client.stop()
    with stores.index_setting(False):
        return seconds(partial(client.call, "memory_get_test_history"))
