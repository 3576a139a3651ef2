"""One replica's learnings in Postgres: the writing side.

Text and its cursor land in one transaction, so the mirror is always at a known point of the store.
Vectors follow at their own pace, and stay for as long as a document's text does. There is one
writer, the daemon's indexer; `search` reads from any thread.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice

import msgspec
from pgvector import HalfVector

from qamem.domain.base import Value
from qamem.domain.search.documents import terms_of
from qamem.domain.search.questions import Rarity
from qamem.pg_index import schema
from qamem.pg_index.database import WRITE_SECONDS, ConnectionPool, PostgresConnection
from qamem.pg_index.embedder import Vector
from qamem.pg_index.schema import Replica

# Up to here, comparing a question with every vector is as quick as a graph, and exact.
EXACT_UP_TO = 2000
_BATCH = 1000
_ALL = ""  # stands among the terms for the count of all documents
_GRAPH_SECONDS = 1800.0


class Document(Value, frozen=True):
    id: str
    type: str
    page: str | None
    text: str


class Mirror:
    """Every method raises UnavailableError when Postgres fails it."""

    def __init__(self, dsn: str, replica: Replica, *, fresh: bool = False) -> None:
        self.replica = replica
        self.database = ConnectionPool(dsn, lambda connection: schema.enter(connection, replica))
        with self.database.connection(WRITE_SECONDS) as connection:
            schema.ensure(connection, replica, fresh=fresh)
            schema.sweep(connection, replica)
            graph = connection.execute("SELECT WHERE to_regclass('graph') IS NOT NULL")
            self.has_graph = bool(graph.rowcount)
            # Every question needs these counts, and nobody else changes them.
            query = "SELECT term, documents FROM terms UNION ALL SELECT %s, documents FROM replica"
            self._holding = Counter[str](dict(connection.execute(query, [_ALL]).fetchall()))

    @property
    def size(self) -> int:
        return self._holding[_ALL]

    @property
    def lacks_graph(self) -> bool:
        return self.size > EXACT_UP_TO and not self.has_graph

    def rarity(self, asked: Iterable[str]) -> Rarity:
        holding = {term: count for term in asked if (count := self._holding.get(term))}
        return Rarity(self.size, holding)

    def close(self) -> None:
        self.database.close()

    def cursor(self) -> str:
        """What the last `apply` was given. Empty before the first."""
        with self.database.connection() as connection:
            return "".join(cursor for (cursor,) in connection.execute("SELECT cursor FROM replica"))

    def ids(self) -> set[str]:
        with self.database.connection(WRITE_SECONDS) as connection:
            return {id_ for (id_,) in connection.execute("SELECT id FROM documents")}

    def follow(
        self, feed: Iterator[tuple[str, str, str | None, str | None]], cursor: str, *, whole: bool
    ) -> None:
        """Apply a feed of (id, type, page, text), where no text means gone.

        Only the last batch moves the cursor, and the others can be applied twice. What a `whole`
        feed does not name is deleted, so starting over keeps every vector that is still good.
        """
        reached = self.cursor()
        strays = self.ids() if whole else set()
        while True:
            batch = list(islice(feed, _BATCH))
            changed = [Document(id_, kind, page, text) for id_, kind, page, text in batch if text]
            gone = [id_ for id_, _, _, text in batch if not text]
            strays.difference_update(id_ for id_, *_ in batch)
            if len(batch) < _BATCH:
                self.apply(changed, [*gone, *strays], cursor)
                return
            self.apply(changed, gone, reached)

    def apply(self, changed: Sequence[Document], gone: Sequence[str], cursor: str) -> None:
        """Store, delete and move the cursor: all of it, or none."""
        latest = {document.id: document for document in changed}
        words = {id_: terms_of(document.text) for id_, document in latest.items()}
        with self.database.connection(WRITE_SECONDS) as connection, connection.transaction():
            before = connection.execute(
                "SELECT tsvector_to_array(terms) FROM documents WHERE id = ANY(%s)",
                [[*latest, *gone]],
            ).fetchall()
            connection.execute("DELETE FROM documents WHERE id = ANY(%s)", [list(gone)])
            self._upsert(connection, latest, words)
            change = Counter(term for found in words.values() for term in found)
            change.subtract(term for (found,) in before for term in found)
            _count_terms(connection, change)
            connection.execute(
                "UPDATE replica SET cursor = %s, documents = documents + %s, seen = now()",
                [cursor, len(latest) - len(before)],
            )
        self._holding.update({**change, _ALL: len(latest) - len(before)})

    def pending(self) -> int:
        """How many documents still lack a vector."""
        with self.database.connection(WRITE_SECONDS) as connection:
            query = "SELECT count(*) FROM documents WHERE embedding IS NULL"
            return sum(count for (count,) in connection.execute(query))

    def embed_some(self, embed: Callable[[list[str]], Iterable[Vector]], most: int) -> int:
        """Give vectors to up to `most` documents that have none, and say how many got one."""
        with self.database.connection(WRITE_SECONDS) as connection:
            # The order is that of the index of pending documents.
            rows = connection.execute(
                "SELECT id, text FROM documents WHERE embedding IS NULL"
                ' ORDER BY left(page, 200) COLLATE "C" LIMIT %s',
                [most],
            ).fetchall()
            # Lazily, so that Postgres files each vector while the next is being made.
            made = embed([text for _, text in rows])
            vectors = zip(map(HalfVector, made), (id_ for id_, _ in rows), strict=True)
            with connection.transaction():
                update = "UPDATE documents SET embedding = %b WHERE id = %s"
                connection.cursor().executemany(update, vectors)
        return len(rows)

    def build_graph(self) -> None:
        """Add the HNSW index once it pays. It is far quicker to build whole than by rows."""
        if self.lacks_graph:
            with self.database.connection(_GRAPH_SECONDS) as connection:
                # VACUUM cannot be part of a transaction, and autovacuum gets to it in time.
                connection.execute(f"{'' if connection.pooled else 'VACUUM '}ANALYZE documents")
                connection.execute(
                    "SET LOCAL maintenance_work_mem = '256MB';"
                    " CREATE INDEX graph ON documents USING hnsw (embedding halfvec_ip_ops)"
                    " WITH (m = 16, ef_construction = 128)"
                )
            self.has_graph = True

    def _upsert(
        self,
        connection: PostgresConnection,
        documents: Mapping[str, Document],
        words: Mapping[str, list[str]],
    ) -> None:
        rows = [
            {"id": id_, "type": d.type, "page": d.page and storable(d.page),
             "text": storable(d.text), "terms": words[id_]}
            for id_, d in documents.items()
        ]  # fmt: skip
        connection.execute(
            """
            INSERT INTO documents AS old (id, project, team, type, page, text, terms)
            SELECT id, %s, %s, type, page, text, array_to_tsvector(terms)
            FROM json_to_recordset(%s::json)
                AS given (id text, type text, page text, text text, terms text[])
            ON CONFLICT (id) DO UPDATE
            SET type = excluded.type, page = excluded.page, text = excluded.text,
                terms = excluded.terms,
                embedding = CASE WHEN old.text = excluded.text THEN old.embedding END
            WHERE (old.type, old.page, old.text)
                IS DISTINCT FROM (excluded.type, excluded.page, excluded.text)
            """,
            [self.replica.project, self.replica.team, msgspec.json.encode(rows).decode()],
        )


def storable(text: str) -> str:
    """Postgres holds neither NUL nor half of a surrogate pair."""
    return text.encode(errors="replace").decode().replace("\0", " ")


def _count_terms(connection: PostgresConnection, change: Counter[str]) -> None:
    moved = {term: by for term, by in change.items() if by}
    connection.execute(
        """
        INSERT INTO terms AS old SELECT key, value::integer FROM json_each_text(%s::json)
        ON CONFLICT (term) DO UPDATE SET documents = old.documents + excluded.documents
        """,
        [msgspec.json.encode(moved).decode()],
    )
    fewer = [term for term, by in moved.items() if by < 0]
    connection.execute("DELETE FROM terms WHERE term = ANY(%s) AND documents = 0", [fewer])
