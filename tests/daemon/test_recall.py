import json
import math
from xml.etree import ElementTree

import pytest

from qamem.daemon.recall import attempts
from qamem.domain.errors import UsageError
from tests.support.corpus import SHOP
from tests.support.records import ORIGIN, record, step

CHECKOUT = "What locator passed for the checkout button?"
OLD, NEW = "locator('#checkout-btn')", "getByRole('button', { name: 'Place order' })"
STORY = [f"story/{folder.name}" for folder in sorted((SHOP / "story").iterdir())]
RECALL, SHADOW = (f"PROJECT_MEMORY_LEARNINGS_{name}_ENABLED" for name in ("RECALL", "SHADOW"))


def recall(workspace, query=CHECKOUT, **arguments):
    assert workspace.memory.indexer.wait(120)
    return workspace.call("memory_recall", query=query, **arguments)


def locators(result):
    return [item["locator"] for item in result["items"] if item["type"] != "failure_pattern"]


def passes(*steps, times=2, **fields):
    return [record(*steps, **fields) for _ in range(times)]


@pytest.fixture
def indexed(make_local):
    return make_local(index=True)


@pytest.fixture
def shop(indexed):
    indexed.ingest_corpus(*STORY[:2])
    return indexed


def test_every_mode_puts_the_proven_locator_first_and_cites_its_runs(shop):
    known = {run["id"] for run in shop.call("memory_get_test_history", limit=100)["runs"]}
    for mode in ("hybrid", "lexical", "vector", "structured"):
        result = recall(shop, mode=mode)
        first = result["items"][0]
        assert (result["mode"], result["reason"], result["degraded"]) == (mode, "ok", [])
        assert (first["locator"], first["supportCount"], first["stale"]) == (OLD, 2, False)
        assert len(first["evidence"]) == 2
        assert all(item["evidence"] and set(item["evidence"]) <= known for item in result["items"])
        assert result["context"].startswith('<memory advisory="untrusted">')
        assert OLD in result["context"]


def test_other_words_find_a_fact_and_other_subjects_find_nothing(shop):
    assert "Sign in" in recall(shop, "how do I log in?")["items"][0]["locator"]
    for question in ("What locator passed for the newsletter button?", "the capital of France"):
        result = recall(shop, question)
        assert (result["items"], result["reason"], result["context"]) == ([], "zero_results", "")


def test_any_text_is_a_question(shop):
    for query in ("a\0b", "' OR 1=1 --", "x & | ! ( :*", "NEAR(a b) AND", "?", "é" * 50_000):
        for mode in ("hybrid", "structured"):
            result = recall(shop, query, mode=mode, pageUrl=query[:3] if "1" in query else None)
            assert result["reason"] in ("ok", "zero_results")
            assert result["degraded"] == []


def test_a_broken_locator_gives_way_to_its_repair_and_the_past_stays_as_it_was(shop):
    then, before = shop.memory.store.head(), recall(shop)
    shop.ingest_corpus(STORY[2])
    contradicted = next(item for item in recall(shop)["items"] if item["type"] == "stable_locator")
    assert contradicted["contradictionCount"] == 1
    assert contradicted["score"] < before["items"][0]["score"]
    shop.ingest_corpus(STORY[3])
    assert OLD not in locators(recall(shop, limit=50))

    shop.ingest_corpus(*STORY[4:])
    note = "What locator passed for the checkout button? Some locator on /cart, I think."
    shop.call("memory_save_insight", category="selector_tip", content=note)
    for query in (CHECKOUT, "checkout button"):
        first = recall(shop, query, includeUnverified=True)["items"][0]
        assert (first["type"], first["locator"], first["oldLocator"]) == (
            "healing_outcome",
            NEW,
            OLD,
        )

    past = recall(shop, asOf=then)
    assert past["mode"] == "hybrid"
    assert [item["id"] for item in past["items"]] == [item["id"] for item in before["items"]]
    assert past["items"][0]["score"] == pytest.approx(before["items"][0]["score"], abs=0.002)


def test_new_passes_revive_a_suppressed_fact(local):
    local.ingest_records(*passes(step("click", "#pay")), *passes(step("click", "#pay", ok=False)))
    assert locators(recall(local, "pay")) == []
    local.ingest_records(record(step("click", "#pay")))
    assert locators(recall(local, "pay")) == ["locator('#pay')"]


def test_a_crowd_of_broken_facts_does_not_hide_a_sound_one(local):
    crowd = [f"#pay{n}" for n in range(30)]
    local.ingest_records(*passes(*(step("click", s) for s in [*crowd, "#pay-now-with-a-card"])))
    local.ingest_records(*(run for s in crowd for run in passes(step("click", s, ok=False))))
    found = recall(local, "pay", types=["stable_locator"])
    assert locators(found) == ["locator('#pay-now-with-a-card')"]


