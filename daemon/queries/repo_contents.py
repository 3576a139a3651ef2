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
from qamem.evidence.repo_scan import Located, Scan
from qamem.rollups import View, lookups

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


def present(call: Call, view: View) -> dict[str, Located]:
    """The checkout's evidence by id, but for what a revert took back."""
    if lookups.first_stored_at(view, Discovery) is None:
        return {}
    retracted = lookups.retracted_keys(view, Discovery)
    findings = current_scan(call).findings
    return {each.record.id: each for each in findings if each.record.key not in retracted}
