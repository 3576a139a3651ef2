"""Capture is loud when it fails, and stores a run without being asked."""

import json
import os
import shlex
import subprocess

from tests.support.records import record
from tests.support.scenarios import PLAYWRIGHT
from tests.support.waiting import wait_until
from tests.support.workspaces import QAMEM

PAYS = """
    test('pays', async ({ page }) => {
      await page.goto('/cart');
      await page.getByRole('button').click();
    });"""


def runs(workspace):
    return workspace.call("memory_get_test_history")["runs"]


def test_a_playwright_that_has_moved_what_we_listen_to_is_reported(scenario):
    hide = "Object.defineProperty(require('playwright-core'), '_connection', { value: undefined });"
    scenario.given("'<button>Pay</button>'", f"\n    if (process.send) {hide}{PAYS}")
    scenario.passes()
    assert "saw none of their calls" in scenario.last.stderr
    [check] = (each for each in scenario.operate("doctor")["checks"] if each["name"] == "capture")
    assert (check["state"], "upgrade qamem" in check["detail"]) == ("warning", True)


def test_each_round_is_stored_while_the_command_goes_on(scenario):
    scenario.given("'<button>Pay</button>'", PAYS)
    command = [QAMEM, "--json", "run", "--", "sh", "-c", f"{shlex.join(PLAYWRIGHT)}; read key"]
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    environ = os.environ | scenario.environ
    with subprocess.Popen(command, cwd=scenario.root, env=environ, text=True, **options) as watch:
        stored = next(line for line in watch.stderr if "qamem:" in line)
        assert ("stored 1 run" in stored, len(runs(scenario))) == (True, 1)
        printed, said = watch.communicate("q\n")
    assert (json.loads(printed)["added"], said) == (1, "")


def test_a_running_daemon_picks_up_the_spool(live):
    live.ingest_records(record())
    live.write(".qamem/spool/late.json", json.dumps(record(title="late")))
    wait_until(lambda: not (live.root / ".qamem/spool/late.json").exists())
    assert len(runs(live)) == 2
