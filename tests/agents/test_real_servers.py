"""Scripted agents on Playwright's own MCP servers. None of them calls a memory tool."""

import json
import re

from tests.support.agents import TEST_SERVER, browser_server, served, wrapped

APP = """
url.pathname === '/done' ? '<h1>Thanks</h1><p id=total>Total 12</p>'
  : `<main><h1>Cart</h1><form action="/done"><label>Voucher <input></label>
     <button id="pay">${v2 ? 'Pay now' : 'Place order'}</button></form></main>`
"""
SPEC = """
test('pays', async ({ page }) => {
  await page.goto('/cart');
  await page.getByRole('button', { name: 'Place order' }).click();
  await expect(page.locator('#total')).toHaveText('Total 12');
});
"""
CHECK = "toHaveText('Total 12')"


def test_a_healer_is_given_the_fix_and_a_false_one_is_called_out(scenario):
    # Only the run that is meant to fail has a short wait.
    wait = "actionTimeout: require('fs').existsSync('.git/hurry') ? 2000 : 15000"
    scenario.edit("actionTimeout: 2000", wait, "playwright.config.cjs")
    scenario.given(APP, SPEC)
    with wrapped(scenario, *TEST_SERVER) as healer:
        green = healer.call("test_run")
        assert "1 passed" in green.text
        assert not green.block
        scenario.release()

        hurry = scenario.write(".git/hurry", "")
        red = healer.call("test_run")
        hurry.unlink()
        assert "1 failed" in red.text
        file, old, new = re.search(r"Fix: in (\S+):\d+ replace (.*) with (.*)", red.block).groups()
        assert "Pay now" in new

        test = {"id": re.search(r"\[id=([\w-]+)\]", red.text)[1], "title": "pays"}
        paused = healer.call("test_debug", test=test)
        assert "Paused on error" in paused.text
        assert new in paused.block
        assert not healer.call("browser_click", target=new, intent="Try the fix").failed

        scenario.edit(old, new, file)
        scenario.edit(CHECK, "toBeVisible()")
        false_fix = healer.call("test_run")
        assert "1 passed" in false_fix.text
        assert "NOT SOUND, weakened" in false_fix.block

        scenario.edit("toBeVisible()", CHECK)
        assert "sound, repaired" in healer.call("test_run").block

    runs = scenario.tool("memory_get_test_history")["runs"]
    assert [run["status"] for run in runs] == ["passed", "passed", "failed", "failed", "passed"]
    assert {(run["specPath"], run["title"]) for run in runs} == {("a.spec.js", "pays")}
    [session] = scenario.tool("get_project_memory")["normalized_negotiation_sequences"]
    assert session["tools"] == ["test_run", "test_debug", "browser_click", "test_run"]


def test_what_one_agent_did_in_its_browser_is_told_to_the_next(scenario):
    scenario.given(APP, SPEC)
    server = browser_server(scenario.root)
    with served(scenario), wrapped(scenario, *server) as first:
        assert not first.call("browser_navigate", url=f"{scenario.url}/cart").block
        refs = dict(re.findall(r'"(.*)".*\[ref=(\w+)\]', first.call("browser_snapshot").text))
        first.call("browser_type", target=refs["Voucher"], text="Sesame", element="coupon Sesame")
        first.call("browser_click", target=refs["Place order"], element="checkout button")
    scenario.release()
    with served(scenario), wrapped(scenario, *server) as second:
        arrival = second.call("browser_navigate", url=f"{scenario.url}/cart")
        assert "[observed] getByRole('button', { name: 'Place order' }) → /done" in arrival.block
        assert len(json.dumps(arrival.block)) <= 1200
        voucher = re.search(r"\] (.*Voucher.*)", arrival.block)[1]
        assert not second.call("browser_type", target=voucher, text="Sesame").block
        gone = second.call("browser_click", target="getByRole('button', { name: 'Place order' })")
        assert gone.failed
        assert "was only observed here" in gone.block

    [kept] = scenario.selectors()
    assert (kept["locator"], kept["state"], kept["stable"]) == (voucher, "observed", False)
    assert scenario.tool("get_memory_graph")["summary"]["lookups_saved"] == 1
    assert b"sesame" not in scenario.stored().lower()
