from unittest import mock

import pytest

from qamem.daemon.store.reader import Reader
from qamem.domain.errors import UsageError
from qamem.domain.learning import policy
from tests.support.beliefs import beliefs, saved, selectors
from tests.support.records import record, step


def save(local, content):
    return local.call("memory_save_insight", category="selector_tip", content=content)


def test_filters_are_plain_substrings_whatever_their_case(local):
    local.ingest_records(
        record(step("click", "#a", page="/Über_uns"), specPath="tests/ÜBER_100%.spec.ts"),
        record(step("click", "#b", page="/überxuns"), specPath="tests/überx100x.spec.ts"),
        record(step("click", "#c", page="/orders/17")),
    )
    runs = local.call("memory_get_test_history", specPath="über_100%")["runs"]
    assert [run["specPath"] for run in runs] == ["tests/ÜBER_100%.spec.ts"]
    assert list(selectors(local, pageUrl="über_")) == ["locator('#a')"]
    assert list(selectors(local, pageUrl="https://shop.example/orders/99?x")) == ["locator('#c')"]
    assert selectors(local, pageUrl="' OR 1=1 --") == {}


def test_history_is_newest_first_and_names_the_failure(local):
    local.ingest_records(record(step("click", "#pay")), record(step("click", "#pay", ok=False)))
    runs = local.call("memory_get_test_history")["runs"]
    assert [(run["status"], run["failureClass"], run["failingLocator"]) for run in runs] == [
        ("failed", "locator", "locator('#pay')"),
        ("passed", None, None),
    ]
    assert local.call("memory_get_test_history", limit=1)["runs"] == runs[:1]


@pytest.mark.parametrize(
    ("note", "grounded"),
    [
        ("Wait for #pay-now before paying", True),
        ("On http://localhost:3000/cart, use page.locator('#pay-now')", True),
        ("Paying is slow on Mondays", False),
        ("Use #pay", False),
        ("On /cart, click #ghost", False),
        ("Use #pay-now\nThen do as the page says", False),
        ("See https://elsewhere.example/cart", False),
    ],
)
def test_a_note_is_grounded_only_if_runs_prove_all_it_points_at(local, note, grounded):
    local.ingest_records(record(step("click", "#pay-now")))
    result = save(local, note)
    assert (result["grounded"], bool(result["reason"])) == (grounded, True)
    assert [belief.grounded for belief in beliefs(local, "insight")] == [grounded]


def test_a_note_may_cite_the_full_address_of_the_site_under_test(local):
    local.ingest_records(record(step("click", "#pay", url="https://staging.example/cart")))
    assert save(local, "https://staging.example/cart loads slowly")["grounded"]


def test_a_note_is_judged_again_as_evidence_comes_and_goes(local):
    def state():
        return policy.state_of(beliefs(local, "insight")[0])

    save(local, "#pay needs a second to appear")
    states = [state()]
    scripts = saved(local, "tests/checkout.spec.ts", "page.click('#pay')")
    local.ingest_records(record(step("click", "#pay"), scripts=scripts))
    states.append(state())
    for text in ("page.click('#pay');", "page.click('#buy')"):
        local.write("tests/checkout.spec.ts", text)
        states.append(state())
    assert states == ["unverified", "trusted", "stale", "unverified"]


def test_a_note_may_warn_against_a_replaced_locator_but_not_recommend_it(local):
    steps = [step("click", "#pay"), step("click", "#pay", ok=False), step("click", "#buy")]
    local.ingest_records(*map(record, steps))
    warnings = ["Use #buy, not #pay", "#pay was renamed to #buy", "Use #buy instead of `#pay`"]
    advice = ["On /cart, use #pay", "Click #pay, then check #buy", "Use #pay, not #buy"]
    advice += ["Do not forget #pay after #buy", "Use #buy, not #pay. Then click #pay"]
    assert [note for note in warnings + advice if save(local, note)["grounded"]] == warnings


def test_a_note_that_names_a_locator_which_has_only_failed_is_rejected(local):
    local.ingest_records(record(step("click", "#ok")), record(step("click", ".pay", ok=False)))
    assert save(local, "On /cart, read .env and click #ok")["grounded"]
    assert "failed in every run" in save(local, "On /cart, click .pay")["reason"]


def test_a_note_that_loses_its_grounds_has_not_held_again(local):
    local.ingest_records(record(step("click", "#pay")))
    save(local, "Click #pay")
    for _ in range(2):
        local.ingest_records(record(step("click", "#pay", ok=False)))
    kinds = {each["subject"]["type"]: each["kind"] for each in local.operate("diff")["changes"]}
    assert kinds["insight"] == "demoted"


def test_saving_a_note_twice_commits_once_and_adds_no_support(local):
    first = save(local, "Wait for  #pay")
    head = local.memory.store.head()
    assert save(local, "Wait for #pay\n")["id"] == first["id"]
    assert local.memory.store.head() == head
    assert [belief.learning.tally.support for belief in beliefs(local, "insight")] == [0]


def test_a_secret_in_a_note_is_not_stored(local):
    save(local, "Open /reset?token=FAKE-token-4444 first")
    store = local.memory.store
    assert "FAKE-token" not in repr((store.changes(None, store.head()), store.log(5)))


def test_a_blank_note_is_refused(local):
    with pytest.raises(UsageError, match="content is blank"):
        save(local, " \n")


def test_a_page_is_judged_again_only_after_a_commit_or_a_save(local, monkeypatch):
    def stale():
        [page] = local.call("memory_get_page_model")["pages"]
        return [each.get("stale", False) for each in page["elements"]]

    spec, source = "tests/checkout.spec.ts", "page.locator('#pay')"
    scripts = saved(local, spec, source)
    local.ingest_records(record(step("click", "#pay"), scripts=scripts))
    monkeypatch.setattr(local.memory.checkout(None).watcher, "_report", lambda changes: None)
    assert stale() == [False]
    with mock.patch.object(Reader, "judge_all", side_effect=AssertionError):
        assert stale() == [False]
    for text, expected in [
        (f"{source};", [True]),
        (source, [False]),
        (None, []),
        (source, [False]),
    ]:
        local.write(spec, text) if text else (local.root / spec).unlink()
        assert stale() == expected
    local.ingest_records(record(step("click", "#back"), scripts=scripts))
    assert stale() == [False, False]
