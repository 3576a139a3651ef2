"""Each guide's own commands, and the README's exchange, on a real suite."""

import json
import re
import shutil

import pytest

from tests.support.agents import TEST_SERVER, connected
from tests.support.guides import ROOT, Guide, assert_shows, blocks

APP = """
url.pathname === '/done' ? '<h1>Thanks</h1><p id=total>Total 12</p>'
  : `<main><h1>Cart</h1><form action="/done">
     <button id="pay">${v2 ? 'Pay now' : 'Place order'}</button></form></main>`
"""
SPEC, CHECK = "cart.spec.js", "toHaveText('Total 12')"


@pytest.fixture
def shop(scenario):
    scenario.given(APP, "")
    (scenario.root / "a.spec.js").unlink()
    [(_, source)] = blocks((ROOT / "docs/first-suite.md").read_text(), "js")
    scenario.write(SPEC, source)
    scenario.edit("actionTimeout: 2000", "actionTimeout: 6000", "playwright.config.cjs")
    scenario.commit()
    return scenario


def test_your_first_suite(shop):
    shop.environ["QAMEM_INDEX"] = "true"
    guide = Guide("docs/first-suite.md", shop)
    guide.follow("Record it")
    guide.follow("Ask")
    shop.release()
    guide.follow("When a test breaks")
    guide.follow("Mend it, and review the fix")
    guide.follow("Look around")
    assert not guide.unread


def test_connecting_an_agent_and_the_readmes_exchange(shop):
    guide = Guide("docs/agent.md", shop)
    command, *arguments = TEST_SERVER
    theirs = {"mcpServers": {"playwright-test": {"command": command, "args": arguments}}}
    settings = shop.root / ".mcp.json"
    settings.write_text(json.dumps(theirs))
    guide.follow("Connect")
    server = json.loads(settings.read_text())["mcpServers"]["playwright-test"]
    (_, red), (_, green) = blocks((ROOT / "README.md").read_text(), "text")
    [(_, false_fix)] = blocks(guide.text, "text")
    with connected([server["command"], *server["args"]], shop.root, shop.environ) as healer:
        assert "1 passed" in healer.call("test_run").text
        shop.release()
        told = healer.call("test_run").block
        assert_shows(red, told)
        shop.edit(*re.search("replace (.*) with (.*)", told).groups(), SPEC)
        shop.edit(CHECK, "toBeVisible()", SPEC)
        assert_shows(false_fix, healer.call("test_run").block)
        shop.edit("toBeVisible()", CHECK, SPEC)
        assert_shows(green, healer.call("test_run").block)
    guide.follow("What it can ask")
    assert len(shop.learnings("insight")) == 1
    guide.follow("Zibby")
    guide.follow("Disconnect")
    assert json.loads(settings.read_text()) == theirs
    assert not guide.unread


def test_a_team_with_ci(shop, tmp_path):
    def on_another_machine():
        shop.reopen()
        shutil.rmtree(shop.root / ".qamem")

    shop.environ["QA_MEMORY_URL"] = str(tmp_path / "shop.db")
    guide = Guide("docs/team.md", shop)
    shop.passes()
    guide.follow("Publish a memory")
    on_another_machine()
    guide.follow("Feed it from CI")
    on_another_machine()
    guide.follow("Join")
    guide.follow("Audit it, and take things back")
    assert len(shop.tool("memory_get_test_history")["runs"]) == 1
    assert not guide.unread
