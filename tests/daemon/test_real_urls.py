"""Whatever takes a page takes a real URL, and finds the page's template."""

import json

import pytest

from tests.support.records import record, step
from tests.support.sites import site

PAY = "getByText('Bezahlen')"


@pytest.fixture
def shop(live):
    slugs = [record(step("click", "#buy", page=f"/shop/{slug}")) for slug in ("red-hat", "old-map")]
    carts = [
        record(step("click", locator=locator, page=page), title=page)
        for page, locator in (("/en/cart", "getByText('Pay')"), ("/de/cart", PAY))
    ]
    sale = record(step("click", "#sort", page="/shop/sale"), title="sale")
    live.ingest_records(*slugs, *carts, sale)
    return live


def test_filters_questions_and_notes(shop):
    url = "http://localhost:3000/shop/blue-cap"
    [row] = shop.call("memory_get_selectors", pageUrl=url)["selectors"]
    assert (row["pageUrl"], row["passingRuns"]) == ("/shop/:id", 2)
    best = shop.call("memory_recall", query=f"What is on {url}?")["items"][0]
    assert best["pageUrl"] == "/shop/:id"
    assert shop.call("memory_check_learnings", text="Click #buy on /shop/red-hat")["accepted"]


def test_a_query_that_selects_the_screen(live):
    pages = {f"/a.php?page={name}": f"<b id={name}>x</b>" for name in ("users", "bills")}
    lines = (f"page.goto('{page}'); page.locator('#{page[-5:]}').click();" for page in pages)
    live.write("tests/checkout.spec.ts", "\n".join(lines))
    live.ingest_records(
        *(record(step("click", f"#{p[-5:]}", page=p), title=p) for p in [*pages] * 2)
    )
    url = "http://localhost:3000/a.php?sort=asc&page=users&n=7"
    [row] = live.call("memory_get_selectors", pageUrl=url)["selectors"]
    assert row["pageUrl"] == "/a.php?page=users"
    best = live.call("memory_recall", query=f"What is on {url}")["items"][0]
    assert best["pageUrl"] == "/a.php?page=users"
    assert live.call("memory_check_learnings", text=f"Click #users on {url}")["accepted"]
    with site({"/a.php": "".join(pages.values()), **pages}) as app:
        results = live.json("verify", "--base-url", app.url, "--wait", "0.3")["results"]
    assert {row["pageUrl"]: row["result"] for row in results} == dict.fromkeys(pages, "found")


def test_a_hash_routes_query_selects_the_screen_too(live):
    pages = {name: f"/#/admin?page={name}" for name in ("users", "bills")}
    lines = (f"page.goto('{url}'); page.locator('#{name}').click();" for name, url in pages.items())
    live.write("tests/checkout.spec.ts", "\n".join(lines))
    clicks = [step("click", f"#{name}", page=f"{url}&who=Ines") for name, url in pages.items()]
    live.ingest_records(*(record(click, title=click["selector"]) for click in clicks * 2))
    url = "http://localhost:3000/#/admin?sort=asc&page=users"
    [row] = live.call("memory_get_selectors", pageUrl=url)["selectors"]
    assert (row["pageUrl"], row["locator"]) == (pages["users"], "locator('#users')")
    best = live.call("memory_recall", query=f"What is on {url}")["items"][0]
    assert best["pageUrl"] == pages["users"]
    assert live.call("memory_check_learnings", text=f"Click #users on {url}")["accepted"]


def test_verify_opens_a_page_of_each_template_and_language(shop):
    pages = {
        "/shop/sale": "<b id=sort>a</b><a href=/shop/sale>Sale</a><a href=/shop/new-mug>Mug</a>",
        "/shop/new-mug": "<b id=buy>a</b>",
        "/en/cart": "Pay",
        "/de/cart": "Kaufen",
    }
    with site(pages) as app:
        done = shop.cli("verify", "--base-url", app.url, "--wait", "0.3", "--json")
    rows = [row for row in json.loads(done.stdout)["results"] if not row["candidateFor"]]
    assert {row["pageUrl"]: row["result"] for row in rows} == {
        "/shop/sale": "found",
        "/shop/:id": "found",
        "/en/cart": "found",
        "/de/cart": "missing",
    }
    selectors = shop.call("memory_get_selectors")["selectors"]
    assert [row["locator"] for row in selectors if row.get("warning")] == [PAY]
