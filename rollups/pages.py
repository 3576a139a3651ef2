"""Keeps the templates of pages in step with the live runs and the discovered routes."""

import sqlite3
from collections import Counter
from collections.abc import Callable

from msgspec import msgpack

from qamem.domain.pages.templates import Clue, Templates, clues_in, learn, pages_in
from qamem.domain.pages.tree import Node
from qamem.domain.records import Discovery
from qamem.domain.runs import Run
from qamem.rollups.codec import AMONG, Interner, array, fingerprint, inflate, pack
from qamem.rollups.rows import run_shape
from qamem.rollups.runs import RunChanges

_CLUES: msgpack.Decoder[Clue] = msgpack.Decoder(Clue)


def count_clues(
    db: sqlite3.Connection,
    interner: Interner,
    changes: RunChanges,
    tree_of: Callable[[str], Node | None],
) -> bool:
    """Whether a clue came or went. Only the first and the last run of a shape can do that."""
    growth: Counter[int] = Counter()
    shapes: dict[int, Run] = {}
    for sign, runs in zip((-1, 1), changes, strict=True):
        for run in runs:
            shapes[shape := run_shape(run, interner)] = run
            growth[shape] += sign
    differs = False
    for shape, change in growth.items():
        update = "UPDATE shapes SET runs = runs + ? WHERE id = ? RETURNING runs"
        [(count,)] = db.execute(update, (change, shape)).fetchall()
        if sign := bool(count) - bool(count - change):
            pages = [(page, shape) for page in pages_in(shapes[shape])]
            db.executemany("INSERT OR IGNORE INTO shape_pages VALUES (?, ?)", pages)
            for body in map(pack, clues_in(shapes[shape], tree_of)):
                [(total,)] = db.execute(
                    """INSERT INTO clues VALUES (?1, ?2, ?3)
                    ON CONFLICT DO UPDATE SET shapes = shapes + ?3 RETURNING shapes""",
                    (fingerprint(body), body, sign),
                ).fetchall()
                differs |= total == max(sign, 0)
    return differs


def relearn(db: sqlite3.Connection) -> bytes:
    """The templates, packed."""
    clues = [_CLUES.decode(body) for [body] in db.execute("SELECT body FROM clues WHERE shapes")]
    rows = db.execute("SELECT body FROM records WHERE kind = 'Discovery' AND live")
    found = (inflate(body, Discovery) for [body] in rows)
    packed = pack(
        learn(clues, [each for each in found if each.kind == "route" and "path" in each.details])
    )
    db.execute("UPDATE meta SET value = ? WHERE name = 'templates'", (packed,))
    return packed


def shapes_renamed(db: sqlite3.Connection, old: Templates, new: Templates) -> list[int]:
    """Those of the runs that were on a page of which the templates now say something else."""
    changed = [page for page in old.names if old.signature(page) != new.signature(page)]
    query = f"SELECT DISTINCT shape FROM shape_pages WHERE page {AMONG}"
    return [shape for [shape] in db.execute(query, (array(changed),))]
