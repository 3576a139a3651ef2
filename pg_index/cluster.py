"""The data folders of private servers: one for each store, in the cache.

They stay out of the workspace, so that copying or moving it never carries half a database along,
and so that a server that has dropped root can reach them. Each is a copy of one template, which
takes a tenth of the time of `initdb`. A store that is gone has its folder swept away.
"""

import os
import pwd
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypedDict

from qamem.domain.base import digest
from qamem.domain.errors import UnavailableError
from qamem.pg_index.cache import Progress, build_once, lock, server_cache
from qamem.pg_index.programs import install, prefix_of

PACKAGES = ("postgresql 18.*", "pgvector >=0.8,<1")
ROLE = "qamem"
# No system hands these out. `nobody` would not do: other services run as it, and could connect.
_SPARE_IDS = range(65520, 65534)
_PREPARE = """\
CREATE EXTENSION vector
UPDATE pg_database SET datistemplate = false
DROP DATABASE template0
DROP DATABASE template1
"""


class SystemUser(TypedDict, total=False):
    """Whom to run a process as, in `subprocess`'s words. Empty: as ourselves."""

    user: int
    group: int
    extra_groups: list[int]


class Installation(NamedTuple):
    programs: Path
    template: Path


def server_account() -> SystemUser:
    if os.geteuid() != 0:
        return {}
    taken = {entry.pw_uid for entry in pwd.getpwall()}
    spare = next(uid for uid in _SPARE_IDS if uid not in taken)
    return {"user": spare, "group": spare, "extra_groups": []}


def hand_over(folder: Path, account: SystemUser) -> None:
    if account:
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, account["user"], account["group"], follow_symlinks=False)


def is_installed() -> bool:
    return prefix_of("postgres", PACKAGES).is_dir()


def installation(progress: Progress) -> Installation:
    """Postgres and its template, fetched and made if this is their first use."""
    prefix = install("postgres", PACKAGES, progress)
    template = build_once(prefix / "template", lambda draft: _make_template(prefix / "bin", draft))
    return Installation(prefix / "bin", template / "data")


def _make_template(programs: Path, draft: Path) -> None:
    account: SystemUser = {}
    if os.geteuid() == 0:
        # Unlike the server, initdb insists on a user with a name.
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
    with tempfile.TemporaryDirectory(dir=draft) as scratch:
        hand_over(Path(scratch), account)
        data = Path(scratch, "data")
        options = f"--username={ROLE} --auth=trust --encoding=UTF8 --no-locale --wal-segsize=1"
        _run([programs / "initdb", "--no-sync", *options.split(), data], account)
        single: list[str | Path] = [
            programs / "postgres",
            "--single",
            "-F",
            "-c",
            "exit_on_error=on",
            "-D",
        ]
        _run([*single, data, "postgres"], account, _PREPARE)
        shutil.copytree(data, draft / "data")


def _run(command: Sequence[str | Path], account: SystemUser, script: str = "") -> None:
    try:
        subprocess.run(
            command, input=script, capture_output=True, text=True, check=True, timeout=120,
            cwd="/", env={"LC_ALL": "C"}, **account,
        )  # fmt: skip
    except subprocess.CalledProcessError as error:
        raise UnavailableError(f"{command[0]} failed: {error.stderr.strip()[-300:]}") from error
    except subprocess.TimeoutExpired as error:
        raise UnavailableError(f"{command[0]} did not finish in two minutes.") from error


def home_of(store: Path) -> Path:
    """The folder with a store's `data`, its server's `log` and `lock`, and a link to the store."""
    return server_cache() / "indexes" / digest(os.fsencode(store), PACKAGES[0], length=16)


def fill(data: Path, template: Path, account: SystemUser) -> None:
    """Replace the data folder with an empty database."""
    draft = data.with_suffix(".draft")
    for folder in (data, draft):
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(template, draft)
    hand_over(draft, account)
    draft.rename(data)


def sweep() -> None:
    """Remove the homes of stores that are gone, but none that a server is using."""
    for link in (home / "store" for home in (server_cache() / "indexes").iterdir()):
        with suppress(OSError):
            if home_of(link.readlink()) != link.parent or not link.exists():
                with lock(link.with_name("lock"), 0):
                    shutil.rmtree(link.with_name("data"), ignore_errors=True)
                    shutil.rmtree(link.parent)
