"""Both runners, for real. Each suite runs once, into a spool that no daemon takes at first."""

import json
import os
import re
import shutil
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest

from qamem.domain.base import script_hash
from qamem.domain.pages.tree import listed_elements
from qamem.domain.timeline.joining import join
from qamem.evidence import read_artefacts
from tests.support import suites
from tests.support.workspaces import Live

RUNNERS = {
    "js": SimpleNamespace(
        command=["npm", "test"],
        only=lambda title: ["npx", "playwright", "test", "--grep", title],
        tracing="--trace=on",
        spec="tests/library.spec.ts",
        page_object="pages/door.page.ts",
        groups=("members",),
    ),
    "python": SimpleNamespace(
        command=["sh", "-c", "python -m pytest -n 2"],
        only=lambda title: ["pytest", "-q", "-k", title],
        tracing="--tracing=on",
        spec="test_library.py",
        page_object="pages/door.py",
        groups=("TestMembers",),
    ),
}
NO_DAEMON = {"QAMEM_IDLE_SECONDS": "never"}


@pytest.fixture(scope="module")
def site():
    with suites.site() as environment:
        yield environment


@pytest.fixture(scope="module", params=RUNNERS)
def suite(request, site, tmp_path_factory):
    root = tmp_path_factory.mktemp("suite") / "my tests é"
    with closing(Live(root, {"QAMEM_INDEX": "false", **site})) as live:
        suites.put_suite(request.param, live.root)
        runner = RUNNERS[request.param]
        done = live.cli("run", "--", *runner.command, env=NO_DAEMON)
        kept = shutil.copytree(live.root / ".qamem/spool", root.parent / "kept")
        harvest = read_artefacts([kept], live.root)
        assert harvest.rejected == harvest.notes == [], done.stdout + done.stderr
        runs = {(_short(run.case.title), run.attempt): run for run in join(harvest.observations)}
        views = {view.key: view for view in harvest.views}
        yield SimpleNamespace(
            **vars(runner),
            name=request.param,
            live=live,
            done=done,
            kept=kept,
            runs=runs,
            views=views,
        )


def _short(title):
    return title.removeprefix("test_")


def test_every_attempt_is_recorded_with_its_outcome(suite):
    outcomes = {key: (run.status, run.expected_to_fail) for key, run in suite.runs.items()}
    assert outcomes == {
        ("sign_in", 0): ("passed", False),
        ("wander", 0): ("passed", False),
        ("missing", 0): ("failed", False),
        ("flaky", 0): ("failed", False),
        ("flaky", 1): ("passed", False),
        ("known_bug", 0): ("failed", True),
        ("skipped", 0): ("skipped", False),
    }
    case = suite.runs["sign_in", 0].case
    assert (case.spec, case.groups, case.project) == (suite.spec, suite.groups, "chromium")
    assert suite.runs["flaky", 1].case.groups == ()


def test_the_suite_reports_and_exits_as_it_does_alone(suite):
    assert suite.done.returncode == 1
    assert "1 failed" in suite.done.stdout
    assert "qamem:" not in suite.done.stdout


def test_steps_have_their_page_line_and_element(suite):
    run = suite.runs["sign_in", 0]
    assert [(s.action, s.page, s.locator, s.verdict, s.file) for s in run.steps] == [
        ("goto", None, None, None, suite.page_object),
        ("fill", "/door", "getByLabel('Member')", "held", suite.page_object),
        ("fill", "/door", "getByLabel('Phrase')", "held", suite.page_object),
        ("expect", "/door", "getByLabel('Member')", "held", suite.spec),
        ("click", "/door", "getByRole('button', { name: 'Enter' })", "held", suite.spec),
        ("expect", "/shelf", "getByRole('heading', { name: 'Shelf' })", "held", suite.spec),
        ("expect", "/shelf", "locator('#ghost')", None, suite.spec),
    ]
    click = run.steps[4]
    assert "Enter" in (suite.live.root / suite.spec).read_text().splitlines()[click.line - 1]
    assert (click.element.role, click.element.name) == ("button", "Enter")
    assert click.element.attributes["id"] == "open"


def test_scripts_are_the_spec_and_the_page_objects_that_it_called(suite):
    def hashes(*paths):
        return {path: script_hash((suite.live.root / path).read_bytes()) for path in paths}

    assert suite.runs["sign_in", 0].scripts == hashes(suite.spec, suite.page_object)
    assert suite.runs["wander", 0].scripts == hashes(suite.spec)


