"""The tools as an MCP server, for any transport.

It is handed two blocking functions and knows nothing of where the tools run, so it serves both in
the light stdio process, which forwards to the daemon, and inside the daemon itself.
"""

import json
from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from qamem.client import CallError
from qamem.client.version import VERSION
from qamem.daemon.server.capping import capped
from qamem.domain.errors import QamemError
from qamem.zibby_compat.prompt import PROMPT

Context = ServerRequestContext[Any]
_MAX_ERROR_CHARACTERS = 2000


def build_server(
    list_tools: Callable[[], list[dict[str, Any]]],
    call_tool: Callable[[Context, str, dict[str, Any]], dict[str, Any] | str],
    instructions: str = PROMPT,
) -> Server[Any]:
    """A result is sent as JSON, unless it is text already."""

    async def on_list_tools(
        context: Context, params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        try:
            tools = await to_thread.run_sync(list_tools, abandon_on_cancel=True)
        except CallError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return types.ListToolsResult(tools=[_declared(tool) for tool in tools])

    def answer(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            result = call_tool(context, params.name, params.arguments or {})
            text, failed = result if isinstance(result, str) else capped(result), False
        except (CallError, QamemError) as error:
            message = str(error)[:_MAX_ERROR_CHARACTERS]
            text, failed = json.dumps({"error": {"message": message}}), True
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=text)], is_error=failed
        )

    async def on_call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        return await to_thread.run_sync(answer, context, params, abandon_on_cancel=True)

    return Server(
        "qamem",
        version=VERSION,
        instructions=instructions,
        on_list_tools=on_list_tools,
        on_call_tool=on_call_tool,
    )


def _declared(tool: dict[str, Any]) -> types.Tool:
    return types.Tool(
        name=tool["name"],
        description=tool["description"],
        input_schema=tool["inputSchema"],
        annotations=types.ToolAnnotations(
            read_only_hint=not tool["writes"], destructive_hint=False, open_world_hint=False
        ),
    )
