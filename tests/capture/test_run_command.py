"""`qamem run` around commands that are no test suite, and the spool behind it."""

import json
import os
import signal
import subprocess
import sys

import pytest

from qamem.client import spool
from tests.support.waiting import wait_until
from tests.support.workspaces import QAMEM

WRITE_SWITCH = "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"


def leave_capture(folder, title="waits", **fields):
    capture = {
        "format": "qamem.capture/1",
        "spec": "/elsewhere/tests/a.spec.ts",
        "titlePath": [title],
        "status": "passed",
        "at": 1_780_000_000_000,
        **fields,
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{title}.json").write_text(json.dumps(capture))


def titles(workspace):
    return sorted(run["title"] for run in workspace.call("memory_get_test_history")["runs"])


def test_input_output_options_and_status_pass_through(live):
    script = 'cat; echo "$@"; echo warning >&2; exit 7'
    done = live.cli("run", "--", "sh", "-c", script, "sh", "--json", "--", "-h", input="typed\n")
    assert (done.returncode, done.stdout) == (7, "typed\n--json -- -h\n")
    assert done.stderr.startswith("warning\nqamem: no browser test was recorded")
    assert (live.root / ".qamem/memory.db").exists()


def test_a_command_that_does_not_exist_exits_as_in_a_shell(live):
    done = live.cli("run", "--", "no-such-command", env={WRITE_SWITCH: "false"})
    assert done.returncode == 127
    assert "no-such-command: No such file or directory" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_reaches_the_command(number, tmp_path):
    script = "import signal; signal.signal(2, signal.SIG_DFL); print(flush=True); signal.pause()"
    command = [QAMEM, "-C", tmp_path, "run", "--", sys.executable, "-c", script]
    environment = {**os.environ, WRITE_SWITCH: "false"}
    with subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # a background job ignores SIGINT
    ) as run:
        run.stdout.readline()
        run.send_signal(number)
        assert run.wait(30) == 128 + number


def test_a_workspace_that_cannot_be_made_does_not_stop_the_command(live):
    (live.root / ".qamem").write_text("in the way")
    done = live.cli("run", "--", "echo", "ran")
    assert (done.returncode, done.stdout) == (0, "ran\n")
    assert "this run is not recorded" in done.stderr


def test_with_writing_off_nothing_is_injected_or_written(live):
    done = live.cli("run", "--", "env", env={WRITE_SWITCH: "false"})
    assert "QAMEM_CAPTURE" not in done.stdout
    assert list(live.root.iterdir()) == []


def test_writing_can_be_switched_off_in_the_settings_file(live):
    live.write(".qamem/config.toml", "write_enabled = false")
    assert live.json("capture", "spool")["folder"] is None
    assert live.json("capture", "spool", env={WRITE_SWITCH: "true"})["folder"]


def test_the_users_python_path_comes_first_and_gains_only_the_plugin(live):
    script = (
        "import os; *theirs, ours = os.environ['PYTHONPATH'].split(':');"
        "print(theirs, sorted(os.listdir(ours)))"
    )
    done = live.cli("run", "--", sys.executable, "-c", script, env={"PYTHONPATH": "src"})
    assert done.stdout == "['src'] ['qamem_capture', 'qamem_capture-1.dist-info']\n"


def test_a_daemon_that_starts_delivers_what_waits(live):
    leave_capture(spool.create(str(live.root)) / "run-killed")
    assert wait_until(lambda: titles(live)) == ["waits"]
    wait_until(lambda: not spool.waiting(live.root))


def test_a_run_that_is_still_going_is_left_to_deliver_itself(local):
    with spool.claimed(str(local.root)) as folder:
        leave_capture(folder)
        assert local.operate("deliver")["added"] == 0
        assert local.operate("deliver", own=folder.name)["added"] == 1
    assert list(spool.folder_of(local.root).iterdir()) == []


def test_a_damaged_capture_is_set_aside_and_the_rest_are_stored(local):
    folder = spool.create(str(local.root))
    leave_capture(folder, "whole")
    (folder / "cut.json").write_text('{"format": "qamem.capture/1", "spec": "a')
    [refusal] = local.operate("deliver")["rejected"]
    assert "damaged or cut short" in refusal["reason"]
    assert titles(local) == ["whole"]
    assert [file.name for file in folder.iterdir()] == ["cut.json.refused"]


def test_a_worktrees_capture_keeps_its_paths_whoever_delivers_it(local):
    spec = local.write(".worktrees/fix/tests/a.spec.ts", "")
    leave_capture(spool.create(str(local.root)), spec=str(spec), checkout=str(spec.parents[1]))
    local.operate("deliver")
    assert local.call("memory_get_test_history")["runs"][0]["specPath"] == "tests/a.spec.ts"


def test_with_json_the_commands_output_leaves_stdout_to_one_value(live):
    for words in (["--json", "run"], ["run", "--json"]):
        done = live.cli(*words, "--", "sh", "-c", "echo hello; exit 7")
        assert (json.loads(done.stdout)["status"], done.returncode) == (7, 7)
        assert done.stderr.startswith("hello\n")
