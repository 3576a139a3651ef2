"""The checks that only the daemon can make, each with its fix."""

import shutil
from collections.abc import Callable
from pathlib import Path

from qamem.client.wire import SWITCHES
from qamem.daemon.calls import Call
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.host import EMPTY
from qamem.daemon.store.workspace import Workspace, variable
from qamem.domain.errors import QamemError, StoreError, UnavailableError
from qamem.rollups import lookups
from qamem.zibby_compat.installing import ZIBBYS_DATABASE

INDEX_WAIT_SECONDS = 120.0
LOW_DISK_BYTES = 200 << 20


class DoctorArguments(Arguments):
    variables: dict[str, str] | None = None  # the caller's, to be compared and never shown


class Check(Result):
    name: str
    state: str
    """`ok`, `warning` (qamem works without this part) or `failed`."""
    detail: str


class Checks(Result):
    checks: list[Check]


@operation
def doctor(call: Call, arguments: DoctorArguments) -> Checks:
    """Try each part."""
    parts = {
        "daemon's settings": lambda call: _settings(call, arguments.variables),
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


def _settings(call: Call, variables: dict[str, str] | None) -> str:
    """A daemon keeps those that it started with, whoever calls it later."""
    own = call.workspace.settings
    wanted = own if variables is None else Workspace(call.workspace.root, variables).settings
    names = (name for name in own.__struct_fields__ if name not in SWITCHES)
    if differing := [name for name in names if getattr(own, name) != getattr(wanted, name)]:
        named = ", ".join(f"{name} ({variable(name)})" for name in differing)
        raise UnavailableError(
            f"The running daemon's settings differ from yours: {named}. Run `qamem stop`, and "
            "put them in .qamem/config.toml, where every caller finds them."
        )
    if Path(own.dolt_path or "").match(ZIBBYS_DATABASE):
        raise UnavailableError(
            f"The store is in {ZIBBYS_DATABASE}, where Zibby keeps tables of the same names. Move "
            "it: `qamem export > memory.jsonl`, `qamem stop`, rename both .qamem and "
            f"{ZIBBYS_DATABASE}, `qamem init --zibby`, `qamem import memory.jsonl`."
        )
    return "the same as yours"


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
