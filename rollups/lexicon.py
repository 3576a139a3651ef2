"""Search without Postgres: the same terms, weighed the same way, in SQLite's full-text index."""

import json
from collections.abc import Sequence

from qamem.domain.learning.facts import FactType
from qamem.domain.search.questions import Filter, Rarity, Wording, most_weighed
from qamem.domain.search.scoring import Match
from qamem.rollups.codec import AMONG, array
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

    def work() -> list[tuple[str, FactType, str]]:
        query = f"SELECT id FROM documents WHERE text IS NOT NULL AND {_ALLOWED}"
        if view.sees_all:
            query = f"""SELECT id FROM facts WHERE described AND NOT broken AND {_ALLOWED}
                ORDER BY support DESC, held DESC, last_seen DESC, id LIMIT {depth}"""
        found = view.learnings(each for [each] in view.db.execute(query, _values(only))).values()
        sound = (each for each in found if each.recallable and not each.tally.broken)
        best = [each.id for each in sorted(sound, key=lambda each: each.order)[:depth]]
        return view.db.execute(
            f"""SELECT id, type, (SELECT terms FROM lexicon WHERE rowid = number) FROM documents
            WHERE id {AMONG} AND text IS NOT NULL""",
            (array(best),),
        ).fetchall()

    return [_match(wording, *row) for row in view.remembered((only, depth), work)]


def changes_since(view: View, position: int) -> int:
    """How many documents a mirror at this position has yet to hear of."""
    query = "SELECT count(*) FROM documents WHERE position > ?"
    return int(view.db.execute(query, (position,)).fetchone()[0])


def newest_evidence(view: View) -> int:
    """When the latest run that the view knows of began."""
    if view.as_of is None:
        query = f"SELECT at FROM runs WHERE {view.believed} ORDER BY at DESC LIMIT 1"
        return view.remembered("newest", lambda: next((at for [at] in view.db.execute(query)), 0))
    row = view.db.execute(
        """SELECT at FROM records CROSS JOIN observations ON record = number
        CROSS JOIN runs ON id = run WHERE kind = 'Observation' AND position <= ?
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
