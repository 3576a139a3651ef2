"""Hybrid recall: against mem0, at ten times the size, under an ingest, and as a command."""

import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import cycle
from pathlib import Path

from benchmarks.ratios import application, stores
from benchmarks.ratios.figures import Figure, in_turns, medians, p95, ratio, seconds
from benchmarks.ratios.peer import peer_in
from qamem.client import Memory as Client
from qamem.domain.search.questions import Filter
from qamem.pg_index import search
from qamem.pg_index.embedder import Embedder
from qamem.pg_index.mirror import Mirror
from qamem.pg_index.schema import Replica

SMALL, LARGE = stores.with_learnings(10_000), stores.with_learnings(100_000)
_TURNS, _CALLS = 20, 25


def against_mem0() -> Iterator[Figure]:
    with (
        stores.served(stores.built(SMALL), index=True) as client,
        peer_in(stores.postgres_of(client)) as peer,
    ):
        peer.hold(stores.learnings_in(client))
        ways = {"qamem": recall_through(client), "mem0": peer.search, "floor": peer.floor}
        sides = {name: asking(way, SMALL.tests) for name, way in ways.items()}
        took = medians(in_turns(sides, _TURNS, _CALLS))
    yield ratio("Recall at 10,000 learnings, over mem0's search", took["qamem"], took["mem0"], 1)
    yield ratio("The same, over the floor", took["qamem"], took["floor"], 1.5)


def at_scale() -> Iterator[Figure]:
    with (
        stores.served(stores.built(SMALL), index=True) as small,
        stores.served(stores.built(LARGE), index=True) as large,
    ):
        sides = {
            "small": asking(recall_through(small), SMALL.tests),
            "large": asking(recall_through(large), LARGE.tests),
        }
        took = medians(in_turns(sides, _TURNS, _CALLS))
        yield ratio("Recall at 100,000 learnings, over 10,000", took["large"], took["small"], 2)
        shares = _shares_of_exact(large, application.questions(LARGE.tests, 200))
    detail = f"{len(shares)} questions"
    yield Figure("Of the exact top ten there", 100 * statistics.mean(shares), "%", detail, least=98)


def under_ingest() -> Iterator[Figure]:
    """Each ingest has 400 runs, of tests that are new. It is over once they are searchable."""
    batch, rounds = 200, 3
    idle: list[float] = []
    busy: dict[str, list[float]] = {"until its commit": [], "while it is indexed": []}
    with (
        stores.scratch(batch * (rounds + 1)) as root,
        stores.served(root, index=True) as client,
        ThreadPoolExecutor(1) as other,
    ):
        first, *later = (
            application.write_two_passes(root / f"results-{n}", range(n * batch, (n + 1) * batch))
            for n in range(rounds + 1)
        )
        client.operate("ingest", paths=[str(first)])
        client.operate("status", wait=True)
        ask = asking(recall_through(client), batch, 5000)
        for folder in later:
            idle += [seconds(ask) for _ in range(300)]
            work = (("ingest", {"paths": [str(folder)]}), ("status", {"wait": True}))
            for times, (operation, arguments) in zip(busy.values(), work, strict=True):
                running = other.submit(client.operate, operation, **arguments)
                while not running.done():
                    times.append(seconds(ask))
                running.result()
    for phase, times in busy.items():
        yield ratio(
            f"Recall during a bulk ingest, {phase}: p95 over idle", p95(times), p95(idle), 3
        )


def as_a_command() -> Iterator[Figure]:
    def run(*words: object) -> bytes:
        return subprocess.run(words, cwd=root, check=True, capture_output=True).stdout

    qamem = Path(sys.executable).with_name("qamem")
    with stores.served(root := stores.built(SMALL), index=True):
        sides = {
            "qamem": asking(lambda question: run(qamem, "recall", question), SMALL.tests),
            "click": lambda: run(sys.executable, "-c", "import click"),
        }
        took = medians(in_turns(sides, 60))
    yield ratio("`qamem recall`, over importing click", took["qamem"], took["click"], 1.5)


def recall_through(client: Client) -> Callable[[str], list]:
    def recall(question: str) -> list:
        reply = client.call("memory_recall", query=question)
        assert (reply["mode"], reply["degraded"]) == ("hybrid", []), reply
        return reply["items"]

    return recall


def asking(way: Callable[[str], object], tests: int, number: int = 1000) -> Callable[[], object]:
    """Each side gets the same questions, and none twice within `number` calls."""
    questions = cycle(application.questions(tests, number))
    return lambda: way(next(questions))


def _shares_of_exact(client: Client, questions: list[str]) -> list[float]:
    """For each question, how much of a scan's nearest ten the index's graph finds."""
    [[project]] = client.operate("sql", query="SELECT id FROM project")["rows"]
    embedder = Embedder()
    vectors = [embedder.embed(question) for question in questions]

    def nearest_ten() -> list[list[float]]:
        found = (search.search(mirror, None, vector, Filter(), 20) for vector in vectors)
        return [sorted(match.cosine for match in matches)[-10:] for matches in found]

    with closing(Mirror(stores.postgres_of(client), Replica(project, "private"))) as mirror:
        assert mirror.has_graph
        by_graph = nearest_ten()
        mirror.has_graph = False
        exact = nearest_ten()
    # Ties make ids ambiguous, so one counts if it is as near as the exact tenth.
    return [
        sum(cosine >= best[0] for cosine in found) / 10
        for found, best in zip(by_graph, exact, strict=True)
    ]
