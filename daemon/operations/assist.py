"""The daemon's side of `qamem wrap` and `qamem hook`. Each answers with a block, or with nothing.

None is declared as a writer, since each still advises when writing is switched off.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from qamem.daemon.assist import sessions
from qamem.daemon.assist.lines import block
from qamem.daemon.assist.sessions import LiveSession
from qamem.daemon.calls import Call
from qamem.daemon.operations.deliver import DeliverArguments, deliver
from qamem.daemon.operations.ingest import IngestArguments, ingest
from qamem.daemon.registry import Arguments, Result, operation
from qamem.daemon.store.reader import Reader
from qamem.daemon.suite.removals import removals
from qamem.domain.records import ToolCall
from qamem.domain.runs import Run
from qamem.evidence.readers.agent import Exchange, cli_exchanges
from qamem.rollups import lookups

_MOST_RUNS = 2000
_MOST_CITED = 50
_RESULTS = "test-results"


class Advice(Result):
    context: str = ""


class BeginArguments(Arguments):
    brief: bool = False


@operation
def agent_began(call: Call, arguments: BeginArguments) -> Advice:
    """Get ready, so that the first reply is as quick as the rest."""
    session = sessions.session_of(call)
    with session.lock:
        session.runs_since = call.now
        session.forget_what_was_told()
        if call.switches.write:
            call.host.memory(create=True)
        if not sessions.may_advise(call):
            return Advice()
        with call.memory.read(call.checkout) as reader:
            lookups.all_pages(reader.view)
            if not arguments.brief:
                return Advice()
            lines = [*session.outcomes.opening(reader), *_removed(call, reader)]
        return Advice(block(lines, sessions.ORDINARY_BYTES))


class ReplyArguments(Arguments):
    tool: str
    arguments: dict[str, Any] = {}
    text: str = ""
    failed: bool = False
    folders: list[str] = []  # where the server's links may start from
    began: int | None = None  # given for a call that ran tests
    spool: str | None = None  # the folder that their workers record into
    unheard: bool = False  # an earlier block came too late to be shown


@operation
def agent_replied(call: Call, arguments: ReplyArguments) -> Advice:
    """A Playwright MCP server has answered a tool call."""
    folders = tuple(map(Path, arguments.folders))
    exchange = Exchange(
        arguments.tool, arguments.arguments, arguments.text, arguments.failed, folders
    )
    session = sessions.session_of(call)
    with session.lock:
        # Playwright's planner and generator each begin with this call, and with a new context.
        if arguments.unheard or arguments.tool.endswith("_setup_page"):
            session.forget_what_was_told()
        report = []
        if arguments.began is not None:
            session.runs_since = arguments.began
            _deliver(call, arguments.spool)
            runs = _new_runs(call, session)
            if runs or not arguments.tool.endswith("_setup_page"):
                report = _outcome(call, session, runs)
        page = session.browsed(call, exchange)
        most = sessions.REPORT_BYTES if report else sessions.ORDINARY_BYTES
        return Advice(session.say(call, [*report, *page], most))


class ShellArguments(Arguments):
    command: str
    folder: str
    output: str = ""
    ran_tests: bool = False


@operation
def agent_ran(call: Call, arguments: ShellArguments) -> Advice:
    """A shell command has ended that ran tests, or Playwright's CLI."""
    session, folder = sessions.session_of(call), Path(arguments.folder)
    with session.lock:
        report, page = [], []
        for browser, exchange in cli_exchanges(arguments.command, arguments.output, folder):
            page = session.browsed(call, exchange, browser)  # only the last page is of use
        if arguments.ran_tests:
            _deliver(call, None)
            runs = _new_runs(call, session) or _left_behind(call, session, folder)
            if runs:
                session.report(call, calls=(ToolCall("test_run"),))
            report = _outcome(call, session, runs)
        most = sessions.REPORT_BYTES if report else sessions.ORDINARY_BYTES
        return Advice(session.say(call, [*report, *page], most))


@operation
def agent_stopped(call: Call, arguments: Arguments) -> Advice:
    """The agent has ended its turn: store what it saw, and review its edits."""
    session = sessions.session_of(call)
    session.store()
    if not sessions.may_advise(call):
        return Advice()
    with session.lock, call.memory.read(call.checkout) as reader:
        return Advice(session.say(call, session.outcomes.closing(reader), sessions.REPORT_BYTES))


@operation
def agent_ended(call: Call, arguments: Arguments) -> Advice:
    """Store what the session saw, and forget what it typed."""
    sessions.end_session(call)
    return Advice()


def _deliver(call: Call, own: str | None) -> None:
    if call.switches.write:
        deliver(replace(call, writes=True), DeliverArguments(own))


def _new_runs(call: Call, session: LiveSession) -> list[Run]:
    if not call.has_store:
        return []
    with call.memory.read(call.checkout) as reader:
        runs = lookups.runs_since(reader.view, session.runs_since, _MOST_RUNS)
    session.runs_since = max([session.runs_since, *(run.at + 1 for run in runs)])
    return runs


def _left_behind(call: Call, session: LiveSession, folder: Path) -> list[Run]:
    """Where no recorder reached the tests, their traces and error contexts must do."""
    for results in dict.fromkeys((folder / _RESULTS, call.checkout / _RESULTS)):
        with suppress(OSError):
            is_new = results.stat().st_mtime_ns // 1_000_000 >= session.runs_since
            if is_new and call.switches.write and results.is_relative_to(call.checkout):
                ingest(replace(call, writes=True), IngestArguments([str(results)]))
    return _new_runs(call, session)


def _outcome(call: Call, session: LiveSession, runs: list[Run]) -> list[str]:
    """With no runs too: a test that was skipped may have left none."""
    if not call.has_store:
        return []
    with call.memory.read(call.checkout) as reader:
        outcome = session.outcomes.of(reader, call.memory.failure_details, runs)
        removed = _removed(call, reader)
    if outcome.cited:
        session.report(call, runs=tuple(outcome.cited[:_MOST_CITED]))
    return [*outcome.lines, *(removed if any(run.failed for run in runs) else ())]


def _removed(call: Call, reader: Reader) -> list[str]:
    """What an edit has taken from the app. Looking also puts newly proved things under watch."""
    return [f"Warning: {each.message}" for each in removals(reader, call.workspace.folder)]
