"""Commands, terminal output and the MCP stdio entry."""

import sys

if sys.platform == "win32":
    sys.exit(
        "qamem needs Linux or macOS. On Windows, install and run it inside WSL: "
        "https://learn.microsoft.com/windows/wsl/install"
    )
