"""Ingest: traces up to the commit, and learnings up to the index."""

import json
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.ratios import application, journey, stores
from benchmarks.ratios.figures import TIMES, Figure, medians, ratio, seconds
from benchmarks.ratios.peer import peer_in
from tests.support.corpus import SHOP

_JSON = (".trace", ".network", ".stacks")


def traces() -> Iterator[Figure]:
    paths = sorted(SHOP.rglob("trace.zip"))
    yield _against_parsing(
        f"Ingest of {len(paths)} traces, over unzipping and parsing them", paths, 2
    )
    large = [journey.recorded(take) for take in range(12)]
    yield _against_parsing("The same for one trace of 20 large pages", large[:1], 5)
    yield _against_parsing(f"The same for {len(large)} such traces", large, 5)


def _against_parsing(what: str, paths: list[Path], most: float) -> Figure:
    """Each round has a new store and a new daemon, which has ingested other traces first."""
    times: dict[str, list[float]] = {"ingest": [], "parse": []}
    for _ in range(5):
        with stores.scratch() as root, stores.served(root, index=False) as client:
            client.operate("ingest", paths=[str(SHOP.with_name("desk"))])
            ingest = partial(client.operate, "ingest", paths=list(map(str, paths)))
            times["ingest"].append(seconds(ingest))
            times["parse"].append(seconds(partial(_unzip_and_parse, paths)))
    took = medians(times)
    return ratio(what, took["ingest"], took["parse"], most)


def made_searchable() -> Iterator[Figure]:
    """From the captures to an index that is ready. mem0 is handed the finished texts."""
    batch, rounds = 50, 3
    ours = theirs = 0.0
    known: set[str] = set()
    with (
        stores.scratch(batch * rounds) as root,
        stores.served(root, index=True) as client,
        peer_in(stores.postgres_of(client)) as peer,
    ):
        for first in range(0, batch * rounds, batch):
            folder = application.write_two_passes(root / str(first), range(first, first + batch))
            ours += seconds(partial(client.operate, "ingest", paths=[str(folder)]))
            ours += seconds(partial(client.operate, "status", wait=True))
            assert client.operate("status")["index"]["state"] == "ready"
            texts = set(stores.learnings_in(client)) - known
            theirs += sum(seconds(partial(peer.add, text)) for text in sorted(texts))
            known |= texts
    rates = f"{len(known) / ours:.0f} a second against {len(known) / theirs:.0f}"
    yield Figure(
        "Learnings made searchable, over mem0's `add`", theirs / ours, TIMES, rates, least=3
    )


def _unzip_and_parse(paths: list[Path]) -> None:
    for path in paths:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                content = archive.read(name)
                for line in content.splitlines() if name.endswith(_JSON) else ():
                    json.loads(line)
