"""Which URLs may name a remote. One is stored as plain text, so it never holds a secret."""

import re
from pathlib import Path
from urllib.parse import unquote

from qamem.dolt_schema.engine import EngineKind
from qamem.domain.errors import UsageError

_NAME = r"\w[\w.-]*"
_SSH = re.compile(rf"(git\+)?ssh://{_NAME}@[^\s@?#]+|{_NAME}@{_NAME}:[^\s@?#:]+\.git", re.ASCII)
_WITH_USER = re.compile(rf"https?://({_NAME})@", re.ASCII)


def checked(kind: EngineKind, url: str, user: str | None = None) -> str:
    """The URL as it is to be stored. `url` may be an absolute path; `user` signs in to a server."""
    if user is not None:
        return _with_user(kind, checked(kind, url), user)
    if url.startswith(("/", "file:///")):
        return _of_path(kind, Path(url if url[0] == "/" else unquote(url.removeprefix("file://"))))
    if not _SSH.fullmatch(url):
        if not re.fullmatch(r"(?!file:)[a-z][a-z0-9+]*://\S+", url):
            raise UsageError(
                "A remote is a path, or a URL: file:///srv/memory.db, https://host/qa.db."
            )
        if re.search(r"[@?#]", url):
            way = "sign in with a key from `qamem remote key`"
            if kind == "dolt":
                way = "sign in with `dolt login`, or give --user and set DOLT_REMOTE_PASSWORD"
            raise UsageError(
                "That URL holds a user, a password or a query, and a remote's URL is stored as "
                f"plain text. Leave them out, and {way}. Nothing was stored."
            )
    if kind == "doltlite" and not url.startswith(("http://", "https://")):
        raise UsageError(
            "doltlite reaches a remote by a path, HTTP or HTTPS. Other kinds need the Dolt engine: "
            "`qamem init --engine dolt`."
        )
    return url


def user_in(url: str) -> str | None:
    return found[1] if (found := _WITH_USER.match(url)) else None


def shown(url: str) -> str:
    """Less any credentials that Dolt's own tools put there."""
    return url if user_in(url) or _SSH.fullmatch(url) else re.sub(r"(?<=//)[^/]*@", "", url)


def _with_user(kind: EngineKind, url: str, user: str) -> str:
    named = url.replace("://", f"://{user}@", 1)
    if kind != "dolt" or user_in(named) != user:
        raise UsageError(
            "--user is a plain user name, for the Dolt engine and the HTTP or HTTPS address of a "
            "Dolt server. doltlite signs in with a key from `qamem remote key`."
        )
    return named


def _of_path(kind: EngineKind, path: Path) -> str:
    if kind == "dolt":
        path.mkdir(exist_ok=True)
    elif path.is_dir():
        path /= "memory.db"
    return f"file://{path}"
