"""Reads the file that `client.capture` writes for each attempt.

shapes ─┬─ reader (calls, to steps and the failure)
        ├─ journey (navigations, to visits and transitions)
        └─ views (documents, to role trees and elements)
"""

from qamem.evidence.readers.capture.reader import read_capture

__all__ = ["read_capture"]
