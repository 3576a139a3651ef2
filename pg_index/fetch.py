"""`python -P -m qamem.pg_index.fetch`: download Postgres and the model ahead of their first use."""

import os
import sys

from qamem.domain.errors import UnavailableError
from qamem.pg_index import cluster
from qamem.pg_index.embedder import MODEL, fetch_model, model_folder


def missing(model: str | None) -> list[str]:
    """What a daemon would have to download."""
    present = {
        "Postgres": bool(os.environ.get("QAMEM_PG_DSN")) or cluster.is_installed(),
        "the model": model_folder(model or MODEL).is_dir(),
    }
    return [name for name, there in present.items() if not there]


def _show(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def main() -> int:
    status = 0
    for fetch in (cluster.installation, fetch_model):
        try:
            fetch(_show)
        except UnavailableError as error:
            _show(str(error))
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
