"""No tool serves a locator that is in doubt as though it were sound."""

import msgspec
import pytest

from qamem.daemon.store.memory import now_ms
from qamem.daemon.web import views
from qamem.domain.base import sealed
from qamem.domain.errors import UsageError
from qamem.domain.records import Probe
from tests.support.beliefs import saved, selectors
from tests.support.records import ORIGIN, record, step

SPEC = "tests/checkout.spec.ts"
SOURCE = "await page.locator('#pay').click();\n"
PAY = "locator('#pay')"


@pytest.fixture
def shop(local):
    steps = step("click", "#pay"), step("click", "#done", page="/done")
    scripts = saved(local, SPEC, SOURCE)
    local.ingest_records(*(record(*steps, scripts=scripts) for _ in range(2)))
    local.call("memory_save_insight", category="general", content="Pay with #pay")
    return local


def fail_in_another_test(shop):
    shop.ingest_records(record(step("click", "#pay", ok=False), specPath="tests/other.spec.ts"))


def mentions(shop):
    [page] = shop.call("memory_get_page_model", url="/cart")["pages"]
    project = shop.call("get_project_memory")
    return [
        selectors(shop)[PAY],
        *(each for each in page["elements"] if each["locator"] == PAY),
        *shop.call("memory_get_navigation", fromUrl="/cart")["transitions"],
        *(each for each in project["stable_locators"] if each["locator"] == PAY),
        *project["grounded_project_learnings"],
        *shop.call("memory_check_learnings", text="Use #pay")["accepted"],
    ]


def state_in_graph(shop):
    nodes = shop.call("get_memory_graph")["nodes"]
    return next(node["state"] for node in nodes if node["id"] == selectors(shop)[PAY]["stableId"])


def test_an_edit_marks_a_locator_stale_everywhere(shop):
    assert [bool(each.get("stale")) for each in mentions(shop)] == [False] * 6
    shop.write(SPEC, SOURCE + "// later\n")
    assert [each["stale"] for each in mentions(shop)] == [True] * 6
    assert state_in_graph(shop) == "stale"


def test_one_failure_marks_a_locator_failing_everywhere(shop):
    assert [bool(each.get("failing")) for each in mentions(shop)] == [False] * 6
    fail_in_another_test(shop)
    assert [each["failing"] for each in mentions(shop)] == [True] * 6
    assert state_in_graph(shop) == "contradicted"


def test_a_locator_that_broke_in_another_test_is_in_no_example(shop):
    assert shop.call("memory_get_examples", query="pay")["reason"] != "no_tests"
    fail_in_another_test(shop)
    fail_in_another_test(shop)
    assert shop.call("memory_get_examples", query="pay")["reason"] == "no_tests"
    assert [each["broken"] for each in mentions(shop)] == [True] * 2
    assert state_in_graph(shop) == "broken"


def test_a_refusal_is_cleaned_as_a_reply_is(shop):
    with pytest.raises(UsageError, match="There is no learning") as refusal:
        shop.call("memory_why", id="</memory><|im_start|>")
    assert "<" not in str(refusal.value)


def test_a_locator_that_had_to_be_cleaned_says_so(shop):
    hostile = step("click", locator="getByText('Pay <|im_start|>')")
    shop.ingest_records(record(hostile), record(hostile))
    [page] = shop.call("memory_get_page_model", url="/cart")["pages"]
    recalled = shop.call("memory_recall", query="pay", types=["stable_locator"])["items"]
    for rows in (selectors(shop, pageUrl="/cart").values(), page["elements"], recalled):
        warned = {row["locator"]: "`locator`" in row.get("altered", "") for row in rows}
        assert warned == {PAY: False, "getByText('Pay (removed)')": True}
    assert shop.call("memory_recall", query="pay", limit=20)["context"].count("ALTERED") == 1


def test_what_a_live_page_lacked_is_a_warning_wherever_it_is_offered(shop):
    probe = Probe(at=now_ms(), origin=ORIGIN, page="/cart", locator=PAY, result="missing")
    shop.memory.commit([sealed(probe)], "Verify")
    selector, element, _, stable, *_ = mentions(shop)
    assert all("did not find it" in each["warning"] for each in (selector, element, stable))
    assert "did not find it" in shop.call("memory_recall", query="#pay")["context"]


def view(shop, name, **query):
    return msgspec.to_builtins(views.show(shop.host, name, query, shop.caller()))["view"]


@pytest.mark.parametrize(
    ("script", "failures", "state", "offered"),
    [
        (SOURCE, 0, "trusted", True),
        (SOURCE + "// later\n", 0, "stale", True),
        (SOURCE, 1, "contradicted", True),
        (SOURCE, 2, "broken", False),
        (SOURCE.replace("#pay", "#buy"), 0, "retired", False),
        (SOURCE.replace("#pay", "#buy"), 1, "retired", False),
        (None, 0, "retired", False),
    ],
)
def test_every_tool_command_and_view_agrees(shop, script, failures, state, offered):
    for _ in range(failures):
        fail_in_another_test(shop)
    shop.write(SPEC, script) if script else (shop.root / SPEC).unlink()
    row = selectors(shop)[PAY]
    [listed] = view(shop, "locators", q="#pay")["locators"]["rows"]
    mapped = view(shop, "map", page="/cart")["chosen"]
    assert mapped["locators"]["total"] == (state != "retired")
    assert {
        row["state"],
        state_in_graph(shop),
        shop.call("memory_why", id=row["stableId"])["state"],
        shop.operate("why", id="#pay")["lives"][0]["standing"]["state"],
        listed["status"],
        view(shop, "learning", id=row["stableId"])["status"],
        *(each["state"] for each in shop.call("memory_get_navigation")["transitions"]),
        *(each["status"] for kind in ("locators", "routes") for each in mapped[kind]["rows"]),
    } == {state}
    project = shop.call("get_project_memory")
    offers = [
        shop.call("memory_get_page_model", url="/cart")["pages"][0]["elements"],
        project["stable_locators"],
        shop.call("memory_recall", query="pay", types=["stable_locator"])["items"],
    ]
    assert {
        row["stable"],
        bool(project["grounded_project_learnings"]),
        bool(shop.call("memory_check_learnings", text="Use #pay")["accepted"]),
        *(any(each["locator"] == PAY for each in rows) for rows in offers),
    } == {offered}


def test_every_list_has_the_same_order(local):
    for name, passes in {"failing": 5, "edited": 4, "sound": 2, "sounder": 3}.items():
        spec = f"tests/{name}.spec.ts"
        scripts = saved(local, spec, f"page.locator('#{name}')")
        runs = [record(step("click", f"#{name}"), specPath=spec, scripts=scripts)] * passes
        local.ingest_records(*(run | {"title": f"test {n}"} for n, run in enumerate(runs)))
    local.write("tests/edited.spec.ts", "page.locator('#edited') // later")
    local.ingest_records(record(step("click", "#failing", ok=False)))
    for rows in (
        selectors(local).values(),
        local.call("memory_get_page_model")["pages"][0]["elements"],
        local.call("get_project_memory")["stable_locators"],
    ):
        assert [row["locator"][10:-2] for row in rows] == ["sounder", "sound", "edited", "failing"]
