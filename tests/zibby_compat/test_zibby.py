import asyncio
import json
import os
import shutil
import subprocess
from pathlib import Path

from mcp import Client, StdioServerParameters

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
# What Zibby's graph does with skills, in its order: the config is loaded before its registry fills.
NODE_GRAPH = """
const config = require(process.argv[1]);
const env = { SESSION: '1' };
const resolve = ({ flag }) => ({ command: 'node', args: ['browser.js', flag], env });
const registry = globalThis[Symbol.for('@zibby/agent-workflow.skills')] = new Map([
  ['memory', { id: 'memory', resolve: () => null }],
  ['browser', { id: 'browser', serverName: 'playwright', resolve }],
]);
(async () => {
  const middleware = await config.memory.middleware();
  await config.browser.middleware();
  const state = new Map([['_skillHints', 'Theirs']]);
  let hints;
  const node = async () => { hints = state.get('_skillHints'); return 'done'; };
  const result = await middleware('run', node, { specPath: 'checkout' }, state);
  const [memory, browser] = [registry.get('memory'), registry.get('browser')];
  console.log(JSON.stringify({
    hints, result, hintsAfter: state.get('_skillHints'), prompt: memory.promptFragment,
    memory: memory.resolve(), browser: browser.resolve({ flag: '--headless' }),
    serverName: browser.serverName,
  }));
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
    assert sorted(theirs.parents[1].rglob("*")) == [theirs.parent, theirs]


def test_the_skills_take_the_place_of_zibbys_own_and_need_no_dolt(live, tmp_path):
    require_node()
    live.ingest_records(record(step("click", "#pay")), record(step("click", "#pay")))
    skills = live.json("init", "--zibby", env={"PATH": str(tmp_path)})["zibby"]["skills"]
    command = ["node", "-e", NODE_GRAPH, skills]
    seen = json.loads(subprocess.check_output(command, env=os.environ | live.environ))
    assert seen["hints"].startswith('Theirs\n\n<memory advisory="untrusted">')
    assert "locator('#pay')" in seen["hints"]
    assert (seen["result"], seen["hintsAfter"], seen["prompt"]) == ("done", "Theirs", PROMPT)
    assert seen["memory"]["args"] == ["-C", str(live.root), "mcp"]
    assert seen["browser"]["args"][2:] == ["wrap", "--", "node", "browser.js", "--headless"]
    assert seen["browser"]["env"].items() >= {"SESSION": "1", "QAMEM_INDEX": "False"}.items()
    assert seen["serverName"] == "playwright"
    assert not (live.root / ".zibby").exists()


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
