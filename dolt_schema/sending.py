"""Adding a job's runs to a remote without cloning it.

doltlite's lazy clone fetches only the pieces of the remote that a statement touches. So the commits
are made on top of the remote's head, at a cost that follows the job and not the history. Dolt has
no such clone, and there the whole remote is fetched.
"""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from qamem.dolt_schema import migrations, remote_urls, remotes
from qamem.dolt_schema.embedded import Embedded
from qamem.dolt_schema.engine import EngineError, EngineKind, EngineSettings, explained, hash_of
from qamem.dolt_schema.exports import Chapter
from qamem.dolt_schema.last_head import LastHead
from qamem.dolt_schema.opening import FILE, open_store
from qamem.dolt_schema.store import Store
from qamem.dolt_schema.transfer import Replayed, chapters_of, replay
from qamem.domain import progress
from qamem.domain.errors import StoreError
from qamem.domain.records import JournalEntry

_TRIES = 8


def send(store: Store, url: str, user: str | None = None) -> tuple[Replayed, str]:
    """Commit on the remote whatever records it lacks. Returns what was done, and its new head."""
    with store.reading() as engine:
        kind = engine.kind
        url = remote_urls.checked(kind, url, user)
    # The journal says what changed in a memory that lacked the team's history. Tags stay too.
    chapters = [
        Chapter(each.commit, [], [r for r in each.records if not isinstance(r, JournalEntry)])
        for each in chapters_of(store)
    ]
    tries, tried_on, failure = 0, "", StoreError()
    with progress.shown(lambda: f"Sending to {url}" + f", try {tries + 1}" * bool(tries)):
        for tries in range(_TRIES):
            with _remote_store(store.folder, kind, url) as (theirs, head):
                if head == tried_on:  # nobody else pushed, so the last failure was no race
                    break
                try:
                    return _add(theirs, chapters, url), theirs.head()
                except StoreError as error:
                    tried_on, failure = head or "none", error
            time.sleep(random.uniform(0, 0.1 * 2**tries))
    raise failure


def _add(theirs: Store, chapters: Sequence[Chapter], url: str) -> Replayed:
    done = replay(theirs, chapters)
    with theirs.reading() as engine:
        try:
            if done.commits:
                remotes.push_ref(engine, "origin", url, remotes.branch_of(engine))
        except EngineError as error:
            raise remotes.push_failure(url, error) from None
    return done


@contextmanager
def _remote_store(folder: Path, kind: EngineKind, url: str) -> Iterator[tuple[Store, str]]:
    """A scratch store at the remote's head, and that head. A new one, if nothing can be fetched."""
    with explained(url), TemporaryDirectory(dir=folder, prefix="new-") as scratch:
        aside = Path(scratch)
        theirs = _lazy_clone(aside / "lazy", url) if kind == "doltlite" else None
        with closing(theirs or open_store(aside, EngineSettings(kind))) as store:
            head = store.head() if theirs else "none"
            with store.writing() as engine:
                if theirs:
                    migrations.migrate(engine, None)
                else:
                    engine.call("remote", "add", "origin", url)
            if kind == "dolt":
                with suppress(remotes.UnreadableError):
                    remotes.pull(store, "origin", 0)
                    with store.reading() as engine:
                        head = str(hash_of(engine, "origin/main"))
            yield store, head


def _lazy_clone(folder: Path, url: str) -> Store | None:
    folder.mkdir()
    try:
        engine = Embedded.lazy_clone(folder / FILE, url)
    except EngineError:
        return None  # nothing is there yet; or else the push fails too, and says why
    try:
        remotes.project_of(engine, "HEAD", url)
        return Store(engine, folder, LastHead(folder / "head"))
    except BaseException:
        engine.close()
        raise
