"""Where a replica's index lives in Postgres, and who may read it.

A replica is one copy of a store: clones share a project, but each has its own state. Every replica
gets a schema of its own, so that a neighbour, however large, has no share in its vector graph or
in the rarity of its terms. The schema belongs to the role that made it. A team is a Postgres role:
its members may read the team's rows, row-level security holds everyone else to none, and only the
owner writes.

The index is derived, so it is never migrated: a new FORMAT or another model names a new schema.
"""

from contextlib import suppress

import psycopg
from pgvector.psycopg import register_vector
from psycopg.sql import SQL, Identifier

from qamem.domain.base import Value, digest
from qamem.domain.errors import UnavailableError
from qamem.pg_index.database import PostgresConnection
from qamem.pg_index.embedder import DIMENSIONS, MODEL, REVISION

# Raise it when the tables, the terms of a text or the way that it is embedded change.
FORMAT = 6
_KEPT_DAYS = 30

_TABLES = """
CREATE TABLE replica (
    project text NOT NULL, team text NOT NULL, name text NOT NULL,
    cursor text NOT NULL DEFAULT '',
    documents integer NOT NULL DEFAULT 0,
    seen timestamptz NOT NULL DEFAULT now()
);
CREATE TABLE documents (
    id text COLLATE "C" PRIMARY KEY,
    project text NOT NULL, team text NOT NULL,
    type text NOT NULL, page text, text text NOT NULL,
    terms tsvector NOT NULL,
    embedding halfvec({dimensions})
);
ALTER TABLE documents ALTER embedding SET STORAGE MAIN;
CREATE INDEX ON documents USING gin (terms) WITH (fastupdate = off);
CREATE INDEX ON documents (type);
CREATE INDEX ON documents USING hash (page);
CREATE INDEX ON documents (left(page, 200) COLLATE "C") WHERE embedding IS NULL;
CREATE TABLE terms (term text COLLATE "C" PRIMARY KEY, documents integer NOT NULL);

ALTER TABLE replica ENABLE ROW LEVEL SECURITY;
ALTER TABLE documents ENABLE ROW LEVEL SECURITY;
ALTER TABLE terms ENABLE ROW LEVEL SECURITY;
CREATE POLICY team_reads ON replica FOR SELECT
    USING (team IN (SELECT rolname FROM pg_roles WHERE pg_has_role(oid, 'MEMBER')));
CREATE POLICY team_reads ON documents FOR SELECT
    USING ((project, team) IN (SELECT project, team FROM replica));
CREATE POLICY team_reads ON terms FOR SELECT USING (EXISTS (SELECT FROM replica));
"""
# Every query here has an index made for it, which the planner should take with or without
# statistics, and need plan only once.
_SETTINGS = {
    "enable_seqscan": "off",
    "jit": "off",
    "plan_cache_mode": "force_generic_plan",
    "max_parallel_workers_per_gather": "0",
    "max_parallel_maintenance_workers": "0",
    "hnsw.iterative_scan": "relaxed_order",
}


class Replica(Value, frozen=True):
    """`name` tells this copy of the store from all others. No team is the empty string."""

    project: str
    name: str
    team: str = ""
    model: str = MODEL
    dimensions: int = DIMENSIONS

    def schema(self, role: str) -> str:
        return "qamem_" + digest(self, role, FORMAT, REVISION, length=24)


def enter(connection: PostgresConnection, replica: Replica) -> None:
    """Point a new connection at the replica's schema, which need not exist yet."""
    extension = _pgvector_schema(connection)
    path = map(Identifier, (_schema(connection, replica), extension))
    connection.set({"search_path": SQL(", ").join(path).as_string(connection), **_SETTINGS})
    register_vector(connection)


def ensure(connection: PostgresConnection, replica: Replica, *, fresh: bool = False) -> None:
    """Make the replica's tables unless they are there, and let its team read them."""
    name = _schema(connection, replica)
    with connection.transaction():
        connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [name])
        shared = _team_exists(connection, replica.team)
        if fresh or name not in _own_schemas(connection):
            _create(connection, replica, Identifier(name))
        if shared:
            grant = (
                "GRANT USAGE ON SCHEMA {0} TO {1}; GRANT SELECT ON ALL TABLES IN SCHEMA {0} TO {1}"
            )
            connection.execute(SQL(grant).format(Identifier(name), Identifier(replica.team)))
        connection.execute("UPDATE replica SET seen = now()")


def sweep(connection: PostgresConnection, replica: Replica) -> None:
    """Drop this role's indexes that are long unused, or that this replica has left behind."""
    for name in set(_own_schemas(connection)) - {_schema(connection, replica)}:
        query = SQL(
            "SELECT FROM {}.replica WHERE name = %s OR seen < now() - %s * interval '1 day'"
        )
        # Another daemon may be sweeping too.
        with suppress(psycopg.ProgrammingError), connection.transaction():
            arguments = [replica.name, _KEPT_DAYS]
            if connection.execute(query.format(Identifier(name)), arguments).rowcount:
                connection.execute(SQL("DROP SCHEMA {} CASCADE").format(Identifier(name)))


def _schema(connection: PostgresConnection, replica: Replica) -> str:
    return replica.schema(connection.info.user)


def _own_schemas(connection: PostgresConnection) -> list[str]:
    rows = connection.execute(
        "SELECT nspname FROM pg_namespace WHERE nspname ~ '^qamem_[0-9a-f]{24}$'"
        " AND pg_get_userbyid(nspowner) = current_user"
    )
    return [name for (name,) in rows]


def _create(connection: PostgresConnection, replica: Replica, schema: Identifier) -> None:
    try:
        connection.execute(
            SQL("DROP SCHEMA IF EXISTS {0} CASCADE; CREATE SCHEMA {0}").format(schema)
        )
    except psycopg.errors.InsufficientPrivilege:
        raise UnavailableError(
            "The role in QAMEM_PG_DSN may not create a schema. "
            "Have its database's owner run: GRANT CREATE ON DATABASE <database> TO <role>."
        ) from None
    connection.execute(SQL(_TABLES).format(dimensions=replica.dimensions))
    connection.execute(
        "INSERT INTO replica (project, team, name) VALUES (%s, %s, %s)",
        [replica.project, replica.team, replica.name],
    )


def _team_exists(connection: PostgresConnection, team: str) -> bool:
    row = connection.execute(
        "SELECT pg_has_role(oid, 'MEMBER') FROM pg_roles WHERE rolname = %s", [team]
    ).fetchone()
    if row and not row[0]:
        raise UnavailableError(
            f"The role in QAMEM_PG_DSN is not in the team {team}. "
            f"Change QAMEM_TEAM, or have an administrator run: GRANT {team} TO <role>."
        )
    return row is not None


def _pgvector_schema(connection: PostgresConnection) -> str:
    query = (
        "SELECT nspname, string_to_array(extversion, '.')::int[] >= '{0,8}' FROM pg_extension"
        " JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'"
    )
    row = connection.execute(query).fetchone()
    if not row:
        # Refused to most roles, and a race between those who may: the second look decides.
        refusals = psycopg.ProgrammingError, psycopg.IntegrityError, psycopg.NotSupportedError
        with suppress(*refusals), connection.transaction():
            connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        row = connection.execute(query).fetchone()
    if not row or not row[1]:
        raise UnavailableError(
            "The database in QAMEM_PG_DSN needs pgvector 0.8 or later. "
            "Install it, and have a superuser run there: CREATE EXTENSION vector."
        )
    return str(row[0])
