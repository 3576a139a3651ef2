"""The example workflow: valid for GitHub, and its own commands run on a real suite."""

import os
import shutil
import subprocess
from pathlib import Path

import yaml

from tests.support import actionlint
from tests.support.workspaces import QAMEM

WORKFLOW = Path(__file__).parents[2] / "examples/github-actions.yml"
# These would download from the internet, and write a key into the home folder.
NOT_RUN = ("Install", "Sign in")


def test_the_workflow_passes_actionlint():
    done = subprocess.run([actionlint.program(), WORKFLOW], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_shards_record_one_job_sends_and_a_pull_request_gets_its_summary(scenario, tmp_path):
    jobs = yaml.safe_load(WORKFLOW.read_text())["jobs"]
    scenario.config("fullyParallel: true")
    scenario.given(
        """`<h1>Cart</h1><p id=total>${v2 ? 'Total 0' : 'Total 5'}</p>`""",
        """
        test('opens', async ({ page }) => {
          await page.goto('/cart');
          await expect(page.getByRole('heading', { name: 'Cart' })).toBeVisible();
        });
        test('adds up', async ({ page }) => {
          await page.goto('/cart');
          await expect(page.locator('#total')).toHaveText('Total 5');
        });""",
    )
    scenario.environ |= {
        "PATH": f"{Path(QAMEM).parent}{os.pathsep}{os.environ['PATH']}",
        "QA_MEMORY_URL": str(tmp_path / "team.db"),
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md"),
        "BASE": "main",
        "npm_config_offline": "true",
        "npm_config_update_notifier": "false",
    }

    def job(name, **variables):
        """Each step's exit status, on a runner that has no memory yet."""
        scenario.environ |= variables
        steps = [each for each in jobs[name]["steps"] if each.get("name", "Install") not in NOT_RUN]
        done = [scenario.shell("bash", "-eo", "pipefail", "-c", each["run"]) for each in steps]
        scenario.reopen()
        shutil.rmtree(scenario.root / ".qamem")
        print(*(each.stdout + each.stderr for each in done))
        return [each.returncode for each in done]

    assert [job("test", SHARD=shard, SHARDS="2") for shard in "12"] == [[0, 0], [0, 0]]
    assert job("remember") == [0]

    # A pull request breaks the total, and makes the test agree. GitHub checks out its merge.
    scenario.git("switch", "-c", "free-carts")
    scenario.edit("Total 5", "Total 0")
    scenario.release()
    scenario.git("switch", "--detach", "main")
    scenario.git("merge", "--no-ff", "-m", "Merge", "free-carts")
    assert job("test", SHARD="1", SHARDS="1") == [0, 0]
    assert job("remember") == [0]
    assert job("summary") == [1]
    summary = (tmp_path / "summary.md").read_text()
    review, diff = summary.split("## Test memory")
    assert "expectation changed" in review and "adds up" in review
    assert "2 runs (2 passed)" in diff and "Total 0" in diff
