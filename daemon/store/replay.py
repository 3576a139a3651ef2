"""Bring rollups to a commit of the store, one commit's diff at a time."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qamem.dolt_schema import Store
from qamem.rollups import Rollups

_COMMITS_PER_TRANSACTION = 200


def catch_up(rollups: Rollups, store: Store, target: str) -> bool:
    """False when the rollups are at a commit that `target` does not descend from."""
    reached = rollups.commit
    if reached == target:
        return True
    commits = store.path(reached, target)
    if commits is None:
        return False
    for start in range(0, len(commits), _COMMITS_PER_TRANSACTION):
        with rollups.write() as writer:
            for commit in commits[start : start + _COMMITS_PER_TRANSACTION]:
                writer.apply(store.changes(reached, commit.hash))
                writer.reach(commit.hash, commit.at)
                reached = commit.hash
    return True


@contextmanager
def rebuilt(store: Store, target: str) -> Iterator[Rollups]:
    """Scratch rollups of one commit, made in a single step from all of its records."""
    with tempfile.TemporaryDirectory(prefix="qamem-") as folder:
        rollups = Rollups(Path(folder, "rollups.db"), store.project_id)
        try:
            with rollups.write() as writer:
                writer.apply(store.changes(None, target))
                writer.reach(target, store.commit_of(target).at)
            yield rollups
        finally:
            rollups.close()
