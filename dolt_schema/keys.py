"""The key with which doltlite signs in to an HTTPS remote, such as DoltHub.

doltlite keeps it in `~/.doltlite/creds`, or in DOLTLITE_CREDS_DIR. Only the public half is read.
"""

import base64
import re
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from qamem.dolt_schema.engine import explained
from qamem.dolt_schema.libdoltlite import Connection


@dataclass(frozen=True)
class Key:
    id: str
    public: str  # as DoltHub asks for it
    jwk: str  # as doltlite-remotesrv keeps it, in the file `<id>.jwk`


def ensure_key() -> tuple[list[Key], bool]:
    """Every key of this user, and whether one had to be made."""
    with explained("doltlite's keys"), closing(Connection(Path(":memory:"))) as connection:

        def ask(function: str, *arguments: str) -> str:
            return str(connection.run(f"SELECT {function}", arguments).rows[0][0])

        def ids() -> list[str]:
            return re.findall(r"\b[0-9a-v]{45}\b", ask("dolt_creds('list')"))

        if made := not ids():
            ask("dolt_creds_new()")
        return [_key(each, ask("dolt_creds('export', ?)", each)) for each in ids()], made


def _key(key_id: str, jwk: str) -> Key:
    public = base64.urlsafe_b64decode(msgspec.json.decode(jwk)["x"] + "==")
    return Key(key_id, base64.b32hexencode(public).decode().lower().rstrip("="), jwk)
