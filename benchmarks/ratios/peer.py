"""mem0, in this process and in the daemon's own Postgres, with no language model and no telemetry.

It runs the model as fastembed serves it by default: in full precision, on every core.
"""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import psycopg
from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType
from pgvector.psycopg import register_vector

from benchmarks.ratios.stores import CACHE
from qamem.pg_index.embedder import DIMENSIONS, MODEL

_FULL, _OWNER, _LIMIT = "bench/all-MiniLM-L6-v2", "project", 5

os.environ |= {
    "MEM0_TELEMETRY": "false",
    "MEM0_DIR": str(CACHE / "mem0"),
    "FASTEMBED_CACHE_PATH": str(CACHE / "models"),
}
logging.getLogger("mem0").setLevel(logging.ERROR)
TextEmbedding.add_custom_model(_FULL, PoolingType.MEAN, True, ModelSource(hf=MODEL), DIMENSIONS)


class Peer:
    def __init__(self, dsn: str, history: str) -> None:
        from mem0 import Memory  # It reads the environment as it is imported.

        self.mem0 = Memory.from_config({
            "embedder": {"provider": "fastembed", "config": {"model": _FULL}},
            "vector_store": {
                "provider": "pgvector",
                "config": {"connection_string": dsn, "embedding_model_dims": DIMENSIONS},
            },
            # It insists on a client, which `infer=False` never calls.
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": history,
        })  # fmt: skip
        self.mem0.get_all(filters={"user_id": _OWNER}, top_k=1)  # makes its table
        self.postgres = psycopg.connect(dsn, autocommit=True)
        register_vector(self.postgres)

    def add(self, text: str) -> None:
        self.mem0.add(text, user_id=_OWNER, infer=False)

    def hold(self, texts: list[str]) -> None:
        """Have just these. What an earlier run added is kept if it is still right."""
        held = {text for [text] in self.postgres.execute("SELECT payload->>'data' FROM mem0")}
        if not held <= set(texts):
            self.postgres.execute("TRUNCATE mem0")
            held.clear()
        for text in texts:
            if text not in held:
                self.add(text)
        # Otherwise Postgres guesses that few rows are the owner's, and may scan in place of HNSW.
        owners = "CREATE STATISTICS IF NOT EXISTS owners ON (payload->>'user_id') FROM mem0"
        self.postgres.execute(owners)
        self.postgres.execute("VACUUM ANALYZE mem0")

    def search(self, question: str) -> list:
        return self.mem0.search(question, filters={"user_id": _OWNER}, top_k=_LIMIT)["results"]

    def floor(self, question: str) -> list:
        """One full-precision embedding and one query of an HNSW index, with no mem0 between."""
        [vector] = self.mem0.embedding_model.dense_model.embed(question)
        query = f"SELECT id FROM mem0 ORDER BY vector <=> %b LIMIT {_LIMIT}"
        return self.postgres.execute(query, [vector]).fetchall()


@contextmanager
def peer_in(dsn: str) -> Iterator[Peer]:
    with tempfile.TemporaryDirectory() as folder:
        peer = Peer(dsn, f"{folder}/history.db")
        with peer.postgres, peer.mem0.vector_store.connection_pool:
            yield peer
