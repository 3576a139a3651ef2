"""Asking git a question."""

import hashlib
import io
import os
import subprocess

_SECONDS = 10


def git(
    root: os.PathLike[str], *arguments: str, given: bytes = b"", fine: tuple[int, ...] = (0,)
) -> bytes | None:
    """Its output. None if there is no git or no repository, or if it fails or takes too long."""
    # A daemon started from a git hook inherits variables that name some other repository.
    inherited = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    try:
        done = subprocess.run(
            ["git", "-C", os.fspath(root), *arguments],
            input=given,
            capture_output=True,
            timeout=_SECONDS,
            env=inherited | {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"},
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return None
    return done.stdout if done.returncode in fine else None


def git_lines(root: os.PathLike[str], *arguments: str, given: str = "") -> list[str] | None:
    output = git(root, *arguments, given=given.encode())
    return None if output is None else os.fsdecode(output).splitlines()


def files_at(root: os.PathLike[str], commit: str, paths: list[str]) -> dict[str, bytes | None]:
    """What each held, from one process. None where it was no file, and nothing if git fails."""
    paths = [path for path in paths if "\n" not in path]
    asked = os.fsencode("".join(f"{commit}:./{path}\n" for path in paths))
    if not (output := git(root, "cat-file", "--batch=%(objecttype) %(objectsize)", given=asked)):
        return {}
    found: dict[str, bytes | None] = dict.fromkeys(paths)
    stream = io.BytesIO(output)
    for path in paths:
        kind, _, size = stream.readline().rstrip().rpartition(b" ")
        if size.isdigit():
            content = stream.read(int(size) + 1)[:-1]
            found[path] = content if kind == b"blob" else None
    return found


def working_copy_name(root: os.PathLike[str]) -> str:
    """Tells working copies apart, on one machine or on several, and gives away no path."""
    identity = b"%d %s" % (os.stat(root).st_ino, os.fsencode(os.path.realpath(root)))  # noqa: PTH116
    return hashlib.sha256(identity).hexdigest()[:8]
