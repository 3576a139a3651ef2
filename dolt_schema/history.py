"""Walks over the commit graph, which read no more of it than they need, and none of it twice."""

import re
from collections.abc import Iterator, Mapping

from qamem.dolt_schema.engine import Commit, Engine, hash_of
from qamem.domain.errors import UsageError
from qamem.domain.times import from_iso

_PAGES = (8, 128, 2048, None)
_REF_HELP = "Give a hash from `qamem log`, HEAD~2, a tag, or a time such as 2026-05-15T14:00Z."


class CommitGraph:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._known: dict[str, Commit] = {}

    def path(self, old: str | None, new: str) -> list[Commit] | None:
        if old is None:
            return list(self._first_parents(new))[::-1]
        if old == new:
            return []
        if hash_of(self._engine, old) is None:
            return None
        for size in _PAGES:
            # A commit is listed before its parents, so a page that has `old` has every way to it.
            page = {commit.hash: commit for commit in self._engine.log(new, size)}
            if old in page:
                return _way(page, old, new)
            if len(page) != size:
                break
        return None

    def resolve(self, ref: str, head: str, tags: Mapping[str, str]) -> str:
        name, back = ref.strip(), 0
        while steps := re.search(r"(?:~(\d{0,9})|\^)\Z", name):
            name, back = name[: steps.start()], back + int(steps[1] or 1)
        start = head if name.upper() == "HEAD" else tags.get(name) or self._find(name, head)
        if not back:
            return start
        for depth, commit in enumerate(self._first_parents(start)):
            if depth == back:
                return commit.hash
        raise UsageError(f"{ref} is before the first commit, which is {name}~{depth}.")

    def _find(self, name: str, head: str) -> str:
        if re.match(r"\d{4}-\d\d-\d\d", name):
            return self._as_of(name, head)
        prefix = name.lower()
        if re.fullmatch(r"[0-9a-v]{4,}", prefix):
            if len(prefix) == len(head) and hash_of(self._engine, prefix) == prefix:
                return prefix
            matches = self._engine.run(
                "SELECT commit_hash FROM dolt_log WHERE commit_hash LIKE ? LIMIT 2", [prefix + "%"]
            ).rows
            if len(matches) == 1:
                return str(matches[0][0])
            if matches:
                raise UsageError(f"More than one commit starts with {name}. Give more of the hash.")
        raise UsageError(f"No commit is called {name!r}. {_REF_HELP}")

    def _as_of(self, time: str, head: str) -> str:
        """The main line's last commit by then. Before them all, the first, which holds nothing."""
        try:
            at = from_iso(time)
        except ValueError as error:
            raise UsageError(f"{time!r} is not a time ({error}). {_REF_HELP}") from None
        for commit in self._first_parents(head):
            if commit.at <= at:
                break
        return commit.hash

    def _first_parents(self, start: str) -> Iterator[Commit]:
        following: tuple[str, ...] = (start,)
        size = 4
        while following:
            if following[0] not in self._known:
                page = self._engine.log(following[0], size)
                self._known.update((commit.hash, commit) for commit in page)
                size *= 4
            commit = self._known[following[0]]
            yield commit
            following = commit.parents


def _way(page: Mapping[str, Commit], old: str, new: str) -> list[Commit]:
    leads_to_old = {old}
    for commit in reversed(list(page.values())):
        if not leads_to_old.isdisjoint(commit.parents):
            leads_to_old.add(commit.hash)
    way: list[Commit] = []
    while new != old:
        way.append(page[new])
        new = next(parent for parent in page[new].parents if parent in leads_to_old)
    return way[::-1]


def oldest_first(log: list[Commit]) -> list[Commit]:
    """A whole log, with each merged line just before its merge.

    Replayed in this order, each commit of the main line comes to exactly the state that it had.
    """
    unplaced = {commit.hash: commit for commit in log}
    ordered, pending = [], [log[0].hash]
    while pending:
        parents = unplaced[pending[-1]].parents
        if waiting := next((parent for parent in parents if parent in unplaced), None):
            pending.append(waiting)
        else:
            ordered.append(unplaced.pop(pending.pop()))
    return ordered
