"""Reads the file that `client.capture` writes for each attempt."""

from qamem.evidence.readers.capture.reader import read_capture

__all__ = ["read_capture"]
