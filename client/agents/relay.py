"""`qamem wrap`: an MCP server's standard streams, passed through with memory listening.

Every line goes on byte for byte, but for a tool's result that gains a block. The daemon is asked
from a thread of its own, and is waited for only so long.
"""

import json
import os
import queue
import sys
import time
from contextlib import suppress
from subprocess import Popen
from threading import Thread
from typing import IO, Any, NamedTuple
from urllib.parse import unquote, urlsplit

from qamem.client import child
from qamem.client.memory import Memory

ORDINARY_SECONDS, FAILED_SECONDS, TESTS_SECONDS = 1.0, 5.0, 30.0
_END_SECONDS = 10.0
_LONGEST_TEXT = 4 << 20
_MOST_WAITING = 500
_RUNS_TESTS = ("test_run", "test_debug", "planner_setup_page", "generator_setup_page")


class _ToolCall(NamedTuple):
    tool: str
    arguments: dict[str, Any]
    began: int


class Adviser:
    """Asks the daemon one thing at a time, in order."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._questions: queue.Queue[tuple[str, dict[str, Any], queue.SimpleQueue[str]]]
        self._questions = queue.Queue(_MOST_WAITING)
        self._late: queue.SimpleQueue[str] | None = None
        self._has_warned = False
        Thread(target=self._work, daemon=True).start()
        self._put("agent_began", {})

    def advice(self, reply: dict[str, Any], seconds: float) -> str:
        """A daemon that was late once is not waited for until it has caught up."""
        is_behind = self._late is not None and self._late.empty()
        answer = self._put("agent_replied", reply | {"unheard": self._late is not None})
        try:
            self._late = None
            return answer.get(timeout=0 if is_behind and seconds < TESTS_SECONDS else seconds)
        except queue.Empty:
            self._late = answer
            return ""

    def close(self) -> None:
        with suppress(queue.Empty):
            self._put("agent_ended", {}).get(timeout=_END_SECONDS)

    def _put(self, operation: str, arguments: dict[str, Any]) -> queue.SimpleQueue[str]:
        answer: queue.SimpleQueue[str] = queue.SimpleQueue()
        with suppress(queue.Full):
            self._questions.put_nowait((operation, arguments, answer))
        return answer

    def _work(self) -> None:
        while True:
            operation, arguments, answer = self._questions.get()
            try:
                if operation == "agent_ended":
                    self._memory.end_session()
                answer.put(self._memory.operate(operation, **arguments)["context"])
            except Exception as fault:
                if not self._has_warned:
                    print(f"qamem: the agent goes on without memory: {fault}", file=sys.stderr)
                self._has_warned = True
                answer.put("")


class Conversation:
    """Follows the tool calls of one connection."""

    def __init__(self, adviser: Adviser, spool: str | None) -> None:
        self._adviser = adviser
        self._spool = spool
        self._open: dict[str, _ToolCall] = {}
        self._cancelled: list[_ToolCall] = []
        self._folders = [os.getcwd()]

    def from_agent(self, line: bytes) -> None:
        match json.loads(line):
            case {"method": "tools/call", "id": name, "params": {"name": str(tool)} as params}:
                arguments = params.get("arguments") or {}
                self._open[repr(name)] = _ToolCall(tool, arguments, time.time_ns() // 1_000_000)
            case {"method": "notifications/cancelled", "params": {"requestId": name}}:
                self._cancelled.append(self._open.pop(repr(name)))
            case {"result": {"roots": [{"uri": str(uri)}, *_]}}:
                self._folders = [unquote(urlsplit(uri).path), os.getcwd()]

    def for_agent(self, line: bytes) -> bytes:
        if not (self._open or self._cancelled):
            return line
        while self._cancelled:  # it may have moved the page all the same
            self._adviser.advice(self._reply(self._cancelled.pop(0), "", True), FAILED_SECONDS)
        message = json.loads(line)
        if "method" in message:
            return line
        call, result = self._open.pop(repr(message["id"])), message.get("result", {})
        content, failed = result.get("content", []), bool(result.get("isError", not result))
        text = "\n".join(item["text"] for item in content if item.get("type") == "text")
        seconds = FAILED_SECONDS if failed else ORDINARY_SECONDS
        seconds = TESTS_SECONDS if call.tool in _RUNS_TESTS else seconds
        block = self._adviser.advice(self._reply(call, text, failed), seconds)
        if not (block and "content" in result):
            return line
        content.append({"type": "text", "text": block})
        encoded = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
        return encoded.encode(errors="backslashreplace") + b"\n"

    def _reply(self, call: _ToolCall, text: str, failed: bool) -> dict[str, Any]:
        tests = {"began": call.began, "spool": self._spool} if call.tool in _RUNS_TESTS else {}
        asked = {"tool": call.tool, "arguments": call.arguments, "folders": self._folders}
        return asked | tests | {"text": text[:_LONGEST_TEXT], "failed": failed}


def serve(server: Popen[bytes], conversation: Conversation) -> int:
    """Until the server ends. Returns its exit status, as a shell would report it."""
    Thread(target=_requests, args=(server.stdin, conversation), daemon=True).start()
    replies = Thread(target=_replies, args=(server.stdout, conversation), daemon=True)
    replies.start()
    status = child.exit_status(server)
    replies.join(FAILED_SECONDS + 1)  # a child of the server's may keep the pipe open
    return status


def _requests(server: IO[bytes], conversation: Conversation) -> None:
    # Not sys.stdin, whose lock this thread would still hold as the interpreter exits.
    with suppress(OSError), server, open(0, "rb", closefd=False) as agent:
        for line in agent:
            with suppress(Exception):  # whatever it is, the server may make sense of it
                conversation.from_agent(line)
            server.write(line)
            server.flush()


def _replies(server: IO[bytes], conversation: Conversation) -> None:
    with suppress(OSError), server, open(1, "wb", closefd=False) as agent:
        for line in server:
            try:
                passed = conversation.for_agent(line)
            except Exception:
                passed = line
            agent.write(passed)
            agent.flush()
