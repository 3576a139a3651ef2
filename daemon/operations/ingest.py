"""Ingest: read artefacts, keep what is new, and make one commit of it."""

from collections import Counter
from collections.abc import Mapping

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.domain.base import Record
from qamem.domain.runs import Observation, Run
from qamem.domain.timeline.joining import is_reread
from qamem.rollups import Applied, View, revisions

_FAILURES_LISTED = 20


class IngestArguments(Arguments):
    paths: list[str]
    variables: dict[str, str] = {}  # the caller's environment, to be looked for and never kept


class Rejected(Result):
    path: str
    reason: str


class Ingested(Result):
    added: int  # runs
    duplicates: int  # runs that were already stored
    enriched: int  # those duplicates of which a new artefact told more
    retracted: int  # those duplicates that a revert has taken back
    rejected: list[Rejected]
    commit: str | None
    notes: list[str]


@operation(writes=True)
def ingest(call: Call, arguments: IngestArguments) -> Ingested:
    """Store the runs in some files and folders."""
    from qamem.evidence import read_artefacts

    paths = [call.checkout / path for path in arguments.paths]
    harvest = read_artefacts(paths, call.checkout, arguments.variables)
    runs = harvest.runs
    with call.memory.read(call.checkout) as reader:
        stored = {each.key: _stored_as(reader.view, each) for each in harvest.observations}
        news, retracted = _news(runs, stored), _retracted(reader.view, runs, stored)
    records: list[Record] = [
        o for o in (*harvest.observations, *harvest.provenance) if o.key in news
    ]
    call.memory.failure_details.keep([pair for pair in harvest.details if pair[0].key in news])
    written = call.memory.commit(
        [*records, *harvest.views] if news else [], _message, call.checkout
    )
    added = len(_added(written.applied))
    return Ingested(
        added=added,
        duplicates=max(len(runs) - added, 0),
        enriched=len(written.applied.runs.after) - added,
        retracted=retracted,
        rejected=[
            Rejected(str(path).removeprefix(f"{call.checkout}/"), why)
            for path, why in harvest.rejected
        ],
        commit=written.commit,
        notes=[*harvest.notes, *_from_elsewhere(call, _added(written.applied))],
    )


def _from_elsewhere(call: Call, added: list[Run]) -> list[str]:
    """Without a word, a failure that was just ingested would seem to have been lost."""
    failed = [run.id for run in added if run.failed and run.git_commit]
    if not failed:
        return []
    with call.memory.read(call.checkout) as reader:
        ids = revisions.not_believed(reader.view, failed)
    if not ids:
        return []
    return [
        f"{_runs(len(ids))} failed outside this checkout's git history, which does not count here. "
        f"Check out that commit, or see `qamem explain {ids[0]}`."
    ]


def _stored_as(view: View, read: Observation) -> list[str]:
    if view.knows(read.key):
        return [read.key]
    return [each.key for each in view.records_beside(read) if is_reread(read, each)]


def _news(runs: list[Run], stored: Mapping[str, list[str]]) -> set[str]:
    """Each new artefact, and what the checkout vouches for beside it.

    The latter changes from day to day, and is no news by itself.
    """
    return {
        key
        for run in runs
        if any(stored.get(key) == [] for key in run.observations)
        for key in run.observations
        if not stored.get(key)
    }


def _retracted(view: View, runs: list[Run], stored: Mapping[str, list[str]]) -> int:
    def is_retracted(keys: list[str]) -> bool:
        return bool(keys) and not any(map(view.is_live, keys))

    return sum(
        all(is_retracted(stored[key]) for key in run.observations if key in stored) for run in runs
    )


def _added(applied: Applied) -> list[Run]:
    known = {key for run in applied.runs.before for key in run.observations}
    return [run for run in applied.runs.after if known.isdisjoint(run.observations)]


def _message(applied: Applied) -> str:
    added = _added(applied)
    if not added:
        return f"Ingest more evidence of {_runs(len(applied.runs.after))}"
    endings = Counter(_ending(run) for run in added)
    specs = {run.case.spec for run in added}
    where = next(iter(specs)) if len(specs) == 1 else f"{len(specs)} specs"
    counts = ", ".join(f"{count} {ending}" for ending, count in endings.most_common())
    failures = [_failure(run) for run in added if run.failed and not run.expected_to_fail]
    if len(failures) > _FAILURES_LISTED:
        failures[_FAILURES_LISTED:] = [f"and {len(failures) - _FAILURES_LISTED} more"]
    return "\n".join([f"Ingest {_runs(len(added))} of {where}: {counts}", "", *failures]).strip()


def _ending(run: Run) -> str:
    if run.failed:
        return "failed as expected" if run.expected_to_fail else "failed"
    if run.status == "passed" and run.expected_to_fail:
        return "passed unexpectedly"
    return run.status or "with no known outcome"


def _failure(run: Run) -> str:
    line = f'Failed: "{run.case.title}" in {run.case.spec}'
    line += f" [{run.case.project}]" if run.case.project else ""
    if run.failure is None:
        return line
    at = f" at {run.failure.locator}" if run.failure.locator else ""
    return f"{line}{at} ({run.failure.kind})"


def _runs(count: int) -> str:
    return "1 run" if count == 1 else f"{count} runs"
