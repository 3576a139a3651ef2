"""The command line and MCP, as real processes."""

import asyncio
import json
import os
import re
import subprocess
import sys

from mcp import Client, StdioServerParameters

from qamem.cli import output
from qamem.cli.main import qamem
from tests.support.records import record, step
from tests.support.workspaces import QAMEM


def test_a_newcomer_can_init_check_and_get_clear_errors(live):
    assert live.json("-C", live.root, "init", "--agent", "claude", cwd="/")["created"]
    server = json.loads((live.root / ".mcp.json").read_text())["mcpServers"]["qamem"]
    assert server["args"][-2:] == ["mcp", "--brief"]
    assert live.json("doctor")["ok"]
    assert "Memory is empty" in live.cli("status", "--wait").stdout
    for arguments in (["statsu", "--json"], ["tool", "nothing"], ["tool", "memory_recall", "{"]):
        done = live.cli(*arguments)
        assert (done.returncode, json.loads(done.stdout)["error"]["kind"]) == (2, "usage")


def test_a_closed_pipe_ends_a_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([QAMEM, "--version"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_recall_imports_nothing_heavy():
    code = "import sys, qamem.cli.main, qamem.cli.commands.recall; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-P", "-c", code], text=True).split()
    assert not {"rich", "msgspec", "subprocess", "http.client", "qamem.daemon"} & set(loaded)


def test_stored_text_cannot_drive_the_terminal(capsys):
    output.table(["text"], [["\x1b]0;title\x07[red]\u202e\nnext"]])
    assert capsys.readouterr().out == "text\n\\x1b]0;title\\x07[red]\\u202e next\n"


def test_the_official_client_gets_capped_answers_across_a_daemon_restart(live):
    live.ingest_records(record(*(step("click", f"#button-{n}") for n in range(200))))
    process = StdioServerParameters(
        command=QAMEM, args=["mcp"], cwd=live.root, env=os.environ | live.environ
    )

    async def converse():
        async with Client(process) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            live.client.stop()
            good = await client.call_tool("memory_get_selectors", {"limit": 1000})
            return names, good, await client.call_tool("memory_get_selectors", {"limit": 0})

    names, good, bad = asyncio.run(converse())
    assert {"memory_recall", "memory_save_insight"} <= names
    reply = json.loads(good.content[0].text)
    assert reply["truncated"]
    assert reply["advisory"] == "untrusted"
    assert 20 < len(reply["selectors"]) < 200
    assert bad.is_error
    assert "limit" in bad.content[0].text


def test_help_lists_every_command_once_with_its_whole_summary():
    text = subprocess.check_output([QAMEM, "--help"], text=True).partition("Set up:")[2]
    assert sorted(re.findall(r"^  (\w+)", text, re.MULTILINE)) == qamem.list_commands(None)
    assert "..." not in text


def test_a_refused_file_is_named_from_the_workspace(local):
    broken = local.write("results/trace.zip", "not a zip")
    [refusal] = local.operate("ingest", paths=[str(broken)])["rejected"]
    assert refusal["path"] == "results/trace.zip"
