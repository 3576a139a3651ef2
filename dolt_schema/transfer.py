"""Moving a memory, commit by commit, out of one store and into another."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from qamem.dolt_schema import history
from qamem.dolt_schema.engine import commit_all
from qamem.dolt_schema.exports import Chapter
from qamem.dolt_schema.rows import insert_new
from qamem.dolt_schema.store import Store, is_name
from qamem.domain import progress


@dataclass
class Replayed:
    commits: int = 0
    added: int = 0
    duplicates: int = 0
    tags: int = 0


def chapters_of(store: Store) -> Iterator[Chapter]:
    """The history up to the present head. Other calls go on between its commits."""
    tags: defaultdict[str, list[str]] = defaultdict(list)
    for name, target in store.tags().items():
        tags[target].append(name)
    seen: set[str] = set()
    for commit in history.oldest_first(store.log(None)):
        added = store.changes(next(iter(commit.parents), None), commit.hash)
        records = [record for record in added if record.key not in seen]
        seen.update(record.key for record in records)
        yield Chapter(commit, tags[commit.hash], records)


def replay(store: Store, chapters: Iterable[Chapter]) -> Replayed:
    """Commit what the store lacks. If it is cut short, running it again finishes it.

    The commits form one line. A merge is kept, empty, if the line that it merged brought anything.
    No commit is dated before the one it follows, or a question about the past would see the future.
    """
    done = Replayed()
    made_by: dict[str, int] = {}
    with store.reading(), progress.shown(lambda: f"Storing: {done.added:,} records"):
        at = 0 if store.is_empty() else store.log(1)[0].at
        for chapter in chapters:
            commit = chapter.commit
            is_merge = len(commit.parents) > 1
            keep = is_merge and done.commits > made_by.get(commit.parents[0], done.commits)
            with store.writing() as engine, engine.transaction():
                added = len(insert_new(engine, chapter.records))
                if added or keep:
                    at = max(at, commit.at)
                    commit_all(engine, commit.message, at, "--allow-empty")
                    done.commits += 1
            done.added += added
            done.duplicates += len(chapter.records) - added
            made_by[commit.hash] = done.commits
            for name in filter(is_name, chapter.tags):
                if name not in store.tags():
                    store.tag(name)
                    done.tags += 1
    return done
