"""Finding the workspace, and the private place where its daemon listens.

Every command passes through here, so paths are strings and git's files are read directly:
importing pathlib or running git would cost more than the call to the daemon does.
"""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress

from qamem.client.errors import CallError

FOLDER = ".qamem"
_EXCLUDED = b".qamem*/"  # with any that is moved aside, as .qamem-old


class Location:
    """`root` holds the store. `checkout` holds the caller's scripts: in a worktree they differ."""

    __slots__ = ("checkout", "root")

    def __init__(self, root: str, checkout: str) -> None:
        self.root = root
        self.checkout = checkout


def find(start: str | os.PathLike[str] = ".") -> Location:
    """The nearest folder upwards with a store, else the git root, else `start` itself."""
    here = _existing(start)
    repository = _repository(here)
    for folder in _upwards(here):
        location = _shared(folder, repository)
        if _has_folder(location.root):
            return location
    return _shared(repository.checkout, repository) if repository else Location(here, here)


def named(folder: str | os.PathLike[str]) -> Location:
    """The workspace that is exactly this folder, or its twin in the main checkout."""
    here = _existing(folder)
    return _shared(here, _repository(here))


def create_folder(root: str) -> None:
    """Make `.qamem/`: private, ignored by git, and safe from its cleaning."""
    folder = os.path.join(root, FOLDER)
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.stat(folder)
    if status.st_mode & 0o077 and status.st_uid == os.geteuid():
        os.chmod(folder, stat.S_IMODE(status.st_mode) & 0o700)
    ignore = os.path.join(folder, ".gitignore")
    # A full disk or a kill can leave it empty, and git would then take the store in.
    if not os.path.exists(ignore) or not os.path.getsize(ignore):
        with open(ignore, "w", encoding="utf-8") as file:
            file.write("*\n")
    keep_from_git_clean(folder)


def keep_from_git_clean(folder: str) -> None:
    """`git clean -fdx` and `git stash --all` pass over a nested repository, so pose as one.

    Git no longer reads the .gitignore inside such a folder, so it is excluded from outside. The
    empty repository lies beside that exclusion: without the one, the other has no effect.
    """
    folder = os.path.join(os.path.realpath(os.path.dirname(folder)), os.path.basename(folder))
    repository = _repository(os.path.dirname(folder))
    if repository is None or os.path.islink(folder):
        return
    place = os.fsencode(os.path.relpath(folder, repository.checkout))
    rule = (
        _EXCLUDED if folder.endswith(FOLDER) else b"/%s/" % re.sub(rb"[*?[\\]", rb"\\\g<0>", place)
    )
    with suppress(OSError, ValueError):  # an agent's sandbox may keep .git read-only
        git = _git_folder(repository.checkout)
        exclude, empty = f"{git}/info/exclude", f"{git}/qamem"
        if not os.path.isdir(f"{git}/objects"):
            return
        for needed in (f"{git}/info", f"{empty}/objects", f"{empty}/refs"):
            os.makedirs(needed, exist_ok=True)
        if rule not in _content(exclude).splitlines():
            with open(exclude, "ab") as file:
                file.write(b"\n%s\n" % rule)
        _ensure_line(f"{empty}/HEAD", b"ref: refs/heads/main")
        _ensure_line(f"{folder}/.git", b"gitdir: " + os.fsencode(os.path.relpath(empty, folder)))


def _ensure_line(path: str, line: bytes) -> None:
    if _content(path).strip() != line:
        with open(path, "wb") as file:
            file.write(line + b"\n")


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def identity(path: str | int) -> str | None:
    """What a folder is, whatever it is called: a move keeps it, and a copy has another."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return f"{status.st_dev:x}-{status.st_ino:x}"


class Address:
    """Where a workspace's daemon listens, and the lock that makes it the only one.

    Always under /tmp: an editor, a terminal and a CI step disagree on TMPDIR and the XDG
    variables, and a socket's path must stay under about 104 bytes.
    """

    __slots__ = ("lock", "socket", "workspace")

    def __init__(self, root: str) -> None:
        workspace = identity(root)
        if workspace is None:
            raise CallError(f"{root}: the workspace no longer exists.")
        stem = os.path.join(_private_folder(f"/tmp/qamem-{os.geteuid()}"), workspace)
        self.workspace = workspace
        self.socket = f"{stem}.sock"
        self.lock = f"{stem}.lock"


def _private_folder(path: str) -> str:
    try:
        if not os.path.lexists(path):
            os.makedirs(path, mode=0o700, exist_ok=True)
        status = os.lstat(path)
    except OSError as error:
        raise CallError(f"{path}: {error.strerror}. The daemon's socket must go there.") from None
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise CallError(
            f"{path} is not a private folder of yours, so no socket is safe there. Remove it."
        )
    return path


def _existing(folder: str | os.PathLike[str]) -> str:
    try:
        real = os.path.realpath(folder)
    except FileNotFoundError:
        raise CallError("The current folder no longer exists.", "usage") from None
    if not os.path.isdir(real):
        raise CallError(f"{os.fspath(folder)}: no such folder.", "usage")
    return real


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _has_folder(root: str) -> bool:
    return os.path.isdir(os.path.join(root, FOLDER))


def _repository(start: str) -> Location | None:
    """The git checkout around `start`, with the main checkout as its root."""
    for folder in _upwards(start):
        if os.path.basename(folder) != FOLDER and os.path.exists(os.path.join(folder, ".git")):
            return Location(_main_checkout(folder), folder)
    return None


def _main_checkout(checkout: str) -> str:
    try:
        private = _pointer(checkout, ".git", prefix=b"gitdir:")
        common = _pointer(private, "commondir")
    except (OSError, ValueError):
        # In a main checkout .git is a folder, and a submodule has no commondir.
        return checkout
    # The worktrees of a bare repository have no main checkout, so they meet in the repository.
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common


def _git_folder(checkout: str) -> str:
    """The one that a repository's worktrees share."""
    git = os.path.join(os.path.realpath(checkout), ".git")
    if os.path.isfile(git):
        git = _pointer(checkout, ".git", prefix=b"gitdir:")
    return _pointer(git, "commondir") if os.path.exists(f"{git}/commondir") else git


def _pointer(folder: str, name: str, prefix: bytes = b"") -> str:
    with open(os.path.join(folder, name), "rb") as file:
        target = os.fsdecode(file.readline().removeprefix(prefix).strip())
    return os.path.realpath(os.path.join(folder, target))


def _shared(folder: str, repository: Location | None) -> Location:
    """A folder of a linked worktree uses its twin's store, unless it was given one of its own."""
    if repository and not _has_folder(folder):
        relative = os.path.relpath(folder, repository.checkout)
        twin = os.path.normpath(os.path.join(repository.root, relative))
        if relative.split(os.sep)[0] != os.pardir and os.path.isdir(twin):
            return Location(twin, folder)
    return Location(folder, folder)
