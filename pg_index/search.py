"""Full-text and cosine search of a mirror, in one statement, at a cost that does not grow with it.

Project, team and the caller's filter apply inside each search, before anything is ranked or cut.
A document found by either search is measured by both. Vectors have unit length, so a cosine is an
inner product.
"""

from collections.abc import Mapping
from itertools import starmap

from pgvector import HalfVector

from qamem.domain.search.questions import Filter, Wording, most_weighed
from qamem.domain.search.scoring import Match
from qamem.pg_index.database import PostgresConnection
from qamem.pg_index.embedder import Vector
from qamem.pg_index.mirror import EXACT_UP_TO, Mirror, storable


def search(
    mirror: Mirror, wording: Wording | None, vector: Vector | None, only: Filter, depth: int
) -> list[Match]:
    """The best `depth` documents by weighted terms and by cosine. None leaves that search out."""
    where, values = _where(mirror, only)
    values |= {"depth": depth, "weighed": most_weighed(depth)}
    coverage = "NULL" if wording is None else _sum_of(wording.weights, "term", values)
    named = _sum_of(wording.handles if wording else {}, "handle", values)
    cosine = "NULL" if vector is None else "-(embedding <#> %(vector)b)"
    measures = f"id, type, {coverage}, length(terms), {cosine}, {named}"
    with mirror.database.connection() as connection:
        narrow = only != Filter() and not _lets_many_through(connection, where, values)
        by_terms = []
        if wording and wording.weights:
            values["queries"] = wording.queries(every=" & ", either=" | ", alone=vector is None)
            by_terms.append(_by_terms(coverage, where, narrow=narrow))

        def run(*searches: str) -> list[Match]:
            found = " || ".join(f"ARRAY({query})" for query in searches)
            query = f"SELECT {measures} FROM documents WHERE ctid = ANY({found})"
            rows = connection.execute(query, values, binary=True).fetchall() if found else []
            return list(starmap(Match, rows))

        if vector is None:
            return run(*by_terms)
        values["vector"] = HalfVector(vector)
        if mirror.has_graph and not narrow:
            _set_breadth(connection, mirror.size)
            matches = run(*by_terms, _by_cosine(where, exact=False))
            # The graph search gives up if it meets too many rows that the filter turns down.
            if only == Filter() or len(matches) >= depth:
                return matches
        return run(*by_terms, _by_cosine(where, exact=True))


def vectors(mirror: Mirror, texts: Mapping[str, str]) -> dict[str, Vector]:
    """The stored vectors of those documents, by id, that still have the given text."""
    with mirror.database.connection(30) as connection:
        rows = connection.execute(
            "SELECT id, text, embedding FROM documents"
            " WHERE id = ANY(%s) AND embedding IS NOT NULL",
            [list(texts)],
            binary=True,
        )
        return {id_: v.to_numpy().astype("float32") for id_, text, v in rows if texts[id_] == text}


def _where(mirror: Mirror, only: Filter) -> tuple[str, dict[str, object]]:
    where = "project = %(project)s AND team = %(team)s"
    values: dict[str, object] = {"project": mirror.replica.project, "team": mirror.replica.team}
    for column, allowed in (("type", only.types), ("page", only.pages), ("id", only.ids)):
        if allowed is not None:
            where += f" AND {column} = ANY(%({column})s::text[])"
            values[column] = [storable(value) for value in allowed]
    return where, values


def _sum_of(weights: Mapping[str, float], name: str, values: dict[str, object]) -> str:
    """The weights of the terms that a document holds. Both are added to `values`."""
    parts = ["0::float8"]
    for n, (term, weight) in enumerate(weights.items()):
        values |= {f"{name}{n}": term, f"{name}_weight{n}": weight}
        parts.append(f"(terms @@ %({name}{n})s::tsquery)::integer * %({name}_weight{n})s")
    return " + ".join(parts)


def _by_terms(coverage: str, where: str, *, narrow: bool) -> str:
    """All that a narrow filter lets through is weighed. Otherwise the queries pick."""
    among = f"documents WHERE {where} AND {coverage} > 0"
    if not narrow:
        among = f"""unnest(%(queries)s::text[]::tsquery[]) AS query, LATERAL (
            SELECT ctid, id, terms FROM documents WHERE terms @@ query AND {where} OFFSET 0
        ) AS found LIMIT %(weighed)s"""
    return f"""
        SELECT ctid FROM (
            SELECT ctid, id, {coverage} AS coverage, length(terms) AS length FROM {among}
        ) AS weighed
        GROUP BY coverage, length, id, ctid ORDER BY coverage DESC, length, id LIMIT %(depth)s
    """


def _by_cosine(where: str, *, exact: bool) -> str:
    # Only the bare distance can be served by the graph.
    order = "(embedding <#> %(vector)b) + 0, id" if exact else "embedding <#> %(vector)b"
    return f"""
        SELECT ctid FROM documents WHERE embedding IS NOT NULL AND {where}
        ORDER BY {order} LIMIT %(depth)s
    """


def _set_breadth(connection: PostgresConnection, documents: int) -> None:
    """How many nodes a search of the graph keeps in view: enough to find 99% of the nearest ten."""
    connection.set({"hnsw.ef_search": "40" if documents <= 25_000 else "72"})


def _lets_many_through(
    connection: PostgresConnection, where: str, values: Mapping[str, object]
) -> bool:
    query = f"SELECT FROM documents WHERE {where} OFFSET {EXACT_UP_TO} LIMIT 1"
    return bool(connection.execute(query, values).rowcount)
