"""`qamem mcp`. The process only forwards to the daemon, so it opens no store and no model."""

import click

from qamem.cli.app import App, pass_app
from qamem.client import CallError, Memory


@click.command()
@click.option("--brief", is_flag=True, help="Five tools, described briefly, that reply in lines.")
@pass_app
def command(app: App, brief: bool) -> None:
    """Serve the tools to an agent, over MCP on standard input and output."""
    import asyncio
    import contextlib
    import functools
    import logging
    import uuid

    from mcp.server.stdio import stdio_server

    from qamem.daemon.server.code_files import CodeFiles
    from qamem.daemon.server.mcp_server import build_server

    logging.basicConfig(format="qamem mcp: %(message)s")
    memory = Memory(app.workspace, session=uuid.uuid4().hex, transport="mcp")
    files = CodeFiles(memory.checkout)
    if brief:
        from qamem.daemon.server.brief import INSTRUCTIONS, answer, list_tools

        reply = functools.partial(answer, memory.call, files)
        server = build_server(list_tools, lambda _, *call: reply(*call), INSTRUCTIONS)
    else:
        server = build_server(memory.tools, lambda _, name, given: memory.call(name, **given))

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        asyncio.run(serve())
    finally:
        files.close()
        with contextlib.suppress(CallError):
            memory.end_session()
