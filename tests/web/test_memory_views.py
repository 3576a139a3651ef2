"""What the page says of locators, pages, recall, history and notes, in Chromium."""

import re
from contextlib import closing
from itertools import islice, product
from string import ascii_lowercase
from unittest import mock
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from qamem.daemon.server.capping import capped
from qamem.domain.times import from_iso
from tests.support.auditing import SPEC, STORY, scripted
from tests.support.corpus import SHOP
from tests.support.records import record, step
from tests.support.web import region, rows, served, visit
from tests.support.workspaces import Local


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The story up to the checkout button's first failure."""
    with closing(Local(tmp_path_factory.mktemp("shop"), {"QAMEM_INDEX": "false"})) as shop:
        shop.ingest_corpus(*STORY[:3])
        with served(shop):
            yield shop


@pytest.fixture
def sydney(browser):
    with closing(browser.new_page(timezone_id="Australia/Sydney", locale="en-GB")) as page:
        yield page


def compare(page, start, end):
    page.get_by_label("From", exact=True).fill(start)
    page.get_by_label("to", exact=True).fill(end)
    page.get_by_role("button", name="Compare").click()
    return region(page, "Changes")


def test_a_pasted_line_finds_its_locator_and_no_lookalike(page, shop):
    visit(page, shop, "locators")
    for line, code in {
        "await expect(page.getByTestId('order-status')).toHaveText('Confirmed');": "order-status",
        "delivery.getByLabel('Postcode')": "contentFrame().getByLabel('Postcode')",
        "await page.click('#checkout-btn')": "locator('#checkout-btn')",
        "await page\n  .getByLabel('Email') // first\n  .fill(email);": "getByLabel('Email')",
    }.items():
        page.get_by_role("searchbox").fill(line)
        expect(rows(page, "Found").locator(".subject")).to_have_text([re.compile(re.escape(code))])
    page.get_by_role("searchbox").fill("#top")
    expect(region(page, "Found")).to_have_text("No run has found or failed on locator('#top').")
    expect(rows(page, "Similar, but not the same")).to_contain_text("#topic")


def test_the_map_marks_failing_and_stale_locators(page, shop):
    visit(page, shop, "map?page=/cart")
    expect(rows(page, "Elements").first).to_contain_text(
        re.compile("Contradicted.*#checkout-btn", re.S)
    )
    script = shop.root / "pages/login.page.ts"
    text = script.read_text()
    try:
        script.write_text(f"{text}// edited\n")
        visit(page, shop, "map?page=/login")
        expect(rows(page, "Elements").first).to_contain_text("Stale")
    finally:
        script.write_text(text)


def test_the_map_shows_the_page_that_was_asked_for_or_says_that_there_is_none(page, shop):
    chosen = page.locator(".chosen h2")
    for asked in ("/orders/17", "http://127.0.0.1:4871/orders/17?from=mail"):
        visit(page, shop, "notes")
        visit(page, shop, f"map?page={quote(asked)}")
        expect(chosen).to_have_text("/orders/:id")
    visit(page, shop, "map?page=/support")
    expect(chosen).to_have_text("/support")
    expect(page.locator(".node[aria-current]")).to_contain_text("redirects")
    expect(rows(page, "Ways in and out")).to_contain_text("By redirect")
    visit(page, shop, "map?page=/order")
    expect(page.get_by_role("status")).to_contain_text(
        re.compile("No run has been on.*/orders/:id", re.S)
    )
    expect(chosen).to_have_count(0)


def test_a_crowded_page_says_what_is_cut_and_keeps_what_is_broken(page, shown):
    def leaves(number, ok=True):
        clicks = [step("click", f"#to{number}", page="/", ok=ok)]
        clicks += [step("click", "#back", page=f"/p{number}")] if ok else []
        return record(*clicks, title=f"leaves {number}")

    names = islice(product(ascii_lowercase, repeat=2), 271)
    many = record(*(step("click", f"#{a}-{b}", page="/") for a, b in names))
    shown.ingest_records(many, *map(leaves, range(59)))
    shown.ingest_records(leaves(0, ok=False), leaves(0, ok=False))
    visit(page, shown, "map?page=/")
    for name, cut in (("Elements", "300 of 330"), ("Ways in and out", "50 of 59")):
        expect(region(page, name)).to_contain_text(f"These are the first {cut}.")
        expect(rows(page, name).first).to_contain_text("Broken")
    expect(region(page, "60 pages")).to_contain_text("Drawn: 40 of 60 pages")
    expect(page.locator("path.link.broken")).to_have_count(1)
    region(page, "Ways in and out").get_by_role("link", name="Show all").click()
    expect(rows(page, "Ways in and out")).to_have_count(59)

    page.get_by_role("link", name="Its locators").click()
    expect(page.locator(".choice[aria-current]")).to_have_text(re.compile(r"All\s*330"))


def test_a_long_map_fits_its_frame_and_zooms(page, shown):
    hops = ((f"/step{n}", f"/step{n + 1}") for n in range(60))
    shown.ingest_records(
        *(
            record(step("click", "#on", page=a), step("click", "#x", page=b), title=a)
            for a, b in hops
        )
    )
    visit(page, shown, "map?page=/step60&all=1")
    expect(page.locator(".node")).to_have_count(61)
    overflow = "c => Math.max(c.scrollWidth - c.clientWidth, c.scrollHeight - c.clientHeight)"
    canvas, chosen = page.locator(".canvas"), page.locator(".node[aria-current]")
    assert canvas.evaluate(overflow) <= 1
    small = chosen.bounding_box()["width"]
    page.get_by_role("button", name="Zoom in").click()
    assert chosen.bounding_box()["width"] > 1.5 * small
    expect(chosen).to_be_in_viewport()
    page.get_by_role("button", name="Fit").click()
    assert canvas.evaluate(overflow) <= 1


