"""What each kind of report says alone, where the recorded runs do not show it."""

import os
import re
import shutil
import zipfile

import pytest

from qamem.domain.timeline.joining import join
from tests.support.artefacts import (
    SHOP,
    harvest_of,
    json_report,
    reason_for,
    runs_of,
    saved,
    zipped,
)

BROKEN = SHOP / "story/03-broken"
CONTEXT = next(BROKEN.glob("test-results/*/error-context.md"))


def junit(tmp_path, cases, suite='name="a.spec.ts" hostname="web"', at="2026-05-15T14:00:00Z"):
    inner = f'<testsuite {suite} timestamp="{at}">{cases}</testsuite>'
    return saved(tmp_path / "junit.xml", f'<testsuites time="60">{inner}</testsuites>')


def test_junit_with_retries_included_gives_each_attempt(tmp_path):
    case = (
        '<testcase name="[web] cart › pays" classname="a.spec.ts" time="1"><flakyFailure>'  # noqa: RUF001
        "<stackTrace>Error: no stock</stackTrace></flakyFailure></testcase>"
    )
    first, second = runs_of(junit(tmp_path, case))
    assert (first.case.groups, first.case.title, first.case.project) == (("cart",), "pays", "web")
    assert (first.status, first.failure.message) == ("failed", "no stock")
    assert (second.status, second.attempt) == ("passed", 1)


def test_a_test_that_was_meant_to_fail_and_did_not_is_no_pass(tmp_path):
    case = (
        '<testcase name="pays" classname="a.spec.ts"><properties><property name="fail"/>'
        "</properties><failure>Expected to fail, but passed.</failure></testcase>"
    )
    [run] = runs_of(junit(tmp_path, case))
    assert (run.status, run.passed) == ("passed", False)


def test_pytest_names_lose_the_browser_and_keep_their_parameters(tmp_path):
    cases = (
        '<testcase classname="e2e.test_a.TestCart" name="test_pays[firefox-a.b-3]"/>'
        '<testcase classname="e2e.test_a" name="test_bug"><skipped type="pytest.xfail"/></testcase>'
        '<testcase classname="" name="e2e.test_b"><error message="collection failure"/></testcase>'
    )
    pays, known = runs_of(junit(tmp_path, cases, 'name="pytest"'))
    assert (pays.case.spec, pays.case.groups) == ("e2e/test_a.py", ("TestCart",))
    assert (pays.case.title, pays.case.project) == ("test_pays[a.b-3]", "firefox")
    assert (known.status, known.expected_to_fail) == ("failed", True)


def test_an_attempt_that_pytest_ran_again_did_not_pass(tmp_path):
    def case(name, inside=""):
        return f'<testcase classname="test_a" name="{name}" time="1">{inside}</testcase>'

    failed, torn = "<failure>E   boom</failure>", '<error message="failed on teardown with x"/>'
    cases = [case("test_wobbles"), case("test_never"), case("test_wobbles")]
    cases += [case("test_never", failed), case("test_torn", failed), case("test_torn", torn)]
    runs = runs_of(junit(tmp_path, "".join(cases), 'name="pytest"'))
    assert sorted((run.case.title, run.attempt or 0, run.status) for run in runs) == [
        ("test_never", 0, "failed"),
        ("test_never", 1, "failed"),
        ("test_torn", 0, "failed"),
        ("test_wobbles", 0, "failed"),
        ("test_wobbles", 1, "passed"),
    ]


def test_a_pass_that_serial_mode_ran_again_gets_no_further_attempt(tmp_path):
    left = "<system-out>[[ATTACHMENT|results/a-opens-retry1/error-context.md]]</system-out>"
    case = f'<testcase name="opens" classname="a.spec.ts" time="1">{left}</testcase>'
    runs = runs_of(junit(tmp_path, case))
    assert [(run.attempt or 0, run.status) for run in runs] == [(0, "passed"), (1, "failed")]


def test_the_traces_of_two_browser_contexts_of_one_pytest_test_are_one_run(tmp_path):
    first = next(SHOP.glob("variants/python-1.66/test-results/*signs-in*/trace.zip"))
    with zipfile.ZipFile(first) as trace:
        entries = {name: trace.read(name) for name in trace.namelist()}
    entries["trace.trace"] = re.sub(
        rb'(?<="wallTime":)\d+', lambda at: b"%d" % (int(at[0]) + 9000), entries["trace.trace"]
    )
    shutil.copy(first, tmp_path / "trace-1.zip")
    second = saved(tmp_path / "trace-2.zip", zipped(entries))
    [run] = runs_of(tmp_path)
    assert run.duration_ms > 9000
    assert len(runs_of(first, second)) == 2


