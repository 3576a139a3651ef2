"""`qamem init --agent`, on the files that `playwright init-agents` and people write."""

import json
import os
import subprocess
import tomllib

import pytest

from qamem.cli import agent_settings
from qamem.domain.errors import InputError
from tests.support.agents import connected

TEST_SERVER = {"command": "npx", "args": ["playwright", "run-test-mcp-server"]}
INIT_AGENTS = json.dumps({"mcpServers": {"playwright-test": TEST_SERVER}}, indent=2)
FILES = {
    ".mcp.json": INIT_AGENTS,
    ".claude/settings.json": """{
    "permissions": { "allow": [] },
    "hooks": {
        "Stop": [{ "hooks": [{ "type": "command", "command": "say done" }] }]
    }
}
""",
    ".cursor/mcp.json": """{"mcpServers": {
  // ours
  "pw": {"command": "npx", "args": ["@playwright/mcp@latest", "--headless"], "env": {"A": "1"}},
  "own": {"command": "npx", "args": ["playwright", "mcp"]},
  "remote": {"url": "http://localhost:8931/mcp"},
  "served": {"command": "npx", "args": ["@playwright/mcp", "--port", "8931"]},
}}""",
    ".codex/config.toml": '# mine\nmodel = "x"\n',
    ".codex/agents/healer.toml": """name = "healer"

[mcp_servers.playwright-test]
command = "npx"
args = ["playwright", "run-test-mcp-server"]
enabled_tools = ["test_run"]
""",
}
NO_QAMEM = {"PATH": "/usr/bin:/bin"}


def contents(root):
    files = (path for path in root.rglob("*") if path.is_file() and ".qamem" not in path.parts)
    return {path.relative_to(root).as_posix(): path.read_text() for path in files}


def test_every_host_is_set_up_once_with_no_path_of_this_machine_and_undone_exactly(local):
    for name, text in FILES.items():
        local.write(name, text)
    hosts = agent_settings.HOSTS
    edits = [edit for host in hosts for edit in agent_settings.connect(local.root, host)]
    assert [edit for edit in edits if "wrap" in edit.what] == [
        (".mcp.json", "wrap the server playwright-test"),
        (".cursor/mcp.json", "wrap the server pw"),
        (".cursor/mcp.json", "wrap the server own"),
        (".codex/agents/healer.toml", "wrap the server playwright-test"),
    ]
    written = contents(local.root)
    assert not any('"/' in text or str(local.root) in text for text in written.values())
    for file in (".codex/config.toml", ".codex/agents/healer.toml"):
        [server] = tomllib.loads(written[file])["mcp_servers"].values()
        assert {"QAMEM_DOLT_URL", "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"} < {*server["env_vars"]}
    assert not any(agent_settings.connect(local.root, host) for host in hosts)
    for host in hosts:
        agent_settings.disconnect(local.root, host)
    assert contents(local.root) == FILES


def test_a_suite_in_a_folder_of_the_repository_is_connected_there_too(live):
    others = ("node_modules/kit/.mcp.json", "vendored/.mcp.json", "vendored/.git/HEAD")
    files = dict.fromkeys(("apps/web/.mcp.json", *others), INIT_AGENTS) | {"api/.mcp.json": "{}"}
    for name, text in files.items():
        live.write(name, text)
    [agent] = live.json("init", "--agent", "claude")["agents"]
    assert {each["file"] for each in agent["changes"]} == {
        folder + file
        for folder in ("", "apps/web/")
        for file in (".mcp.json", ".claude/settings.json")
    }
    web = live.root / "apps/web"
    servers = json.loads((web / ".mcp.json").read_text())["mcpServers"]
    assert "wrap" in servers["playwright-test"]["args"]
    assert "$CLAUDE_PROJECT_DIR/../../.qamem/bin" in (web / ".claude/settings.json").read_text()
    memory = [servers["qamem"]["command"], *servers["qamem"]["args"]]
    with connected(memory, web, live.environ | NO_QAMEM) as agent:
        assert "Memory is empty" in agent.call("memory_recall", query="pay").text
    live.json("init", "--undo")
    assert contents(live.root) == files


@pytest.mark.parametrize("text", ['{"hooks": ', '{"hooks": 3}', '{"hooks": {"Stop": {}}}'])
def test_one_broken_file_leaves_all_as_they_were(local, text):
    local.write(".claude/settings.json", text)
    with pytest.raises(InputError, match=r"settings\.json"):
        agent_settings.connect(local.root, "claude")
    assert contents(local.root) == {".claude/settings.json": text}


def test_what_is_written_runs_with_qamem_off_the_path_and_harms_no_one_without_it(live, tmp_path):
    echo = {"command": "echo", "args": ["run-test-mcp-server"]}
    live.write(".mcp.json", json.dumps({"mcpServers": {"pw": echo}}))
    assert ".mcp.json: wrap the server pw" in live.cli("init", "--agent", "claude").stdout
    servers = json.loads((live.root / ".mcp.json").read_text())["mcpServers"]
    memory, wrapped = ([servers[n]["command"], *servers[n]["args"]] for n in ("qamem", "pw"))
    with connected(memory, live.root, live.environ | NO_QAMEM) as agent:
        assert "Memory is empty" in agent.call("memory_recall", query="pay").text

    [entry] = json.loads((live.root / ".claude/settings.json").read_text())["hooks"]["Stop"]
    for command, said in ((wrapped, "run-test-mcp-server\n"), (entry["hooks"][0]["command"], "")):
        environ = os.environ | NO_QAMEM | {"CLAUDE_PROJECT_DIR": str(tmp_path)}
        options = {"cwd": tmp_path, "env": environ, "text": True, "capture_output": True}
        done = subprocess.run(command, shell=isinstance(command, str), input="{}", **options)
        assert (done.returncode, done.stdout, done.stderr) == (0, said, "")


def test_doctor_notices_overwritten_settings_and_a_daemon_with_others(live):
    live.json("init", "--agent", "claude")
    live.write(".mcp.json", INIT_AGENTS)
    report = live.json("doctor", env={"QAMEM_PG_DSN": "postgresql://u:FAKE-word@localhost/db"})
    warnings = {each["name"]: each["detail"] for each in report["checks"] if each["state"] != "ok"}
    assert "qamem init --agent claude" in warnings["claude"]
    assert "wrap the server playwright-test" in warnings["claude"]
    assert "QAMEM_PG_DSN" in warnings["daemon's settings"]
    assert "FAKE-word" not in json.dumps(report)
    assert "cursor" not in warnings
