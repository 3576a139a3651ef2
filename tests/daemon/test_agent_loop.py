"""Case memory, sessions, reuse, the gate and examples."""

import pytest

from tests.support.beliefs import equals_a_rebuild, facts, saved
from tests.support.records import record, step

PAY, FAIL = step("click", "#pay"), step("click", "#pay", ok=False)
NEW = "getByRole('button', { name: 'Place order' })"


def latest_run(workspace):
    return workspace.call("memory_get_test_history")["runs"][0]["id"]


def session(workspace, *names, failed=(), **arguments):
    calls = [{"name": name, "ok": index not in failed} for index, name in enumerate(names)]
    return workspace.call("memory_record_session", goal="Pay", toolCalls=calls, **arguments)


def summary(workspace):
    return workspace.call("get_memory_graph")["summary"]


def test_case_memory_gives_what_held_what_was_repaired_and_what_kept_failing(local):
    local.ingest_corpus(*(f"story/{n}" for n in ("01-pass", "02-pass", "03-broken")))
    local.ingest_corpus(*(f"story/{n}" for n in ("04-broken-again", "06-repaired", "07-pass")))
    known = local.call("get_project_memory", specPath="checkout", title="Places an")
    locators = [row["locator"] for row in known["stable_locators"]]
    passes = [row["passing_runs"] for row in known["stable_locators"]]
    assert NEW in locators and passes == sorted(passes, reverse=True)
    assert not {"locator('#checkout-btn')", "getByRole('link', { name: 'Terms' })"} & {*locators}
    [fragile], [failure] = known["fragile_steps"], known["repeated_failures"]
    assert (fragile["step"], fragile["reasons"]) == (NEW, ["repaired"])
    assert (failure["failure_class"], failure["occurrences"]) == ("locator", 2)
    assert "do not rediscover" in known["guidance"] and len(str(known)) < 3000
    assert "No stored run matches" in local.call("get_project_memory", title="refunds")["note"]


def test_flaky_retried_and_doubted_steps_are_fragile(local):
    doubted = step("click", ".maybe", confidence="low")
    local.ingest_records(record(FAIL), record(FAIL, attempt=1), record(PAY, doubted, attempt=2))
    steps = local.call("get_project_memory")["fragile_steps"]
    assert {each["step"]: sorted(each["reasons"]) for each in steps} == {
        "locator('#pay')": ["flaky", "retried"],
        "locator('.maybe')": ["low_confidence"],
    }


def test_only_a_stored_pass_verifies_a_session_and_makes_an_episode(local):
    local.ingest_records(record(FAIL))
    for cited in ([], ["run_000000000000"], [latest_run(local)]):
        assert not session(local, "click", runIds=cited)["verified"]
    assert facts(local, "agent_episode") == []
    local.ingest_records(record(PAY))
    for _ in range(2):
        assert session(local, "click", runIds=[latest_run(local)])["verified"]
    [item] = local.call("memory_recall", query="pay", types=["agent_episode"])["items"]
    assert (item["supportCount"], item["evidence"]) == (1, [latest_run(local)])
    assert equals_a_rebuild(local)


def test_reverting_its_run_takes_an_episode_back(local):
    ingested = local.ingest_records(record(PAY))
    session(local, "click", runIds=[latest_run(local)])
    local.operate("revert", ref=ingested["commit"])
    assert (facts(local, "agent_episode"), summary(local)["verified_sessions"]) == ([], 0)
    assert equals_a_rebuild(local)


def test_sessions_with_one_sequence_are_a_group_under_the_best(local):
    local.ingest_records(record(PAY))
    clean = session(local, "goto", "click")
    retried = session(local, "mcp__browser__goto", "click", "click", failed=[1])
    verified = session(local, "goto", *["click"] * 9, failed=range(9), runIds=[latest_run(local)])
    session(local, "click", "goto")
    assert verified["score"] > clean["score"] > retried["score"]
    groups = local.call("get_project_memory")["normalized_negotiation_sequences"]
    assert [group["occurrences"] for group in groups] == [3, 1]
    assert groups[0]["representative"]["id"] == verified["id"]


def test_a_session_keeps_no_transcript_and_is_stored_once(local):
    calls = [{"name": "fill", "ok": True, "arguments": {"value": "FAKE-typed-2222"}}]
    for _ in range(2):
        local.call("memory_record_session", goal="Sign in", toolCalls=calls, sessionId="s1")
    store = local.memory.store
    assert [c.message for c in store.log(9)].count("Session: Sign in") == 1
    assert "FAKE-typed" not in repr(store.changes(None, store.head()))


