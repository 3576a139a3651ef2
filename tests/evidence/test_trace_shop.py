"""The trace reader, held to the shop corpus's answers."""

import json
from collections import Counter

import msgspec
import pytest

from qamem.domain.base import script_hash
from qamem.domain.pages.tree import listed_elements
from tests.support.corpus import SHOP
from tests.support.traces import drafts_in

EXPECTED = json.loads((SHOP / "expected.json").read_text())
STORY = EXPECTED["story"]
TRACED = [run for run in EXPECTED["runs"] if drafts_in(run["folder"])]
# Only a report can tell how these ended: nothing failed in the browser, and no runner was traced.
UNPROVEN = {
    "variants/js-1.40": {"signs in"},
    "variants/python-1.66": {
        "test_signs_in", "test_bare_assert", "test_raises", "test_fallback_locator",
    },
}  # fmt: skip


def observations(folder):
    return [observation for draft in drafts_in(folder) for observation in draft.observations]


def story_counts(facts_of):
    """In how many folders of the story each fact occurs."""
    return Counter(
        fact
        for folder in STORY["order"]
        for fact in {fact for seen in observations(folder) for fact in facts_of(seen)}
    )


def locators(observation, verdict):
    return [(step.page, step.locator) for step in observation.steps if step.verdict == verdict]


@pytest.mark.parametrize("run", TRACED, ids=lambda run: run["folder"])
def test_each_attempt_has_its_status_and_its_failure(run):
    for test in (test for test in run["tests"] if test["status"] != "skipped"):
        title = test["title"].removesuffix("[chromium]")
        attempts = [seen for seen in observations(run["folder"]) if seen.case.title == title]
        attempts.sort(key=lambda seen: seen.at)
        first = attempts[0]
        assert list(first.case.groups) == test["groups"]
        assert first.case.spec.endswith(test["spec"].rpartition("/")[2])
        assert [seen.attempt or 0 for seen in attempts] == list(range(test["attempts"]))
        assert first.expected_to_fail == (test["status"] == "expected_failure")
        assert not first.partial
        if title in UNPROVEN.get(run["folder"], ()):
            assert (first.status, first.failure) == (None, None)
            continue
        assert [seen.status for seen in attempts] == test["attempt_statuses"], title
        failure = first.failure
        assert (failure and failure.kind) == test["failure_class"], title
        assert (failure and failure.locator) == test["failing_locator"], title
        assert (failure and failure.page) == test["failing_page"], title


def test_the_story_has_exactly_its_locators():
    def expected(count):
        return {(e["page"], e["locator"]): e[count] for e in STORY["locators"] if e[count]}

    assert story_counts(lambda seen: locators(seen, "held")) == expected("held_runs")
    assert story_counts(lambda seen: locators(seen, "failed")) == expected("failing_runs")
    passing = story_counts(lambda seen: locators(seen, "held") * (seen.status == "passed"))
    assert passing == expected("passing_runs")


def test_the_story_has_exactly_its_assertions():
    found = story_counts(
        lambda seen: [
            (s.page, s.locator, s.matcher, s.expected) for s in seen.steps if s.matcher and s.ok
        ]
    )
    assert found == {
        (e["page"], e["locator"], e["matcher"], e["expected"] and str(e["expected"])): e[
            "held_runs"
        ]
        for e in STORY["assertions"]
    }


def test_the_story_has_exactly_its_transitions():
    found = story_counts(
        lambda seen: [(t.source, t.target, t.via, t.kind) for t in seen.transitions]
    )
    assert found == {
        (e["from"], e["to"], e["via"], e["kind"]): e["runs"] for e in STORY["transitions"]
    }


def test_the_views_of_the_story_show_its_elements():
    shown = {
        (view.page, *element)
        for draft in drafts_in(STORY["order"][-1])
        for view in draft.views.values()
        for element in listed_elements(view.tree)
    }
    assert {(e["page"], e["role"], e["name"]) for e in STORY["elements"]} <= shown


def test_a_locator_that_never_matched_never_holds():
    for entry in EXPECTED["never_verified"]:
        held = {
            code for seen in observations(entry["folder"]) for _, code in locators(seen, "held")
        }
        assert entry["locator"] not in held


@pytest.mark.parametrize("run", TRACED, ids=lambda run: run["folder"])
def test_nothing_secret_or_typed_is_left(run):
    for draft in drafts_in(run["folder"]):
        records = draft.secrets.scrub((*draft.observations, *draft.views.values()))
        stored = msgspec.json.encode(records).decode()
        for value in ("ada@example.test", "AB1 2CD", *(s["value"] for s in EXPECTED["secrets"])):
            assert value not in stored


def test_every_secret_of_the_corpus_is_found():
    found = {value for draft in drafts_in("kinds") for value in draft.secrets}
    assert found == {secret["value"] for secret in EXPECTED["secrets"]}


def test_only_a_missing_or_ambiguous_element_counts_against_a_locator():
    causes = {
        seen.failure.cause: seen.steps[seen.failure.step].verdict
        for seen in observations("kinds")
        if seen.failure and seen.failure.locator
    }
    assert causes == {
        "missing": "failed",
        "ambiguous": "failed",
        "wrong_value": None,
        "not_actionable": None,
        "http_error": None,
    }


def test_a_failure_keeps_the_status_the_error_and_the_state_of_its_page():
    (draft,) = (d for d in drafts_in("kinds") if "500 page" in d.observations[0].case.title)
    failure = draft.observations[0].failure
    assert failure.http_status == 500
    assert failure.page_error == "ReferenceError: missingFunction is not defined"
    assert ("heading", "Server error") in listed_elements(draft.views[failure.view].tree)


def test_a_step_names_its_line_its_timeout_and_its_element():
    (seen,) = (s for s in observations("story/01-pass") if s.case.title == "places an order")
    (step,) = (step for step in seen.steps if step.selector == "#checkout-btn")
    assert step.file.endswith("pages/cart.page.ts")
    assert (step.line, step.timeout_ms) == (13, 3000)
    assert (step.element.role, step.element.name) == ("button", "Place order")


@pytest.mark.parametrize(
    ("folder", "script"),
    [
        ("story/01-pass", "pages/cart.page.ts"),
        ("variants/js-1.40", "small/small.spec.ts"),
        ("variants/python-1.66", "tests/test_small.py"),
    ],
)
def test_scripts_are_hashed_from_the_embedded_sources(folder, script):
    hashes = {
        content
        for seen in observations(folder)
        for path, content in seen.scripts.items()
        if path.endswith(script)
    }
    assert hashes == {script_hash((SHOP / folder / "sources" / script).read_bytes())}


def test_a_script_that_is_not_embedded_has_no_hash():
    for seen in observations("variants/js-1.66-trace-lean"):
        assert list(seen.scripts.values()) == [None]
