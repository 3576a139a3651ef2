"""The Python client. It uses the standard library only.

from qamem.client import Memory

Memory().call("memory_recall", query="What locator passed for the checkout button?")
"""

import sys

if sys.platform == "win32":
    raise ImportError("qamem needs Linux or macOS. On Windows, install and run it inside WSL.")

from qamem.client.errors import CallError
from qamem.client.memory import Memory

__all__ = ["CallError", "Memory"]
