"""Lines of history: which runs a checkout believes.

It believes the runs of its own git history. Those from elsewhere only fill in for scripts that it
now has and has not run, as after a squash merge, and their failures never count.
"""

import re
import zlib
from collections.abc import Callable, Collection, Mapping

from qamem.domain.base import Value
from qamem.domain.runs import Attempt, Scripts, Uncommitted

_COMMIT = re.compile(r"[0-9a-fA-F]{4,64}")
_CHECKSUMS = 1 << 20  # too few to give away what a line says


class Revision(Value, frozen=True):
    """The code that a run tested."""

    commit: str | None = None
    branch: str | None = None
    uncommitted: Uncommitted | None = None
    # For a mark that also rests on a failure from another branch: the code that failed.
    after: "Revision | None" = None

    @classmethod
    def of(cls, run: Attempt) -> "Revision":
        return cls(run.git_commit, run.git_branch, run.uncommitted)

    @property
    def is_known(self) -> bool:
        """A run with no known commit counts everywhere."""
        return bool(self.commit and _COMMIT.fullmatch(self.commit))

    @property
    def commits(self) -> list[str]:
        return [str(each.commit) for each in (self, self.after) if each and each.is_known]

    @property
    def strand(self) -> tuple[str | None, str | None]:
        """Equal for the runs of one branch, or of one working copy's edits on it."""
        if not self.is_known:
            return None, None
        # Playwright reports a detached head as a branch named HEAD.
        name = self.commit if self.branch in (None, "HEAD") else self.branch
        return name, self.uncommitted.checkout if self.uncommitted else None

    def follows(self, earlier: "Revision") -> bool:
        """Whether whoever believes this one's runs believes the other's. It needs no git."""
        (branch, checkout), (earlier_branch, earlier_checkout) = self.strand, earlier.strand
        return not earlier.is_known or (
            branch == earlier_branch and earlier_checkout in (None, checkout)
        )

    def may_follow(self, earlier: "Revision") -> bool:
        """Edits reach another branch only by being committed, or carried over to a new one."""
        carried = (self.commit, self.strand[1]) == (earlier.commit, earlier.strand[1])
        return not (earlier.uncommitted and self.branch != earlier.branch) or carried


class Line(Value, frozen=True):
    """What a checkout leaves out, by the rollups' numbers. `Line()` believes every run."""

    elsewhere: frozenset[int] = frozenset()  # revisions
    unproven: frozenset[int] = frozenset()  # sets of scripts that it has, and has not run
    committed: frozenset[tuple[int, int]] = frozenset()  # a revision's scripts: see `was_committed`

    def believes(self, revision: int | None, passed_with: int | None) -> bool:
        """`passed_with` is the run's set of scripts, if it passed."""
        if revision not in self.elsewhere or passed_with in self.unproven:
            return True
        return (revision, passed_with) in self.committed


class Ancestry(Value, frozen=True):
    """What git says of some commits, from where a checkout stands."""

    head: str
    ancestors: frozenset[str]  # the head among them
    in_order: frozenset[tuple[str, str]]  # pairs of them, of which the first leads to the second
    missing: frozenset[str]  # not in this repository
    merged: frozenset[str]  # the local branches that the head contains
    branch: str | None
    cut_at: int | None  # in a shallow clone, when its history begins


def revisions_elsewhere(
    revisions: Mapping[int, Revision],
    ancestry: Ancestry,
    checkout: str,
    hash_of: Callable[[str], str | None],
    checksums_of: Callable[[str], frozenset[int]],
    first_run_at: Callable[[int], int],
) -> frozenset[int]:
    """`hash_of` and `checksums_of` take a path from the top of the repository."""
    branches = _own_branches(revisions.values(), ancestry)

    def is_behind_the_cut(number: int, revision: Revision) -> bool:
        lost = revision.commit in ancestry.missing and revision.branch in branches
        return lost and ancestry.cut_at is not None and first_run_at(number) <= ancestry.cut_at

    def has_edits(revision: Revision, edits: Uncommitted) -> bool:
        """They are this working copy's, on this branch, and have not been undone."""
        at_head = ancestry.head.startswith(str(revision.commit))
        on_branch = (
            at_head or revision.branch in (None, "HEAD") or revision.branch in ancestry.merged
        )
        kept = (is_kept(edits, path) for path in edits.files)
        return edits.checkout == checkout and on_branch and any(kept)

    def is_kept(edits: Uncommitted, path: str) -> bool:
        """An edit that was thrown away does not come back with the file's next edit."""
        if _starts(hash_of(path), edits.files[path]):
            return False
        added, removed = edits.added.get(path, ()), edits.removed.get(path, ())
        if not (added or removed):
            return True
        now = checksums_of(path)
        return not (now.isdisjoint(added) and now.issuperset(removed))

    def is_own(number: int, revision: Revision) -> bool:
        if revision.commit not in ancestry.ancestors and not is_behind_the_cut(number, revision):
            return False
        return revision.uncommitted is None or has_edits(revision, revision.uncommitted)

    def counts(number: int, revision: Revision) -> bool:
        if earlier := revision.after:
            in_order = (earlier.commit, revision.commit) in ancestry.in_order
            if not (is_own(number, earlier) and (in_order or not revision.is_known)):
                return False
        return not revision.is_known or is_own(number, revision)

    return frozenset(number for number, each in revisions.items() if not counts(number, each))


def line_checksums(text: str) -> frozenset[int]:
    lines = filter(None, map(str.strip, text.splitlines()))
    return frozenset(zlib.crc32(line.encode(errors="replace")) % _CHECKSUMS for line in lines)


def was_committed(edits: Uncommitted, scripts: Scripts) -> bool:
    """For a pass of someone's edits on this history, with scripts that this history has run too.

    If those scripts were among the edits, then the edits have reached it.
    """
    return any(f"/{edited}".endswith(f"/{path}") for edited in edits.files for path in scripts)


def _own_branches(revisions: Collection[Revision], ancestry: Ancestry) -> set[str]:
    """A CI job is on no branch, but earlier runs say which ones its parents were on."""
    ran_on = {each.branch for each in revisions if each.commit in ancestry.ancestors}
    return set(filter(None, (ancestry.branch, *ran_on))) - {"HEAD"}


def _starts(content: str | None, start: str | None) -> bool:
    return content is start if content is None or start is None else content.startswith(start)
