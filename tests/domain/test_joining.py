from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from qamem.domain.base import sealed
from qamem.domain.runs import Case, Failure, Observation, Step
from qamem.domain.timeline.joining import day_before, join, join_key, span

NOON = 1_778_846_400_000
CASE = Case("tests/pay.spec.ts", "pays", (), "chromium")
MISSING = Failure("locator", "missing", "No element matched", "locator('#pay')")


def seen(source, at=0, duration_ms=1000, case=CASE, **fields):
    observation = Observation(
        source=source, at=NOON + at, duration_ms=duration_ms, case=case, **fields
    )
    return sealed(observation)


def junit(at=0, **fields):
    return seen("junit", at, window=(NOON, NOON + 60_000), **fields)


def sources(*observations):
    return [run.sources for run in join(observations)]


def test_a_shorter_spec_and_an_unknown_project_or_attempt_still_match():
    vague = seen("trace", 40, case=Case("pay.spec.ts", "pays"))
    [run] = join([seen("json", attempt=1, status="passed"), vague])
    assert (run.case, run.attempt, run.at) == (CASE, 1, NOON)


def test_other_tests_projects_and_attempts_do_not_match():
    report = seen("json", attempt=0)
    for case in (
        Case("admin/pay.spec.ts", "pays"),
        Case("ay.spec.ts", "pays"),
        Case(CASE.spec, "pays", ("guest",)),
        Case(CASE.spec, "pays", (), "webkit"),
    ):
        assert len(join([report, seen("trace", case=case)])) == 2
    assert len(join([report, seen("trace", attempt=1)])) == 2


def test_repeats_side_by_side_pair_with_the_nearest_start():
    first, second = seen("json", 0), seen("json", 30)
    first_trace, second_trace = seen("trace", 5), seen("trace", 34)
    assert [run.observations for run in join([first, second, first_trace, second_trace])] == [
        (first.key, first_trace.key),
        (second.key, second_trace.key),
    ]


def test_a_quick_test_may_be_reported_over_before_its_trace_begins():
    assert sources(seen("json", 0, 40), seen("trace", 90, 60)) == [("json", "trace")]


def test_a_slow_teardown_does_not_reach_into_the_next_run():
    assert sources(seen("trace", 0, 1100), seen("json", 1000)) == [("trace",), ("json",)]


def test_an_artefact_read_under_two_roots_is_one_run_with_one_set_of_paths():
    def read_under(root):
        case, step = Case(root + CASE.spec, "pays"), Step("click", True, file=f"{root}pay.ts")
        return seen("trace", case=case, steps=(step,), scripts={case.spec: "1", step.file: "2"})

    [run] = join([read_under(""), read_under("web/")])
    assert run.scripts == {"web/tests/pay.spec.ts": "1", "web/pay.ts": "2"}
    assert run.steps[0].file == "web/pay.ts"


def test_a_window_is_given_to_one_run_and_bridges_none():
    observations = [seen("json", 0), seen("trace", 5000), junit()]
    assert sources(*observations) == [("json", "junit"), ("trace",)]


def test_the_pass_that_junit_shows_is_never_lent_to_a_failed_attempt():
    runs = join([seen("trace", 10, status="failed", failure=MISSING), junit(status="passed")])
    assert {run.sources: run.status for run in runs} == {("trace",): "failed", ("junit",): "passed"}


@pytest.mark.parametrize("source", ["json", "junit"])
def test_old_traces_side_by_side_go_to_the_project_that_ended_as_they_did(source):
    unnamed, phone = replace(CASE, project=""), replace(CASE, project="phone")
    failed = {"status": "failed", "failure": MISSING}
    report = junit if source == "junit" else partial(seen, "json")
    reports = [report(0, case=phone, **failed), report(30, status="passed")]
    clean, broken = seen("trace", 10, case=unnamed), seen("trace", 35, case=unnamed, **failed)
    runs = join([*reports, clean, broken])
    assert {run.case: {*run.observations} for run in runs} == {
        phone: {reports[0].key, broken.key},
        CASE: {reports[1].key, clean.key},
    }


