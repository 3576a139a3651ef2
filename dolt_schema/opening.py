"""Opening a store: making it, checking that it is whole, and bringing it to the present format."""

import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from qamem.client.location import keep_from_git_clean
from qamem.dolt_schema import migrations
from qamem.dolt_schema.embedded import Embedded, refuse_newer_file
from qamem.dolt_schema.engine import Engine, EngineSettings, explained
from qamem.dolt_schema.last_head import LastHead
from qamem.dolt_schema.store import Store

FILE = "memory.db"
_DEFAULTS = EngineSettings()


def open_store(folder: Path, settings: EngineSettings = _DEFAULTS) -> Store:
    """Open the store of the `.qamem` folder, making it if there is none."""
    folder = folder.absolute()
    last_head = LastHead(folder / f"{settings.engine}.head")
    with explained(str(folder / FILE)):
        folder.mkdir(parents=True, exist_ok=True)
        # Drafts and scratch copies that a kill has left. Only the one writer opens a store.
        for draft in (*folder.glob("new-*"), *folder.glob(f"{migrations.BACKUPS}/new-*")):
            shutil.rmtree(draft, ignore_errors=True)
        if settings.engine == "doltlite":
            engine = _embedded(folder / FILE, last_head)
        else:
            engine = _served(folder, settings, last_head)
    try:
        with explained(engine.place):
            found = migrations.format_at(engine, "HEAD")
            migrations.refuse_newer(found, engine.place)
            last_head.check(engine, migrations.project_at(engine, "HEAD") if found else None)
            migrations.migrate(engine, folder)
        return Store(engine, folder, last_head)
    except BaseException:
        engine.close()
        raise


def replace_store(folder: Path, fill: Callable[[Store], object]) -> None:
    """Put a new doltlite store, with an id of its own, in place of one that is closed.

    The old file and its backups are deleted only once `fill` has returned.
    """
    with explained(str(folder / FILE)), TemporaryDirectory(dir=folder, prefix="new-") as aside:
        with closing(open_store(Path(aside))) as store:
            fill(store)
        Path(aside, FILE).replace(folder / FILE)
        shutil.rmtree(folder / migrations.BACKUPS, ignore_errors=True)


def _embedded(path: Path, last_head: LastHead) -> Engine:
    if not path.exists():
        last_head.forget()
        Embedded.create(path, lambda draft: migrations.migrate(draft, path.parent))
    refuse_newer_file(path)
    return Embedded(path)


def _served(folder: Path, settings: EngineSettings, last_head: LastHead) -> Engine:
    from qamem.dolt_schema.mysql import ServerAddress
    from qamem.dolt_schema.server import DoltServer

    if settings.url:
        address = ServerAddress.from_url(settings.url)
        with explained(str(address)):
            return DoltServer.given(address)
    given = Path(settings.path).expanduser() if settings.path else folder / "dolt" / "memory"
    repository = (folder.parent / given).resolve()
    if not repository.exists():
        last_head.forget()
    engine = DoltServer.supervised(repository, folder / "dolt-server")
    if not repository.is_relative_to(folder.resolve()):
        engine.run("SELECT 1")  # which makes the repository
        keep_from_git_clean(str(repository / ".dolt"))
    return engine
