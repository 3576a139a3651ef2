"""An agent's own browser actions, from the replies of Playwright's MCP servers and its CLI.

a shell command ─ shell ─┐
an MCP tool call ────────┴─ Exchange ─ replies ─ browsing ─ Timeline
"""

from qamem.evidence.readers.agent.browsing import Browsing, Turn
from qamem.evidence.readers.agent.replies import Exchange
from qamem.evidence.readers.agent.shell import cli_exchanges

__all__ = ["Browsing", "Exchange", "Turn", "cli_exchanges"]
