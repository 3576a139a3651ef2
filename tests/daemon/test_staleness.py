"""Edits and failures lower a learning's standing, and undoing them restores it."""

import pytest

from qamem.domain.learning import policy
from tests.support.beliefs import beliefs, equals_a_rebuild, saved, selectors
from tests.support.records import record, step
from tests.support.waiting import wait_until

SPEC, PAGE = "tests/checkout.spec.ts", "pages/cart.ts"
SOURCE = "export const pay = (page) => page.locator('#pay').click();\n"
PASS, FAIL = step("click", "#pay"), step("click", "#pay", ok=False)


@pytest.fixture
def shop(local):
    local.scripts = saved(local, SPEC, "await pay(page);\n") | saved(local, PAGE, SOURCE)
    local.ingest_records(*(record(PASS, scripts=local.scripts) for _ in range(2)))
    return local


def standing(workspace):
    [belief] = beliefs(workspace, "stable_locator")
    return belief.freshness


def messages(workspace):
    return [commit.message for commit in workspace.memory.store.log(10)]


def test_the_very_next_call_sees_an_edit_and_its_undoing(shop):
    for text, expected in [
        (SOURCE + "// later\n", "edited"),
        (SOURCE.replace("#pay", "#pay-now"), "removed"),
        (SOURCE, "current"),
        (SOURCE.replace("\n", "\r\n"), "current"),
    ]:
        shop.write(PAGE, text)
        assert standing(shop) == expected


def test_renaming_a_page_object_makes_it_stale_and_passing_again_restores_it(shop):
    (shop.root / PAGE).rename(shop.root / "pages/basket.ts")
    assert standing(shop) == "removed"
    scripts = {SPEC: shop.scripts[SPEC], "pages/basket.ts": shop.scripts[PAGE]}
    shop.ingest_records(record(PASS, scripts=scripts))
    assert standing(shop) == "current"


def test_a_save_becomes_a_commit_with_no_command_run(shop):
    shop.write(PAGE, SOURCE + "// later\n")
    wait_until(lambda: messages(shop)[0] == f"Edit {PAGE}: 1 learning gone stale")
    shop.write(PAGE, SOURCE)
    wait_until(lambda: messages(shop)[0] == f"Edit {PAGE}: 1 learning current again")


def test_a_touch_and_an_uncited_file_commit_nothing(shop):
    before = messages(shop)
    shop.write(PAGE, SOURCE)
    shop.write("pages/other.ts", "anything")
    shop.memory.checkout(None).watcher.flush()
    assert messages(shop) == before


def test_edits_made_while_the_daemon_was_down_are_one_commit(shop):
    before = messages(shop)
    shop.reopen()
    shop.write(PAGE, SOURCE + "// later\n")
    (shop.root / SPEC).unlink()
    assert messages(shop) == [f"Edit {PAGE}, Delete {SPEC}: 1 learning gone stale", *before]


def test_a_branch_switch_of_five_thousand_files_is_one_commit(local):
    paths = [f"tests/{number % 50}/{number}.ts" for number in range(5000)]
    scripts = [saved(local, path, "old") for path in paths]
    sets = [{k: v for one in scripts[n::50] for k, v in one.items()} for n in range(50)]
    local.ingest_records(*(record(PASS, specPath=min(each), scripts=each) for each in sets))
    before = messages(local)
    for path in paths:
        local.write(path, "new")
    wait_until(lambda: messages(local) != before)
    assert messages(local) == ["Edit 5000 scripts: 1 learning gone stale", *before]


def test_a_run_whose_scripts_are_unknown_is_not_current(local):
    local.write(SPEC, SOURCE)
    local.ingest_records(record(PASS), record(PASS))
    assert standing(local) == "unknown"


def test_the_past_is_judged_by_the_scripts_of_its_day(shop):
    then = shop.memory.store.head()
    shop.write(PAGE, SOURCE + "// later\n")
    [now] = beliefs(shop, "stable_locator")
    with shop.memory.read(as_of=then) as past:
        assert (now.stale, past.judge(past.view.learning(now.learning.id)).stale) == (True, False)


def test_repeated_failures_break_a_locator_and_a_pass_revives_it(shop):
    states = []
    for each in (FAIL, FAIL, PASS):
        shop.ingest_records(record(each, scripts=shop.scripts))
        states += [policy.state_of(belief) for belief in beliefs(shop, "stable_locator")]
    assert states == ["contradicted", "broken", "trusted"]
    row = selectors(shop)["locator('#pay')"]
    assert (row["successCount"], row["failureCount"], row["stable"]) == (3, 2, True)


def test_a_locator_that_a_fallback_keeps_covering_for_is_broken(shop):
    missed = FAIL | {"error": record(FAIL)["error"]}
    for _ in range(2):
        shop.ingest_records(record(missed, step("click", "#buy"), status="passed", error=None))
    row = selectors(shop)["locator('#pay')"]
    assert (row["broken"], row["failureCount"]) == (True, 0)


def test_any_version_that_once_passed_is_current_until_its_run_is_reverted(shop):
    commits = []
    for version in range(25):
        scripts = shop.scripts | saved(shop, PAGE, f"{SOURCE}// {version}\n")
        commits.append(shop.ingest_records(record(PASS, scripts=scripts))["commit"])
    shop.write(PAGE, f"{SOURCE}// 1\n")
    assert standing(shop) == "current"
    shop.operate("revert", ref=commits[1])
    assert standing(shop) == "edited"
    assert equals_a_rebuild(shop)
    with shop.memory.read() as reader:
        [belief] = beliefs(shop, "stable_locator")
        assert reader.view.files_behind(belief.learning) == [[PAGE, SPEC]]


def test_a_save_is_not_committed_until_a_caller_has_writing_on(shop):
    switch = "PROJECT_MEMORY_LEARNINGS_WRITE_ENABLED"
    before = messages(shop)
    shop.environ[switch] = "false"
    shop.call("memory_get_selectors")
    shop.write(PAGE, SOURCE + "// later\n")
    shop.memory.checkout(None).watcher.flush()
    assert (standing(shop), messages(shop)) == ("edited", before)
    shop.reopen()
    assert messages(shop) == before
    del shop.environ[switch]
    shop.call("memory_get_selectors")
    wait_until(lambda: messages(shop)[0].startswith(f"Edit {PAGE}"))


def test_a_locator_that_its_script_never_spelled_out_is_stale_until_a_pass_without_it(local):
    source = "page.locator(selectors.of('pay')).click(); page.locator('#back').click();"
    scripts = saved(local, SPEC, source)
    local.ingest_records(*(record(PASS, step("click", "#back"), scripts=scripts) for _ in range(2)))
    scripts = saved(local, SPEC, source.replace("#back", "#home"))
    states = {locator: row["state"] for locator, row in selectors(local).items()}
    assert states == {"locator('#pay')": "stale", "locator('#back')": "retired"}
    local.ingest_records(record(step("click", "#home"), scripts=scripts))
    assert selectors(local)["locator('#pay')"]["state"] == "retired"
