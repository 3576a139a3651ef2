"""The checks that only the daemon can make, each with its fix."""

import shutil
from collections.abc import Callable

from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.host import EMPTY
from qamem.domain.errors import QamemError, StoreError, UnavailableError
from qamem.rollups import lookups

INDEX_WAIT_SECONDS = 120.0
LOW_DISK_BYTES = 200 << 20


class Check(Result):
    name: str
    state: str
    """`ok`, `warning` (qamem works without this part) or `failed`."""
    detail: str


class Checks(Result):
    checks: list[Check]


@operation
def doctor(call: Call, arguments: Arguments) -> Checks:
    """Try each part."""
    parts = {
        "disk": _disk,
        "store": _store,
        "index": _index,
        "browser": _browser,
        "capture": _capture,
    }
    return Checks([_tried(name, check, call) for name, check in parts.items()])


def _tried(name: str, check: Callable[[Call], str], call: Call) -> Check:
    try:
        return Check(name, "ok", check(call))
    except UnavailableError as error:
        return Check(name, "warning", str(error))
    except QamemError as error:
        return Check(name, "failed", str(error))


def _disk(call: Call) -> str:
    free = shutil.disk_usage(call.workspace.root).free
    if free < LOW_DISK_BYTES:
        raise UnavailableError(f"Only {free >> 20} MB are free. Make room before the next ingest.")
    return f"{free / (1 << 30):.1f} GB free"


def _store(call: Call) -> str:
    if not (call.has_store and (runs := call.memory.run_count())):
        raise UnavailableError(EMPTY)
    return f"{call.workspace.settings.engine} at {call.memory.store.head()[:8]}, runs: {runs:,}"


def _index(call: Call) -> str:
    from qamem.pg_index.fetch import missing

    if not call.workspace.settings.index:
        return "switched off, so recall matches words only"
    if not call.has_store:
        absent = " and ".join(missing(call.workspace.settings.model))
        return "starts with the first run" + (f", which downloads {absent}" if absent else "")
    try:
        indexer = call.memory.indexer
    except StoreError:
        raise UnavailableError("It cannot start until the store opens.") from None
    indexer.wait(INDEX_WAIT_SECONDS)
    status = indexer.status()
    if status.state != "ready":
        raise UnavailableError(status.detail or f"Still {status.state}: see `qamem status --wait`.")
    return "Postgres and the model answer, and have caught up"


def _browser(call: Call) -> str:
    from qamem.evidence.live.browser import find_chromium

    return str(find_chromium(call.workspace.settings.chromium))


def _capture(call: Call) -> str:
    from qamem.evidence.readers.capture.reader import NO_CALLS

    if not call.has_store:
        return "not used yet"
    with call.memory.read(call.checkout) as reader:
        recent = lookups.latest_runs(reader.view, None, 50)
    captured = (run for run in recent if "capture" in run.sources and run.passed)
    telling = next((run for run in captured if run.visits or run.partial), None)
    if telling and not telling.visits:
        raise UnavailableError(f"In the last run {NO_CALLS}")
    return "the last run's calls were seen" if telling else "not used lately"
