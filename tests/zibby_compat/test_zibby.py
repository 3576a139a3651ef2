import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

from benchmarks import agent
from qamem.evidence.live.browser import find_chromium
from qamem.zibby_compat import middleware
from qamem.zibby_compat.prompt import PROMPT
from tests.support.records import record, step
from tests.support.suites import require_node
from tests.support.workspaces import QAMEM

NODE_AGENT = """
const { before, after } = require(process.argv[1]).createMiddleware({ workspace: process.argv[2] });
(async () => {
  const saved = await after([{ category: 'nonsense', content: 'x' }, 'Wait for #pay']);
  console.log(JSON.stringify([await before('Task'), saved]));
})();
"""


def test_zibby_starts_qamem_from_anywhere_and_its_database_is_untouched(live, tmp_path):
    require_node()
    theirs = live.write(".zibby/memory/.dolt/config.json", "{}")
    live.ingest_records(record(step("click", "#pay")))
    setting = live.json("init", "--zibby")["zibby"]
    process = StdioServerParameters(
        command=shutil.which("node"),
        args=[setting["MCP_MEMORY_PATH"], "--db-path", str(live.root / ".zibby/memory")],
        cwd=tmp_path,
        env=live.environ | {"PATH": str(tmp_path)},
    )

    async def converse():
        async with Client(process) as client:
            return client.instructions, await client.call_tool("memory_get_selectors", {})

    instructions, reply = asyncio.run(converse())
    assert instructions == PROMPT
    assert json.loads(reply.content[0].text)["selectors"][0]["selector"] == "#pay"
    assert setting["database"] == "kept"
    assert sorted(theirs.parents[1].rglob("*")) == [theirs.parent, theirs]


def test_init_says_what_stands_in_zibbys_way(live, tmp_path):
    done = live.cli("init", "--zibby", env={"PATH": str(tmp_path)})
    assert (done.returncode, "MCP_MEMORY_PATH=" in done.stdout) == (1, True)
    assert "No `dolt` is on PATH" in done.stderr
    broken = live.write("bin/dolt", "#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    assert live.cli("init", "--zibby", env={"PATH": str(broken.parent)}).returncode == 1
    assert not (live.root / ".zibby/memory").exists()
    live.ingest_records(record(step("click", "#pay")))
    assert "qamem export" in live.cli("init", "--zibby").stderr


def test_both_middlewares_agree_and_never_fail_the_agent(live, tmp_path):
    require_node()

    def in_node(workspace):
        script = Path(middleware.__file__).with_suffix(".cjs")
        environment = os.environ | live.environ | {"QAMEM_EXECUTABLE": QAMEM}
        command = ["node", "-e", NODE_AGENT, script, workspace]
        return json.loads(subprocess.check_output(command, env=environment))

    live.ingest_records(record(step("click", "#pay")), record(step("click", "#pay")))
    prompt, saved = in_node(live.root)
    hooks = middleware.Middleware(live.root)
    assert prompt == hooks.before("Task")
    assert prompt.startswith('Task\n\n<memory advisory="untrusted">')
    assert "locator('#pay')" in prompt
    assert saved == hooks.after([None, "Wait for #pay"])
    assert len(saved) == 1
    lost = middleware.Middleware(tmp_path / "gone")
    assert in_node(tmp_path / "gone") == [lost.before("Task"), lost.after(["x"])] == ["Task", []]


def test_an_agent_with_memory_does_its_task_without_reading_a_page(live):
    live.operate("init")
    costs, _ = asyncio.run(agent.measure(live.client, find_chromium()))
    cold, warm = costs["cold"], costs["project memory"]
    assert (cold.snapshots, warm.snapshots) == (6, 0)
    assert 0 < warm.memory_bytes < cold.snapshot_bytes
