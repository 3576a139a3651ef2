"""The daemon's log: `.qamem/daemon.log`, bounded in size, and free of what callers sent."""

import logging
import logging.handlers
import time
import traceback
from pathlib import Path
from typing import Any

MAX_BYTES = 512 * 1024


class _File(logging.handlers.RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Before the first write there is no folder, and a full disk must not fail a call."""


class _Formatter(logging.Formatter):
    converter = staticmethod(time.gmtime)

    def formatException(self, ei: Any) -> str:
        """Where it failed, but not the message: that may quote an argument or an artefact."""
        kind, _, trace = ei
        return "".join(traceback.format_tb(trace)) + getattr(kind, "__name__", "")


def log_to(folder: Path) -> None:
    handler = _File(
        folder / "daemon.log", maxBytes=MAX_BYTES, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(
        _Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s", "%Y-%m-%dT%H:%M:%SZ")
    )
    logging.getLogger().addHandler(handler)
    logging.getLogger("qamem").setLevel(logging.INFO)
    logging.captureWarnings(True)
