"""Recorded runs against their known answers: each folder whole, and each kind of artefact alone."""

import json
import random
import shutil
from collections import Counter
from functools import cache

import msgspec
import pytest

from qamem.domain.timeline.joining import join
from tests.support.artefacts import CORPUS, SHOP, harvest_of, runs_of, saved, zipped

ANSWERS = json.loads((SHOP / "expected.json").read_text())
FOLDERS = {run["folder"]: run["tests"] for run in ANSWERS["runs"]}
BROKEN = SHOP / "story/03-broken"
harvested = cache(harvest_of)


def runs_in(*paths):
    assert [each for path in paths for each in harvested(path).rejected] == []
    return join(each for path in paths for each in harvested(path).observations)


def statuses(runs):
    found = {}
    for run in runs:
        found.setdefault((run.case.groups, run.case.title), []).append(run.status)
    return found


def expected_statuses(folder):
    return {
        (tuple(test["groups"]), test["title"].removesuffix("[chromium]")): [
            status.replace("timed_out", "timedOut") for status in test["attempt_statuses"]
        ]
        for test in FOLDERS[folder]
    }


def parts_of(folder):
    names = ("results.json", "junit.xml", "blob-report")
    reports = [SHOP / folder / name for name in names if (SHOP / folder / name).exists()]
    return reports, sorted((SHOP / folder).glob("test-results/*/*"))


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_gives_each_attempt_once_with_its_failure(folder):
    runs = runs_in(SHOP / folder)
    assert statuses(runs) == expected_statuses(folder)
    for test in FOLDERS[folder]:
        attempts = [run for run in runs if run.case.title == test["title"].split("[")[0]]
        assert [run.attempt or 0 for run in attempts] == list(range(test["attempts"]))
        assert {run.case.spec for run in attempts} == {test["spec"]}
        assert attempts[-1].passed == (test["status"] in ("passed", "flaky"))
        if test["failure_class"]:
            failure = attempts[0].failure
            assert failure.kind in (test["failure_class"], test["also_acceptable_class"])
            assert failure.locator == test["failing_locator"]
            assert failure.step is None or not attempts[0].steps[failure.step].ok


@pytest.mark.parametrize("folder", FOLDERS)
def test_each_report_alone_gives_the_history(folder):
    for report in parts_of(folder)[0]:
        assert statuses(runs_in(report)) == expected_statuses(folder), report.name


@pytest.mark.parametrize("folder", FOLDERS)
def test_artefacts_read_one_by_one_join_into_the_same_runs(folder):
    def essence(runs):
        return [(run.case, run.at, run.status, len(run.steps), run.scripts) for run in runs]

    reports, others = parts_of(folder)
    assert essence(runs_in(*reports, *others)) == essence(runs_in(SHOP / folder))


@pytest.mark.parametrize("folder", FOLDERS)
def test_no_artefact_alone_makes_a_false_pass_or_holds_a_secret(folder):
    passes = {name for name, each in expected_statuses(folder).items() if "passed" in each}
    reports, others = parts_of(folder)
    for path in (*reports, *others):
        assert {(r.case.groups, r.case.title) for r in runs_in(path) if r.passed} <= passes
        stored = msgspec.json.encode(harvested(path)).decode()
        assert [each for each in ANSWERS["secrets"] if each["value"] in stored] == []


def test_the_story_joins_alike_in_any_order():
    folders = [SHOP / folder for folder in ANSWERS["story"]["order"]]
    observations = [each for folder in folders for each in harvested(folder).observations]
    runs = join(observations)
    assert len(runs) == 35
    random.Random(1).shuffle(observations)
    assert join(observations) == runs


@pytest.mark.parametrize("version", ["1.40", "1.66"])
def test_repeats_retries_and_projects_that_ran_side_by_side_stay_apart(version):
    folder = CORPUS / "repeats" / version
    runs = runs_of(folder)
    assert Counter((run.case.title, run.attempt, run.status) for run in runs) == {
        ("passes é", 0, "passed"): 4,
        ("flaky", 0, "failed"): 4,
        ("flaky", 1, "passed"): 4,
        ("known", 0, "failed"): 4,
        ("skip", 0, "skipped"): 4,
    }
    assert {run.case.spec for run in runs} == {"e2e/sub/a.spec.js"}
    assert all(run.sources[:3] == ("json", "blob", "html") for run in runs)
    for report in folder.iterdir():
        alone = runs_of(report)
        assert Counter(run.case.title for run in alone if run.passed) == {"passes é": 4, "flaky": 4}
        assert sum(run.expected_to_fail for run in alone) == 4


def test_a_folder_reads_the_same_when_moved_or_zipped_twice(tmp_path):
    moved = shutil.copytree(BROKEN, tmp_path / "résultats du jour", copy_function=shutil.copy)
    download = saved(tmp_path / "ci.zip", zipped({"shard 1\\results.zip": zipped(BROKEN)}))
    assert harvest_of(moved) == harvest_of(download) == harvested(BROKEN)


def test_a_run_has_its_status_from_the_report_and_its_failure_from_the_trace():
    harvest = harvested(BROKEN)
    [run] = [run for run in join(harvest.observations) if run.failure]
    assert run.sources == ("json", "blob", "trace", "junit", "error-context")
    assert (run.case.project, run.failure.page) == ("chromium", "/cart")
    assert run.steps[run.failure.step].locator == "locator('#checkout-btn')"
    assert run.failure.view in {view.key for view in harvest.views}
    assert set(run.scripts) == {
        "tests/checkout.spec.ts",
        "pages/cart.page.ts",
        "pages/login.page.ts",
    }
    assert all(run.scripts.values())
    assert harvest.notes == []


@pytest.mark.parametrize(
    ("path", "lack"),
    [
        ("variants/js-1.66-trace-off", "4 runs came with no steps"),
        ("variants/js-1.66-trace-lean", "`sources`"),
        ("variants/python-1.66/test-results", "--junitxml"),
        ("variants/js-1.66-trace-off/test-results", "3 runs came with no time"),
        ("app", "No traces, reports or run records were found"),
    ],
)
def test_a_note_says_once_what_was_not_learned(path, lack):
    assert sum(lack in note for note in harvested(SHOP / path).notes) == 1
