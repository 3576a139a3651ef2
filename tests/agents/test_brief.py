"""`qamem mcp --brief`."""

import json
from contextlib import closing

from qamem.daemon.assist.lines import element_line
from qamem.daemon.server import brief, dispatch
from qamem.daemon.server.code_files import CodeFiles
from qamem.domain.base import script_hash
from qamem.domain.learning.facts import LocatorFact, RouteFact
from qamem.domain.learning.learnings import Belief, Learning, Tally
from tests.support.agents import OPENING, connected
from tests.support.records import record, step
from tests.support.workspaces import QAMEM


def ask(local, tool, arguments, files=None):
    return brief.answer(local.call, files, tool, arguments)


def test_the_tools_are_few_and_small_and_need_no_daemon(live):
    with connected([QAMEM, "mcp", "--brief"], live.root, live.environ) as agent:
        listed = agent.request("tools/list")
        assert len(json.dumps(listed) + agent.server["instructions"]) < 4000
        assert not live.client.stop()
        assert agent.call("memory_get_selectors").failed


def test_each_takes_what_the_whole_tool_takes():
    whole = {tool["name"]: tool for tool in dispatch.list_tools()}
    for tool in brief.list_tools():
        ours, theirs = tool["inputSchema"], whole[tool["name"]]["inputSchema"]
        assert tool["writes"] == whole[tool["name"]]["writes"]
        assert ours.get("required", []) == theirs.get("required", [])
        for name, shape in ours["properties"].items():
            if name == "inline":
                continue
            assert shape["type"] == theirs["properties"][name]["type"]
            assert {*shape.get("enum", ())} == {*theirs["properties"][name].get("enum", ())}


def test_an_element_is_one_line_with_its_place_its_standing_and_an_id(local):
    check = step("expect", "#pay", matcher="toBeEnabled")
    others = [step("click", f"#pay-in-{n}-parts", page="/done") for n in range(80)]
    local.ingest_records(*(record(check, step("click", "#pay"), *others) for _ in range(2)))
    reply = ask(local, "memory_recall", {"query": "pay"})
    assert reply.startswith(OPENING)
    assert len(reply.encode()) <= 2500
    reply = ask(local, "memory_recall", {"query": "#pay", "pageUrl": "/cart"})
    [line] = reply.splitlines()[2:-1]
    cited = line.removeprefix("- [").split()[0]
    assert local.call("memory_why", id=cited)["locator"] == "locator('#pay')"
    for part in ("2 passes", "locator('#pay')", " on /cart", "→ /done", "toBeEnabled"):
        assert line.count(part) == 1
    assert ask(local, "memory_recall", {"query": "zebra"}) == "Memory does not know."


def test_the_other_tools_answer_in_lines(local):
    local.ingest_records(record(step("click", "#pay")), record(step("click", "#pay", ok=False)))
    assert "locator('#pay') on /cart" in ask(local, "memory_suggest_repair", {"locator": "#pay"})
    note = {"category": "timing", "content": "Paying is slow"}
    assert "not recalled yet" in ask(local, "memory_save_insight", note)


def test_a_way_that_leads_from_several_pages_is_said_once():
    item = {"locator": "locator('#out')", "regions": ('menu "Account"',)}
    ways = (RouteFact(page=page, target="/login", kind="click", **item) for page in ("/a", "/b"))
    facts = LocatorFact(page="/", **item), *ways
    learnings = (Learning(each.id, each, Tally(support=2)) for each in facts)
    beliefs = [Belief(each, "current", False, 0, 0, ()) for each in learnings]
    assert element_line(beliefs, here=True).endswith("""('#out') in menu "Account" → /login""")


def test_a_flows_code_is_handed_over_by_a_name_and_its_values_reach_no_disk(local, monkeypatch):
    steps = step("goto", page="/cart"), step("fill", "#word", value="x"), step("click", "#pay")
    local.write("tests/checkout.spec.ts", "page.locator('#word', '#pay', '#thanks')")
    thanks = step("expect", "#thanks", page="/done", matcher="toBeVisible")
    scripts = {"tests/checkout.spec.ts": script_hash(b"page.locator('#word', '#pay', '#thanks')")}
    local.ingest_records(*(record(*steps, thanks, scripts=scripts) for _ in range(2)))
    with closing(CodeFiles(local.root)) as files:
        assert "values for word" in ask(local, "memory_get_flow", {"to": "/done"}, files)
        asked = {"to": "/done", "values": {"word": "Sesame"}}
        pipe = local.root / ask(local, "memory_get_flow", asked, files).split()[-1]
        code = local.call("memory_get_flow", **asked)["code"]
        assert pipe.is_fifo()
        assert pipe.read_text() == pipe.read_text() == code
        assert ask(local, "memory_get_flow", asked | {"inline": True}, files).endswith(code)
        monkeypatch.chdir(local.root / "tests")
        assert ask(local, "memory_get_flow", asked, files).endswith(code)
    assert not pipe.parent.exists()
