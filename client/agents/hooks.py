"""`qamem hook`: one event of an agent's host in, and at most one reply out.

The shapes are those of https://docs.claude.com/en/docs/claude-code/hooks,
https://developers.openai.com/codex/hooks and https://cursor.com/docs/hooks.
"""

import json
import os
import re
from collections.abc import Mapping
from typing import Any

from qamem.client import location
from qamem.client.memory import Memory

Json = Mapping[str, Any]

HOSTS = ("claude", "cursor", "codex")
_STARTS = ("sessionstart", "subagentstart")
_AFTER_A_TOOL = ("posttooluse", "posttoolusefailure")
_STOPS = ("stop", "subagentstop")
_BROWSER_COMMAND = re.compile(r"playwright\S*[ /-]cli\b")
_TEST_COMMAND = re.compile(
    r"playwright\S* test\b|\bpytest\b|\bqamem\b.* run\b"
    r"|\b(?:npm|pnpm|yarn|bun|make|just|nx|turbo|tox|nox)\b.*\b(?:test|e2e)"
)
_TEST_SUMMARY = re.compile(r"^\W*\d+ (?:passed|failed|flaky)\b", re.M)
_LONGEST_OUTPUT = 4 << 20
_AT_THE_START = (
    "qamem remembers what this project's Playwright runs proved. After a browser command or a test "
    "run it may add a note: a locator in one can be given as a target as it is, with no snapshot."
)
_HOW_TO_RUN = " Run tests as `qamem run -- COMMAND`, so that all that they prove is recorded."
_AT_THE_STOP = (
    "qamem reviewed the tests that were edited, and these are not shown to prove what they did "
    "before. Run or mend each, or tell the user why it is right as it is."
)


def answer(host: str, event: Json, workspace: str | None = None) -> Json | None:
    """None when there is nothing to say. Outside a project with a store, that is always so."""
    name = str(event.get("hook_event_name", ""))
    kind = name.lower()
    if host == "claude" and "cursor_version" in event:
        return None  # Cursor runs Claude Code's hooks beside its own
    if kind in _STOPS and _must_not_block(event):
        return None
    shell = _shell_call(event) if kind in _AFTER_A_TOOL else None
    memory = _memory(event, workspace) if shell or kind in (*_STARTS, *_STOPS) else None
    if memory is None:
        return None
    if kind in _STOPS:
        review = memory.operate("agent_stopped")["context"]
        return _blocked(host, f"{_AT_THE_STOP}\n{review}") if review else None
    if shell:
        context = memory.operate("agent_ran", folder=_folder(event), **shell)["context"]
    else:
        context = _begin(memory, is_main=kind == "sessionstart")
    if not context or name == "postToolUseFailure":  # Cursor takes no reply to that
        return None
    if host == "cursor":
        return {"additional_context": context}
    return {"hookSpecificOutput": {"hookEventName": name, "additionalContext": context}}


def _must_not_block(event: Json) -> bool:
    """A turn that a stop hook has already prolonged, or that the user cut short."""
    is_prolonged = event.get("stop_hook_active") or event.get("loop_count")
    return bool(is_prolonged) or event.get("status", "completed") != "completed"


def _blocked(host: str, reason: str) -> Json:
    if host == "cursor":
        return {"followup_message": reason}
    return {"decision": "block", "reason": reason}


def _begin(memory: Memory, is_main: bool) -> str:
    from qamem.client import injection, spool

    is_recorded = False
    if (file := os.environ.get("CLAUDE_ENV_FILE")) and spool.is_writing_enabled(memory.root):
        with open(file, "a", encoding="utf-8") as variables:
            variables.write(injection.for_a_shell(memory.root))
        is_recorded = True
    brief = memory.operate("agent_began", brief=True)["context"]
    how = _HOW_TO_RUN if is_main and not is_recorded else ""
    return brief and f"{_AT_THE_START}{how}\n{brief}"


def _memory(event: Json, workspace: str | None) -> Memory | None:
    if workspace is None:
        os.chdir(_folder(event))
    session = str(event.get("session_id") or event.get("conversation_id") or "hook")
    memory = Memory(workspace, session=session, transport="cli")
    return memory if os.path.isdir(os.path.join(memory.root, location.FOLDER)) else None


def _folder(event: Json) -> str:
    named = (event.get("cwd"), *(event.get("workspace_roots") or ()))
    return next((os.path.realpath(each) for each in named if each), os.getcwd())


def _shell_call(event: Json) -> dict[str, object] | None:
    """If the tool was a shell, and ran tests or Playwright's CLI."""
    given = _decoded(event.get("tool_input"))
    command = given.get("command") if isinstance(given, dict) else None
    command = command[-1] if isinstance(command, list) and command else command
    if not isinstance(command, str):
        return None
    names = ("tool_response", "tool_output", "error", "error_message")
    output = "\n".join(_text(_decoded(event[name])) for name in names if event.get(name))
    ran_tests = bool(_TEST_COMMAND.search(command) or _TEST_SUMMARY.search(output))
    if _BROWSER_COMMAND.search(command):
        return {"command": command, "output": output[:_LONGEST_OUTPUT], "ranTests": ran_tests}
    return {"command": "", "ranTests": True} if ran_tests else None


def _decoded(value: object) -> object:
    """Cursor sends some objects as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) and value[:1] == "{" else value
    except ValueError:
        return value


def _text(response: object) -> str:
    if isinstance(response, dict):
        return "\n".join(str(response[k]) for k in ("stdout", "output", "stderr") if k in response)
    return str(response)
