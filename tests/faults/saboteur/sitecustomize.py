"""Sends SIGKILL at a planned moment of a daemon's work, and says where it fell.

A test puts this folder on the daemon's import path. A kill that is timed from outside mostly hits
an idle process, so moments are counted from inside: so long after the nth statement of a kind that
an operation sends to Dolt or to Postgres. The kill comes from another thread, and so can fall in
the middle of the engine's own code. The files in $QAMEM_TEST_SABOTAGE are:

    plan     read: the operation, the moment and the victim. With no moment, it only watches
    steps    written: each statement of that operation, with its time
    struck   written: the operation's stack at the kill
    N.sql    read at the start: formats later than the product's, to give it a migration to run
"""

import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from functools import wraps
from pathlib import Path

_seen = Counter()


def _stack(frame):
    """The product's functions, innermost first, as `folder.module.function`."""
    found = []
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("qamem."):
            found.append(f"{module.removeprefix('qamem.')}.{frame.f_code.co_name}")
        frame = frame.f_back
    return found


def _plan():
    try:
        return json.loads((FOLDER / "plan").read_text())
    except (OSError, ValueError):
        return None


def _step(statement):
    plan = _plan()
    if not plan or plan["inside"] not in _stack(sys._getframe()):
        return
    with (FOLDER / "steps").open("a") as steps:
        print(json.dumps([statement, time.monotonic()]), file=steps)
    _seen[plan["serial"], statement] += 1
    if plan["after"] == [statement, _seen[plan["serial"], statement]]:
        threading.Timer(plan["delay"], _strike, [plan, threading.get_ident()]).start()


def _strike(plan, thread):
    if _plan() != plan:
        return
    stack = _stack(sys._current_frames().get(thread))
    if plan["inside"] in stack:
        (FOLDER / "struck").write_text(json.dumps(stack))
        (FOLDER / "plan").unlink(missing_ok=True)
        os.kill(plan["victim"] or os.getpid(), signal.SIGKILL)


def _watch(owner, name, describe):
    original = getattr(owner, name)

    @wraps(original)
    def watched(self, first, *others, **options):
        _step(describe(first))
        return original(self, first, *others, **options)

    setattr(owner, name, watched)


def _install():
    from qamem.dolt_schema import libdoltlite, migrations

    _watch(libdoltlite.Connection, "run", lambda sql: sql[:60])
    for script in sorted(FOLDER.glob("*.sql"), key=lambda path: int(path.stem)):
        migrations.MIGRATIONS.append(migrations.Migration(int(script.stem), "Add a table", script))
    if os.environ.get("QAMEM_INDEX") == "True":
        from qamem.pg_index import database

        _watch(database.PostgresConnection, "wait", lambda _: "a round trip to Postgres")


if "qamem.daemon" in sys.orig_argv:
    FOLDER = Path(os.environ["QAMEM_TEST_SABOTAGE"])
    _install()