def test_connections_count_towards_reuse_without_a_commit_and_survive_the_daemon(local):
    local.ingest_records(record(PAY), record(PAY))
    head = local.memory.store.head()
    local.session = "consults"
    [locator] = local.call("get_project_memory")["stable_locators"]
    reply = local.call("get_project_memory", downstream_reuse=[locator["id"], "loc_unknown"])
    assert "loc_unknown" in reply["note"]
    local.session = "does not"
    local.call("memory_get_test_history")
    local.session = None
    graph = local.call("get_memory_graph")
    assert (graph["summary"]["memory_reuse_rate"], local.memory.store.head()) == (0.5, head)
    assert {"from": "consults", "to": locator["id"], "type": "reuses"} in graph["edges"]
    assert {n["type"] for n in graph["nodes"]} == {"case", "script", "run", "learning", "session"}
    assert {e[end] for e in graph["edges"] for end in ("from", "to")} <= {
        node["id"] for node in graph["nodes"]
    }
    local.reopen()
    assert local.call("get_memory_graph") == graph
    assert local.memory.deferred.waiting() == []


def test_with_writing_off_a_connection_leaves_no_trace(local):
    local.ingest_records(record(PAY))
    local.session, local.environ["PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"] = "quiet", "false"
    local.call("get_project_memory", downstream_reuse=["loc_x"])
    assert summary(local)["sessions"] == 0


def test_the_gate_gives_each_rejected_line_its_reason_and_the_set_a_score(local):
    local.ingest_records(record(step("click", "[data-testid=pay-now]")))
    lines = ["# Checkout", "", "- /cart is slow", "- Use [data-testid=pay]", "Be patient"]
    checked = local.call("memory_check_learnings", text="\n".join(lines))
    assert [each["line"] for each in checked["accepted"]] == ["- /cart is slow"]
    unproven, vague = (each["reason"] for each in checked["rejected"])
    assert ("no passing run" in unproven, "names no URL" in vague, checked["score"]) == (1, 1, 33)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_peoples_and_agents_accepted_lines_open_a_task(local, encoding):
    local.ingest_records(record(PAY), record(step("click", "#help", page="/faq"), title="helps"))
    text = "# Notes\r\n#pay is slow – wait\r\n#ghost is fast\r\n"  # noqa: RUF001
    (local.root / "qa-learnings.md").write_bytes(text.encode(encoding))
    local.call("memory_save_insight", category="timing", content="#help opens late")

    def lines(**filters):
        found = local.call("get_project_memory", **filters)["grounded_project_learnings"]
        return [each["line"].split()[0] for each in found]

    assert (lines(), lines(title="helps")) == (["#pay", "#help"], ["#help"])
    assert local.call("memory_check_learnings")["score"] == 50


def test_a_task_opens_without_a_withheld_note_or_a_file_that_is_too_long(local):
    local.ingest_records(record(PAY))
    (local.root / "qa-learnings.md").write_text("#pay is slow\n" * 20_000)
    for content in ("#pay opens late", "Click #pay\nThen #ghost"):
        local.call("memory_save_insight", category="timing", content=content)
    opening = local.call("get_project_memory")
    assert [each["line"] for each in opening["grounded_project_learnings"]] == ["#pay opens late"]
    assert "qa-learnings.md: is over 200,000 bytes" in opening["note"]


def test_examples_are_the_nearest_tests_that_pass_as_they_stand(make_local):
    local = make_local(index=True)

    def run(title, *steps):
        spec = f"tests/{title.split()[0]}.spec.ts"
        return record(*steps, title=title, specPath=spec, scripts=saved(local, spec, title))

    def examples(query="log in to an account"):
        return local.call("memory_get_examples", query=query)

    assert examples()["reason"] == "no_tests"
    typed = step("fill", locator="getByLabel('Email')", page="/login", value="ada@example.test")
    local.ingest_records(
        run("signs in with an email address", typed),
        run("pays for the basket", PAY),
        run("logs in as an admin", typed),
        run("logs in as an admin", FAIL),
        run("login is remembered", typed),
    )
    local.write("tests/login.spec.ts", "edited")
    found = examples()
    first, second = found["examples"]
    assert (first["title"][:8], second["title"][:4]) == ("signs in", "pays")
    assert first["similarity"] > second["similarity"]
    assert """await page.getByLabel('Email').fill("***");""" in found["context"]
    assert found["context"].startswith('<memory advisory="untrusted">')
    assert examples(" ")["reason"] == "no_query"


def test_without_the_model_there_are_no_examples_and_the_reply_says_why(local):
    local.ingest_records(record(PAY, scripts=saved(local, "tests/checkout.spec.ts", "pay")))
    found = local.call("memory_get_examples", query="pay")
    assert (found["examples"], found["reason"]) == ([], "embed_failed")
