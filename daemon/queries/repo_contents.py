"""What a checkout holds now, as the scanner sees it.

The store keeps everything that was ever discovered, with no line numbers. What is present, and
where, is a matter of one checkout: the last scan is kept in a local file, and redone when any
source has changed.
"""

import logging
import threading

import msgspec

from qamem.client.version import VERSION
from qamem.daemon.calls import Call
from qamem.domain.base import digest
from qamem.domain.records import Discovery
from qamem.evidence import repo_scan
from qamem.evidence.repo_scan import Finding, Scan
from qamem.rollups import View

log = logging.getLogger(__name__)
_scanning = threading.Lock()


def current_scan(call: Call) -> Scan:
    file = call.workspace.folder / "scans" / digest(str(call.checkout))
    with _scanning:
        try:
            version, kept = msgspec.msgpack.decode(file.read_bytes(), type=tuple[str, Scan])
            if (version, kept.fingerprint) == (VERSION, repo_scan.fingerprint(call.checkout)):
                return kept
        except (OSError, ValueError):
            log.info("No earlier scan of %s can be used", call.checkout)
        scan = repo_scan.scan(call.checkout)
        try:
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(msgspec.msgpack.encode((VERSION, scan)))
        except OSError as error:
            log.warning("The scan is not kept: %s", error)
        return scan


def begun_at(view: View) -> int | None:
    """When the first discovery was stored. None: there is no catalogue."""
    query = """SELECT at FROM records JOIN positions USING (position)
        WHERE kind = ? AND live ORDER BY position LIMIT 1"""
    return next((at for [at] in view.db.execute(query, (Discovery.__name__,))), None)


def present(call: Call, view: View) -> dict[str, Finding]:
    """The checkout's evidence by id, but for what a revert took back."""
    if begun_at(view) is None:
        return {}
    query = "SELECT key FROM records WHERE kind = ? AND NOT live"
    retracted = {key for [key] in view.db.execute(query, (Discovery.__name__,))}
    findings = current_scan(call).findings
    return {each.record.id: each for each in findings if each.record.key not in retracted}
