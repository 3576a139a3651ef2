"""The shop's story, from real traces and reports to the tools' answers."""

import json
import random
from collections import defaultdict

import pytest

from qamem.domain.learning import policy
from qamem.rollups import lookups
from tests.support.beliefs import beliefs, contents, equals_a_rebuild, facts, selectors
from tests.support.corpus import SHOP, put_sources

EXPECTED = json.loads((SHOP / "expected.json").read_text())
STORY = EXPECTED["story"]
OLD, NEW = "locator('#checkout-btn')", "getByRole('button', { name: 'Place order' })"


@pytest.fixture
def story(local):
    """The whole story, and which of its folders each run came from."""
    local.folder_of = {}
    for folder in STORY["order"]:
        local.ingest_corpus(folder)
        for run in local.call("memory_get_test_history", limit=100)["runs"]:
            local.folder_of.setdefault(run["id"], folder)
    return local


def marks_of(story, kind):
    """Each fact with its runs by mark."""
    with story.memory.read() as reader:
        for learning in list(lookups.best_facts(reader.view, kind)):
            runs = defaultdict(list)
            for row in lookups.latest_marks(reader.view, learning.id, 1000):
                runs[row.mark].append(story.folder_of[row.run])
            yield learning, runs


def test_locators_assertions_and_transitions_are_the_expected_ones(story):
    assert {
        (each.fact.page, each.fact.locator): (
            len(set(runs["support"])),
            len({*runs["support"], *runs["held"]}),
            each.tally.failures,
            "failed" if each.tally.streak else "held",
        )
        for each, runs in marks_of(story, "stable_locator")
    } == {
        (e["page"], e["locator"]): (
            e["passing_runs"], e["held_runs"], e["failures"], e["last_outcome"]
        )
        for e in STORY["locators"]
    }  # fmt: skip
    assert {
        (a.fact.page, a.fact.locator, a.fact.matcher, str(a.fact.expected)): len(
            {*runs["support"], *runs["held"]}
        )
        for a, runs in marks_of(story, "assertion_pattern")
    } == {
        (e["page"], e["locator"], e["matcher"], str(e["expected"])): e["held_runs"]
        for e in STORY["assertions"]
    }
    assert {
        (t.fact.page, t.fact.target, t.fact.locator, t.fact.kind): len(set(runs["support"]))
        for t, runs in marks_of(story, "route_transition")
    } == {(e["from"], e["to"], e["via"], e["kind"]): e["runs"] for e in STORY["transitions"]}


def test_the_repair_is_the_only_healing_and_the_wrong_fix_is_remembered(story):
    [repair], [expected] = beliefs(story, "healing_outcome"), STORY["healings"]
    fact = repair.learning.fact
    assert (fact.kind, fact.page, fact.old_locator, fact.locator, list(fact.tried)) == (
        "locator", expected["page"], expected["old"], expected["new"], expected["wrong_fixes"]
    )  # fmt: skip
    cited = [story.folder_of[run] for run in repair.evidence]
    assert cited == [expected["repaired_in"], expected["first_failed_in"]]
    assert policy.state_of(repair) == "trusted"
    assert [fix.locator for fix in facts(story, "failed_fix")] == expected["wrong_fixes"]


def test_the_tools_offer_the_repair_and_put_what_broke_last(story):
    cart = selectors(story, pageUrl="https://shop.example/cart?coupon=1")
    assert set(list(cart)[-2:]) == {OLD, "locator('.checkout-button')"}
    assert [row["broken"] for row in cart.values()][-3:] == [False, True, True]
    assert (cart[NEW]["stable"], cart[NEW]["stale"], cart[NEW]["role"]) == (True, False, "button")
    ways = story.call("memory_get_navigation", fromUrl="/CART")["transitions"]
    assert [(way["via"], way["broken"]) for way in ways][-2:] == [(NEW, False), (OLD, True)]
    pages = story.call("memory_get_page_model")["pages"]
    known = {(p["url"], e["role"], e["name"]): e["locator"] for p in pages for e in p["elements"]}
    assert {(e["page"], e["role"], e["name"]) for e in STORY["elements"]} <= known.keys()
    assert known["/cart", "button", "Place order"] == NEW
    assert OLD not in known.values()


