"""`qamem verify`, in Chromium, against servers of the tests' own."""

import json

import pytest

from qamem.domain.diagnosis.probing import PagePlan, Target
from qamem.domain.errors import InputError, UsageError
from qamem.evidence.live import LiveApp, look_at
from tests.support.records import record, step
from tests.support.sites import site

LATE = "setTimeout(() => document.body.insertAdjacentHTML('beforeend', '<i id=late>x</i>'), 700)"


def see(selector, page):
    return step("expect", selector, page=page, matcher="toBeVisible")


def test_each_locator_is_reported_for_what_it_is_and_a_probe_only_warns(live):
    pages = {
        "/cart": f"""<b id=here>a</b><i class=twice>b</i><i class=twice>c</i><li>1<li>2
            <button id=menu onclick="fetch('/clicked')">Menu</button><button>Save draft now</button>
            <a href=/items/7>Mug</a><script>{LATE}</script>""",
        "/items/7": "<b id=price>1</b>",
        "/account": lambda headers: "<b id=me>x</b>" if headers["Cookie"] else (302, "/login"),
        "/login": "<input type=password>",
        "/wall": "<input type=password>",
        "/down": (500, "no"),
    }
    draft = "getByRole('button', { name: 'Save the draft now' })"
    steps = [
        *(see(each, "/cart") for each in ("#here", ".twice", "#gone", "#late")),
        step("expect", locator=draft, matcher="toBeVisible"),
        step("expect", "li", matcher="toHaveCount", expected="2"),
        *(step("click", each) for each in ("#menu", "#in-menu")),
        *(see("#price", page) for page in ("/items/1", "/orders/1")),
        *(see("#me", page) for page in ("/account", "/wall", "/down", "/logout")),
    ]
    live.ingest_records(record(*steps))
    before = live.call("memory_get_selectors", limit=100)["selectors"]
    with site(pages) as app:
        done = live.cli("verify", "--base-url", app.url, "--wait", "2", "--json")
        assert done.returncode == 1, done.stderr
        rows = json.loads(done.stdout)["results"]
        seen = {(row["pageUrl"], row["locator"]): row for row in rows if not row["candidateFor"]}
        assert {
            (page, code.split("'")[1]): row["result"] for (page, code), row in seen.items()
        } == {
            **{("/cart", each): "found" for each in ("#here", "#late", "li", "#menu")},
            **{("/cart", each): "missing" for each in ("#gone", "#in-menu", "button")},
            ("/cart", ".twice"): "ambiguous",
            ("/items/:id", "#price"): "found",
            ("/orders/:id", "#price"): "unreached",
            **{(page, "#me"): "unreached" for page in ("/account", "/wall", "/down", "/logout")},
        }
        assert not seen["/cart", "locator('#in-menu')"]["conclusive"]
        assert "redirects to /login" in seen["/account", "locator('#me')"]["detail"]
        assert [(row["candidateFor"], row["locator"]) for row in rows if row["candidateFor"]] == [
            (draft, "getByRole('button', { name: 'Save draft now' })")
        ]
        assert not {"/clicked", "/logout"} & {path for _, path in app.requests}

        cookie = {"name": "sid", "value": "FAKE-1", "url": app.url}
        state = live.write("state.json", json.dumps({"cookies": [cookie]}))
        signed_in = ("verify", "--base-url", app.url, "--storage-state", state, "--page", "account")
        assert [row["result"] for row in live.json(*signed_in)["results"]] == ["found"]
        assert "1 found once" in live.cli(*signed_in).stdout
        lines = live.cli("verify", "--base-url", app.url, "--wait", "2", "--page", "cart").stdout
        first, wrong, *_, unsure = lines.splitlines()
        assert first == "/cart" and wrong.endswith(("missing", "several times"))
        assert unsure.startswith("Inconclusive: 1 missing") and "#in-menu" not in lines

    messages = [commit["message"] for commit in live.json("log")["commits"]]
    assert sum(message.startswith("Verify") for message in messages) == 2
    after = live.call("memory_get_selectors", limit=100)["selectors"]
    warned = {row["locator"] for row in after if row["warning"]}
    assert warned == {"locator('#gone')", "locator('.twice')", draft}
    assert [row | {"warning": None} for row in after] == before
    assert len(live.call("memory_get_test_history")["runs"]) == 1
    told = live.call("memory_suggest_repair", locator="#gone", pageUrl="/cart")
    assert (told["cause"], told["verified"], len(told["warnings"])) == ("locator", [], 1)

    live.ingest_records(record(see("#gone", "/cart"), startedAt="2099-01-01T00:00:00Z"))
    assert live.call("memory_suggest_repair", locator="#gone")["warnings"] == []


def test_no_navigation_leaves_the_origin():
    with site({"/": "<b id=x>elsewhere</b>"}) as other:
        away = f"{other.url}/"
        pages = {
            "/hop": (302, "/hop2"),
            "/hop2": (302, away),
            "/script": f"<script>location = '{away}'</script>",
            "/meta": f"<meta http-equiv=refresh content='0;url={away}'>",
            "/popup": "<b id=x>a</b><script>open('/hop'); open('" + away + "')</script>",
            "/frame": f"<iframe src=/hop></iframe><iframe id=f src={away}></iframe>",
            "/form": "<form id=f method=post action=/buy></form><script>f.submit()</script>",
        }
        plain = Target("locator('#x')", "#x")
        framed = Target(
            "locator('#f').contentFrame().locator('#x')", "#f >> internal:control=enter-frame >> #x"
        )
        names = [*pages, away.removeprefix("http://")]
        plans = [PagePlan(name, (framed if name == "/frame" else plain,)) for name in names]
        with site(pages) as app:
            sights = {sight.page: sight for sight in look_at(LiveApp.at(app.url), plans, 0.6)}
    assert other.requests == []
    assert {method for method, _ in app.requests} == {"GET"}
    assert sights.pop("/popup").outcome == "found"
    assert {sight.outcome for sight in sights.values()} == {"unreached"}
    assert other.url in sights["/hop"].detail


def test_bad_options_are_refused_before_a_browser_starts(tmp_path):
    with pytest.raises(UsageError, match="--base-url"):
        LiveApp.at("file:///app")
    with pytest.raises(UsageError, match="--url"):
        LiveApp.at("http://127.0.0.1:3000", ["//127.0.0.1:3001/orders/1"])
    (state := tmp_path / "state.json").write_text("[]")
    with pytest.raises(InputError, match=r"state\.json: it is not a storage state"):
        LiveApp.at("http://127.0.0.1:3000", state=state)
