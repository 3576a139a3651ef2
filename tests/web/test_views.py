"""What each view holds, without a browser."""

import msgspec
import pytest

from qamem.daemon.recall import attempts
from qamem.daemon.server import brief
from qamem.daemon.server.capping import capped
from qamem.daemon.web import views
from qamem.domain.base import script_hash
from qamem.domain.errors import UsageError
from tests.support.records import record, step

SPEC = "tests/checkout.spec.ts"
DAY = 24 * 60


def show(workspace, name, **query):
    shown = views.show(workspace.host, name, query, workspace.caller())
    return msgspec.to_builtins(shown)["view"]


def script(workspace, *selectors):
    text = "".join(f"await page.locator('{each}').click();\n" for each in selectors)
    workspace.write(SPEC, text)
    return {SPEC: script_hash(text.encode())}


def statuses(workspace, **query):
    rows = show(workspace, "locators", **query)["locators"]["rows"]
    return {row["locator"]: row["status"] for row in rows}


def test_looking_creates_no_store(local):
    assert show(local, "overview") is None
    assert not (local.root / ".qamem").exists()


def test_a_broken_locator_needs_attention_until_its_test_passes_without_it(local):
    scripts = script(local, "#pay")
    outcomes = (True, True, False, False)
    local.ingest_records(
        *(record(step("click", "#pay", ok=ok), scripts=scripts) for ok in outcomes)
    )
    overview = show(local, "overview")
    assert [row["status"] for row in overview["failingLocators"]["rows"]] == ["broken"]
    assert (overview["openFailures"]["total"], overview["pastFailures"]["total"]) == (1, 0)
    assert show(local, "map")["chosen"]["page"]["failingLocators"] == 1

    scripts = script(local, "#buy")
    assert statuses(local) == {"locator('#pay')": "broken"}

    local.ingest_records(record(step("click", "#buy"), scripts=scripts))
    overview = show(local, "overview")
    assert (overview["failingLocators"]["total"], overview["openFailures"]["total"]) == (0, 0)
    assert [each["runs"] for each in overview["pastFailures"]["rows"]] == [2]
    assert statuses(local) == {"locator('#buy')": "seen", "locator('#pay')": "broken"}
    assert show(local, "locators")["counts"] == {"seen": 1, "retired": 1}


def test_a_locator_taken_out_of_its_script_is_retired(local):
    scripts = script(local, "#pay")
    local.ingest_records(*(record(step("click", "#pay"), scripts=scripts) for _ in range(2)))
    scripts = script(local, "#buy")
    assert statuses(local) == {"locator('#pay')": "retired"}
    local.ingest_records(record(step("click", "#buy"), scripts=scripts))
    assert statuses(local, status="retired") == {"locator('#pay')": "retired"}


def test_a_test_that_passes_on_retry_is_flaky_and_no_open_failure(local):
    local.ingest_records(
        record(step("click", "#pay", ok=False), attempt=0), record(step("click", "#pay"), attempt=1)
    )
    overview = show(local, "overview")
    assert [row["test"]["title"] for row in overview["flakyTests"]["rows"]] == ["places an order"]
    assert overview["openFailures"]["total"] == 0


@pytest.mark.parametrize("sought", ["SAVE cart", 'page.get_by_role("button", name="Save").click()'])
def test_a_locator_is_found_by_words_or_as_any_language_writes_it(local, sought):
    save = "getByRole('button', { name: 'Save' })"
    local.ingest_records(record(step("click", locator=save), step("click", "#other")))
    assert list(statuses(local, q=sought)) == [save]


def test_a_rerun_of_one_test_does_not_shift_the_suite_runs_around_it(local):
    started = {0: "abcd", 20: "abcd", 40: "b", 60: "abcd", 80: "a"}
    local.ingest_records(
        *(
            record(title=title, minute=minute + place)
            for minute, titles in started.items()
            for place, title in enumerate(titles)
        )
    )
    assert [bar["passed"] for bar in show(local, "overview")["trend"]["bars"]] == [4, 4, 1, 4, 1]