def test_recall_counts_all_of_a_facts_runs_and_shows_what_else_is_known(page, shown):
    steps = step("click", "#pay"), step("expect", "#pay", matcher="toBeDisabled")
    shown.ingest_records(*(record(*steps) for _ in range(11)))
    visit(page, shown, "recall?q=pay")
    expect(rows(page, "Results")).to_contain_text("Evidence: latest 5 of 11 runs")
    [item] = shown.call("memory_recall", query="pay")["items"]
    expect(page.get_by_role("list", name="Also").get_by_role("link").first).to_have_attribute(
        "href", f"#/learning?id={item['also'][0]['id']}"
    )


def test_a_pasted_console_gets_the_reply_that_an_agent_gets(page, shop):
    console = ("a long log " * 100 + "\n") * 10 + (SHOP / STORY[2] / "console.txt").read_text()
    reply = capped(shop.call("memory_recall", query=console))
    assert "#checkout-btn" in reply
    visit(page, shop, "recall")
    page.get_by_role("searchbox").fill(console)
    expect(page.locator("[data-part=reply]")).to_have_text(reply)
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value(console)


def test_history_reads_dates_in_the_viewers_zone_across_commits_days_apart(sydney, shown):
    # Sydney's clocks go back on the 5th. Each commit is at half past midnight there.
    commits = {"#a": "04-01T13:30", "#b": "04-03T13:30", "#c": "04-08T14:30"}
    for selector, at in commits.items():
        clock = from_iso(f"2026-{at}:20Z")
        with mock.patch("time.time_ns", return_value=clock * 1_000_000):
            shown.ingest_records(record(step("click", selector), title=selector))
    visit(sydney, shown, "history")
    expect(sydney.get_by_role("main")).to_contain_text("Times are in Australia/Sydney.")
    gained = region(sydney, "Changes").locator(".subject code")
    for start, end, selectors in [
        ("2026-04-04", "2026-04-04", "b"),
        ("2026-04-09 00:30", "", "c"),
        ("2026-04-02", "2026-04-04 00:30", "ab"),
        ("", "2026-04-02", "a"),
    ]:
        compare(sydney, start, end)
        expect(gained).to_have_text([f"locator('#{each}')" for each in selectors])
    changes = compare(sydney, "2026-04-05", "2026-04-08")
    expect(changes).to_contain_text("Nothing was committed in this span.")
    expect(changes.locator("time")).to_contain_text([re.compile(r"^5 Apr.*00:00"), "23:59"])

    for start, end in [("2026-04-09", "2026-04-04"), ("HEAD", "HEAD~2")]:
        visit(sydney, shown, "notes")
        visit(sydney, shown, "history")
        changes = compare(sydney, start, end)
        expect(changes.get_by_role("status")).to_contain_text("The ends were swapped")
        expect(gained).to_have_text(["locator('#b')", "locator('#c')"])
        expect(changes).not_to_contain_text("Retracted")
    visit(sydney, shown, "history?hours=24")
    expect(region(sydney, "Changes")).to_contain_text("Nothing was committed in this span.")


@pytest.mark.parametrize("width", [1200, 600])
def test_a_commit_far_down_brings_its_changes_into_view(page, shown, width):
    for number in range(16):
        shown.ingest_records(record(step("click", f"#c{number}"), title=f"t{number}"))
    page.set_viewport_size({"width": width, "height": 500})
    try:
        visit(page, shown, "history?hours=24")
        page.mouse.wheel(0, 5000)
        rows(page, "Commits").nth(15).get_by_role("link").first.click()
        expect(region(page, "Changes").locator(".subject code")).to_have_text(["locator('#c0')"])
        expect(region(page, "Changes").get_by_role("heading")).to_be_in_viewport()
    finally:
        page.set_viewport_size({"width": 1200, "height": 700})


def test_notes_are_marked_as_agents_see_them_however_long_the_file(page, shown):
    shown.write(SPEC, "test('places an order', () => [page.locator('#pay'), page.locator('#buy')])")
    passed = (scripted(shown, step("click", "#buy"), step("click", "#pay")) for _ in "12")
    shown.ingest_records(*passed, scripted(shown, step("click", "#pay", ok=False)))
    for content in ("Click #pay.", "Click #buy.\nThen #nowhere."):
        shown.call("memory_save_insight", category="general", content=content)
    markup = "---\ntitle: QA\n---\n<!-- One\nper line -->\n| Where | What |\n| --- | :-: |\n"
    shown.write("qa-learnings.md", markup + "| /cart | #buy | <!-- #gone -->\n* * *\n")

    def agents_notes_are_shown():
        visit(page, shown, "tests")
        visit(page, shown, "notes")
        marks = rows(page, "Agents' notes").locator(".badge")
        expect(marks).to_have_text(["Rejected", "Withheld", "Contradicted"])
        return region(page, "qa-learnings.md")

    expect(agents_notes_are_shown().locator(".badge")).to_have_text(["Accepted"])
    shown.write("qa-learnings.md", "".join(f"Hint {number}\n" for number in range(600)))
    expect(agents_notes_are_shown()).to_contain_text("These are the first 300 of 600.")
    shown.write("qa-learnings.md", "Hint\n" * 50_000)
    expect(agents_notes_are_shown()).to_contain_text("is over 200,000 bytes")
