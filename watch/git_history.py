"""Where a checkout stands in git's history. Seeing that it has not moved costs a few `stat`s."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from qamem.client.git import files_at, git, git_lines
from qamem.domain.base import script_hash
from qamem.domain.learning.lines import Ancestry

_MOST_COMMITS_WALKED = 50_000
_DEFAULT_BRANCHES = ("origin/main", "origin/master", "main", "master")


class GitHistory:
    """Of one commit. What it has looked up cannot change, unless a shallow clone is deepened."""

    def __init__(self, root: Path, head: str, branch: str | None, shallow: Collection[str]) -> None:
        self.head = head
        self._root = root
        self.branch = branch
        self._shallow = shallow
        self._whole: dict[str, str | None] = {}  # each commit's full hash, if it is here
        self._ancestors: set[str] = set()
        self._pairs: dict[tuple[str, str], bool] = {}
        self._cut_at, self._cut_parents = self._cut()
        merged = "for-each-ref", f"--merged={head}", "--format=%(refname:lstrip=2)", "refs/heads"
        self._merged = frozenset(git_lines(root, *merged) or ())

    def ancestry(self, commits: Collection[str], pairs: Collection[tuple[str, str]]) -> Ancestry:
        """Of each pair it says whether the first leads to the second."""
        self._look_up([each for each in commits if each not in self._whole])
        inside = [pair for pair in pairs if self._ancestors.issuperset(pair)]
        self._relate([pair for pair in inside if pair not in self._pairs])
        return Ancestry(
            head=self.head,
            ancestors=frozenset(self._ancestors),
            in_order=frozenset(pair for pair in inside if self._pairs.get(pair)),
            missing=frozenset(each for each in commits if not self._whole.get(each)),
            merged=self._merged,
            branch=self.branch,
            cut_at=self._cut_at,
        )

    def fork_from(self, base: str | None) -> "GitHistory | None":
        """Where this line left another: by default the main branch, or a merge commit's target."""
        parents = self._parents(self.head)
        if base is None and self.branch is None and len(parents) > 1:
            return GitHistory(self._root, parents[0], None, self._shallow)
        default = git_lines(self._root, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ()
        for name in (*default, *_DEFAULT_BRANCHES) if base is None else (base, f"origin/{base}"):
            if fork := git_lines(self._root, "merge-base", "--end-of-options", self.head, name):
                return GitHistory(self._root, fork[0], name.removeprefix("origin/"), self._shallow)
        return None

    def committed_at(self) -> int | None:
        seconds = git_lines(self._root, "rev-list", "-1", "--timestamp", self.head)
        return int(seconds[0].split()[0]) * 1000 if seconds else None

    def hashes(self, paths: Iterable[str]) -> dict[str, str | None]:
        """What some scripts held at this commit. Nothing, if a shallow clone lacks it."""
        paths = [path for path in paths if not path.startswith(("/", "../"))]
        is_here = git(self._root, "cat-file", "-e", self.head) is not None
        found = files_at(self._root, self.head, paths) if is_here else {}
        return {path: None if held is None else script_hash(held) for path, held in found.items()}

    def _look_up(self, commits: list[str]) -> None:
        known = {self.head, *self._cut_parents}
        whole: dict[str, str | None] = {each: each for each in commits if each in known}
        asked = [each for each in commits if each not in known]
        outside: set[str] = set()
        if asked:
            names = "".join(f"{each}^{{commit}}\n" for each in asked)
            lines = self._must("cat-file", "--batch-check=%(objectname)", given=names)
            whole |= {k: None if " " in v else v for k, v in zip(asked, lines, strict=True)}
        if here := [full for each in asked if (full := whole[each])]:
            # What they lead to and the head does not. The walk ends where the two meet.
            given = "\n".join([*here, f"^{self.head}", ""])
            outside = set(self._must("rev-list", "--ignore-missing", "--stdin", given=given))
        self._ancestors.update(k for k, full in whole.items() if full and full not in outside)
        self._whole |= whole

    def _relate(self, pairs: list[tuple[str, str]]) -> None:
        if not pairs:
            return
        bits = {self._whole[first]: 1 << place for place, (first, _) in enumerate(pairs)}
        walk = "rev-list", "--parents", "--topo-order", f"--max-count={_MOST_COMMITS_WALKED}"
        behind: dict[str | None, int] = {}
        for line in reversed(git_lines(self._root, *walk, self.head) or ()):
            commit, *parents = line.split()
            behind[commit] = bits.get(commit, 0)
            for parent in parents:
                behind[commit] |= behind.get(parent, 0)
        for first, second in pairs:
            reached = behind.get(self._whole[second], 0) & bits[self._whole[first]]
            self._pairs[first, second] = bool(reached)

    def _cut(self) -> tuple[int | None, list[str]]:
        """When a shallow clone's history begins, and the parents that it names but lacks."""
        if not self._shallow:
            return None, []
        log = git_lines(self._root, "rev-list", "--timestamp", "--max-parents=0", self.head)
        if log is None:  # the head is itself one of those parents
            return 2**62, []
        cut = {commit: int(at) for at, commit in map(str.split, log) if commit in self._shallow}
        parents = [parent for commit in cut for parent in self._parents(commit)]
        return (max(cut.values()) + 1) * 1000 if cut else None, parents

    def _parents(self, commit: str) -> list[str]:
        lines = git_lines(self._root, "cat-file", "commit", commit) or [""]
        headers = lines[: lines.index("")] if "" in lines else lines
        return [line.removeprefix("parent ") for line in headers if line.startswith("parent ")]

    def _must(self, *arguments: str, given: str) -> list[str]:
        if (lines := git_lines(self._root, *arguments, given=given)) is None:
            raise OSError(f"git {arguments[0]} failed in {self._root}")
        return lines


class GitRepository:
    """The git repository around a folder, if there is one."""

    def __init__(self, root: Path) -> None:
        self.top = root
        self._root = root
        self._files = [str(root / ".git")]
        self._seen: object = None
        self._key: object = None
        self._history: GitHistory | None = None

    def stamp(self) -> list[object]:
        """Differs after any git command that moved the head or changed the working copy."""
        return list(map(_stamp, self._files))

    def history(self) -> GitHistory | None:
        """None without a repository, or before its first commit."""
        stamp = self.stamp()
        if stamp == self._seen and self._history:
            return self._history
        self._seen = stamp
        places = "rev-parse", "--show-toplevel", "--git-dir", "--git-common-dir"
        lines = git_lines(self._root, *places, "HEAD", "--symbolic-full-name", "HEAD")
        if not lines or len(lines) != 5:
            self._history = None
            return None
        self.top, own, common = (self._root / each for each in lines[:3])
        head, ref = lines[3:]
        files = [own / "HEAD", own / "index", common / ref, common / "shallow"]
        self._files = [*map(str, files), *map(str, common.glob("reftable/tables.list"))]
        shallow = files[-1].read_text().split() if files[-1].is_file() else []
        if (head, ref, shallow) != self._key or not self._history:
            branch = ref.removeprefix("refs/heads/") if ref != "HEAD" else None
            self._key = head, ref, shallow
            self._history = GitHistory(self._root, head, branch, shallow)
        return self._history


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns, status.st_size
