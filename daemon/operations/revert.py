"""Revert: take a commit or a run back, by adding a decision that retracts its records.

Nothing is deleted, so the retraction survives a merge and a second ingest of the same files, and
reverting it brings everything back.
"""

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.memory import Memory
from qamem.domain.base import sealed
from qamem.domain.errors import UsageError
from qamem.domain.pages.tree import PageView
from qamem.domain.privacy.secrets import scrub_patterns
from qamem.domain.records import Decision, JournalEntry, Session


class RevertArguments(Arguments):
    ref: str
    reason: str | None = None


class Reverted(Result):
    commit: str | None
    records: int
    runs_removed: int
    runs_restored: int
    runs_changed: int  # those of which another commit also has an artefact
    learnings: int  # how many changed
    note: str | None = None


@operation(writes=True)
def revert(call: Call, arguments: RevertArguments) -> Reverted:
    """Retract what a commit added, or one run."""
    memory, ref = call.host.memory(create=False), arguments.ref.strip()
    is_run = ref.startswith("run_") and ref not in memory.store.tags()
    keys, subject = _of_run(memory, ref) if is_run else _of_commit(memory, ref)
    if not keys:
        note = (
            f"{subject} added no evidence, so there is nothing to take back. "
            "If it records an edit, undo the edit in the file."
        )
        return Reverted(None, 0, 0, 0, 0, 0, note)
    with memory.read(call.checkout) as reader:
        if not any(map(reader.view.is_live, keys)):
            return Reverted(None, 0, 0, 0, 0, 0, f"{subject} has been reverted already.")
    message = f"Revert {subject}"
    reason = scrub_patterns(arguments.reason or "").strip()
    decision = Decision(at=call.now, kind="retract", targets=tuple(keys), reason=reason or message)
    written = memory.commit([sealed(decision)], f"{message}\n\n{reason}", call.checkout)
    before, after = ([set(run.observations) for run in runs] for runs in written.applied.runs)
    was, now = set[str]().union(*before), set[str]().union(*after)
    restored = sum(map(was.isdisjoint, after))
    return Reverted(
        commit=written.commit,
        records=len(keys),
        runs_removed=sum(map(now.isdisjoint, before)),
        runs_restored=restored,
        runs_changed=len(after) - restored,
        learnings=len(written.applied.facts),
    )


def _of_run(memory: Memory, run_id: str) -> tuple[list[str], str]:
    with memory.read() as reader:
        run = reader.view.run(run_id)
    if run is None:
        raise UsageError(
            f"There is no run {run_id}. If it was reverted, revert that commit to bring it back: "
            "`qamem log` shows it."
        )
    return sorted(run.observations), f'{run.id} ("{run.case.title}" in {run.case.spec})'


def _of_commit(memory: Memory, ref: str) -> tuple[list[str], str]:
    commit = memory.store.commit_of(ref)
    added = memory.store.changes(next(iter(commit.parents), None), commit.hash)
    # Later runs share page views, and the journal is history.
    evidence = [record for record in added if not isinstance(record, PageView | JournalEntry)]
    # Queued reports of sessions travel with whichever commit comes next, and are no part of it.
    # Only an agent's own account has a goal, and that is never queued.
    own = [record for record in evidence if not isinstance(record, Session) or record.goal]
    if not own and not any(isinstance(r, JournalEntry) and r.kind == "edit" for r in added):
        own = evidence
    subject = commit.message.partition("\n")[0]
    return sorted(record.key for record in own), f'{commit.hash[:8]} ("{subject}")'
