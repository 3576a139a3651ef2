"""`qamem mcp`. The process only forwards to the daemon, so it opens no store and no model."""

import click

from qamem.cli.app import App, pass_app
from qamem.client import CallError, Memory


@click.command()
@pass_app
def command(app: App) -> None:
    """Serve the tools to an agent, over MCP on standard input and output."""
    import asyncio
    import contextlib
    import logging
    import uuid

    from mcp.server.stdio import stdio_server

    from qamem.daemon.server.mcp_server import build_server

    logging.basicConfig(format="qamem mcp: %(message)s")
    memory = Memory(app.workspace, session=uuid.uuid4().hex, transport="mcp")
    server = build_server(memory.tools, lambda _, name, arguments: memory.call(name, **arguments))

    async def serve() -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    try:
        asyncio.run(serve())
    finally:
        with contextlib.suppress(CallError):
            memory.end_session()
