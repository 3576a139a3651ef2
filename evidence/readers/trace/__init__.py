"""Playwright traces, from 1.40 on, in JavaScript and Python.

    events ─ recording ─ calls ─ status ─ reader

The format is undocumented and changes freely. `versions` holds the differences.
"""

from qamem.evidence.readers.trace.reader import is_trace, read_trace
from qamem.evidence.readers.trace.siblings import merged

__all__ = ["is_trace", "merged", "read_trace"]
