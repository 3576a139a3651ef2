"""`memory_suggest_repair` and `explain`."""

import json
from functools import partial

import pytest

from qamem.domain.errors import UsageError
from tests.support.auditing import SPEC, STORY, scripted
from tests.support.records import record, step

NEW = "getByRole('button', { name: 'Place order' })"


def suggest(local, locator="#pay", page="/cart"):
    return local.call("memory_suggest_repair", locator=locator, pageUrl=page)


def locators(rows):
    return [row["locator"] for row in rows]


def places(told):
    return [(edit["file"], edit["line"]) for edit in told["edit"]]


def click(local, selector, ok=True, **fields):
    local.ingest_records(record(step("click", selector, ok=ok), **fields))


def repaired_elsewhere(local):
    click(local, "#pay", ok=False, title="other", specPath="tests/other.spec.ts")
    click(local, "#buy", title="other", specPath="tests/other.spec.ts")


def test_the_shop_gets_a_candidate_at_once_and_a_verified_repair_in_the_end(local):
    local.ingest_corpus(*STORY[:3])
    [run] = [r for r in local.call("memory_get_test_history")["runs"][:5] if r["failureClass"]]
    told = local.call("memory_suggest_repair", runId=run["id"])
    assert told == suggest(local, "#checkout-btn", "http://localhost:4871/cart")
    assert (told["cause"], told["matched"]) == ("locator", 'button "Place order"')
    assert (locators(told["candidates"]), told["verified"]) == ([NEW], [])
    assert places(told) == [("pages/cart.page.ts", 9)]
    assert told["usedBy"] == [{"specPath": SPEC, "title": "places an order"}]
    assert NEW not in json.dumps(local.call("memory_get_selectors", limit=1000))
    assert NEW not in locators(local.call("memory_recall", query="Place order", limit=50)["items"])

    local.ingest_corpus(*STORY[3:5])
    [wrong] = local.operate("explain")["diagnoses"]
    assert (wrong["locator"], wrong["suggestion"]) == ("locator('.checkout-button')", NEW)

    local.ingest_corpus(*STORY[5:])
    told = suggest(local, "#checkout-btn")
    assert locators(told["verified"]) == [NEW]
    assert locators(told["alreadyFailed"]) == ["locator('.checkout-button')"]
    assert told["edit"] == local.operate("explain")["diagnoses"] == []


def test_each_kind_of_failure_gets_its_cause_and_nothing_is_invented(local):
    local.ingest_corpus("kinds")
    diagnoses = local.operate("explain")["diagnoses"]
    causes = {run["title"]: told["cause"] for told in diagnoses for run in told["failures"]}
    assert causes.items() >= {
        ("good locator on a 500 page", "app"),
        ("click on a disabled element", "app"),
        ("assertion mismatch on a found element", "app"),
        ("navigation failure", "app"),
        ("flaky", "flaky"),
        ("thrown error", "unknown"),
        ("strict mode violation", "locator"),
        ("fails on both attempts", "locator"),
    }
    assert not any(told["candidates"] or told["suggestion"] for told in diagnoses)
    assert all("No candidate" in told["advice"] for told in diagnoses if told["cause"] == "locator")


def test_failures_with_one_cause_are_told_together_and_first(local):
    for title in ("one", "two"):
        click(local, "#pay", ok=False, title=title)
    click(local, "#help", ok=False, title="three")
    told = local.operate("explain")["diagnoses"]
    assert [(each["locator"], len(each["failures"])) for each in told] == [
        ("locator('#pay')", 2),
        ("locator('#help')", 1),
    ]


def test_a_test_that_landed_on_another_page_does_not_blame_its_locator(local):
    click(local, "#pay")
    local.ingest_records(record(step("click", "#pay", page="/login", ok=False)))
    [told] = local.operate("explain")["diagnoses"]
    assert (told["cause"], told["suggestion"]) == ("app", None)
    assert "/login" in told["reason"]


def test_one_failure_between_passes_of_the_same_scripts_is_flaky(local):
    local.write(SPEC, "await page.locator('#pay').click();\n")
    local.ingest_records(*(scripted(local, step("click", "#pay", ok=ok)) for ok in (True, False)))
    assert suggest(local)["cause"] == "locator"
    local.ingest_records(scripted(local, step("click", "#pay")))
    assert suggest(local)["cause"] == "flaky"


def test_a_failure_in_each_of_two_projects_is_no_sign_of_a_flake(local):
    def warnings_after(*oks):
        local.ingest_records(*(
            scripted(local, step("click", "#pay", ok=ok), project=project)
            for ok in oks for project in ("desktop", "phone")
        ))  # fmt: skip
        return [each for each in suggest(local)["warnings"] if "flaky" in each]

    local.write(SPEC, "await page.locator('#pay').click();\n")
    assert warnings_after(True, False) == []
    assert warnings_after(True, False) == [
        "It may be flaky: it held again after 2 of its failures."
    ]


