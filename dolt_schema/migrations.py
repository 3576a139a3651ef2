"""Format versions, and the ledger of those that a store has been through.

A migration only adds tables and nullable columns, and its ledger row holds no time or author. Two
clones that each run it therefore make the same change, and still merge.
"""

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qamem.dolt_schema.engine import Database, Engine, EngineError, commit_all
from qamem.domain.errors import StoreError

BACKUPS = "backups"


@dataclass(frozen=True)
class Migration:
    format: int
    name: str
    script: Path


_FORMATS = Path(__file__).with_name("formats")
MIGRATIONS = [
    Migration(1, "Create the memory", _FORMATS / "1.sql"),
    Migration(2, "Record more of each run, and repeated passes once", _FORMATS / "2.sql"),
]


def apply(database: Database, pending: Sequence[Migration]) -> None:
    """A server commits each change of a table by itself, so this can go on where it was cut off."""
    for migration in pending:
        plain = re.sub(r"--.*", "", migration.script.read_text(encoding="utf-8"))
        for statement in filter(None, map(str.strip, plain.split(";"))):
            if adding := re.match(r"ALTER TABLE (\w+) ADD COLUMN (\w+)", statement):
                columns = database.run(f"SELECT * FROM {adding[1]} LIMIT 0").columns
                if adding[2] in columns:
                    continue
            database.run(statement)
    if pending[0].format == 1:
        database.insert("project", ["id"], [("prj_" + secrets.token_hex(8),)])
    database.insert("migrations", ["format", "name"], [(m.format, m.name) for m in pending])


def format_at(engine: Engine, ref: str) -> int:
    """0 for a commit that is not a store's."""
    if "migrations" not in engine.tables_at(ref):
        return 0
    ledger = engine.added_rows("migrations", ["format"], None, ref)
    return max((int(number or 0) for (number,) in ledger), default=0)


def project_at(engine: Engine, ref: str) -> str:
    found = engine.added_rows("project", ["id"], None, ref)
    if len(found) != 1:
        raise EngineError("its `project` table does not hold exactly one id", "damaged")
    return str(found[0][0])


def refuse_newer(found: int, place: str) -> None:
    if found > (latest := MIGRATIONS[-1].format):
        raise StoreError(
            f"{place} has format {found}, and this qamem reads up to format {latest}. "
            "Upgrade qamem. Nothing was changed."
        )


def migrate(engine: Engine, folder: Path | None) -> None:
    """Bring a store to the latest format, after a backup in `folder` if one is given."""
    found = format_at(engine, "HEAD")
    # A server may have been cut off while making the tables, of which the ledger is the first.
    if not found and (tables := engine.tables()) and "migrations" not in tables:
        raise StoreError(
            f"{engine.place} has tables that are not qamem's. Move it away, or give qamem a "
            "database of its own. Nothing was changed."
        )
    pending = [migration for migration in MIGRATIONS if migration.format > found]
    if not pending:
        return
    if found and folder:
        (folder / BACKUPS).mkdir(exist_ok=True)
        engine.backup(folder / BACKUPS / f"format-{found}")
    with engine.transaction():
        apply(engine, pending)
        name = pending[-1 if found else 0].name
        commit_all(engine, f"{name} (format {pending[-1].format})", time.time_ns() // 1_000_000)
