"""Projects that agree read as one fact, and those that differ are named."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qamem.domain.learning.counting import Runs, tally_of, together
from tests.support.beliefs import saved, selectors
from tests.support.records import record, step

PAY = "locator('#pay')"
SPEC = "tests/checkout.spec.ts"


def ran(project, ok=True, element="#pay", **fields):
    return record(step("click", element, ok=ok), project=project, **fields)


@pytest.fixture
def shop(local):
    local.scripts = saved(local, SPEC, "page.locator(isMobile ? '#buy' : '#pay')")
    local.ingest_records(*(ran(each, scripts=local.scripts) for each in ("desktop", "phone")))
    return local


def test_projects_that_agree_are_not_named(shop):
    row = selectors(shop)[PAY]
    assert (row["state"], row["passingRuns"], "projects" in row) == ("trusted", 2, False)


@pytest.mark.parametrize("desktop_runs", range(3))
def test_a_failure_in_one_project_is_named_whenever_the_other_ran(shop, desktop_runs):
    projects = ["phone", "phone"]
    projects.insert(desktop_runs, "desktop")
    shop.ingest_records(*(ran(each, each == "desktop", scripts=shop.scripts) for each in projects))
    row = selectors(shop)[PAY]
    assert (row["state"], row["broken"], row["stable"]) == ("contradicted", False, True)
    recalled = shop.call("memory_recall", types=["stable_locator"])
    for said in (
        row,
        *recalled["items"],
        *shop.call("memory_get_page_model")["pages"][0]["elements"],
        *shop.call("get_project_memory")["stable_locators"],
        shop.call("memory_why", id=row["stableId"]),
        *shop.operate("why", id="#pay")["lives"],
    ):
        assert said["projects"] == "holds in desktop, fails in phone"
    assert "holds in desktop, fails in phone" in recalled["context"]


def test_it_is_broken_once_it_is_so_in_every_project(shop):
    shop.ingest_records(*(ran(each, ok=False) for each in ["desktop", "phone"] * 2))
    assert selectors(shop)[PAY]["state"] == "broken"


def test_a_repair_in_one_project_leaves_the_other_its_locator(shop):
    shop.ingest_records(ran("phone", ok=False, scripts={SPEC: "0" * 64}))
    shop.ingest_records(*(ran("phone", element="#buy", scripts=shop.scripts) for _ in range(2)))
    assert {key: (row["state"], row["projects"]) for key, row in selectors(shop).items()} == {
        PAY: ("trusted", "holds in desktop, fails in phone"),
        "locator('#buy')": ("trusted", "seen only in phone"),
    }


def test_a_project_that_has_long_stopped_running_has_no_say(local):
    local.ingest_records(ran("old name", minute=0), ran("new name", minute=50_000))
    local.ingest_records(*(ran("new name", ok=False, minute=50_001 + n) for n in range(2)))
    assert selectors(local)[PAY]["state"] == "broken"


def test_a_run_is_shown_with_its_project_and_groups(local):
    local.ingest_records(ran("phone", groups=["cart"]))
    [run] = local.call("memory_get_test_history")["runs"]
    [cited] = local.call("memory_why", id=selectors(local)[PAY]["stableId"])["runs"]
    for shown in (run, cited, local.operate("why", id=run["id"])["run"]["run"]):
        assert (shown["project"], shown["groups"]) == ("phone", ["cart"])
        assert shown["expectedToFail"] is False


def test_a_locator_with_a_placeholder_says_that_it_needs_a_value(local):
    local.ingest_records(*(record(step("click", locator="getByText('${title}')")) for _ in "ab"))
    recalled = local.call("memory_recall", types=["stable_locator"])
    [element] = local.call("memory_get_page_model")["pages"][0]["elements"]
    for row in (*selectors(local).values(), *recalled["items"], element):
        assert row["parameters"] == ["title"]
    assert "NEEDS A VALUE" in recalled["context"]


marks = st.lists(st.sampled_from(["support", "held", "failed", "missed"]), min_size=1, max_size=9)


def counted(history):
    """`history` has a project and a mark for each run, in order."""
    by_key = sorted((key, at) for at, key in enumerate(history))
    return tally_of(
        {
            key: together(
                [Runs.of([(at, str(at))], key[1] in ("failed", "missed")) for _, at in own]
            )
            for key, own in itertools.groupby(by_key, key=lambda each: each[0])
        }
    )


@given(marks, marks, st.randoms())
def test_the_order_in_which_projects_ran_changes_nothing(desktop, phone, random):
    def standing(order):
        left = {"desktop": iter(desktop), "phone": iter(phone)}
        tally = counted([(project, next(left[project])) for project in order])
        return tally.broken, tally.streak, tally.contradictions, tally.holds_in, tally.fails_in

    order = ["desktop"] * len(desktop) + ["phone"] * len(phone)
    assert standing(order) == standing(random.sample(order, len(order)))
