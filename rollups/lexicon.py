"""Search without Postgres: the same terms, weighed the same way, in SQLite's full-text index."""

import json
from collections.abc import Sequence

from qamem.domain.learning.facts import FactType
from qamem.domain.search.questions import Filter, Rarity, Wording, most_weighed
from qamem.domain.search.scoring import Match
from qamem.rollups.view import View

_ALLOWED = """(:types IS NULL OR type IN (SELECT value FROM json_each(:types)))
    AND (:pages IS NULL OR page IN (SELECT value FROM json_each(:pages)))
    AND (:ids IS NULL OR id IN (SELECT value FROM json_each(:ids)))"""


def rarity(view: View, terms: Sequence[str]) -> Rarity:
    count = "SELECT count(*) FROM lexicon WHERE lexicon MATCH ?"
    holding = {term: view.db.execute(count, (term,)).fetchone()[0] for term in terms}
    [documents] = view.db.execute("SELECT count(*) FROM lexicon_docsize").fetchone()
    return Rarity(documents, {term: count for term, count in holding.items() if count})


def search(view: View, wording: Wording, only: Filter, depth: int) -> list[Match]:
    """The `depth` documents that account for most of a question."""
    query = f"""SELECT id, type, terms FROM lexicon CROSS JOIN documents ON number = lexicon.rowid
        WHERE lexicon MATCH :rung AND {_ALLOWED} LIMIT :room"""
    values = _values(only)
    weighed: list[tuple[str, FactType, str]] = []
    for rung in wording.queries(every=" AND ", either=" OR "):
        room = most_weighed(depth) - len(weighed)
        weighed += view.db.execute(query, {**values, "rung": rung, "room": room})
    found = [_match(wording, *row) for row in set(weighed)]
    return sorted(found, key=lambda match: (-(match.coverage or 0), match.length, match.id))[:depth]


def best_supported(view: View, wording: Wording, only: Filter, depth: int) -> list[Match]:
    """The `depth` documents with most evidence among those that a filter lets through."""
    rows = view.db.execute(
        f"""SELECT id, type, (SELECT terms FROM lexicon WHERE rowid = number)
        FROM (
            SELECT id, row_number() OVER (ORDER BY support DESC, last_seen DESC, id) AS place
            FROM facts WHERE recallable AND NOT broken AND {_ALLOWED}
        ) JOIN documents USING (id) WHERE place <= :depth""",
        {**_values(only), "depth": depth},
    )
    return [_match(wording, *row) for row in rows]


def changes_since(view: View, position: int) -> int:
    """How many documents a mirror at this position has yet to hear of."""
    query = "SELECT count(*) FROM documents WHERE position > ?"
    return int(view.db.execute(query, (position,)).fetchone()[0])


def newest_evidence(view: View) -> int:
    """When the latest run that the view knows of began."""
    if view.as_of is None:
        return view.db.execute("SELECT max(at) FROM runs").fetchone()[0] or 0
    row = view.db.execute(
        """SELECT at FROM records JOIN observations ON alias = 'run_' || substr(records.key, -12)
        JOIN runs ON id = run WHERE kind = 'Observation' AND position <= ?
        ORDER BY records.key DESC LIMIT 1""",
        (view.as_of,),
    ).fetchone()
    return int(row[0]) if row else 0


def _match(wording: Wording, id_: str, kind: FactType, terms: str) -> Match:
    held = terms.split()
    return Match(id_, kind, wording.coverage(held), len(held), named=wording.named(held))


def _values(only: Filter) -> dict[str, str | None]:
    named = {"types": only.types, "pages": only.pages, "ids": only.ids}
    return {name: None if among is None else json.dumps(among) for name, among in named.items()}