def test_a_repair_from_another_test_is_offered_until_it_breaks_too(local):
    repaired_elsewhere(local)
    click(local, "#pay", ok=False)
    assert locators(suggest(local)["verified"]) == ["locator('#buy')"]
    assert len(suggest(local)["usedBy"]) == 2
    for selector, ok in (("#buy", False), ("#buy", False), ("#order", True)):
        click(local, selector, ok, title="other", specPath="tests/other.spec.ts")
    told = suggest(local)
    assert locators(told["verified"]) == ["locator('#order')"]
    assert [(f["locator"], f["reason"]) for f in told["alreadyFailed"]] == [
        ("locator('#buy')", "it has broken since")
    ]


def test_a_fix_that_failed_and_was_then_verified_is_not_listed_as_failed(local):
    for selector, ok in (("#pay", False), ("#buy", False), ("#buy", True)):
        click(local, selector, ok)
    told = suggest(local)
    assert (locators(told["verified"]), told["alreadyFailed"]) == (["locator('#buy')"], [])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {
                SPEC: "import { Cart } from '../pages/cart.js';\n",
                "pages/cart.ts": "import { PAY } from './ids';\n",
                "pages/ids/index.ts": "// '#pay' is the button\nexport const PAY = '#pay';\n",
                "pages/unrelated.ts": "page.locator('#pay');\n",
            },
            ("pages/ids/index.ts", 2, "'#buy'"),
        ),
        (
            {
                SPEC: 'import { pay } from "@ui/cart";\n',
                "tsconfig.json": '{ /* aliases */ "paths": { "@ui/*": ["./src/ui/*"], } }',
                "src/ui/cart.ts": 'export const pay = (p) => p.locator("#pay");\n',
            },
            ("src/ui/cart.ts", 1, 'locator("#buy")'),
        ),
        (
            {
                "tests/test_cart.py": "def test_pays(cart):\n    cart.pay.click()\n",
                "conftest.py": "from pages import (\n    cart,\n)\n",
                "pages/cart.py": 'class Cart:\n  def go(s):\n    s.pay = s.page.locator("#pay")\n',
            },
            ("pages/cart.py", 3, 'locator("#buy")'),
        ),
    ],
)
def test_the_definition_is_found_in_a_file_that_is_in_no_stack(local, files, expected):
    for path, text in files.items():
        local.write(path, text)
    repaired_elsewhere(local)
    click(local, "#pay", ok=False, specPath=next(iter(files)))
    assert [(e["file"], e["line"], e["new"]) for e in suggest(local)["edit"]] == [expected]


def test_the_same_words_are_left_alone_where_they_still_hold(local):
    local.write(SPEC, "await page.locator('#pay').click();\n" * 2)
    repaired_elsewhere(local)
    steps = (
        step("click", "#pay", page="/gift", file=SPEC, line=1),
        step("click", "#pay", ok=False, file=SPEC, line=2),
    )
    local.ingest_records(record(*steps))
    edits = suggest(local)["edit"]
    assert [(edit["line"], edit["new"]) for edit in edits] == [(2, "locator('#buy')"), (1, None)]


def broken_on_two_pages(local, text, lines, repairs):
    """Two tests click `#pay`, each on its own page. It broke on both, and others have mended it."""
    local.write(SPEC, text)
    for page, line, repair in zip(("/cart", "/gift"), lines, repairs, strict=True):
        other = {"title": page, "specPath": "tests/other.spec.ts"}
        own = partial(step, "click", "#pay", page=page, file=SPEC, line=line)
        local.ingest_records(scripted(local, own(), title=page))
        local.ingest_records(record(step("click", "#pay", page=page, ok=False), **other))
        local.ingest_records(record(step("click", repair, page=page), **other))
        local.ingest_records(scripted(local, own(ok=False), title=page))


def patched_lines(diagnoses):
    return {(e["line"], e["new"]) for told in diagnoses for e in told["edit"] if e["new"]}


def test_each_page_mends_only_its_own_line(local):
    line = "await page.locator('#pay').click();\n"
    broken_on_two_pages(local, line * 2, (1, 2), ("#buy", "#give"))
    diagnoses = local.operate("explain")["diagnoses"]
    assert patched_lines(diagnoses) == {(1, "locator('#buy')"), (2, "locator('#give')")}
    assert patched_lines([suggest(local)]) == {(1, "locator('#buy')")}
    local.write(SPEC, line.replace("#pay", "#buy") + line)
    assert patched_lines([suggest(local)]) == set()


@pytest.mark.parametrize(
    ("second", "expected"), [("#buy", {(1, "locator('#buy')")}), ("#give", set())]
)
def test_a_definition_for_two_pages_is_patched_only_if_they_agree(local, second, expected):
    text = "const pay = page.locator('#pay');\nawait pay.click();\nawait pay.click();\n"
    broken_on_two_pages(local, text, (2, 3), ("#buy", second))
    assert patched_lines(local.operate("explain")["diagnoses"]) == expected


def test_what_is_not_failing_or_not_known_is_said_to_be_so(local):
    click(local, "#pay")
    assert suggest(local)["cause"] == "none"
    assert suggest(local, "#never")["cause"] == "unknown"
    with pytest.raises(UsageError, match="Give runId"):
        local.call("memory_suggest_repair")
    with pytest.raises(UsageError, match="There is no run"):
        local.call("memory_suggest_repair", runId="run_0")
