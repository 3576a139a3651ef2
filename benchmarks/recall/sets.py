"""The sets of questions, and a Postgres to ask them on."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qamem.daemon.evaluation import shipped
from qamem.pg_index.server import PrivatePostgres
from qamem.pg_index.upkeep import wipe_private

SETS = {
    "shipped": shipped.QUESTIONS,
    "second": Path(__file__).with_name("questions.jsonl"),
    "at work": Path(__file__).with_name("at-work.jsonl"),
}


@contextmanager
def private_postgres() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        server = PrivatePostgres(Path(folder))
        try:
            yield server.start()
        finally:
            server.stop()
            wipe_private(Path(folder))