def merged(at, status="passed"):
    return seen("junit", at, window=day_before(NOON + at), status=status)


def test_each_merged_report_is_of_the_last_run_before_it_that_ended_alike():
    earlier, later = seen("json", 0, status="passed"), seen("json", 60_000, status="passed")
    assert sources(earlier, later, merged(90_000)) == [("json",), ("json", "junit")]
    assert sources(earlier, merged(30_000), merged(90_000)) == [("json", "junit"), ("junit",)]
    assert len(sources(earlier, merged(30_000, "failed"))) == 2
    assert len(sources(seen("trace"), merged(30_000))) == 2


def test_a_python_trace_is_found_by_its_slug_and_named_by_the_report():
    case = Case("e2e/test_pay.py", "test_payé[a b]", ("TestCart",), "webkit")
    lossy = Case("e2e/conftest.py", "test_paye")
    alias = "e2e-test-pay-py-testcart-test-paye-webkit-a-b"
    contexts = [seen("trace", at, case=lossy, alias=alias) for at in (100, 300)]
    [run] = join([*contexts, junit(case=case, status="passed")])
    assert (run.case, run.passed) == (case, True)


def test_an_error_that_the_test_caught_is_not_its_failure():
    steps = (Step("click", False, locator=MISSING.locator),)
    trace = seen("trace", steps=steps, failure=MISSING)
    thrown = Failure("execution", "thrown", "KeyError")
    assert join([trace, junit(status="passed")])[0].failure is None
    assert join([trace, junit(status="failed", failure=thrown)])[0].failure == thrown


def test_a_failure_points_into_the_steps_that_the_run_has():
    steps = (Step("goto", True), Step("click", False, "/cart", MISSING.locator))
    [run] = join([seen("trace", steps=steps), seen("json", status="failed", failure=MISSING)])
    assert (run.failure.step, run.failure.page) == (1, "/cart")


def test_provenance_fills_gaps_but_overrules_nothing_and_makes_no_run():
    provenance = seen("checkout", scripts={CASE.spec: "now", "pay.ts": "now"}, git_commit="abc")
    [run] = join([provenance, seen("trace", scripts={CASE.spec: "then", "pay.ts": None})])
    assert (run.scripts, run.git_commit) == ({CASE.spec: "then", "pay.ts": "now"}, "abc")
    assert join([provenance]) == []


@st.composite
def any_observation(draw):
    source = draw(st.sampled_from(["json", "trace", "record", "junit", "error-context"]))
    at = draw(st.integers(0, 12)) * 500
    windows = {"junit": (NOON + at - 500, NOON + at + 1500), "error-context": (0, NOON + at)}
    if source == "junit" and draw(st.booleans()):
        windows["junit"] = day_before(NOON + at)
    status = draw(st.sampled_from(["passed", "failed", None]))
    return seen(
        source,
        at,
        draw(st.sampled_from([0, 400, 1200])),
        Case(draw(st.sampled_from(["a.ts", "x/a.ts", "y/a.ts"])), draw(st.sampled_from("pq"))),
        attempt=draw(st.sampled_from([None, 0, 1])),
        status=status,
        failure=MISSING if status == "failed" else None,
        window=windows.get(source),
    )


@given(st.lists(any_observation(), max_size=10), st.randoms())
def test_runs_are_a_function_of_the_set_and_use_each_observation_once(observations, chance):
    runs = join(observations)
    assert join(chance.sample(observations * 2, 2 * len(observations))) == runs
    used = sorted(key for run in runs for key in run.observations)
    assert used == sorted({each.key for each in observations})


@given(st.lists(any_observation(), max_size=10))
def test_joining_each_chain_of_overlapping_spans_gives_the_same_runs(observations):
    chains = []
    for each in sorted(observations, key=lambda each: (join_key(each), span(each))):
        last = chains[-1] if chains else []
        if any(join_key(o) == join_key(each) and span(o)[1] >= span(each)[0] for o in last):
            last.append(each)
        else:
            chains.append([each])
    piecemeal = {run.id: run for chain in chains for run in join(chain)}
    assert piecemeal == {run.id: run for run in join(observations)}