def test_a_young_memory_has_a_bar_for_each_pass_through_the_suite(local):
    local.ingest_records(
        record(title="a"),
        record(title="b"),
        record(title="a"),
        record(step("click", "#pay", ok=False), title="b"),
        record(title="b", attempt=1),
    )
    trend = show(local, "overview")["trend"]
    assert trend["unit"] == "round"
    assert [(bar["passed"], bar["failed"]) for bar in trend["bars"]] == [(2, 0), (2, 1)]


def test_an_older_memory_has_a_bar_for_each_of_the_viewers_days(local):
    local.ingest_records(*(record(minute=day * DAY) for day in (-90, 0, 1, 2, 4, 5)))
    trend = show(local, "overview", utcOffsetMinutes="660")["trend"]
    assert trend["unit"] == "day"
    assert [bar["passed"] for bar in trend["bars"]] == [1, 1, 1, 0, 1, 1]
    assert trend["bars"][0]["at"] == "2026-05-15T13:00:00.000Z"


@pytest.mark.parametrize("shadow", ["false", "true"])
def test_recall_shows_the_very_reply_that_an_agent_gets(local, shadow):
    local.ingest_records(*(record(step("click", "#pay")) for _ in range(2)))
    local.environ["PROJECT_MEMORY_LEARNINGS_SHADOW_ENABLED"] = shadow
    view = show(local, "recall", q="pay locator")
    assert attempts.summary(local.root / ".qamem").attempts == 0
    assert view["hits"][0]["subject"]["locator"] == "locator('#pay')"
    assert view["reply"] == capped(local.call("memory_recall", query="pay locator"))


def test_recall_shows_what_an_agent_is_told_of_the_suite_and_in_brief(local):
    local.ingest_records(*(record(step("click", "#pay", ok=n > 0), attempt=n) for n in range(2)))
    local.ingest_records(record(step("click", "#pay")))
    question = "which tests are flaky?"
    view = show(local, "recall", q=question)
    assert "places an order" in view["aboutTheSuite"][0]
    assert view["reply"] == capped(local.call("memory_recall", query=question))
    in_lines = brief.answer(local.call, None, "memory_recall", {"query": "pay locator"})
    assert "flaky" in in_lines
    assert show(local, "recall", q="pay locator", brief="1")["reply"] == in_lines


def test_a_large_map_is_drawn_around_the_chosen_page(local):
    hops = [(f"/p{number}", f"/p{number + 1}") for number in range(60)]
    local.ingest_records(
        *(
            record(step("click", "#on", page=a), step("click", "#x", page=b), title=a)
            for a, b in hops
        )
    )
    view = show(local, "map", page="/p60")
    drawn = {page["name"] for page in view["pages"]}
    assert (len(view["names"]), len(drawn)) == (61, 40)
    assert drawn == {f"/p{number}" for number in range(21, 61)}
    assert (len(view["links"]["rows"]), view["links"]["total"]) == (39, 60)


def test_a_learning_whose_evidence_was_reverted_still_has_its_page(local):
    local.ingest_records(record(step("click", "#pay")))
    [row] = show(local, "locators")["locators"]["rows"]
    local.operate("revert", ref="HEAD")
    view = show(local, "learning", id=row["id"])
    assert view["life"]["standing"] is None
    assert view["life"]["events"][-1]["kind"] == "retracted"


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("sql", {}),
        ("learning", {"id": "x"}),
        ("learning", {"id": "loc_000000000000"}),
        ("locators", {"status": "odd"}),
        ("changes", {"from": "nowhere"}),
        ("changes", {"from": "2026-02-31"}),
        ("test", {"id": "case_000000000000"}),
        ("run", {"id": "run_000000000000"}),
    ],
)
def test_a_wrong_address_is_a_usage_error(local, name, query):
    local.ingest_records(record())
    with pytest.raises(UsageError):
        show(local, name, **query)
