"""`qamem wrap` as a pipe: what passes through it, and what it does when qamem fails."""

import json
import os
import signal
import subprocess
import time

import pytest

from tests.support.agents import ECHO, wrapped
from tests.support.browsing import PAY, navigate
from tests.support.records import record, step
from tests.support.workspaces import QAMEM

CART = navigate("/cart")["text"]


def start(live, *command):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    environ = os.environ | live.environ
    return subprocess.Popen([QAMEM, "wrap", "--", *command], cwd=live.root, env=environ, **pipes)


def test_every_other_line_and_the_exit_status_pass_unchanged(live):
    lines = [
        b'{"jsonrpc": "2.0",  "id": 1, "method": "tools/call", "params": {"name": "click"}}',
        b'{"method":"notifications/progress","params":{"progress":1e400}}',
        b'{"method":"notifications/cancelled","params":{"requestId":1}}',
        b'{"id":1,"result":{"content":[]}}',
        b'{"id":2,"method":"tools/call","params":{"name":"x","arguments":[]}}\r',
        b'{"id":2,"result":{"content":3}}',
        b"not JSON \xff",
        b"[]",
        json.dumps({"id": 9, "result": "x" * 3_000_000}).encode(),
    ]
    with start(live, "sh", "-c", "cat; exit 7") as relay:
        assert relay.communicate(b"\n".join(lines))[0] == b"\n".join(lines)
    assert relay.returncode == 7
    assert live.cli("wrap", "--", "no-such-server").returncode == 127


def test_a_signal_reaches_the_server(live):
    with start(live, "cat") as relay:
        relay.stdin.write(b"up\n")
        relay.stdin.flush()
        assert relay.stdout.readline() == b"up\n"
        relay.terminate()
        assert relay.wait() == 128 + signal.SIGTERM


def test_a_signal_after_the_server_has_gone_does_not_cut_the_session_short(live):
    pid = live.pid()
    os.kill(pid, signal.SIGSTOP)  # so that ending the session takes a while
    with start(live, "sh", "-c", "trap '' TERM; echo up; exit 7") as relay:
        try:
            relay.stdout.readline()
            for _ in range(10):
                relay.terminate()
                time.sleep(0.05)
        finally:
            os.kill(pid, signal.SIGCONT)
        assert relay.wait() == 7


def test_a_reply_gains_one_block_and_a_frozen_daemon_holds_up_nothing(live):
    live.ingest_records(*(record(step("click", locator=PAY)) for _ in range(2)))
    with wrapped(live, *ECHO) as agent:
        agent.call("test_run")  # it waits for as long as the daemon takes to get ready
        asked = {"name": "browser_navigate", "arguments": {"text": CART}}
        result = agent.request("tools/call", asked)
        theirs, ours = result["content"]
        assert (theirs["text"], result["_meta"]) == (CART, {"theirs": 1})
        assert PAY in ours["text"]
        pid = live.pid()
        os.kill(pid, signal.SIGSTOP)
        try:
            assert [agent.call("browser_snapshot", text=CART).text for _ in range(50)] == [
                CART
            ] * 50
        finally:
            os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("damage", [".qamem/config.toml", ".qamem/spool"])
def test_the_agents_call_works_whatever_is_wrong_with_qamem(live, damage):
    live.write(damage, "not = what it should be")
    with wrapped(live, *ECHO) as agent:
        reply = agent.call("browser_navigate", text=CART)
    assert (reply.text, reply.block) == (CART, "")