def test_each_kind_of_transition_is_told_apart(suite):
    found = [(t.source, t.target, t.kind, t.via) for t in suite.runs["wander", 0].transitions]
    assert found == [
        ("/old-shelf", "/shelf", "redirect", None),
        ("/shelf", "/shelf/loans", "pushState", "getByRole('button', { name: 'Loans' })"),
        ("/shelf/loans", "/rules", "popup", "getByRole('link', { name: 'Rules' })"),
        ("/shelf/loans", "/books/:id", "navigation", "getByRole('link', { name: 'Moby Dick' })"),
    ]


def test_a_selector_from_an_inner_frame_is_not_proved_of_the_page(suite):
    assert "locator('#hours')" not in {step.locator for step in suite.runs["wander", 0].steps}


def test_a_retried_check_counts_once(suite):
    steps = [step for step in suite.runs["wander", 0].steps if step.matcher == "toContainText"]
    assert [(step.page, step.expected) for step in steps] == [("/books/:id", "Moby")]


def test_pages_have_role_trees_without_what_is_hidden(suite):
    visit = next(visit for visit in suite.runs["wander", 0].visits if visit.page == "/shelf")
    elements = listed_elements(suite.views[visit.views[-1]].tree)
    assert {("heading", "Shelf"), ("button", "Loans"), ("link", "Rules")} <= set(elements)
    assert ("button", "Staff only") not in elements


def test_a_missing_locator_comes_with_the_page_that_lacked_it(suite):
    failure = suite.runs["missing", 0].failure
    assert (failure.cause, failure.locator, failure.page) == (
        "missing",
        "locator('#enter')",
        "/door",
    )
    assert ("button", "Enter") in listed_elements(suite.views[failure.view].tree)


def test_a_server_error_does_not_count_against_a_locator(suite):
    run = suite.runs["known_bug", 0]
    assert (run.failure.cause, run.failure.http_status) == ("http_error", 500)
    assert run.steps[-1].verdict is None


def test_nothing_typed_and_no_secret_sits_in_the_spool(suite):
    text = "".join(file.read_text() for file in suite.kept.rglob("*.json"))
    assert "[secret] [secret] [secret]" in text
    assert [value for value in (*suites.SECRETS, suites.TYPED) if value in text] == []


def test_what_no_daemon_took_is_delivered_by_the_next_run(suite):
    assert "7 runs not stored yet" in suite.done.stderr
    assert suite.live.cli("run", "--", "true").returncode == 0
    assert len(suite.live.call("memory_get_test_history")["runs"]) == 7
    assert list((suite.live.root / ".qamem/spool").rglob("*.json")) == []


def test_errors_and_step_locations_are_those_of_a_run_without_qamem(suite):
    def failure_in(output):
        if suite.name == "js":
            return json.loads((suite.live.root / "steps.json").read_text())["missing"]
        section = re.search(r"_ test_missing\[chromium\] _+\n(.*?)\n=+ short", output, re.S)[1]
        # xdist names its worker first, and addresses differ from process to process.
        return re.sub(r"\[gw\d\].*\n|0x[0-9a-f]+", "", section)

    captured = failure_in(suite.done.stdout)
    environment = {**os.environ, **suite.live.environ}
    alone = subprocess.run(
        suite.only("missing"), cwd=suite.live.root, env=environment, capture_output=True, text=True
    )
    assert "#enter" in str(captured)
    assert failure_in(alone.stdout) == captured


@pytest.mark.parametrize("name", RUNNERS)
def test_a_config_line_records_on_its_own_and_joins_the_users_trace(name, site, make_live):
    live, runner = make_live(**site), RUNNERS[name]
    suites.put_suite(name, live.root)
    assert live.cli("capture", "install").returncode == 0
    if name == "python":
        with (live.root / "conftest.py").open("a") as conftest:
            conftest.write('pytest_plugins = ["qamem_capture"]\n')
    environment = {**os.environ, **live.environ, "EXTRA_REPORTER": "./qamem_capture/reporter.cjs"}
    command = [*runner.only("sign_in"), runner.tracing]
    subprocess.run(command, cwd=live.root, env=environment, check=True, capture_output=True)

    selectors = live.call("memory_get_selectors", pageUrl="/door")["selectors"]
    assert "getByLabel('Phrase')" in {row["locator"] for row in selectors}
    joined = live.operate("ingest", paths=[str(live.root / "test-results")])
    assert (joined["added"], joined["enriched"]) == (0, 1)
    assert len(live.call("memory_get_test_history")["runs"]) == 1
