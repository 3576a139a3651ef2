"""`qamem wrap`. If qamem cannot take part, the server runs as it would have."""

import contextlib
import os
from pathlib import Path
from subprocess import PIPE

import click

from qamem.cli import output
from qamem.cli.app import App, pass_app
from qamem.client import Memory, child, injection, spool
from qamem.client.agents import relay


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@pass_app
def command(app: App, words: tuple[str, ...]) -> None:
    """Serve a Playwright MCP server on standard input and output, with memory in between.

    COMMAND is `npx @playwright/mcp` or `npx playwright run-test-mcp-server`. A reply may gain one
    block: a page's proven locators, the fix for a failure, or the review of a test that turned
    green. What the agent does and the tests that it runs are remembered.
    """
    # Signals are caught to the last: a host may send another while the session is being stored.
    with contextlib.ExitStack() as signals, contextlib.ExitStack() as stack:
        try:
            try:
                conversation, environment = _join_in(app, stack)
            except Exception as fault:
                output.warn(f"qamem: the agent goes on without memory: {fault}")
                stack.close()
                os.execvp(words[0], words)
            server = child.started(words, stdin=PIPE, stdout=PIPE, env=environment)
            raise SystemExit(relay.serve(signals.enter_context(server), conversation))
        except OSError as error:
            raise SystemExit(output.did_not_start(words[0], error)) from None


def _join_in(
    app: App, stack: contextlib.ExitStack
) -> tuple[relay.Conversation, dict[str, str] | None]:
    memory = Memory(app.workspace, session=os.urandom(16).hex(), transport="mcp")
    # A store there would become that of every project below it.
    if app.workspace is None and Path(memory.root) in (Path.home(), Path("/")):
        raise ValueError(f"{memory.root} is no project. Name one with `qamem -C DIR wrap`.")
    folder = environment = None
    if spool.is_writing_enabled(memory.root):
        folder = stack.enter_context(spool.claimed(memory.root))
        environment = injection.for_workers(folder, memory.checkout)
    adviser = relay.Adviser(memory)
    stack.callback(adviser.close)
    return relay.Conversation(adviser, folder.name if folder else None), environment