def test_a_time_with_no_zone_is_read_as_utc_and_said_to_be(tmp_path):
    case = '<testcase classname="test_a" name="test_pays"/>'
    zoned = harvest_of(junit(tmp_path, case, 'name="pytest"', "2026-05-15T16:00:00+02:00"))
    bare = harvest_of(junit(tmp_path, case, 'name="pytest"', "2026-05-15T14:00:00"))
    assert bare.observations == zoned.observations
    assert "read as UTC" in bare.notes[0]


def test_xml_entities_are_refused_unread(tmp_path):
    private = saved(tmp_path / "private.txt", "private")
    report = junit(tmp_path, '<testcase name="&e;" classname="a.spec.ts"/>')
    doctype = f'<!DOCTYPE testsuites [<!ENTITY e SYSTEM "{private.as_uri()}">]>'
    assert "document type" in reason_for(saved(report, doctype + report.read_text()))


def test_shards_appended_to_one_file_are_all_read(tmp_path):
    shards = [
        saved(tmp_path / name, json_report("/ci", name)).read_text() for name in ("a.ts", "b.ts")
    ]
    runs = runs_of(saved(tmp_path / "all.log", "\nRunning 1 test\n".join(shards)))
    assert {run.case.spec for run in runs} == {"tests/a.ts", "tests/b.ts"}


def test_a_blob_without_traces_gives_locators_but_no_pages(tmp_path):
    with zipfile.ZipFile(BROKEN / "blob-report/report.zip") as blob:
        events = saved(tmp_path / "report.jsonl", blob.read("report.jsonl"))
    [run] = [run for run in runs_of(events) if run.failure]
    failing = run.steps[run.failure.step]
    assert (failing.locator, failing.verdict) == ("locator('#checkout-btn')", "failed")
    assert (failing.file, failing.line) == ("pages/cart.page.ts", 13)
    assert {step.page for step in run.steps} == {None}


def test_an_error_context_gives_the_failure_and_the_page_but_not_its_prompt():
    harvest = harvest_of(CONTEXT)
    [observation], [view] = harvest.observations, harvest.views
    assert observation.case.spec == "tests/checkout.spec.ts"
    assert observation.failure.locator == "locator('#checkout-btn')"
    assert observation.failure.view == view.key
    assert ("button", "Place order") in {(node.role, node.name) for node in view.tree.walk()}
    assert "Explain why" not in repr(harvest)
    assert "CartPage" not in repr(harvest)


@pytest.mark.parametrize("report", ["results.json", "junit.xml", "blob-report/report.zip"])
def test_an_error_context_that_names_no_test_is_used_if_a_report_attaches_it(tmp_path, report):
    tree = '# Page snapshot\n\n```yaml\n- button "Place order" [ref=e2]\n```'
    if report.endswith(".zip"):
        with zipfile.ZipFile(BROKEN / report) as blob:
            contexts = {n: tree for n in blob.namelist() if blob.read(n).startswith(b"# ")}
            saved(
                tmp_path / "r.zip", zipped({"report.jsonl": blob.read("report.jsonl"), **contexts})
            )
    else:
        (folder := tmp_path / CONTEXT.parent.name).mkdir()
        alone = harvest_of(saved(folder / CONTEXT.name, tree))
        assert not alone.runs and "names no test" in alone.notes[0]
        shutil.copy(BROKEN / report, tmp_path)
    harvest = harvest_of(tmp_path)
    [failed], [view] = [run for run in harvest.runs if run.failure], harvest.views
    assert (failed.case.title, failed.failure.view) == ("places an order", view.key)
    assert ("button", "Place order") in {(node.role, node.name) for node in view.tree.walk()}


def test_the_tree_of_one_element_is_not_taken_for_the_page():
    results = SHOP / "kinds/test-results"
    assert not harvest_of(next(results.glob("*mismatch*/error-context.md"))).views
    assert harvest_of(next(results.glob("*expect-on-a-missing*/error-context.md"))).views


def test_an_undated_error_context_never_counts_a_failure_again(tmp_path):
    copies = [shutil.copy(CONTEXT, tmp_path / name) for name in ("a.md", "b.md")]
    os.utime(copies[0], (4_000_000_000, 4_000_000_000))
    os.utime(copies[1], (3_000_000_000, 3_000_000_000))
    undated = [each for copy in copies for each in harvest_of(copy).observations]
    assert len(join(undated)) == 1
    reported = harvest_of(BROKEN / "results.json").observations
    [run] = [run for run in join(undated + reported) if run.failure]
    assert (run.at, len(run.observations)) == (1798175438531, 3)
