"""What a tool is told of one call: who is asking, with which switches, and when."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from qamem.daemon.store.host import Host
    from qamem.daemon.store.memory import Memory
    from qamem.daemon.store.workspace import Switches, Workspace

Transport = Literal["mcp", "http", "cli", "python"]
MCP_CHARACTERS = 24_000  # a longer reply is cut


class Caller(msgspec.Struct, frozen=True, kw_only=True):
    """What a client says of itself. A plain HTTP request may say none of it."""

    workspace: str | None = None
    version: str | None = None
    checkout: str | None = None
    session: str | None = None
    transport: Transport = "http"
    environment: dict[str, str] = {}


@dataclass(frozen=True, kw_only=True)
class Call:
    checkout: Path
    switches: Switches
    session: str | None
    transport: Transport
    now: int
    writes: bool
    host: Host

    @property
    def workspace(self) -> Workspace:
        return self.host.workspace

    @property
    def has_store(self) -> bool:
        return self.workspace.has_store

    @property
    def memory(self) -> Memory:
        """Opened on first use. Only a writer creates a store: a reader gets NoStoreError."""
        return self.host.memory(create=self.writes)

    def store_closed(self) -> AbstractContextManager[None]:
        """Have the store's files alone, to replace them. `memory` opens afresh afterwards."""
        return self.host.closed()