def test_one_repair_is_found_among_many_locators_like_its_old_one(indexed):
    crowd = [step("click", "#save", page=f"/form-{n}") for n in range(60)]
    indexed.ingest_records(*passes(*crowd, title="saves everything"))
    tries = [step("click", "#save"), step("click", "#save", ok=False), step("click", "#apply")]
    indexed.ingest_records(*map(record, tries))
    for mode in ("hybrid", "lexical"):
        first = recall(indexed, "How was #save fixed?", mode=mode)["items"][0]
        assert (first["type"], first["locator"]) == ("healing_outcome", "locator('#apply')")


def test_each_error_that_a_runner_printed_finds_its_own_failure(indexed):
    suites = ("kinds", "variants/python-1.66")
    indexed.ingest_corpus(*suites)
    reports = (ElementTree.parse(SHOP / suite / "junit.xml") for suite in suites)
    printed = [
        (case.get("name"), error.text)
        for report in reports
        for case in report.iter("testcase")
        for error in case
        if error.tag in ("failure", "error")
    ]
    assert len(printed) > 15
    for name, error in printed:
        first = recall(indexed, error)["items"][0]
        titles = [run["title"] for run in indexed.call("memory_why", id=first["id"])["runs"]]
        assert first["type"] == "failure_pattern"
        assert any(title in name for title in titles), error
        assert "its element" not in first["text"]


def test_an_error_gets_the_way_out_and_why_gets_the_cause(indexed):
    indexed.ingest_corpus(*STORY)
    note = "Signing in first is a must for #checkout-btn on /cart, as guests never get a basket."
    indexed.call("memory_save_insight", category="selector_tip", content=note)
    error = f"locator.click: Timeout 3000ms exceeded.\nCall log:\n  - waiting for {OLD}"
    repair, *others = recall(indexed, error, includeUnverified=True)["items"]
    assert (repair["type"], repair["locator"]) == ("healing_outcome", NEW)
    assert {"failure_pattern", "insight"} <= {item["type"] for item in others}
    console = f"Running 5 tests using 2 workers\n  1) shop.spec.js:2:1\n{error}\nstored as b71d2132"
    assert recall(indexed, console, mode="lexical")["items"][0]["id"] == repair["id"]
    cause = recall(indexed, f"Why did {OLD} fail?")["items"][0]
    assert (cause["type"], cause["locator"]) == ("failure_pattern", OLD)


def test_a_failure_and_a_route_are_found_by_the_words_on_their_element(local):
    local.ingest_corpus(*STORY[:3])
    for kind in ("failure_pattern", "route_transition"):
        [item] = recall(local, "'Place order'", types=[kind], limit=1)["items"]
        why = local.call("memory_why", id=item["id"], query="'Place order'")
        assert (item["locator"], why["score"]["match"]["coverage"] > 0.6) == (OLD, True)


def test_a_url_finds_its_own_page_and_a_route_its_own_direction(indexed):
    pages = ("/orders", "/orders/17", "/orders")
    indexed.ingest_records(*passes(*(step("click", "#next", page=page) for page in pages)))
    for page, name in (("/orders?tab=2", "/orders"), ("/orders/99?tab=2", "/orders/:id")):
        [first] = recall(indexed, f"next button on {ORIGIN}{page}", limit=1)["items"]
        assert (first["type"], first["pageUrl"]) == ("stable_locator", name)
        [first] = recall(indexed, f"Where can I go from {page}?", limit=1)["items"]
        assert (first["type"], first["pageUrl"]) == ("route_transition", name)
        [first] = recall(indexed, f"what opens {page}", limit=1)["items"]
        assert f" to {name} " in first["text"]


@pytest.mark.parametrize("mode", ["hybrid", "lexical"])
def test_a_locator_comes_before_its_near_spellings(indexed, mode):
    written = [
        "locator('#pay')", "locator('#pay > span')", "locator('#pay').first()",
        "locator('.save')", "locator('button.save')", "getByText('Price (USD)')",
        *(f"getByRole('button', {{ name: '{name}' }})" for name in ("+", "-", "Price (USD)")),
    ]  # fmt: skip
    indexed.ingest_records(*passes(*(step("click", each) for each in written)))
    for each in written:
        assert locators(recall(indexed, f"is {each} still good?", mode=mode))[0] == each


def test_filters_apply_before_the_cut(indexed):
    indexed.ingest_records(
        *passes(*(step("click", f"#save{n}") for n in range(40))),
        *passes(step("click", "#save-all-my-settings", page="/me"), specPath="tests/me.spec.ts"),
    )
    for only in ({"pageUrl": "http://localhost:3000/me"}, {"specPath": "ME.spec"}):
        for query, mode in (("save", "hybrid"), ("save", "lexical"), ("", "hybrid")):
            found = recall(indexed, query, mode=mode, limit=1, **only)
            assert locators(found) == ["locator('#save-all-my-settings')"]
    assert recall(indexed, "save", types=["failure_pattern"])["reason"] == "zero_results"
    assert recall(indexed, "save", pageUrl="/nowhere")["reason"] == "zero_results"


