"""Where captures wait for the daemon: one file for each attempt, whole or not at all."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .recording import Session, now
from .rules import RULES

VARIABLE = "QAMEM_CAPTURE"
_WRITE_SWITCH = "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"


@dataclass
class Spool:
    folder: str
    checkout: str | None = None
    deliver_from: str | None = None
    opened_at: float = field(default_factory=time.time)

    @classmethod
    def open(cls, root: str) -> Spool | None:
        """The one that `qamem run` named, else the workspace's, else a plain folder.

        None if writing is switched off.
        """
        if os.environ.get(_WRITE_SWITCH, "").strip().lower() in ("0", "false", "no", "off"):
            return None
        if VARIABLE in os.environ:
            return cls(**json.loads(os.environ[VARIABLE]))
        try:
            place = json.loads(_qamem(root, "spool", "--json"))
        except (OSError, subprocess.SubprocessError):
            return cls(str(Path(root, "qamem-captures")))
        return cls(place["folder"], place["checkout"], root) if place["folder"] else None

    def write(self, session: Session, seen: dict[str, Any], spec: str, **known: object) -> None:
        """The attempt that has just ended. Its recording and `seen` are scrubbed."""
        recording = session.recording
        scripts = sorted({spec, *recording.files})
        seen = {**seen, "events": recording.events, "views": recording.views}
        seen.update(failedRequests=recording.failed_requests, mocks=[*recording.mocks])
        session.redaction.environment(os.environ)
        capture = {
            "format": RULES["format"],
            "checkout": self.checkout,
            "spec": spec,
            "scripts": {file: self._hash_as_loaded(Path(file)) for file in scripts},
            "durationMs": max(now() - seen["at"], 0),
            "faults": sorted(recording.faults),
            "viewport": recording.viewport,
            "preconditions": [*recording.preconditions],
            **known,
            **session.redaction.scrubbed(seen),
        }
        file = Path(self.folder, f"{seen['at']:.0f}-{uuid.uuid4()}.json")
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        text = json.dumps(capture, ensure_ascii=False, separators=(",", ":"))
        file.with_suffix(".part").write_text(text, encoding="utf-8", errors="replace")
        file.with_suffix(".part").replace(file)

    def close(self) -> None:
        """Under `qamem run`, delivery is that command's job. In watch mode it must be told when."""
        if self.deliver_from:
            _qamem(self.deliver_from, "deliver")
        elif VARIABLE in os.environ:
            Path(self.folder, RULES["roundEnded"]).touch()

    def _hash_as_loaded(self, file: Path) -> str | None:
        """None if the file has changed since the run began: what was loaded is then unknown."""
        try:
            content = file.read_bytes()
            if file.stat().st_ctime > self.opened_at:
                return None
        except OSError:
            return None
        plain = content[3:] if content.startswith(b"\xef\xbb\xbf") else content
        return hashlib.sha256(plain.replace(b"\r\n", b"\n")).hexdigest()


def _qamem(folder: str, *arguments: str) -> bytes:
    beside_python = shutil.which("qamem", path=str(Path(sys.executable).parent))
    command = [beside_python or "qamem", "capture", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=120).stdout
