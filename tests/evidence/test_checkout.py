"""Where a run's files are in the workspace, and what the workspace can vouch for."""

import os
import shutil
import subprocess

import pytest

from qamem.domain.base import script_hash
from qamem.evidence.files.paths import WorkspacePaths
from tests.support.artefacts import SHOP, harvest_of, json_report, run_record, runs_of, saved

SPEC = "tests/pay.spec.ts"
SOURCE = b"test('pays', () => {});\n"
BEFORE_THE_RUN, AFTER_THE_RUN = 1_700_000_000, 1_800_000_000


@pytest.fixture
def checkout(tmp_path):
    os.utime(saved(tmp_path / "repo" / SPEC, SOURCE), (BEFORE_THE_RUN, BEFORE_THE_RUN))
    return tmp_path / "repo"


def read(checkout, artefact):
    [run] = runs_of(saved(checkout.parent / "artefact.json", artefact), checkout=checkout)
    return run


def commit(checkout):
    env = {"PATH": os.environ["PATH"], "GIT_COMMITTER_DATE": f"{BEFORE_THE_RUN} +0000"}
    git = ["git", "-C", checkout, "-c", "user.name=qa", "-c", "user.email=qa@example.com"]
    for command in (["init", "-qb", "trunk"], ["add", "."], ["commit", "-qm", "Add a test"]):
        subprocess.run([*git, *command], env=env, check=True)
    return subprocess.check_output([*git, "rev-parse", "HEAD"], env=env, text=True).strip()


@pytest.mark.parametrize(
    ("root", "files", "folder"),
    [
        ("/home/runner/work/shop/shop", [], ""),
        ("D:\\a\\my shop (é)", [SPEC], ""),
        ("\\\\server\\share\\shop", [], ""),
        ("/ci/apps/web", [f"apps/web/{SPEC}", f"apps/admin/{SPEC}"], "apps/web/"),
        (
            "/app",
            [f"apps/web/{SPEC}", "apps/web/package.json", "apps/web/test-results/x"],
            "apps/web/",
        ),
        ("/app", [f"apps/web/{SPEC}", f"apps/admin/{SPEC}"], ""),
        ("/app", ["other/pay.spec.ts", f"node_modules/x/{SPEC}"], ""),
    ],
)
def test_a_run_from_another_machine_finds_its_place(tmp_path, root, files, folder):
    for file in files:
        saved(tmp_path / "repo" / file, "")
    frames = [f"{root}/pages/pay.ts", f"{root}/node_modules/x/index.js", "/usr/lib/x.js"]
    stack = "Error: no\n" + "".join(f"    at pay ({frame}:1:2)\n" for frame in frames)
    run = read(tmp_path / "repo", json_report(root, status="failed", errors=[{"stack": stack}]))
    assert run.case.spec == folder + SPEC
    assert run.scripts == {folder + SPEC: None, f"{folder}pages/pay.ts": None}


@pytest.mark.parametrize(
    ("spec", "named", "relative"),
    [
        ("/ci/shop/tests/a.spec.ts", "a.spec.ts", "tests/a.spec.ts"),
        ("/ci/shop/tests/e2e/cart/a.spec.ts", "cart/a.spec.ts", "tests/e2e/cart/a.spec.ts"),
        ("/ci/shop/e2e/a.spec.ts", "e2e/a.spec.ts", "e2e/a.spec.ts"),
        ("/ci/shop/journeys/a.spec.ts", "a.spec.ts", "journeys/a.spec.ts"),
    ],
)
def test_with_no_other_clue_paths_start_above_the_tests(tmp_path, spec, named, relative):
    assert WorkspacePaths(tmp_path).place(spec, named, roots=[]).relative(spec) == relative


@pytest.mark.parametrize("folder", [None, "", "apps/web/"])
def test_a_copy_of_the_sources_among_the_results_is_not_the_suite(tmp_path, folder):
    results = shutil.copytree(SHOP / "story/01-pass", tmp_path / "runs/first")
    if folder is not None:
        shutil.copytree(results / "sources", tmp_path / folder, dirs_exist_ok=True)
    scripts = {path for run in runs_of(results, checkout=tmp_path) for path in run.scripts}
    names = ["tests/browse.spec", "tests/checkout.spec", "pages/cart.page", "pages/login.page"]
    assert scripts == {f"{folder or ''}{name}.ts" for name in names}


def test_a_run_here_is_vouched_for_until_its_script_is_saved_again(checkout):
    assert read(checkout, json_report(checkout)).scripts == {SPEC: script_hash(SOURCE)}
    assert read(checkout, run_record()).scripts == {SPEC: script_hash(SOURCE)}
    os.utime(checkout / SPEC, (AFTER_THE_RUN, AFTER_THE_RUN))
    assert read(checkout, json_report(checkout)).scripts == {SPEC: None}
    assert read(checkout, run_record()).scripts == {SPEC: None}


def test_a_run_elsewhere_is_not_vouched_for(checkout):
    commit(checkout)
    run = read(checkout, json_report("/ci"))
    assert (run.scripts, run.git_commit, run.sources) == ({SPEC: None}, None, ("json",))


def test_a_commit_named_by_a_report_gives_the_script_as_it_was(checkout):
    metadata = {"gitCommit": {"hash": commit(checkout), "branch": "release"}}
    saved(checkout / SPEC, "edited since")
    run = read(checkout, json_report("/ci", metadata=metadata))
    assert (run.scripts, run.git_branch) == ({SPEC: script_hash(SOURCE)}, "release")
    metadata["gitCommit"]["hash"] = "0" * 40
    assert read(checkout, json_report("/ci", metadata=metadata)).scripts == {SPEC: None}


def test_a_run_gets_the_head_if_it_ran_here_or_its_scripts_match(checkout):
    head = commit(checkout)
    for artefact in (json_report(checkout), run_record(scripts={SPEC: script_hash(SOURCE)})):
        run = read(checkout, artefact)
        assert (run.git_commit, run.git_branch) == (head, "trunk")
    assert read(checkout, run_record(scripts={SPEC: "0" * 64})).git_commit is None


def test_a_run_of_uncommitted_scripts_from_elsewhere_gets_no_commit(checkout):
    commit(checkout)
    for path in (SPEC, "tests/untracked.spec.ts"):
        saved(checkout / path, "// not committed\n")
        artefact = run_record(specPath=path, scripts={path: script_hash(b"// not committed\n")})
        assert read(checkout, artefact).git_commit is None


def test_provenance_leaves_the_observation_as_it_reads_anywhere(checkout, tmp_path):
    commit(checkout)
    report = saved(tmp_path / "results.json", json_report(checkout))
    here, elsewhere = harvest_of(report, checkout=checkout), harvest_of(report)
    assert here.observations == elsewhere.observations
    assert (len(here.provenance), len(elsewhere.provenance)) == (1, 0)