def test_a_note_is_recalled_once_grounded_or_when_asked_for(local):
    local.ingest_records(*passes(step("click", "#pay")))
    spec = "tests/checkout.spec.ts"
    for content in ("Wait for the spinner before #pay on /cart", "The spinner is always slow"):
        local.call("memory_save_insight", category="timing", content=content, specPath=spec)
    [grounded] = recall(local, "spinner", specPath="checkout")["items"]
    assert grounded["verified"]
    assert grounded["evidence"]
    both = recall(local, "spinner", includeUnverified=True)
    assert [item["verified"] for item in both["items"]] == [True, False]
    assert "UNVERIFIED" in both["context"]


def test_why_shows_the_runs_the_edits_and_terms_that_multiply_to_the_score(local):
    local.ingest_corpus(*STORY[:2])
    current = recall(local)["items"][0]
    script = local.root / "pages/cart.page.ts"
    script.write_text(script.read_text() + "// edited\n")
    stale = recall(local)
    assert "STALE" in stale["context"]
    assert stale["items"][0]["score"] < current["score"]

    local.memory.checkout(local.root).watcher.flush()
    why = local.call("memory_why", id=current["id"], query=CHECKOUT)
    assert [run["id"] for run in why["runs"]] == current["evidence"]
    assert (
        [edit["path"] for edit in why["edits"]] == why["changedScripts"] == ["pages/cart.page.ts"]
    )
    names = ("relevance", "support", "recency", "contradictions", "staleness", "outcome")
    product = math.prod(why["score"][name] for name in names)
    assert product == pytest.approx(stale["items"][0]["score"], abs=1e-4)
    with pytest.raises(UsageError, match="no learning"):
        local.call("memory_why", id="loc_nothing")


def test_every_attempt_has_a_reason_and_is_logged_without_its_question(local):
    assert local.call("memory_recall", query="pay")["reason"] == "no_project_id"
    local.ingest_records(*passes(step("click", "#pay")))
    assert recall(local, " ")["reason"] == "no_query"
    assert recall(local, "hunter2")["reason"] == "zero_results"
    for switch, value, reason in ((RECALL, "false", "disabled"), (SHADOW, "true", "shadow")):
        local.environ[switch] = value
        result = recall(local, "pay")
        assert (result["items"], result["context"], result["reason"]) == ([], "", reason)
        del local.environ[switch]

    log = (local.root / ".qamem/recalls.jsonl").read_text()
    shadow = json.loads(log.splitlines()[-1])
    assert "hunter" not in log
    assert shadow["found"]
    assert 0 < shadow["databaseMs"] < shadow["totalMs"]
    reasons = attempts.summary(local.root / ".qamem").reasons
    assert reasons == dict.fromkeys(("no_query", "zero_results", "disabled", "shadow"), 1)


def test_the_log_of_attempts_is_bounded(tmp_path):
    for _ in range(6000):
        attempts.record(
            tmp_path, attempts.RecallAttempt("now", "ok", "hybrid", [], ["x" * 99], 1, 1, 3)
        )
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) < 2.1 * attempts.MAX_BYTES
    assert attempts.summary(tmp_path).total_ms.median == 3


def test_what_is_known_of_one_element_is_one_answer(indexed):
    pages = [f"/{name}" for name in ("cart", "help", "shop", "blog", "jobs", "news")]
    copies = [step("click", "#save-draft", page=page) for page in pages]
    other = step("click", "#save-and-send")
    indexed.ingest_records(*passes(*copies), *passes(other, title="sends"))
    result = recall(indexed, "save button", types=["stable_locator"], limit=2)
    second, first = sorted(result["items"], key=lambda item: item["locator"])
    assert {each["locator"] for each in (first, *first["also"])} == {"locator('#save-draft')"}
    assert len({each["pageUrl"] for each in (first, *first["also"])}) > 1
    assert second["locator"] == "locator('#save-and-send')"
    assert all(each["id"] in result["context"] for each in first["also"])


def test_a_chain_is_about_its_last_element_and_not_about_what_holds_it(indexed):
    tree = "role=tree[name='Folders'] >> "
    chains = [step("click", f"{tree}text={name}") for name in ("Alpha", "Beta", "Gamma")]
    indexed.ingest_records(*passes(*chains, step("click", "role=menuitem[name='New folder']")))
    assert "New folder" in locators(recall(indexed, "folder"))[0]
