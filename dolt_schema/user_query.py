"""A user's query on a doltlite file, in a process of its own.

doltlite cannot be interrupted inside some of its history tables, where one query may take minutes.
The process therefore sets an alarm, which ends it even if the daemon has gone.
"""

import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from msgspec import msgpack

from qamem.dolt_schema.engine import READING_FUNCTIONS, EngineError, Rows, Trouble
from qamem.dolt_schema.libdoltlite import Connection
from qamem.dolt_schema.views import full_tables

_START_SECONDS = 30
# SQLite's codes for what a statement asks to do.
_PRAGMA, _READ, _SELECT, _FUNCTION, _RECURSIVE = 19, 20, 21, 31, 33
_Reply = tuple[Rows | None, str, Trouble | None]


def ask(path: Path, sql: str, limit: int, seconds: float) -> Rows:
    code = f"from {__name__} import answer; answer()"
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", code, path, str(limit), str(seconds)],
            input=sql.encode(errors="replace"),
            capture_output=True,
            timeout=seconds + _START_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise EngineError("interrupted", "timeout") from None
    if done.returncode == -signal.SIGALRM:
        raise EngineError("interrupted", "timeout")
    if done.returncode:
        raise EngineError(f"its process ended with status {done.returncode}")
    rows, message, trouble = msgpack.Decoder(_Reply).decode(done.stdout)
    if rows is None:
        raise EngineError(message, trouble)
    return rows


def answer() -> None:
    path, limit, seconds = sys.argv[1:]
    sql = sys.stdin.buffer.read().decode()
    reply: _Reply
    try:
        with closing(Connection(Path(path), read_only=True)) as reader:
            for name, query in full_tables("main", reader.run).items():
                reader.run(f"CREATE TEMP VIEW {name} AS {query}")
            signal.setitimer(signal.ITIMER_REAL, float(seconds))
            reply = reader.run_guarded(sql, _only_reads, int(limit)), "", None
            signal.setitimer(signal.ITIMER_REAL, 0)
    except EngineError as error:
        reply = None, str(error), error.trouble
    sys.stdout.buffer.write(msgpack.encode(reply))


def _only_reads(action: int, subject: str) -> bool:
    """A read-only connection is not enough: it would let dolt_push write somewhere else."""
    if action == _FUNCTION:
        if subject.startswith("dolt"):
            return subject in READING_FUNCTIONS
        return subject not in ("load_extension", "fts3_tokenizer")
    if action == _PRAGMA:
        return subject in ("table_info", "table_list")
    return action in (_READ, _SELECT, _RECURSIVE)
