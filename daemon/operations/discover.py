"""Scan the checkout, and store what no scan has found before."""

from collections import Counter

from qamem.daemon.calls import Call
from qamem.daemon.queries.repo_contents import current_scan
from qamem.daemon.registry import Arguments, Result, operation


class Note(Result):
    path: str
    reason: str


class Discovered(Result):
    files: int
    found: dict[str, int]
    added: int
    skipped: list[Note]
    unresolved: list[Note]
    commit: str | None


@operation(writes=True)
def discover(call: Call, arguments: Arguments) -> Discovered:
    memory = call.memory
    scan = current_scan(call)
    records = [finding.record for finding in scan.findings]
    with memory.read(call.checkout) as reader:
        new = [record for record in records if not reader.view.knows(record.key)]
    kinds = Counter(record.kind for record in new)
    counted = ", ".join(f"{count} {kind}{'s' * (count != 1)}" for kind, count in kinds.items())
    commit = memory.commit(new, f"Discover {counted}", call.checkout).commit if new else None
    return Discovered(
        files=scan.files,
        found=dict(Counter(record.kind for record in records)),
        added=len(new) if commit else 0,
        skipped=[Note(each.path, each.reason) for each in scan.broken],
        unresolved=[Note(each.path, each.reason) for each in scan.unresolved],
        commit=commit,
    )
