"""`qamem hook`. No host runs here: the events are written from each host's documentation."""

import json
import shlex

import pytest

from qamem.client.agents import hooks
from qamem.evidence.readers.agent import cli_exchanges
from tests.support.agents import OPENING, browser_config, served
from tests.support.browsing import PAY, click, navigate, type_into
from tests.support.records import record, step
from tests.support.scenarios import PLAYWRIGHT

APP = "`<button id=pay>${v2 ? 'Pay now' : 'Place order'}</button>`"
SPEC = """
test('pays', async ({ page }) => {
  await page.goto('/cart');
  await page.getByRole('button', { name: 'Place order' }).click();
});
"""


def after_a_command(host, folder, command, output):
    if host == "cursor":
        return {
            "hook_event_name": "postToolUse", "conversation_id": host, "cursor_version": "3.0",
            "workspace_roots": [str(folder)], "tool_name": "Shell",
            "tool_input": {"command": command},
            "tool_output": json.dumps({"exitCode": 0, "stdout": output}),
        }  # fmt: skip
    return {
        "hook_event_name": "PostToolUse", "session_id": host, "cwd": str(folder),
        "tool_name": "Bash", "tool_input": {"command": command},
        "tool_response": output if host == "codex" else {"stdout": output, "stderr": ""},
    }  # fmt: skip


def hook(workspace, host, event, **options):
    event = {"session_id": host, "cwd": str(workspace.root)} | event
    done = workspace.cli("hook", host, input=json.dumps(event), cwd="/", **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


def context(reply):
    return reply["hookSpecificOutput"]["additionalContext"]


def test_each_host_is_answered_in_its_own_form(live):
    live.ingest_records(*(record(step("click", locator=PAY)) for _ in range(2)))
    opened = "playwright-cli open http://localhost:3000/cart", navigate("/cart")["text"]
    claude, codex, cursor = (
        hook(live, host, after_a_command(host, live.root, *opened))
        for host in ("claude", "codex", "cursor")
    )
    block = cursor["additional_context"]
    assert block.startswith(OPENING)
    assert PAY in block
    expected = {"hookEventName": "PostToolUse", "additionalContext": block}
    assert claude == codex == {"hookSpecificOutput": expected}


def test_it_is_silent_and_starts_nothing_when_there_is_nothing_to_say(live, monkeypatch):
    monkeypatch.chdir(live.root)
    assert hooks.answer("claude", {"hook_event_name": "SessionStart"}) is None
    assert not (live.root / ".qamem").exists()
    live.write(".qamem/config.toml", "")
    for host, event in (
        ("claude", after_a_command("claude", live.root, "git status", "clean")),
        ("claude", after_a_command("cursor", live.root, "npx playwright test", "1 failed")),
        ("claude", {"hook_event_name": "Stop", "stop_hook_active": True}),
        ("cursor", {"hook_event_name": "stop", "status": "completed", "loop_count": 1}),
        ("cursor", {"hook_event_name": "stop", "status": "aborted", "loop_count": 0}),
        ("codex", {"hook_event_name": "PostToolUse", "tool_input": None}),
        ("codex", {"hook_event_name": "Unheard"}),
    ):
        assert hooks.answer(host, event) is None
    for text in ("", "[", "[]"):
        done = live.cli("hook", "claude", input=text)
        assert (done.returncode, done.stdout) == (0, "")
    assert not live.client.stop()


@pytest.mark.parametrize(
    ("command", "read"),
    [
        ("npx playwright cli -s=a fill e4 'Open sesame' 2>&1", [("a", "fill", True)]),
        ("cd x && playwright-cli fill e4 a &&\n playwright-cli -s b click e5", [
            ("default", "fill", True), ("b", "click", True),
        ]),
        ("playwright-cli click e5 | head -3", [("default", "click", False)]),
        ("playwright-cli console; playwright-cli click e5", [
            ("default", "console", False), ("default", "click", False),
        ]),
        ("echo 'playwright-cli click e5'", []),
        ("playwright-cli fill e4 'unclosed", []),
    ],
)  # fmt: skip
def test_a_reply_is_read_only_where_it_is_whole_and_its_own(command, read, tmp_path):
    output = type_into(PAY, "a")["text"] + "\n" + click(PAY, "/done")["text"]
    found = cli_exchanges(command, output, tmp_path)
    assert [(browser, each.tool, bool(each.text)) for browser, each in found] == read


def test_a_shell_session_from_its_brief_to_its_review(scenario, tmp_path):
    scenario.given(APP, SPEC)
    scenario.passes()
    scenario.release()
    variables = tmp_path / "variables.sh"
    start = {"hook_event_name": "SessionStart", "source": "startup"}
    brief = hook(scenario, "claude", start, env={"CLAUDE_ENV_FILE": str(variables)})
    assert "/cart" in context(brief)

    command = shlex.join(PLAYWRIGHT)
    red = scenario.shell("sh", "-c", f". {variables}; {command}")
    failure = {"hook_event_name": "PostToolUseFailure", "tool_name": "Bash"}
    failure |= {"tool_input": {"command": command}, "error": f"Exit code 1\n{red.stdout}"}
    assert "with getByRole('button', { name: 'Pay now'" in context(
        hook(scenario, "claude", failure)
    )

    cli = ("node", "node_modules/@playwright/test/cli.js", "cli", f"-s={scenario.root.name}")
    scenario.environ["NO_UPDATE_NOTIFIER"] = "1"

    def browse(*words):
        event = after_a_command("claude", scenario.root, shlex.join((*cli, *words)), "")
        event["tool_response"]["stdout"] = scenario.shell(*cli, *words).stdout
        return hook(scenario, "claude", event)

    with served(scenario):
        try:
            opened = browse("open", f"{scenario.url}/cart", *browser_config(scenario.root))
            assert "FAILED LAST TIME" in context(opened)
            assert browse("click", "getByRole('button', { name: 'Pay now' })") is None
        finally:
            scenario.shell(*cli, "close")

    scenario.edit("test('pays'", "test.fixme('pays'")
    stop = {"hook_event_name": "Stop", "stop_hook_active": False}
    blocked = hook(scenario, "claude", stop)
    assert (blocked["decision"], "NOT SOUND, skipped" in blocked["reason"]) == ("block", True)
    assert hook(scenario, "claude", stop) is None
    assert scenario.selectors("Pay now")[0]["observed"]

    # An edit that a session finds when it starts is not its own.
    hook(scenario, "codex", start)
    assert hook(scenario, "codex", stop) is None
