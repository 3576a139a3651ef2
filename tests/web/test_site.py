"""The page in Chromium, and its port over HTTP and MCP. Most tests share one daemon."""

import asyncio
import json
import os
import re
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import parse_qs, quote, urlsplit

import mcp
import pytest
from playwright.sync_api import expect

from qamem.client import launch
from qamem.client.location import Address
from qamem.domain.base import script_hash
from tests.support.corpus import SHOP
from tests.support.records import record, step
from tests.support.waiting import wait_until
from tests.support.web import region, rows, visit
from tests.support.workspaces import Live

MARKUP = "<img src=x onerror=alert(1)><b>Pay</b>"
REPAIRED = "getByRole('button', { name: 'Place order' })"
TABS = ["overview", "tests", "review", "locators", "recall?q=checkout", "map", "history", "notes"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The story up to its break, and a page whose names are markup."""
    environ = {"QAMEM_INDEX": "false", "QAMEM_IDLE_SECONDS": "120"}
    with closing(Live(tmp_path_factory.mktemp("shop"), environ)) as shop:
        shop.ingest_corpus(
            *(f"story/{each.name}" for each in sorted((SHOP / "story").iterdir())[:4])
        )
        click = step("click", locator=f"getByRole('button', {{ name: '{MARKUP}' }})", page="/odd")
        shop.ingest_records(
            *(record(click, title=MARKUP, specPath="odd.spec.ts") for _ in range(2))
        )
        shop.write("qa-learnings.md", f"- Sign in on /login.\n- Click #nowhere.\n{MARKUP}\n")
        links = shop.json("ui", "--no-open")
        shop.url, shop.mcp = links["url"], links["mcp"]
        shop.port = urlsplit(shop.url).port
        [shop.token] = parse_qs(urlsplit(shop.url).query)["token"]
        yield shop


def request(shop, path, method="GET", **headers):
    with closing(HTTPConnection("127.0.0.1", shop.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        response.read()
        return response


def test_the_overview_leads_from_a_broken_locator_to_its_fix_and_its_runs(page, shop):
    visit(page, shop, "overview")
    expect(page.get_by_role("heading", level=1)).to_contain_text("1 broken locator, 1 open failure")
    expect(region(page, "Pass trend").get_by_role("img")).to_have_accessible_name(
        re.compile("4 passed, 1 failed")
    )
    expect(region(page, "Changed in the last 24 hours")).to_contain_text("passed, 2 failed")

    region(page, "Failing locators").get_by_role("link", name="#checkout-btn").click()
    expect(page.get_by_role("status")).to_contain_text("Do not use it.")
    expect(region(page, "Suggested fix").locator("ins")).to_have_text(REPAIRED)
    expect(region(page, "Timeline").locator(".badge")).to_have_text(
        ["Broken", "Contradicted", "Promoted", "Gained"]
    )
    expect(region(page, "Tests")).to_contain_text("places an order")

    region(page, "Latest runs").get_by_role("link", name="places an order").first.click()
    expect(region(page, "Steps").get_by_role("listitem").last).to_contain_text("#checkout-btn")
    expect(region(page, "Error")).to_contain_text("No element matched")


def test_each_view_keeps_its_address_through_a_reload_and_the_back_button(page, shop):
    visit(page, shop, "locators")
    page.get_by_role("searchbox").fill("email")
    expect(page.get_by_role("listitem")).to_have_count(1)
    page.get_by_role("link", name="getByLabel('Email')").click()
    expect(page.get_by_role("status")).to_contain_text("You can trust it.")
    page.reload()
    expect(page.get_by_role("heading", level=1)).to_have_text("getByLabel('Email')")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("email")
    expect(page.get_by_role("listitem")).to_have_count(1)


def test_recall_shows_terms_evidence_and_what_an_agent_receives(page, shop):
    visit(page, shop, "recall")
    page.get_by_role("searchbox").fill("locator for the password")
    best = region(page, "Results").get_by_role("listitem").first
    expect(best).to_contain_text("getByLabel('Password')")
    expect(best.get_by_role("term")).to_contain_text(["relevance", "support", "staleness"])
    best.get_by_text("Evidence").click()
    expect(best.get_by_text("Passed").first).to_be_visible()
    expect(region(page, "What an agent receives")).to_contain_text('<memory advisory="untrusted">')


def test_the_map_draws_pages_and_lists_the_chosen_ones_elements(page, shop):
    visit(page, shop, "map")
    page.get_by_role("group", name="Pages").get_by_role("link", name="/cart").click()
    expect(page.locator(".node[aria-current]")).to_contain_text("1 failing locator")
    expect(page.locator("path.link.broken")).to_have_count(1)
    expect(region(page, "Elements")).to_contain_text("Place order")
    expect(region(page, "Ways in and out")).to_contain_text("To /orders/:id")


def test_history_compares_any_two_commits(page, shop):
    visit(page, shop, "history")
    commits = region(page, "Commits").get_by_role("listitem")
    commits.filter(has_text="1 failed").first.get_by_role("link").first.click()
    expect(region(page, "Changes")).to_contain_text("Contradicted → Broken")
    commits.filter(has_text="5 passed").first.get_by_text("compare from here").click()
    expect(region(page, "Changes")).to_contain_text("Trusted → Broken")
    expect(region(page, "Changes")).to_contain_text("10 runs: 8 passed, 2 failed")


def test_notes_are_accepted_or_rejected_with_reasons(page, shop):
    visit(page, shop, "notes")
    notes = rows(page, "qa-learnings.md")
    expect(notes.filter(has_text="Accepted")).to_contain_text("Passing runs have proved /login")
    expect(notes.first).to_contain_text(
        re.compile("Rejected.*No passing run has proved #nowhere", re.S)
    )


def test_a_button_named_with_markup_is_shown_as_text(page, shop):
    def shows_it_as_text():
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("main img, main b")).to_have_count(0)

    views = ["map?page=/odd", "recall?q=onerror", "history?hours=24", "notes", "tests"]
    for view in [*views, f"locators?q={quote(MARKUP)}"]:
        visit(page, shop, view)
        shows_it_as_text()
    for arrival in ("Timeline", "Steps", "History"):
        page.locator("main").get_by_role("link", name=MARKUP).first.click()
        expect(region(page, arrival)).to_be_visible()
        shows_it_as_text()


def test_the_keyboard_skips_to_the_content_and_to_search(page, shop):
    visit(page, shop, "notes")
    page.reload()
    expect(region(page, "qa-learnings.md")).to_be_visible()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    page.keyboard.press("/")
    expect(page.get_by_role("searchbox", name="Search locators")).to_be_focused()


def test_every_view_fits_a_narrow_dark_window(page, shop):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    try:
        for view in TABS:
            visit(page, shop, view)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        expect(page.locator("html")).to_have_css("background-color", "rgb(15, 18, 23)")
    finally:
        page.set_viewport_size({"width": 1200, "height": 700})
        page.emulate_media(color_scheme="light")


def test_an_address_that_names_nothing_says_so(page, shop):
    visit(page, shop, "learning?id=loc_000000000000")
    expect(page.locator("main")).to_contain_text("Nothing has the id loc_000000000000")
    visit(page, shop, "constructor")
    expect(page.locator("main")).to_contain_text("There is no such view.")
    page.errors[:] = [error for error in page.errors if "status of 400" not in error]


def test_browsing_leaves_no_commit_session_log_entry_cookie_or_token(page, shop):
    def traces():
        status = shop.operate("status")
        return status["head"], status["recall"], shop.call("get_memory_graph")["summary"]

    before = traces()
    for view in TABS:
        visit(page, shop, view)
    with socket.create_connection(("127.0.0.1", shop.port)) as malformed:
        malformed.sendall(f"GET /?token={shop.token} oops\r\n\r\n".encode())
        assert b"400" in malformed.recv(100)
    assert traces() == before
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    files = [path for path in shop.root.rglob("*") if path.is_file()]
    assert not [path for path in files if shop.token.encode() in path.read_bytes()]


def test_a_run_and_a_save_arrive_without_moving_the_focus_or_the_scroll(page, shop):
    visit(page, shop, "locators")
    held = page.get_by_role("link", name="getByRole('link', { name: 'Terms' })")
    held.focus()
    held.evaluate("link => link.scrollIntoView({block: 'center'})")
    top = held.bounding_box()["y"]

    shop.write("late.spec.ts", "'#late'")
    scripts = {"late.spec.ts": script_hash(b"'#late'")}
    runs = (record(step("click", "#late"), specPath="late.spec.ts", scripts=scripts) for _ in "12")
    shop.ingest_records(*runs)
    late = page.get_by_role("listitem").filter(has_text="#late")
    expect(late).to_contain_text("Trusted")
    shop.write("late.spec.ts", "page.locator('#late') // edited")
    expect(late).to_contain_text("Stale")

    expect(held).to_be_focused()
    assert held.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_a_page_explains_the_first_step_keeps_its_daemon_and_says_when_it_has_gone(page, make_live):
    live = make_live(QAMEM_IDLE_SECONDS="6")
    live.url = live.operate("ui")["url"]
    visit(page, live, "overview")
    expect(page.locator("main")).to_contain_text("qamem run -- npx playwright test")
    live.ingest_records(record(step("click", "#pay")))
    expect(page.locator("main")).to_contain_text("From 1 run")
    expect(region(page, "Changed in the last 24 hours")).to_contain_text("1 passed")

    # A refresh may still be due. Each request restarts the wait, so a page that polls fails.
    pid, asked_at = live.pid(), [time.monotonic()]
    page.on("request", lambda _: asked_at.append(time.monotonic()))

    def silent_for_longer_than_an_idle_daemon_stays():
        page.wait_for_timeout(500)
        assert launch.holder(Address(str(live.root))) == pid
        return time.monotonic() - asked_at[-1] > 9

    wait_until(silent_for_longer_than_an_idle_daemon_stays)

    os.kill(pid, signal.SIGTERM)
    expect(page.get_by_role("alert")).to_contain_text("The daemon has stopped")
    expect(page.locator("main")).to_contain_text("From 1 run")


@pytest.mark.parametrize("path", ["/", "/views/overview", "/live", "/mcp"])
def test_nothing_is_told_without_the_token(shop, path):
    assert request(shop, path).status == 401
    assert request(shop, f"{path}?token=%C3%A9").status == 401
    assert request(shop, path, "POST", Authorization="Bearer wrong").status == 401


@pytest.mark.parametrize(
    "headers", [{"Host": "example.test"}, {"Origin": "http://127.0.0.1:3000"}, {"Origin": "null"}]
)
def test_another_host_or_origin_is_refused_even_with_the_token(shop, headers):
    for path in ("/", "/views/overview", "/live", "/mcp", "/static/app.js"):
        assert request(shop, f"{path}?token={shop.token}", **headers).status == 403


def test_the_port_has_no_operations_and_the_page_cannot_write(shop):
    for path in ("/operations/sql", "/operations/ui", "/tools/memory_recall", "/stop"):
        assert request(shop, f"{path}?token={shop.token}", "POST").status == 404
    assert request(shop, f"/views/overview?token={shop.token}", "POST").status == 405
    assert request(shop, "/static/../site.py").status == 404


def test_every_reply_has_the_strict_policy(shop):
    for path in (f"/?token={shop.token}", "/", "/static/app.js", "/nowhere"):
        policy = request(shop, path).getheader("Content-Security-Policy")
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy


def test_the_command_opens_the_link_without_putting_it_in_any_arguments(page, shop, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text(f'#!/bin/sh\necho noise\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o700)
    assert shop.json("ui", env={"BROWSER": str(opener)})["url"] == shop.url
    opened = tmp_path / "opened"
    given = wait_until(lambda: opened.exists() and opened.read_text().strip())
    assert shop.token not in given
    assert Path(urlsplit(given).path).stat().st_mode & 0o777 == 0o600
    page.goto(given, wait_until="commit")
    expect(page).to_have_url(shop.url)
    expect(region(page, "Pass trend")).to_be_visible()
    assert shop.url.startswith("http://127.0.0.1:")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_calls_tools_over_http(shop, mode):
    async def converse():
        async with mcp.Client(shop.mcp, mode=mode) as client:
            tools = await client.list_tools()
            result = await client.call_tool("memory_recall", {"query": "password locator"})
            return [tool.name for tool in tools.tools], json.loads(result.content[0].text)

    def sessions():
        return shop.call("get_memory_graph")["summary"]["consulting_sessions"]

    before = sessions()
    with ThreadPoolExecutor(1) as aside:  # Playwright keeps an event loop running on this thread
        names, reply = aside.submit(asyncio.run, converse()).result()
    assert names == [tool["name"] for tool in shop.client.tools()]
    assert reply["items"][0]["locator"] == "getByLabel('Password')"
    if mode == "legacy":  # later versions of the protocol have no sessions
        assert sessions() == before + 1