def test_any_order_of_artefacts_gives_the_same_memory_as_a_rebuild(story, make_local):
    other = make_local()
    put_sources(STORY["order"][-1], other.root)
    pieces = [
        path
        for folder in STORY["order"]
        for path in (SHOP / folder).iterdir()
        if path.name in ("results.json", "junit.xml", "test-results", "blob-report")
    ]
    random.Random(1).shuffle(pieces)
    for piece in pieces:
        other.operate("ingest", paths=[str(piece)])
    for tool in ("selectors", "navigation", "page_model"):
        name = f"memory_get_{tool}"
        assert other.call(name, limit=1000) == story.call(name, limit=1000)
    assert facts(other, "healing_outcome") == facts(story, "healing_outcome")
    assert other.memory.run_count() == story.memory.run_count() == 35
    assert equals_a_rebuild(story) and equals_a_rebuild(other)


def test_ingesting_again_adds_nothing_and_commits_nothing(local):
    first = local.ingest_corpus("story/01-pass")
    before = contents(local)
    again = local.ingest_corpus("story/01-pass")
    assert (first["added"], first["duplicates"], first["rejected"]) == (5, 0, [])
    assert (again["added"], again["duplicates"], again["commit"]) == (0, 5, None)
    assert (local.memory.store.head(), contents(local)) == (first["commit"], before)
    assert local.memory.store.log(1)[0].message == "Ingest 5 runs of 2 specs: 5 passed"


def test_a_run_id_still_resolves_once_other_artefacts_have_joined_it(local):
    put_sources("story/03-broken", local.root)
    local.operate("ingest", paths=[str(SHOP / "story/03-broken/junit.xml")])
    early = local.call("memory_get_test_history")["runs"]
    result = local.ingest_corpus("story/03-broken")
    assert (result["added"], result["enriched"]) == (0, 5)
    with local.memory.read() as reader:
        assert [reader.view.run(r["id"]).case.title for r in early] == [r["title"] for r in early]


def test_a_report_alone_counts_against_the_locator_that_traces_proved(local):
    local.ingest_corpus("story/01-pass", "story/02-pass")
    for folder in ("03-broken", "04-broken-again"):
        local.operate("ingest", paths=[str(SHOP / "story" / folder / "results.json")])
    row = selectors(local)[OLD]
    assert (row["pageUrl"], row["failureCount"], row["broken"]) == ("/cart", 2, True)


def test_nothing_unproven_is_believed_and_no_secret_is_kept(local):
    local.ingest_corpus(*(run["folder"] for run in EXPECTED["runs"]))
    local.reopen()
    held = {locator for locator, row in selectors(local).items() if row["successCount"]}
    checked = {fact.locator for fact in facts(local, "assertion_pattern")}
    assert (held | checked).isdisjoint(each["locator"] for each in EXPECTED["never_verified"])
    stored = repr(local.memory.store.changes(None, local.memory.store.head())).encode()
    stored += b"".join(p.read_bytes() for p in (local.root / ".qamem").iterdir() if p.is_file())
    assert [each for each in EXPECTED["secrets"] if each["value"].encode() in stored] == []


def test_only_a_locator_that_was_the_cause_is_blamed(local):
    local.ingest_corpus("kinds")
    blamed = {locator for locator, row in selectors(local).items() if row["failureCount"]}
    assert blamed == {
        "getByRole('button', { name: 'Add to cart' })",
        "getByRole('heading', { name: 'Special offers' })",
        "getByRole('button', { name: 'Log in' })",
        "locator('#wishlist')",
        "locator('#accept-cookies')",
        "locator('#compare')",
    }
    assert facts(local, "healing_outcome") == []
