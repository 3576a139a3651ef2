"""What the page says of failures, flakes, tests, runs and edits, in Chromium."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support import repos
from tests.support.auditing import STORY, scripted
from tests.support.records import record, step
from tests.support.web import region, rows, served, visit
from tests.support.workspaces import Local


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    with closing(Local(tmp_path_factory.mktemp("kinds"), {"QAMEM_INDEX": "false"})) as kinds:
        kinds.ingest_corpus("kinds")
        with served(kinds):
            yield kinds


def heading(page):
    return page.get_by_role("heading", level=1)


def flake(selector, **fields):
    """Two failed attempts, and a retry that passes."""
    return [record(step("click", selector, ok=n == 2), attempt=n, **fields) for n in range(3)]


def test_a_broken_test_is_open_and_a_flaky_one_is_only_flaky(page, kinds):
    visit(page, kinds, "overview")
    expect(rows(page, "Flaky tests")).to_have_text([re.compile("flaky.*1 of 2 attempts", re.S)])
    explained = kinds.operate("explain")["diagnoses"]
    failing = {run["title"] for d in explained if d["cause"] != "flaky" for run in d["failures"]}
    assert "fails on both attempts" in failing

    region(page, "Open failures").get_by_role("link", name=f"All {len(failing)}").click()
    expect(rows(page, "Open failures")).to_have_count(len(failing))
    titles = rows(page, "Open failures").locator(".body > a").all_text_contents()
    assert set(titles) == failing


def test_a_failed_or_retried_run_has_its_diagnosis_project_groups_and_attempts(page, kinds):
    visit(page, kinds, "failures")
    page.get_by_role("link", name="fails on both attempts").click()
    expect(region(page, "Diagnosis")).to_contain_text("locator('#wishlist'): it matches nothing")
    expect(region(page, "Run")).to_contain_text("ProjectchromiumGroupswith one retry")
    region(page, "Attempts").get_by_role("link", name="First attempt").click()
    expect(region(page, "Attempts").get_by_role("link")).to_have_text(["Retry 1"])

    visit(page, kinds, "tests?status=flaky")
    page.get_by_role("main").get_by_role("link", name="flaky", exact=True).click()
    rows(page, "chromium").filter(has_text="Passed").get_by_role("link").click()
    expect(rows(page, "Attempts").locator(".badge")).to_have_text(["Failed", "Passed"])
    expect(region(page, "Diagnosis")).to_contain_text("it passed on a retry")


def test_an_expected_failure_is_shown_as_playwright_counts_it(page, kinds):
    visit(page, kinds, "tests?q=expected")
    expect(rows(page, "Found")).to_contain_text("Passing")
    page.get_by_role("link", name="expected failure").click()
    expect(rows(page, "chromium")).to_contain_text("Failed as expected")
    expect(region(page, "Side by side")).to_have_count(0)


def test_a_wrong_fix_leaves_one_failure_whose_run_stands_beside_its_last_pass(page, shown):
    shown.ingest_corpus(*STORY[1:5])
    visit(page, shown, "overview")
    expect(heading(page)).to_contain_text("1 open failure")
    rows(page, "Open failures").get_by_role("link", name="places an order").click()
    page.get_by_role("link", name="Beside its last pass").click()
    expect(page.locator("tr.differs td")).to_have_text(
        [re.compile("#checkout-btn"), re.compile("Failed")]
    )
    expect(region(page, "Side by side").get_by_role("cell").last).to_have_text("Not reached")
    expect(region(page, "Side by side")).not_to_contain_text("Password")
    region(page, "Side by side").get_by_role("link", name="Show all").click()
    expect(region(page, "Side by side")).to_contain_text("Password")
    expect(region(page, "chromium")).to_contain_text("4 attempts, 3 failed")


def test_one_locator_that_breaks_twelve_tests_is_one_failure_of_twelve_tests(page, shown):
    shown.ingest_records(
        *(
            record(step("click", "#pay", ok=ok), title=f"pays {number}", project=project)
            for ok in (True, False, False)
            for number in range(12)
            for project in ("desktop", "phone")
        )
    )
    visit(page, shown, "overview")
    expect(heading(page)).to_contain_text("1 open failure in 12 tests")
    failure = rows(page, "Open failures")
    expect(failure.locator(".lead").first).to_have_text("12 tests")
    failure.locator("summary").click()
    expect(failure.get_by_role("listitem")).to_have_count(24)


def test_each_link_to_a_whole_list_leads_to_just_that_list(page, shown):
    held = (record(step("click", f"#b{n}"), title=f"breaks {n}") for n in [*range(9)] * 2)
    failed = (
        record(step("click", f"#b{n % 7}", ok=False), title=f"breaks {n % 7}") for n in range(10)
    )
    shown.ingest_records(
        *held, *failed, *(r for n in range(8) for r in flake(f"#f{n}", title=f"t{n}"))
    )
    for name, total, whole in [
        ("Failing locators", 7, "Found"),
        ("Open failures", 7, "Open failures"),
        ("Flaky tests", 8, "Found"),
    ]:
        visit(page, shown, "overview")
        expect(rows(page, name)).to_have_count(5)
        region(page, name).get_by_role("link", name=f"All {total}").click()
        expect(rows(page, whole)).to_have_count(total)


def test_a_locator_that_holds_only_on_retries_is_flaky_to_people_and_agents(page, shown):
    shown.write(repos.SPEC, "test('places an order', () => page.locator('#pay').click())")
    cited = scripted(shown)["scripts"]
    shown.ingest_records(*(run for _ in range(5) for run in flake("#pay", scripts=cited)))
    visit(page, shown, "locators?status=flaky")
    page.get_by_role("link", name="#pay").click()
    expect(page.get_by_role("status")).to_contain_text(re.compile("It is flaky.*10 of 15 attempts"))
    expect(page.get_by_role("status")).to_contain_class("warn")
    recalled = shown.call("memory_recall", query="#pay", types=["stable_locator"])
    assert "FLAKY: it failed 10 of 15 attempts" in recalled["context"]
    visit(page, shown, "overview")
    expect(heading(page)).to_have_text("1 flaky test")
    expect(region(page, "Repeated failures, passed since")).to_have_count(0)


def test_a_test_has_a_history_a_flake_rate_and_a_time_in_each_project(page, shown):
    def passes(project, *seconds):
        click = step("click", "#pay")
        return [record(click, project=project, durationMs=1000 * each) for each in seconds]

    shown.ingest_records(
        *passes("desktop", 1, 1, 2), *passes("phone", 3), *flake("#pay", project="phone")
    )
    visit(page, shown, "tests")
    expect(rows(page, "Found")).to_contain_text("flaky in phone")
    page.get_by_role("link", name="places an order").click()
    expect(region(page, "desktop")).to_contain_text("FlakesNoneMedian time2.0 s, 100% up")
    expect(region(page, "phone")).to_contain_text("2 of 4 attempts (50%)")
    expect(region(page, "phone").locator("svg a.warn")).to_have_count(2)


def test_the_page_names_its_branch_and_reviews_the_present_changes(page, shown):
    def check(expected, ok):
        script = f"await expect(page.locator('#total')).toHaveText('{expected}');"
        shown.write(repos.SPEC, f"test('places an order', async ({{ page }}) => {{ {script} }});")
        said = step("expect", "#total", ok=ok, matcher="toHaveText", expected=expected)
        where = {"commit": repos.git(shown.root, "rev-parse", "HEAD"), "branch": branch}
        return scripted(shown, said, git=where)

    repos.git(shown.root, "init", "-b", branch := "main")
    repos.commit(shown.root)
    shown.ingest_records(check("Paid", ok=True))
    repos.commit(shown.root)
    repos.git(shown.root, "switch", "-c", branch := "fix")
    repos.commit(shown.root)
    shown.ingest_records(check("Declined", ok=True))

    visit(page, shown, "overview")
    expect(page.get_by_role("note", name="Branch")).to_have_text("on fix")
    expect(heading(page)).to_contain_text("1 unsound edit")
    visit(page, shown, "review")
    expect(rows(page, "Edited tests")).to_contain_text("Expectation changed")
    expect(rows(page, "Edited tests")).not_to_contain_text("Expect(")
    page.get_by_role("link", name="Before and after").click()
    expect(page.locator("tr.differs td")).to_contain_text(["expects Paid", "expects Declined"])

    repos.commit(shown.root)
    visit(page, shown, "review")
    expect(page.get_by_role("main")).to_contain_text("No test's scripts differ")
    page.get_by_role("link", name="This branch").click()
    expect(page.get_by_role("status")).to_contain_text("1 not sound.")
    visit(page, shown, "history?branch=1")
    expect(region(page, "Changes")).to_contain_text("toHaveText('Declined')")

    repos.git(shown.root, "switch", "main")
    visit(page, shown, "overview")
    expect(page.get_by_role("note", name="Branch")).to_have_text("on main")
    expect(page.get_by_role("main")).to_contain_text(
        re.compile(r"From 1 run,.*Left out: 1 run", re.S)
    )
